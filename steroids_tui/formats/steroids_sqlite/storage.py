"""Loads and saves a steroids-cli project. It never migrates the database."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from steroids_tui.formats.base import BackupSupport, Format
from steroids_tui.formats.steroids_sqlite import details, views
from steroids_tui.formats.steroids_sqlite.audit import ByTask, Histories, read_histories
from steroids_tui.formats.steroids_sqlite.database import Database, Work
from steroids_tui.formats.steroids_sqlite.details import read_details, read_work_place
from steroids_tui.formats.steroids_sqlite.global_database import GlobalDatabase
from steroids_tui.formats.steroids_sqlite.invocations import UsageReader, read_exchange, read_invocations
from steroids_tui.formats.steroids_sqlite.locations import DATABASE, NAME, TITLE
from steroids_tui.formats.steroids_sqlite.plan_builder import Abilities, SqlitePlanBuilder
from steroids_tui.formats.steroids_sqlite.reader import Reader
from steroids_tui.formats.steroids_sqlite.rules import RULES
from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.formats.steroids_sqlite.task_rules import too_old
from steroids_tui.formats.steroids_sqlite.writer import Writer
from steroids_tui.model.changes import AddNote, Change, Context, DeleteSection, DeleteTask, ReorderTask, Skip
from steroids_tui.model.details import CallCost, Detail, Document
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.errors import NotPermitted, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.rules.planner import plan_in
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Task
from steroids_tui.system.confinement import Boundary

T = TypeVar("T")

_WHY_NOT: dict[type[Change], str] = {
    DeleteTask: "Its runners, calls and branches refer to a task, and no undo could mend that. Skip it.",
    DeleteSection: "Its runners and dependencies refer to a section, and no undo could mend that.",
    ReorderTask: "It orders the tasks of a section by age.",
}


class SteroidsSqlite(Format):
    name = NAME
    title = TITLE
    workflow = views.WORKFLOW
    rules = RULES
    state_files = (DATABASE,)
    # Its wakeup fires these for any completed task that has no record of them.
    replayed_events = frozenset({"task.completed", "section.completed", "project.completed"})

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(boundary)
        self._database = Database(boundary.root / DATABASE, partial(boundary.resolve, DATABASE))
        self._global_database = GlobalDatabase(boundary, self._database)
        self._reader = Reader(self._database.path)
        self._abilities = Abilities()
        self._histories = Histories({}, self._read_histories)
        self._usage = UsageReader()

    def stamp(self) -> Hashable:
        return self._database.stamp()

    def load(self) -> Snapshot:
        self.boundary.resolve(DATABASE)  # Trust may have been taken back since it was opened.
        return self._database.read(self._read)

    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        def save(connection: sqlite3.Connection, schema: Schema) -> Plan:
            plan = decide(self.load())
            if plan.changes_anything:
                Writer(connection, schema).store(plan)
                plan = replace(plan, snapshot=self.load())
            return then(plan)

        plan = self._database.write(save)
        return plan.with_notices(self._global_database.log_skips(plan))

    def plan(self, snapshot: Snapshot, changes: Iterable[Change], context: Context) -> Plan:
        return plan_in(SqlitePlanBuilder(snapshot, context, self._abilities), changes, self.rules)

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return self._histories.of(task)

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        try:
            return self._database.read(partial(read_details, task=task, snapshot=snapshot))
        except SteroidsError as error:
            return [Detail("Details", error.message, is_alarming=True)]

    def why_waiting(self, task: Task, snapshot: Snapshot) -> str:
        return details.why_waiting(task, snapshot)

    def documents(self, task: Task | None) -> Sequence[Document]:
        calls = self._try(partial(read_invocations, task_id=task.id)) if task else None
        return [
            Document(
                f"Call {number}: {call.role}, {call.model}, {call.status}",
                partial(self._database.read, partial(read_exchange, key=call.id)),
            )
            for number, call in enumerate(calls or (), 1)
        ][::-1]

    def work_place(self, task: Task) -> WorkPlace:
        return self._try(partial(read_work_place, task=task)) or WorkPlace()

    def usage(self) -> Sequence[CallCost]:
        return self._try(self._usage.read) or ()

    def runners(self) -> Sequence[Runner]:
        return self._global_database.runners()

    def close(self) -> None:
        self._database.close()
        self._global_database.close()

    def backup_support(self) -> BackupSupport:
        raise NotPermitted(
            "A steroids-cli project cannot be backed up, restored or purged from here: "
            "its runners may have the database open, and its calls and branches refer to the tasks.",
            "Use steroids-cli's own commands for that.",
        )

    def lacks(self, kind: type[Change], task_id: str = "") -> NotPermitted | None:
        if (kind is Skip and self._abilities.is_early) or (kind is AddNote and not self._abilities.has_notes):
            return too_old(kind.ability)
        refusal = super().lacks(kind, task_id)
        return refusal and NotPermitted(refusal.message, _WHY_NOT.get(kind, ""))

    def _read(self, connection: sqlite3.Connection, schema: Schema) -> Snapshot:
        reader, self._reader = self._reader, Reader(self._database.path)
        snapshot = reader.read(connection, schema)
        self._reader, self._abilities = reader, Abilities.of(schema)
        if snapshot.tasks is not self._histories.tasks:
            self._histories = Histories(snapshot.tasks, self._read_histories)
        return snapshot

    def _read_histories(self, task_ids: Sequence[str]) -> ByTask:
        return self._try(partial(read_histories, task_ids=task_ids)) or {}

    def _try(self, work: Work[T]) -> T | None:
        """Reads, or gives None on a failure. What is wrong with the database is for `load` to say."""
        try:
            return self._database.read(work)
        except SteroidsError:
            return None
