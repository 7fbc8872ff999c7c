"""The line that says which charts are on the other page."""

from collections.abc import Callable

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.drawing.lines import fit, paint
from steroids_tui.ui.widgets.drawn import Drawn


class Pager(Drawn):
    """The line that says which charts are on the other page."""

    def __init__(self, turn: Callable[[], None]) -> None:
        super().__init__()
        self._turn = turn
        self.is_second = False

    def show(self, *, is_second: bool) -> None:
        self.is_second = is_second
        self.refresh()

    def render_line(self, y: int) -> Strip:
        words = (
            " leads on to health, progress, completions and rejections"
            if self.is_second
            else " leads on to time in status, first-pass approval and cost"
        )
        left = [(f" {key_of(act.NEXT_PANE)}", "primary bold"), (words, "muted")]
        line = fit(left, [(f" page {1 + self.is_second} of 2 ", "muted")], self.size.width)
        return self.on_paper(paint(line, self.ink), self.size.width)

    def on_click(self) -> None:
        self._turn()
