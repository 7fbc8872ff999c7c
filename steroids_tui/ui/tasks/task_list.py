"""The task list."""

from collections.abc import Hashable, Mapping
from functools import lru_cache

from steroids_tui.model.attention import Need, need_label
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import format_age
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.drawing.lines import Line, Span, column, fit
from steroids_tui.ui.drawing.task_text import GLYPHS
from steroids_tui.ui.tasks.marks import Marks
from steroids_tui.ui.widgets.line_list import LineList

_STATUS_WIDTH = 11
_NEED_WIDTH = 14
_SECTION_WIDTH = 14
_SECTION_COLUMN_FROM = 76


class TaskList(LineList[Task]):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Tasks", id="tasks")
        self._desk = desk
        self.marks = Marks()
        self.shows_sections = True
        # Stands in for the sections pane while that is folded away.
        self.folded_hint = ""
        # In the Needs me list: why each task is there, shown in place of its status.
        self.needs: Mapping[str, Need] | None = None
        self._need_label = lru_cache(maxsize=512)(self._label_need)

    def key_of(self, row: Task) -> Hashable:
        return row.id

    def draw_row(self, row: Task, index: int, width: int) -> Line:
        snapshot, now = self._desk.snapshot, self._desk.now
        marked = row.id in self.marks.tasks
        title_role = "accent bold" if marked else "muted" if row.stage is Stage.DONE else ""
        left = [
            ("▌" if marked else " ", "accent"),
            (f"{GLYPHS[row.stage]} ", row.stage),
            (row.title, title_role),
        ]
        right: list[Span] = []
        if snapshot.live_lock(row, now):
            right.append((" ⊘ locked" if width >= _SECTION_COLUMN_FROM else " ⊘", "secondary"))
        if row.rejections:
            right.append((f" ↩{row.rejections}", "muted" if row.stage is Stage.DONE else "error"))
        if self.shows_sections and width >= _SECTION_COLUMN_FROM:
            section = snapshot.section_of(row)
            right.append((f"  {column(section.name if section else '', _SECTION_WIDTH)}", "muted"))
        if self.needs is not None and row.id in self.needs:
            need = self.needs[row.id]
            urgency = "error" if need < Need.REVIEW else "warning"
            right.append((f"  {column(self._need_label(need, row), _NEED_WIDTH)}", urgency))
        elif width >= 32:
            right.append((f"  {column(row.shown_status, _STATUS_WIDTH)}", row.stage))
        if width >= 40:
            right.append((f" {format_age(row.changed_at, now):>4}", "muted"))
        return fit(left, right, width)

    def do_mark(self) -> None:
        if self.current:
            self.marks.toggle([self.current])
            self.step(1)
            self.show_marks()

    def do_mark_range(self) -> None:
        if self.marks.anchor_id is not None:
            self.marks.anchor_id = None
        elif self.current:
            self.marks.start_range(self.current)
        self.show_marks()

    def do_mark_all(self) -> None:
        self.marks.toggle(self.rows)
        self.show_marks()

    def on_cursor_moved(self) -> None:
        if self.marks.anchor_id is not None and (anchor := self.index_of(self.marks.anchor_id)) is not None:
            first, last = sorted((anchor, self.cursor))
            self.marks.stretch_range(self.rows[first : last + 1])
            self.refresh()
        self.show_position()

    def show_marks(self) -> None:
        self.refresh()
        self.show_position()

    def show_position(self) -> None:
        parts = (
            self.folded_hint,
            "marking a range" if self.marks.anchor_id is not None else "",
            f"{len(self.marks.tasks):,} marked" if self.marks.tasks else "",
            f"{self.cursor + 1:,} of {len(self.rows):,}" if self.rows else "",
        )
        self.set_subtitle(" · ".join(filter(None, parts)))

    def _label_need(self, need: Need, task: Task) -> str:
        return need_label(need, task, self._desk.project.history(task) if need is Need.REJECTION_LOOP else ())
