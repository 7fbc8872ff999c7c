import json
import os
from datetime import UTC, datetime

import pytest

from steroids_tui.formats.rover import calling
from steroids_tui.model.changes import AddTask, Approve, DeleteTask, Reject, RestartTask, StopTask
from steroids_tui.model.errors import Conflict, NotPermitted, WriteFailed
from steroids_tui.project import Project
from steroids_tui.services.trust import grant
from tests.formats.rover_project import (
    build,
    edit_json,
    install_stand_in,
    stand_in_calls,
    task_folder,
    write_json,
)
from tests.repository import script

NOW = datetime(2026, 5, 4, 12, tzinfo=UTC)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(install_stand_in(tmp_path / "bin").parent))
    return tmp_path / "bin"


@pytest.fixture
def project(files, programs):
    build(files.root, NOW, central=False)
    opened = Project.open(files.root)
    grant(opened, opened.trust.waiting())
    return opened


def change(project, kind, task_id, *more):
    return kind(task_id, project.load().tasks[task_id].revision, *more)


def apply(project, *changes):
    return project.apply(lambda _: changes)


def commands(programs):
    return [" ".join(call["arguments"]) for call in stand_in_calls(programs)]


def test_each_change_runs_the_command_that_its_confirmation_shows(project, programs, monkeypatch):
    monkeypatch.setenv("ROVER_PROJECT", "another")
    cases = [
        (Approve, "3", (), ["merge 3 --force --json"], "merged"),
        (Approve, "6", (), ["list --json", "merge 6 --force --json"], "merged"),
        (Reject, "12", ("--help",), ["iterate --json -- 12 --help"], "iterating"),
        (RestartTask, "4", (), ["restart 4 --json"], "in_progress"),
        (StopTask, "5", (), ["stop 5 --json"], "new"),
    ]
    for kind, task_id, more, expected, status in cases:
        asked, earlier = change(project, kind, task_id, *more), len(commands(programs))
        (step,) = project.plan(project.load(), [asked]).steps
        saved = apply(project, asked)

        assert step.confirmation.split()[0] == project.verbs[kind]
        shown = [line.removeprefix("$ rover ") for line in step.confirmation.split("\n") if line[:1] == "$"]
        assert shown == commands(programs)[earlier:] == expected
        assert ("erases the iterations" in step.confirmation) == (kind is StopTask)
        assert (saved.snapshot.tasks[task_id].status, saved.notices, step.undo) == (status, (), None)
    assert project.history(project.load().tasks["12"])[-1].notes == "--help"
    assert {(call["folder"], call["ROVER_PROJECT"]) for call in stand_in_calls(programs)} == {
        (str(project.root), None)
    }


def test_what_rover_would_refuse_is_refused_beforehand(project):
    edit_json(task_folder(project.root, 12) / "description.json", worktreePath="")
    batch = [
        change(project, Approve, "4"),
        change(project, Approve, "12"),
        change(project, Reject, "5", "More"),
        change(project, Reject, "3", " "),
        change(project, Reject, "3", "a\0b"),
        change(project, RestartTask, "5"),
        change(project, RestartTask, "3"),
    ]
    plan = project.plan(project.load(), batch)
    causes = [
        "only a completed",
        "no worktree",
        "must end",
        "needs instructions",
        "NUL",
        "new or failed",
        "new or failed",
    ]
    assert all(cause in one.error.message for cause, one in zip(causes, plan.refusals, strict=True))


def test_a_task_that_moves_before_its_turn_is_left_alone(project, programs):
    path = task_folder(project.root, 6) / "description.json"
    moved = json.dumps({**json.loads(path.read_text()), "iterations": 2})
    write_json(programs / "replies.json", {"list": {"out": "[]", "write": {str(path): moved}}})
    with pytest.raises(Conflict, match="changed meanwhile"):
        apply(project, change(project, Approve, "6"))
    seen = change(project, StopTask, "3")
    (task_folder(project.root, 3) / "description.json").write_text("{")
    with pytest.raises(Conflict, match="cannot be read just now"):
        apply(project, seen)
    assert commands(programs) == ["list --json"]


def test_only_a_reply_of_success_counts(project, programs, monkeypatch):
    asked = change(project, Approve, "3")
    for reply, message in [
        ({"out": '{"success": false, "errors": ["No engine", "No luck"]}'}, "failed: No engine; No luck"),
        ({"err": "Out of memory", "code": 7}, "exited with 7 and did not say whether it succeeded: Out of"),
        ({"out": "[]"}, "exited with 0 and did not say"),
    ]:
        write_json(programs / "replies.json", {"merge 3": reply})
        with pytest.raises(WriteFailed, match=message):
            apply(project, asked)

    write_json(
        programs / "replies.json", {"merge 3": {"out": '[hook] hello\n{\n"success": true\n}\n{"a": 1}'}}
    )
    saved = apply(project, asked)
    assert saved.snapshot.tasks["3"].status == "completed"
    assert "nothing to merge" in saved.notices[0]

    script(programs / "rover", "exec /bin/sleep 60")
    monkeypatch.setattr(calling, "PATIENCE", 0.01)
    with pytest.raises(WriteFailed, match="may have done part"):
        apply(project, asked)


def test_a_batch_ends_at_its_first_failure_and_says_what_was_done(project, programs):
    write_json(programs / "replies.json", {"merge 12": {"out": '{"success": false, "error": "Conflict"}'}})
    saved = apply(project, *(change(project, Approve, task_id) for task_id in ("3", "12", "6")))

    assert [step.change.task_id for step in saved.steps] == ["3"]
    assert [refusal.change.task_id for refusal in saved.refusals] == ["12", "6"]
    assert saved.notices == (
        "Done only for task 3. Task 12: `rover merge` failed: Conflict. Not tried: 1 more task.",
    )
    assert [saved.snapshot.tasks[key].status for key in ("3", "12", "6")] == [
        "merged",
        "completed",
        "completed",
    ]
    assert len(commands(programs)) == 2


def test_trust_covers_what_rover_would_run_but_not_what_it_migrates(project, programs):
    settings = project.root / "rover.json"
    edit_json(settings, version="9", languages=["go"], mcps=[], sandbox={"extraArgs": []}, attribution=False)
    assert project.runners()[0].log_command == (str(programs / "rover"), "logs", "5", "--follow")

    hooked = json.dumps({"envs": ["TIDE=hunter2"], "hooks": {"onMerge": ["TOKEN=$(./run.sh)"]}})
    write_json(
        programs / "replies.json", {"merge 3": {"out": '{"success": true}', "write": {str(settings): hooked}}}
    )
    saved = apply(project, change(project, Approve, "3"), change(project, Approve, "12"))
    assert "steroids-tui trust" in saved.refusals[0].error.explanation
    with pytest.raises(NotPermitted, match="needs trust"):
        apply(project, change(project, Approve, "12"))
    assert commands(programs) == ["merge 3 --force --json"]
    assert project.runners()[0].log_command == ()
    (claim,) = project.trust.waiting()
    assert claim.lines[1:] == (
        "rover.json, envs: TIDE=********",
        "rover.json, hooks.onMerge: TOKEN=$(./run.sh)",
    )

    settings.write_text("{")
    assert "cannot be read" in project.forbids(Approve, project.load()).message


def test_the_repository_cannot_supply_the_program(files, programs, tmp_path, monkeypatch):
    build(files.root, NOW)
    inside = install_stand_in(files.root / "bin")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/rover").symlink_to(inside)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"bin::{inside.parent}:{tmp_path / 'links'}")
    project = Project.open(files.root)
    snapshot = project.load()

    assert project.trust.waiting() == []
    for kind, command in [
        (Approve, "merge 3"),
        (DeleteTask, "delete 3"),
        (AddTask, "task"),
        (StopTask, "stop 3"),
    ]:
        assert f"`rover {command}" in project.forbids(kind, snapshot, "3").explanation

    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{programs}")
    grant(project, project.trust.waiting())
    apply(project, change(project, Approve, "3"))
    assert [call["PATH"] for call in stand_in_calls(programs)] == [f"{tmp_path / 'links'}:{programs}"]
