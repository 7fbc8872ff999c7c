"""The time for which one project is open: its screen, its threads and its hooks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import locked_by
from steroids_tui.project.last_look import save_last_look
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dispatch import Available, Commands
from steroids_tui.ui.shell.commands import GlobalCommands
from steroids_tui.ui.shell.screen import MainScreen
from steroids_tui.ui.store import Store
from steroids_tui.ui.undoing import UndoCommands
from steroids_tui.ui.upkeep.commands import UpkeepCommands
from steroids_tui.ui.upkeep.hooks import HookCommands
from steroids_tui.ui.upkeep.trust import TrustCommands


class Visit:
    def __init__(self, app: BaseApp[None], store: Store, last_look: datetime | None) -> None:
        self.store = store
        self.desk = Desk(app, store, last_look)
        self.hooks, self.trust = HookCommands(self.desk), TrustCommands(self.desk)
        self._app = app
        self._is_watched = False
        self._shown_at = self.desk.now

    def make_screen(
        self, perform: Callable[[Available], None], others: Sequence[Commands], first_view: str = "tasks"
    ) -> MainScreen:
        desk = self.desk
        commands = [GlobalCommands(desk, perform), UndoCommands(desk), self.hooks, self.trust]
        self.main = MainScreen(desk, [*commands, UpkeepCommands(desk), *others], first_view)
        return self.main

    def begin(self) -> None:
        self._is_watched = True
        self.store.connect(partial(self._app.call_later, self.store.take_reports), self._show_store)
        self.desk.runners.start(self.main.refresh_runners)

    async def ready(self) -> None:
        await self.store.idle()
        await self.main.view.ready()

    def tick(self) -> None:
        """Ages grow and locks expire without any file changing."""
        if not self._is_watched:
            return
        now = self.desk.now
        locks = (one.lock for held in locked_by(self.store.snapshot).values() for one in held)
        expired = any(lock and lock.is_live(self._shown_at) != lock.is_live(now) for lock in locks)
        if expired or abs((now - self._shown_at).total_seconds()) >= 30:
            self.store.announce()
        else:
            self.main.view.reread()

    def stop(self) -> None:
        """Save what is left, and watch no longer."""
        self._is_watched = False
        self.desk.runners.stop()
        self.store.close()

    def note_last_look(self) -> None:
        if self.store.has_loaded:
            with suppress(SteroidsError):  # A home that cannot be written only costs the "since" line.
                save_last_look(self.store.project.root, self.desk.now)

    def _show_store(self) -> None:
        self._shown_at = self.desk.now
        self._app.follow_settings(self.desk.project.config)
        self.main.refresh_all()
