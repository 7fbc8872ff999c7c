"""Agents that take the project's state back with git."""

import os
import re

import pytest

from steroids_tui.system.locking import folder_lock
from tests.builders import task
from tests.cli.processes import PATIENCE
from tests.runner.conftest import HOLD, is_alive, wait_for


def restore_as_advised(rig, cli):
    [name] = re.findall(r"backup restore ([\w-]+)`", rig.records()[-1]["error"])
    cli.data("backup", "restore", name, "--yes")


@pytest.mark.parametrize(
    ("committed", "command"),
    [
        ([task("a", status="in_progress")], "git reset --hard"),
        ([], "git stash"),
        ([], "git checkout -- ."),
        ([], "git commit -am Mine; git reset --hard HEAD~"),
        ([], "rm -r .steroids"),
    ],
)
def test_a_loss_that_no_trail_shows_is_noticed_and_can_be_undone(rig, files, cli, committed, command):
    files.write(committed)
    rig.commit_all()
    files.write([task("a", status="in_progress"), task("b")])
    rig.agents(coder=command, backup={"enabled": False})
    assert cli.failure("runners", "start") == (1, "RUNNER_FAILED")
    restore_as_advised(rig, cli)
    assert (rig.calls(), files.column("id")) == (["coder a"], ["a", "b"])


def test_after_a_reset_only_a_person_starts_the_next_runner(rig, files, cli):
    files.write([task("a"), task("b")])
    rig.commit_all()
    rig.agents(coder="if [ $STEROIDS_TASK_ID = a ]; then touch a; else git reset --hard; fi")
    ended = cli("runners", "start", "--quiet")
    assert (ended.code, "gone backwards" in ended.err, files.column("status")) == (1, True, ["pending"] * 2)
    assert cli.failure("runners", "wakeup") == (1, "RUNNER_FAILED")
    rig.agents(coder="touch b")
    restore_as_advised(rig, cli)
    assert files.column("status") == ["completed", "in_progress"]
    # As if it had had a process of its own. Its lock has come back with the backup.
    rig.write_records(rig.records()[0] | {"processMark": "gone"})
    cli.data("runners", "start", "--once", "--set", "locking.waitTimeout=0s")
    assert cli.data("runners", "wakeup", "--dry-run")["projects"][0]["message"] == "A runner would start."
    assert rig.calls() == ["coder a", "reviewer a", "coder b", "coder b"]


def test_a_stash_outlasts_heartbeats_and_a_persons_change_is_rescued(rig, files, cli):
    files.write([])
    rig.commit_all()
    files.write([task("a")])
    rig.agents(coder=HOLD, runners={"heartbeatInterval": "0.02s"})
    runner = rig.start()
    agent = rig.held_agent()

    def git(*words):
        with folder_lock(files.folder):  # A heartbeat this quick would run into it.
            rig.git(*words)

    def wait_for_heartbeats():
        for _ in range(3):
            last = rig.records()[0]["lastHeartbeat"]
            wait_for(lambda last=last: rig.records()[0]["lastHeartbeat"] != last)

    git("stash")
    wait_for_heartbeats()
    git("stash", "pop")
    cli.data("tasks", "add", "Meanwhile")
    wait_for_heartbeats()
    git("reset", "--hard")
    assert is_alive(agent)
    rig.let_go()
    assert runner.wait(PATIENCE) == 1
    restore_as_advised(rig, cli)
    assert files.column("title") == ["Task a", "Meanwhile"]


@pytest.mark.parametrize("words", ["locks release a --force", "tasks delete a --force --yes"])
def test_a_persons_change_is_no_reset_even_if_git_has_the_same_bytes(rig, files, cli, words):
    files.write([task("a", status="in_progress")])
    os.utime(files.tasks_path, (0, 1))
    rig.commit_all()
    then = "git commit -am Work" if "delete" in words else "true"
    rig.agents(coder=f"unset STEROIDS_RUNNER_ID; tui {words}; {then}")
    assert cli.data("runners", "start")["runner"]["status"] == "completed"
    assert "taken from this runner" in "".join(cli.data("runners", "logs")["lines"])


def test_a_runner_says_that_git_failed_and_works_on(rig, files, cli):
    files.write([task("a")])
    rig.commit_all()
    (files.root / ".git/index").write_bytes(b"damaged")
    rig.agents()
    cli.data("runners", "start")
    log = rig.project().runners()[0].log_path.read_text()
    assert "Whether the coder changes anything is not known. `git ls-files` failed: " in log
    assert "A reset of .steroids/tasks.json may go unnoticed. `git rev-parse` failed: " in log
    assert files.column("status") == ["completed"]
