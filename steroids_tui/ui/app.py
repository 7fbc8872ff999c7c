"""The app: it shows one project at a time, or the list of them, and connects the keys to the actions."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from steroids_tui.config import action_table as act
from steroids_tui.config.layers import Config
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean_line
from steroids_tui.ui.compat.app import PatchedApp, terminal_of
from steroids_tui.ui.compat.driver import TerminalDriver, stop_job
from steroids_tui.ui.dialogs.fields import clean_keeping_tabs
from steroids_tui.ui.input.dispatch import (
    Available,
    Commands,
    action_for,
    handlers_of,
    handles,
    is_notes_box,
    pressed,
)
from steroids_tui.ui.input.keys import keys_of, use_keys
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.shutdown import Shutdown
from steroids_tui.ui.state.store import Cause, Store
from steroids_tui.ui.views.base import ViewName
from steroids_tui.ui.views.shell.screen import MainScreen
from steroids_tui.ui.views.shell.workspace import Workspace
from steroids_tui.ui.widgets.drawing.themes import DARK, LIGHT_LOG_COLOURS, TERMINAL, THEMES

if TYPE_CHECKING:
    from steroids_tui.ui.views.projects.switching import ProjectSwitcher

_TICK_SECONDS = 2
# A process that stops in the middle of a save keeps every other writer waiting.
_SAVE_PATIENCE = 5.0
# Quitting does not wait for a large project to load, only to close it again.
_CLOSING_PATIENCE = 0.2


class SteroidsApp(PatchedApp[None]):
    """Shows one project at a time, or the list of them."""

    TITLE = "steroids-tui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    # Each project's screens are a mode of their own, which is how Textual replaces a whole stack.
    DEFAULT_MODE = "0"
    # The other views' are read when each is first shown.
    CSS_PATH: ClassVar = [
        "views/shell/shell.tcss",
        "dialogs/dialogs.tcss",
        "views/tasks/tasks.tcss",
        "views/upkeep/upkeep.tcss",
        "views/projects/projects.tcss",
    ]

    def __init__(
        self,
        store: Store | None,
        opener: ProjectOpener,
        *,
        last_look: datetime | None = None,
        first_view: str = "tasks",
    ) -> None:
        """Open on Config if `first_view` says so, or else on the tasks or, with no store, the projects."""
        config = store.project.config if store else opener.global_config()
        # Told late of the terminal's own colours, Textual would turn them all into black.
        super().__init__(TerminalDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.shutdown = Shutdown()
        self.saved: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self.typeahead = Typeahead(self)
        for theme in THEMES:
            self.register_theme(theme)
        self._configured_theme = ""
        self._is_loading = False
        self._followed: Config | None = None
        self.follow_settings(config)
        self.opener = opener
        self.workspace = Workspace(self, self.typeahead, store, last_look) if store else None
        self.when_loaded: Callable[[], None] = lambda: None
        self._mode_names = map(str, count(1))
        self._first_view: ViewName = "config" if first_view == "config" else "tasks"
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_for = self.theme
        self.ansi_theme_light = LIGHT_LOG_COLOURS

    @property
    def session(self) -> ProjectSession:
        assert self.workspace
        return self.workspace.session

    @property
    def notifier(self) -> Notifier:
        assert self.workspace
        return self.workspace.notifier

    @property
    def store(self) -> Store:
        return self.session.store

    @property
    def main(self) -> MainScreen:
        assert self.workspace
        return self.workspace.main

    @property
    def default_screen(self) -> Screen[None]:
        """Where `query` looks. Textual's own answer stays the first project's screen."""
        return self.screen_stack[0]

    def refresh_css(self, animate: bool = True) -> None:
        """Restyle for another theme. Textual would also do so for the same one, before the first frame."""
        if self._styled_for != self.theme:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_default_screen(self) -> Screen[None]:
        if self.workspace:
            return self._screen_for(self.workspace, self._first_view)
        return (
            self._switcher.global_settings() if self._first_view == "config" else self._switcher.first_list()
        )

    def on_mount(self) -> None:
        if self.workspace:
            self._begin(self.workspace)
        else:
            self.call_after_refresh(self.when_loaded)
        self.set_interval(_TICK_SECONDS, self._tick)

    async def enter(self, store: Store, last_look: datetime | None) -> Workspace:
        """Show this project in place of whatever is on screen."""
        workspace = Workspace(self, self.typeahead, store, last_look)
        screen = self._screen_for(workspace, "tasks")
        self.workspace = workspace
        await self.replace_screens(screen)
        self._begin(workspace)
        return workspace

    async def replace_screens(self, screen: Screen[None]) -> None:
        from steroids_tui.ui.views.projects.memory import TIDY_AFTER, free_memory

        removed = [
            widget for one in self.screen_stack for widget in one.walk_children(Widget, with_self=True)
        ]
        if terminal := terminal_of(self):
            terminal.show_title("")  # It counts the needs of the project that is left.
        old, new = self.current_mode, next(self._mode_names)
        self.add_mode(new, lambda: screen)
        await self.switch_mode(new)
        if old == self.DEFAULT_MODE:
            self.add_mode(old, Screen)  # Only a mode that was added can be removed.
        await self.remove_mode(old)
        self.set_timer(TIDY_AFTER, partial(free_memory, self, removed))

    def finish(self) -> str:
        """Once the screen has gone: save what is left and let go of the hooks. Returns a remark, if any."""
        if not self.workspace:
            return ""
        self.session.stop()
        remark = self.workspace.hooks.close()
        self.store.take_reports()
        self.store.release(_CLOSING_PATIENCE)
        return remark

    async def action_quit(self) -> None:
        """Quit as the screen does. Textual's own ctrl+q would drop what is typed in a form."""
        for handler in handlers_of(self.screen):
            if handler.action is act.QUIT:
                handler.method(self.screen)

    async def deliver(self, event: events.Key | events.Paste) -> None:
        """Perform the key's action or, if it has none, hand it to the focused widget."""
        if isinstance(event, events.Paste):
            if isinstance(self.focused, Input):  # It would drop all but the first line.
                event.text = clean_line(event.text.strip("\r\n"))
            else:
                event.text = clean_keeping_tabs(event.text)
        elif found := action_for(self.screen, event):
            await self._perform(found)
            return
        # In a box of several lines, ctrl+z undoes typing.
        if isinstance(event, events.Key) and event.key == "ctrl+z" and not is_notes_box(self.focused):
            await self._suspend(whole_job=True)
        else:
            await super().on_event(event)

    def record_fault(self, error: BaseException) -> None:
        self.shutdown.by_fault(error)

    def follow_settings(self, config: Config) -> None:
        if config is not self._followed:
            self._followed = config
            use_keys(config.keymap.keys)
            self._follow_theme(config)

    def _follow_theme(self, config: Config) -> None:
        """Take on the configured theme. One chosen in the app stays until the setting changes."""
        name = config.get("tui.theme")
        if config.origin("tui.theme") == "default":
            name = os.environ.get("TEXTUAL_THEME") or name
        if name != self._configured_theme:
            self._configured_theme = name
            known = name if name in self.available_themes else DARK.name
            self.theme = TERMINAL.name if self.no_color else known

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if self._is_loading and self._only_quits(event):
                self.exit()
            else:
                self.typeahead.put(partial(self.deliver, event))
        else:
            await super().on_event(event)

    def _only_quits(self, event: events.Key | events.Paste) -> bool:
        """Whether it is a key that quits, with no other before it that must act first."""
        is_quit = isinstance(event, events.Key) and pressed(event) in (*keys_of(act.QUIT), "ctrl+c", "ctrl+q")
        return is_quit and not self.typeahead.has_waiting

    def on_load(self) -> None:
        if self.is_headless:
            return
        loop = asyncio.get_running_loop()

        def close_soon() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self.exit)

        loop.set_exception_handler(self._on_loop_error)
        self.shutdown.close_app = close_soon
        if self.shutdown.has_begun:
            close_soon()

    def suspend_to_shell(self) -> None:
        self.typeahead.put(partial(self._suspend, whole_job=False), first=True)

    async def _suspend(self, *, whole_job: bool) -> None:
        """Stop until the shell continues the app.

        The key stops the whole job, as a terminal would: the shell may be waiting for a wrapper script.
        """
        if self.is_headless:
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self.saved(), _SAVE_PATIENCE)
        with self.suspend():
            stop_job(whole=whole_job)

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """End on an error that nobody awaits. A refusal that nobody wants any more is no fault."""
        error = context.get("exception")
        if isinstance(error, Exception) and not isinstance(error, SteroidsError) and self.return_code is None:
            self.shutdown.by_fault(error)

    @cached_property
    def _switcher(self) -> "ProjectSwitcher":
        from steroids_tui.ui.views.projects.switching import ProjectSwitcher

        return ProjectSwitcher(self, host=self)

    def _screen_for(self, workspace: Workspace, first_view: ViewName) -> MainScreen:
        project = workspace.session.project
        self.follow_settings(project.config)
        # Before the panes subscribe, since they name keys.
        workspace.session.store.subscribe(self, Cause.CONFIG, lambda: self.follow_settings(project.config))
        return workspace.make_screen(self._perform_next, [_ProjectCommands(self._show_projects)], first_view)

    def _begin(self, workspace: Workspace) -> None:
        async def await_first_load() -> None:
            self._is_loading = True
            await workspace.ready()
            self._is_loading = False
            self.call_after_refresh(self.when_loaded)
            self.typeahead.put(workspace.trust.ask_on_opening)

        workspace.start()
        # Keys typed during the first load wait for the tasks that they are meant for.
        self.typeahead.put(await_first_load, first=True)

    def _show_projects(self, as_inbox: bool) -> None:
        if not self.main.view.holds_back(partial(self._show_projects, as_inbox)):
            self.typeahead.put(partial(self._switcher.show_list, as_inbox=as_inbox), first=True)

    async def _perform(self, found: Available) -> None:
        if notice := getattr(self.screen, "notice", self.workspace and self.notifier.notice):
            notice.hide()
        if found.handler.action is act.BACK:
            self.clear_notifications()
        if found.action.change and (
            refusal := self.session.forbids(found.action.change, self.main.task_in_view())
        ):
            self.notifier.complain(refusal)
        elif inspect.isawaitable(running := found.run()):
            await running
        if self.workspace:
            self.main.refresh_footer()

    def _perform_next(self, found: Available) -> None:
        self.typeahead.put(partial(self._perform, found), first=True)

    def _tick(self) -> None:
        if self.workspace:
            self.workspace.tick()


class _ProjectCommands(Commands):
    def __init__(self, show_list: Callable[[bool], None]) -> None:
        self._show_list = show_list

    @handles(act.PROJECTS)
    def do_projects(self) -> None:
        self._show_list(False)

    @handles(act.OPEN_INBOX)
    def do_open_inbox(self) -> None:
        self._show_list(True)
