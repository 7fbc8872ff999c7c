"""Noticing that a change of ours has gone, because another program wrote from an older copy."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from steroids_tui.model.disputes import Dispute
from steroids_tui.model.plans import DisputeEdit, Plan, SectionEdit, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, History, Section, Task

T = TypeVar("T")
Thing = Task | Section | Dispute

# Later than this, a thing that is back as it was has more likely been put back on purpose.
WATCHED_FOR = timedelta(minutes=15)
_TABLES = {TaskEdit: "tasks", SectionEdit: "sections", DisputeEdit: "disputes"}


class _Watch(NamedTuple, Generic[T]):
    before: Thing | None
    # As last seen with our change in it.
    after: Thing | None
    # The history entry that our change made.
    entry: AuditEntry | None
    saved_at: datetime
    label: T


class OwnChanges(Generic[T]):
    """The latest change of ours to each task, section and dispute, under a label of the caller's."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._watches: dict[tuple[str, str], _Watch[T]] = {}

    def record(self, saved: Plan, label: T, now: datetime) -> None:
        fresh: dict[tuple[str, str], _Watch[T]] = {}
        for edit in saved.edits:
            if isinstance(edit, TaskEdit | SectionEdit | DisputeEdit) and (
                thing := edit.before or edit.after
            ):
                key = (_TABLES[type(edit)], thing.id)
                after = getattr(saved.snapshot, key[0]).get(thing.id)
                before = fresh[key].before if key in fresh else edit.before
                entry = edit.entry if isinstance(edit, TaskEdit) else None
                fresh[key] = _Watch(before, after, entry, now, label)
        self._watches |= {key: one for key, one in fresh.items() if _gist(one.before) != _gist(one.after)}

    def forget(self) -> None:
        self._watches.clear()

    def take_lost(self, snapshot: Snapshot, now: datetime) -> list[T]:
        """The labels of our changes that have gone. Each is told once."""
        lost: dict[int, T] = {}
        for key, watch in list(self._watches.items()):
            present = getattr(snapshot, key[0]).get(key[1])
            if now - watch.saved_at > WATCHED_FOR:
                del self._watches[key]
            elif present is watch.after:
                continue
            elif self._is_lost(watch, present):
                lost[id(watch.label)] = self._watches.pop(key).label
            elif _gist(present) == _gist(watch.after):
                self._watches[key] = watch._replace(after=present)
            else:
                del self._watches[key]  # Somebody has built on our change, or removed the whole thing.
        return list(lost.values())

    def _is_lost(self, watch: _Watch[T], present: Thing | None) -> bool:
        if _gist(present) == _gist(watch.before):
            return True
        if not isinstance(present, Task) or not isinstance(watch.after, Task):
            return watch.after is None
        if watch.entry and self._has(watch.after, watch.entry):
            return not self._has(present, watch.entry)
        return isinstance(watch.before, Task) and _texts_went_back(watch.before, watch.after, present)

    def _has(self, task: Task, entry: AuditEntry) -> bool:
        return any(_same(entry, one) for one in self._history(task))


def _gist(thing: Thing | None) -> object:
    if isinstance(thing, Task):
        return thing.revision, thing.planning_values
    return thing.name if isinstance(thing, Section) else thing and thing.revision


def _same(ours: AuditEntry, other: AuditEntry) -> bool:
    """Whether two entries are one.

    A format may keep only whole seconds, and may word the notes in its own way.
    """
    is_then = ours.time and other.time and abs(ours.time - other.time) <= timedelta(seconds=1)
    return bool(is_then) and (ours.status, ours.actor.kind) == (other.status, other.actor.kind)


def _texts_went_back(before: Task, ours: Task, present: Task) -> bool:
    def texts(task: Task) -> Iterable[object]:
        return task.section_id, *task.revision.values, *task.planning_values

    return any(old == now != new for old, new, now in zip(*map(texts, (before, ours, present)), strict=True))
