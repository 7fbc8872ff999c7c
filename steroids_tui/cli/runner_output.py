"""Runners and their logs as the command line shows them."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from steroids_tui.cli.commands import Json
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.screen import Screen, Style
from steroids_tui.cli.streams import write_err
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.files.log_tail import LogTail
from steroids_tui.files.stamps import stamp_of
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.text import clean_line
from steroids_tui.model.times import format_age
from steroids_tui.runner.log import plain_text

_COLUMNS = (
    Column("ID"),
    Column("STATUS"),
    Column("ROLE"),
    Column("PROJECT", shrinks=True),
    Column("TASK", shrinks=True),
    Column("STEP", shrinks=True),
    Column("STARTED", right=True),
    Column("HEARD", right=True),
    Column("ERROR", shrinks=True),
)
_STYLES = {
    RunnerState.RUNNING: Style.GREEN,
    RunnerState.STALE: Style.YELLOW,
    RunnerState.SILENT: Style.YELLOW,
    RunnerState.BLOCKED: Style.YELLOW,
    RunnerState.DEAD: Style.RED,
    RunnerState.FAILED: Style.RED,
}
_FOLLOW_INTERVAL = 0.1
_LONGEST_HELD_LINE = 1 << 16

# A runner, its true state, and its task's title if that is known.
Row = tuple[Runner, RunnerState, str | None]


def runner_json(row: Row) -> Json:
    runner, state, title = row
    return {
        "id": runner.id,
        "status": state,
        "projectPath": runner.project_path and str(runner.project_path),
        "currentTask": runner.task_id,
        "taskTitle": title,
        "role": runner.role or None,
        "step": runner.step or None,
        "progress": runner.progress,
        "pid": runner.pid,
        "startedAt": time_json(runner.started_at),
        "lastHeartbeat": time_json(runner.heartbeat_at),
        "completedAt": time_json(runner.completed_at),
        "error": runner.error or None,
        "logPath": runner.log_path and str(runner.log_path),
    }


def runner_table(call: Invocation, screen: Screen, rows: Sequence[Row]) -> Iterator[str]:
    ids, now = call.shown_ids(runner.id for runner, _, _ in rows), call.project.clock()
    cells = (
        (
            Cell(runner.id if runner.name else ids[runner.id], Style.DIM),
            Cell(state, _STYLES.get(state, Style.PLAIN)),
            Cell(runner.role),
            Cell(runner.project_path.name if runner.project_path else ""),
            Cell(title or runner.task_id or ""),
            Cell(runner.step if runner.progress is None else f"{runner.progress}% {runner.step}"),
            Cell(format_age(runner.started_at, now)),
            Cell(format_age(runner.heartbeat_at, now)),
            Cell(runner.error),
        )
        for runner, state, title in rows
    )
    return table(screen, _COLUMNS, cells)


def followed_lines(
    path: Path, last: int, is_over: Callable[[], bool], render: Callable[[str], str] | None = None
) -> Iterator[list[str]]:
    """The last lines of a log, then the new ones in batches until `is_over`. A batch may be empty."""
    given: int | None = None
    with closing(LogTail(path, render)) as tail:
        lines: list[str] = []
        total = 0
        while True:
            over, stamp = is_over(), stamp_of(path)
            if end := tail.read():
                lines, total = end.lines, end.total
            last_may_grow = not (over or render) and (_ends_in_line(path) or stamp_of(path) != stamp)
            until, first = total - last_may_grow, total - len(lines)
            start = max(until - last if given is None else given, first)
            yield [clean_line(line) for line in lines[start - first : max(until - first, 0)]]
            given = max(until, start)
            if over:
                return
            time.sleep(_FOLLOW_INTERVAL)


def _ends_in_line(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-1, 2)
            return file.read(1) != b"\n"
    except OSError:
        return False


class LogEcho:
    """Shows a log on stderr as it is written. Whole lines, so that no escape is cut in two."""

    def __init__(self) -> None:
        self._unfinished = b""

    def __call__(self, data: bytes) -> None:
        whole, line_end, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        if len(self._unfinished) > _LONGEST_HELD_LINE:
            line_end, self._unfinished = line_end + self._unfinished, b""
        write_err(plain_text((whole + line_end).decode(errors="replace")))
