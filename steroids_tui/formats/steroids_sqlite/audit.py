"""Reading the audit table: a summary for each task, and whole histories when they are asked for.

The rows in which steroids-cli ticks off the effects of an approval are left out.
"""

import sqlite3
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.schema import Row, Schema, marks
from steroids_tui.formats.steroids_sqlite.views import (
    NO_VERDICT,
    read_actor,
    read_status,
    read_time,
    time_text,
    verdict_of,
)
from steroids_tui.model.runners import Role
from steroids_tui.model.tasks import Actor, AuditEntry, Task, Verdict

_SEPARATOR = "\x1f"
_CALL_COLUMNS = "task_id role model created_at"


class Summary(NamedTuple):
    entries: int = 0
    actors: tuple[Actor, ...] = ()
    last_entry_by: Actor | None = None
    last_verdict: Verdict | None = None


class Summaries:
    """A summary of each task's history.

    Rows are only ever appended or purged, so a reload reads just the tasks with new ones.
    """

    def __init__(self) -> None:
        self.by_task: dict[str, Summary] = {}
        self._count = 0
        self._last: Row | None = None

    def refresh(self, connection: sqlite3.Connection, schema: Schema) -> set[str] | None:
        """The tasks whose history has grown, or None if any may have changed."""
        (count,) = connection.execute("SELECT count(*) FROM audit").fetchone()
        columns = ("audit", "task_id to_status created_at", "id")
        last = next(iter(schema.select(connection, *columns, "ORDER BY id DESC LIMIT 1")), None)
        since = [self._last[-1]] if self._last else []
        rows = schema.select(connection, *columns, "WHERE id >= ? ORDER BY id", since) if since else []
        grown: set[str] | None = None
        if (count, last) == (self._count, self._last):
            grown = set()
        elif rows and rows[0] == self._last and count == self._count + len(rows) - 1:
            grown = {row[0] for row in rows[1:]}
            only = "AND task_id IN (SELECT task_id FROM audit WHERE id > ?)"
            self.by_task |= _summarise(connection, schema, only, since)
        else:
            self.by_task = _summarise(connection, schema, "", [])
        self._count, self._last = count, last
        return grown


def read_histories(
    connection: sqlite3.Connection, schema: Schema, task_ids: Sequence[str]
) -> dict[str, list[AuditEntry]]:
    columns = "task_id from_status to_status created_at actor notes category"
    rest = f"WHERE task_id IN ({marks(task_ids)}) AND {_shown(schema)} ORDER BY task_id, id"
    histories: dict[str, list[AuditEntry]] = {task_id: [] for task_id in task_ids}
    relayed: dict[str, None] = {}
    for row in schema.select(connection, "audit", columns, "", rest, task_ids):
        histories.setdefault(row[0], []).append(entry := _entry(row))
        if _role_behind(entry):
            relayed[row[0]] = None
    of_them = f"WHERE task_id IN ({marks(relayed)}) ORDER BY rowid"
    calls: dict[str, list[Row]] = {}
    for row in schema.select(connection, "task_invocations", _CALL_COLUMNS, "", of_them, [*relayed]):
        calls.setdefault(row[0], []).append(row)
    for task_id, own in calls.items():
        histories[task_id] = [_with_model(entry, own) for entry in histories[task_id]]
    return histories


def _role_behind(entry: AuditEntry) -> Role | None:
    """Whose work a runner's entry reports. It signs them all as the orchestrator."""
    if entry.actor.name != "orchestrator":
        return None
    if entry.verdict:
        return Role.REVIEWER
    return Role.CODER if entry.status == "review" != entry.previous_status else None


def _with_model(entry: AuditEntry, calls: Sequence[Row]) -> AuditEntry:
    """The entry, with the model of the last call in its role that began before it."""
    role, until = _role_behind(entry), entry.time and time_text(entry.time)
    models = [model for _, kind, model, begun in calls if kind == role and until and begun <= until]
    return entry._replace(on_behalf_of=read_actor(f"model:{models[-1]}")) if models else entry


def _shown(schema: Schema) -> str:
    has_categories = schema.has("audit", "category")
    return "(category IS NULL OR substr(category, 1, 15) <> 'approval_effect')" if has_categories else "1"


def _summarise(
    connection: sqlite3.Connection, schema: Schema, only: str, values: list[int]
) -> dict[str, Summary]:
    """Sums up the histories in SQLite, which is several times faster than a Python object for each row."""
    no_verdict = " OR ".join(f"notes GLOB '{start}*'" for start in NO_VERDICT)
    rows = connection.execute(
        f"SELECT trail.task_id, entries, actors, {schema.texts('audit', 'actor from_status to_status')},"
        f" {no_verdict} FROM"
        f" (SELECT task_id, count(*) entries, group_concat(actor, '{_SEPARATOR}') actors, max(id) last"
        f" FROM audit WHERE {_shown(schema)} {only} GROUP BY task_id) trail"
        " CROSS JOIN audit ON audit.id = last",
        values,
    )
    return {row[0]: _summary(row[1:]) for row in rows}


@lru_cache(maxsize=4096)
def _summary(row: Row) -> Summary:
    entries, names, last, previous, status, is_no_verdict = row
    actors = tuple(dict.fromkeys(map(read_actor, (names or "").split(_SEPARATOR))))
    verdict = None if is_no_verdict else verdict_of(read_status(previous), read_status(status), "")
    return Summary(entries, actors, read_actor(last), verdict)


def _entry(row: Row) -> AuditEntry:
    _, previous, status, time, actor, notes, category = row
    before, after = read_status(previous) if previous else None, read_status(status)
    # The status on such a row can be out of date.
    heading = "Decision" if category == "decision" and before == after else ""
    verdict = verdict_of(before, after, notes)
    return AuditEntry(after, before, read_time(time), read_actor(actor), verdict, notes, heading)


# A batch keeps the database from this program's other threads, so it is small.
_LARGEST_BATCH = 256

ByTask = Mapping[str, Sequence[AuditEntry]]


class _Batch(threading.local):
    """The histories last read. Each thread has its own, since the cursor moves while Activity reads."""

    def __init__(self) -> None:
        self.histories: ByTask = {}
        self.next_place = -1


class Histories:
    """Reads the histories of one load's tasks.

    While they are asked for in their order, each batch is twice the last.
    """

    def __init__(self, tasks: Mapping[str, Task], read: Callable[[Sequence[str]], ByTask]) -> None:
        self.tasks = tasks
        self._read = read
        self._batch = _Batch()
        self._asked = 0

    def of(self, task: Task) -> Sequence[AuditEntry]:
        """The task's history, cut to what its snapshot knew, so that the two agree."""
        batch = self._batch
        history = batch.histories.get(task.id)
        if history is None or len(history) < task.version:
            batch.histories = self._read(self._next_batch(task.id))
            history = batch.histories.get(task.id, ())
        return history[: task.version]

    def _next_batch(self, task_id: str) -> Sequence[str]:
        self._asked += 1
        # Numbering the tasks is not worth it for the few that one change or one screen asks for.
        if self._asked < _LARGEST_BATCH // 8 or (place := self._places.get(task_id)) is None:
            return [task_id]
        batch = self._batch
        size = min(2 * len(batch.histories) + 1, _LARGEST_BATCH) if place == batch.next_place else 1
        batch.next_place = place + size
        return self._order[place : place + size]

    @cached_property
    def _order(self) -> list[str]:
        return list(self.tasks)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {task_id: place for place, task_id in enumerate(self._order)}
