"""A question that is answered with enter or escape."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.ui.dialogs.base import CANCEL, Dialog, FittingPane
from steroids_tui.ui.state.intents import Consent
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import paragraphs

_LISTED = 200


class Confirm(Dialog[Consent]):
    """Asks a question, with its warnings and what will be skipped."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "agree"),
        Binding("n", "cancel"),
        Binding("f", "force"),
    ]

    def __init__(
        self,
        verb: str,
        question: str,
        *,
        warnings: Sequence[str] = (),
        skipped: Sequence[str] = (),
        locked_too: bool = False,
    ) -> None:
        force = [Hint("f", "Override locks too")] if locked_too else []
        super().__init__(verb, [Hint("enter", verb, pinned=True), *force, CANCEL])
        self._locked_too = locked_too
        self._lines: list[Line] = [[(question, "")]]
        if warnings:
            self._lines += [[], *_listed(warnings, "warning")]
        if skipped:
            self._lines += [
                [],
                [(f"{len(skipped):,} will be skipped:", "warning")],
                *_listed(skipped, "muted"),
            ]

    def body(self) -> Iterable[Widget]:
        yield FittingPane(paragraphs(lambda: self._lines))

    def action_agree(self) -> None:
        self.answer(Consent.YES)

    def action_force(self) -> None:
        if self._locked_too:
            self.answer(Consent.OVERRIDING_LOCKS)


def _listed(texts: Sequence[str], role: str) -> list[Line]:
    more = [f"… and {len(texts) - _LISTED:,} more"] if len(texts) > _LISTED else []
    return [[(text, role)] for text in (*texts[:_LISTED], *more)]
