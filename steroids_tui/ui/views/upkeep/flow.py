"""What every upkeep action works with."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from textual.app import App

from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession


class Context(NamedTuple):
    app: App[Any]
    session: ProjectSession
    notifier: Notifier
    jobs: JobRunner
    controller: ChangeController


class Flow:
    """The base of an action that takes the person through several dialogs and jobs."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._app, self._session, self._notifier, self._jobs, self._controller = context
        self._project, self._kept = context.session.project, context.controller.kept_forms

    def _write_unless_refused(
        self, name: str, what: str, write: Callable[[str], None], refused: Callable[[], None] = lambda: None
    ) -> None:
        """Write the file that the person has named, after a question if it exists."""
        if os.path.lexists(self._project.root / os.path.expanduser(name)):
            question = Confirm("Replace", f"{name} exists. Replace all of it with {what}?")
            self._app.push_screen(question, lambda yes: write(name) if yes else refused())
        else:
            write(name)
