"""The frame that every dialog shares."""

from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from steroids_tui.model.text import clean, clean_line
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import Page, TextPane

Answer = TypeVar("Answer")

# The frame's border and padding, and the hints.
_FRAME_HEIGHT = 6

CANCEL = Hint("escape", "Cancel", pinned=True)


class Dialog(ModalScreen[Answer | None]):
    """A framed modal that returns its answer. Escape answers None."""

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
        for pane in self.query(FittingPane):
            pane.fit()


class Prose(Static):
    """Outside text in a dialog."""

    def __init__(self, text: str = "", *, classes: str = "") -> None:
        super().__init__(Content(clean(text)), classes=classes)
        self.display = bool(text)

    def say(self, text: str) -> None:
        self.update(Content(clean(text)))
        self.display = bool(text)


class FittingPane(TextPane):
    """As tall as its text, and scrolling when the screen is too short for that."""

    def __init__(self, page: Page, *, spared: int = 0) -> None:
        """`spared` is the number of lines that the rest of the dialog needs."""
        super().__init__()
        self._spared = spared
        self.styles.height = 1
        self.show(page)

    def take_lines(self, lines: Sequence[Strip], subject: Hashable) -> None:
        super().take_lines(lines, subject)
        self.fit()

    def fit(self) -> None:
        self.styles.height = max(min(len(self.lines), self._most_lines), 1)
        self.post_message(ContentArrived())

    @property
    def scrolls(self) -> bool:
        return len(self.lines) > self._most_lines

    @property
    def _most_lines(self) -> int:
        return self.app.size.height - _FRAME_HEIGHT - self._spared
