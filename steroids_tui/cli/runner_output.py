"""Runners as the command line shows them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from steroids_tui.cli.commands import Json
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.screen import Screen, Style
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.times import format_age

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
            Cell(runner.step if runner.progress is None else f"{runner.progress}% {runner.step}"),
            Cell(format_age(runner.started_at, now)),
            Cell(format_age(runner.heartbeat_at, now)),
            Cell(runner.error),
        )
        for runner, state, title in rows
    )
    return table(screen, _COLUMNS, cells)
