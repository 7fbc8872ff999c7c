import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.rover_projects import write_project
from steroids_tui.formats.detection import formats_in
from steroids_tui.formats.rover import task_index
from steroids_tui.formats.rover.event_log import render_log_line
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.text import without_colours
from steroids_tui.model.times import format_time
from steroids_tui.project import Project
from steroids_tui.services.trust import grant
from tests.formats.rover_project import (
    build,
    edit_json,
    move_on,
    spoil_one,
    store_of,
    task_folder,
    write_json,
    write_task,
)
from tests.repository import Repository

NOW = datetime(2026, 5, 4, 12, tzinfo=UTC)


@pytest.fixture
def root(files):
    build(files.root, NOW)
    return files.root


def details(project, task_id):
    snapshot = project.load()
    return {one.label: one.value for one in project.details(snapshot.tasks[task_id], snapshot)}


def test_the_status_is_derived_as_rover_does(files):
    cases = [
        ("IN_PROGRESS", ["completed"], "completed"),
        ("PUSHED", ["completed"], "pushed"),
        ("MERGED", ["completed", "running"], "iterating"),
        ("MERGED", ["failed"], "failed"),
        ("NEW", ["initializing"], "in_progress"),
        ("NEW", ["installing"], "in_progress"),
        ("ITERATING", ["completed", None], "iterating"),
        ("ITERATING", [*["failed"] * 9, "completed"], "completed"),
        ("running", [], "in_progress"),
        ("Completed", [], "completed"),
        ("PAUSED", [], "new"),
    ]
    for number, (stored, states, _) in enumerate(cases, 1):
        write_task(files.root, number, "A task", stored, NOW, states)
    project = Project.open(files.root)
    assert [task.status for task in project.load().tasks.values()] == [status for *_, status in cases]

    (task_folder(files.root, 1) / "iterations/1/iteration.json").unlink()
    edit_json(task_folder(files.root, 11) / "description.json", version="1.6")
    tasks = project.load().tasks
    assert tasks["1"].status == "in_progress"
    assert (tasks["11"].status, tasks["11"].stage) == ("paused", "stuck")


def test_a_restart_hides_the_old_failure_and_an_old_stop_is_not_running(root):
    edit_json(
        task_folder(root, 4) / "description.json",
        status="IN_PROGRESS",
        error="Old",
        restartCount=1,
        lastRestartAt=format_time(NOW),
    )
    shutil.rmtree(task_folder(root, 9) / "iterations")
    edit_json(task_folder(root, 9) / "description.json", executionStatus="cancelled")
    project = Project.open(root)
    snapshot = project.load()

    assert snapshot.tasks["4"].status == "in_progress"
    assert "Error" not in details(project, "4")
    assert [one.heading or one.status for one in project.history(snapshot.tasks["4"])][-2:] == [
        "failed",
        "Restarted",
    ]
    assert [(one.task_id, one.step) for one in project.runners()] == [
        ("4", "Starting"),
        ("5", "Implementation"),
    ]
    assert "It was stopped" in project.why_waiting(snapshot.tasks["9"], snapshot)


def test_history_details_documents_and_cost(root):
    project = Project.open(root)
    task = project.load().tasks["3"]
    documents = project.documents(task)

    assert [(one.heading or one.status, one.verdict, one.notes) for one in project.history(task)] == [
        ("Created", None, ""),
        ("Iteration 1", None, ""),
        ("completed", None, ""),
        ("Iteration 2", "rejected", "Handle an empty result as well."),
        ("completed", None, ""),
    ]
    assert details(project, "3") == {
        "Agent": "claude",
        "Workflow": "swe",
        "Branch": "rover/task-3-k3v9, from main",
        "Iterations": "2",
        "Duration": "20m 00s",
        "Cost": "$0.50 · 18,000 tokens",
        "Container": "03c0ffee03c0",
        "Input audience": "harbour staff",
    }
    failure = {"Error": "The feed refused the key", "Failed step": "Implementation", "Exit code": "1"}
    assert details(project, "4").items() >= failure.items()
    assert details(project, "5")["Cost in the log"] == "$0.10 · 3,600 tokens"
    assert [one.title for one in documents if one.is_inline] == [
        "Iteration 2 · summary.md",
        "Iteration 2 · plan.md",
    ]
    assert "Round 2 is done" in documents[0].read()
    assert "05:22:00 Context Analysis is done  2m 00s · 1,800 tokens · $0.05" in documents[-1].read()
    assert sum(one.cost for one in project.usage()) == 8 * 0.25


def test_running_iterations_are_runners_and_are_flagged_when_silent(root):
    project = Project.open(root)
    working, silent = project.runners()

    assert (working.task_id, working.step, working.progress) == ("5", "Implementation", 40)
    assert working.log_path == store_of(root) / "logs/tasks/5/iterations/2/rover.jsonl"
    assert working.state(NOW, timedelta(seconds=1)) is RunnerState.RUNNING
    assert silent.state(NOW, timedelta(days=1)) is RunnerState.SILENT
    move_on(root)
    assert project.runners() == [silent]


def test_a_log_line_is_rendered_without_obeying_it():
    event = {"level": "error", "message": "Broke\x1b]0;title\x07", "error": "two\nlines", "cost": "much"}
    assert "\x1b" not in (shown := without_colours(render_log_line(json.dumps(event))))
    assert shown.endswith(": two\nlines")
    assert render_log_line('{"timestamp": "2026-') == '{"timestamp": "2026-'
    assert render_log_line("── the log was rotated ──") == "── the log was rotated ──"


def test_both_places_are_listed_and_the_central_task_wins(root, home):
    write_task(root, 3, "Old twin", "NEW", NOW, [])
    write_task(root, 10, "Old only", "NEW", NOW, [])
    (root / ".rover/tasks/11").mkdir()
    write_json(root / ".rover/tasks/notes/description.json", {"title": "No task"})
    snapshot = Project.open(root).load()

    assert list(snapshot.tasks) == ["1", "2", "3", "4", "5", "6", "7", "9", "10", "12"]
    assert (snapshot.tasks["3"].title, snapshot.problems) == ("Export the harbour log as CSV", ())
    (home / ".rover/tasks").mkdir()
    assert formats_in(home) == []


def test_the_store_is_found_from_a_linked_worktree_and_with_a_broken_registry(root, home, tmp_path):
    shutil.rmtree(root / ".rover")
    repository = Repository(root)
    repository.commit("Start")
    repository.git("worktree", "add", "-q", str(tmp_path / "linked"))
    (tmp_path / "pretender").mkdir()
    shutil.copy(tmp_path / "linked/.git", tmp_path / "pretender")
    assert len(Project.open(tmp_path / "linked").load().tasks) == 9
    assert formats_in(tmp_path / "pretender") == []

    (home / ".rover/config/rover.json").write_text('{"projects": [')
    snapshot = Project.open(root).load()
    assert len(snapshot.tasks) == 9
    assert [problem.cause for problem in snapshot.problems] == ["not valid JSON: the file ends too early"]


def test_a_broken_file_keeps_its_last_good_value_and_hides_nothing(root):
    project = Project.open(root)
    before = project.load()
    spoil_one(root)
    (task_folder(root, 6) / "iterations/1/status.json").write_text("")
    broken, afresh = project.load(), Project.open(root).load()

    assert all(task is before.tasks[key] for key, task in broken.tasks.items())
    assert list(broken.tasks) == list(before.tasks)
    assert [(one.path.name, one.line) for one in broken.problems] == [
        ("status.json", None),
        ("description.json", 3),
    ]
    assert (len(afresh.tasks), afresh.tasks["6"].status, afresh.problems) == (
        8,
        "in_progress",
        broken.problems,
    )
    stamp = project.stamp()
    build(root, NOW)
    assert project.stamp() != stamp
    assert project.load().problems == ()


def test_values_of_any_type_and_files_of_any_kind_are_survived(root):
    folder = task_folder(root, 3)
    paths = [folder / "description.json", *folder.glob("iterations/2/*.json")]
    extra = ("usage", "source", "restartCount", "lastRestartAt", "error", "baseCommit", "exitCode")
    project = Project.open(root)
    for value in (None, -1, 1e308, 10**400, True, "\0\ud800", [1], {"cost": [], "totalTokens": "x"}):
        for path in paths:
            keys = {*json.loads(path.read_text()), *extra} - {"title", "status"}
            edit_json(path, **dict.fromkeys(keys, value))
        task = project.load().tasks["3"]
        assert (task.status, details(project, "3")["Iterations"]) == ("completed", "2")
        assert project.history(task) and project.usage() and not project.work(task).patches

    (task_folder(root, 1) / "description.json").unlink()
    os.mkfifo(task_folder(root, 1) / "description.json")
    (task_folder(root, 2) / "description.json").write_text(
        '{"title": "x", "a": ' + "[" * 300 + "]" * 300 + "}"
    )
    edit_json(task_folder(root, 4) / "description.json", title="")
    edit_json(task_folder(root, 5) / "iterations/2/status.json", status="dancing")
    assert [problem.cause for problem in project.load().problems] == [
        "it is not a regular file",
        "its values are nested too deeply",
        "the task has no title",
        "“dancing” is not a status that an iteration can have",
    ]


def test_links_out_of_the_project_are_not_followed(files, tmp_path):
    build(files.root, NOW, central=False)
    outside = shutil.copytree(task_folder(files.root, 5), tmp_path / "outside")
    (files.root / ".rover/tasks/20").symlink_to(outside)
    iteration = task_folder(files.root, 9) / "iterations/1"
    (iteration / "summary.md").symlink_to(outside / "description.json")
    (iteration / "rover.jsonl").symlink_to(outside / "description.json")
    project = Project.open(files.root)
    snapshot = project.load()

    assert "20" not in snapshot.tasks
    assert "leads out of the project" in snapshot.problems[0].cause
    assert [runner.log_path for runner in project.runners()] == [None, None]
    with pytest.raises(BrokenFile, match="leads out"):
        project.documents(snapshot.tasks["9"])[0].read()

    (files.root / ".rover/tasks").rename(tmp_path / "tasks")
    (files.root / ".rover/tasks").symlink_to(tmp_path / "tasks")
    assert project.load().tasks == {}
    grant(project, project.trust.waiting())
    assert len(project.load().tasks) == 9


def test_settings_are_shown_with_their_secrets_hidden(root, home):
    mcp = {
        "name": "tides",
        "commandOrUrl": "https://me:hunter2@tides.invalid/mcp?sig=hunter2",
        "headers": ["Authorization: Bearer hunter2", "hunter2"],
        "envs": {"A": "hunter2"},
    }
    edit_json(
        root / "rover.json",
        envs=["TIDE=hunter2 and more", "HOME"],
        mcps=[mcp],
        sandbox={"extraArgs": ["-e", "DB=hunter2", "--api-key", "hunter2", "--env DB=hunter2"]},
        hooks={
            "onMerge": ["API_TOKEN=hunter2 ./tell.sh --password hunter2 -H 'Authorization: Bearer hunter2'"]
        },
        autopilot={"githubToken": "hunter2"},
    )
    text = "".join(document.read() for document in Project.open(root).documents(None))

    assert "hunter2" not in text
    assert "5d1c-private" not in text
    assert all(
        part in text for part in ("TIDE=****", "HOME", "./tell.sh", "tides.invalid", "aiAgent", "nextTaskId")
    )


def test_a_poll_looks_at_few_files_and_still_misses_nothing(files, monkeypatch):
    write_project(files.root, 120)
    project = Project.open(files.root)
    before, stamp = project.load(), project.stamp()
    looked, stamp_of = [], task_index.stamp_of
    monkeypatch.setattr(task_index, "stamp_of", lambda path: looked.append(path) or stamp_of(path))
    assert project.stamp() == stamp
    assert len(looked) < 40

    edit_json(task_folder(files.root, 119) / "iterations/1/status.json", status="failed")
    assert project.stamp() != stamp
    stamp = project.stamp()
    write_task(files.root, 121, "New", "NEW", NOW, [])
    assert project.stamp() != stamp
    stamp = project.stamp()
    edit_json(task_folder(files.root, 110) / "description.json", status="PUSHED")
    assert any(project.stamp() != stamp for _ in range(15))
    after = project.load()
    assert [key for key, task in after.tasks.items() if task is not before.tasks.get(key)] == [
        "110",
        "119",
        "121",
    ]


@pytest.mark.parametrize("central", [True, False])
def test_the_review_shows_the_worktree_with_its_uncommitted_work(files, central, tmp_path):
    repository = Repository(files.root)
    repository.commit("Task 3: something else entirely", {"other.py": "1\n", ".gitignore": ".rover\n"})
    build(files.root, NOW, central=central)
    project = Project.open(files.root)

    def work():
        return project.work(project.load().tasks["3"])

    assert (work().patches, "is not in this repository" in work().remark) == ((), True)
    tree = store_of(files.root) / "workspaces/3" if central else task_folder(files.root, 3) / "workspace"
    repository.git("worktree", "add", "-q", "-b", "rover/task-3-k3v9", str(tree))
    (tree / "other.py").write_text("2\n")
    (tree / "export.py").write_text("3\n")
    if not central:
        repository.git("worktree", "add", "-q", str(tmp_path / "elsewhere"))
        (tmp_path / "elsewhere/private.txt").write_text("4\n")
        edit_json(task_folder(files.root, 3) / "description.json", worktreePath=str(tmp_path / "elsewhere"))
    assert [file.path for file in work().patches[0].files] == ["other.py", "export.py"]
