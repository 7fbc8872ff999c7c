"""A chart made of rows, some of which lead to a task."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from textual.strip import Strip

from steroids_tui.ui.drawing.lines import Line, paint
from steroids_tui.ui.widgets.line_list import LineList


class Row(NamedTuple):
    """One row of a chart."""

    # Called for visible rows only, with the width.
    draw: Callable[[int], Line]
    # The cursor rests only on rows that have one.
    key: Hashable = None
    task_id: str = ""


class Drawing(NamedTuple):
    """All that a chart shows."""

    rows: Sequence[Row]
    subtitle: str = ""
    # Shown when there are no rows.
    empty_text: str = ""


def plain(*line: tuple[str, str]) -> Row:
    return Row(lambda width: line)


class Chart(LineList[Row]):
    """A chart made of rows. With no row to rest on, the keys scroll it."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self.empty_text = "Counting…"

    def key_of(self, row: Row) -> Hashable:
        return row.key or id(row)

    def is_selectable(self, row: Row) -> bool:
        return row.key is not None

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        return row.draw(width)

    @property
    def has_cursor(self) -> bool:
        return self.current is not None and self.is_selectable(self.current)

    @property
    def _is_on_first(self) -> bool:
        return not any(self.is_selectable(self.rows[index]) for index in range(self.cursor))

    def show(self, drawing: Drawing) -> None:
        self.empty_text = drawing.empty_text
        self.set_subtitle(drawing.subtitle)
        self.set_class(not drawing.rows, "-empty")
        # At the top the cursor stays at the top, where the worst is.
        if self.top == 0 and self._is_on_first:
            self.reset_rows(drawing.rows)
        elif self.has_cursor:
            self.set_rows(drawing.rows)
        else:
            top = self.top
            self.reset_rows(drawing.rows)
            self.scroll_top_to(top)

    def on_focus(self) -> None:
        self._reveal_cursor(margin=0)

    def _reveal_cursor(self, margin: int = 1) -> None:
        """Scroll the cursor into view.

        The first rows hold the score or a heading, and stay in view for as long as they can.
        """
        if self.has_cursor and self._is_on_first and (self.cursor < self.height or not self.has_focus):
            self.scroll_top_to(0)
        elif self.has_cursor:
            super()._reveal_cursor(margin)

    def step(self, lines: int) -> None:
        before = self.cursor
        if self.has_cursor:
            super().step(lines)
        if self.cursor != before + lines or not self.has_cursor:
            self._scroll_past_cursor(lines)

    def _scroll_past_cursor(self, lines: int) -> None:
        """Brings into view the rows at either end that the cursor cannot reach."""
        top = self.top + lines
        if self.has_cursor:
            top = max(min(top, self.cursor), self.cursor - self.height + 1)
        self.scroll_top_to(top)

    def draw_line(self, index: int, width: int) -> Strip:
        # A resting cursor in each of several charts would look like data.
        if self.rows and index == self.cursor and not (self.has_focus and self.has_cursor):
            return paint(self.rows[index].draw(width), self.ink)
        return super().draw_line(index, width)
