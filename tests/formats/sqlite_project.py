"""A steroids-cli project, written row by row as that tool would: the software of a lending library."""

import json
import os
import sqlite3
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from benchmarks.sqlite_projects import EARLY_TABLES, LATER_CHANGES, insert, stamp
from steroids_tui.model.times import format_time

CODER, REVIEWER = "model:sonnet", "model:opus"
RUNNER = "7c1e90aa-5b1d-4c0e-9a55-0d3f6b2a8e41"
SECTIONS = {"s-members": "Members", "s-loans": "Loans", "s-reports": "Reports"}
_BEGUN = ("in_progress", "review")
# By a short name: the section, the title, and the statuses that it went through after pending.
_TASKS = {
    "done": ("s-members", "Register a member", (*_BEGUN, "merge_pending", "completed")),
    "skipped": ("s-members", "Print membership cards", ("skipped",)),
    "review": ("s-members", "Renew a membership", (*_BEGUN, *_BEGUN)),
    "disputed": ("s-members", "Merge duplicate members", (*_BEGUN, "disputed")),
    "working": ("s-loans", "Lend a book", ("in_progress",)),
    "rowless": ("s-loans", "Charge overdue fines", (*_BEGUN, "disputed")),
    "blocked": ("s-loans", "Reserve a title", ("in_progress", "blocked_conflict")),
    "waiting": ("s-loans", "Return a book", ()),
    "outlived": ("s-loans", "Remind by email", (*_BEGUN, "disputed", "pending")),
    "next": ("s-loans", "Extend a loan", ()),
    "later": ("s-reports", "Most borrowed titles", ()),
}
IDS = {name: f"{0xA1B2C300 + 0x01010101 * n:08x}-0000-4000-8000-{n:012}" for n, name in enumerate(_TASKS)}
_NOTES = {
    ("review", "in_progress"): "A lapsed member must be charged from today, not from the old end date.",
    ("review", "disputed"): "DECISION: DISPUTE\nThe spec gives two different daily rates.",
    ("pending", "skipped"): "The printer's own software does this.",
}
_MACHINE_TABLES = """
CREATE TABLE IF NOT EXISTS runners (id TEXT PRIMARY KEY, status TEXT, pid INTEGER, project_path TEXT,
    current_task_id TEXT, started_at TEXT, heartbeat_at TEXT, section_id TEXT, parallel_session_id TEXT);
CREATE TABLE IF NOT EXISTS parallel_sessions (id TEXT PRIMARY KEY, project_path TEXT, status TEXT);
CREATE TABLE IF NOT EXISTS workstreams (id TEXT PRIMARY KEY, session_id TEXT, clone_path TEXT,
    runner_id TEXT);
CREATE TABLE IF NOT EXISTS workspace_pool_slots (id INTEGER PRIMARY KEY, project_id TEXT, slot_path TEXT,
    task_id TEXT, base_branch TEXT);
CREATE TABLE IF NOT EXISTS provider_backoffs (provider TEXT PRIMARY KEY, backoff_until_ms INTEGER,
    reason TEXT, reason_type TEXT, updated_at INTEGER);
CREATE TABLE IF NOT EXISTS projects (path TEXT PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS activity_log (id INTEGER PRIMARY KEY, project_path TEXT, runner_id TEXT,
    task_id TEXT, task_title TEXT, section_name TEXT, final_status TEXT, created_at TEXT);
"""


@contextmanager
def connected(folder):
    """To the database under a project's root or a home folder, as another program."""
    (folder / ".steroids").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / ".steroids/steroids.db")) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.row_factory = sqlite3.Row
        with database:
            yield database


def run(folder, sql, *values):
    with connected(folder) as database:
        return [dict(row) for row in database.execute(sql, values)]


def build(root, now, *, early=False):
    """`early` gives the first release's tables, with what fits into them."""
    with connected(root) as database:
        database.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN; {EARLY_TABLES}{'' if early else LATER_CHANGES}"
        )
        for position, (key, name) in enumerate(SECTIONS.items()):
            insert(
                database,
                "sections",
                id=key,
                name=name,
                position=position,
                created_at=stamp(now - timedelta(2)),
            )
        for number, name in enumerate(_TASKS):
            _add_task(database, name, now - timedelta(minutes=600 - 45 * number))
        for number, name in enumerate(("disputed", "outlived")):
            _add_dispute(database, f"d{number}5e7f21-0000-4000-8000-000000000000", name, now)
        since, until = stamp(now - timedelta(minutes=4)), format_time(now + timedelta(minutes=56))
        insert(
            database,
            "task_locks",
            task_id=IDS["working"],
            runner_id=RUNNER,
            acquired_at=since,
            expires_at=until,
        )
        if not early:
            _add_later_rows(database, now)
    _write_files(root, now)
    _add_runner(root, now)


def move_on(root):
    now = stamp(datetime.now(UTC))
    with connected(root) as database:
        key = IDS["next"]
        (before,) = database.execute("SELECT status FROM tasks WHERE id = ?", [key]).fetchone()
        after = "review" if before == "in_progress" else "in_progress"
        database.execute("UPDATE tasks SET status = ?, updated_at = ? WHERE id = ?", [after, now, key])
        insert(database, "audit", task_id=key, from_status=before, to_status=after, actor="orchestrator")
    return key


def spoil_one(root):
    run(root, "UPDATE tasks SET title = '' WHERE id = ?", IDS["later"])


def add_entry(root, name, before, after, **fields):
    """Moves a task as a runner does, which signs for the coder and the reviewer alike."""
    with connected(root) as database:
        database.execute("UPDATE tasks SET status = ? WHERE id = ?", [after, IDS[name]])
        move = {"task_id": IDS[name], "from_status": before, "to_status": after, "actor": "orchestrator"}
        insert(database, "audit", **move | fields)


def add_call(root, name, role, **fields):
    """With no `runner_id`, it is a call of `steroids loop`."""
    with connected(root) as database:
        call = {"task_id": IDS[name], "role": role, "provider": "claude", "model": "sonnet"}
        insert(database, "task_invocations", **call | fields)


def install_stand_in(bin_folder):
    """The folder must lie outside the project."""
    bin_folder.mkdir(exist_ok=True)
    program, source = bin_folder / "steroids", Path(__file__).with_name("steroids_stand_in.py")
    program.write_text(f"#!{sys.executable} -IS\n{source.read_text()}")
    program.chmod(0o755)
    return program


def _add_task(database, name, created):
    section, title, later = _TASKS[name]
    moves = list(pairwise((None, "pending", *later)))
    insert(
        database,
        "tasks",
        id=IDS[name],
        title=title,
        status=moves[-1][1],
        section_id=section,
        source_file=f"SPEC.md#{title.lower().replace(' ', '-')}",
        rejection_count=moves.count(("review", "in_progress")),
        created_at=stamp(created),
        updated_at=stamp(created + timedelta(minutes=9 * (len(moves) - 1))),
    )
    for step, (before, after) in enumerate(moves):
        by_status = {"review": REVIEWER, "in_progress": CODER}.get(before, "orchestrator")
        insert(
            database,
            "audit",
            task_id=IDS[name],
            from_status=before,
            to_status=after,
            actor="human:cli" if before is None or after == "skipped" else by_status,
            notes=_NOTES.get((before, after)) if name == "rowless" or after != "disputed" else None,
            created_at=stamp(created + timedelta(minutes=9 * step)),
        )


def _add_dispute(database, key, name, now):
    position = {"disputed": "Matching on email alone is enough.", "outlived": "One reminder a week will do."}
    insert(
        database,
        "disputes",
        id=key,
        task_id=IDS[name],
        type="major",
        reason="specification",
        coder_position=position[name],
        created_by=CODER,
        created_at=stamp(now - timedelta(hours=3)),
    )


def _add_later_rows(database, now):
    database.execute("UPDATE sections SET priority = 10 WHERE id = 's-loans'")
    reason = "Merge conflict in loans/queue.py"
    database.execute(
        "UPDATE tasks SET blocked_reason = ?, conflict_count = 2 WHERE id = ?", [reason, IDS["blocked"]]
    )
    insert(database, "section_dependencies", id="sd", section_id="s-reports", depends_on_section_id="s-loans")
    insert(database, "task_dependencies", id="td", task_id=IDS["waiting"], depends_on_task_id=IDS["working"])
    insert(database, "task_feedback", id="note", task_id=IDS["review"], feedback="Dates are in local time.")
    for category in ("approval_effects_pending", "approval_effect_step_applied", "approval_effects_applied"):
        move = {
            "from_status": "completed",
            "to_status": "completed",
            "created_at": stamp(now - timedelta(hours=9)),
        }
        insert(database, "audit", task_id=IDS["done"], actor="orchestrator", category=category, **move)
    usage = json.dumps({"inputTokens": 9000, "outputTokens": 1500, "totalCostUsd": 0.25})
    finished = {"response": "It is done.", "duration_ms": 83_000, "success": 1, "token_usage_json": usage}
    for name, role, fields in (
        ("review", "coder", finished),
        ("review", "reviewer", finished),
        ("working", "coder", {"status": "running", "runner_id": RUNNER}),
    ):
        call = {"role": role, "provider": "claude", "model": "sonnet" if role == "coder" else "opus"}
        when = stamp(now - timedelta(minutes=4 if name == "working" else 480))
        insert(
            database,
            "task_invocations",
            task_id=IDS[name],
            prompt="Do it.",
            created_at=when,
            **call,
            **fields,
        )


def _write_files(root, now):
    parts = (
        f"## {title}\n\nA librarian can do this at the desk, in one step.\n"
        for _, title, _ in _TASKS.values()
    )
    (root / "SPEC.md").write_text("\n".join(parts))
    events = [
        {"type": "start", "role": "coder", "provider": "claude", "model": "sonnet", "mode": "fresh"},
        {"type": "output", "stream": "stdout", "msg": "A member may hold five books.\nAdding that check.\n"},
        {"type": "tool", "cmd": "Edit", "input": {"file_path": "loans/desk.py"}},
    ]
    start = int(now.timestamp() * 1000) - 240_000
    (root / ".steroids/invocations").mkdir()
    lines = (json.dumps({"ts": start + 20_000 * step, **event}) for step, event in enumerate(events))
    (root / ".steroids/invocations/3.log").write_text("\n".join(lines) + "\n")


def _add_runner(root, now):
    """It has no pid: a process that began after a made-up heartbeat would count as another program."""
    with connected(Path.home()) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_MACHINE_TABLES}")
        database.execute("DELETE FROM runners WHERE id = ?", [RUNNER])
        path = os.path.realpath(root)
        times = {
            "started_at": stamp(now - timedelta(hours=9)),
            "heartbeat_at": stamp(now - timedelta(seconds=12)),
        }
        insert(
            database,
            "runners",
            id=RUNNER,
            status="running",
            project_path=path,
            current_task_id=IDS["working"],
            **times,
        )
        database.execute("INSERT OR REPLACE INTO projects VALUES (?, ?)", [path, root.name])
