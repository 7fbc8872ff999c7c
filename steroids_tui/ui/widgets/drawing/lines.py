"""Lines made of spans: a text and the role that it is drawn in."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from steroids_tui.model.text import clean, clean_line
from steroids_tui.ui.state.intents import shortened
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

Span = tuple[str, str]
Line = Sequence[Span]

BLANK = Strip([])
# No terminal is this wide; cutting first keeps a megabyte-long title cheap.
_WIDEST = 1000
_CONSOLE = Console(color_system=None, width=_WIDEST)


def width_of(line: Line) -> int:
    return sum(cell_len(clean_line(text[:_WIDEST])) for text, _ in line)


def column(text: str, width: int) -> str:
    """The text in exactly `width` cells: padded, or cut with an ellipsis."""
    text = clean_line(text[:_WIDEST])
    if width <= 0:
        return ""
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def section_label(name: str, width: int) -> str:
    """A section's name for `width` cells.

    In `scope · name` the scope gives way, down to its two ends, since its sections differ only after it.
    """
    scope, dot, own = clean_line(name[:_WIDEST]).rpartition(" · ")
    room = max(width - cell_len(dot + own), width // 4, 5)
    if cell_len(scope) <= room:
        return name
    return f"{column(scope, room - 1)}{scope[-1]}{dot}{own}"


def fit(left: Line, right: Line, width: int) -> list[Span]:
    """A line of exactly `width` cells. `right` keeps its place at the edge, and `left` gives way."""
    room = max(width - width_of(right), 0)
    spans: list[Span] = []
    for index, (text, role) in enumerate(left):
        size = width_of([(text, role)])
        if size > room or (size == room and width_of(left[index + 1 :])):
            return [*spans, (column(f"{text[:_WIDEST]} ", room), role), *right]
        spans.append((text, role))
        room -= size
    return [*spans, (" " * room, ""), *right]


def joined(parts: Iterable[Span], separator: str = " · ") -> list[Span]:
    spans = [span for part in parts if part[0] for span in ((separator, "faint"), part)]
    return spans[1:]


def caption(*parts: str) -> str:
    """Join the parts for a pane's border. Empty ones are left out."""
    return " · ".join(filter(None, parts))


def bar(part: float, whole: float, cells: int, role: str, track: str = "─") -> list[Span]:
    """A bar for a part of a whole. It is rounded down, so that full means the whole; but any part shows."""
    halves = max(int(min(part / whole, 1) * cells * 2), 1) if part > 0 and whole > 0 and cells > 0 else 0
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return [(filled, role), (track * (cells - len(filled)), "faint")]


def paint(line: Line, styles: ThemeStyles) -> Strip:
    return _painted(tuple(line), styles)


# A strip remembers what has been worked out about it, so the same one is quicker to draw again.
@lru_cache(maxsize=384)
def _painted(line: tuple[Span, ...], styles: ThemeStyles) -> Strip:
    return Strip([Segment(clean_line(text), styles[role]) for text, role in line if text])


def wrap(
    line: Line, styles: ThemeStyles, width: int, lead: Line = (), hang: Line | None = None
) -> list[Strip]:
    """A paragraph. `lead` starts its first line, and `hang` (by default, as much space) the others."""
    lead_width = width_of(lead)
    text = Text.assemble(*((clean(shortened(part)), styles[role]) for part, role in line))
    first, rest = paint(lead, styles), paint([(" " * lead_width, "")] if hang is None else hang, styles)
    return [
        Strip.join([rest if index else first, Strip(row.render(_CONSOLE))])
        for index, row in enumerate(text.wrap(_CONSOLE, max(width - lead_width, 1)))
    ]
