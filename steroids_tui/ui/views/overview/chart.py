"""A chart made of rows, some of which lead to a task, and numbers short enough to stand in one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from textual.strip import Strip

from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, paint, width_of
from steroids_tui.ui.widgets.line_list import LineList

_SHORTEST_BAR = 6
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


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
            return paint(self.rows[index].draw(width), self.theme_styles)
        return super().draw_line(index, width)


def widest(texts: Iterable[str]) -> int:
    return max((width_of([(text, "")]) for text in texts), default=0)


def share(width: int, label_width: int, figures_width: int, *, bar_part: int = 3) -> tuple[int, int]:
    """The cells for a row's label and for its bar. A long label leaves the bar one part in `bar_part`."""
    room = max(width - figures_width - 2, 0)
    label = min(label_width, max(room - max(_SHORTEST_BAR, room // bar_part), room // 2))
    return label, room - label


def labelled(label: Span, cells: int, *rest: Span) -> Line:
    return [(f" {column(label[0], cells)} ", label[1]), *rest]


def percent(part: int, whole: int) -> str:
    """A share in percent. It is neither 0% nor 100% unless it is so."""
    rounded = round(100 * part / whole) if whole else 0
    return f"{min(max(rounded, int(part > 0)), 100 - (part < whole))}%"


def duration(seconds: int) -> str:
    for unit, size in (("d", 86_400), ("h", 3600)):
        if seconds >= size:
            return f"{_short(seconds / size)}{unit}"
    return f"{seconds // 60}m" if seconds >= 60 else f"{seconds}s"


def amount(count: int) -> str:
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 1000)):
        if count >= size:
            return f"{_short(count / size)}{unit}"
    return str(count)


def money(cost: float, currency: str) -> str:
    figure = f"{cost:.3f}" if 0 < cost < 0.1 else f"{cost:,.2f}"
    return f"{_SIGNS[currency]}{figure}" if currency in _SIGNS else f"{figure} {currency[:8]}"


def _short(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:.0f}"
