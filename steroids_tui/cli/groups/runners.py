"""`runners`: start, watch and stop the loops that hand tasks to agents."""

import os
import shlex
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.cli.arguments import Argument, positive_number
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.results import Interrupted, Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Screen, Style, stream_out, write_err
from steroids_tui.model.calls import format_money
from steroids_tui.model.errors import BadArguments, BrokenFile, NotFound
from steroids_tui.model.lookup import find_runner
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, plain_text, short_id
from steroids_tui.model.times import format_age
from steroids_tui.project.runner_registry import pause_fields
from steroids_tui.runner import control
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.errors import RunnerFailed
from steroids_tui.runner.readiness import require_start_and_stop
from steroids_tui.runner.wakeup import WakeupResult, wake, wake_all
from steroids_tui.services.backlog import RunOptions, run_options
from steroids_tui.system.logs import LogTail
from steroids_tui.system.reading import stamp_of

_COLUMNS = (
    Column("ID"),
    Column("STATUS"),
    Column("ROLE"),
    Column("PROJECT", shrinks=True),
    Column("TASK", shrinks=True),
    Column("STEP", shrinks=True),
    Column("COST", right=True),
    Column("STARTED", right=True),
    Column("HEARD", right=True),
    Column("ERROR", shrinks=True),
)
_STYLES = {
    RunnerState.RUNNING: Style.GREEN,
    RunnerState.STALE: Style.YELLOW,
    RunnerState.SILENT: Style.YELLOW,
    RunnerState.PAUSED: Style.YELLOW,
    RunnerState.BLOCKED: Style.YELLOW,
    RunnerState.DEAD: Style.RED,
    RunnerState.FAILED: Style.RED,
}


class Row(NamedTuple):
    runner: Runner
    # As it is, whatever its record says.
    state: RunnerState
    task_title: str | None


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
        "phase": runner.phase or None,
        "action": runner.action or None,
        "costUsd": runner.cost,
        "tokens": runner.tokens,
        "pause": pause_fields(runner.pause),
        "pid": runner.pid,
        "startedAt": time_json(runner.started_at),
        "lastHeartbeat": time_json(runner.heartbeat_at),
        "completedAt": time_json(runner.completed_at),
        "error": runner.error or None,
        "logPath": runner.log_path and str(runner.log_path),
    }


def runner_table(call: Invocation, screen: Screen, rows: Sequence[Row]) -> Iterator[str]:
    ids, now = call.shown_ids(row.runner.id for row in rows), call.project.clock()
    cells = (
        (
            Cell(runner.id if runner.name else ids[runner.id], Style.DIM),
            Cell(state, _STYLES.get(state, Style.PLAIN)),
            Cell(runner.role),
            Cell(runner.project_path.name if runner.project_path else ""),
            Cell(title or runner.task_id or ""),
            Cell(_doing(runner, now)),
            Cell("" if runner.cost is None else format_money(runner.cost)),
            Cell(format_age(runner.started_at, now)),
            Cell(format_age(runner.heartbeat_at, now)),
            Cell(runner.error),
        )
        for runner, state, title in rows
    )
    return table(screen, _COLUMNS, cells)


def _doing(runner: Runner, now: datetime) -> str:
    if runner.pause:
        return f"{runner.pause.label(now)}: {runner.pause.reason}"
    return runner.step or runner.action if runner.progress is None else f"{runner.progress}% {runner.step}"


_FOLLOW_INTERVAL = 0.1
_LONGEST_HELD_LINE = 1 << 16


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
            last_may_grow = not (over or render) and (_ends_mid_line(path) or stamp_of(path) != stamp)
            # Line numbers in the file: `lines` begins at `first`, and those before `given` have been yielded.
            first = total - len(lines)
            until = total - 1 if last_may_grow else total
            start = max(until - last if given is None else given, first)
            yield [clean_line(line) for line in lines[start - first : max(until - first, 0)]]
            given = max(until, start)
            if over:
                return
            time.sleep(_FOLLOW_INTERVAL)


def _ends_mid_line(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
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


_USUAL_LOG_LENGTH = 200


def _own(call: Invocation) -> list[Runner]:
    return [runner for runner in call.project.runners() if runner.project_path == call.project.root]


def _rows(call: Invocation, runners: Sequence[Runner]) -> list[Row]:
    tasks: Mapping[str, Task] = {}
    with suppress(BrokenFile):  # Broken tasks are a good reason to look at the runners.
        tasks = call.load().tasks

    def title(runner: Runner) -> str | None:
        task = tasks.get(runner.task_id or "")
        return task.title if task and runner.project_path == call.project.root else None

    return [Row(runner, call.project.state_of(runner), title(runner)) for runner in runners]


def _shape(call: Invocation, runner_id: str) -> Json | None:
    rows = _rows(call, [runner for runner in call.project.runners() if runner.id == runner_id])
    return runner_json(rows[0]) if rows else None


def _list(call: Invocation) -> Result:
    root = call.project.root
    rows = _rows(call, sorted(call.project.runners(), key=lambda runner: runner.project_path != root))
    advice = " `steroids-tui runners start` starts one." if call.project.uses_our_runner else ""
    return Result(
        lambda: {"runners": list(map(runner_json, rows))},
        lambda screen: runner_table(call, screen, rows),
        f"{counted(len(rows), 'runner')}." if rows else f"No runners.{advice}",
    )


def _start(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    require_start_and_stop(project)
    if not (given.detach or project.uses_our_runner):
        raise BadArguments(f"{project.format_title}'s runners start in the background.", "Add --detach.")
    snapshot = call.load()
    options = run_options(project, snapshot, given.section, given.task)
    options = options._replace(once=given.once, max_tasks=given.max_tasks)
    count = given.count or 1
    control.require_room_for(project, count)
    if (
        given.dry_run or given.detach or given.quiet or call.prints_json or count > 1
    ):  # Else its log is shown.
        call.warn(*control.start_warnings(project))
    if given.dry_run:
        control.require_startable(project, snapshot, options)
        return call.outcome(
            ["A runner would start" if count == 1 else f"{count} runners would start"],
            {"runner": None},
            changed=True,
        )
    if given.demo and given.detach:
        raise BadArguments("The demo is removed when this command ends, so no runner can stay in it.")
    if count > 1:
        return _start_several(call, options, count)
    if given.detach:
        runner_id = control.start_detached(project, options)
        return call.outcome(
            [f"Started runner {runner_id}"], {"runner": _shape(call, runner_id)}, changed=True
        )
    from steroids_tui.runner.run import run_runner  # The other commands need none of the loop.

    shows_log = not (given.quiet or call.prints_json)
    finish = run_runner(project, options, echo=LogEcho() if shows_log else None)
    if finish.stopped_by is signal.SIGINT:
        raise Interrupted(finish.message)
    data = {"runner": _shape(call, finish.runner_id), "reason": finish.reason, "summary": finish.summary}
    return call.outcome([finish.message.rstrip(".")], data, changed=True)


def _start_several(call: Invocation, options: RunOptions, count: int) -> Result:
    given, project = call.arguments, call.project
    started, warnings = control.start_several(project, options, count)
    call.warn(*warnings)
    summary = f"Started {counted(len(started), 'runner')}"
    if not given.detach:
        if not (given.quiet or call.prints_json):
            ids = ", ".join(map(short_id, started))
            write_err(f"{summary}: {ids}. `steroids-tui runners logs ID --follow` shows one.\n")
        ended = control.wait_for_runners(project, started)
        if failed := [runner for runner in ended if project.state_of(runner) is not RunnerState.COMPLETED]:
            causes = dict.fromkeys(runner.error or f"Runner {runner.label} has died." for runner in failed)
            raise RunnerFailed("\n".join(causes))
        done, total = call.load().progress
        summary = (
            f"{counted(len(started), 'runner')} ended with {done:,} of {counted(total, 'task')} completed"
        )
    shapes = [_shape(call, runner_id) for runner_id in started]
    return call.outcome([summary], {"runner": shapes[0], "runners": shapes}, changed=True)


def _stop(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    if (given.id is None) != given.all:
        raise BadArguments("Name either a runner or --all.")
    stopped, summaries, failures = control.stop_runners(
        project, given.id, dry_run=given.dry_run, after_task=given.after_task
    )
    if failures:
        call.warn(*(f"{summary}." for summary in summaries), *(error.message for error in failures[1:]))
        raise failures[0]
    return call.outcome(
        summaries or ["No runner is at work here"], {"stopped": stopped}, changed=bool(stopped)
    )


def _pause(call: Invocation) -> Result:
    changed = control.pause_runners(call.project, dry_run=call.arguments.dry_run)
    summary = "The runners pause after their present call" if changed else "The runners are paused already"
    return call.outcome([summary], {"paused": True}, changed=changed)


def _resume(call: Invocation) -> Result:
    changed = control.resume_runners(call.project, dry_run=call.arguments.dry_run)
    summary = "The runners may go on" if changed else "The runners are not paused"
    if pause := Budgets(call.project, call.load()).day_pause():
        call.warn(f"No call starts yet. {pause.reason}")
    return call.outcome([summary], {"paused": False}, changed=changed)


def _logs(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    if given.follow and call.prints_json:
        raise BadArguments("--follow cannot go with JSON, which is one object at the end.")
    runner = _latest(call) if given.id is None else find_runner(project.runners(), given.id)
    if runner.log_path is None or not (given.follow or runner.log_path.is_file()):
        advice = f"Run `{shlex.join(runner.log_command)}`." if runner.log_command else ""
        raise NotFound(f"Runner {runner.id} has no log.", advice)

    def is_over() -> bool:
        states = (project.state_of(one) for one in project.runners() if one.id == runner.id)
        return not (given.follow and any(state.has_process for state in states))

    batches = followed_lines(
        (given.raw and runner.raw_log_path) or runner.log_path,
        given.limit or _USUAL_LOG_LENGTH,
        is_over,
        None if given.raw else runner.render_log_line,
    )
    if not given.follow:
        lines = next(batches)
        return Result(lambda: {"runner": _shape(call, runner.id), "lines": lines}, lambda screen: lines)
    for batch in batches:
        if not stream_out("".join(f"{line}\n" for line in batch)):
            break
    return Result(dict)


def _latest(call: Invocation) -> Runner:
    if not (own := _own(call)):
        raise NotFound("No runner has worked on this project.", "`steroids-tui runners list` shows them all.")
    return max(
        reversed(own), key=lambda one: (one.log_path is not None, call.project.state_of(one).has_process)
    )


def _wakeup(call: Invocation) -> Result:
    given = call.arguments
    if given.all:
        results = wake_all(call.open_project, dry_run=given.dry_run)
    else:
        results = [wake(call.project, dry_run=given.dry_run)]
    if errors := [(one.root, one.error) for one in results if one.error]:
        call.warn(*(_told(one) for one in results if one.started or one.cleared))
        if not given.all:
            raise errors[0][1]
        raise RunnerFailed("\n".join(f"{root}: {error.explanation}" for root, error in errors))
    shapes = [
        {"path": str(one.root), "cleared": one.cleared, "started": one.started, "message": one.message}
        for one in results
    ]
    summaries = [_told(one).rstrip(".") for one in results] or ["No project is trusted yet"]
    changed = any(one.started or one.cleared for one in results)
    return call.outcome(summaries, {"projects": shapes}, changed=changed)


def _told(result: WakeupResult) -> str:
    cleared = f"Cleared {counted(len(result.cleared), 'dead runner')}. " if result.cleared else ""
    return f"{result.root}: {cleared}{result.message}"


_ID = Argument("id", "the runner's id, or the start of it", optional=True)

GROUP = Group(
    "Start, watch and stop the loops that hand tasks to agents.",
    (
        Command("list", "List the runners, this project's first. The default.", "runners list", _list),
        Command(
            "start",
            "Work through the tasks with the coder and the reviewer.",
            "runners start --detach --section Checkout",
            _start,
            (
                Argument("--detach", "go on in the background"),
                Argument(
                    "--count", "start this many, up to runners.maxConcurrent", "N", convert=positive_number
                ),
                Argument("--once", "end after one call of an agent"),
                Argument("--max-tasks", "take no more than this many tasks", "N", convert=positive_number),
                Argument("--section", "lock this section, and work only on it", "SECTION"),
                Argument("--task", "work only on this task", "TASK"),
            ),
        ),
        Command(
            "stop",
            "Stop a runner and its agent, clear a dead one, or dismiss a failed one.",
            "runners stop --all",
            _stop,
            (
                _ID,
                Argument("--all", "every runner of this project"),
                Argument("--after-task", "let it finish its task first, through review and merge"),
            ),
        ),
        Command("pause", "Have the runners wait after their present call.", "runners pause", _pause),
        Command("resume", "Let the runners go on, and forget any usage limit.", "runners resume", _resume),
        Command(
            "logs",
            "Show the end of a runner's log; by default this project's latest.",
            "runners logs --follow",
            _logs,
            (
                _ID,
                Argument("--follow", "go on until the runner ends"),
                Argument("--raw", "the agents' streams as they came, in place of the transcript"),
                Argument(
                    "--limit", f"how many lines (default: {_USUAL_LOG_LENGTH})", "N", convert=positive_number
                ),
            ),
        ),
        Command(
            "wakeup",
            "Clear dead runners, and start one if work waits. For cron.",
            "runners wakeup --all --quiet",
            _wakeup,
            (Argument("--all", "in every trusted project"),),
        ),
    ),
)
