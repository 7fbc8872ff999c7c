"""The transcripts of a task's calls, one at a time, followed live while a call runs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from rich.segment import Segment
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.model.calls import Call, call_summary
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import runner_calling
from steroids_tui.model.tasks import Task
from steroids_tui.model.transcript import EventKind, event_text
from steroids_tui.project.transcripts import parse_event, read_event_lines
from steroids_tui.ui.dialogs.base import Dialog
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import keys_of
from steroids_tui.ui.state.jobs import LatestJob, result_or_error
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.widgets.drawing.lines import caption, fit, paint, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.wrapping_pane import Place, WrappingPane

_LOOK_INTERVAL = 0.2
_FOLDING = (EventKind.TOOL, EventKind.RESULT, EventKind.REFUSED)
_ROLES = {
    EventKind.TOOL: "primary",
    EventKind.RESULT: "muted",
    EventKind.REFUSED: "error",
    EventKind.ERROR: "warning",
}


class TranscriptPane(WrappingPane):
    """A call's events, with a cursor. An event is parsed only when it comes into view."""

    def __init__(self) -> None:
        super().__init__(id="transcript")
        self.unfolds_all = False
        self.reset(follows=False)

    def reset(self, *, follows: bool) -> None:
        self._lines: list[bytes] = []
        # The events that are folded differently from the rest.
        self._toggled: set[int] = set()
        self._first = self._cursor = (0, 0)
        self._follows = follows
        self._remark = ""

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def add(self, lines: Sequence[bytes], remark: str) -> None:
        """Add events. `remark` is shown while there are none."""
        if lines or remark != self._remark:
            self._lines += lines
            self._remark = remark
            self.lay_out()

    def rows_of(self, index: int) -> Sequence[Strip]:
        is_folded = self.unfolds_all == (index in self._toggled)
        return _drawn(self._lines[index], is_folded, self.room, self.theme_styles)

    def lay_out(self) -> None:
        if not (self._lines and self.height):
            self.show_rows((0, 0), wrap([(self._remark, "muted")], self.theme_styles, self.room))
            return
        cursor = self._cursor = self.last_place if self._follows else self._within(self._cursor)
        lowest = min(cursor, self.moved(self.last_place, 1 - self.height))
        self._first = min(max(self._within(self._first), self.moved(cursor, 1 - self.height)), lowest)
        self.show_rows(self._first, [self._row(one) for one in self.places_from(self._first, self.height)])

    def step(self, lines: int) -> None:
        if self._lines:
            self._go_to(self.moved(self._cursor, lines))

    @handles(act.TOP)
    def do_top(self) -> None:
        if self._lines:
            self._go_to((0, 0))

    @handles(act.BOTTOM)
    def do_bottom(self) -> None:
        if self._lines:
            self._go_to(self.last_place)

    @handles(act.UNFOLD)
    def do_unfold(self) -> None:
        """Unfold the tool under the cursor together with its result, or fold them again."""
        if self._lines:
            index = self._cursor[0]
            tool, after = (
                parse_event(self._lines[min(at, self.line_count - 1)]) for at in (index, index + 1)
            )
            is_pair = tool and after and (tool.kind, after.kind) == (EventKind.TOOL, EventKind.RESULT)
            both = {index, index + 1} if is_pair else {index}
            self._toggled = self._toggled - both if max(both) in self._toggled else self._toggled | both
            self._cursor, self._follows = (index, 0), False
            self._first = max(self._first, min(self._cursor, self._top_to_show(max(both))))
            self.lay_out()

    @handles(act.UNFOLD_ALL)
    def do_unfold_all(self) -> None:
        self.unfolds_all, self._toggled = not self.unfolds_all, set()
        self.lay_out()

    def on_click(self, event: events.Click) -> None:
        offset, places = event.get_content_offset(self), self.places_from(self._first, self.height)
        if offset and offset.x < self.line_width and offset.y < len(places):
            self._cursor = places[offset.y]
            self.do_unfold()

    def _go_to(self, place: Place) -> None:
        self._cursor, self._follows = place, place == self.last_place
        self.lay_out()

    def _top_to_show(self, index: int) -> Place:
        return self.moved((index, len(self.rows_of(index)) - 1), 1 - self.height)

    def _within(self, place: Place) -> Place:
        """The place, after its event has been folded or wrapped into fewer rows."""
        return (place[0], min(place[1], len(self.rows_of(place[0])) - 1))

    def _row(self, place: Place) -> Strip:
        row = self.rows_of(place[0])[place[1]]
        if place != self._cursor:
            return row
        whole = row.adjust_cell_length(self.room)
        return Strip(Segment.apply_style(whole, post_style=self.theme_styles["cursor"]))


@lru_cache(maxsize=256)
def _drawn(line: bytes, is_folded: bool, width: int, styles: ThemeStyles) -> Sequence[Strip]:
    event = parse_event(line)
    if event is None:
        return [paint([("(A line of the transcript cannot be read.)", "warning")], styles)]
    text, role = event_text(event, folded=is_folded), "error" if event.failed else _ROLES.get(event.kind, "")
    if is_folded and event.kind in _FOLDING:
        return [paint(fit([(text, role)], [], width), styles)]
    return [
        row
        for part in text.split("\n")
        for row in (
            [paint([(part, role)], styles)] if len(part) * 2 <= width else wrap([(part, role)], styles, width)
        )
    ]


class TranscriptDialog(Dialog[None]):
    """Shows a task's latest call, and steps to its others. The task must have a call."""

    def __init__(self, session: ProjectSession, task: Task) -> None:
        named = (act.UNFOLD, act.UNFOLD_ALL, act.PREVIOUS_CALL, act.NEXT_CALL)
        hints = [Hint(key, action.hint) for action in named for key in keys_of(action)[:1]]
        super().__init__(task.title, [*hints, Hint("escape", "Close", pinned=True)])
        self._session = session
        self._task_id = task.id
        # Kept, since the task may be deleted or restored while it is read.
        self._calls: Sequence[Call] = task.calls
        self._number = len(self._calls)
        self._offset = 0
        self._is_live = False
        self.pane = TranscriptPane()
        self._reading = LatestJob(self)

    def body(self) -> Iterable[Widget]:
        yield self.pane

    def on_mount(self) -> None:
        self._session.store.subscribe(self, Cause.SNAPSHOT | Cause.RUNNERS, self._follow_task)
        self.set_interval(_LOOK_INTERVAL, self._read_if_live)
        self._open(self._number)

    @handles(act.PREVIOUS_CALL)
    def do_previous_call(self) -> None:
        if self._number > 1:
            self._open(self._number - 1)

    @handles(act.NEXT_CALL)
    def do_next_call(self) -> None:
        if self._number < len(self._calls):
            self._open(self._number + 1)

    @handles(act.QUIT)
    def do_quit(self) -> None:
        self.action_cancel()

    def _open(self, number: int) -> None:
        self._number, self._offset = number, 0
        self._show_call()
        self._reading.cancel()
        self.pane.reset(follows=self._is_live)
        self.pane.lay_out()
        self._read()

    def _follow_task(self) -> None:
        task, was_live = self._session.snapshot.tasks.get(self._task_id), self._is_live
        if task and len(task.calls) >= len(self._calls):
            self._calls = task.calls
        self._show_call()
        if was_live and not self._is_live:
            self._read()

    def _show_call(self) -> None:
        call, count = self._calls[self._number - 1], len(self._calls)
        is_latest = self._number == count and not call.outcome
        self._is_live = (
            is_latest and runner_calling(self._task_id, self._session.runners.statuses) is not None
        )
        summary = call_summary(call, self._session.now, is_running=self._is_live)
        self.pane.set_title(caption(f"Call {self._number} of {count}", summary))

    def _read_if_live(self) -> None:
        if self._is_live:
            self._read()

    def _read(self) -> None:
        root, call = self._session.project.root, self._calls[self._number - 1]
        job = partial(read_event_lines, root, self._task_id, self._number, call, self._offset)
        self._reading.run(result_or_error(job), partial(self._take, self._offset))

    def _take(self, offset: int, result: list[bytes] | SteroidsError) -> None:
        if offset != self._offset:  # It was asked for before the last one had arrived.
            self._read()
        elif isinstance(result, SteroidsError):
            self.pane.add((), result.explanation)
        else:
            self._offset += sum(map(len, result)) + len(result)
            self.pane.add(result, f"The agent has given no output{' yet' if self._is_live else ''}.")
