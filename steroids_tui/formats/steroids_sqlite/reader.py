"""Turns the database into snapshots, and makes again only the tasks that have changed."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from steroids_tui.formats.steroids_sqlite import views
from steroids_tui.formats.steroids_sqlite.audit import Summaries, Summary
from steroids_tui.formats.steroids_sqlite.schema import Row, Schema
from steroids_tui.formats.steroids_sqlite.views import DISPUTED, Counters, Extras, SectionExtras, read_time
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.snapshot import Problem, Snapshot
from steroids_tui.model.tasks import Lock, Section, Stage, Task
from steroids_tui.model.text import quoted
from steroids_tui.model.undone import UNDO

_ESSENTIAL = {
    "tasks": ("id", "title", "status"),
    "audit": ("id", "task_id", "actor", "notes"),
    "sections": ("id", "name", "position"),
}
_TASK_TEXTS = "id title status section_id source_file description blocked_reason created_at updated_at"
_COUNTER_TEXTS = "merge_phase approved_sha last_failure_at"
_COUNTER_NUMBERS = "failure_count merge_failure_count rebase_attempts is_follow_up conflict_count"
_SECTION_TEXTS = "id name created_at priority branch pr_number coder_model"
_MERGE_QUEUE = "[merge_queue] "
_NO_HISTORY = Summary()
_STAGES = views.WORKFLOW.stages


class Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._summaries = Summaries()
        self._rows: list[Row] = []
        self._locks: dict[str, Lock] = {}
        self._extras: dict[str, Extras] = {}
        self._needs: dict[str, tuple[str, ...]] = {}
        self._section_ids: list[str] = []
        self._tasks: dict[str, Task] = {}
        self._flaws: dict[Row, str] = {}

    def read(self, connection: sqlite3.Connection, schema: Schema) -> Snapshot:
        """Makes a snapshot.

        If this raises, it may have taken in half of a change, and must not be used again.
        """
        for table, columns in _ESSENTIAL.items():
            if missing := next((name for name in columns if not schema.has(table, name)), None):
                lack = f"column {table}.{missing}" if schema.has(table) else f"table {table}"
                raise BrokenFile(self._path, f"it is no steroids-cli database: it has no {lack}")
        sections = _sections(connection, schema)
        self._refresh_tasks(connection, schema, list(sections))
        return Snapshot(
            tasks=self._tasks,
            sections=sections,
            disputes=_disputes(connection, schema, self._tasks),
            problems=tuple(Problem(self._path, None, cause) for cause in self._flaws.values()),
            good_enough=views.MEETS_A_NEED,
        )

    def _refresh_tasks(self, connection: sqlite3.Connection, schema: Schema, section_ids: list[str]) -> None:
        rows = schema.select(connection, "tasks", _TASK_TEXTS, "rejection_count", "ORDER BY rowid")
        locks, extras = _locks(connection, schema, "task"), _extras(connection, schema)
        needs = _dependencies(connection, schema, "task")
        summaries = self._summaries.by_task
        moved = self._summaries.refresh(connection, schema)
        if moved is None:
            moved = _differing(summaries, self._summaries.by_task) if self._tasks else set()
        moved |= _differing(self._locks, locks) | _differing(self._extras, extras)
        moved |= _differing(self._needs, needs)
        if not moved and rows == self._rows and section_ids == self._section_ids:
            return
        known, old_flaws, same = self._tasks, self._flaws, set(self._rows)
        self._rows, self._locks, self._extras, self._section_ids = rows, locks, extras, section_ids
        self._needs = needs
        make = partial(self._task, connection)
        self._flaws = {row: old_flaws[row] for row in rows if row in old_flaws} if old_flaws else {}
        if known:
            tasks = [known.get(row[0]) if row[0] not in moved and row in same else make(row) for row in rows]
        else:
            tasks = list(map(make, rows))
        self._tasks = views.in_order(filter(None, tasks), section_ids)

    def _task(self, connection: sqlite3.Connection, row: Row) -> Task | None:
        key, title, spelling, section_id, source_file, description, reason, created, updated, rejections = row
        if not (key and title):
            self._flaws[row] = (
                f"task {quoted(key or title)} has no {'title' if key else 'id'}, so it is not shown"
            )
            return None
        status, stage = spelling, _STAGES.get(spelling)
        if stage is None:
            status = views.read_status(spelling)
            stage = _STAGES.get(status)
            if stage:
                self._flaws[row] = (
                    f"steroids-cli does not know the status {quoted(spelling)} of {quoted(title)}"
                )
        created_at = read_time(created)
        changed_at = created_at if updated == created else read_time(updated)
        if (created_at is None and created) or (changed_at is None and updated):
            unclear = updated if changed_at is None and updated else created
            self._flaws[row] = f"the time {quoted(unclear)} of {quoted(title)} is not a clear date"
        version, actors, last_entry_by, verdict = self._summaries.by_task.get(key, _NO_HISTORY)
        task = Task(
            key,
            title,
            status,
            stage or Stage.STUCK,
            section_id or None,
            source_file,
            description,
            created_at,
            changed_at or created_at,
            version,
            rejections,
            actors,
            last_entry_by,
            verdict,
            self._locks.get(key),
            status == DISPUTED,
            "",
            self._extras.get(key),
            "",
            _why_blocked(connection, key, reason) if status in views.BLOCKED else reason,
        )
        return task._replace(depends_on=self._needs[key]) if key in self._needs else task


def _why_blocked(connection: sqlite3.Connection, task_id: str, recorded: str) -> str:
    """The merge queue gives its reason only in the audit, and leaves an older one in the task's row."""
    (notes,) = connection.execute(
        "SELECT CAST(ifnull(notes, '') AS TEXT) FROM audit WHERE task_id = ? AND to_status GLOB 'blocked_*'"
        " AND from_status IS NOT to_status AND ifnull(notes, '') NOT GLOB ? ORDER BY id DESC LIMIT 1",
        [task_id, f"{UNDO}*"],
    ).fetchone() or ("",)
    return str(notes.removeprefix(_MERGE_QUEUE) if notes.startswith(_MERGE_QUEUE) else recorded or notes)


def _differing(one: Mapping[str, object], other: Mapping[str, object]) -> set[str]:
    return set() if one == other else {key for key in {*one, *other} if one.get(key) != other.get(key)}


def _locks(connection: sqlite3.Connection, schema: Schema, kind: str) -> dict[str, Lock]:
    """The locks of one kind, without their heartbeats, which therefore change no task."""
    rows = schema.select(connection, f"{kind}_locks", f"{kind}_id runner_id acquired_at expires_at")
    return {key: Lock(runner, read_time(since), read_time(until)) for key, runner, since, until in rows}


def _grouped(rows: list[Row]) -> dict[str, tuple[str, ...]]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for key, value in rows:
        groups[key].append(value)
    return {key: tuple(values) for key, values in groups.items()}


def _dependencies(connection: sqlite3.Connection, schema: Schema, kind: str) -> dict[str, tuple[str, ...]]:
    """Sorted, because rows have no order that an undo could bring back."""
    columns = f"{kind}_id depends_on_{kind}_id"
    return _grouped(schema.select(connection, f"{kind}_dependencies", columns, "", "ORDER BY 2"))


def _extras(connection: sqlite3.Connection, schema: Schema) -> dict[str, Extras]:
    tests = [f"{name} <> ''" for name in _COUNTER_TEXTS.split() if schema.has("tasks", name)]
    tests += [name for name in _COUNTER_NUMBERS.split() if schema.has("tasks", name)]
    any_set = f"WHERE {' OR '.join(tests) or '0'}"
    rows = schema.select(connection, "tasks", f"id {_COUNTER_TEXTS}", _COUNTER_NUMBERS, any_set)
    own = {row[0]: (Counters(*row[1:-2]), bool(row[-2]), row[-1]) for row in rows}
    notes = _grouped(schema.select(connection, "task_feedback", "task_id id"))
    # An index answers this, so the prompts and responses in the table are not touched.
    running = "WHERE status = 'running'" if schema.has("task_invocations", "status") else "WHERE 0"
    calls = _grouped(schema.select(connection, "task_invocations", "task_id id", "", running))
    plain = (Counters(), False, 0)
    return {
        key: Extras(*own.get(key, plain), notes.get(key, ()), calls.get(key, ()))
        for key in {*own, *notes, *calls}
    }


def _sections(connection: sqlite3.Connection, schema: Schema) -> dict[str, Section]:
    rows = schema.select(connection, "sections", _SECTION_TEXTS, "skipped", "ORDER BY position, rowid")
    needs, locks = _dependencies(connection, schema, "section"), _locks(connection, schema, "section")
    sections = {
        key: Section(
            key,
            name or "Unnamed section",
            read_time(created),
            locks.get(key),
            SectionExtras(bool(skipped), branch, pull_request, model),
            priority=int(priority) if priority.isdecimal() else None,
            depends_on=needs.get(key, ()),
        )
        for key, name, created, priority, branch, pull_request, model, skipped in rows
        if key
    }
    return views.described(sections)


def _disputes(
    connection: sqlite3.Connection, schema: Schema, tasks: Mapping[str, Task]
) -> dict[str, Dispute]:
    rows = schema.select(connection, "disputes", views.DISPUTE_COLUMNS, "", "ORDER BY rowid")
    disputes = {row[0]: views.beside(views.read_dispute(row), tasks.get(row[1])) for row in rows if row[0]}
    counts = Counter(dispute.task_id for dispute in disputes.values())
    held = {dispute.task_id for dispute in disputes.values() if dispute.holds_task}
    for task in [task for task in tasks.values() if task.disputed and task.id not in held]:
        # A note may have been added since, and an undo says nothing of why.
        rest = (
            "WHERE task_id = ? AND to_status = 'disputed' ORDER BY"
            f" from_status IS to_status OR ifnull(notes, '') GLOB '{UNDO}*', id DESC LIMIT 1"
        )
        entries = schema.select(connection, "audit", "actor notes created_at", "", rest, [task.id])
        dispute = views.implied_dispute(task, counts[task.id], *(entries[0] if entries else ("", "", "")))
        disputes.setdefault(dispute.id, dispute)
    return disputes
