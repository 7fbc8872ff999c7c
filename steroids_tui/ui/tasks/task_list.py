"""The task list."""

from collections.abc import Hashable

from steroids_tui.model.tasks import Task
from steroids_tui.model.times import format_age
from steroids_tui.ui.drawing.lines import Line, column, fit, width_of
from steroids_tui.ui.drawing.task_text import GLYPHS
from steroids_tui.ui.tasks.look import Look
from steroids_tui.ui.widgets.line_list import LineList

_BRIEF_STATUS = 11
_NEED_WIDTH = 14
_SECTION_WIDTH = 14
_SECTION_COLUMN_FROM = 76
_LONGEST_ASSIGNEE = 16
# An assignee may cut a title down to this, and no further.
_ENOUGH_TITLE = 40


class TaskList(LineList[Task]):
    """The tasks, one to a row."""

    def __init__(self, look: Look) -> None:
        super().__init__("Tasks", id="tasks")
        self._look = look
        self._status_width = max(map(len, look.session.project.workflow.stages))

    def key_of(self, row: Task) -> Hashable:
        return row.id

    def draw_row(self, row: Task, index: int, width: int) -> Line:
        look, is_wide = self._look, width >= _SECTION_COLUMN_FROM
        left = [look.mark(row), (f"{GLYPHS[row.stage]} ", row.stage), (row.title, look.title_role(row))]
        right = look.flags(row, in_words=is_wide)
        section = look.session.snapshot.section_of(row)
        if look.shows_sections and is_wide:
            right.append((f"  {column(section.name if section else '', _SECTION_WIDTH)}", "muted"))
        if need := look.need(row):
            right.append((f"  {column(need[0], _NEED_WIDTH)}", need[1]))
        elif width >= 32:
            right.append(
                (f"  {column(row.shown_status, self._status_width if is_wide else _BRIEF_STATUS)}", row.stage)
            )
        if width >= 40:
            right.append((f" {format_age(row.changed_at, look.session.now):>4}", "muted"))
        if row.assignee and row.assignee != (section and section.name):
            assignee = [(f" @{column(row.assignee, _LONGEST_ASSIGNEE).rstrip()}", "muted"), *right]
            if width - width_of(assignee) >= min(width_of(left), _ENOUGH_TITLE):
                right = assignee
        return fit(left, right, width)
