"""A question that is answered with enter or escape."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.ui.dialogs.base import CANCEL, Dialog, Prose
from steroids_tui.ui.widgets.hints import Hint

_LISTED = 5


class Consent(Enum):
    YES = auto()
    OVERRIDING_LOCKS = auto()


class Confirm(Dialog[Consent]):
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
        self._question, self._warnings, self._skipped, self._locked_too = (
            question,
            warnings,
            skipped,
            locked_too,
        )

    def body(self) -> Iterable[Widget]:
        yield Prose(self._question)
        yield Prose(_listed(self._warnings), classes="warning apart")
        if self._skipped:
            yield Prose(f"{len(self._skipped):,} will be skipped:", classes="warning apart")
            yield Prose(_listed(self._skipped), classes="muted list")

    def action_agree(self) -> None:
        self.answer(Consent.YES)

    def action_force(self) -> None:
        if self._locked_too:
            self.answer(Consent.OVERRIDING_LOCKS)


def _listed(lines: Sequence[str]) -> str:
    more = [f"… and {len(lines) - _LISTED:,} more"] if len(lines) > _LISTED else []
    return "\n".join([*lines[:_LISTED], *more])
