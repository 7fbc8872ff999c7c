"""Starting and stopping runners, and going to their tasks."""

from collections.abc import Callable

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import StopTask
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import locked_by
from steroids_tui.runner.control import start_detached, stop_runner
from steroids_tui.runner.readiness import require_ready
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.runners.locks import ask_to_release
from steroids_tui.ui.runners.runner_list import RunnerList
from steroids_tui.ui.shell.view import TaskWanted
from steroids_tui.ui.widgets.latest import Latest
from steroids_tui.ui.widgets.text_pane import paragraphs


class RunnerCommands(Commands):
    def __init__(self, desk: Desk, runners: RunnerList, on_started: Callable[[str], None]) -> None:
        self._desk = desk
        self._runners = runners
        self._on_started = on_started

    def _has_task(self) -> bool:
        seen = self._runners.current
        return seen is not None and seen.is_here and seen.runner.task_id in self._desk.snapshot.tasks

    @handles(act.GO_TO_TASK, offered=_has_task)
    def do_go_to_task(self) -> None:
        seen = self._runners.current
        if seen and seen.runner.task_id and self._has_task():
            self._runners.post_message(TaskWanted(seen.runner.task_id))
        elif seen:
            self._desk.say("It has no task." if seen.is_here else "It works on another project.")

    def _can_start(self) -> bool:
        return not self._desk.project.read_only and self._desk.project.why_no_runner() is None

    @handles(act.START_RUNNER, offered=_can_start)
    def do_start_runner(self) -> None:
        desk = self._desk

        def started(runner_id: str) -> None:
            desk.say(f"Started runner {runner_id[:8]}.", "success")
            self._on_started(runner_id)

        question = "Start a runner? It hands tasks to your agents until none are left, also after you quit."
        try:
            require_ready(desk.project, desk.snapshot)
        except SteroidsError as error:
            self._explain("Start", error)
        else:
            self._confirm("Start", question, None, lambda: start_detached(desk.project), started)

    def _can_stop(self) -> bool:
        seen = self._runners.current
        if seen is None or not seen.runner.reported.is_working:
            return False
        return not (self._desk.project.why_no_runner() and self._desk.forbids(StopTask))

    @handles(act.STOP_RUNNER, offered=_can_stop)
    def do_stop_runner(self) -> None:
        desk, seen = self._desk, self._runners.current
        if seen is None or not seen.runner.reported.is_working:
            desk.say("There is no runner at work here.")
            return
        if desk.project.can(StopTask) and (task := desk.snapshot.tasks.get(seen.runner.task_id or "")):
            desk.attempt([StopTask(task.id, task.revision)])
            return
        name = f"runner {seen.runner.label}" + ("" if seen.is_here else f" of {seen.runner.project_path}")
        if seen.state.has_process:
            verb, question = "Stop", f"Stop {name}? Its agent is ended, and its locks are released."
        else:
            verb, question = "Clear", f"Clear the dead {name}, and release its locks?"
        self._confirm(
            verb,
            question,
            desk.project.why_no_runner(),
            lambda: stop_runner(desk.project, seen.runner),
            lambda said: desk.say(said, "success"),
        )

    def _holds_lock(self) -> bool:
        seen = self._runners.current
        return seen is not None and seen.runner.id in locked_by(self._desk.snapshot)

    @handles(act.RELEASE_LOCK, offered=_holds_lock)
    def do_release_lock(self) -> None:
        seen = self._runners.current
        ask_to_release(self._desk, locked_by(self._desk.snapshot).get(seen.runner.id, ()) if seen else ())

    def _explain(self, verb: str, error: SteroidsError) -> None:
        # With an example to copy, which a passing message would not allow.
        if "\n" in error.explanation:
            text = f"{error.message}\n\n{error.suggestion}"
            self._desk.app.push_screen(Reader(f"{verb} failed", paragraphs(lambda: [[(text, "")]])))
        else:
            self._desk.complain(error)

    def _confirm(
        self,
        verb: str,
        question: str,
        refusal: SteroidsError | None,
        work: Callable[[], str],
        then: Callable[[str], None],
    ) -> None:
        """The work waits on another process, so it gets a thread of its own."""
        desk = self._desk

        def attempt() -> str | SteroidsError:
            try:
                return work()
            except SteroidsError as error:
                return error

        def ended(result: str | SteroidsError) -> None:
            desk.notice.hide()
            if isinstance(result, str):
                then(result)
            else:
                self._explain(verb, result)

        def answered(agreed: object) -> None:
            if agreed:
                desk.say("Waiting for the runner…")
                Latest(self._runners).run(attempt, ended)

        try:
            desk.project.require_writable()
        except SteroidsError as error:
            refusal = error
        if refusal:
            desk.complain(refusal)
        else:
            desk.app.push_screen(Confirm(verb, question), answered)
