"""Stores a plan as the rows that steroids-cli writes. A column that has not changed is not touched."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime

from steroids_tui.formats.steroids_sqlite.deleted_rows import CALLS, SECTION, TASK, DeletedRows
from steroids_tui.formats.steroids_sqlite.deleting import Calls
from steroids_tui.formats.steroids_sqlite.schema import Schema, marks
from steroids_tui.formats.steroids_sqlite.undoing import WithdrawNote, WithdrawSection
from steroids_tui.formats.steroids_sqlite.views import actor_text, extras_of, time_text
from steroids_tui.model.changes import AddNote, Context, DeleteTask, RestoreSection, RestoreTask, new_id
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import Conflict
from steroids_tui.model.plans import DisputeEdit, OwnEdit, Plan, SectionEdit, TaskEdit
from steroids_tui.model.tasks import AuditEntry, Lock, Section, Task
from steroids_tui.model.text import quoted
from steroids_tui.model.times import format_time
from steroids_tui.model.undone import UNDO, UNDONE_REJECTION

_WITHDRAWN = "Withdrawn, so do not act on it. It said: "

Values = Mapping[str, object]


class Writer:
    """Stores one plan, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection, schema: Schema) -> None:
        self._connection = connection
        self._schema = schema

    def store(self, plan: Plan, deleted: DeletedRows) -> None:
        connection, schema = self._connection, self._schema
        for change, edit in ((step.change, edit) for step in plan.steps for edit in step.edits):
            match edit:
                case TaskEdit(Task() as before, None) if isinstance(change, DeleteTask):
                    self._unlink("task", before.id)
                    deleted.delete(connection, schema, TASK, before.id, ("task", before.id))
                case TaskEdit(None, Task() as after) if isinstance(change, RestoreTask):
                    deleted.put_back(connection, ("task", after.id), section_id=after.section_id)
                    self._link("task", after.id, (), after.depends_on)
                case SectionEdit(Section() as before, None) if not isinstance(change, WithdrawSection):
                    self._unlink("section", before.id)
                    deleted.delete(connection, schema, SECTION, before.id, ("section", before.id))
                case SectionEdit(None, Section() as after) if isinstance(change, RestoreSection):
                    deleted.put_back(connection, ("section", after.id))
                    self._link("section", after.id, (), after.depends_on)
                case OwnEdit(Calls(task_id, version, False)):
                    deleted.delete(connection, schema, CALLS, task_id, ("calls", task_id, version))
                case OwnEdit(Calls(task_id, version, True)):
                    deleted.put_back(connection, ("calls", task_id, version))
                case TaskEdit(before, Task() as after, entry):
                    self._put_task(before, after, entry)
                case TaskEdit(Task() as before, None):
                    # A row with a category is steroids-cli's own. It stays, and so keeps the task.
                    ours = "category IS NULL AND " if self._schema.has("audit", "category") else ""
                    self._connection.execute(f"DELETE FROM audit WHERE {ours}task_id = ?", [before.id])
                    self._withdraw("tasks", before.id, before.title)
                case SectionEdit(before, Section() as after):
                    self._put_section(before, after)
                case SectionEdit(Section() as before, None):
                    self._withdraw("sections", before.id, before.name)
                case DisputeEdit(before, after) if before and before.stored:
                    self._update("disputes", after.id, _dispute_values(before), _dispute_values(after))
                case DisputeEdit(_, after):
                    self.insert("disputes", _dispute_values(after))
                case OwnEdit((AddNote() as note, Context() as context)):
                    values = {"id": note.note_id, "task_id": note.task_id, "feedback": note.text}
                    signed = {"created_by": actor_text(context.actor), "created_at": _time(context.now)}
                    self.insert("task_feedback", {**values, **signed})
                case OwnEdit(WithdrawNote() as note):
                    self._delete("task_feedback", "id", note.note_id)

    def insert(self, table: str, values: Values) -> None:
        values = {name: value for name, value in values.items() if self._schema.has(table, name)}
        self._connection.execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(values)})", [*values.values()]
        )

    def _put_task(self, before: Task | None, after: Task, entry: AuditEntry | None) -> None:
        if before is None:
            self.insert("tasks", _task_values(after))
        else:
            old = _task_values(before)
            if entry:
                del old["status"]  # This also mends one that was spelled in another way.
            self._update("tasks", after.id, old, _task_values(after))
            self._put_lock("task", after.id, before.lock, after.lock)
        self._link("task", after.id, before.depends_on if before else (), after.depends_on)
        if entry and entry.notes == UNDONE_REJECTION:
            self._withdraw_rejection(after.id, entry)
        if entry:
            move = {"task_id": after.id, "from_status": entry.previous_status, "to_status": entry.status}
            who = {"actor": actor_text(entry.actor), "actor_type": "human", "created_at": _time(entry.time)}
            self.insert("audit", {**move, **who, "notes": entry.notes or None})

    def _withdraw_rejection(self, task_id: str, undo: AuditEntry) -> None:
        """Marks the row of our rejection, whose notes steroids-cli goes on showing to the coder."""
        self._connection.execute(
            "UPDATE audit SET notes = ? || notes WHERE id = (SELECT max(id) FROM audit"
            " WHERE task_id = ? AND from_status = ? AND to_status = ?"
            " AND notes NOT GLOB ? AND notes NOT GLOB ?)",
            [_WITHDRAWN, task_id, undo.status, undo.previous_status, f"{_WITHDRAWN}*", f"{UNDO} set to *."],
        )

    def _put_section(self, before: Section | None, after: Section) -> None:
        if before is None:
            (last,) = self._connection.execute(
                "SELECT CAST(max(position) AS INTEGER) FROM sections"
            ).fetchone()
            values = {"id": after.id, "name": after.name, "created_at": _time(after.created_at)}
            self.insert("sections", {**values, "position": 0 if last is None else last + 1})
        else:
            self._update("sections", after.id, {"priority": before.priority}, {"priority": after.priority})
            self._put_lock("section", after.id, before.lock, after.lock)
            self._link("section", after.id, before.depends_on, after.depends_on)

    def _link(self, kind: str, key: str, before: Sequence[str], after: Sequence[str]) -> None:
        table, own, other = f"{kind}_dependencies", f"{kind}_id", f"depends_on_{kind}_id"
        for dropped in set(before).difference(after):
            self._connection.execute(f"DELETE FROM {table} WHERE {own} = ? AND {other} = ?", [key, dropped])
        for added in sorted(set(after).difference(before)):
            self.insert(table, {"id": new_id(), own: key, other: added})

    def _unlink(self, kind: str, key: str) -> None:
        for column in (f"{kind}_id", f"depends_on_{kind}_id"):
            if self._schema.has(f"{kind}_dependencies"):
                self._delete(f"{kind}_dependencies", column, key)

    def _put_lock(self, kind: str, key: str, before: Lock | None, after: Lock | None) -> None:
        if before and not after:
            self._delete(f"{kind}_locks", f"{kind}_id", key)
        elif after and not before:
            # steroids-cli compares the expiry as text, in this shape.
            until = format_time(after.expires_at) if after.expires_at else ""
            since = _time(after.acquired_at) or ""
            times = {"acquired_at": since, "heartbeat_at": since, "expires_at": until}
            self.insert(f"{kind}_locks", {f"{kind}_id": key, "runner_id": after.runner_id, **times})

    def _update(self, table: str, key: str, before: Values, after: Values) -> None:
        changed = [
            name
            for name, value in after.items()
            if (name not in before or before[name] != value) and self._schema.has(table, name)
        ]
        if changed:
            settings = ", ".join(f"{name} = ?" for name in changed)
            values = [*(after[name] for name in changed), key]
            if not self._connection.execute(f"UPDATE {table} SET {settings} WHERE id = ?", values).rowcount:
                raise Conflict(
                    f"The id {quoted(key)} is not stored as plain text, so its row cannot be changed."
                )

    def _withdraw(self, table: str, key: str, name: str) -> None:
        try:
            self._delete(table, "id", key)
        except sqlite3.IntegrityError as error:
            raise Conflict(f"Other records refer to {quoted(name)} by now, so it stays.") from error

    def _delete(self, table: str, column: str, key: str) -> None:
        self._connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [key])


def _time(time: datetime | None) -> str | None:
    return time_text(time) if time else None


def _task_values(task: Task) -> dict[str, object]:
    counters = extras_of(task).counters._asdict()
    return {
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "section_id": task.section_id,
        "source_file": task.source_file or None,
        "description": task.description or None,
        "rejection_count": task.rejections,
        "conflict_count": extras_of(task).conflicts,
        "created_at": _time(task.created_at),
        "updated_at": _time(task.changed_at),
        **{name: None if value == "" else value for name, value in counters.items()},
    }


def _dispute_values(dispute: Dispute) -> Values:
    return {
        "id": dispute.id,
        "task_id": dispute.task_id,
        "type": dispute.type,
        "status": dispute.status,
        "reason": dispute.reason,
        "coder_position": dispute.coder_position or None,
        "reviewer_position": dispute.reviewer_position or None,
        "resolution": dispute.resolution or None,
        "resolution_notes": dispute.resolution_notes or None,
        "created_by": dispute.created_by or "system",
        "created_at": _time(dispute.created_at) or "",
        "resolved_by": dispute.resolved_by or None,
        "resolved_at": _time(dispute.resolved_at),
    }
