"""The board's columns and cards: what each holds, how it scrolls, and how it is drawn."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import clean_line
from steroids_tui.model.times import format_age
from steroids_tui.ui.views.tasks.filter_index import task_id
from steroids_tui.ui.views.tasks.task_list import TaskRowRenderer
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, section_label, width_of, wrap
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS, merge_state
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.line_list import place_after_change
from steroids_tui.ui.widgets.pane import thumb_lines

# Both include the line at a column's right edge.
FOLDED_WIDTH = 5
_LEAST_OPEN_WIDTH = 22

# The lines that a task's card takes.
Measure = Callable[[Task], int]

HEADING_LINES = 2
_NAMES = {
    Stage.TODO: "To do",
    Stage.DOING: "Doing",
    Stage.REVIEW: "Review",
    Stage.STUCK: "Stuck",
    Stage.DONE: "Done",
}

_TITLE_LINES = 3
_SHORTEST_NAME = 7
_SECTION_FROM = 27


class Lane:
    """One column of the board. It scrolls by whole cards, so only those in view are measured."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.tasks: Sequence[Task] = ()
        self.cursor = self.top = 0

    def set_tasks(self, tasks: Sequence[Task]) -> None:
        """Hold these tasks.

        The cursor stays on its card and at its height. If the card is gone, it takes the next one.
        """
        cursor = place_after_change(self.tasks, self.cursor, tasks, task_id)
        self.top = self.top and max(self.top + cursor - self.cursor, 0)
        self.tasks, self.cursor = tasks, cursor

    def cards_in_view(self, height: int, measure: Measure) -> dict[int, range]:
        """The lines of each card, by its index. The last may run past the bottom."""
        cards, line = {}, 0
        for index in range(self.top, len(self.tasks)):
            if line >= height:
                break
            cards[index] = range(line, line := line + measure(self.tasks[index]))
        return cards

    def scroll_to(self, top: int, height: int, measure: Measure) -> None:
        last = len(self.tasks) - 1
        # Every card takes a line at least, so there is no need to measure while the end is far off.
        if top + height > last:
            top = min(top, self._top_that_ends_at(last, height, measure))
        self.top = max(top, 0)

    def reveal_cursor(self, height: int, measure: Measure) -> None:
        top = max(self.top, self._top_that_ends_at(self.cursor, height, measure))
        self.scroll_to(min(top, self.cursor), height, measure)

    def _top_that_ends_at(self, last: int, height: int, measure: Measure) -> int:
        for index in range(min(last, len(self.tasks) - 1), -1, -1):
            height -= measure(self.tasks[index])
            if height < 0:
                return min(index + 1, last)
        return 0


def share_width(width: int, filled: Sequence[bool], current: int, was_open: Sequence[bool]) -> list[int]:
    """Each column's width. Where not all fit, the empty ones fold, then Done, then the most distant.

    Those that were open stay so, which keeps the board still while the cursor moves among them.
    """
    count = len(filled)
    room = max((width - count * FOLDED_WIDTH) // (_LEAST_OPEN_WIDTH - FOLDED_WIDTH), 1)
    wanted = [index for index in range(count) if filled[index] or index == current or room >= count]
    wanted.sort(
        key=lambda index: (index != current, not was_open[index], index == count - 1, abs(index - current))
    )
    opened = sorted(wanted[:room])
    # A terminal too narrow even for that shows the cursor's column alone.
    folded = FOLDED_WIDTH if width - (count - 1) * FOLDED_WIDTH >= _LEAST_OPEN_WIDTH else 0
    each, spare = divmod(width - (count - len(opened)) * folded, len(opened))
    return [each + (opened.index(index) < spare) if index in opened else folded for index in range(count)]


def open_lane(
    lane: Lane, cards: Sequence[Line], shown: int, width: int, height: int, *, is_last: bool
) -> list[Line]:
    """Draw a column around its cards. `shown` is the number of those that are wholly in view."""
    name = [(f" {GLYPHS[lane.stage]} {_NAMES[lane.stage]}", f"{lane.stage} bold")]
    heading = fit([*name, (f"  {len(lane.tasks):,}", "muted")], [], width)
    thumb = thumb_lines(lane.top, shown, len(lane.tasks), height - HEADING_LINES)
    return _framed(heading, cards, thumb, width, height, is_last=is_last)


def folded_lane(lane: Lane, width: int, height: int, *, is_last: bool) -> list[Line]:
    """Draw a folded column: its count, and its name running down."""
    count, role = len(lane.tasks), lane.stage if lane.tasks else "muted"
    heading = [(f"{count if count < 1000 else f'{min(count // 1000, 999)}k'}".center(width), f"{role} bold")]
    name = [[(letter.center(width), role)] for letter in f"{GLYPHS[lane.stage]} {_NAMES[lane.stage]}"]
    return _framed(heading, name, range(0), width, height, is_last=is_last)


def _framed(
    heading: Line, body: Sequence[Line], thumb: range, width: int, height: int, *, is_last: bool
) -> list[Line]:
    edge: Span = (" " if is_last else "│", "faint")
    lines: list[Line] = [[*heading, edge], [("─" * width + ("─" if is_last else "┼"), "faint")]]
    for y in range(height - HEADING_LINES):
        line = body[y] if y < len(body) else [(" " * width, "")]
        lines.append([*line, ("┃", "muted") if y in thumb else edge])
    return lines


def card_height(task: Task, width: int, styles: ThemeStyles) -> int:
    return len(_title_lines(task, width, styles)) + 1


def card_lines(task: Task, renderer: TaskRowRenderer, width: int, styles: ThemeStyles) -> list[Line]:
    """The title, wrapped, and under it a line of facts. Each line is exactly `width` cells."""
    mark, role = renderer.mark(task), renderer.title_role(task)
    return [
        *([mark, (text, role)] for text in _title_lines(task, width, styles)),
        [mark, *_facts(task, renderer, width - 1)],
    ]


def _title_lines(task: Task, width: int, styles: ThemeStyles) -> list[str]:
    return _wrapped(task.title[: width * (_TITLE_LINES + 1)], width - 1, styles)


@lru_cache(maxsize=1024)
def _wrapped(title: str, width: int, styles: ThemeStyles) -> list[str]:
    lines = [line.text.rstrip() for line in wrap([(clean_line(title), "")], styles, width)] or [""]
    lines[_TITLE_LINES - 1 :] = filter(None, [" ".join(lines[_TITLE_LINES - 1 :])])
    return [column(line, width) for line in lines]


def _facts(task: Task, renderer: TaskRowRenderer, width: int) -> Line:
    """A card's last line.

    What does not fit is left out: the section first, then the age, then the assignee.
    """
    flags, need = renderer.flags(task, in_words=False), renderer.need(task)
    merge = merge_state(task) if task.awaits_merge or task.stage is Stage.DONE else None
    status, role = need or merge or (task.shown_status, task.stage)
    if merge and task.awaits_merge:  # That implies a branch, and needs the room.
        flags = []
        status = status.removeprefix("approved, ") if len(status) + 2 > width else status
    left = [(f"{GLYPHS[task.stage]} {status}", role)]
    if count := renderer.holding_up(task):
        words = (f" holds up {count:,}", "warning")
        flags.insert(0, words if width_of([*left, words, *flags]) <= width else (f" +{count:,}", "warning"))
    # The column says nearly as much as the status does, so the status gives way to an assignee.
    if task.assignee and not renderer.needs and width_of([*left, (f" @{task.assignee}", ""), *flags]) > width:
        return fit([(GLYPHS[task.stage], role), (f" @{task.assignee}", "muted")], flags, width)
    if width_of([*left, *flags]) > width:
        return fit(left, flags, width)
    left += flags
    if task.assignee and width - width_of(left) > _SHORTEST_NAME:
        left.append((f" @{task.assignee}", "muted"))
    age = [(f" {format_age(task.changed_at, renderer.session.now)}", "muted")]
    room = width - width_of([*left, *age])
    section = renderer.session.snapshot.section_of(task) if renderer.shows_sections else None
    if section and width >= _SECTION_FROM and room > _SHORTEST_NAME + 2:
        left.append((f"  {section_label(section.name, room - 2)}", "muted"))
    return fit(left, age if room >= 0 else [], width)
