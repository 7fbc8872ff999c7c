"""Everything that has happened in the project, newest first, with a line where the person last looked."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, overload

from textual import on
from textual.app import ComposeResult
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.activity import EVENT_FILTER, ActivityLog, Event, count_since, index_near, summarise
from steroids_tui.model.changes import SetStatus
from steroids_tui.model.comments import without_code
from steroids_tui.model.filters import Scope
from steroids_tui.model.markup import as_paragraph
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.times import format_age, format_local
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import ProjectView, TaskWanted
from steroids_tui.ui.widgets.drawing.lines import Line, column, fit, paint, width_of
from steroids_tui.ui.widgets.drawing.task_text import actor_span, history_lines, what_happened
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, LineList, RowOpened
from steroids_tui.ui.widgets.pane import ContentArrived, DrawnWidget
from steroids_tui.ui.widgets.text_pane import TextPane, remark

_TIME_WIDTH = 12
# More than the widest row shows.
_READ_OF_NOTES = 1000

# A project with more tasks first shows the history of this many, while the rest is read.
_FIRST_TASKS = 500


class Summary(DrawnWidget):
    """The one line that sums up what has happened."""

    _lead = ""
    _parts: Sequence[str] = ()

    def show(self, lead: str, parts: Sequence[str]) -> None:
        self._lead, self._parts = f" {lead}: ", parts
        self.refresh()

    def render_line(self, y: int) -> Strip:
        """Draw the line. A short line drops whole parts from the end, and never cuts a number."""
        parts, width = list(self._parts), self.size.width
        while len(parts) > 1 and len(self._lead + ", ".join(parts)) > width:
            parts.pop()
        line = [(self._lead, "muted"), (", ".join(parts), "")]
        return self.with_background(paint(fit(line, [], width), self.theme_styles), width)


class Rows(Sequence[Event | None]):
    """The events, with None for the line. Half a million of them are not copied for its sake."""

    def __init__(self, events: Sequence[Event], line_at: int | None) -> None:
        self.events = events
        self._line_at = len(events) + 1 if line_at is None or not events else line_at

    def __len__(self) -> int:
        return len(self.events) + (self._line_at <= len(self.events))

    @overload
    def __getitem__(self, index: int) -> Event | None: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Event | None]: ...
    def __getitem__(self, index: int | slice) -> Event | Sequence[Event | None] | None:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        return None if index == self._line_at else self.events[index - (index > self._line_at)]

    def place_of(self, event_index: int) -> int:
        return event_index + (event_index >= self._line_at)


class EventList(LineList[Event | None]):
    """The events, one to a row."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__("Activity", id="events")
        self._session = session
        self._what_width = max(map(len, session.project.workflow.stages)) + 4

    def key_of(self, row: Event | None) -> Hashable:
        return row and row[:3]

    def is_selectable(self, row: Event | None) -> bool:
        return row is not None

    def show(self, rows: Rows, *, afresh: bool) -> None:
        """Show the rows.

        At the top the cursor stays at the top, to watch events arrive; elsewhere it keeps its event.
        """
        event = self.current
        at_top = self.top == 0 and not any(self.rows[: min(self.cursor, 2)])
        if afresh or at_top or event is None:
            self.reset_rows(rows)
        else:
            self.set_rows(rows, rows.place_of(index_near(rows.events, event)))

    def draw_row(self, row: Event | None, index: int, width: int) -> Line:
        now = self._session.now
        if row is None:
            label = f" ↑ since you last looked, {format_local(self._session.last_look, now)} "
            return [(" ──", "accent"), (label, "accent bold"), ("─" * (width - len(label) - 3), "accent")]
        entry, task = row.entry, self._session.snapshot.tasks.get(row.task_id)
        brief = width < 110
        time = (
            f"{format_age(entry.time, now):>4}"
            if brief
            else f"{format_local(entry.time, now):>{_TIME_WIDTH}}"
        )
        what = what_happened(entry, self._session.project.workflow, brief=True)
        name, role = actor_span(entry.actor)
        said = _in_a_row(entry.notes)
        title, notes = (task.title, f"{entry.heading}  {said}".strip()) if task else (entry.heading, said)
        if entry.heading and not entry.verdict:
            what = [("• entry", "muted")]
        return fit(
            [
                (f" {time}  ", "muted"),
                *what,
                (" " * max(self._what_width - width_of(what), 1), ""),
                (title if brief else column(title, 36), ""),
                (f"  {notes}", "muted"),
            ],
            [(f"  {column(name, 14 if brief else 20)}", role)],
            width,
        )


@lru_cache(maxsize=256)
def _in_a_row(notes: str) -> str:
    return as_paragraph(without_code(notes[:_READ_OF_NOTES]))


class _History(NamedTuple):
    events: Sequence[Event]
    snapshot: Snapshot
    is_complete: bool


class _Listing(NamedTuple):
    rows: Rows
    filter_text: str
    is_complete: bool


class ActivityView(ProjectView):
    """The summary, the list of events, and the whole of the one under the cursor."""

    CAUSES = ProjectView.CAUSES | Cause.LAST_LOOK

    def __init__(self, session: ProjectSession) -> None:
        super().__init__(session)
        self.summary, self.events = Summary(), EventList(session)
        self.entry = TextPane("Entry", id="entry")
        example = "by:opus verdict:rejected section:Checkout since:8h word"
        self.filter_box = FilterBox(
            example, self.events, lambda text: EVENT_FILTER.compile(text, self._scope(Snapshot()))
        )
        self.columns = [[self.events, self.entry]]
        self.events.empty_text = "Reading the history…"
        self._log = ActivityLog(session.project.history)
        self._reading, self._filtering, self._summaries = LatestJob(self), LatestJob(self), LatestJob(self)
        self._history: _History | None = None
        self._shown_filter: str | None = None
        self._shown = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.summary, self.events, self.filter_box, self.entry)

    def refresh_view(self) -> None:
        snapshot = self.session.snapshot
        is_complete = self._history is not None or len(snapshot.tasks) <= _FIRST_TASKS

        def read() -> _History:
            events = self._log.events(snapshot) if is_complete else self._log.newest(snapshot, _FIRST_TASKS)
            return _History(events, snapshot, is_complete)

        self._reading.run(read, self._take_history)

    @handles(act.FILTER)
    def do_filter(self) -> None:
        self.remove_class("-zoomed")
        self.filter_box.open()

    def _is_filtered(self) -> bool:
        return bool(self.filter_box.value)

    @handles(act.BACK, offered=_is_filtered)
    def do_back(self) -> None:
        if self.step_back():
            return
        if self.filter_box.value:
            self.filter_box.reset()
        else:
            self.return_to_tasks()

    def _has_task(self) -> bool:
        return bool(self.events.current and self.events.current.task_id)

    @handles(act.GO_TO_TASK, offered=_has_task)
    async def do_go_to_task(self) -> None:
        # An enter typed ahead is meant for the filtered list; the older entries are not worth a wait.
        if self._shown_filter != self.filter_box.filter_text:
            self._shown.clear()
            await self._shown.wait()
        self._go_to_task()

    @on(RowOpened)
    def _go_to_task(self) -> None:
        if (event := self.events.current) and event.task_id:
            self.post_message(TaskWanted(event.task_id))

    def _take_history(self, history: _History) -> None:
        self._history = history
        self._filter()
        since, workflow = self.session.last_look, self.session.project.workflow
        # The newest entries are enough if they reach back past the last look.
        if history.is_complete or count_since(history.events, since) < len(history.events):
            self._summaries.run(
                lambda: summarise(history.events, history.snapshot, workflow, since),
                partial(self.summary.show, "Since you last looked" if since else "So far"),
            )
        if not history.is_complete:
            self.refresh_view()

    @on(FilterBox.Filtered)
    def _filter(self) -> None:
        """Filter the events, apart from reading them, so that it works while older ones are read."""
        history, since, text = self._history, self.session.last_look, self.filter_box.filter_text
        if history is None:
            return
        scope = self._scope(history.snapshot)

        def select() -> _Listing:
            shown = EVENT_FILTER.select(text, history.events, scope) if text.strip() else history.events
            return _Listing(
                Rows(shown, count_since(shown, since) if since else None), text, history.is_complete
            )

        self._filtering.run(select, self._show)

    def _scope(self, snapshot: Snapshot) -> Scope:
        return Scope(snapshot, self.session.now)

    def _show(self, listing: _Listing) -> None:
        self.events.show(listing.rows, afresh=listing.filter_text != self._shown_filter)
        self._shown_filter = listing.filter_text
        if listing.filter_text == self.filter_box.filter_text:
            self._shown.set()
        if listing.filter_text.strip():
            self.events.empty_text = f"No entry matches the filter. Press {key_of(act.BACK)} to clear it."
        else:
            self.events.empty_text = (
                "Nothing has happened yet. Every status change and verdict is listed here"
                + (
                    "."
                    if self.session.forbids(SetStatus)
                    else f": press {key_of(act.VIEW_TASKS)}, then {key_of(act.STATUS)} on a task."
                )
            )
        count = len(listing.rows.events)
        self.events.set_subtitle(
            f"{count:,} {'entry' if count == 1 else 'entries'}"
            if listing.is_complete
            else "reading older entries…"
        )
        self._show_entry()
        self.post_message(ContentArrived())

    @on(CursorMoved)
    def _show_entry(self) -> None:
        event, workflow, now = self.events.current, self.session.project.workflow, self.session.now
        task = self.session.snapshot.tasks.get(event.task_id) if event else None
        if event is None or (event.task_id and task is None):
            self.entry.set_title("Entry")
            self.entry.show(remark("The whole of the entry under the cursor appears here."))
            return

        def page(styles: ThemeStyles, width: int) -> list[Strip]:
            return history_lines([event.entry], workflow, now, styles, width)

        self.entry.set_title(
            f"{task.title} · {self.session.snapshot.section_name(task)}" if task else "Journal"
        )
        self.entry.show(page, event[:3])
