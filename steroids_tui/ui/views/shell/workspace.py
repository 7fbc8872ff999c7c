"""Wires up one open project: its state, its commands and its screen."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from importlib import import_module
from typing import Any

from textual.app import App

from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import clean
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.progress import ProgressDialog
from steroids_tui.ui.input.dispatch import Available, Commands
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Confirmation, Consent
from steroids_tui.ui.state.jobs import JobRunner, start_thread
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Store
from steroids_tui.ui.views.base import ViewName
from steroids_tui.ui.views.runners.run_commands import RunCommands
from steroids_tui.ui.views.shell.commands import GlobalCommands, UndoCommands
from steroids_tui.ui.views.shell.screen import MainScreen
from steroids_tui.ui.views.upkeep.commands import UpkeepCommands
from steroids_tui.ui.views.upkeep.flow import Context
from steroids_tui.ui.views.upkeep.hooks import HookCommands
from steroids_tui.ui.views.upkeep.trust import TrustCommands
from steroids_tui.ui.widgets.notice import Notice

_QUIET_AFTER_START = 0.3


class Workspace:
    """All that belongs to the open project, and is replaced on a switch.

    Only the app and the switch between projects hold it. Everything else is handed the parts that it needs.
    """

    def __init__(self, app: App[Any], typeahead: Typeahead, store: Store, last_look: datetime | None) -> None:
        self._app = app
        self._typeahead = typeahead
        self._notice = Notice()
        self.session = ProjectSession(store, last_look)
        self.notifier = Notifier(app, self._notice)
        self.controller = ChangeController(
            self.session, self.notifier, typeahead, self._confirm, self._offer_revert
        )
        self.jobs = JobRunner(
            store.run,
            self.notifier,
            typeahead,
            ProgressDialog,
            self.controller.forget_own_changes,
            self.controller.record_write,
        )
        self.hooks, self.trust = (
            HookCommands(self._app, self.session, self.notifier),
            TrustCommands(self._app, self.session, self.notifier, self.jobs),
        )
        self.upkeep = UpkeepCommands(Context(app, self.session, self.notifier, self.jobs, self.controller))

    def make_screen(
        self, perform: Callable[[Available], None], others: Sequence[Commands], first_view: ViewName
    ) -> MainScreen:
        commands = [
            GlobalCommands(self._app, self.session, self.notifier, self.jobs, perform),
            UndoCommands(self._app, self.session, self.notifier, self.controller),
            RunCommands(self._app, self.session, self.notifier),
            self.hooks,
            self.trust,
            self.upkeep,
            *others,
        ]
        self.main = MainScreen(
            self.session,
            self.notifier,
            self.controller,
            self.jobs,
            self._typeahead,
            self._notice,
            commands,
            first_view,
        )
        return self.main

    def start(self) -> None:
        self.session.start(partial(self._app.call_later, self.session.store.take_reports))
        if warning := self.session.project.copy_warning():
            self._app.notify(clean(warning), severity="warning", timeout=30, markup=False)

    async def ready(self) -> None:
        """Wait until the first load is on screen."""
        await self.session.store.idle()
        await self.main.view.ready()
        self.main.set_timer(_QUIET_AFTER_START, self._prepare_review)

    def _prepare_review(self) -> None:
        """Import the review screen ahead of the key that opens it, which would otherwise wait for that."""
        if any(task.stage is Stage.REVIEW for task in self.session.snapshot.tasks.values()):
            start_thread(partial(import_module, "steroids_tui.ui.views.review.view"))

    def tick(self) -> None:
        if self.session.is_watched and not self.session.tick():
            self.main.view.reread()

    def _offer_revert(self, tasks: Sequence[Task], lead: str) -> None:
        from steroids_tui.ui.views.shell.work import ask_to_revert

        ask_to_revert(self._app, self.session, self.controller, self.jobs, tasks, lead)

    def _confirm(self, asked: Confirmation, answered: Callable[[Consent | None], None]) -> None:
        dialog = Confirm(
            asked.verb,
            asked.question,
            warnings=asked.warnings,
            skipped=asked.skipped,
            locked_too=asked.locked_too,
        )
        self._app.push_screen(dialog, answered)
