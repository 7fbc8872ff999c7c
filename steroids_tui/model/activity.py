"""The whole project's history as one list, newest first."""

import heapq
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from steroids_tui.model.filters import Language, Scope, Test, actor_matches, age_test, choice, section_test
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Actor, AuditEntry, History, Stage, Task, Verdict, Workflow, normal_status
from steroids_tui.model.text import counted, matcher
from steroids_tui.model.times import LONG_AGO
from steroids_tui.model.undone import void_places

NO_TASK = ""
# Up to this many events are put in or taken out one by one; more, and the list is sorted again.
_FEW = 200


class Event(NamedTuple):
    """One entry of the activity log. The first three fields order and identify it."""

    recency: float
    task_id: str
    reverse_index: int
    entry: AuditEntry
    # An undo, or what one took back. It is listed, but not counted.
    is_void: bool = False


class ActivityLog:
    """Keeps the list between snapshots, and reads only the histories that changed."""

    def __init__(self, history: History) -> None:
        self._history = history
        # By task, each with what it was read from. The journal's events have no task's id.
        self._known: dict[str, tuple[object, list[Event]]] = {}
        self._events: list[Event] = []

    def newest(self, snapshot: Snapshot, task_count: int) -> list[Event]:
        """The top of the list, from the most recently changed tasks alone."""
        tasks = heapq.nlargest(
            task_count, snapshot.tasks.values(), key=lambda task: task.changed_at or LONG_AGO
        )
        events = sorted(event for task in tasks for event in self._events_of(task))
        cutoff = _recency(tasks[-1].changed_at) if tasks else 0.0
        return [event for event in events if event.recency <= cutoff]

    def events(self, snapshot: Snapshot) -> list[Event]:
        """Every event, newest first.

        The result is never changed afterwards, so another thread may keep it.
        """
        known = self._known
        added: list[Event] = []
        gone = known.keys() - snapshot.tasks.keys() - {NO_TASK}
        removed = [event for key in gone for event in known.pop(key)[1]]
        for key, source in chain(snapshot.tasks.items(), [(NO_TASK, snapshot.journal)]):
            earlier, old = known.get(key, (None, []))
            if earlier is not source:
                new = self._events_of(source) if isinstance(source, Task) else _events(key, snapshot.journal)
                known[key] = (source, new)
                if new[: len(old)] == old:
                    added += new[len(old) :]
                else:
                    added += new
                    removed += old
        if len(added) + len(removed) > _FEW:
            # The same order as that of whole events, but sorted on a float, which is many times faster.
            by_task = (event for key in sorted(known) for event in reversed(known[key][1]))
            self._events = sorted(by_task, key=attrgetter("recency"))
        elif added or removed:
            self._events = _merged(self._events, added, removed)
        return self._events

    def _events_of(self, task: Task) -> list[Event]:
        return _events(task.id, self._history(task))


def _events(task_id: str, history: Sequence[AuditEntry]) -> list[Event]:
    void = void_places(history)
    return [
        Event(_recency(entry.time), task_id, -index, entry, index in void)
        for index, entry in enumerate(history)
    ]


def _merged(events: list[Event], added: list[Event], removed: list[Event]) -> list[Event]:
    merged = events.copy()
    for event in removed:
        del merged[index_near(merged, event)]
    for event in added:
        merged.insert(index_near(merged, event), event)
    return merged


def _recency(time: datetime | None) -> float:
    return -time.timestamp() if time else float("inf")


def index_near(events: Sequence[Event], event: Event) -> int:
    """Where the event is, or where it would be."""
    return bisect_left(events, event[:3], key=lambda one: one[:3])


def count_since(events: Sequence[Event], since: datetime | None) -> int:
    return len(events) if since is None else bisect_left(events, _recency(since), key=attrgetter("recency"))


def summarise(
    events: Sequence[Event], snapshot: Snapshot, workflow: Workflow, since: datetime | None
) -> list[str]:
    """Such as `7 approved`, `4 rejected`, `1 dispute`: what matters most to a person comes first."""
    counts: Counter[str] = Counter()
    stage_words = {Stage.DONE: "completed", Stage.REVIEW: "sent to review", Stage.DOING: "started"}
    kinds = Counter(
        (entry.verdict, entry.previous_status, entry.status, bool(entry.heading))
        for _, _, _, entry, is_void in events[: count_since(events, since)]
        if not is_void
    )
    for (verdict, previous, status, heading), count in kinds.items():
        move = stage_words.get(workflow.stage_of(status)) if status != previous and not heading else None
        counts[verdict or move or "other"] += count
    opened = sum(
        not since or (one.created_at or LONG_AGO) > since
        for one in snapshot.disputes.values()
        if not one.is_withdrawn
    )
    parts = [f"{counts[word]:,} {word}" for word in Verdict if counts[word]]
    if opened:
        parts.append(counted(opened, "new dispute"))
    parts += [f"{counts[word]:,} {word}" for word in (*stage_words.values(), "other") if counts[word]]
    return parts or ["nothing new"]


def _word(word: str, scope: Scope) -> Test[Event]:
    holds = matcher(word)
    task_ids = {task.id for task in scope.snapshot.tasks.values() if holds(task.title)}

    def matches(event: Event) -> bool:
        notes = event.entry.heading + event.entry.notes
        return event.task_id in task_ids or (notes != "" and holds(notes))

    return matches


def _by(value: str, scope: Scope) -> Test[Event]:
    @cache
    def matches(actor: Actor) -> bool:
        return actor_matches(actor, value)

    return lambda event: matches(event.entry.actor)


def _verdict(value: str, scope: Scope) -> Test[Event]:
    options: dict[str, Verdict | None] = {
        "approved": Verdict.APPROVED,
        "rejected": Verdict.REJECTED,
        "none": None,
    }
    verdicts = choice(value, options, "verdict")
    return lambda event: event.entry.verdict in verdicts


def _status(value: str, scope: Scope) -> Test[Event]:
    start = normal_status(value)
    return lambda event: event.entry.status.startswith(start)


def _section(value: str, scope: Scope) -> Test[Event]:
    matches = section_test(value, scope.snapshot)
    task_ids = {task.id for task in scope.snapshot.tasks.values() if matches(task.section_id)}
    return lambda event: event.task_id in task_ids


def _time_field(default: str) -> Callable[[str, Scope], Test[Event]]:
    def field(value: str, scope: Scope) -> Test[Event]:
        matches = age_test(value, scope.now, default)
        return lambda event: matches(event.entry.time)

    return field


EVENT_FILTER: Language[Event] = Language(
    _word,
    {
        "by": _by,
        "actor": _by,
        "verdict": _verdict,
        "status": _status,
        "section": _section,
        "age": _time_field(">"),
        "since": _time_field("<="),
    },
)
