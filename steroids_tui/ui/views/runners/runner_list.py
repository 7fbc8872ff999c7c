"""The list of runners, and the actions that start and stop them and lead to their tasks."""

from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import StopTask
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import RunnerState, RunnerStatus, locked_by
from steroids_tui.model.times import format_age
from steroids_tui.runner.control import start_detached, stop_runner
from steroids_tui.runner.readiness import require_ready
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import LatestJob, result_or_error
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.base import TaskWanted
from steroids_tui.ui.views.prompts import ask_to_release
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, joined
from steroids_tui.ui.widgets.line_list import LineList
from steroids_tui.ui.widgets.text_pane import paragraphs

_BAR_WIDTH = 6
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


class RunnerCommands(Commands):
    """The actions on the runner under the cursor."""

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        runners: RunnerList,
        on_started: Callable[[str], None],
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller
        self._runners = runners
        self._on_started = on_started

    def _has_task(self) -> bool:
        seen = self._runners.current
        return seen is not None and seen.is_here and seen.runner.task_id in self._session.snapshot.tasks

    @handles(act.GO_TO_TASK, offered=_has_task)
    def do_go_to_task(self) -> None:
        seen = self._runners.current
        if seen and seen.runner.task_id and self._has_task():
            self._runners.post_message(TaskWanted(seen.runner.task_id))
        elif seen:
            self._notifier.say("It has no task." if seen.is_here else "It works on another project.")

    def _can_start(self) -> bool:
        return not self._session.project.read_only and self._session.project.why_no_runner() is None

    @handles(act.START_RUNNER, offered=_can_start)
    def do_start_runner(self) -> None:

        def started(runner_id: str) -> None:
            self._notifier.say(f"Started runner {runner_id[:8]}.", "success")
            self._on_started(runner_id)

        question = "Start a runner? It hands tasks to your agents until none are left, also after you quit."
        try:
            require_ready(self._session.project, self._session.snapshot)
        except SteroidsError as error:
            self._explain("Start", error)
        else:
            self._confirm("Start", question, None, lambda: start_detached(self._session.project), started)

    def _can_stop(self) -> bool:
        seen = self._runners.current
        if seen is None or not seen.runner.reported.is_working:
            return False
        return not (self._session.project.why_no_runner() and self._session.forbids(StopTask))

    @handles(act.STOP_RUNNER, offered=_can_stop)
    def do_stop_runner(self) -> None:
        seen = self._runners.current
        if seen is None or not seen.runner.reported.is_working:
            self._notifier.say("There is no runner at work here.")
            return
        if self._session.project.can(StopTask) and (
            task := self._session.snapshot.tasks.get(seen.runner.task_id or "")
        ):
            self._controller.attempt([StopTask(task.id, task.revision)])
            return
        name = f"runner {seen.runner.label}" + ("" if seen.is_here else f" of {seen.runner.project_path}")
        if seen.state.has_process:
            verb, question = "Stop", f"Stop {name}? Its agent is ended, and its locks are released."
        else:
            verb, question = "Clear", f"Clear the dead {name}, and release its locks?"
        self._confirm(
            verb,
            question,
            self._session.project.why_no_runner(),
            lambda: stop_runner(self._session.project, seen.runner),
            lambda said: self._notifier.say(said, "success"),
        )

    def _holds_lock(self) -> bool:
        seen = self._runners.current
        return seen is not None and seen.runner.id in locked_by(self._session.snapshot)

    @handles(act.RELEASE_LOCK, offered=_holds_lock)
    def do_release_lock(self) -> None:
        seen = self._runners.current
        ask_to_release(
            self._app,
            self._notifier,
            self._controller,
            locked_by(self._session.snapshot).get(seen.runner.id, ()) if seen else (),
        )

    def _explain(self, verb: str, error: SteroidsError) -> None:
        # With an example to copy, which a passing message would not allow.
        if "\n" in error.explanation:
            text = f"{error.message}\n\n{error.suggestion}"
            self._app.push_screen(Reader(f"{verb} failed", paragraphs(lambda: [[(text, "")]])))
        else:
            self._notifier.complain(error)

    def _confirm(
        self,
        verb: str,
        question: str,
        refusal: SteroidsError | None,
        work: Callable[[], str],
        then: Callable[[str], None],
    ) -> None:
        """Ask, then do the work on a thread of its own, since it waits on another process."""

        def ended(result: str | SteroidsError) -> None:
            self._notifier.notice.hide()
            if isinstance(result, str):
                then(result)
            else:
                self._explain(verb, result)

        def answered(agreed: object) -> None:
            if agreed:
                self._notifier.say("Waiting for the runner…")
                LatestJob(self._runners).run(result_or_error(work), ended)

        try:
            self._session.project.require_writable()
        except SteroidsError as error:
            refusal = error
        if refusal:
            self._notifier.complain(refusal)
        else:
            self._app.push_screen(Confirm(verb, question), answered)
