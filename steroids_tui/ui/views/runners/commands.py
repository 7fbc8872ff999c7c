"""The actions that start and stop runners, and lead to their tasks and calls."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import StopTask
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Runner, RunnerState, locked_by
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted
from steroids_tui.runner.control import start_several, start_warnings, stop_runner
from steroids_tui.runner.readiness import require_control, require_ready, require_start_and_stop
from steroids_tui.services.backlog import RunOptions, run_options
from steroids_tui.services.settings import Target, set_value
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import LatestJob, result_or_error
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.base import TaskWanted
from steroids_tui.ui.views.prompts import ask_to_release, show_transcript
from steroids_tui.ui.views.runners.run_commands import RunCommands
from steroids_tui.ui.views.runners.runner_list import RunnerList
from steroids_tui.ui.views.runners.starting import ask_to_start
from steroids_tui.ui.widgets.text_pane import paragraphs

T = TypeVar("T")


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

    def _task_with_calls(self) -> Task | None:
        seen = self._runners.current
        task = self._session.snapshot.tasks.get(seen.runner.task_id or "") if seen and seen.is_here else None
        return task if task and task.calls else None

    def _has_calls(self) -> bool:
        return self._task_with_calls() is not None

    @handles(act.TRANSCRIPT, offered=_has_calls)
    def do_transcript(self) -> None:
        if task := self._task_with_calls():
            show_transcript(self._app, self._session, self._notifier, task)
        else:
            self._notifier.say("There is no call here. A task's earlier calls open from its own row.")

    def _can_start(self) -> bool:
        return self._session.project.why_no_start_or_stop() is None

    @handles(act.START_RUNNER, offered=_can_start)
    def do_start_runner(self) -> None:
        project, snapshot = self._session.project, self._session.snapshot

        def start(options: RunOptions, count: int, new_limit: int | None) -> None:
            def work() -> tuple[list[str], list[str]]:
                if new_limit:
                    target = Target("project", project.config, project)
                    set_value(target, "runners.maxConcurrent", str(new_limit))
                return start_several(project.reopened() if new_limit else project, options, count)

            self._wait_for("Start", work, started)

        def started(result: tuple[list[str], list[str]]) -> None:
            ids, shortfall = result
            who = f"runner {ids[0][:8]}" if len(ids) == 1 else counted(len(ids), "runner")
            self._notifier.report(f"Started {who}", shortfall)
            self._on_started(ids[0])

        try:
            require_ready(project, snapshot)
            usual, warnings = run_options(project, snapshot, None, None), start_warnings(project)
        except SteroidsError as error:
            self._explain("Start", error)
        else:
            ask_to_start(self._app, self._session, usual, warnings, start)

    def _is_at_work(self) -> bool:
        seen = self._runners.current
        return seen is not None and seen.state.has_process and not self._session.project.why_no_runner()

    def _can_stop_later(self) -> bool:
        seen = self._runners.current
        return seen is not None and self._is_at_work() and not seen.runner.stops_after_task

    @handles(act.STOP_AFTER_TASK, offered=_can_stop_later)
    def do_stop_after_task(self) -> None:
        if (seen := self._runners.current) and seen.state.has_process:
            question = f"Stop runner {seen.runner.label} once its task has been through review and merge?"
            self._stop("Stop", question, seen.runner, after_task=True)
        else:
            self._notifier.say("There is no runner at work here.")

    def _can_pause(self) -> bool:
        return self._is_at_work() or self._session.runners.is_paused

    @handles(act.PAUSE_RUNNERS, offered=_can_pause)
    def do_pause_runners(self) -> None:
        """As everywhere, but here the footer offers it."""
        RunCommands(self._app, self._session, self._notifier).do_pause_runners()

    def _can_dismiss(self) -> bool:
        seen = self._runners.current
        has_failed = seen is not None and seen.state is RunnerState.FAILED and not seen.runner.is_dismissed
        return has_failed and self._can_start()

    def _can_stop(self) -> bool:
        seen = self._runners.current
        if seen is None or not seen.runner.reported.is_working:
            return False
        return not (self._session.project.why_no_start_or_stop() and self._session.forbids(StopTask))

    @handles(act.STOP_RUNNER, offered=_can_stop)
    def do_stop_runner(self) -> None:
        seen = self._runners.current
        if seen and self._can_dismiss():
            self._stop("Dismiss", f"{seen.runner.error}\n\nDismiss this failure?".strip(), seen.runner)
            return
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
        self._stop(verb, question, seen.runner)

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

    def _stop(self, verb: str, question: str, runner: Runner, *, after_task: bool = False) -> None:
        project = self._session.project
        work = partial(stop_runner, project, runner, after_task=after_task)

        def answered(agreed: object) -> None:
            if agreed:
                self._wait_for(verb, work, partial(self._notifier.say, role="success"))

        try:
            project.require_writable()
            (require_control if after_task else require_start_and_stop)(project)
        except SteroidsError as error:
            self._notifier.complain(error)
        else:
            self._app.push_screen(Confirm(verb, question), answered)

    def _wait_for(self, verb: str, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do the work on a thread of its own, since it waits on another process."""

        def ended(result: T | SteroidsError) -> None:
            self._notifier.notice.hide()
            self._session.runners.look_now()
            if isinstance(result, SteroidsError):
                self._explain(verb, result)
            else:
                then(result)

        self._notifier.say("Waiting for the runner…")
        LatestJob(self._runners).run(result_or_error(work), ended)
