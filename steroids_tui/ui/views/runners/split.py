"""The split under the view. Triage goes on above it."""

import shlex
from functools import partial

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical

from steroids_tui.config import action_table as act
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.system.logs import LogStream, LogTail
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import how_to_start, key_of, way_to
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import ProjectView
from steroids_tui.ui.views.runners.commands import RunnerCommands
from steroids_tui.ui.views.runners.log_pane import LogPane
from steroids_tui.ui.views.runners.runner_list import RunnerList
from steroids_tui.ui.widgets.drawing.lines import caption
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened

# In percent of the screen.
_USUAL_HEIGHT, _HEIGHT_STEP, _HEIGHTS = 42, 8, (26, 74)
# On a screen of fewer lines, the split is at least this tall while it has the focus.
_SHORT_BELOW, _FOCUSED_HEIGHT = 30, 66
_LONGEST_LABEL = 18


class RunnerSplit(ProjectView):
    """The runners and one's log, under whichever view is shown."""

    CAUSES = ProjectView.CAUSES | Cause.RUNNERS

    def __init__(self, session: ProjectSession, notifier: Notifier, controller: ChangeController) -> None:
        super().__init__(session)
        self._notifier = notifier
        self.runners, self.log_pane = RunnerList(session), LogPane()
        self.search = FilterBox("Text to find in the log", self.log_pane, str)
        self.search.border_title = "Search"
        self.columns = [[self.runners], [self.log_pane]]
        self._commands = RunnerCommands(
            self.app, session, notifier, controller, self.runners, self._await_runner
        )
        self.commands = [self._commands]
        self._height = _USUAL_HEIGHT
        self._is_resized = False
        self._shows_raw = False
        self._followed: tuple[object, ...] | None = None
        # A runner that has just been started, and gets the cursor as soon as it is seen.
        self._awaited: str | None = None
        self._is_dragged = False

    def compose(self) -> ComposeResult:
        yield self.runners
        yield Vertical(self.log_pane, self.search, id="output")

    def on_mount(self) -> None:
        self._fit_height()
        # The ages are in seconds.
        self._ticker = self.set_interval(1, self._tick)

    def open(self) -> None:
        self.display = True
        self.screen.add_class("-split")
        self._ticker.resume()
        self.refresh_view()

    def close(self) -> None:
        self.display = False
        self.screen.remove_class("-split")
        self._set_zoom(False)
        self._ticker.pause()
        self._followed = None
        self.session.runners.follow(None, self.log_pane.take)

    def resize_to(self, percent: int) -> None:
        self._height = max(min(percent, _HEIGHTS[1]), _HEIGHTS[0])
        self._is_resized = True
        self._fit_height()

    def refresh_view(self) -> None:
        everyone, runners = self.session.runners.statuses, self.runners
        rows = [seen for seen in everyone if seen.is_here or runners.shows_all]
        self._advise()
        runners.label_width = min(max((len(seen.runner.label) for seen in rows), default=0), _LONGEST_LABEL)
        runners.shows_phases = any(seen.runner.phase for seen in rows)
        runners.set_rows(rows)
        if self._awaited and runners.move_to_key(self._awaited):
            self._awaited = None
        elsewhere = sum(seen.state.is_working for seen in everyone if not seen.is_here)
        runners.set_title(
            caption(
                "Runners",
                "all projects" if runners.shows_all else self.session.project.root.name,
                "paused by you" if self.session.runners.is_paused else "",
                f"{elsewhere} more in other projects" if elsewhere and not runners.shows_all else "",
                f"{key_of(act.FOCUS_RUNNERS)} to enter or leave",
            )
        )
        self._fit_list()
        self._follow()

    def _advise(self) -> None:
        # Outside the split, the key that starts a runner does something else.
        is_inside = self.screen.focused in self.walk_children()
        start = f"Press {key_of(act.START_RUNNER)} to start one." if is_inside else how_to_start()
        advice = f"Press {way_to(act.SETUP)} to choose agents." if self.session.needs_setup else start
        self.runners.empty_text = (
            "No agent is at work here."
            if self.session.project.why_no_start_or_stop()
            else f"No runner has worked here. {advice}"
        )

    def _knows_other_projects(self) -> bool:
        return any(not seen.is_here for seen in self.session.runners.statuses)

    @handles(act.ALL_RUNNERS, offered=_knows_other_projects)
    def do_all_runners(self) -> None:
        self.runners.shows_all = not self.runners.shows_all
        self.refresh_view()

    def _can_stream(self) -> bool:
        return bool(self.runners.current and self.runners.current.runner.log_command)

    @handles(act.STREAM_LOG, offered=_can_stream)
    def do_stream_log(self) -> None:
        command = self.runners.current.runner.log_command if self.runners.current else ()
        if command:
            self.log_pane.reset("")
            self.session.runners.follow(
                partial(LogStream, command, self.session.project.root), self.log_pane.take
            )
        else:
            self._notifier.say("There is no log to stream here.")

    def _has_raw_log(self) -> bool:
        return bool(self.runners.current and self.runners.current.runner.raw_log_path)

    @handles(act.RAW_LOG, offered=_has_raw_log)
    def do_raw_log(self) -> None:
        if self._has_raw_log():
            self._shows_raw = not self._shows_raw
            self._follow()
        else:
            self._notifier.say("This log is as its agents wrote it. Only a stream of events has a raw form.")

    def _is_in_log(self) -> bool:
        return self.screen.focused is self.log_pane

    @handles(act.WRAP, offered=_is_in_log)
    def do_wrap(self) -> None:
        self.log_pane.toggle_wrap()

    @handles(act.FILTER, offered=_is_in_log)
    def do_filter(self) -> None:
        self.focus_pane(self.log_pane)
        self.search.open()

    @handles(act.ZOOM)
    def do_zoom(self) -> None:
        self._set_zoom(not self.has_class("-zoomed"))

    @handles(act.BACK)
    def do_back(self) -> None:
        if self.has_class("-zoomed"):
            self._set_zoom(False)
        elif self.search.value:
            self.search.reset()
        else:
            self.post_message(self.Left())

    def grow(self, steps: int) -> None:
        self.resize_to(self._wanted_height() + steps * _HEIGHT_STEP)

    def on_descendant_blur(self) -> None:
        if self.screen.focused not in self.walk_children():
            self._set_zoom(False)
            self._follow_focus()

    def on_descendant_focus(self) -> None:
        self._follow_focus()

    def _follow_focus(self) -> None:
        self._fit_height()
        if not self.runners.rows:
            self._advise()
            self.runners.set_rows([])

    def on_resize(self) -> None:
        self._fit_height()
        self._fit_list()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """Begin to drag, if the pointer is on the top border."""
        if event.screen_y == self.region.y:
            self._is_dragged = True
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._is_dragged:
            rows = self.screen.size.height
            self.resize_to(round(100 * (rows - 1 - event.screen_y) / rows))

    def on_mouse_up(self) -> None:
        self._is_dragged = False
        self.release_mouse()

    @on(FilterBox.Filtered)
    def _searched(self) -> None:
        self.log_pane.search(self.search.filter_text)

    @on(RowOpened)
    def _row_opened(self) -> None:
        self._commands.do_go_to_task()

    @on(CursorMoved)
    def _follow(self) -> None:
        runner = self.runners.current.runner if self.runners.current else None
        raw = runner.raw_log_path if runner and self._shows_raw else None
        path = raw or (runner.log_path if runner else None)
        followed = (runner.id, path, runner.raw_log_path, runner.log_command) if runner else ()
        if self._followed == followed:
            return
        self._followed = followed
        hint = f"{key_of(act.RAW_LOG)} {'Transcript' if raw else 'Raw log'}" if self._has_raw_log() else ""
        self.log_pane.reset(_without_log(runner), "Raw log" if raw else "Log", hint)
        source = partial(LogTail, path, runner.render_log_line) if runner and path else None
        self.session.runners.follow(source, self.log_pane.take)

    def _tick(self) -> None:
        if any(seen.runner.reported.is_working for seen in self.runners.rows):
            for index in range(len(self.runners.rows)):
                self.runners.refresh_line(index)

    def _await_runner(self, runner_id: str) -> None:
        self._awaited = runner_id
        self.refresh_view()

    def _set_zoom(self, zoomed: bool) -> None:
        if zoomed != self.has_class("-zoomed"):
            self.set_class(zoomed, "-zoomed")
            self.screen.set_class(zoomed, "-split-zoomed")
            self._fit_height()

    def _wanted_height(self) -> int:
        grows = self.app.size.height < _SHORT_BELOW and not self._is_resized
        return _FOCUSED_HEIGHT if grows and self.screen.focused in self.walk_children() else self._height

    def _fit_height(self) -> None:
        self.styles.height = "1fr" if self.has_class("-zoomed") else f"{self._wanted_height()}%"

    def _fit_list(self) -> None:
        """Put the list above the log, no taller than it needs to be; on a wide screen, a long one beside it.

        Runners that ended well get no room of their own: they are last, and the cursor scrolls to them.
        One that ends under the cursor keeps its room, or it would push those at work out of sight.
        """
        rows, most = self.runners.rows, max(self.size.height // 3, 2)
        needed = sum(
            seen.state is not RunnerState.COMPLETED and not seen.runner.is_dismissed for seen in rows
        )
        is_beside = needed > most and self.screen.has_class("-wide")
        self.set_class(is_beside, "-beside")
        height = min(max(needed, self.runners.cursor + 1 if needed else 1), most)
        self.runners.styles.height = "1fr" if is_beside else height + 1
        if not is_beside and self.runners.cursor < height and needed <= height:
            self.runners.scroll_top_to(0)


def _without_log(runner: Runner | None) -> str:
    if runner is None:
        return "The log of the runner under the cursor appears here."
    if runner.log_path:
        return ""
    advice = f" Press {key_of(act.STREAM_LOG)} here to run: {shlex.join(runner.log_command)}"
    return f"It keeps no log.{advice if runner.log_command else ''}"
