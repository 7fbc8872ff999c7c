"""A pane of items that each take one row or more, of which only those in view are ever wrapped."""

from abc import abstractmethod
from collections.abc import Sequence

from textual.strip import Strip

from steroids_tui.ui.widgets.drawing.lines import BLANK
from steroids_tui.ui.widgets.pane import Pane

# An item, and one of the rows that it wraps into.
Place = tuple[int, int]


class WrappingPane(Pane):
    """Scrolls by rows without knowing how many there are. `line_count` and `top` count items."""

    INDENT = 1

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self._rows: Sequence[Strip] = ()

    @abstractmethod
    def rows_of(self, index: int) -> Sequence[Strip]:
        """At least one row. It is asked for often, so it should be cached."""

    @abstractmethod
    def lay_out(self) -> None:
        """Work out the rows that are in view, and give them to `show_rows`."""

    @property
    def room(self) -> int:
        return max(self.line_width - 1, 1)

    @property
    def last_place(self) -> Place:
        last = self.line_count - 1
        return (last, len(self.rows_of(last)) - 1)

    def moved(self, place: Place, rows: int) -> Place:
        item, row = place[0], place[1] + rows
        # A click on the scroll bar: near enough, without wrapping all between.
        if abs(rows) > 10 * self.height:
            return (max(min(item + rows, self.line_count - 1), 0), 0)
        while row < 0 and item > 0:
            item -= 1
            row += len(self.rows_of(item))
        while row >= len(self.rows_of(item)) and item < self.line_count - 1:
            row -= len(self.rows_of(item))
            item += 1
        return (item, max(min(row, len(self.rows_of(item)) - 1), 0))

    def places_from(self, first: Place, count: int) -> list[Place]:
        places: list[Place] = []
        item, row = first
        while len(places) < count and item < self.line_count:
            places += [(item, one) for one in range(row, len(self.rows_of(item)))[: count - len(places)]]
            item, row = item + 1, 0
        return places

    def show_rows(self, first: Place, rows: Sequence[Strip]) -> None:
        self.top = min(first[0], max(self.line_count - self.height, 0))
        self._rows = rows
        self.refresh()

    def scroll_top_to(self, top: int) -> None:
        self.step(top - self.top)

    def draw_line(self, index: int, width: int) -> Strip:
        row = index - self.top
        return self._rows[row] if row < len(self._rows) else BLANK

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.lay_out())

    def on_resize(self) -> None:
        self.lay_out()
