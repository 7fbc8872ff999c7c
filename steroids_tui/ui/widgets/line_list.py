"""A list with a cursor, as fast at 100,000 rows as at 10."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import indexOf
from typing import Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.strip import Strip

from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, paint, wrap
from steroids_tui.ui.widgets.pane import Pane

Row = TypeVar("Row")

# Rows kept in view beyond the cursor.
_MARGIN = 2
# A reload seldom shifts a row further than this.
_NEARBY = 50


class _ListMessage(Message):
    def __init__(self, source: Pane) -> None:
        super().__init__()
        self.source = source

    @property
    def control(self) -> Pane:
        return self.source


class CursorMoved(_ListMessage):
    """The cursor was moved to another row. A reload that shifts the rows does not count."""


class RowOpened(_ListMessage):
    """A row was double-clicked."""


def index_near(
    rows: Sequence[Row], key: Hashable, near: int, key_of: Callable[[Row], Hashable]
) -> int | None:
    if near < len(rows) and key_of(rows[near]) == key:
        return near
    nearby = range(max(near - _NEARBY, 0), min(near + _NEARBY, len(rows)))
    try:
        return next(index for index in nearby if key_of(rows[index]) == key)
    except StopIteration:
        with suppress(ValueError):
            return indexOf(map(key_of, rows), key)
    return None


def place_after_change(
    old_rows: Sequence[Row], cursor: int, rows: Sequence[Row], key_of: Callable[[Row], Hashable]
) -> int:
    """Where the cursor's row now is; if it is gone, the next one that is left, or else the one before."""
    if not (old_rows and rows):
        return 0
    order = chain(range(cursor, len(old_rows)), reversed(range(cursor)))
    keys = (key_of(old_rows[index]) for index in order)
    # Usually it is still there, or it alone has left.
    for key in islice(keys, 2):
        if (found := index_near(rows, key, cursor, key_of)) is not None:
            return found
    places = {key: index for index, key in enumerate(map(key_of, rows))}
    return next((places[key] for key in keys if key in places), 0)


def empty_line(pane: Pane, text: str, index: int, width: int) -> Strip:
    lines = ([BLANK] if pane.height > 5 else []) + wrap(
        [(text, "muted")], pane.theme_styles, width, [(" ", "")]
    )
    return lines[index] if index < len(lines) else BLANK


class LineList(Pane, Generic[Row]):
    """A list with a cursor, which draws only its visible rows."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        # Says what the list is for, and which key fills it.
        self.empty_text = ""

    @abstractmethod
    def key_of(self, row: Row) -> Hashable:
        """What stays the same about a row from one reload to the next."""

    @abstractmethod
    def draw_row(self, row: Row, index: int, width: int) -> Line: ...

    def is_selectable(self, row: Row) -> bool:
        return True

    @property
    def line_count(self) -> int:
        return len(self.rows)

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def is_active(self) -> bool:
        return self.has_focus

    def index_of(self, key: Hashable) -> int | None:
        return index_near(self.rows, key, self.cursor, self.key_of)

    def set_rows(self, rows: Sequence[Row], found: int | None = None) -> None:
        """Show the list's new rows.

        The cursor stays on its row and at its height. If the row is gone, it takes the next one.

        `found` is where the cursor's row now is, from a list that knows without searching.
        """
        old_rows, old_cursor = self.rows, self.cursor
        was_in_view = self.top <= old_cursor < self.top + self.height
        self.rows = rows
        if found is None:
            found = place_after_change(old_rows, old_cursor, rows, self.key_of)
        self.cursor = self._selectable_from(found, 1)
        self.scroll_top_to(self.top and self.top + self.cursor - old_cursor)
        if was_in_view:
            self._reveal_cursor(margin=0)
        self.refresh()

    def reset_rows(self, rows: Sequence[Row], cursor: int = 0) -> None:
        """Show another list altogether."""
        self.rows, self.top = rows, 0
        self.cursor = self._selectable_from(cursor, 1)
        self._reveal_cursor()
        self.refresh()

    def move_to(self, index: int, direction: int = 1) -> None:
        before = self.cursor
        self.place_cursor(self._selectable_from(index, direction))
        if self.cursor != before:
            self.post_message(CursorMoved(self))

    def place_cursor(self, index: int) -> None:
        """As `move_to`, but nobody is told."""
        self.refresh_line(self.cursor)
        self.cursor = index
        self.refresh_line(index)
        self._reveal_cursor()

    def move_to_key(self, key: Hashable) -> bool:
        index = self.index_of(key)
        if index is not None:
            self.move_to(index)
        return index is not None

    def step(self, lines: int) -> None:
        self.move_to(self.cursor + lines, 1 if lines > 0 else -1)

    def draw_line(self, index: int, width: int) -> Strip:
        if not self.rows:
            return empty_line(self, self.empty_text, index, width)
        if index >= len(self.rows):
            return BLANK
        strip = paint(self.draw_row(self.rows[index], index, width), self.theme_styles)
        if index != self.cursor:
            return strip
        wash = self.theme_styles["cursor" if self.is_active else "resting"]
        return Strip(Segment.apply_style(strip.adjust_cell_length(width), post_style=wash))

    def on_resize(self) -> None:
        self.scroll_top_to(self.top)
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place and place.x < self.line_width and self.top + place.y < len(self.rows):
            top = self.top
            self.move_to(top + place.y)
            self.scroll_top_to(top)  # The row stays under the pointer, for a second click.
            if event.chain == 2:
                self.post_message(RowOpened(self))

    def _reveal_cursor(self, margin: int = _MARGIN) -> None:
        if self.height:
            margin = min(margin, (self.height - 1) // 2)
            self.scroll_top_to(
                max(min(self.top, self.cursor - margin), self.cursor + margin - self.height + 1)
            )

    def _selectable_from(self, index: int, direction: int) -> int:
        count = len(self.rows)
        index = max(min(index, count - 1), 0)
        forwards, backwards = range(index, count), range(min(index, count - 1), -1, -1)
        order = chain(forwards, backwards) if direction > 0 else chain(backwards, forwards)
        return next((place for place in order if self.is_selectable(self.rows[place])), 0)
