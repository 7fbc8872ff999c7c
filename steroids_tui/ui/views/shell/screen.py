"""The main screen: a header, one view at a time, and a footer of the keys that are worth showing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import on
from textual.app import App, ComposeResult
from textual.events import DescendantFocus
from textual.message import Message
from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.tasks import Task
from steroids_tui.ui.input.dispatch import Commands, HasCommands, available_actions, handles
from steroids_tui.ui.input.keys import ACTIONS, key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import (
    NARROW_BELOW,
    DisputeWanted,
    ProjectView,
    ReviewWanted,
    TaskWanted,
    View,
    ViewName,
)
from steroids_tui.ui.views.shell.alerts import Bell, HealthAlarm
from steroids_tui.ui.views.shell.commands import DocumentCommands
from steroids_tui.ui.views.shell.header import Banner, Header, Tab, status_of
from steroids_tui.ui.views.tasks.view import TasksView
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.line_list import CursorMoved
from steroids_tui.ui.widgets.notice import Notice
from steroids_tui.ui.widgets.pane import Box, ContentArrived

if TYPE_CHECKING:
    from steroids_tui.ui.views.runners.split import RunnerSplit

_TABS: dict[ViewName, Action] = {
    "tasks": act.VIEW_TASKS,
    "disputes": act.VIEW_DISPUTES,
    "activity": act.VIEW_ACTIVITY,
    "config": act.VIEW_CONFIG,
    "overview": act.VIEW_OVERVIEW,
}

PINNED_HINTS = (act.BACK.name, act.HELP.name)
WIDTH_CLASSES = [(0, "-narrow"), (NARROW_BELOW, "-medium"), (132, "-wide")]


class MainScreen(Screen[None], HasCommands, inherit_bindings=False):
    """The header, one view at a time, the runners' split and the footer."""

    AUTO_FOCUS = ""
    BLANK = True
    HORIZONTAL_BREAKPOINTS = WIDTH_CLASSES

    def __init__(
        self,
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        jobs: JobRunner,
        typeahead: Typeahead,
        notice: Notice,
        commands: Sequence[Commands],
        first_view: ViewName = "tasks",
    ) -> None:
        super().__init__()
        self.session = session
        self._notifier = notifier
        self._controller = controller
        self._jobs = jobs
        self.commands = [*commands, DocumentCommands(self.app, session, notifier, jobs, self.task_in_view)]
        self.notice = notice
        self.tasks = TasksView(session, notifier, controller, jobs, typeahead)
        self.view_name: ViewName = "tasks"
        # Where going back leads in place of the tasks, until the person chooses a view themselves.
        self.way_back: Callable[[], None] | None = None
        self._first_view = first_view
        self._views: dict[ViewName, View] = {"tasks": self.tasks}
        self._header, self._banner, self._footer = Header(), Banner(session), Hints(id="footer")
        self._stage = Box(self.tasks, id="stage")
        self._split: RunnerSplit | None = None
        self._bell, self._alarm = Bell(self.app, session), HealthAlarm(self, session, notifier, jobs)

    @property
    def view(self) -> View:
        return self._views[self.view_name]

    def task_in_view(self) -> Task | None:
        return self.view.selection()[0]

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, self._stage, self._footer, self.notice)

    async def on_mount(self) -> None:
        await self.show_view(self._first_view)
        store, with_runners = self.session.store, Cause.SNAPSHOT | Cause.CONFIG | Cause.RUNNERS
        store.subscribe(self, with_runners, self._refresh_header)
        store.subscribe(self, ProjectView.CAUSES | Cause.RUNNER_STATE, self._watch)
        store.subscribe(self, with_runners, self._controller.merges.check)
        # What the footer offers rests on what the panes have come to show.
        store.subscribe(self, ~Cause.DOCUMENT, self.refresh_footer, last=True)
        self.call_later(self._controller.merges.check)
        self.call_later(self._watch)  # The first load may have been taken in before there was a screen.

    def _watch(self) -> None:
        self._controller.tell_of_overwrites()
        self._bell.check()
        self._alarm.check()

    def _refresh_header(self) -> None:
        project, snapshot = self.session.project, self.session.snapshot
        counts = {"disputes": sum(dispute.is_open for dispute in snapshot.disputes.values())}
        current = "tasks" if self.view_name == "review" else self.view_name
        tabs = [
            Tab(name, key_of(action), action.description, counts.get(name, 0), name == current)
            for name, action in _TABS.items()
        ]
        status = status_of(self.session, brief=self.view.is_narrow)
        self._header.show(project.root.name, (project.format_title, *project.other_formats), tabs, status)

    @on(DescendantFocus)
    @on(CursorMoved)
    @on(ContentArrived)
    def refresh_footer(self) -> None:
        self._footer.show(hints_for(self, self.session, *self.view.selection(), self.view.unhinted()))

    async def show_view(self, name: ViewName, wish: Message | None = None) -> None:
        if name != self.view_name and self.view.holds_back(
            partial(self.call_later, self.show_view, name, wish)
        ):
            return
        if name not in self._views:
            view = self._views[name] = self._make_view(name)
            view.display = False
            add_stylesheet(self.app, name)
            await self._stage.mount(view)
        self.view_name = name
        self.way_back = self.way_back if wish else None
        for other in self._views.values():
            other.display = other is self.view
        self.view.enter(wish)
        await self.view.ready()
        self._refresh_header()
        self.refresh_footer()

    def _make_view(self, name: ViewName) -> View:
        """Import a view and make it. Doing so only when it is first shown keeps the first frame quick."""
        match name:
            case "tasks":
                return self.tasks
            case "review":
                from steroids_tui.ui.views.review.view import ReviewView

                return ReviewView(self.session, self._notifier, self._controller, self._jobs)
            case "disputes":
                from steroids_tui.ui.views.disputes.view import DisputesView

                return DisputesView(self.session, self._notifier, self._controller)
            case "activity":
                from steroids_tui.ui.views.activity.view import ActivityView

                return ActivityView(self.session)
            case "config":
                from steroids_tui.ui.views.config.view import ConfigView

                return ConfigView.of_project(self.session, self._notifier, self._jobs)
            case "overview":
                from steroids_tui.ui.views.overview.view import OverviewView

                return OverviewView(self.session, self._notifier)

    @handles(act.VIEW_TASKS)
    async def do_view_tasks(self) -> None:
        await self.show_view("tasks")

    @handles(act.VIEW_DISPUTES)
    async def do_view_disputes(self) -> None:
        await self.show_view("disputes")

    @handles(act.VIEW_ACTIVITY)
    async def do_view_activity(self) -> None:
        await self.show_view("activity")

    @handles(act.VIEW_CONFIG)
    async def do_view_config(self) -> None:
        await self.show_view("config")

    @handles(act.VIEW_OVERVIEW)
    async def do_view_overview(self) -> None:
        await self.show_view("overview")

    def _has_unshown_needs(self) -> bool:
        return self.view is self.tasks and self.tasks.has_unshown_needs

    @handles(act.NEEDS_ME, offered=_has_unshown_needs)
    async def do_needs_me(self) -> None:
        again = self.view is self.tasks
        if not self.view.holds_back(partial(self.call_later, self.do_needs_me)):
            await self.show_view("tasks")
            self.tasks.show_needs(again=again)

    @handles(act.RUNNERS)
    async def do_runners(self) -> None:
        if self._split and self._split.display:
            had_focus = self.focused in self._split.walk_children()
            self._split.close()
            if had_focus:
                self.on_view_left()
        else:
            await self._open_split()

    @handles(act.FOCUS_RUNNERS)
    async def do_focus_runners(self) -> None:
        split = await self._open_split()
        if self.focused in split.walk_children():
            self.on_view_left()
        else:
            split.enter(None)

    @handles(act.TALLER)
    async def do_taller(self) -> None:
        (await self._open_split()).grow(1)

    @handles(act.SHORTER)
    async def do_shorter(self) -> None:
        (await self._open_split()).grow(-1)

    async def _open_split(self) -> "RunnerSplit":
        if self._split is None:
            from steroids_tui.ui.views.runners.split import RunnerSplit

            self._split = RunnerSplit(self.session, self._notifier, self._controller)
            add_stylesheet(self.app, "runners")
            await self.mount(self._split, after=self._stage)
        self._split.open()
        return self._split

    def on_view_edge_reached(self, message: View.EdgeReached) -> None:
        """Move the focus on, so that tab goes round the view's panes and the open split's."""
        split = self._split if self._split and self._split.display else None
        target = split if split and message.view is not split else self.view
        target.focus_pane(target.panes[0 if message.forwards else -1])

    def on_view_left(self) -> None:
        self.view.focus_pane(self.view.home)

    @handles(act.QUIT)
    def do_quit(self) -> None:
        if not self.view.holds_back(self.app.exit):
            self.app.exit()

    async def on_header_tab_chosen(self, message: Header.TabChosen) -> None:
        await self.show_view(message.name)

    async def on_task_wanted(self, message: TaskWanted) -> None:
        if self.way_back and not message.at_any_cost:
            self.way_back()
        else:
            await self.show_view("tasks", message)

    async def on_review_wanted(self, message: ReviewWanted) -> None:
        await self.show_view("review", message)

    async def on_dispute_wanted(self, message: DisputeWanted) -> None:
        await self.show_view("disputes", message)


def add_stylesheet(app: App[Any], folder: str) -> None:
    """Read a view's stylesheet, before the view is first mounted."""
    path = Path(__file__).parent.with_name(folder) / f"{folder}.tcss"
    app.stylesheet.add_source(path.read_text(encoding="utf-8"), (str(path), ""))


def hints_for(
    screen: Screen[Any],
    session: ProjectSession,
    task: Task | None,
    marked: Sequence[Task],
    unhinted: Sequence[Action] = (),
) -> list[Hint]:
    offered = {
        found.action.name
        for found in available_actions(screen)
        if found.action.hint
        and found.handler.action not in unhinted
        and _suits(found.action, task, marked)
        and found.is_offered
        and not (found.action.change and session.forbids(found.action.change, task))
    }
    verbs = session.project.verbs
    return [
        Hint(
            action.keys[0],
            verbs.get(action.change, action.hint) if action.change else action.hint,
            name in PINNED_HINTS,
        )
        for name, action in ACTIONS.items()
        if name in offered and action.keys
    ]


def _suits(action: Action, task: Task | None, marked: Sequence[Task]) -> bool:
    if not action.stages:
        return True
    return action.takes_marks if marked else task is not None and task.stage in action.stages
