"""Completions per day, as upright bars."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from textual.strip import Strip

from steroids_tui.model.text import counted
from steroids_tui.ui.views.overview.chart import amount
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, Span, paint
from steroids_tui.ui.widgets.line_list import empty_line
from steroids_tui.ui.widgets.pane import Pane

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_FEWEST_DAYS = 7
_WIDEST_DAY = 8
# A bar and a gap.
_NARROWEST_DAY = 2


class DayChart(Pane):
    """Completions per day, as upright bars."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self._counts: Mapping[date, int] = {}
        self._undated = 0
        self._today = date.min
        self._lines: Sequence[Line] = ()
        self.empty_text = "Counting…"

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def show(self, counts: Mapping[date, int], undated: int, today: date) -> None:
        self._counts = {day: count for day, count in counts.items() if day <= today}
        # A date that is yet to come is a wrong one.
        self._undated = undated + sum(counts.values()) - sum(self._counts.values())
        self._today = today
        self.empty_text = (
            f"No data: {counted(self._undated, 'task')} done, but with no date on record."
            if self._undated
            else "No task has been completed yet."
        )
        self.on_resize()

    def say(self, text: str) -> None:
        self._counts, self.empty_text = {}, text
        self.on_resize()

    def on_resize(self) -> None:
        self._lines, subtitle = (), ""
        if self._counts and self.height:
            days = days_shown(self._counts, self._today, self.line_width)
            self._lines = day_lines(days, self._counts, self._today, self.line_width, self.height)
            total = sum(self._counts.get(day, 0) for day in days)
            undated = f" · {self._undated:,} undated" if self._undated else ""
            subtitle = f"{total:,} in {counted(len(days), 'day')}{undated}"
        self.set_subtitle(subtitle)
        self.scroll_top_to(self.top)
        self.refresh()

    def draw_line(self, index: int, width: int) -> Strip:
        if self._lines:
            return paint(self._lines[index], self.theme_styles) if index < len(self._lines) else BLANK
        return empty_line(self, self.empty_text, index, width)


def days_shown(counts: Mapping[date, int], today: date, width: int) -> list[date]:
    """The days that fit.

    Up to today, or, in a project that has been left for longer than fits, up to its last completion.
    """
    most = max((width - _axis_width(counts)) // _NARROWEST_DAY, 1)
    last = today if (today - max(counts)).days < most else max(counts)
    span = min(max((last - min(counts)).days + 1, _FEWEST_DAYS), most)
    return [last - timedelta(days=back) for back in reversed(range(span))]


def day_lines(
    days: Sequence[date], counts: Mapping[date, int], today: date, width: int, height: int
) -> list[Line]:
    values, axis = [counts.get(day, 0) for day in days], _axis_width(counts)
    slot = min(max((width - axis) // len(days), _NARROWEST_DAY), _WIDEST_DAY)
    thickness, highest = (slot + 1) // 2, max(values)
    edge = (slot + thickness + 1) // 2
    has_figures = all(len(amount(value)) < slot for value in values) and height > 4
    rows = max(height - 2 - has_figures, 1)
    eighths = [max(round(value / highest * rows * 8), 1) if value else 0 for value in values]

    def cell(value: int, size: int, row: int) -> Span:
        if size > row * 8:
            return (_EIGHTHS[min(size - row * 8, 8)] * thickness).rjust(edge).ljust(slot), "primary"
        is_just_above = has_figures and value and size > (row - 1) * 8
        return (f"{amount(value):^{thickness}}" if is_just_above else "").rjust(edge).ljust(slot), ""

    lines: list[Line] = []
    for row in reversed(range(rows + has_figures)):
        top = row == rows - 1
        scale = [(f"{amount(highest) if top else '':>{axis - 1}}", "muted"), ("┤" if top else "│", "faint")]
        bars = (cell(value, size, row) for value, size in zip(values, eighths, strict=True))
        lines.append([*(scale if row < rows else [(" " * axis, "")]), *bars])
    ticks, labels = _dates(days, today, slot, axis, edge - 1 - thickness // 2, width)
    return [*lines, [(f"{0:>{axis - 1}}", "muted"), (f"└{ticks}", "faint")], [(labels, "muted")]]


def _dates(
    days: Sequence[date], today: date, slot: int, axis: int, middle: int, width: int
) -> tuple[str, str]:
    """The axis, and the dates under its ticks. They are placed from the right, as many as have room."""
    ticks, labels, free = ["─"] * (slot * len(days)), "", width
    step = next(step for step in (1, 2, 7) if step * slot >= 8)
    for index in range(len(days) - 1, -1, -step):
        day, place = days[index], index * slot + middle
        text = "today" if day == today else f"{day:%b} {day.day}"
        text += f" {day.year}" if day.year != today.year and not labels else ""
        start = min(axis + place - (len(text) - 1) // 2, width - len(text))
        if start >= 0 and start + len(text) + bool(labels) <= free:
            ticks[place], labels, free = "┬", text.ljust(free - start) + labels, start
    return "".join(ticks), " " * free + labels


def _axis_width(counts: Mapping[date, int]) -> int:
    return max(len(amount(count)) for count in counts.values()) + 2
