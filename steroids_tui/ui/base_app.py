"""What the app does whichever project is open: settings, the order of keys, and how it stops."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from rich.console import RenderableType
from textual import events
from textual.app import App
from textual.screen import Screen
from textual.worker import WorkerFailed

from steroids_tui.config.layers import Config
from steroids_tui.model.errors import SteroidsError
from steroids_tui.ui.actions import use_keys
from steroids_tui.ui.dispatch import is_notes_box
from steroids_tui.ui.ending import Ending
from steroids_tui.ui.terminal import TerminalDriver, stop_job
from steroids_tui.ui.themes import DARK, TERMINAL, THEMES
from steroids_tui.ui.typeahead import Typeahead

Result = TypeVar("Result")

# A process that stops in the middle of a save keeps every other writer waiting.
_SAVE_PATIENCE = 5.0


class BaseApp(App[Result]):
    TITLE = "steroids-tui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, config: Config) -> None:
        # Told late of the terminal's own colours, Textual would turn them all into black.
        super().__init__(TerminalDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.ending = Ending()
        self.saved: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self.typeahead = Typeahead(self)
        for theme in THEMES:
            self.register_theme(theme)
        self._configured_theme = ""
        self._followed: Config | None = None
        self.follow_settings(config)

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

    async def deliver(self, event: events.Key | events.Paste) -> None:
        """For a key that is no action's. In a box of several lines, ctrl+z undoes typing."""
        if isinstance(event, events.Key) and event.key == "ctrl+z" and not is_notes_box(self.focused):
            await self._suspend(whole_job=True)
        else:
            await super().on_event(event)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.put(partial(self.deliver, event))
        else:
            await super().on_event(event)

    def on_load(self) -> None:
        if self.is_headless:
            return
        loop = asyncio.get_running_loop()

        def close_soon() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self.exit)

        loop.set_exception_handler(self._on_loop_error)
        self.ending.close_app = close_soon
        if self.ending.has_begun:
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
            self.ending.by_fault(error)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Draw, and repaint later what could not be drawn now.

        Textual throws away what a new layout draws while a frame is held, and counts it as drawn.
        """
        if renderable is not None and self._batch_count:
            screen.refresh()
        super()._display(screen, renderable)

    def _handle_exception(self, error: Exception) -> None:
        self.ending.by_fault(error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        """End quietly. Textual's own prints a traceback with every local variable, secrets included."""
        self.panic()

    def panic(self, *renderables: object) -> None:
        super().panic()
