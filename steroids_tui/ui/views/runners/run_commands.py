"""The actions on the project's whole run, which work in every view."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import PauseKind
from steroids_tui.ui.dialogs.picker import Menu, Option
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession


class RunCommands(Commands):
    """Pausing, resuming, and dismissing a failure. `runner.control` is not needed for the first frame."""

    def __init__(self, app: App[Any], session: ProjectSession, notifier: Notifier) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier

    def _is_paused(self) -> bool:
        return self._session.runners.is_paused

    @handles(act.PAUSE_RUNNERS, offered=_is_paused)
    def do_pause_runners(self) -> None:
        pauses = (alert.runners[0].pause for alert in self._session.runners.alerts)
        if self._is_paused():
            self._resume()
        elif any(pause and pause.kind == PauseKind.LIMIT for pause in pauses):
            options = [
                Option(self._resume, "Forget the limit, and try again now", "r"),
                Option(self._pause, "Pause until I resume them", "p"),
            ]
            menu = Menu("Runners", options, intro="They wait for a usage limit to reset.")
            self._app.push_screen(menu, lambda chosen: chosen and chosen.value())
        else:
            self._pause()

    def _has_failure(self) -> bool:
        has_failed = any(alert.has_ended for alert in self._session.runners.alerts)
        return has_failed and self._session.project.why_no_runner() is None

    @handles(act.DISMISS_FAILURE, offered=_has_failure)
    def do_dismiss_failure(self) -> None:
        from steroids_tui.runner.control import stop_runner

        project = self._session.project
        ended = [one for alert in self._session.runners.alerts if alert.has_ended for one in alert.runners]
        if refusal := project.why_no_runner():
            self._notifier.complain(refusal)
        elif ended:
            self._run(lambda: [stop_runner(project, one) for one in ended], "The failure is dismissed.")
        else:
            self._notifier.say("No run has failed.")

    def _pause(self) -> None:
        from steroids_tui.runner.control import pause_runners

        said = f"The runners pause after their present call. {key_of(act.PAUSE_RUNNERS)} resumes them."
        self._run(lambda: pause_runners(self._session.project), said)

    def _resume(self) -> None:
        from steroids_tui.runner.control import resume_runners

        self._run(lambda: resume_runners(self._session.project), "The runners may go on.")

    def _run(self, job: Callable[[], object], said: str) -> None:
        def done(result: object) -> None:
            self._session.runners.look_now()
            if isinstance(result, SteroidsError):
                self._notifier.complain(result)
            else:
                self._notifier.say(said, "success")

        self._session.in_background(job, done)
