"""Telling the person what happened: on the notice line, in a toast, or after the app has ended."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from textual.app import App

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean
from steroids_tui.ui.state.intents import reason

# What was typed into a form, by the name of its field.
Typed = Mapping[str, str] | None


class NoticeLine(Protocol):
    """The line above the footer."""

    text: str

    def show(self, text: str, role: str, aside: str = "") -> None: ...

    def show_progress(self, text: str) -> None: ...

    def hide(self) -> None: ...


class Notifier:
    """Speaks to the person for one open project."""

    def __init__(self, app: App[Any], notice: NoticeLine) -> None:
        self._app = app
        self.notice = notice
        # Failures that came too late for the screen. They are printed after it.
        self.last_words: list[str] = []
        # Whether one of those lost a change, which the exit code must say.
        self.lost_a_change = False

    @property
    def is_on_screen(self) -> bool:
        return self._app.is_running and self._app.return_code is None

    def report(self, done: str, warnings: Sequence[str] = (), aside: str = "") -> None:
        self.notice.show(" ".join([f"{done}.", *warnings]), "warning" if warnings else "success", aside)

    def say(self, text: str, role: str = "") -> None:
        self.notice.show(text, role)

    def complain(self, error: SteroidsError, typed: Typed = None) -> None:
        self.say(reason(error) + _kept_note(typed), "error")

    def alert(self, heading: str, text: str, typed: Typed = None, *, stays: bool = False) -> None:
        """Tell of what went wrong in the background. It shows over any dialog, or is printed at the end."""
        if self.is_on_screen:
            message = clean(text + _kept_note(typed))
            self._app.notify(
                message, title=heading, severity="error", timeout=120 if stays else 15, markup=False
            )
        else:
            fields = "".join(f"\n  {name}: {value}" for name, value in (typed or {}).items())
            self.last_words.append(clean(f"{heading}: {text}{fields}"))


def _kept_note(typed: Typed) -> str:
    return " What you typed is kept for your next try." if typed else ""
