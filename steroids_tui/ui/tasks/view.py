"""Sections, tasks, and the detail and history of the task under the cursor."""

import time
from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.events import Resize
from textual.message import Message
from textual.widget import Widget

from steroids_tui.model.plans import Plan
from steroids_tui.model.queries import Scope
from steroids_tui.model.task_queries import TASK_FILTER, SortOrder, sort_tasks
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import quoted
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.shell.view import TaskWanted, View
from steroids_tui.ui.tasks.commands import TaskCommands
from steroids_tui.ui.tasks.detail import audit_page, detail_page
from steroids_tui.ui.tasks.list_commands import ListCommands
from steroids_tui.ui.tasks.lists import ListKey, Lists, Special
from steroids_tui.ui.tasks.section_commands import SectionCommands
from steroids_tui.ui.tasks.section_list import SectionList
from steroids_tui.ui.tasks.task_list import TaskList
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.text_pane import TextPane, remark

# A key pressed this soon after an agent took the cursor's task away was still meant for that task.
REACTION_SECONDS = 0.8
_FILTER_EXAMPLE = "login status:review is:locked rejected:>2 age:>3d -word"


class TasksView(View):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.sections, self.task_list = SectionList(desk), TaskList(desk)
        self.detail, self.audit = TextPane("Detail", id="detail"), TextPane("Audit", id="audit")
        self.filter_box = FilterBox(_FILTER_EXAMPLE, self.task_list, self._check_filter)
        self.columns = [[self.sections], [self.task_list], [self.detail, self.audit]]
        self.list_key: ListKey = Special.ALL
        self.order = SortOrder.ORDER
        self._lists: Lists | None = None
        self._displaced: tuple[Task, float] | None = None
        self._list_commands = ListCommands(self)
        self.sections.helpers = [
            SectionCommands(desk, self.sections, lambda: self.focus_pane(self.task_list))
        ]
        for pane in (self.task_list, self.detail, self.audit):
            pane.helpers = [TaskCommands(desk, self), self._list_commands]

    def compose(self) -> ComposeResult:
        yield self.sections
        with Container(id="work"):
            yield Vertical(self.task_list, self.filter_box, id="list")
            yield Container(self.detail, self.audit, id="side")

    @property
    def home(self) -> Widget:
        return self.task_list

    @property
    def current_task(self) -> Task | None:
        return self.task_list.current

    @property
    def marked_tasks(self) -> Sequence[Task]:
        return list(self.task_list.marks.tasks.values())

    @property
    def has_unshown_needs(self) -> bool:
        return bool(self._lists and self._lists.needs) and self.list_key is not Special.NEEDS_ME

    def hidden_marks(self) -> int:
        marks = self.task_list.marks.tasks
        return len(marks) - sum(row.id in marks for row in self.task_list.rows) if marks else 0

    def hesitation(self) -> str:
        displaced, self._displaced = self._displaced, None
        if displaced is None or time.monotonic() - displaced[1] > REACTION_SECONDS:
            return ""
        return f"{quoted(displaced[0].title)} has just left this list, and the cursor has moved."

    def acted(self, plan: Plan) -> None:
        self.task_list.marks.clear()
        self.task_list.show_marks()

    def enter(self, wish: Message | None) -> None:
        super().enter(wish)
        self._displaced = None
        if isinstance(wish, TaskWanted):
            self.focus_pane(self.task_list)
            if wish.at_any_cost:
                self.reveal(wish.task_id)
            else:
                self.task_list.move_to_key(wish.task_id)

    def refresh_view(self) -> None:
        desk, previous, under_cursor = self.desk, self._lists, self.current_task
        if not desk.store.has_loaded:
            self.task_list.empty_text = (
                "The tasks will appear once the file is mended." if desk.store.error else "Loading…"
            )
            self.task_list.refresh()
            self._show_current_task()
            return
        self._lists = lists = Lists(desk)
        rows = lists.rows()
        self.sections.count_width = max((len(str(row.progress.total)) * 2 + 1 for row in rows[3:]), default=0)
        if previous is None:
            self.sections.reset_rows(rows, [row.key for row in rows].index(Special.ALL))
        else:
            self.sections.set_rows(rows)
            # While this view was hidden, agents may have had their part in the difference too.
            ours = desk.store.moved_by_us and previous.snapshot is desk.store.before_our_change
            self.task_list.marks.follow(previous.snapshot.tasks, lists.snapshot.tasks, ours=ours)
        self._follow_sections(afresh=previous is None)
        moved_away = under_cursor and (self.current_task is None or self.current_task.id != under_cursor.id)
        if under_cursor and moved_away and not desk.store.moved_by_us:
            self._displaced = (under_cursor, time.monotonic())

    def reread(self) -> None:
        self.detail.redraw()

    def show_tasks(self, *, afresh: bool = False) -> None:
        """`afresh` puts the cursor on the first task that is not done, as for a list just opened."""
        lists, row, task_list = self._lists, self.sections.current, self.task_list
        if lists is None or row is None:
            return
        scope = Scope(lists.snapshot, self.desk.now)
        tasks = sort_tasks(
            TASK_FILTER.select(self.filter_box.filter_text, lists.tasks(self.list_key), scope), self.order
        )
        task_list.needs = lists.needs if self.list_key is Special.NEEDS_ME else None
        task_list.shows_sections = bool(lists.snapshot.sections) and isinstance(self.list_key, Special)
        task_list.empty_text = self._empty_text()
        if afresh:
            task_list.reset_rows(
                tasks, next((i for i, task in enumerate(tasks) if task.stage is not Stage.DONE), 0)
            )
        else:
            task_list.set_rows(tasks)
        order = "" if self.order is SortOrder.ORDER else f" · by {self.order}"
        task_list.set_title(f"Tasks · {row.name}{order}")
        self._show_folded_hint()
        self._show_current_task()

    def show_needs(self, *, again: bool) -> None:
        """Needs me; then the models' approvals; then back to All."""
        following: dict[ListKey, ListKey] = {
            Special.NEEDS_ME: Special.APPROVED,
            Special.APPROVED: Special.ALL,
        }
        self._open_list(following.get(self.list_key, Special.NEEDS_ME) if again else Special.NEEDS_ME)
        self.focus_pane(self.task_list)

    def reveal(self, task_id: str) -> None:
        """Put the cursor on a task, leaving whichever filter or list hides it."""
        for widen in (self._clear_filter, lambda: self._open_list(Special.ALL), None):
            if self.task_list.move_to_key(task_id) or widen is None:
                return
            widen()

    def offers(self, name: str) -> bool:
        if name == "back":
            return bool(self.task_list.marks.tasks or self.filter_box.value or self.has_class("-zoomed"))
        return True

    def do_filter(self) -> None:
        self.focus_pane(self.task_list)
        self.filter_box.open()

    def do_back(self) -> None:
        if self.step_back():
            return
        if self.task_list.marks.tasks:
            self.task_list.marks.clear()
            self.task_list.show_marks()
        elif self.filter_box.value:
            self._clear_filter()
        else:
            self._open_list(Special.ALL)

    @on(FilterBox.Filtered)
    def _filter_changed(self) -> None:
        previous = self.current_task
        self.show_tasks()
        if previous and self.current_task and self.current_task.id != previous.id:
            self.task_list.move_to(0)

    @on(CursorMoved, "#sections")
    def _section_changed(self) -> None:
        if self.sections.current and self.sections.current.key != self.list_key:
            self._follow_sections(afresh=True)

    @on(CursorMoved, "#tasks")
    def _task_changed(self) -> None:
        self._displaced = None
        self._show_current_task()

    @on(RowOpened, "#tasks")
    def _task_opened(self) -> None:
        self._list_commands.do_review()

    @on(Resize)
    def _show_folded_hint(self) -> None:
        needs = len(self._lists.needs) if self._lists and self.has_unshown_needs else 0
        hint = f"{key_of('pane_left')} Sections" + (
            f" · {key_of('needs_me')} Needs me ({needs:,})" if needs else ""
        )
        self.task_list.folded_hint = hint if self.is_narrow else ""
        self.detail.set_subtitle(f"{key_of('next_pane')} Audit" if self.is_narrow else "")
        self.task_list.show_position()

    def _open_list(self, key: ListKey) -> None:
        self.sections.move_to_key(key)
        self._section_changed()

    def _follow_sections(self, *, afresh: bool) -> None:
        previous_key = self.list_key
        self.list_key = self.sections.current.key if self.sections.current else Special.ALL
        self._displaced = None if afresh else self._displaced
        self.show_tasks(afresh=afresh or self.list_key != previous_key)

    def _clear_filter(self) -> None:
        self.filter_box.reset()
        self.show_tasks()

    def _check_filter(self, text: str) -> None:
        TASK_FILTER.compile(text, Scope(self.desk.snapshot, self.desk.now))

    def _show_current_task(self) -> None:
        task = self.current_task
        self.detail.set_title(task.title if task else "Detail")
        if task:
            self.detail.show(detail_page(self.desk, task), task.id)
            self.audit.show(audit_page(self.desk, task), task.id)
        else:
            self.detail.show(remark("The task under the cursor and its spec appear here."))
            self.audit.show(remark("Its history appears here."))

    def _empty_text(self) -> str:
        if self.filter_box.filter_text.strip():
            return f"No task here matches the filter. Press {key_of('back')} to clear it."
        if self.list_key is Special.NEEDS_ME:
            return "Nothing needs you. Disputes, stuck tasks and waiting reviews gather here."
        if self.list_key is Special.APPROVED:
            return "No model has approved a task since you last looked."
        return f"No tasks yet. Press {key_of('new')} to add one."
