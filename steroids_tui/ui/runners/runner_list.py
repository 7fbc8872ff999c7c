"""One row for each runner."""

from collections.abc import Hashable
from datetime import datetime

from steroids_tui.model.runners import RunnerState, RunnerStatus, locked_by
from steroids_tui.model.times import format_age
from steroids_tui.ui.drawing.lines import Line, Span, column, fit, joined
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.widgets.line_list import LineList

_BAR_WIDTH = 6
_LOOKS = {
    RunnerState.RUNNING: ("●", "success"),
    RunnerState.IDLE: ("○", "primary"),
    RunnerState.STALE: ("▲", "warning"),
    RunnerState.SILENT: ("▲", "warning"),
    RunnerState.BLOCKED: ("▲", "warning"),
    RunnerState.DEAD: ("▲", "error"),
    RunnerState.FAILED: ("▲", "error"),
    RunnerState.COMPLETED: ("✓", "muted"),
}


class RunnerList(LineList[RunnerStatus]):
    """One row for each runner."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__("Runners", id="runners")
        self._session = session
        self.shows_all = False
        self.label_width = 8

    def key_of(self, row: RunnerStatus) -> Hashable:
        return row.runner.id

    def draw_row(self, row: RunnerStatus, index: int, width: int) -> Line:
        runner, now = row.runner, self._session.now
        glyph, role = _LOOKS[row.state]
        has_ended = not runner.reported.is_working
        end = (
            (runner.completed_at or runner.heartbeat_at)
            if has_ended or row.state is RunnerState.DEAD
            else now
        )
        left = [
            (f" {glyph} ", role),
            (f"{column(runner.label, self.label_width)} ", "muted"),
            (f"{row.state:<9} ", role),
        ]
        if runner.progress is not None:
            left.append((f"{_bar(runner.progress)} ", role))
        elif runner.role != runner.name or not runner.name:
            left.append((f"{column('' if has_ended else runner.role, 8)} ", ""))
        if self.shows_all:
            left.append(
                (f"{column(runner.project_path.name if runner.project_path else '?', 10)} ", "secondary")
            )
        locks = len(locked_by(self._session.snapshot).get(runner.id, ()))
        is_heard = not has_ended and (runner.has_heartbeat or runner.heartbeat_at)
        heartbeat = f"♥ {_span(runner.heartbeat_at, now)}" if is_heard else ""
        right = [
            (f" ⊘{locks}" if locks else "", "secondary"),
            (f" {_span(runner.started_at, end):>4}" if runner.started_at else "", "muted"),
            (
                f" {heartbeat:<6}" if heartbeat or runner.has_heartbeat else " ",
                role if row.state.is_lost else "muted",
            ),
        ]
        return fit([*left, *joined([(runner.step, "secondary"), self._doing(row)])], right, width)

    def _doing(self, row: RunnerStatus) -> Span:
        runner = row.runner
        if runner.error:
            return (runner.error, "error")
        if runner.task_id is None or runner.reported in (RunnerState.COMPLETED, RunnerState.FAILED):
            return ("", "")
        task = self._session.snapshot.tasks.get(runner.task_id) if row.is_here else None
        return (task.title, "") if task else (f"task {runner.task_id[:8]}", "muted")


def _bar(percent: int) -> str:
    filled = round(max(min(percent, 100), 0) * _BAR_WIDTH / 100)
    return f"{'█' * filled:░<{_BAR_WIDTH}} {percent:>3}%"


def _span(start: datetime | None, end: datetime | None) -> str:
    if start is None or end is None:
        return "?"
    seconds = int((end - start).total_seconds())
    return f"{max(seconds, 0)}s" if seconds < 60 else format_age(start, end)
