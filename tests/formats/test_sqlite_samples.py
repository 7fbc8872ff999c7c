"""Against projects that steroids-cli itself made, and the rows that its commands wrote."""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchmarks.sqlite_projects import insert, stamp
from steroids_tui.formats.steroids_sqlite.details import awaited_sections
from steroids_tui.model import changes
from steroids_tui.model.disputes import Decision
from steroids_tui.model.errors import WrongState
from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.project import Project
from tests.formats.sqlite_project import connected, run

SAMPLES = Path(os.environ.get("STEROIDS_TUI_SAMPLES", "/nonexistent")) / "steroids-sqlite"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="STEROIDS_TUI_SAMPLES is not set")

NOT_OFFERED = {
    "section priority",
    "section dependency",
    "task dependency",
    "add task with anchor and dependency",
    "add feedback task",
    "reset",
}


def expected(sample, name):
    content = json.loads((SAMPLES / sample / f"expected/{name}.json").read_text())
    return content["data"][name.partition("-")[0]] if isinstance(content, dict) else content


def writes():
    samples = ("current", "early") if SAMPLES.is_dir() else ()
    return [
        pytest.param(sample, write, id=f"{sample}: {write['label']}")
        for sample in samples
        for write in expected(sample, "writes")
        if write["label"] not in NOT_OFFERED
    ]


@pytest.fixture
def root(sample, tmp_path, home):
    shutil.copytree(SAMPLES / sample / "home", home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copytree(SAMPLES / sample / "project", tmp_path / "shop", copy_function=shutil.copyfile)
    for folder in (home, tmp_path / "shop"):
        (folder / ".steroids").chmod(0o755)
    return tmp_path / "shop"


@pytest.mark.parametrize("sample", ["current", "early"])
def test_reads_what_steroids_cli_lists(sample, root):
    project = Project.open(root)
    snapshot = project.load()
    assert not snapshot.problems
    fields = ("title", "status", "section_id", "source_file", "description", "blocked_reason")
    assert {
        task.id: (
            *(getattr(task, name) or None for name in fields),
            task.rejections,
            stamp(task.created_at),
            stamp(task.changed_at),
        )
        for task in snapshot.tasks.values()
    } == {
        row["id"]: (*map(row.get, fields), row["rejection_count"], row["created_at"], row["updated_at"])
        for row in expected(sample, "tasks-list")
    }
    assert [
        (
            one.id,
            one.name,
            len(snapshot.tasks_in(one.id)),
            [other.id for other, _ in awaited_sections(one, snapshot)],
        )
        for one in snapshot.sections.values()
    ] == [
        (
            row["id"],
            row["name"],
            row["task_count"],
            [other["id"] for other in row.get("pending_dependencies", ())],
        )
        for row in expected(sample, "sections-list")
    ]
    fields = ("task_id", "type", "status", "reason", "coder_position", "reviewer_position", "resolution")
    fields += ("resolution_notes", "created_by", "resolved_by")
    recorded = {key: one for key, one in snapshot.disputes.items() if one.stored}
    assert {key: [getattr(one, name) or None for name in fields] for key, one in recorded.items()} == {
        row["id"]: [row[name] for name in fields] for row in expected(sample, "dispute-list-all")
    }
    assert {key for key, one in recorded.items() if one.is_open} == {
        row["id"] for row in expected(sample, "dispute-list")
    }
    for task in snapshot.tasks.values():
        history = project.history(task)
        assert (len(history), history[-1].actor) == (task.version, task.last_entry_by)
        assert not any("approval_effects" in entry.notes for entry in history)
        assert task.disputed <= (snapshot.holding_dispute(task.id) is not None)


@pytest.mark.parametrize("sample", ["current"])
def test_reads_the_calls_and_the_runner(sample, root, home):
    run(home, "UPDATE runners SET project_path = ?", str(root))
    project = Project.open(root)
    (implied,) = (one for one in project.load().disputes.values() if not one.stored)
    assert implied.reason == "The spec asks for both exact and fuzzy matching on the same field."
    prices = run(root, "SELECT token_usage_json ->> 'totalCostUsd' cost FROM task_invocations WHERE success")
    assert [one.cost for one in project.usage()] == [row["cost"] for row in prices]
    (runner,) = project.runners()
    assert (runner.role, runner.is_gone, runner.log_path.name) == ("coder", True, "7.log")
    assert (
        runner.render_log_line(runner.log_path.read_text().splitlines()[-1]) == "05:22:11 Edit src/search.js"
    )


@pytest.mark.parametrize(("sample", "write"), writes())
def test_writes_the_rows_that_steroids_cli_writes(sample, write, root, home):
    wanted = [one for one in write["changes"] if not one.get("row", {}).get("category")]
    _wind_back(root, wanted)
    options = _options(write["argv"])
    model = options.get("--model")
    times = [one["row"]["created_at"] for one in wanted if "created_at" in one.get("row", ())]
    now = datetime.fromisoformat(f"{times[0]}Z") if times else datetime.now(UTC)
    actor = Actor(ActorKind.MODEL, model) if model else Actor(ActorKind.HUMAN, "cli")
    project = Project.open(root, actor=actor, clock=lambda: now)
    before = _rows(root, home)

    def perform():
        for step in _steps(write["argv"], options):
            project.apply(lambda snapshot, step=step: [step(snapshot)])

    if write["exit"]:
        with pytest.raises(WrongState):
            perform()
    else:
        perform()
    assert _differences(before, _rows(root, home)) == _as_differences(wanted, root)


def _options(argv):
    words = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return {word: after for word, after in zip(words, [*words[1:], ""], strict=True) if word.startswith("--")}


def _steps(argv, options):
    name, notes = argv[2], options.get("--notes", "")

    def on_task(kind, *arguments, **fields):
        return lambda snapshot: kind(name, snapshot.tasks[name].revision, *arguments, **fields)

    def resolve(snapshot):
        dispute = snapshot.disputes[name]
        revision = snapshot.tasks[dispute.task_id].revision
        return changes.ResolveDispute(
            name, dispute.revision, revision, Decision(options["--decision"]), notes
        )

    side = "reviewer_position" if options.get("--type") == "reviewer" else "coder_position"
    update = {
        "--reset-rejections": on_task(changes.ResetRejections),
        "--status": on_task(changes.SetStatus, options.get("--status"), notes),
        "--title": on_task(changes.EditTask, values={"title": options.get("--title")}),
    }
    return {
        "sections add": [lambda _: changes.AddSection(name)],
        "tasks add": [
            lambda _: changes.AddTask(name, options["--section"], {"source_file": options["--source"]})
        ],
        "tasks update": [step for option, step in update.items() if option in options],
        "tasks approve": [on_task(changes.Approve, notes)],
        "tasks reject": [on_task(changes.Reject, notes)],
        "tasks skip": [on_task(changes.Skip, notes, partly="--partial" in options)],
        "dispute create": [
            on_task(
                changes.OpenDispute,
                options.get("--reason"),
                options.get("--type"),
                **{side: options.get("--position")},
            )
        ],
        "dispute log": [on_task(changes.OpenDispute, notes, "minor")],
        "dispute resolve": [resolve],
        "locks release": [lambda snapshot: changes.ReleaseLock(name, snapshot.tasks[name].lock.runner_id)],
    }[" ".join(argv[:2])]


def _wind_back(root, wanted):
    """The sample is the state after all the commands. This puts back what one of them found."""
    with connected(root) as database:
        database.execute("DELETE FROM section_locks")
        for change in wanted:
            table, row = change["table"], change.get("before") or change["row"]
            if change["op"] != "insert":
                if table == "tasks":
                    database.execute("DELETE FROM task_locks WHERE task_id = ?", [row["id"]])
                key = next(iter(row))
                database.execute(f"DELETE FROM {table} WHERE {key} = ?", [row[key]])
                insert(database, table, **row)
            elif table == "sections":
                database.execute("DELETE FROM sections WHERE position >= ?", [row["position"]])
            elif table == "disputes":
                database.execute("DELETE FROM disputes WHERE task_id = ?", [row["task_id"]])


def _rows(root, home):
    rows = {}
    for prefix, folder in (("", root), ("global.", home)):
        with connected(folder) as database:
            for (table,) in database.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                for row in (
                    database.execute(f"SELECT rowid, * FROM {table}") if table != "sqlite_sequence" else ()
                ):
                    rows[prefix + table, row[0]] = dict(zip(row.keys()[1:], row[1:], strict=True))
    return rows


def _new(table, row):
    """Without the ids, which are chosen afresh."""
    is_creation = table == "audit" and row["from_status"] is None
    return {
        name: value for name, value in row.items() if name != "id" and not (is_creation and name == "task_id")
    }


def _differences(before, after):
    found = [("delete", key[0], row) for key, row in before.items() if key not in after]
    for key, row in after.items():
        if key not in before:
            found.append(("insert", key[0], _new(key[0], row)))
        elif row != before[key]:
            found.append(("update", key[0], row))
    return sorted(found, key=lambda one: one[:2])


def _as_differences(wanted, root):
    found = []
    for change in wanted:
        operation, table = change["op"], change["table"]
        row = change["before"] | change["set"] if operation == "update" else change["row"]
        row = row | {"project_path": str(root)} if "project_path" in row else row
        found.append((operation, table, _new(table, row) if operation == "insert" else row))
    return sorted(found, key=lambda one: one[:2])
