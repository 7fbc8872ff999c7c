"""The app: it connects the store to the screen, and the keys to the actions."""

import inspect
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import ClassVar

from textual import events
from textual.screen import Screen
from textual.widgets import Input

from steroids_tui.model.sightings import locked_by
from steroids_tui.model.text import clean_line
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.fields import clean_keeping_tabs
from steroids_tui.ui.dispatch import Available, action_for
from steroids_tui.ui.shell.commands import GlobalCommands
from steroids_tui.ui.shell.screen import MainScreen
from steroids_tui.ui.store import Store
from steroids_tui.ui.undoing import UndoCommands
from steroids_tui.ui.upkeep.commands import UpkeepCommands
from steroids_tui.ui.upkeep.hooks import HookCommands
from steroids_tui.ui.upkeep.trust import TrustCommands

_TICK_SECONDS = 2


class SteroidsApp(BaseApp[None]):
    CSS_PATH: ClassVar = [
        "shell/shell.tcss",
        "dialogs/dialogs.tcss",
        "tasks/tasks.tcss",
        "review/review.tcss",
        "disputes/disputes.tcss",
        "activity/activity.tcss",
        "config/config.tcss",
        "overview/overview.tcss",
        "upkeep/upkeep.tcss",
        "runners/runners.tcss",
    ]

    def __init__(self, store: Store, *, last_look: datetime | None = None, first_view: str = "tasks") -> None:
        super().__init__(store.project.config)
        self.store = store
        self.desk = Desk(self, store, last_look)
        self._hooks, self._trust = HookCommands(self.desk), TrustCommands(self.desk)
        self.when_loaded: Callable[[], None] = lambda: None
        self._first_view = first_view
        self._shown_at = self.desk.now

    def get_default_screen(self) -> Screen[None]:
        commands = GlobalCommands(self.desk, self._perform_next)
        self.main = MainScreen(
            self.desk,
            [commands, UndoCommands(self.desk), self._hooks, self._trust, UpkeepCommands(self.desk)],
            self._first_view,
        )
        return self.main

    def on_mount(self) -> None:
        self.store.connect(partial(self.call_later, self.store.take_reports), self._show_store)
        # Keys typed during the first load wait for the tasks that they are meant for.
        self.typeahead.put(self._await_first_load, first=True)
        self.desk.runners.start(self.main.refresh_runners)
        self.set_interval(_TICK_SECONDS, self._tick)

    def finish(self) -> str:
        """Once the screen has gone: save what is left and let go of the hooks. Returns a remark, if any."""
        self.desk.runners.stop()
        self.store.close()
        remark = self._hooks.close()
        self.store.take_reports()
        return remark

    async def action_quit(self) -> None:
        """Textual's own ctrl+q, which would otherwise go through a form and drop what is typed in it."""
        if self.screen is self.main:
            self.main.do_quit()

    async def deliver(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            # A one-line box would drop all but the first line.
            tidy = clean_line if isinstance(self.focused, Input) else clean_keeping_tabs
            event.text = tidy(event.text.strip("\r\n") if tidy is clean_line else event.text)
        elif found := action_for(self.screen, event):
            await self._perform(found)
            return
        await super().deliver(event)

    async def _await_first_load(self) -> None:
        await self.store.idle()
        await self.main.view.ready()
        self.call_after_refresh(self.when_loaded)
        self.typeahead.put(self._trust.ask_on_opening)

    async def _perform(self, found: Available) -> None:
        self.desk.notice.hide()
        if found.action.change and (refusal := self.desk.forbids(found.action.change)):
            self.desk.complain(refusal)
        elif inspect.isawaitable(running := found.handler()):
            await running
        self.main.refresh_footer()

    def _perform_next(self, found: Available) -> None:
        self.typeahead.put(partial(self._perform, found), first=True)

    def _show_store(self) -> None:
        self._shown_at = self.desk.now
        self.follow_theme_setting(self.desk.project.config)
        self.main.refresh_all()

    def _tick(self) -> None:
        """Ages grow and locks expire without any file changing."""
        now = self.desk.now
        locks = (one.lock for held in locked_by(self.store.snapshot).values() for one in held)
        expired = any(lock and lock.is_live(self._shown_at) != lock.is_live(now) for lock in locks)
        if expired or abs((now - self._shown_at).total_seconds()) >= 30:
            self.store.announce()
        else:
            self.main.view.reread()
