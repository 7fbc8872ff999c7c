"""The database in the home folder, where steroids-cli records all its runners, and their live logs."""

import json
import os
import sqlite3
from collections.abc import Hashable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from steroids_tui.formats.common import shortened, span, with_liveness
from steroids_tui.formats.steroids_sqlite.database import Database
from steroids_tui.formats.steroids_sqlite.invocations import amount
from steroids_tui.formats.steroids_sqlite.locations import global_database
from steroids_tui.formats.steroids_sqlite.schema import Row, Schema
from steroids_tui.formats.steroids_sqlite.views import read_time, time_text
from steroids_tui.formats.steroids_sqlite.writer import Writer
from steroids_tui.model.changes import Skip
from steroids_tui.model.errors import BrokenFile, Busy, SteroidsError
from steroids_tui.model.plans import OwnEdit, Plan
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.times import parse_time
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import STATE_FOLDER, global_folder

_STALE_AFTER = timedelta(minutes=5)
_RUNNER_TEXTS = "id status project_path parallel_session_id current_task_id started_at heartbeat_at"


class GlobalDatabase:
    def __init__(self, boundary: Boundary, project: Database) -> None:
        self._boundary = boundary
        self._project = project
        self._database = Database(global_database())
        self._recorded: tuple[Hashable, list[Runner]] = (None, [])

    def close(self) -> None:
        self._database.close()

    def runners(self) -> list[Runner]:
        if not os.path.lexists(self._database.path):
            return []
        stamp = self._database.stamp()
        if stamp != self._recorded[0]:
            try:
                self._recorded = stamp, self._database.read(_read_runners)
            except Busy as error:
                raise BrokenFile(self._database.path, "it is locked", None, error.suggestion) from error
        return [self._with_call(with_liveness(runner)) for runner in self._recorded[1]]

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

    def _with_call(self, runner: Runner) -> Runner:
        def running(connection: sqlite3.Connection, schema: Schema) -> list[Row]:
            if not schema.has("task_invocations", "status"):
                return []
            rest = "WHERE task_id = ? AND status = 'running' ORDER BY id DESC"
            return schema.select(
                connection, "task_invocations", "role model runner_id", "id", rest, [runner.task_id]
            )

        if runner.task_id and runner.project_path == self._boundary.root:
            # Loading reports a broken project; the runner is still shown, with its daemon's log.
            with suppress(SteroidsError):
                for role, model, owner, key in self._project.read(running):
                    if owner in ("", runner.id):
                        runner = runner._replace(role=role, step=runner.step or model)
                        log = self._boundary.resolve(f"{STATE_FOLDER}/invocations/{key}.log")
                        has_log = os.path.exists(log)
                        return (
                            runner._replace(log_path=log, render_log_line=render_event) if has_log else runner
                        )
        return runner


def _read_runners(connection: sqlite3.Connection, schema: Schema) -> list[Runner]:
    # A parallel runner works in a clone, and only its session names the project.
    sessions = {row[0]: row[1] for row in schema.select(connection, "parallel_sessions", "id project_path")}
    runners = []
    for key, status, folder, session, task_id, started, heartbeat, pid in schema.select(
        connection, "runners", _RUNNER_TEXTS, "pid"
    ):
        project = sessions.get(session) or folder
        runner = Runner(
            id=key,
            reported=RunnerState.IDLE if status == "idle" else RunnerState.RUNNING,
            project_path=Path(os.path.realpath(os.fsdecode(project.encode())))
            if project and "\0" not in project
            else None,
            task_id=task_id or None,
            pid=pid if pid > 0 else None,
            started_at=read_time(started),
            heartbeat_at=read_time(heartbeat),
            log_path=global_folder() / f"runners/logs/daemon-{pid}.log" if pid > 0 else None,
            step="" if status in ("idle", "running") else status,
            stale_after=_STALE_AFTER,
        )
        runners.append(runner)
    return runners


_LONGEST_INPUT = 200


def render_event(line: str) -> str:
    event = _parsed(line)
    if event is None:
        return line
    time = parse_time(event.get("ts"))
    clock = f"{time.astimezone():%H:%M:%S} " if time else ""
    match event.get("type"):
        case "output":
            return str(event.get("msg") or "").rstrip("\n")
        case "start":
            resumed = ", resumed" if event.get("mode") == "resume" else ""
            return (
                f"{clock}{event.get('role', 'call')} started: {event.get('model', 'unknown model')}{resumed}"
            )
        case "tool":
            given = event.get("input") or ""
            text = " ".join(map(str, given.values())) if isinstance(given, dict) else str(given)
            shown = shortened(" ".join(text.split()), _LONGEST_INPUT)
            return f"{clock}{event.get('cmd', 'tool')} {shown}".rstrip()
        case "complete":
            failure = "timed out" if event.get("timedOut") else f"failed with code {event.get('exitCode')}"
            duration = amount(event.get("duration"))
            took = f" after {span(duration / 1000)}" if duration else ""
            return f"{clock}{'finished' if event.get('success') else failure}{took}"
        case "error":
            return f"{clock}error: {event.get('error', '')}"
    return line


def _parsed(line: str) -> dict[str, Any] | None:
    # A long line reaches us cut short, nearly always inside a text.
    start = line.partition("\x1b")[0].rstrip("\\")
    for text in (line, f'{start}…"}}', f'{start}…"}}}}'):
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            continue
        return event if isinstance(event, dict) else None
    return None
