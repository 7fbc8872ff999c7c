"""The one line that sums up what has happened."""

from collections.abc import Sequence

from textual.strip import Strip

from steroids_tui.ui.drawing.lines import fit, paint
from steroids_tui.ui.widgets.drawn import Drawn


class Summary(Drawn):
    """The one line that sums up what has happened."""

    _lead = ""
    _parts: Sequence[str] = ()

    def show(self, lead: str, parts: Sequence[str]) -> None:
        self._lead, self._parts = f" {lead}: ", parts
        self.refresh()

    def render_line(self, y: int) -> Strip:
        """Draw the line. A short line drops whole parts from the end, and never cuts a number."""
        parts, width = list(self._parts), self.size.width
        while len(parts) > 1 and len(self._lead + ", ".join(parts)) > width:
            parts.pop()
        line = [(self._lead, "muted"), (", ".join(parts), "")]
        return self.on_paper(paint(fit(line, [], width), self.ink), width)
