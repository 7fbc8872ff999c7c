"""The project at a glance: its health, its progress, and how the work has gone."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.statistics import Statistics, StatisticsCache, costs_of, stages_by_section
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import ProjectView, TaskWanted
from steroids_tui.ui.views.overview import bar_charts
from steroids_tui.ui.views.overview.bar_charts import health_drawing
from steroids_tui.ui.views.overview.chart import Chart, Drawing
from steroids_tui.ui.views.overview.day_chart import DayChart
from steroids_tui.ui.widgets.drawing.lines import fit, paint
from steroids_tui.ui.widgets.line_list import RowOpened
from steroids_tui.ui.widgets.pane import ContentArrived, DrawnWidget, Pane

T = TypeVar("T")

# With less room, the charts take two pages.
_ONE_PAGE_WIDTH, _ONE_PAGE_HEIGHT = 120, 27


class Pager(DrawnWidget):
    """The line that says which charts are on the other page."""

    def __init__(self, turn: Callable[[], None]) -> None:
        super().__init__()
        self._turn = turn
        self.is_second = False

    def show(self, *, is_second: bool) -> None:
        self.is_second = is_second
        self.refresh()

    def render_line(self, y: int) -> Strip:
        words = (
            " leads on to health, progress, completions and rejections"
            if self.is_second
            else " leads on to time in status, first-pass approval and cost"
        )
        left = [(f" {key_of(act.NEXT_PANE)}", "primary bold"), (words, "muted")]
        line = fit(left, [(f" page {1 + self.is_second} of 2 ", "muted")], self.size.width)
        return self.with_background(paint(line, self.theme_styles), self.size.width)

    def on_click(self) -> None:
        self._turn()


class OverviewView(ProjectView):
    """The charts, on one page or two."""

    CAUSES = ProjectView.CAUSES | Cause.RUNNER_STATE

    def __init__(self, session: ProjectSession, notifier: Notifier) -> None:
        super().__init__(session)
        self._notifier = notifier
        self.health = Chart("Health", id="health")
        self.progress = Chart("Progress by section", id="progress")
        self.completions = DayChart("Completions per day", id="completions")
        self.rejected = Chart("Most rejected", id="rejected")
        self.times = Chart("Time in status", id="times")
        self.first_pass = Chart("First-pass approval", id="first-pass")
        self.cost = Chart("Cost", id="cost")
        self._first_page: list[Pane] = [self.health, self.progress, self.completions, self.rejected]
        self._second_page: list[Pane] = [self.times, self.first_pass, self.cost]
        # Each is a column of its own, so that left and right go in reading order on any layout.
        self.columns = [[pane] for pane in (*self._first_page, *self._second_page)]
        self._pager = Pager(self._turn_page)
        self._statistics = StatisticsCache(session.project.history, session.project.workflow)
        # Apart, so that the score does not wait for 100,000 histories.
        self._present, self._past, self._spent = LatestJob(self), LatestJob(self), LatestJob(self)
        self._has_causes = asyncio.Event()
        self._runner_problem = ""

    def compose(self) -> ComposeResult:
        yield Container(self.health, self.progress, id="present")
        yield Container(self.completions, self.rejected, id="outcomes")
        yield Container(*self._second_page, id="habits")
        yield self._pager

    def on_resize(self) -> None:
        self.set_class(self.size.width < _ONE_PAGE_WIDTH or self.size.height < _ONE_PAGE_HEIGHT, "-paged")

    def on_descendant_focus(self) -> None:
        self._pager.show(is_second=self.screen.focused in self._second_page)

    def _turn_page(self) -> None:
        self.focus_pane((self._first_page if self._pager.is_second else self._second_page)[0])

    def refresh_view(self) -> None:
        snapshot = self.session.snapshot
        if not self.session.store.has_loaded:
            text = "This will appear once the file is mended." if self.session.store.error else "Loading…"
            self._say_in(self._first_page + self._second_page, text)
            return
        score, doubt = self.session.health_job(), ""
        self._runner_problem = self.session.runners.problem
        if self.session.runners.problem or snapshot.disputes_error:
            doubt = f"The {'runners' if self.session.runners.problem else 'disputes'} cannot be read."

        def present() -> dict[Chart, Drawing]:
            return {
                self.health: health_drawing(score(), doubt),
                self.progress: bar_charts.progress_drawing(stages_by_section(snapshot)),
            }

        self._present.run(present, self._show_present)

    def _read_the_rest(self) -> None:
        snapshot = self.session.snapshot

        today = self.session.now.astimezone().date()

        def spent() -> dict[Chart, Drawing]:
            costs = costs_of(self.session.project.usage(), snapshot)
            return {self.cost: bar_charts.cost_drawing(costs, snapshot, today)}

        from_history: list[Pane] = [self.completions, self.rejected, self.times, self.first_pass]
        self._read(self._past, partial(self._statistics.statistics, snapshot), self._show_past, from_history)
        self._read(self._spent, spent, self._show, [self.cost])

    async def ready(self) -> None:
        """Wait for the health chart, which keys typed ahead are meant for, and not for the rest."""
        if self.session.store.has_loaded:
            await self._has_causes.wait()

    def reread(self) -> None:
        if self.session.runners.problem != self._runner_problem:
            self.refresh_view()

    def _read(
        self, latest: LatestJob, read: Callable[[], T], show: Callable[[T], None], panes: list[Pane]
    ) -> None:
        """Read in the background and show the result, or the format's failure in the panes."""

        def attempt() -> Callable[[], None]:
            try:
                return partial(show, read())
            except SteroidsError as error:
                return partial(self._say_in, panes, error.message)

        latest.run(attempt, lambda deliver: deliver())

    def _say_in(self, panes: list[Pane], text: str) -> None:
        for pane in panes:
            if isinstance(pane, Chart):
                pane.show(Drawing([], empty_text=text))
            else:
                self.completions.say(text)

    def _show(self, drawings: dict[Chart, Drawing]) -> None:
        for chart, drawing in drawings.items():
            chart.show(drawing)
        self.post_message(ContentArrived())

    def _show_present(self, drawings: dict[Chart, Drawing]) -> None:
        self._show(drawings)
        self._has_causes.set()
        self._read_the_rest()

    def _show_past(self, statistics: Statistics) -> None:
        today = self.session.now.astimezone().date()
        self.completions.show(statistics.completions, statistics.undated_completions, today)
        self._show(
            {
                self.rejected: bar_charts.rejected_drawing(statistics),
                self.times: bar_charts.times_drawing(statistics),
                self.first_pass: bar_charts.first_pass_drawing(statistics),
            }
        )

    @handles(act.BACK)
    def do_back(self) -> None:
        if not self.step_back():
            self.return_to_tasks()

    def _has_task(self) -> bool:
        chart = self.screen.focused
        return isinstance(chart, Chart) and bool(chart.current and chart.current.task_id)

    @on(RowOpened)
    @handles(act.GO_TO_TASK, offered=_has_task)
    def do_go_to_task(self) -> None:
        chart = self.screen.focused
        row = chart.current if isinstance(chart, Chart) else None
        if row and row.task_id:
            self.post_message(TaskWanted(row.task_id))
        elif row and row.key and chart is self.health:
            self._notifier.say(
                f"This runner has no task. Press {key_of(act.FOCUS_RUNNERS)} to see the runners."
            )
