"""A long text to scroll through."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.ui.dialogs.base import Dialog
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import Page, TextPane


class Reader(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter,question_mark", "cancel")]

    def __init__(self, heading: str, page: Page) -> None:
        super().__init__(heading, [Hint("j", "Down"), Hint("k", "Up"), Hint("escape", "Close", pinned=True)])
        self._pane = TextPane()
        self._pane.show(page)

    def body(self) -> Iterable[Widget]:
        yield self._pane
