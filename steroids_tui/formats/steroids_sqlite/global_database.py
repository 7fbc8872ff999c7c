"""The database in the home folder, where steroids-cli records all its runners, with their clones."""

import os
import sqlite3
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.database import Database
from steroids_tui.formats.steroids_sqlite.locations import global_database
from steroids_tui.formats.steroids_sqlite.schema import Row, Schema, marks
from steroids_tui.formats.steroids_sqlite.views import read_time, time_text
from steroids_tui.formats.steroids_sqlite.writer import Writer
from steroids_tui.model.changes import Skip
from steroids_tui.model.errors import BrokenFile, Busy, SteroidsError
from steroids_tui.model.plans import OwnEdit, Plan
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.times import parse_time
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import global_folder

_STALE_AFTER = timedelta(minutes=5)
_MOST_WORKSTREAMS = 20
_RUNNER_TEXTS = "id status project_path parallel_session_id current_task_id started_at heartbeat_at"


class Backoff(NamedTuple):
    """A provider that steroids-cli leaves alone for a while, in every project."""

    provider: str
    reason: str
    kind: str
    until: datetime | None
    since: datetime | None


class Workstream(NamedTuple):
    runner_id: str
    clone: str


class Records(NamedTuple):
    # Of all projects. A runner's row goes when it ends.
    runners: Sequence[Runner] = ()
    backoffs: Sequence[Backoff] = ()
    # This project's, the latest first.
    workstreams: Sequence[Workstream] = ()
    # The paths by which steroids-cli knows this project.
    spellings: Sequence[str] = ()


class Clone(NamedTuple):
    path: Path
    # The branch that its task's branch began from, where that is recorded.
    base: str = ""


def daemon_logs() -> Path:
    return global_folder() / "runners/logs"


class GlobalDatabase:
    def __init__(self, boundary: Boundary) -> None:
        self._boundary = boundary
        self._database = Database(global_database())
        self._recorded: tuple[Hashable, Records] = (None, Records())

    def close(self) -> None:
        self._database.close()

    def records(self) -> Records:
        if not os.path.lexists(self._database.path):
            return Records()
        stamp = self._database.stamp()
        if stamp != self._recorded[0]:
            try:
                self._recorded = stamp, self._database.read(self._read)
            except Busy as error:
                raise BrokenFile(self._database.path, "it is locked", None, error.suggestion) from error
        return self._recorded[1]

    def clones(self, task_id: str) -> list[Clone]:
        """The project's clones that still exist, the task's own first."""
        import hashlib  # Slow to import, and only a diff needs it.

        records = self.records()
        hashes = [hashlib.sha1(os.fsencode(path)).hexdigest()[:16] for path in records.spellings]

        def pool(connection: sqlite3.Connection, schema: Schema) -> list[Row]:
            rest = f"WHERE project_id IN ({marks(hashes)}) ORDER BY task_id IS NOT ?"
            columns = "slot_path base_branch task_id"
            return schema.select(connection, "workspace_pool_slots", columns, "", rest, [*hashes, task_id])

        slots = self._database.read(pool) if hashes else []
        clones = [Clone(Path(path), base if holder == task_id else "") for path, base, holder in slots]
        clones += [Clone(Path(one.clone)) for one in records.workstreams]
        return [one for one in clones if one.path.is_absolute() and os.path.exists(one.path / ".git")]

    def log_skips(self, plan: Plan) -> list[str]:
        """Records skips for steroids-cli's dashboard. They are saved, so a failure is only a notice."""
        contents = (edit.content for edit in plan.edits if isinstance(edit, OwnEdit))
        tasks = [plan.snapshot.tasks[one.task_id] for one in contents if isinstance(one, Skip)]

        def write(connection: sqlite3.Connection, schema: Schema) -> None:
            for task in tasks if schema.has("activity_log") else ():
                section = plan.snapshot.section_of(task)
                values = {
                    "project_path": str(self._boundary.root),
                    "runner_id": "cli",
                    "task_id": task.id,
                    "task_title": task.title,
                    "section_name": section and section.name,
                    "final_status": task.status,
                    "created_at": task.changed_at and time_text(task.changed_at),
                }
                Writer(connection, schema).insert("activity_log", values)

        try:
            if tasks and os.path.lexists(self._database.path):
                self._database.write(write)
        except SteroidsError:
            return [
                f"The skip is saved, but could not be added to the activity log in {self._database.path}."
            ]
        return []

    def _read(self, connection: sqlite3.Connection, schema: Schema) -> Records:
        # A parallel runner works in a clone, and only its session names the project.
        sessions = {
            row[0]: row[1] for row in schema.select(connection, "parallel_sessions", "id project_path")
        }
        own = [path for path in set(sessions.values()) if _real(path) == self._boundary.root]
        of_project = (
            f"WHERE session_id IN (SELECT id FROM parallel_sessions WHERE project_path IN ({marks(own)}))"
            f" ORDER BY rowid DESC LIMIT {_MOST_WORKSTREAMS}"
        )
        streams = (
            schema.select(connection, "workstreams", "runner_id clone_path", "", of_project, own)
            if own
            else []
        )
        backoffs = schema.select(
            connection, "provider_backoffs", "provider reason reason_type", "backoff_until_ms updated_at"
        )
        return Records(
            _read_runners(connection, schema, sessions),
            [
                Backoff(name, said, kind, parse_time(until), parse_time(since))
                for name, said, kind, until, since in backoffs
            ],
            [Workstream(*row) for row in streams],
            [str(self._boundary.root), *own],
        )


def _real(path: str) -> Path | None:
    return Path(os.path.realpath(os.fsdecode(path.encode()))) if path and "\0" not in path else None


def _read_runners(
    connection: sqlite3.Connection, schema: Schema, sessions: Mapping[str, str]
) -> list[Runner]:
    runners = []
    for key, status, folder, session, task_id, started, heartbeat, pid in schema.select(
        connection, "runners", _RUNNER_TEXTS, "pid"
    ):
        runner = Runner(
            id=key,
            reported=RunnerState.IDLE if status == "idle" else RunnerState.RUNNING,
            project_path=_real(sessions.get(session) or folder),
            task_id=task_id or None,
            pid=pid if pid > 0 else None,
            started_at=read_time(started),
            heartbeat_at=read_time(heartbeat),
            log_path=daemon_logs() / f"daemon-{pid}.log" if pid > 0 else None,
            step="" if status in ("idle", "running") else status,
            stale_after=_STALE_AFTER,
        )
        runners.append(runner)
    return runners
