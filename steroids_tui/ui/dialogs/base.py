"""The frame that every dialog shares."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from steroids_tui.model.text import clean, clean_line
from steroids_tui.ui.widgets.hints import Hint, Hints

Answer = TypeVar("Answer")

CANCEL = Hint("escape", "Cancel", pinned=True)


class Dialog(ModalScreen[Answer | None]):
    """Escape answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "cancel", priority=True)]

    def __init__(self, heading: str, hints: Sequence[Hint]) -> None:
        super().__init__()
        self._heading = heading
        self.hints = Hints(hints)

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), self.hints, id="frame")
        frame.border_title = Content(clean_line(self._heading[:200]))
        yield frame

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # A double click must not also close the screen below.
            self.dismiss(answer)

    def action_cancel(self) -> None:
        self.answer(None)

    def on_mount(self) -> None:
        self.set_class(self.app.size.height < 30, "-short")

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.height < 30, "-short")


class Prose(Static):
    """Outside text in a dialog."""

    def __init__(self, text: str = "", *, classes: str = "") -> None:
        super().__init__(Content(clean(text)), classes=classes)
        self.display = bool(text)

    def say(self, text: str) -> None:
        self.update(Content(clean(text)))
        self.display = bool(text)
