"""Puts a pane's lines inside its border.

Textual would do this anew for each line of each repaint, which was most of the cost of a cursor key.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

_REMEMBERED = 150


class Row(Strip):
    """A finished line of a pane."""

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """Cut the line.

        Textual would have an uncut strip remember itself, so that only a full collection frees it.
        """
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Paper(NamedTuple):
    """What a widget's own lines are drawn on."""

    style: Style
    colour: Color
    filters: Sequence[LineFilter]


class Frame:
    """Puts a pane's lines inside its border, and keeps them between repaints.

    It serves one size and one state of the styles. `empty_row` is a row as Textual draws it, with no content.
    """

    def __init__(self, empty_row: Strip, left: int, width: int, paper: Paper) -> None:
        self._before = list(empty_row.crop(0, left))
        self._after = list(empty_row.crop(left + width, empty_row.cell_length))
        self._outer_width, self._width, self._paper = empty_row.cell_length, width, paper
        # By the content's identity, which holding on to it keeps unique. Comparing strips would be slower.
        self._rows: dict[tuple[int, Segment | None, int], tuple[Strip, Strip]] = {}

    def row(self, content: Strip, edge: Segment | None, indent: int) -> Strip:
        """The line inside its frame. `edge` takes the last cell, as a scroll bar does."""
        key = (id(content), edge, indent)
        if key not in self._rows:
            if len(self._rows) >= _REMEMBERED:
                self._rows.clear()
            self._rows[key] = (content, self._framed(content, edge, indent))
        return self._rows[key][1]

    def on_paper(self, line: Iterable[Segment]) -> list[Segment]:
        segments = list(Segment.apply_style(line, self._paper.style))
        for line_filter in self._paper.filters:
            segments = line_filter.apply(segments, self._paper.colour)
        return segments

    def _framed(self, content: Strip, edge: Segment | None, indent: int) -> Strip:
        line = [Segment(" " * indent), *content] if indent else list(content)
        line = Segment.adjust_line_length(line, self._width - bool(edge))
        segments = self.on_paper([*line, edge] if edge else line)
        return Row([*self._before, *segments, *self._after], self._outer_width)
