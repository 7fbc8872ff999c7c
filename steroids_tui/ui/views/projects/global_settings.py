"""The form of the global settings, on a screen of its own, for when no project is open."""

from collections.abc import Callable

from textual import on
from textual.app import ComposeResult
from textual.events import DescendantFocus
from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.layers import Config
from steroids_tui.services.settings import Target
from steroids_tui.ui.dialogs.progress import ProgressDialog
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import available_actions, handles
from steroids_tui.ui.input.keys import ACTIONS, key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.jobs import JobRunner, StoreJob, result_or_error
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.views.base import TaskWanted, View
from steroids_tui.ui.views.config.view import ConfigView
from steroids_tui.ui.views.shell.screen import PINNED_HINTS, WIDTH_CLASSES, add_stylesheet
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.line_list import CursorMoved
from steroids_tui.ui.widgets.notice import Notice
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import paragraphs


class GlobalSettingsScreen(Screen[None], inherit_bindings=False):
    """The Config view on the global file alone. Leaving it leads to the list of projects."""

    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = WIDTH_CLASSES

    def __init__(
        self,
        opener: ProjectOpener,
        typeahead: Typeahead,
        follow_settings: Callable[[Config], None],
        show_projects: Callable[[], None],
    ) -> None:
        super().__init__()
        self._opener = opener
        self._follow_settings, self._show_projects = follow_settings, show_projects
        self._config = opener.global_config()
        self.notice, self._footer = Notice(), Hints(id="footer")
        notifier = Notifier(self.app, self.notice)
        jobs = JobRunner(self._run, notifier, typeahead, ProgressDialog)
        self.view = ConfigView(self._target, opener.clock, notifier, jobs)
        add_stylesheet(self.app, "config")

    def compose(self) -> ComposeResult:
        yield from (self.view, self._footer, self.notice)

    async def on_mount(self) -> None:
        self.view.enter(None)
        await self.view.ready()

    def _target(self) -> Target:
        return Target("global", self._config, read_only=self._opener.read_only)

    def _run(self, job: StoreJob) -> None:
        """Save at once. There is no store's thread, and nothing else that would have to wait."""
        result = result_or_error(lambda: job.work(job.on_progress))()
        self._config = self._opener.global_config()
        self._follow_settings(self._config)
        job.on_done(result)

    @on(DescendantFocus)
    @on(CursorMoved)
    @on(ContentArrived)
    def _refresh_footer(self) -> None:
        offered = {one.action.name for one in available_actions(self) if one.is_offered}
        self._footer.show(
            [
                Hint(action.keys[0], action.hint, name in PINNED_HINTS)
                for name, action in ACTIONS.items()
                if name in offered and action.hint and action.keys
            ]
        )

    def on_view_edge_reached(self, message: View.EdgeReached) -> None:
        self.view.focus_pane(self.view.panes[0 if message.forwards else -1])

    @on(TaskWanted)
    @handles(act.PROJECTS)
    def do_projects(self) -> None:
        if not self.view.holds_back(self._show_projects):
            self._show_projects()

    @handles(act.HELP)
    def do_help(self) -> None:
        actions = [one.action for one in available_actions(self, even_while_typing=True) if one.action.keys]
        lines: list[Line] = [[(f"{key_of(one):<13}", "primary"), (one.description, "")] for one in actions]
        self.app.push_screen(Reader("Keys", paragraphs(lambda: lines)))

    @handles(act.QUIT)
    def do_quit(self) -> None:
        if not self.view.holds_back(self.app.exit):
            self.app.exit()
