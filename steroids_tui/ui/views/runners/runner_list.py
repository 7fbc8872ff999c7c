"""The list of runners."""

from collections.abc import Hashable
from datetime import datetime

from steroids_tui.model.calls import format_money
from steroids_tui.model.runners import PauseKind, Runner, RunnerState, RunnerStatus, locked_by
from steroids_tui.model.times import format_age
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, joined, width_of
from steroids_tui.ui.widgets.line_list import LineList

_BAR_WIDTH = 6
_ROOMY_FROM = 96
_STATE_MARKS = {
    RunnerState.RUNNING: ("●", "success"),
    RunnerState.IDLE: ("○", "primary"),
    RunnerState.STALE: ("▲", "warning"),
    RunnerState.PAUSED: ("‖", "warning"),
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
        # A phase takes the place of both the state and the role.
        self.shows_phases = False

    def key_of(self, row: RunnerStatus) -> Hashable:
        return row.runner.id

    def draw_row(self, row: RunnerStatus, index: int, width: int) -> Line:
        runner, now = row.runner, self._session.now
        glyph, role = _STATE_MARKS[row.state]
        has_ended = not runner.reported.is_working
        end = (
            (runner.completed_at or runner.heartbeat_at)
            if has_ended or row.state is RunnerState.DEAD
            else now
        )
        left = [
            (f" {glyph} ", role),
            (f"{column(runner.label, self.label_width)} ", "muted"),
            (f"{self._state(row):<9} ", role),
        ]
        if runner.progress is not None:
            left.append((f"{_bar(runner.progress)} ", role))
        elif not self.shows_phases and (runner.role != runner.name or not runner.name):
            left.append((f"{column('' if has_ended else runner.role, 8)} ", ""))
        if self.shows_all:
            left.append(
                (f"{column(runner.project_path.name if runner.project_path else '?', 10)} ", "secondary")
            )
        locks = len(locked_by(self._session.snapshot).get(runner.id, ()))
        is_heard = not has_ended and (runner.has_heartbeat or runner.heartbeat_at)
        heartbeat = f"♥ {_span(runner.heartbeat_at, now)}" if is_heard else ""
        # What its agent does matters more than the signs that all is well.
        is_well = row.state.is_working or row.state is RunnerState.COMPLETED
        is_brief = self.shows_phases and width < _ROOMY_FROM and is_well
        right = [
            (" last task" if runner.stops_after_task and not has_ended else "", "warning"),
            (f" {_spend(runner)}" if runner.cost is not None or runner.tokens else "", "accent"),
            (f" ⊘{locks}" if locks and not is_brief else "", "secondary"),
            (f" {_span(runner.started_at, end):>4}" if runner.started_at else "", "muted"),
            (
                f" {heartbeat:<6}" if (heartbeat or runner.has_heartbeat) and not is_brief else " ",
                role if row.state.is_lost else "muted",
            ),
        ]
        return fit([*left, *self._activity(row, width - width_of([*left, *right]))], right, width)

    def _state(self, row: RunnerStatus) -> str:
        if row.state is RunnerState.PAUSED and row.runner.pause:
            return row.runner.pause.label(self._session.now)
        return (
            column(row.runner.phase, 9)
            if row.state is RunnerState.RUNNING and row.runner.phase
            else row.state
        )

    def _activity(self, row: RunnerStatus, room: int) -> Line:
        runner, (subject, role) = row.runner, self._doing(row)
        if row.state in (RunnerState.PAUSED, RunnerState.BLOCKED) and runner.pause:
            return [("" if runner.pause.kind == PauseKind.PERSON else f"· {runner.pause.reason}", "muted")]
        if not (runner.phase and (latest := runner.action or runner.step)):
            return joined([(runner.step, "secondary"), (subject, role)])
        most = max(room // 2, room - width_of([(latest, "")]) - 3)
        return joined([(column(subject, min(width_of([(subject, "")]), most)), role), (latest, "muted")])

    def _doing(self, row: RunnerStatus) -> Span:
        runner = row.runner
        if runner.error:
            return (runner.error, "error")
        if runner.task_id is None or runner.reported in (RunnerState.COMPLETED, RunnerState.FAILED):
            return ("", "")
        task = self._session.snapshot.tasks.get(runner.task_id) if row.is_here else None
        return (task.title, "") if task else (f"task {runner.task_id[:8]}", "muted")


def _spend(runner: Runner) -> str:
    return f"{(runner.tokens or 0) / 1000:,.1f}k tokens" if runner.cost is None else format_money(runner.cost)


def _bar(percent: int) -> str:
    filled = round(max(min(percent, 100), 0) * _BAR_WIDTH / 100)
    return f"{'█' * filled:░<{_BAR_WIDTH}} {percent:>3}%"


def _span(start: datetime | None, end: datetime | None) -> str:
    if start is None or end is None:
        return "?"
    seconds = int((end - start).total_seconds())
    return f"{max(seconds, 0)}s" if seconds < 60 else format_age(start, end)
