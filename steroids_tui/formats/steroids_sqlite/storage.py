"""Loads and saves a steroids-cli project. It never migrates the database."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from steroids_tui.formats.base import BackupSupport, Format
from steroids_tui.formats.steroids_sqlite import details, views
from steroids_tui.formats.steroids_sqlite.audit import ByTask, Histories, read_histories
from steroids_tui.formats.steroids_sqlite.database import Database, Work
from steroids_tui.formats.steroids_sqlite.deleted_rows import DeletedRows
from steroids_tui.formats.steroids_sqlite.details import read_commits, read_details
from steroids_tui.formats.steroids_sqlite.global_database import Clone, GlobalDatabase
from steroids_tui.formats.steroids_sqlite.invocations import UsageReader, read_exchange, read_invocations
from steroids_tui.formats.steroids_sqlite.locations import DATABASE, NAME, TITLE
from steroids_tui.formats.steroids_sqlite.plan_builder import Abilities, Running, SqlitePlanBuilder
from steroids_tui.formats.steroids_sqlite.reader import Reader
from steroids_tui.formats.steroids_sqlite.rules import RULES
from steroids_tui.formats.steroids_sqlite.runners import Runners
from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.formats.steroids_sqlite.settings import SettingsReader
from steroids_tui.formats.steroids_sqlite.task_rules import too_old
from steroids_tui.formats.steroids_sqlite.writer import Writer
from steroids_tui.model.changes import (
    AddNote,
    Change,
    Context,
    ReorderTask,
    RestartTask,
    SetDependencies,
    SetHold,
    SetPriority,
    SetSectionDependencies,
    SetSectionPriority,
    Skip,
)
from steroids_tui.model.details import CallCost, Detail, Document
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.errors import NotPermitted, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.rules.planner import plan_in
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Section, Task
from steroids_tui.model.text import quoted
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim

if TYPE_CHECKING:
    from steroids_tui.formats.steroids_sqlite.control import SteroidsControl

T = TypeVar("T")

_WHY_NOT: dict[type[Change], str] = {
    ReorderTask: "It orders the tasks of a section by age.",
    SetPriority: "Only its sections have one.",
    SetHold: "Skip the task as partly done, which its runners leave alone.",
}


class SteroidsSqlite(Format):
    name = NAME
    title = TITLE
    workflow = views.WORKFLOW
    rules = RULES
    alternatives = _WHY_NOT
    verbs = {RestartTask: "Reset"}  # noqa: RUF012
    state_files = (DATABASE,)
    # Its wakeup fires these for any completed task that has no record of them.
    replayed_events = frozenset({"task.completed", "section.completed", "project.completed"})

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(boundary)
        self._database = Database(boundary.root / DATABASE, partial(boundary.resolve, DATABASE))
        self._global_database = GlobalDatabase(boundary)
        self._settings = SettingsReader(boundary.root)
        self._runners = Runners(boundary, self._database, self._global_database, self._settings)
        self._deleted = DeletedRows()
        self._reader = Reader(self._database.path)
        self._abilities = Abilities()
        self._histories = Histories({}, self._read_histories)
        self._usage = UsageReader()
        self._sections: Mapping[str, Section] = {}

    def stamp(self) -> Hashable:
        return self._database.stamp()

    def load(self) -> Snapshot:
        self.boundary.resolve(DATABASE)  # Trust may have been taken back since it was opened.
        self._settings.read()
        return self._database.read(self._read)

    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        def save(connection: sqlite3.Connection, schema: Schema) -> Plan:
            plan = decide(self.load())
            if plan.changes_anything:
                Writer(connection, schema).store(plan, self._deleted)
                plan = replace(plan, snapshot=self.load())
            return then(plan)

        def skipped_coders(connection: sqlite3.Connection, schema: Schema) -> list[str]:
            moved = (
                after
                for before, after in plan.task_changes()
                if before and after and before.status != after.status
            )
            return [
                f"{quoted(task.title)}: {details.SKIPS_THE_CODER}"
                for task in moved
                if details.skips_the_coder(connection, schema, task)
            ]

        self._cut_off()
        plan = self._database.write(save)
        is_undo = any(step.change.reverts_status for step in plan.steps)
        notices = [] if is_undo else self._try(skipped_coders) or []
        return plan.with_notices([*notices, *self._global_database.log_skips(plan)])

    def plan(self, snapshot: Snapshot, changes: Iterable[Change], context: Context) -> Plan:
        running = Running(self._settings.latest.is_parallel, self._runners.cut_off)
        return plan_in(SqlitePlanBuilder(snapshot, context, self._abilities, running), changes, self.rules)

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return self._histories.of(task)

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        try:
            return self._database.read(
                partial(read_details, task=task, snapshot=snapshot, cut_off=self._cut_off(task))
            )
        except SteroidsError as error:
            return [Detail("Details", error.message, is_alarming=True)]

    def why_waiting(self, task: Task, snapshot: Snapshot) -> str:
        return details.why_waiting(
            task, snapshot, is_parallel=self._settings.latest.is_parallel and not self._abilities.is_early
        )

    def documents(self, task: Task | None) -> Sequence[Document]:
        calls = (
            self._try(partial(read_invocations, task_id=task.id, cut_off=self._cut_off(task)))
            if task
            else None
        )
        return [
            Document(
                f"Call {number}: {call.role}, {call.model}, {call.status}",
                partial(self._database.read, partial(read_exchange, key=call.id)),
            )
            for number, call in enumerate(calls or (), 1)
        ][::-1]

    def work_place(self, task: Task) -> WorkPlace:
        from steroids_tui.formats.steroids_sqlite.work_places import find_work  # Only a diff needs git.

        def clones() -> list[Clone]:
            with suppress(SteroidsError):
                return self._global_database.clones(task.id)
            return []

        commits = self._try(partial(read_commits, task=task)) or ()
        section = self._sections.get(task.section_id or "")
        base = (section and views.section_extras_of(section).branch) or self._settings.read().branch
        return find_work(self.boundary.root, task, commits, base, clones)

    def usage(self) -> Sequence[CallCost]:
        return self._try(self._usage.read) or ()

    def runners(self) -> Sequence[Runner]:
        return self._runners.read()

    def runner_control(self) -> "SteroidsControl":
        from steroids_tui.formats.steroids_sqlite.control import SteroidsControl  # It brings psutil.

        return SteroidsControl(self.boundary.root, self.runners)

    def claims(self) -> Sequence[Claim]:
        return self.runner_control().claims()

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
        abilities = self._abilities
        has = {
            Skip: not abilities.is_early,
            RestartTask: not abilities.is_early,
            AddNote: abilities.has_notes,
            SetDependencies: abilities.has_dependencies,
            SetSectionPriority: abilities.has_section_planning,
            SetSectionDependencies: abilities.has_section_planning,
        }
        return super().lacks(kind, task_id) if has.get(kind, True) else too_old(kind.ability)

    def _cut_off(self, task: Task | None = None) -> frozenset[str]:
        """The calls whose runner has gone, looked at afresh unless the task has none that are running."""
        if task is None or views.extras_of(task).running_calls:
            with suppress(SteroidsError):
                self._runners.read()
        return self._runners.cut_off

    def _read(self, connection: sqlite3.Connection, schema: Schema) -> Snapshot:
        reader, self._reader = self._reader, Reader(self._database.path)
        snapshot = reader.read(connection, schema)
        self._reader, self._abilities = reader, Abilities.of(schema)
        self._sections = snapshot.sections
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
