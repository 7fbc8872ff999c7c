"""What the main screen expects of a view, and what a view can ask of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from textual.message import Message
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.tasks import Task
from steroids_tui.ui.input.dispatch import HasCommands, handles
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.widgets.pane import Pane

NARROW_BELOW = 100

ViewName = Literal["tasks", "review", "disputes", "activity", "config", "overview"]


@dataclass
class TaskWanted(Message):
    """Asks the main screen to show a task in the Tasks view."""

    task_id: str
    # Whether to leave the list and the filter that the person had, if they hide the task.
    at_any_cost: bool = True


@dataclass
class ReviewWanted(Message):
    """Asks the main screen to open a task for review."""

    task_id: str
    # The tasks around it, in the order that they are to be reviewed.
    queue: Sequence[str]
    # Sent when the review is left, if the person did not come from the tasks.
    way_back: Message | None = None


@dataclass
class DisputeWanted(Message):
    """Asks the main screen to show a dispute."""

    dispute_id: str


class View(Widget, HasCommands):
    """A set of panes that fills the screen.

    Its stylesheet folds panes away on a small screen; the class `-at-<pane id>` says which to keep.
    """

    BLANK = True

    @dataclass
    class EdgeReached(Message):
        """Tab has gone past the last pane, or back before the first."""

        view: "View"
        forwards: bool

    class Left(Message):
        """The split gives the focus back to the view above it."""

    def __init__(self) -> None:
        super().__init__()
        # In tab order, and grouped into columns from left to right.
        self.columns: Sequence[Sequence[Pane]] = ()
        self._last_focused: Widget | None = None

    @property
    def panes(self) -> list[Pane]:
        return [pane for column in self.columns for pane in column]

    @property
    def home(self) -> Widget:
        """The pane that has the focus at first, and that escape returns to."""
        return self.panes[0]

    @property
    def is_narrow(self) -> bool:
        return self.app.size.width < NARROW_BELOW

    def refresh_if_shown(self) -> None:
        if self.display:
            self.refresh_view()

    def selection(self) -> tuple[Task | None, Sequence[Task]]:
        """The task in view and the marked ones: what an action on tasks would apply to."""
        return None, ()

    def unhinted(self) -> Sequence[Action]:
        """The actions that the footer leaves out, to make room for the view's own."""
        return ()

    def refresh_view(self) -> None:
        """Show the store's snapshot as of now. Called only while the view is on screen."""

    async def ready(self) -> None:
        """Wait until there is something for keys typed ahead to act on."""

    def holds_back(self, leave: Callable[[], object]) -> bool:
        """Whether the view must ask something before it is left.

        `leave` is then called if the person still wants to.
        """
        return False

    def reread(self) -> None:
        """Look again at what the store does not watch, such as a spec. Called every few seconds."""

    def enter(self, wish: Message | None) -> None:
        """Come on screen, and show whatever another view wanted shown."""
        self.refresh_view()
        self.focus_pane(self._last_focused or self.home)

    def focus_pane(self, pane: Widget) -> None:
        self._keep_in_view(pane)
        self.screen.set_focus(pane, scroll_visible=False)

    def step_back(self) -> bool:
        """Leave the zoom, or else a side pane. False if there was neither."""
        if self.has_class("-zoomed"):
            self.remove_class("-zoomed")
        elif self.screen.focused is not self.home:
            self.focus_pane(self.home)
        else:
            return False
        return True

    def return_to_tasks(self) -> None:
        self.post_message(TaskWanted("", at_any_cost=False))

    @handles(act.NEXT_PANE)
    def do_next_pane(self) -> None:
        self._step_pane(1)

    @handles(act.PREVIOUS_PANE)
    def do_previous_pane(self) -> None:
        self._step_pane(-1)

    @handles(act.PANE_LEFT)
    def do_pane_left(self) -> None:
        self._step_column(-1)

    @handles(act.PANE_RIGHT)
    def do_pane_right(self) -> None:
        self._step_column(1)

    @handles(act.ZOOM)
    def do_zoom(self) -> None:
        self.toggle_class("-zoomed")

    def on_descendant_focus(self) -> None:
        if isinstance(pane := self.screen.focused, Pane) and pane in self.panes:
            self._keep_in_view(pane)

    def _keep_in_view(self, pane: Widget) -> None:
        previous, self._last_focused = self._last_focused, pane
        if previous is not pane:
            self.update_classes({f"-at-{one.id}": one is pane for one in self.panes})

    def _focused_index(self) -> int:
        panes: list[Widget] = [*self.panes]
        return panes.index(self._last_focused) if self._last_focused in panes else 0

    def _step_pane(self, step: int) -> None:
        if 0 <= (index := self._focused_index() + step) < len(self.panes):
            self.focus_pane(self.panes[index])
        else:
            self.post_message(self.EdgeReached(self, step > 0))

    def _step_column(self, step: int) -> None:
        pane = self.panes[self._focused_index()]
        index = next(index for index, column in enumerate(self.columns) if pane in column) + step
        if 0 <= index < len(self.columns):
            self.focus_pane(self.columns[index][0])


class ProjectView(View):
    """A view of the open project, which follows the store while it is shown."""

    # What `refresh_view` is called for.
    CAUSES: ClassVar[Cause] = Cause.SNAPSHOT | Cause.CONFIG | Cause.CLOCK

    def __init__(self, session: ProjectSession) -> None:
        super().__init__()
        self.session = session

    def on_mount(self) -> None:
        self.session.store.subscribe(self, self.CAUSES, self.refresh_if_shown)
