"""The actions that need the list or the board itself: its order, its marks, and what is in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import AddTask, ReorderTask, new_id
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.filters import SortOrder
from steroids_tui.model.tasks import Task
from steroids_tui.services.tasks import new_task
from steroids_tui.ui.dialogs.fields import Values
from steroids_tui.ui.dialogs.picker import Menu, Option
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.base import ReviewWanted
from steroids_tui.ui.views.prompts import ask, ask_for_answer
from steroids_tui.ui.views.tasks import forms
from steroids_tui.ui.views.tasks.lists import ListKey, Lists, Special
from steroids_tui.ui.views.tasks.planning_fields import with_planning
from steroids_tui.ui.views.tasks.sections import SectionList
from steroids_tui.ui.views.tasks.targets import TaskHost
from steroids_tui.ui.views.tasks.task_list import TaskList, TaskRowRenderer
from steroids_tui.ui.widgets.filter_box import FilterBox

if TYPE_CHECKING:
    from steroids_tui.ui.views.tasks.board import Board

SORT_OPTIONS = (
    Option(SortOrder.ORDER, "The project's order", "o"),
    Option(SortOrder.STATUS, "Status, the most urgent first", "s"),
    Option(SortOrder.AGE, "Age, the longest untouched first", "a"),
    Option(SortOrder.LATEST, "Latest change first", "l"),
    Option(SortOrder.REJECTIONS, "Rejections, the most first", "r"),
    Option(SortOrder.PRIORITY, "Priority, the most pressing first", "p"),
)


class ListHost(TaskHost, Protocol):
    """The Tasks view, as its commands use it."""

    list_key: ListKey
    order: SortOrder
    shown_tasks: Sequence[Task]
    renderer: TaskRowRenderer
    lists: Lists
    sections: SectionList
    filter_box: FilterBox

    @property
    def home(self) -> "TaskList | Board": ...

    def show_tasks(self) -> None: ...

    def show_marks(self) -> None: ...

    def open_list(self, key: ListKey) -> None: ...

    def clear_filter(self) -> None: ...

    def reveal(self, task_id: str) -> None: ...


class ListCommands(Commands):
    """The actions that need the list itself: its order, and what is in it."""

    def __init__(
        self,
        view: ListHost,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
    ) -> None:
        self._view = view
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller

    def _question(self) -> Dispute | None:
        """In Needs me, a question is opened to be answered. Any other list opens its task's review."""
        task, session = self._view.current_task, self._session
        if not task or self._view.list_key is not Special.NEEDS_ME or session.is_read_only:
            return None
        dispute = session.snapshot.holding_dispute(task.id)
        return dispute if dispute and dispute.is_question else None

    def _opens_review(self) -> bool:
        return self._has_no_marks() and self._view.current_task is not None and not self._question()

    @handles(act.REVIEW, offered=_opens_review)
    def do_review(self) -> None:
        if hesitation := self._view.hesitation():
            self._notifier.say(f"{hesitation} Nothing was opened.", "warning")
        elif question := self._question():
            intent = Intent(then=self._view.acted if self._has_no_marks() else None)
            ask_for_answer(self._app, self._controller, question, self._view.current_task, intent)
        elif task := self._view.current_task:
            self._view.post_message(ReviewWanted(task.id, [row.id for row in self._view.home.rows]))

    def _has_no_marks(self) -> bool:
        return not self._view.marked_tasks

    @handles(act.NEW, offered=_has_no_marks)
    def do_new(self) -> None:
        view, task_id = self._view, new_id()

        def build(values: Values) -> list[AddTask]:
            return [with_planning(new_task(values, values.get("section") or None, task_id), values)]

        form = forms.new_task(self._session, view.list_key if isinstance(view.list_key, str) else None)
        ask(self._app, self._controller, "new task", form, build, Intent(then=lambda _: view.reveal(task_id)))

    @handles(act.SORT)
    def do_sort(self) -> None:
        def chosen(option: Option[SortOrder] | None) -> None:
            if option:
                self._view.order = option.value
                self._view.show_tasks()

        self._app.push_screen(Menu("Sort by", SORT_OPTIONS, self._view.order), chosen)

    @handles(act.REORDER_DOWN)
    def do_reorder_down(self) -> None:
        self._reorder(1)

    @handles(act.REORDER_UP)
    def do_reorder_up(self) -> None:
        self._reorder(-1)

    def _reorder(self, step: int) -> None:
        """Move the task past the next one that is shown, so that the move can always be seen."""
        view, tasks = self._view, self._view.home
        if view.list_key is Special.NEEDS_ME:
            self._notifier.say("This list is in order of urgency. Reorder tasks in All or in a section.")
        elif view.order is not SortOrder.ORDER:
            self._notifier.say(
                f"The list is sorted. Press {key_of(act.SORT)} and choose the project's order first."
            )
        elif tasks.current and 0 <= tasks.cursor + step < len(tasks.rows):
            self._controller.attempt(
                [ReorderTask(tasks.current.id, tasks.rows[tasks.cursor + step].id, before=step < 0)]
            )


class MarkCommands(Commands):
    """The actions that mark tasks, in the list and on the board."""

    def __init__(self, view: ListHost) -> None:
        self._view = view
        self._marks = view.renderer.marks

    @handles(act.MARK)
    def do_mark(self) -> None:
        if task := self._view.current_task:
            self._marks.toggle([task])
            self._view.home.step(1)
            self._view.show_marks()

    @handles(act.MARK_RANGE)
    def do_mark_range(self) -> None:
        if self._marks.anchor_id is not None:
            self._marks.anchor_id = None
        elif task := self._view.current_task:
            self._marks.start_range(task)
        self._view.show_marks()

    @handles(act.MARK_ALL)
    def do_mark_all(self) -> None:
        self._marks.toggle(self._view.shown_tasks)
        self._view.show_marks()

    def follow_cursor(self) -> None:
        """Stretch the range to the cursor. On the board it keeps to the column that it began in."""
        pane, anchor_id = self._view.home, self._marks.anchor_id
        if anchor_id is not None and (anchor := pane.index_of(anchor_id)) is not None:
            first, last = sorted((anchor, pane.cursor))
            self._marks.stretch_range(pane.rows[first : last + 1])
            pane.refresh()
