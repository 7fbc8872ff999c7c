"""Where the app overrides Textual's private methods, or reaches into its widgets."""

from typing import Any, TypeVar

from rich.console import RenderableType
from textual.app import App
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import WorkerFailed

from steroids_tui.ui.compat.driver import TerminalDriver

Result = TypeVar("Result")


class PatchedApp(App[Result]):
    """An App that loses no held frame, and hands its errors over where Textual would print them."""

    def record_fault(self, error: BaseException) -> None:
        """Take the error that is ending the app."""
        raise NotImplementedError

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Draw, and repaint later what could not be drawn now.

        Textual throws away what a new layout draws while a frame is held, and counts it as drawn.
        """
        if renderable is not None and self._batch_count:
            screen.refresh()
        super()._display(screen, renderable)

    def _handle_exception(self, error: Exception) -> None:
        self.record_fault(error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        """End quietly. Textual's own prints a traceback with every local variable, secrets included."""
        self.panic()

    def panic(self, *renderables: object) -> None:
        super().panic()


def terminal_of(app: App[Any]) -> TerminalDriver | None:
    """The app's terminal, unless it runs without one."""
    return app._driver if isinstance(app._driver, TerminalDriver) else None


def empty_removed_widgets(app: App[Any], removed: list[Widget]) -> None:
    """Drop what the widgets hold: Textual keeps them in its caches, and the first screen for good."""
    textuals_own = {*vars(Widget()), *vars(Screen()), *dir(Screen)}
    while removed:
        widget = removed.pop()
        for name in vars(widget).keys() - textuals_own:
            if not name.startswith("_reactive_"):
                delattr(widget, name)
    # Only publishing makes a signal forget the subscribers that have gone.
    app.theme_changed_signal.publish(app.current_theme)
