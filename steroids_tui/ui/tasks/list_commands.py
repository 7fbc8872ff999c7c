"""The actions that need the task list itself: its order, and what is in it."""

from typing import TYPE_CHECKING

from steroids_tui.model.changes import AddTask, ReorderTask, new_id
from steroids_tui.model.fields import EDITABLE_FIELDS
from steroids_tui.model.filters import SortOrder
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.asking import ask
from steroids_tui.ui.dialogs.fields import Values
from steroids_tui.ui.dialogs.picker import Menu, Option
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.shell.view import ReviewWanted
from steroids_tui.ui.tasks import forms
from steroids_tui.ui.tasks.lists import Special

if TYPE_CHECKING:
    from steroids_tui.ui.tasks.view import TasksView

SORT_OPTIONS = (
    Option(SortOrder.ORDER, "The project's order", "o"),
    Option(SortOrder.STATUS, "Status, the most urgent first", "s"),
    Option(SortOrder.AGE, "Age, the longest untouched first", "a"),
    Option(SortOrder.LATEST, "Latest change first", "l"),
    Option(SortOrder.REJECTIONS, "Rejections, the most first", "r"),
)


class ListCommands:
    def __init__(self, view: "TasksView") -> None:
        self._view = view
        self._desk = view.desk

    def offers(self, name: str) -> bool:
        has_marks = bool(self._view.marked_tasks)
        return not has_marks and (name != "review" or self._view.current_task is not None)

    def do_review(self) -> None:
        if hesitation := self._view.hesitation():
            self._desk.say(f"{hesitation} Nothing was opened.", "warning")
        elif task := self._view.current_task:
            self._view.post_message(ReviewWanted(task.id, [row.id for row in self._view.home.rows]))

    def do_new(self) -> None:
        view, task_id = self._view, new_id()

        def build(values: Values) -> list[AddTask]:
            section_id = values.get("section") or None
            return [
                AddTask(
                    values["title"],
                    section_id,
                    {one.name: values[one.name] for one in EDITABLE_FIELDS},
                    None,
                    task_id,
                )
            ]

        form = forms.new_task(self._desk.snapshot, view.list_key if isinstance(view.list_key, str) else None)
        ask(self._desk, "new task", form, build, Intent(then=lambda _: view.reveal(task_id)))

    def do_sort(self) -> None:
        def chosen(option: Option[SortOrder] | None) -> None:
            if option:
                self._view.order = option.value
                self._view.show_tasks()

        self._desk.app.push_screen(Menu("Sort by", SORT_OPTIONS, self._view.order), chosen)

    def do_reorder_down(self) -> None:
        self._reorder(1)

    def do_reorder_up(self) -> None:
        self._reorder(-1)

    def _reorder(self, step: int) -> None:
        """Past the next task that is shown, so that the move is always one that can be seen."""
        view, tasks = self._view, self._view.home
        if view.list_key is Special.NEEDS_ME:
            self._desk.say("This list is in order of urgency. Reorder tasks in All or in a section.")
        elif view.order is not SortOrder.ORDER:
            self._desk.say(
                f"The list is sorted. Press {key_of('sort')} and choose the project's order first."
            )
        elif tasks.current and 0 <= tasks.cursor + step < len(tasks.rows):
            self._desk.attempt(
                [ReorderTask(tasks.current.id, tasks.rows[tasks.cursor + step].id, before=step < 0)]
            )
