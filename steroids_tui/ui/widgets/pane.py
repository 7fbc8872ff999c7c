"""A bordered pane that draws only its visible lines."""

from abc import abstractmethod

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from steroids_tui.model.text import clean_line
from steroids_tui.ui.drawing.lines import column, paint
from steroids_tui.ui.widgets.drawn import Drawn

_WHEEL_LINES = 3


class ContentArrived(Message):
    """A pane was filled in the background, so what its view can offer may have changed."""


def thumb_lines(top: int, shown: int, count: int, height: int) -> range:
    """The lines that a scroll bar's thumb covers, with `shown` of `count` things in view."""
    if count <= shown:
        return range(0)
    length = max(height * shown // count, 1)
    start = round(min(top / (count - shown), 1) * (height - length))
    return range(start, start + length)


class Pane(Drawn, can_focus=True):
    """It scrolls and draws its scroll bar by itself: Textual's own would lay the screen out again whenever
    the number of lines changes, which is on every cursor key."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.top = 0
        self.helpers: list[object] = []
        self._title = self._subtitle = ""
        # The width and the thumb, measured once for all the lines that are being drawn.
        self._frame = (0, range(0))
        self.set_title(title)

    @property
    @abstractmethod
    def line_count(self) -> int: ...

    @abstractmethod
    def draw_line(self, index: int, width: int) -> Strip:
        """Also called for the lines past the end, to fill the pane."""

    @property
    def height(self) -> int:
        return self.size.height

    @property
    def line_width(self) -> int:
        return max(self.size.width - 1, 0)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(clean_line(title[:200]))

    def set_subtitle(self, subtitle: str) -> None:
        if subtitle != self._subtitle:
            self._subtitle = subtitle
            self.refresh(Region(0, self.height, self.size.width, 1))

    def scroll_top_to(self, top: int) -> None:
        top = max(min(top, self.line_count - self.height), 0)
        if top != self.top:
            self.top = top
            self.refresh()

    def refresh_line(self, index: int) -> None:
        self.refresh(Region(0, index - self.top, self.size.width, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._frame = (self.line_width, thumb_lines(self.top, self.height, self.line_count, self.height))
        lines = super().render_lines(crop)
        if self._subtitle and crop.bottom == self.outer_size.height > self.height and lines:
            lines[-1] = self._bottom_border().crop(crop.x, crop.right)
        return lines

    def render_line(self, y: int) -> Strip:
        width, thumb = self._frame
        line = self.on_paper(self.draw_line(self.top + y, width), width)
        return Strip.join([line, self.on_paper(paint([("▐", "faint")] if y in thumb else [], self.ink), 1)])

    def _bottom_border(self) -> Strip:
        """With the subtitle in it. Textual's own subtitle would redraw the whole pane at each change."""
        width, height = self.outer_size
        border = super().render_lines(Region(0, height - 1, width, 1))[0]
        text = f" {column(self._subtitle, min(cell_len(self._subtitle), width - 6))} "
        label = self.on_paper(paint([(text, "muted")], self.ink), cell_len(text))
        start = width - 2 - label.cell_length
        return (
            Strip.join([border.crop(0, start), label, border.crop(width - 2, width)]) if start > 0 else border
        )

    def turn_wheel(self, event: events.MouseEvent, direction: int) -> None:
        self.scroll_top_to(self.top + direction * _WHEEL_LINES)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.turn_wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.turn_wheel(event, -1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        place = event.get_content_offset(self)
        if place and place.x == self.line_width:
            self.scroll_top_to(round(place.y / max(self.height - 1, 1) * (self.line_count - self.height)))

    def step(self, lines: int) -> None:
        self.scroll_top_to(self.top + lines)

    def do_down(self) -> None:
        self.step(1)

    def do_up(self) -> None:
        self.step(-1)

    def do_page_down(self) -> None:
        self.step(max(self.height // 2, 1))

    def do_page_up(self) -> None:
        self.step(-max(self.height // 2, 1))

    def do_top(self) -> None:
        self.step(-self.line_count)

    def do_bottom(self) -> None:
        self.step(self.line_count)
