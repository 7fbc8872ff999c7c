"""A bordered pane that draws only its visible lines."""

from abc import abstractmethod

from rich.segment import Segment
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from steroids_tui.model.text import clean_line
from steroids_tui.ui.widgets.drawn import Drawn

_WHEEL_LINES = 3


class ContentArrived(Message):
    """A pane was filled in the background, so what its view can offer may have changed."""


class Pane(Drawn, can_focus=True):
    """It scrolls and draws its scroll bar by itself: Textual's own would lay the screen out again whenever
    the number of lines changes, which is on every cursor key."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.top = 0
        self.helpers: list[object] = []
        self._title = self._subtitle = ""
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
            self.border_subtitle = Content(clean_line(subtitle[:200]))

    def scroll_top_to(self, top: int) -> None:
        top = max(min(top, self.line_count - self.height), 0)
        if top != self.top:
            self.top = top
            self.refresh()

    def refresh_line(self, index: int) -> None:
        self.refresh(Region(0, index - self.top, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        line = self.on_paper(self.draw_line(self.top + y, self.line_width), self.line_width)
        return Strip.join([line, self.on_paper(self._scroll_bar_cell(y), 1)])

    def _scroll_bar_cell(self, y: int) -> Strip:
        hidden = self.line_count - self.height
        if hidden > 0:
            length = max(self.height * self.height // self.line_count, 1)
            start = round(self.top / hidden * (self.height - length))
            if start <= y < start + length:
                return Strip([Segment("▐", self.ink["faint"])], 1)
        return Strip([])

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_top_to(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_top_to(self.top - _WHEEL_LINES)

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
