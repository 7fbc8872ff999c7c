"""The base of every widget that draws its own lines."""

from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.ui.drawing.ink import Ink

_INKS: dict[str, Ink] = {}


class Drawn(Widget):
    """The base of every widget that draws its own lines."""

    ALLOW_SELECT = False
    _paper: Style | None = None

    @property
    def ink(self) -> Ink:
        name = self.app.theme
        if name not in _INKS:
            _INKS[name] = Ink(self.app.current_theme)
        return _INKS[name]

    def render_lines(self, crop: Region) -> list[Strip]:
        self._paper = None
        return super().render_lines(crop)

    def on_paper(self, strip: Strip, width: int) -> Strip:
        """The strip in exactly `width` cells, over this widget's own background."""
        # Once for each repaint and not each line: Textual works it out from every ancestor.
        if self._paper is None:
            self._paper = self.rich_style
        return strip.apply_style(self._paper).adjust_cell_length(max(width, 0), self._paper)
