"""`state.json` and locks, as other programs leave them."""

import json

import pytest

from steroids_tui.model.changes import ReleaseLock, ReleaseSectionLock
from steroids_tui.model.errors import BrokenFile, Conflict, NotPermitted
from steroids_tui.runner.control import start_detached
from steroids_tui.runner.errors import NoWork
from tests.builders import lock, section, task

NO_PROCESS = 2**22 + 1


def test_a_malformed_runner_hides_no_other_and_survives_a_write(rig, files, cli):
    files.write([])
    odd = {
        "text": "what",
        "../../up": {"status": 7, "pid": -1, "projectPath": ["x"], "startedAt": {}},
        "gone": {"status": "Running", "pid": str(NO_PROCESS), "extra": 1},
        "quiet": {"status": "idle", "lastHeartbeat": "2020-01-01 10:00"},
    }
    rig.state_path.write_text(json.dumps({"runners": odd, "mine": True}), encoding="utf-16")
    listed = cli.data("runners", "list")["runners"]
    assert [(one["status"], one["pid"]) for one in listed] == [
        ("failed", None),
        ("dead", NO_PROCESS),
        ("stale", None),
    ]
    assert {runner.log_path.parent for runner in rig.project().runners()} == {rig.state_path.parent / "logs"}
    rig.agents()
    cli.data("runners", "start")
    state = json.loads(rig.state_path.read_text())
    assert (state["mine"], {key: state["runners"][key] for key in odd}) == (True, odd)


@pytest.mark.parametrize("left", [7, {"a": None}, {"a": {"calls": "many"}}, {"gone": {"revision": ""}}])
def test_a_malformed_count_of_failed_calls_is_dropped(rig, files, cli, left):
    files.write([task("a")])
    rig.agents()
    rig.write_records({"id": "old", "status": "Completed", "unfinishedTasks": left})
    cli.data("runners", "start", "--once")
    assert (rig.calls(), "unfinishedTasks" in rig.state_path.read_text()) == (["coder a"], False)


@pytest.mark.parametrize("text", ['{"runners": {', "[]", '{"runners": 3}', ""])
def test_a_broken_state_is_reported_and_never_overwritten(rig, files, cli, text):
    files.write([task("a")])
    rig.agents()
    rig.state_path.write_text(text)
    with pytest.raises(BrokenFile):
        rig.project().runners()
    assert cli.failure("runners", "start") == (1, "BROKEN_FILE")
    assert (rig.state_path.read_text(), rig.calls()) == (text, [])


def test_a_runner_that_cannot_start_says_why(rig, files):
    files.write([task("a", status="completed")])
    rig.agents()
    with pytest.raises(NoWork):
        start_detached(rig.project())
    with pytest.raises(NotPermitted, match="read-only"):
        start_detached(rig.project(read_only=True))
    assert not rig.state_path.exists()


@pytest.mark.parametrize(("kind", "subject"), [(ReleaseLock, "a"), (ReleaseSectionLock, "s")])
def test_only_the_holder_that_was_seen_loses_its_lock(files, kind, subject):
    project = files.write([task("a", lock=lock("new"))], [section("s", "Shop", lock=lock("new"))]).open()
    with pytest.raises(Conflict):
        project.apply(lambda _: [kind(subject, "old")])
    assert "runner new" in project.apply(lambda _: [kind(subject, "new")]).steps[0].confirmation
    assert files.tasks_path.read_text().count('"lock"') == 1


def test_the_locks_commands(rig, files, cli):
    expired = lock(expires="2020-01-01T00:00:00Z")
    tasks = [task("live", lock=lock()), task("old", lock=expired), task("left", lock=lock("dead"))]
    files.write(tasks, [section("s", "Shop", lock=lock())])
    rig.write_records({"id": "dead", "pid": NO_PROCESS})
    assert [one["state"] for one in cli.data("locks")["locks"]] == ["held", "held", "expired", "abandoned"]
    assert "abandoned" in cli("locks").out
    assert [one["id"] for one in cli.data("locks", "cleanup")["locks"]] == ["old", "left"]
    assert cli.failure("locks", "release", "live") == (6, "LOCKED")
    assert cli.failure("locks", "release") == (2, "INVALID_ARGUMENTS")
    cli.data("locks", "release", "live", "--force")
    cli.data("locks", "release", "--section", "Shop", "--force")
    assert '"lock"' not in files.tasks_path.read_text()
