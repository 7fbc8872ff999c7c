"""What a long operation is doing, and how far it has come."""

from collections.abc import Iterable

from textual.widget import Widget

from steroids_tui.ui.dialogs.base import Dialog, Prose
from steroids_tui.ui.widgets.hints import Hint

_BAR_CELLS = 40


class ProgressDialog(Dialog[None]):
    """Shows how far a slow job has come."""

    def __init__(self, heading: str, way_out: str) -> None:
        super().__init__(heading, [Hint("escape", way_out, pinned=True)])
        self._text = "Working…"
        self._prose: Prose | None = None

    def body(self) -> Iterable[Widget]:
        self._prose = Prose(self._text)
        yield self._prose

    async def show(self) -> None:
        await self.app.push_screen(self)

    def advance(self, doing: str, done: int, total: int) -> None:
        filled = _BAR_CELLS * done // max(total, 1)
        self._text = f"{doing}…\n{'━' * filled}{'─' * (_BAR_CELLS - filled)} {done:,}/{total:,}"
        if self._prose:
            self._prose.say(self._text)
