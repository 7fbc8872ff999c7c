"""What the app does whichever project is open: settings, signals and the order of keys."""

import asyncio
import os
import signal
from functools import partial
from typing import TypeVar

from textual import events
from textual.app import App

from steroids_tui.config.layers import Config
from steroids_tui.ui.actions import use_keys
from steroids_tui.ui.themes import DARK, TERMINAL, THEMES
from steroids_tui.ui.typeahead import Typeahead

Result = TypeVar("Result")


class BaseApp(App[Result]):
    TITLE = "steroids-tui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, config: Config) -> None:
        # Told late of the terminal's own colours, Textual would turn them all into black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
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
        """A theme chosen in the app stays until the setting changes."""
        name = config.get("tui.theme")
        if config.origin("tui.theme") == "default":
            name = os.environ.get("TEXTUAL_THEME") or name
        if name != self._configured_theme:
            self._configured_theme = name
            self.theme = (
                TERMINAL.name if self.no_color else name if name in self.available_themes else DARK.name
            )

    async def deliver(self, event: events.Key | events.Paste) -> None:
        await super().on_event(event)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.put(partial(self.deliver, event))
        else:
            await super().on_event(event)

    def on_mount(self) -> None:
        if not self.is_headless:
            # Left alone, these kill the app with the terminal still raw and changes still unsaved.
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, partial(self.exit, None, 128 + number))
