"""Draws the diff of a config file."""

from textual.strip import Strip

from steroids_tui.ui.widgets.drawing.lines import wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

_ROLES = {"+": "success", "-": "error", "@": "faint"}


def diff_strips(diff: str, styles: ThemeStyles, width: int) -> list[Strip]:
    """A unified diff without its heading."""
    strips: list[Strip] = []
    for line in diff.split("\n")[3:]:
        role = _ROLES.get(line[:1], "muted")
        lead = [(f"{line[:1].strip('@'):1} ", role)]
        strips += wrap([("⋯" if line[:1] == "@" else line[1:], role)], styles, width, lead)
    return strips
