"""The board: a column of cards for each stage."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate
from typing import Self

from textual import events
from textual.geometry import Offset, Region
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.views.tasks.filter_index import task_id
from steroids_tui.ui.views.tasks.lanes import (
    FOLDED_WIDTH,
    HEADING_LINES,
    Lane,
    Measure,
    card_height,
    card_lines,
    folded_lane,
    open_lane,
    share_width,
)
from steroids_tui.ui.views.tasks.task_list import TaskRowRenderer
from steroids_tui.ui.widgets.drawing.lines import Line, paint
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened, empty_line, index_near
from steroids_tui.ui.widgets.pane import Pane

# From this height on, a blank line parts the cards.
_ROOMY_FROM = 16


class Board(Pane):
    """A column of cards for each stage.

    To its view it is a list like the other, whose rows are the cards of the cursor's column.
    """

    HAS_SCROLL_BAR = False

    def __init__(
        self, renderer: TaskRowRenderer, leave_left: Callable[[], None], leave_right: Callable[[], None]
    ) -> None:
        super().__init__("Board", id="board")
        self.empty_text = ""
        self._renderer = renderer
        self._leave = {-1: leave_left, 1: leave_right}
        self._lanes = [Lane(stage) for stage in Stage]
        self._lane = self._lanes[0]
        self._widths = dict.fromkeys(self._lanes, 0)
        self._drawn: dict[Lane, list[Line]] = {}
        self._clicked: Task | None = None

    @property
    def rows(self) -> Sequence[Task]:
        return self._lane.tasks

    @property
    def cursor(self) -> int:
        return self._lane.cursor

    @property
    def current(self) -> Task | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def line_count(self) -> int:
        return 0  # The pane does not scroll; its columns do.

    def index_of(self, key: Hashable) -> int | None:
        return index_near(self.rows, key, self.cursor, task_id)

    def set_rows(self, tasks: Iterable[Task]) -> None:
        """Deal the tasks into their columns.

        The cursor goes with its task to another column, unless the person sent the task there: they are
        working down this column, so it takes the next card.
        """
        task, was_in_view = self.current, self.cursor in self._cards(self._lane)
        by_stage: dict[Stage, list[Task]] = {stage: [] for stage in Stage}
        for one in tasks:
            by_stage[one.stage].append(one)
        for lane in self._lanes:
            lane.set_tasks(by_stage[lane.stage])
        before, stays = self._lane, self.rows and self._renderer.session.store.moved_by_us
        if task and not stays and (found := self._find(task.id)):
            self._lane, self._lane.cursor = found
        elif not self.rows:
            here = self._lanes.index(before)
            nearest = [*self._lanes[here:], *reversed(self._lanes[:here])]
            self._lane = next((lane for lane in nearest if lane.tasks), before)
        self._arrange(reveal=was_in_view or self._lane is not before)

    def reset_rows(self, tasks: Sequence[Task], cursor: int = 0) -> None:
        for lane in self._lanes:
            lane.set_tasks(())
        self.set_rows(tasks)
        if tasks and (found := self._find(tasks[cursor].id)):
            self._lane, self._lane.cursor = found
        self._widths = dict.fromkeys(self._lanes, 0)
        self._arrange()

    def move_to(self, index: int) -> None:
        self._go(self._lane, index)

    def move_to_key(self, key: str) -> bool:
        if found := self._find(key):
            self._go(*found)
        return found is not None

    def step(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    @handles(act.PAGE_DOWN)
    def do_page_down(self) -> None:
        self.step(max(len(self._cards(self._lane)) // 2, 1))

    @handles(act.PAGE_UP)
    def do_page_up(self) -> None:
        self.step(-max(len(self._cards(self._lane)) // 2, 1))

    @handles(act.TOP)
    def do_top(self) -> None:
        self.move_to(0)

    @handles(act.BOTTOM)
    def do_bottom(self) -> None:
        self.move_to(len(self.rows))

    @handles(act.PANE_LEFT)
    def do_pane_left(self) -> None:
        self._step_lane(-1)

    @handles(act.PANE_RIGHT)
    def do_pane_right(self) -> None:
        self._step_lane(1)

    def on_resize(self) -> None:
        self._arrange()

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        lane = self._lane_at(place)
        if place is None or lane is None or not lane.tasks:
            return
        cards = self._cards(lane).items()
        index = next((index for index, lines in cards if place.y - HEADING_LINES in lines), None)
        if event.chain == 1:
            self._go(lane, lane.cursor if index is None else index)
            self._clicked = None if index is None else self.current
        elif self._clicked and self._clicked is self.current:
            # The first click chose the card, and may have moved it from under the pointer.
            self.post_message(RowOpened(self))

    def turn_wheel(self, event: events.MouseEvent, direction: int) -> None:
        if (lane := self._lane_at(event.get_content_offset(self))) and self._is_open(lane):
            lane.scroll_to(lane.top + direction, self._room, self._measure(lane))
            self.refresh()

    def refresh(self, *regions: Region, **options: bool) -> Self:
        """Redraw. For a region, as after a key, only its column's lines are made again."""
        if not regions:
            self._drawn = {}
        return super().refresh(*regions, **options)

    def draw_line(self, index: int, width: int) -> Strip:
        if not self.rows:
            return empty_line(self, self.empty_text, index, width)
        lanes = [lane for lane in self._lanes if self._widths[lane]]
        # Too few lines were made if the pane has grown, and has not been told yet.
        self._drawn |= {lane: self._draw(lane) for lane in lanes if index >= len(self._drawn.get(lane, ()))}
        return paint([span for lane in lanes for span in self._drawn[lane][index]], self.theme_styles)

    @property
    def _gap(self) -> int:
        return int(self.height >= _ROOMY_FROM)

    @property
    def _room(self) -> int:
        """The lines for cards, counting the last one's gap, which need not show."""
        return max(self.height - HEADING_LINES + self._gap, 1)

    def _is_open(self, lane: Lane) -> bool:
        return self._widths[lane] > FOLDED_WIDTH

    def _measure(self, lane: Lane) -> Measure:
        width, styles, gap = self._widths[lane] - 1, self.theme_styles, self._gap
        return lambda task: card_height(task, width, styles) + gap

    def _cards(self, lane: Lane) -> dict[int, range]:
        return lane.cards_in_view(self._room, self._measure(lane)) if self._is_open(lane) else {}

    def _draw(self, lane: Lane) -> list[Line]:
        width, is_last = self._widths[lane] - 1, lane is self._lanes[-1]
        if not self._is_open(lane):
            return folded_lane(lane, width, self.height, is_last=is_last)
        lines: list[Line] = []
        cards, room, styles = self._cards(lane), self._room, self.theme_styles
        gap = [[(" " * width, "")]] * self._gap
        for index in cards:
            card = card_lines(lane.tasks[index], self._renderer, width, styles)
            if lane is self._lane and index == lane.cursor:
                wash = "cursor" if self.has_focus else "resting"
                card = [[(text, f"{role} {wash}") for text, role in line] for line in card]
            lines += [*card, *gap]
        whole = sum(span.stop <= room for span in cards.values())
        return open_lane(lane, lines, whole, width, self.height, is_last=is_last)

    def _arrange(self, *, reveal: bool = True) -> None:
        widths = share_width(
            self.size.width,
            [bool(lane.tasks) for lane in self._lanes],
            self._lanes.index(self._lane),
            list(map(self._is_open, self._lanes)),
        )
        self._widths = dict(zip(self._lanes, widths, strict=True))
        for lane in filter(self._is_open, self._lanes):
            lane.scroll_to(lane.top, self._room, self._measure(lane))
        if reveal and self._is_open(self._lane):
            self._lane.reveal_cursor(self._room, self._measure(self._lane))
        self.refresh()

    def _go(self, lane: Lane, index: int) -> None:
        before, top = self.current, lane.top
        self._refresh_cursor()
        self._lane, lane.cursor = lane, max(min(index, len(lane.tasks) - 1), 0)
        if self._is_open(lane):
            lane.reveal_cursor(self._room, self._measure(lane))
            self._refresh_cursor(whole_lane=lane.top != top)
        else:
            self._arrange()
        if self.current is not before:
            self.post_message(CursorMoved(self))

    def _refresh_cursor(self, *, whole_lane: bool = False) -> None:
        self._drawn.pop(self._lane, None)
        left = sum(self._widths[lane] for lane in self._lanes[: self._lanes.index(self._lane)])
        lines = range(self._room) if whole_lane else self._cards(self._lane).get(self.cursor)
        if lines:
            count = min(len(lines), self.height - HEADING_LINES - lines.start)
            self.refresh(Region(left, HEADING_LINES + lines.start, self._widths[self._lane], max(count, 0)))

    def _step_lane(self, step: int) -> None:
        beyond = self._lanes[self._lanes.index(self._lane) :: step][1:]
        if lane := next((lane for lane in beyond if lane.tasks), None):
            self._go(lane, lane.cursor)
        else:
            self._leave[step]()

    def _lane_at(self, place: Offset | None) -> Lane | None:
        edges = zip(self._lanes, accumulate(self._widths.values()), strict=True)
        return next((lane for lane, edge in edges if place.x < edge), None) if place is not None else None

    def _find(self, key: str) -> tuple[Lane, int] | None:
        task = self._renderer.session.snapshot.tasks.get(key)
        for lane in self._lanes:
            if task and lane.stage is task.stage:
                index = index_near(lane.tasks, key, lane.cursor, task_id)
                return None if index is None else (lane, index)
        return None
