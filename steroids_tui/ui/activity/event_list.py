"""The list of events, with a line where the person last looked."""

from collections.abc import Hashable, Sequence
from typing import overload

from steroids_tui.model.activity import Event, index_near
from steroids_tui.model.times import format_age, format_local
from steroids_tui.ui.drawing.lines import Line, column, fit, width_of
from steroids_tui.ui.drawing.task_text import actor_span, what_happened
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.widgets.line_list import LineList

_TIME_WIDTH = 12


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
        title, notes = (
            (task.title, f"{entry.heading}  {entry.notes}".strip()) if task else (entry.heading, entry.notes)
        )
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
