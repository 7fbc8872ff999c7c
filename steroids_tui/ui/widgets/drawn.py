"""The base of every widget that draws its own lines."""

from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.ui.drawing.ink import Ink

_INKS: dict[str, Ink] = {}


class Drawn(Widget):
    ALLOW_SELECT = False

    @property
    def ink(self) -> Ink:
        name = self.app.theme
        if name not in _INKS:
            _INKS[name] = Ink(self.app.current_theme)
        return _INKS[name]

    def on_paper(self, strip: Strip, width: int) -> Strip:
        """Exactly `width` cells, over this widget's own background."""
        paper = self.rich_style
        return strip.apply_style(paper).adjust_cell_length(max(width, 0), paper)
