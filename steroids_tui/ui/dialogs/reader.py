"""A long text to scroll through, and perhaps to agree to."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Key
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, FittingPane
from steroids_tui.ui.input.dispatch import pressed
from steroids_tui.ui.input.keys import keys_of
from steroids_tui.ui.widgets.drawing.lines import Line, wrap
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import Page


def hanging(items: Callable[[], Iterable[tuple[Line, Line]]]) -> Page:
    """A page of items, each a lead, such as a bullet, and a text that wraps clear of it."""
    return lambda styles, width: [
        strip for lead, text in items() for strip in wrap(text, styles, width, lead)
    ]


class Reader(Dialog[bool]):
    """Shows a long text. It answers True to enter."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,ctrl+s", "agree")]

    def __init__(self, heading: str, page: Page, *, agree: str = "", must_be_seen: bool = False) -> None:
        """Show the page.

        With `must_be_seen`, an enter that was typed before the text appeared does not count.
        """
        ends = (
            [Hint("enter", agree, pinned=True), CANCEL] if agree else [Hint("escape", "Close", pinned=True)]
        )
        moves = [Hint(key, move.description) for move in (act.DOWN, act.UP) for key in keys_of(move)[:1]]
        super().__init__(heading, [*ends, *moves])
        self._pane = FittingPane(page)
        self._must_be_seen = must_be_seen

    def body(self) -> Iterable[Widget]:
        yield self._pane

    def on_key(self, event: Key) -> None:
        if event.is_printable and pressed(event) in (*keys_of(act.QUIT), *keys_of(act.HELP)):
            self.action_cancel()

    def action_agree(self) -> None:
        if self._pane.lines or not self._must_be_seen:
            self.answer(True)
