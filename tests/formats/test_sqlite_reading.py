"""Reading a steroids-cli project, whatever state its database is in."""

import os
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest

from benchmarks.sqlite_projects import write_project
from steroids_tui.formats.detection import open_format
from steroids_tui.formats.steroids_sqlite import database
from steroids_tui.formats.steroids_sqlite.live_log import render_event
from steroids_tui.model.changes import AddSection
from steroids_tui.model.errors import BrokenFile, Busy, NotPermitted, OutsideProject
from steroids_tui.model.tasks import ActorKind, Stage, Verdict
from steroids_tui.project import Project
from tests.formats.sqlite_project import IDS, RUNNER, build, move_on, run, spoil_one

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


@pytest.fixture
def root(tmp_path):
    build(tmp_path, NOW)
    return tmp_path


@pytest.fixture
def storage(root):
    with closing(open_format(root)) as opened:
        yield opened


def every_byte(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def changed(before, after):
    return {key for key, task in after.tasks.items() if task is not before.tasks.get(key)}


def test_the_status_alone_decides_the_stage(storage):
    snapshot = storage.load()
    assert list(snapshot.tasks) == list(IDS.values())
    stuck = {name for name, key in IDS.items() if snapshot.tasks[key].stage is Stage.STUCK}
    assert stuck == {"disputed", "rowless", "blocked"}
    (outlived,) = snapshot.disputes_of(IDS["outlived"])
    assert outlived.moves_task and not outlived.holds_task
    implied = snapshot.holding_dispute(IDS["rowless"])
    assert (implied.reason, implied.created_by) == ("The spec gives two different daily rates.", "model:opus")


def test_history_has_no_bookkeeping_and_agrees_with_the_task(storage):
    task = storage.load().tasks[IDS["done"]]
    history = storage.history(task)
    assert [entry.status for entry in history] == [
        "pending",
        "in_progress",
        "review",
        "merge_pending",
        "completed",
    ]
    assert [entry.actor.kind for entry in history[:3]] == [ActorKind.HUMAN, ActorKind.SYSTEM, ActorKind.MODEL]
    assert (task.version, task.last_verdict) == (5, history[-1].verdict) == (5, Verdict.APPROVED)


def test_says_what_a_task_waits_for(storage, root):
    def why(name):
        snapshot = storage.load()
        return storage.why_waiting(snapshot.tasks[IDS[name]], snapshot)

    assert why("waiting") == "Waiting for “Lend a book” (in_progress)."
    assert why("later") == "Waiting for section “Loans” (4 tasks left)."
    assert "Merge conflict in loans/queue.py" in why("blocked")
    run(root, "UPDATE tasks SET status = 'failed' WHERE id = ?", IDS["working"])
    assert "(failed)" in why("waiting")
    run(root, "UPDATE tasks SET status = 'partial' WHERE id = ?", IDS["working"])
    assert why("waiting") == ""
    run(root, "UPDATE tasks SET is_follow_up = 1 WHERE id = ?", IDS["waiting"])
    assert "2 other tasks" in why("waiting")
    run(root, "UPDATE sections SET skipped = 1")
    assert why("waiting") == "Runners pass over its section, “Loans”."


def test_calls_are_in_the_details_the_documents_and_the_usage(storage, root):
    snapshot = storage.load()
    task = snapshot.tasks[IDS["review"]]
    assert {one.label: one.value for one in storage.details(task, snapshot)} == {
        "Note": "Dates are in local time.",
        "Calls": "coder sonnet · 1m 23s · 10,500 tokens · $0.25\n"
        "reviewer opus · 1m 23s · 10,500 tokens · $0.25",
        "In all": "2 calls · 2m 46s · 21,000 tokens · $0.50",
    }
    assert storage.documents(task)[0].read() == "# Response\n\nIt is done.\n\n# Prompt\n\nDo it."
    for odd in ("{", "[1]", '{"inputTokens": "many", "totalCostUsd": NaN}'):
        run(root, "UPDATE task_invocations SET token_usage_json = ? WHERE id = 1", odd)
        with closing(open_format(root)) as fresh:
            assert [(one.model, one.tokens, one.cost) for one in fresh.usage()] == [("opus", 10_500, 0.25)]


def test_usage_follows_calls_that_begin_end_and_are_deleted(storage, root):
    spent = '{"inputTokens": 7}'
    for sql, *values in [
        ("SELECT 1",),
        ("INSERT INTO task_invocations (task_id, token_usage_json) VALUES (?, ?)", IDS["blocked"], spent),
        ("SELECT 1",),
        (
            "UPDATE task_invocations SET status = 'failed', token_usage_json = ? WHERE status = 'running'",
            spent,
        ),
        ("DELETE FROM task_invocations WHERE id = 1",),
        ("DELETE FROM task_invocations",),
    ]:
        run(root, sql, *values)
        with closing(open_format(root)) as fresh:
            assert Counter(storage.usage()) == Counter(fresh.usage()), sql


def test_a_pass_over_all_histories_is_read_in_batches(tmp_path, monkeypatch):
    write_project(tmp_path, 600)
    queries, read = [], database.Database.read
    monkeypatch.setattr(database.Database, "read", lambda *given: queries.append(1) or read(*given))
    with closing(open_format(tmp_path)) as storage:
        tasks = list(storage.load().tasks.values())
        in_order = [storage.history(task) for task in tasks]
        assert len(queries) < 50
        assert list(map(len, in_order)) == [task.version for task in tasks]
        assert [storage.history(task) for task in reversed(tasks)] == in_order[::-1]
        insertion = "INSERT INTO audit (task_id, to_status, actor, notes) VALUES (?, '', '', 'New')"
        run(tmp_path, insertion, tasks[0].id)
        assert storage.history(storage.load().tasks[tasks[0].id])[-1].notes == "New"
        assert storage.history(tasks[0]) == in_order[0]


def test_loading_reads_no_prompt_or_response(root, monkeypatch):
    columns, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda _, table, column, *rest: columns.add((table, column)) or 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    open_format(root).load()
    assert {column for table, column in columns if table == "task_invocations"} == {"id", "task_id", "status"}


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("UPDATE task_locks SET heartbeat_at = '2026-03-10 12:00:30'", []),
        ("DELETE FROM task_locks", ["working"]),
        ("UPDATE task_invocations SET status = 'failed' WHERE status = 'running'", ["working"]),
        ("DELETE FROM task_feedback", ["review"]),
        ("DELETE FROM task_dependencies", ["waiting"]),
        (f"DELETE FROM audit WHERE task_id = '{IDS['done']}'", ["done"]),
        (f"UPDATE tasks SET description = 'More.' WHERE id = '{IDS['next']}'", ["next"]),
        (f"INSERT INTO audit (task_id, to_status, actor) VALUES ('{IDS['next']}', 'pending', 'x')", ["next"]),
        ("UPDATE sections SET position = -position", []),
        ("ALTER TABLE tasks ADD COLUMN mood TEXT", []),
    ],
)
def test_a_reload_makes_only_the_changed_tasks_anew(storage, root, sql, names):
    stamp, before = storage.stamp(), storage.load()
    assert storage.stamp() == stamp
    run(root, sql)
    assert storage.stamp() != stamp
    after = storage.load()
    assert changed(before, after) == {IDS[name] for name in names}
    assert list(after.tasks.values()) == list(open_format(root).load().tasks.values())


def test_odd_rows_hide_nothing_else(storage, root):
    spoil_one(root)
    run(
        root,
        "UPDATE tasks SET title = CAST(x'4361ff' AS TEXT), status = 'In Progress' WHERE id = ?",
        IDS["next"],
    )
    run(root, "UPDATE tasks SET updated_at = '01/02/2026', status = 'odd' WHERE id = ?", IDS["waiting"])
    run(root, "UPDATE tasks SET title = x'4869', rejection_count = 'two' WHERE id = ?", IDS["done"])
    storage.load()
    key = move_on(root)
    snapshot = storage.load()
    assert len(snapshot.tasks) == len(IDS) - 1
    assert (snapshot.tasks[key].title, snapshot.tasks[IDS["done"]].title) == ("Ca\ufffd", "Hi")
    assert snapshot.tasks[IDS["waiting"]].stage is Stage.STUCK
    causes = " ".join(problem.cause for problem in snapshot.problems)
    assert len(snapshot.problems) == 2 and "has no title" in causes and "01/02/2026" in causes


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"Not a database at all. " * 50, "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:4096] + b"\xee" * (len(data) - 4096), "damaged"),
        (lambda data: b"", "no table tasks"),
    ],
)
def test_a_damaged_database_is_left_alone_until_it_is_mended(storage, root, damage, words):
    path = root / ".steroids/steroids.db"
    good, task = path.read_bytes(), storage.load().tasks[IDS["done"]]
    path.write_bytes(damage(good))
    stamp = storage.stamp()
    for attempt in (storage.load, lambda: Project(storage).apply(lambda _: [AddSection("New")])):
        with pytest.raises(BrokenFile, match=words):
            attempt()
    assert storage.stamp() == stamp
    assert not storage.history(task)
    storage.close()
    assert path.read_bytes() == damage(good)
    path.write_bytes(good)
    assert storage.stamp() != stamp and len(storage.load().tasks) == len(IDS)


@pytest.mark.parametrize("put", [os.replace, shutil.copyfile])
def test_a_restored_file_is_read_without_the_later_changes(storage, root, put, monkeypatch):
    monkeypatch.setattr(database, "QUIET_SPELL", 0)
    path, copy = root / ".steroids/steroids.db", root / "copy.db"
    shutil.copyfile(path, copy)
    storage.load()
    key = move_on(root)
    storage.stamp()
    assert storage.load().tasks[key].status == "in_progress"
    stamp = storage.stamp()
    put(copy, path)
    assert storage.stamp() != stamp
    assert storage.load().tasks[key].status == "pending"


def test_what_is_no_file_of_the_project_is_not_opened(storage, root, tmp_path_factory):
    path = root / ".steroids/steroids.db"
    elsewhere = path.rename(tmp_path_factory.mktemp("elsewhere") / "other.db")
    with pytest.raises(BrokenFile, match="does not exist"):
        storage.load()
    os.mkfifo(path)
    with pytest.raises(BrokenFile, match="not a regular file"):
        storage.load()
    path.unlink()
    path.symlink_to(elsewhere)
    with pytest.raises(OutsideProject):
        storage.load()


def test_looking_changes_nothing(root, home):
    before = every_byte(root), every_byte(home)
    with closing(open_format(root)) as storage:
        assert storage.load().tasks and storage.runners() and storage.usage()
    assert (every_byte(root), every_byte(home)) == before


@pytest.mark.parametrize("name", [".steroids", ".steroids/steroids.db"])
def test_a_read_only_project_is_read_and_gains_no_files(storage, root, name):
    before = every_byte(root)
    (root / name).chmod(0o555)
    assert len(storage.load().tasks) == len(IDS)
    with pytest.raises(NotPermitted, match="permission denied"):
        Project(storage).apply(lambda _: [AddSection("New")])
    assert every_byte(root) == before
    (root / name).chmod(0o755)
    assert len(Project(storage).apply(lambda _: [AddSection("New")]).snapshot.sections) == 4


def test_a_busy_database_can_be_read_and_a_change_waits_for_it(storage, root, monkeypatch):
    with closing(sqlite3.connect(root / ".steroids/steroids.db")) as other:
        other.execute("DELETE FROM task_locks")
        assert storage.load().tasks[IDS["working"]].lock
        with monkeypatch.context() as patch, pytest.raises(Busy, match="Nothing was changed"):
            patch.setattr(database, "PATIENCE", 0)
            Project(storage).apply(lambda _: [AddSection("New")])
        monkeypatch.setattr(database.time, "sleep", lambda _: other.commit())
        snapshot = Project(storage).apply(lambda _: [AddSection("New")]).snapshot
    assert len(snapshot.sections) == 4 and not snapshot.tasks[IDS["working"]].lock


def test_a_runner_shows_its_call_and_else_its_daemon_log(storage, root, home):
    (runner,) = storage.runners()
    assert (runner.id, runner.role, runner.project_path) == (RUNNER, "coder", root)
    assert list(map(runner.render_log_line, runner.log_path.read_text().splitlines())) == [
        "11:56:00 coder started: sonnet",
        "A member may hold five books.\nAdding that check.",
        "11:56:40 Edit loans/desk.py",
    ]
    with subprocess.Popen(["true"]) as ended:
        run(root, "UPDATE task_invocations SET status = 'completed'")
    run(home, "INSERT INTO parallel_sessions VALUES ('p', ?, 'running')", str(root))
    run(home, "UPDATE runners SET pid = ?, project_path = '/a/clone', parallel_session_id = 'p'", ended.pid)
    (runner,) = storage.runners()
    assert (runner.is_gone, runner.project_path, runner.render_log_line) == (True, root, None)
    assert runner.log_path == home / f".steroids/runners/logs/daemon-{ended.pid}.log"


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('{"type":"complete","success":false,"timedOut":true,"duration":61000}', "timed out after 1m 01s"),
        ('{"type":"error","error":"no credit"}', "error: no credit"),
        ('{"type":"output","msg":"cut sho\x1b[0m… (the line goes on)', "cut sho…"),
        ("plain words", "plain words"),
        ("[1]", "[1]"),
    ],
)
def test_log_events_become_lines(line, shown):
    assert render_event(line) == shown


def test_programs_still_find_the_dependencies_among_the_details(root):
    with closing(Project.open(root)) as project:
        snapshot = project.load()
        for name, label, other in (("waiting", "Depends on", "working"), ("working", "Needed by", "waiting")):
            task, linked = (snapshot.tasks[IDS[key]] for key in (name, other))
            details = {one.label: one.value for one in project.details(task, snapshot, with_unshown=True)}
            assert details[label] == f"{linked.title} ({linked.status})"
            assert label not in [one.label for one in project.details(task, snapshot)]
