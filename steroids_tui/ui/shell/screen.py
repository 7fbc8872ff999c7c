"""The main screen: a header, one view at a time, and a footer."""

from functools import partial
from importlib import import_module

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.events import DescendantFocus
from textual.message import Message
from textual.screen import Screen

from steroids_tui.ui.actions import ACTIONS, key_of
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dispatch import available_actions
from steroids_tui.ui.drawing.lines import Span
from steroids_tui.ui.shell.banner import Banner
from steroids_tui.ui.shell.header import Header, Tab
from steroids_tui.ui.shell.view import NARROW_BELOW, DisputeWanted, ReviewWanted, TaskWanted, View
from steroids_tui.ui.tasks.view import TasksView
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.line_list import CursorMoved
from steroids_tui.ui.widgets.pane import ContentArrived

# Each is imported and mounted when it is first shown, which keeps it out of the first frame.
_VIEWS = {
    "review": "review.view.ReviewView",
    "disputes": "disputes.view.DisputesView",
    "activity": "activity.view.ActivityView",
    "config": "config.view.ConfigView",
}
_TABS = {"tasks": "Tasks", "disputes": "Disputes", "activity": "Activity", "config": "Config"}
_PINNED_HINTS = ("back", "help")


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW_BELOW, "-medium"), (132, "-wide")]  # noqa: RUF012

    def __init__(self, desk: Desk, helpers: list[object], first_view: str = "tasks") -> None:
        super().__init__()
        self.desk = desk
        self.helpers = helpers
        self.tasks = TasksView(desk)
        self.view_name = "tasks"
        self._first_view = first_view
        self._views: dict[str, View] = {"tasks": self.tasks}
        self._header, self._banner, self._footer = Header(), Banner(), Hints(id="footer")
        self._stage = Container(self.tasks, id="stage")

    @property
    def view(self) -> View:
        return self._views[self.view_name]

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, self._stage, self._footer, self.desk.notice)

    async def on_mount(self) -> None:
        await self.show_view(self._first_view)

    def refresh_all(self) -> None:
        if self.is_mounted:
            self.view.refresh_view()
            self.refresh_frame()

    def refresh_frame(self) -> None:
        project, snapshot = self.desk.project, self.desk.snapshot
        counts = {"disputes": sum(dispute.is_open for dispute in snapshot.disputes.values())}
        current = "tasks" if self.view_name == "review" else self.view_name
        tabs = [
            Tab(name, key_of(f"view_{name}"), label, counts.get(name, 0), name == current)
            for name, label in _TABS.items()
        ]
        self._header.show(project.root.name, project.format_title, tabs, self._status())
        self._banner.show(self.desk.store)
        self.refresh_footer()

    @on(DescendantFocus)
    @on(CursorMoved)
    @on(ContentArrived)
    def refresh_footer(self) -> None:
        offered = {
            found.action.name
            for found in available_actions(self)
            if found.action.hint
            and found.is_offered
            and not (found.action.change and self.desk.forbids(found.action.change))
        }
        self._footer.show(
            [
                Hint(action.keys[0], action.hint, name in _PINNED_HINTS)
                for name, action in ACTIONS.items()
                if name in offered and action.keys
            ]
        )

    async def show_view(self, name: str, wish: Message | None = None) -> None:
        if name != self.view_name and self.view.holds_back(
            partial(self.call_later, self.show_view, name, wish)
        ):
            return
        if name not in self._views:
            module, _, kind = _VIEWS[name].rpartition(".")
            view = self._views[name] = getattr(import_module(f"steroids_tui.ui.{module}"), kind)(self.desk)
            view.display = False
            await self._stage.mount(view)
        self.view_name = name
        for other in self._views.values():
            other.display = other is self.view
        self.view.enter(wish)
        await self.view.ready()
        self.refresh_frame()

    async def do_view_tasks(self) -> None:
        await self.show_view("tasks")

    async def do_view_disputes(self) -> None:
        await self.show_view("disputes")

    async def do_view_activity(self) -> None:
        await self.show_view("activity")

    async def do_view_config(self) -> None:
        await self.show_view("config")

    async def do_needs_me(self) -> None:
        again = self.view is self.tasks
        if not self.view.holds_back(partial(self.call_later, self.do_needs_me)):
            await self.show_view("tasks")
            self.tasks.show_needs(again=again)

    def do_quit(self) -> None:
        if not self.view.holds_back(self.app.exit):
            self.app.exit()

    def offers(self, name: str) -> bool:
        return self.view is self.tasks and self.tasks.has_unshown_needs

    async def on_header_tab_chosen(self, message: Header.TabChosen) -> None:
        await self.show_view(message.name)

    async def on_task_wanted(self, message: TaskWanted) -> None:
        await self.show_view("tasks", message)

    async def on_review_wanted(self, message: ReviewWanted) -> None:
        await self.show_view("review", message)

    async def on_dispute_wanted(self, message: DisputeWanted) -> None:
        await self.show_view("disputes", message)

    def _status(self) -> list[Span]:
        snapshot = self.desk.snapshot
        done, total = snapshot.progress
        read_only = self.desk.project.read_only or snapshot.read_only_reason
        progress = f" {done:,}/{total:,} done " if self.desk.store.has_loaded else ""
        return [(" read-only " if read_only else "", "warning bold"), (progress, "muted")]
