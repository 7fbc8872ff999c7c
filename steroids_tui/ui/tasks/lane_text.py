"""The frame of a column of the board: its heading, its edge and its scroll bar."""

from collections.abc import Sequence

from steroids_tui.model.tasks import Stage
from steroids_tui.ui.drawing.lines import Line, Span, fit
from steroids_tui.ui.drawing.task_text import GLYPHS
from steroids_tui.ui.tasks.lanes import Lane
from steroids_tui.ui.widgets.pane import thumb_lines

HEADING_LINES = 2
_NAMES = {
    Stage.TODO: "To do",
    Stage.DOING: "Doing",
    Stage.REVIEW: "Review",
    Stage.STUCK: "Stuck",
    Stage.DONE: "Done",
}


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
