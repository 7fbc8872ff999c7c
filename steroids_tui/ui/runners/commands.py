"""Starting and stopping runners, and going to their tasks."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import StopTask
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import locked_by
from steroids_tui.runner.control import start_detached, stop_runner
from steroids_tui.runner.readiness import require_ready
from steroids_tui.ui.changes import ChangeController
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.jobs import LatestJob, result_or_error
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.runners.locks import ask_to_release
from steroids_tui.ui.runners.runner_list import RunnerList
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.shell.view import TaskWanted
from steroids_tui.ui.widgets.text_pane import paragraphs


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
