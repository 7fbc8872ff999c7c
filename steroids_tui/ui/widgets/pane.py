"""Widgets that draw their own lines, and the bordered pane that most views are made of.

Textual would frame each line anew on each repaint, which was most of the cost of a cursor key.
"""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar, NamedTuple, Self

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.containers import Container
from textual.content import Content
from textual.filter import LineFilter
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.model.text import clean_line
from steroids_tui.ui.input.dispatch import HasCommands, handles
from steroids_tui.ui.widgets.drawing.lines import column, paint
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

_THEME_STYLES: dict[str, ThemeStyles] = {}

_REMEMBERED = 150

_WHEEL_LINES = 3
_NO_BAR = Segment(" ")


class Box(Container):
    """A container that only arranges its children.

    It can have no border, and in return costs next to nothing on each repaint.
    """

    BLANK = True


class DrawnWidget(Widget):
    """The base of every widget that draws its own lines."""

    ALLOW_SELECT = False
    _line_background: Style | None = None

    @property
    def theme_styles(self) -> ThemeStyles:
        name = self.app.theme
        if name not in _THEME_STYLES:
            _THEME_STYLES[name] = ThemeStyles(self.app.current_theme)
        return _THEME_STYLES[name]

    def render_lines(self, crop: Region) -> list[Strip]:
        self._line_background = None
        return super().render_lines(crop)

    def with_background(self, strip: Strip, width: int) -> Strip:
        """The strip in exactly `width` cells, over this widget's own background."""
        # Once for each repaint and not each line: Textual works it out from every ancestor.
        if self._line_background is None:
            self._line_background = self.rich_style
        return strip.apply_style(self._line_background).adjust_cell_length(
            max(width, 0), self._line_background
        )


class _FramedLine(Strip):
    """A finished line of a pane."""

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """Cut the line.

        Textual would have an uncut strip remember itself, so that only a full collection frees it.
        """
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Background(NamedTuple):
    """What a widget's own lines are drawn on."""

    style: Style
    colour: Color
    filters: Sequence[LineFilter]


class Frame:
    """Puts a pane's lines inside its border, and keeps them between repaints.

    It serves one size and one state of the styles. `empty_row` is a row as Textual draws it, with no content.
    """

    def __init__(self, empty_row: Strip, left: int, width: int, background: Background) -> None:
        self._before = list(empty_row.crop(0, left))
        self._after = list(empty_row.crop(left + width, empty_row.cell_length))
        self._outer_width, self._width, self._line_background = empty_row.cell_length, width, background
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

    def with_background(self, line: Iterable[Segment]) -> list[Segment]:
        segments = list(Segment.apply_style(line, self._line_background.style))
        for line_filter in self._line_background.filters:
            segments = line_filter.apply(segments, self._line_background.colour)
        return segments

    def _framed(self, content: Strip, edge: Segment | None, indent: int) -> Strip:
        line = [Segment(" " * indent), *content] if indent else list(content)
        line = Segment.adjust_line_length(line, self._width - bool(edge))
        segments = self.with_background([*line, edge] if edge else line)
        return _FramedLine([*self._before, *segments, *self._after], self._outer_width)


class ContentArrived(Message):
    """A pane was filled in the background, so what its view can offer may have changed."""


def thumb_lines(top: int, shown: int, count: int, height: int) -> range:
    """The lines that a scroll bar's thumb covers, with `shown` of `count` things in view."""
    if count <= shown:
        return range(0)
    length = max(height * shown // count, 1)
    start = round(min(top / (count - shown), 1) * (height - length))
    return range(start, start + length)


class Pane(DrawnWidget, HasCommands, can_focus=True):
    """A bordered pane that draws only its visible lines.

    It scrolls and draws its scroll bar by itself: Textual's own would lay the screen out again whenever the
    number of lines changes, which is on every cursor key.
    """

    # Blank cells before each line, and whether the last cell is kept for the scroll bar.
    INDENT: ClassVar[int] = 0
    HAS_SCROLL_BAR: ClassVar[bool] = True

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.top = 0

        self._title = self._subtitle = ""
        self._frame: tuple[Hashable, Frame] | None = None
        # As last drawn: the lines in view, by their index, and the rows of the border.
        self._lines_drawn: dict[int, Strip] = {}
        self._borders: dict[int, Strip] = {}
        self.set_title(title)

    @property
    @abstractmethod
    def line_count(self) -> int: ...

    @abstractmethod
    def draw_line(self, index: int, width: int) -> Strip:
        """Draw one line. It is also called for those past the end, to fill the pane."""

    @property
    def height(self) -> int:
        return self.size.height

    @property
    def line_width(self) -> int:
        return max(self.size.width - 1, 0)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self._borders.pop(0, None)
            self.border_title = Content(clean_line(title[:200]))

    def set_subtitle(self, subtitle: str) -> None:
        if subtitle != self._subtitle:
            self._subtitle = subtitle
            self.refresh(Region(0, self.height, self.size.width, 1))

    def scroll_top_to(self, top: int) -> None:
        top = max(min(top, self.line_count - self.height), 0)
        if top != self.top:
            self.top, in_view = top, range(top, top + self.height)
            self._lines_drawn = {index: line for index, line in self._lines_drawn.items() if index in in_view}
            super().refresh()

    def refresh_line(self, index: int) -> None:
        self.refresh(Region(0, index - self.top, self.size.width, 1))

    def refresh(self, *regions: Region, **options: bool) -> Self:
        if not regions:
            self._lines_drawn = {}
        for y in (y for region in regions for y in region.line_range):
            self._lines_drawn.pop(self.top + y, None)
        return super().refresh(*regions, **options)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._frame = None

    def render_lines(self, crop: Region) -> list[Strip]:
        (width, outer_height), (above, _, below, _) = self.region.size, self.styles.gutter
        height = outer_height - above - below
        if height <= 0 or not self.size.width:
            return super().render_lines(crop)
        frame, line_width = self._present_frame(), self.size.width - self.HAS_SCROLL_BAR
        thumb = thumb_lines(self.top, height, self.line_count, height) if self.HAS_SCROLL_BAR else None
        bar = Segment("▐", self.theme_styles["faint"])
        rows = []
        for y in range(crop.y - above, crop.bottom - above):
            if not 0 <= y < height:
                is_last = y + above == outer_height - 1
                rows.append(self._bottom_border() if is_last and self._subtitle else self._border(y + above))
                continue
            if (index := self.top + y) not in self._lines_drawn:
                self._lines_drawn[index] = self.draw_line(index, line_width)
            edge = None if thumb is None else bar if y in thumb else _NO_BAR
            rows.append(frame.row(self._lines_drawn[index], edge, self.INDENT))
        return rows if crop.width == width else [row.crop(crop.x, crop.right) for row in rows]

    def render_line(self, y: int) -> Strip:
        """A blank line, since Textual draws only the frame."""
        return Strip.blank(self.size.width)

    def _present_frame(self) -> Frame:
        key = (self.region.size, self.theme_styles)
        if self._frame is None or self._frame[0] != key:
            self._lines_drawn, self._borders = {}, {}
            above, _, _, left = self.styles.gutter
            background = Background(self.rich_style, self.background_colors[1], self.get_line_filters())
            self._frame = (key, Frame(self._border(above), left, self.size.width, background))
        return self._frame[1]

    def _border(self, y: int) -> Strip:
        if y not in self._borders:
            self._borders[y] = _FramedLine(super().render_lines(Region(0, y, self.region.width, 1))[0])
        return self._borders[y]

    def _bottom_border(self) -> Strip:
        """The border with the subtitle in it. Textual's own would redraw the pane at each change."""
        width, height = self.region.size
        border = self._border(height - 1)
        text = f" {column(self._subtitle, min(cell_len(self._subtitle), width - 6))} "
        label = Strip(self._present_frame().with_background(paint([(text, "muted")], self.theme_styles)))
        start = width - 2 - label.cell_length
        return (
            _FramedLine([*border.crop(0, start), *label, *border.crop(width - 2, width)])
            if start > 0
            else border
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

    @handles(act.DOWN)
    def do_down(self) -> None:
        self.step(1)

    @handles(act.UP)
    def do_up(self) -> None:
        self.step(-1)

    @handles(act.PAGE_DOWN)
    def do_page_down(self) -> None:
        self.step(max(self.height // 2, 1))

    @handles(act.PAGE_UP)
    def do_page_up(self) -> None:
        self.step(-max(self.height // 2, 1))

    @handles(act.TOP)
    def do_top(self) -> None:
        self.step(-self.line_count)

    @handles(act.BOTTOM)
    def do_bottom(self) -> None:
        self.step(self.line_count)
