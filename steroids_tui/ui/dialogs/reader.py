"""A long text to scroll through, and perhaps to agree to."""

from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Resize
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.ui.dialogs.base import CANCEL, Dialog
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import Page, TextPane

# The frame's border and padding, and the hints.
_FRAME_HEIGHT = 6


class _FittingPane(TextPane):
    def take_lines(self, lines: Sequence[Strip], subject: Hashable) -> None:
        super().take_lines(lines, subject)
        self.fit()

    def fit(self) -> None:
        self.styles.height = max(min(len(self.lines), self.app.size.height - _FRAME_HEIGHT), 1)


class Reader(Dialog[bool]):
    """Answers True to enter."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark", "cancel"),
        Binding("enter,ctrl+s", "agree"),
    ]

    def __init__(self, heading: str, page: Page, *, agree: str = "") -> None:
        ends = (
            [Hint("enter", agree, pinned=True), CANCEL] if agree else [Hint("escape", "Close", pinned=True)]
        )
        super().__init__(heading, [*ends, Hint("j", "Down"), Hint("k", "Up")])
        self._pane = _FittingPane()
        self._pane.show(page)

    def body(self) -> Iterable[Widget]:
        yield self._pane

    def on_resize(self, event: Resize) -> None:
        self._pane.fit()

    def action_agree(self) -> None:
        self.answer(True)
