"""The words in the border of the list or the board."""

from typing import TYPE_CHECKING

from steroids_tui.config import action_table as act
from steroids_tui.model.filters import SortOrder
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.drawing.lines import caption
from steroids_tui.ui.tasks.lists import ListRow

if TYPE_CHECKING:
    from steroids_tui.ui.tasks.view import TasksView


def title(view: "TasksView", row: ListRow) -> str:
    return caption(
        "Board" if view.shows_board else "Tasks",
        row.name,
        "" if view.order is SortOrder.ORDER else f"by {view.order}",
        ("bad filter" if row.view.fault else row.view.filter_text) if row.view else "",
    )


def subtitle(view: "TasksView") -> str:
    pane, marks = view.home, view.look.marks
    return caption(
        *_folded_hints(view),
        "marking a range" if marks.anchor_id is not None else "",
        f"{len(marks.tasks):,} marked" if marks.tasks else "",
        f"{pane.cursor + 1:,} of {len(pane.rows):,}" if pane.rows else "",
    )


def _folded_hints(view: "TasksView") -> list[str]:
    """They stand in for the panes that are folded away."""
    on_board = view.shows_board
    is_folded = view.is_narrow or (on_board and view.screen.has_class("-medium"))
    # The board's longer hints would push the count of marks out of the border.
    if not is_folded or (on_board and view.look.marks.tasks):
        return []
    return [
        f"{key_of(act.PREVIOUS_PANE if on_board else act.PANE_LEFT)} Sections",
        f"{key_of(act.NEXT_PANE)} Detail" if on_board and view.is_narrow else "",
        f"{key_of(act.NEEDS_ME)} Needs me ({view.lists.need_count:,})" if view.has_unshown_needs else "",
    ]
