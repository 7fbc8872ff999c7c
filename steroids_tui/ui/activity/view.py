"""Everything that has happened in the project, newest first."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.activity import EVENT_FILTER, ActivityLog, Event, count_since, summarise
from steroids_tui.model.changes import SetStatus
from steroids_tui.model.filters import Scope
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.activity.event_list import EventList, Rows
from steroids_tui.ui.activity.summary import Summary
from steroids_tui.ui.dispatch import handles
from steroids_tui.ui.drawing.ink import Ink
from steroids_tui.ui.drawing.task_text import history_lines
from steroids_tui.ui.jobs import LatestJob
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.shell.view import TaskWanted, View
from steroids_tui.ui.store import Cause
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import TextPane, remark

# A project with more tasks first shows the history of this many, while the rest is read.
_FIRST_TASKS = 500


class _History(NamedTuple):
    events: Sequence[Event]
    snapshot: Snapshot
    is_complete: bool


class _Listing(NamedTuple):
    rows: Rows
    filter_text: str
    is_complete: bool


class ActivityView(View):
    """The summary, the list of events, and the whole of the one under the cursor."""

    CAUSES = View.CAUSES | Cause.LAST_LOOK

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
        if not history.is_complete:
            self.refresh_view()
            return
        since, workflow = self.session.last_look, self.session.project.workflow
        self._summaries.run(
            lambda: summarise(history.events, history.snapshot, workflow, since),
            partial(self.summary.show, "Since you last looked" if since else "So far"),
        )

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

        def page(ink: Ink, width: int) -> list[Strip]:
            return history_lines([event.entry], workflow, now, ink, width)

        self.entry.set_title(
            f"{task.title} · {self.session.snapshot.section_name(task)}" if task else "Journal"
        )
        self.entry.show(page, event[:3])
