"""The board's columns: what each holds, how far it is scrolled, and how wide it is."""

from collections.abc import Callable, Sequence

from steroids_tui.model.tasks import Stage, Task
from steroids_tui.ui.tasks.tally import task_id
from steroids_tui.ui.widgets.line_list import place_after_change

# Both include the line at a column's right edge.
FOLDED_WIDTH = 5
_LEAST_OPEN_WIDTH = 22

# The lines that a task's card takes.
Measure = Callable[[Task], int]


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
