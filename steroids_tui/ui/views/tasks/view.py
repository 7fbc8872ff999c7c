"""Sections, tasks as a list or a board, and the detail and history of the task under the cursor."""

import time
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.events import Click, Resize
from textual.message import Message

from steroids_tui.config import action_table as act
from steroids_tui.model.filters import TASK_FILTER, Scope, SortOrder, sort_tasks
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import clean_line, quoted
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import ProjectView, TaskWanted
from steroids_tui.ui.views.tasks.commands import task_commands
from steroids_tui.ui.views.tasks.detail import TaskPages
from steroids_tui.ui.views.tasks.filter_index import task_id
from steroids_tui.ui.views.tasks.list_commands import ListCommands, MarkCommands
from steroids_tui.ui.views.tasks.lists import ListKey, ListRow, Lists, Special
from steroids_tui.ui.views.tasks.planning import PlanningCommands
from steroids_tui.ui.views.tasks.run_alerts import RunAlerts
from steroids_tui.ui.views.tasks.saved_views import ViewCommands
from steroids_tui.ui.views.tasks.sections import SectionCommands, SectionList
from steroids_tui.ui.views.tasks.task_list import TaskList, TaskRowRenderer, place_left_behind
from steroids_tui.ui.views.tasks.ticking import TickCommands
from steroids_tui.ui.widgets.drawing.lines import caption
from steroids_tui.ui.widgets.drawing.planning_text import LINKED_TASK
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.pane import Box
from steroids_tui.ui.widgets.text_pane import TextPane

if TYPE_CHECKING:
    from steroids_tui.ui.views.tasks.board import Board

# A key pressed this soon after an agent took the cursor's task away was still meant for that task.
REACTION_SECONDS = 0.8
_FILTER_EXAMPLE = "login status:review is:locked rejected:>2 age:>3d -word"


class TasksView(ProjectView):
    """Sections, tasks, and the detail and history of the task under the cursor."""

    CAUSES = ~Cause.HEARTBEAT

    def __init__(
        self,
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        jobs: JobRunner,
        typeahead: Typeahead,
    ) -> None:
        super().__init__(session)
        self._notifier = notifier
        self.lists, self.renderer = (
            Lists(session),
            TaskRowRenderer(session, self, lambda: self.home.refresh()),
        )
        self.sections, self.task_list = SectionList(session), TaskList(self.renderer)
        self.alerts = RunAlerts()
        self.detail, self.audit = TextPane("Detail", id="detail"), TextPane("Audit", id="audit")
        self._pages = TaskPages(session, typeahead, self.detail, self.audit)
        self._last_cursor = 0
        self.filter_box = FilterBox(_FILTER_EXAMPLE, self.task_list, self._check_filter)
        self.columns = [[self.sections], [self.task_list], [self.detail, self.audit]]
        self.list_key: ListKey = Special.ALL
        self.order = SortOrder.ORDER
        self.shown_tasks: Sequence[Task] = ()
        self._pane: TaskList | Board = self.task_list
        self._board: Board | None = None
        # What became of the cursor's task, and when.
        self._displaced: tuple[str, float] | None = None
        # The ids of a task whose merge is being tried again, and of the one that the cursor went on to.
        self._retry: tuple[str, str] | None = None
        self._list_commands, self._mark_commands = (
            ListCommands(self, self.app, session, notifier, controller),
            MarkCommands(self),
        )
        self._view_commands = ViewCommands(self, self.app, session, notifier, controller, jobs)
        self._section_commands = SectionCommands(
            self.app, session, notifier, controller, self.sections, lambda: self.focus_pane(self.home)
        )
        self.sections.commands = [self._section_commands]
        self._tick_commands = TickCommands(
            session, notifier, jobs, self, lambda: self.shown_tasks, self._clear_marks
        )
        self._task_commands = [
            *task_commands(self.app, session, notifier, controller, self),
            PlanningCommands(self.app, session, notifier, controller, self),
            self._list_commands,
        ]
        self._offer_commands()

    def compose(self) -> ComposeResult:
        yield self.sections
        with Box(id="work"):
            yield Box(self.alerts, self.task_list, self.filter_box, id="list")
            yield Box(self.detail, self.audit, id="side")

    def on_mount(self) -> None:
        self.session.store.subscribe(self, Cause.HEARTBEAT, self._show_merge_step)

    def _show_merge_step(self) -> None:
        if self.display and (task := self.current_task) and task.awaits_merge:
            self._show_current_task()

    @property
    def home(self) -> "TaskList | Board":
        return self._pane

    @property
    def shows_board(self) -> bool:
        return self._pane is self._board

    @property
    def current_task(self) -> Task | None:
        """None until the project has loaded: what there is to say of a task rests on all the others."""
        return self.home.current if self.session.store.has_loaded else None

    @property
    def marked_tasks(self) -> Sequence[Task]:
        return self.renderer.marks.listed

    @property
    def has_unshown_needs(self) -> bool:
        return bool(self.sections.rows and self.lists.need_count) and self.list_key is not Special.NEEDS_ME

    def selection(self) -> tuple[Task | None, Sequence[Task]]:
        return self.current_task, self.marked_tasks

    def hidden_marks(self) -> int:
        marks = self.renderer.marks.tasks
        return len(marks) - sum(map(marks.__contains__, map(task_id, self.shown_tasks))) if marks else 0

    def hesitation(self) -> str:
        displaced, self._displaced = self._displaced, None
        return displaced[0] if displaced and time.monotonic() - displaced[1] <= REACTION_SECONDS else ""

    def acted(self, plan: Plan) -> None:
        self._clear_marks()
        if self.shows_board or self.list_key is Special.NEEDS_ME:
            self._pass_queued(plan)
        before = self.session.store.before_our_change.tasks
        retried = [
            task.id for task in plan.queued_tasks() if task.id in before and before[task.id].awaits_merge
        ]
        self._retry = (retried[0], self.current_task.id) if retried and self.current_task else None

    def _return_to_retried(self) -> None:
        """Go back to a merge that is blocked once more. Another try would otherwise approve the next task."""
        if self._retry is None:
            return
        task, current = self.session.snapshot.tasks.get(self._retry[0]), self.current_task
        if task and task.is_queued:
            return
        if task and task.awaits_merge and current and current.id == self._retry[1]:
            self.home.move_to_key(task.id)
        self._retry = None

    def _clear_marks(self) -> None:
        self._displaced = None
        self.renderer.marks.clear()
        self.show_marks()

    def _pass_queued(self, plan: Plan) -> None:
        """Go on from a task that was just approved, which stays where it is until it is merged."""
        rows, cursor = self.home.rows, self.home.cursor
        if rows and rows[cursor].awaits_merge and rows[cursor].id in map(task_id, plan.queued_tasks()):
            places = chain(range(cursor + 1, len(rows)), reversed(range(cursor)))
            self.home.move_to(next((place for place in places if not rows[place].awaits_merge), cursor))

    def enter(self, wish: Message | None) -> None:
        super().enter(wish)
        self._displaced = None
        if isinstance(wish, TaskWanted):
            self.focus_pane(self.home)
            if wish.at_any_cost:
                self.reveal(wish.task_id)
            else:
                self.home.move_to_key(wish.task_id)

    def refresh_view(self) -> None:
        previous, under_cursor = self.lists.snapshot, self.current_task
        if not self.session.store.has_loaded:
            self._show_start()
            return
        is_first = not self.sections.rows
        if gone_wrong := self.lists.follow():
            self._notifier.say(" ".join(view.complaint for view in gone_wrong), "warning")
        self.sections.show(self.lists.rows(), self.session.snapshot.headline)
        # While this view was hidden, agents may have had their part in the difference too.
        ours = self.session.store.moved_by_us and previous is self.session.store.before_our_change
        self.renderer.marks.follow(previous.tasks, self.session.snapshot.tasks, ours=ours)
        old_rows, cursor, top = self.home.rows, self.home.cursor, self.task_list.top
        self._follow_sections(afresh=is_first)
        if ours and (place := self._place_left_behind(old_rows, cursor)) is not None:
            self.task_list.scroll_top_to(top)
            self.home.move_to(place)
            self._show_current_task()
        self._return_to_retried()
        if (
            under_cursor
            and not self.session.store.moved_by_us
            and (surprise := self._what_became_of(under_cursor))
        ):
            self._displaced = (surprise, time.monotonic())

    def _show_start(self) -> None:
        """Before the first load has ended: list the tasks that are read so far, if any are."""
        store, tasks = self.session.store, list(self.session.snapshot.tasks.values())
        self.home.empty_text = "The tasks will appear once the file is mended." if store.error else "Loading…"
        self.renderer.shows_sections = bool(store.snapshot.sections)
        self.home.reset_rows(tasks, _first_open(tasks))
        self._show_position()
        self._show_current_task()
        if tasks:
            self.call_after_refresh(store.start_shown.set)

    def reread(self) -> None:
        self._pages.reread(self.current_task)

    def show_tasks(self, *, afresh: bool = False) -> None:
        """Fill the list or the board.

        `afresh` puts the cursor on the first task that is not done, as for a list just opened.
        """
        lists, row, pane, text = self.lists, self.sections.current, self.home, self.filter_box.filter_text
        if row is None:
            return
        self.shown_tasks = tasks = sort_tasks(
            lists.tasks(self.list_key, text), self.order, self.session.snapshot.schedule
        )
        self.renderer.needs = lists.needs if self.list_key is Special.NEEDS_ME else None
        self.alerts.show(lists.alerts if self.list_key is Special.NEEDS_ME else ())
        self.renderer.shows_sections = bool(lists.snapshot.sections) and not isinstance(self.list_key, str)
        pane.empty_text = "" if tasks else lists.empty_text(self.list_key, text)
        if afresh:
            pane.reset_rows(tasks, _first_open(tasks))
        else:
            pane.set_rows(tasks)
        pane.set_title(self._list_title(row))
        self._show_position()
        self._show_current_task()

    def show_marks(self) -> None:
        self.home.refresh()
        self._show_position()

    def show_needs(self, *, again: bool) -> None:
        """Open Needs me; or, `again`, the models' approvals and then All."""
        following: dict[ListKey, ListKey] = {
            Special.NEEDS_ME: Special.APPROVED,
            Special.APPROVED: Special.ALL,
        }
        self.open_list(following.get(self.list_key, Special.NEEDS_ME) if again else Special.NEEDS_ME)
        self.focus_pane(self.home)

    def open_list(self, key: ListKey) -> None:
        self.sections.move_to_key(key)
        self._section_changed()

    def clear_filter(self) -> None:
        self.filter_box.reset()
        self.show_tasks()

    def reveal(self, task_id: str) -> None:
        """Put the cursor on a task, leaving whichever filter or list hides it."""
        for widen in (self.clear_filter, lambda: self.open_list(Special.ALL), None):
            if self.home.move_to_key(task_id) or widen is None:
                return
            widen()

    @handles(act.BOARD)
    async def do_board(self) -> None:
        if self._board is None:
            from steroids_tui.ui.views.tasks.board import Board

            self._board = Board(self.renderer, self.do_pane_left, self.do_pane_right)
            self._board.commands, self._board.display = self.task_list.commands, False
            await self.query_one("#list").mount(self._board, before=self.filter_box)
        old, task = self.home, self.current_task
        self._pane = self.filter_box.target = self.task_list if old is self._board else self._board
        self.columns = [[self.sections], [self.home], [self.detail, self.audit]]
        self.home.display, self.home.empty_text = True, old.empty_text
        self.focus_pane(self.home)
        old.display = False
        old.reset_rows(())
        self.update_classes({"-board": self.shows_board, f"-at-{old.id}": False})
        self.show_tasks(afresh=True)
        if task:
            self.home.move_to_key(task.id)

    def _is_filtered(self) -> bool:
        return bool(self.filter_box.filter_text.strip())

    @handles(act.SAVE_VIEW, offered=_is_filtered)
    def do_save_view(self) -> None:
        self._view_commands.save_filter()

    @handles(act.FILTER)
    def do_filter(self) -> None:
        self.focus_pane(self.home)
        self.filter_box.open()

    def _has_way_back(self) -> bool:
        return bool(self.renderer.marks.tasks or self.filter_box.value or self.has_class("-zoomed"))

    @handles(act.BACK, offered=_has_way_back)
    def do_back(self) -> None:
        if self.step_back():
            return
        if self.renderer.marks.tasks:
            self.renderer.marks.clear()
            self.show_marks()
        elif self.filter_box.value:
            self.clear_filter()
        else:
            self.open_list(Special.ALL)
            self.return_to_tasks()  # For somebody who came from the inbox, that leads back to it.

    @on(FilterBox.Filtered)
    def _filter_changed(self) -> None:
        previous = self.current_task
        self.show_tasks()
        if previous and self.current_task and self.current_task.id != previous.id:
            self.home.move_to(0)

    @on(CursorMoved, "#sections")
    def _section_changed(self) -> None:
        if (row := self.sections.current) and row.key != self.list_key:
            self._follow_sections(afresh=True)
            if row.view and row.view.fault:
                self._notifier.say(row.view.complaint, "warning")

    @on(CursorMoved, "#tasks, #board")
    def _task_changed(self) -> None:
        self._displaced = None
        self._mark_commands.follow_cursor()
        self._show_position()
        self._show_current_task()
        rows, cursor = self.home.rows, self.home.cursor
        onward, self._last_cursor = cursor + (-1 if cursor < self._last_cursor else 1), cursor
        if 0 <= onward < len(rows):
            self._pages.expect(rows[onward])

    @on(RowOpened, "#tasks, #board")
    def _task_opened(self) -> None:
        self._list_commands.do_review()

    @on(Click)
    def _follow_link(self, event: Click) -> None:
        if linked_id := event.style.meta.get(LINKED_TASK):
            self.post_message(TaskWanted(linked_id))

    @on(Resize)
    def _show_position(self) -> None:
        self.home.set_subtitle(self._list_subtitle())
        self.detail.set_subtitle(f"{key_of(act.NEXT_PANE)} Audit" if self.is_narrow else "")

    def _list_title(self, row: ListRow) -> str:
        return caption(
            "Board" if self.shows_board else "Tasks",
            row.name,
            "" if self.order is SortOrder.ORDER else f"by {self.order}",
            ("bad filter" if row.view.fault else row.view.filter_text) if row.view else "",
        )

    def _list_subtitle(self) -> str:
        pane, marks = self.home, self.renderer.marks
        if pane.rows and not self.session.store.has_loaded:
            return "loading the rest; keys wait until then"
        return caption(
            *self._folded_hints(),
            "marking a range" if marks.anchor_id is not None else "",
            f"{len(marks.tasks):,} marked" if marks.tasks else "",
            f"{pane.cursor + 1:,} of {len(pane.rows):,}" if pane.rows else "",
        )

    def _folded_hints(self) -> list[str]:
        """The keys that stand in for the panes that are folded away."""
        on_board = self.shows_board
        is_folded = self.is_narrow or (on_board and self.screen.has_class("-medium"))
        # The board's longer hints would push the count of marks out of the border.
        if not is_folded or (on_board and self.renderer.marks.tasks):
            return []
        return [
            f"{key_of(act.PREVIOUS_PANE if on_board else act.PANE_LEFT)} Sections",
            f"{key_of(act.NEXT_PANE)} Detail" if on_board and self.is_narrow else "",
            f"{key_of(act.NEEDS_ME)} Needs me ({self.lists.need_count:,})" if self.has_unshown_needs else "",
        ]

    def _place_left_behind(self, old_rows: Sequence[Task], cursor: int) -> int | None:
        """Where the cursor goes on, if the person's change has sent its task elsewhere in the list."""
        before, after = self.session.store.before_our_change.tasks, self.session.snapshot.tasks
        task = self.current_task
        if not (old_rows and task) or task.id != (old := old_rows[cursor]).id or task is old:
            return None
        is_sorted = self.order is not SortOrder.ORDER or self.list_key is Special.NEEDS_ME
        if not is_sorted and task.section_id == old.section_id:
            return None  # It is being reordered, and the cursor goes along.
        return place_left_behind(
            old_rows,
            cursor,
            self.home.rows,
            self.home.cursor,
            lambda one: before.get(one.id) is after.get(one.id),
        )

    def _what_became_of(self, task: Task) -> str:
        """Why the task that was under the cursor is no longer where it was seen, if so."""
        current = self.current_task
        if current is None or current.id != task.id:
            return f"{quoted(task.title)} has just left this list, and the cursor has moved."
        if self.shows_board and current.stage is not task.stage:
            return f"{quoted(task.title)} has just become {clean_line(current.shown_status[:60])}."
        return ""

    def _offer_commands(self) -> None:
        ticking = [self._tick_commands] if self.list_key is Special.APPROVED else []
        self.detail.commands = self.audit.commands = [*ticking, *self._task_commands]
        self.task_list.commands = self.home.commands = [self._mark_commands, *self.detail.commands]

    def _follow_sections(self, *, afresh: bool) -> None:
        previous_key, row = self.list_key, self.sections.current
        self.list_key = row.key if row else Special.ALL
        self._offer_commands()
        self.sections.commands = [
            *([self._view_commands] if row and row.view else []),
            self._section_commands,
        ]
        self._displaced = None if afresh else self._displaced
        self.show_tasks(afresh=afresh or self.list_key != previous_key)

    def _check_filter(self, text: str) -> None:
        TASK_FILTER.compile(text, Scope(self.session.snapshot, self.session.now))

    def _show_current_task(self) -> None:
        self._pages.show(self.current_task)


def _first_open(tasks: Sequence[Task]) -> int:
    return next((place for place, task in enumerate(tasks) if task.stage is not Stage.DONE), 0)
