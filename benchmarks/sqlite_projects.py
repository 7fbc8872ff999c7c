"""steroids-cli projects of any size, with the same tasks and history as the JSON ones."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import projects

_NOW = "TEXT NOT NULL DEFAULT (datetime('now'))"
_TASK = "TEXT NOT NULL REFERENCES tasks(id)"
_SECTION = "TEXT NOT NULL REFERENCES sections(id)"
_COUNT = "INTEGER NOT NULL DEFAULT 0"
EARLY_TABLES = f"""
CREATE TABLE sections (id TEXT PRIMARY KEY, name TEXT NOT NULL, position INTEGER NOT NULL, created_at {_NOW});
CREATE TABLE tasks (id TEXT PRIMARY KEY, title TEXT NOT NULL, status TEXT NOT NULL, source_file TEXT,
    section_id TEXT REFERENCES sections(id), rejection_count {_COUNT}, created_at {_NOW}, updated_at {_NOW});
CREATE TABLE audit (id INTEGER PRIMARY KEY AUTOINCREMENT, task_id {_TASK}, from_status TEXT,
    to_status TEXT NOT NULL, actor TEXT NOT NULL, notes TEXT, created_at {_NOW});
CREATE INDEX audit_by_task ON audit(task_id);
CREATE TABLE disputes (id TEXT PRIMARY KEY, task_id {_TASK}, type TEXT NOT NULL, reason TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open', coder_position TEXT, reviewer_position TEXT, resolution TEXT,
    resolution_notes TEXT, created_by TEXT NOT NULL, resolved_by TEXT, created_at {_NOW}, resolved_at TEXT);
CREATE TABLE task_locks (task_id {_TASK} PRIMARY KEY, runner_id TEXT NOT NULL, acquired_at {_NOW},
    expires_at TEXT NOT NULL, heartbeat_at {_NOW});
CREATE TABLE section_locks (section_id {_SECTION} PRIMARY KEY, runner_id TEXT NOT NULL, acquired_at {_NOW},
    expires_at TEXT NOT NULL);
"""
_LATER_COLUMNS = {
    "sections": ["priority INTEGER DEFAULT 50", "skipped INTEGER DEFAULT 0"],
    "audit": ["actor_type TEXT DEFAULT 'human'", "category TEXT", "commit_sha TEXT"],
    "tasks": [
        *(
            f"{name} TEXT"
            for name in ("description", "blocked_reason", "last_failure_at", "merge_phase", "approved_sha")
        ),
        *(f"{name}_count {_COUNT}" for name in ("failure", "merge_failure", "conflict")),
        f"rebase_attempts {_COUNT}",
        f"is_follow_up {_COUNT}",
    ],
}
LATER_CHANGES = (
    "".join(
        f"ALTER TABLE {table} ADD {column};"
        for table, columns in _LATER_COLUMNS.items()
        for column in columns
    )
    + f"""
CREATE TABLE section_dependencies (id TEXT PRIMARY KEY, section_id {_SECTION},
    depends_on_section_id {_SECTION});
CREATE TABLE task_dependencies (id TEXT PRIMARY KEY, task_id {_TASK} ON DELETE CASCADE,
    depends_on_task_id {_TASK} ON DELETE CASCADE);
CREATE TABLE task_feedback (id TEXT PRIMARY KEY, task_id {_TASK} ON DELETE CASCADE, feedback TEXT NOT NULL,
    source TEXT NOT NULL DEFAULT 'user', created_by TEXT, created_at {_NOW});
CREATE TABLE task_invocations (id INTEGER PRIMARY KEY AUTOINCREMENT, task_id {_TASK}, role TEXT,
    provider TEXT, model TEXT, prompt TEXT, response TEXT, error TEXT, status TEXT DEFAULT 'completed',
    duration_ms {_COUNT}, success {_COUNT}, timed_out {_COUNT},
    token_usage_json TEXT, runner_id TEXT, last_activity_at_ms INTEGER, created_at {_NOW});
CREATE TABLE incidents (id TEXT PRIMARY KEY, task_id TEXT REFERENCES tasks(id), runner_id TEXT,
    failure_mode TEXT NOT NULL, detected_at {_NOW}, resolved_at TEXT, details TEXT);
CREATE INDEX calls_by_task ON task_invocations(task_id, status);
"""
)
_EFFECTS = ("approval_effects_pending", *["approval_effect_step_applied"] * 3, "approval_effects_applied")
_USAGE = json.dumps({"inputTokens": 8000, "outputTokens": 900, "totalCostUsd": 0.05})


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def insert(database: sqlite3.Connection, table: str, **values: object) -> None:
    marks = ", ".join("?" * len(values))
    database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()])


def write_project(root: Path, count: int) -> None:
    """A completed task also has its five rows of approval effects, and each that was begun has a call."""
    with TemporaryDirectory() as scratch:
        document = json.loads(projects.write_project(Path(scratch), count).read_text())
        (root / ".steroids").mkdir(parents=True)
        (root / "SPEC.md").write_text(Path(scratch, "SPEC.md").read_text())
    with closing(sqlite3.connect(root / ".steroids/steroids.db")) as database, database:
        database.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {EARLY_TABLES}{LATER_CHANGES}")
        for position, section in enumerate(document["sections"]):
            insert(database, "sections", id=section["id"], name=section["name"], position=position)
        for task in document["tasks"]:
            _add(database, task)


def _add(database: sqlite3.Connection, task: dict[str, Any]) -> None:
    key, status = task["id"], task["status"]
    times = [
        stamp(datetime.fromisoformat(text))
        for text in (task["createdAt"], *(one["timestamp"] for one in task["audit"]))
    ]
    place = {"section_id": task["sectionId"], "source_file": task["sourceFile"]}
    insert(
        database,
        "tasks",
        id=key,
        title=task["title"],
        status=status,
        created_at=times[0],
        updated_at=times[-1],
        **place,
    )
    insert(database, "audit", task_id=key, to_status="pending", actor="human:cli", created_at=times[0])
    for entry, time in zip(task["audit"], times[1:], strict=True):
        move = {"from_status": entry["previousStatus"], "to_status": entry["status"], "created_at": time}
        notes = entry.get("approval", {}).get("notes")
        insert(database, "audit", task_id=key, actor=f"model:{entry['actor']['model']}", notes=notes, **move)
    for category in _EFFECTS if status == "completed" else ():
        move = {"from_status": status, "to_status": status, "created_at": times[-1]}
        insert(database, "audit", task_id=key, actor="orchestrator", category=category, **move)
    if task["audit"]:
        call = {
            "role": "coder",
            "model": "coder",
            "prompt": "Do the task. " * 400,
            "token_usage_json": _USAGE,
        }
        insert(
            database,
            "task_invocations",
            task_id=key,
            success=1,
            duration_ms=60_000,
            created_at=times[1],
            **call,
        )
