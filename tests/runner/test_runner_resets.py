"""Agents that take the project's state back with git."""

import os
import re
import shutil
import time
from itertools import cycle, permutations, product

import pytest

from steroids_tui.model.times import parse_time
from steroids_tui.project import last_saved
from steroids_tui.runner.reset_guard import StateWatch
from steroids_tui.system.locking import folder_lock
from tests.builders import dispute, task
from tests.cli.processes import PATIENCE
from tests.effort import by_effort
from tests.runner.conftest import APPROVE, HOLD, is_alive, wait_for

pytestmark = pytest.mark.slow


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


def while_held(rig, coder, meanwhile, **settings):
    """Runs a coder that stops half way, lets the person act, and returns the runner's exit code."""
    rig.agents(coder=coder.replace("HOLD", HOLD), **settings)
    runner = rig.start("--once")
    rig.held_agent()
    meanwhile()
    rig.let_go()
    return runner.wait(PATIENCE)


PERSONS_CHANGES = {
    "tasks add Urgent": lambda files: "Urgent" in files.column("title"),
    "tasks update b --title Renamed": lambda files: "Renamed" in files.column("title"),
    "dispute create b --reason Wait": lambda files: len(files.disputes()) == 2,
    "config set backup.retentionDays 77": lambda files: "77" in (files.folder / "config.yaml").read_text(),
}
WAYS_BACK = ["git reset --hard", "git checkout -- .; tui tasks update a --notes Later; git clean -xfdq"]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("words", "command"),
    list(by_effort(zip(PERSONS_CHANGES, cycle(WAYS_BACK)), product(PERSONS_CHANGES, WAYS_BACK))),
)
def test_going_back_to_the_agents_own_commit_loses_nothing(rig, files, cli, words, command):
    files.write([task("a"), task("b"), task("c")], disputes=[dispute("d", "c")])
    (files.folder / "config.yaml").write_text("backup: {retentionDays: 5}\n")
    rig.commit_all()
    coder = f"echo 1 > code; git add -A; git commit -qm Work; HOLD; {command}"
    assert while_held(rig, coder, lambda: cli.data(*words.split())) == 1
    assert not PERSONS_CHANGES[words](files)
    restore_as_advised(rig, cli)
    assert PERSONS_CHANGES[words](files)


@pytest.mark.parametrize("is_before_the_run", [False, True])
def test_a_dispute_that_git_clean_removes_still_holds_its_task(rig, files, cli, is_before_the_run):
    files.write([task("held"), task("a")])
    rig.commit_all()
    cli.data("dispute", "create", "held", "--reason", "Not yet")
    if is_before_the_run:
        rig.git("clean", "-fd")
    rig.agents(coder="git clean -fdq; echo 1 > code")
    assert cli.failure("runners", "start") == (1, "RUNNER_FAILED")
    assert "coder held" not in rig.calls()
    restore_as_advised(rig, cli)
    assert [one["reason"] for one in files.disputes()] == ["Not yet"]


@pytest.mark.parametrize("words", ["tasks add Next", "backup create", "config set health.threshold 42"])
def test_with_no_runner_the_next_change_rescues_what_a_reset_took(rig, files, cli, words):
    files.write([task("a")])
    rig.commit_all()
    cli.data("tasks", "add", "Lost")
    rig.git("reset", "--hard")
    [warning] = cli("--json", *words.split()).envelope["warnings"]
    cli.data("backup", "restore", *re.findall(r"backup restore ([\w-]+)`", warning), "--yes")
    assert files.column("title") == ["Task a", "Lost"]


@pytest.mark.parametrize("order", list(permutations(["config.yaml", "disputes.json", "tasks.json"])))
def test_rescues_in_the_middle_of_a_slow_clean_lose_no_file(rig, files, cli, order):
    files.write([task("a")], disputes=[dispute("d", "a")])
    (files.folder / "config.yaml").write_text("backup: {retentionDays: 5}\n")
    rig.git("init")
    before = {name: (files.folder / name).read_bytes() for name in order}
    project = rig.project()
    watch = StateWatch(project)
    for name in order:
        (files.folder / name).unlink()
        project.last_saved().catch_up()
        shutil.rmtree(files.folder / "backup")
    first, advised = project.last_saved().rescues[0].name, re.findall(r"restore ([\w-]+)`", watch.advice())
    for name in (*advised, first):
        cli.data("init")
        cli.data("backup", "restore", name, "--yes")
        assert {name: (files.folder / name).read_bytes() for name in order} == before
        shutil.rmtree(files.folder)


def test_a_rescue_is_on_record_even_if_the_next_file_goes_while_it_is_copied(rig, files, monkeypatch):
    files.write([task("a")], disputes=[dispute("d", "a")])
    rig.git("init")
    project = rig.project()
    project.last_saved().update()
    (files.folder / "disputes.json").unlink()
    monkeypatch.setattr(last_saved, "read_bytes", lambda path: (path.unlink(), path.read_bytes()))
    assert [project.last_saved().rescue()] == project.last_saved().rescues


def test_switching_branches_and_editing_by_hand_are_no_loss(rig, files, cli):
    files.write([task("a"), task("b")])
    rig.commit_all()
    rig.git("switch", "--create", "side")
    cli.data("tasks", "add", "On the side")
    rig.git("commit", "--all", "--message", "Plan")
    rig.git("switch", "-")
    assert cli("--json", "tasks", "add", "Here").envelope["warnings"] == []
    files.write([task("a", "By hand")])
    assert cli("--json", "tasks", "add", "More").envelope["warnings"] == []
    assert cli.data("backup", "list")["backups"] == []


def test_a_heartbeat_does_not_get_in_the_way_of_a_stash(rig, files):
    files.write([task("a")])
    rig.commit_all()

    def wait_for_a_renewal_to_fall_due():
        due = time.time() + 0.5
        wait_for(lambda: parse_time(rig.records()[0]["lastHeartbeat"]).timestamp() > due)

    # Stashed under the lock, since a renewal this frequent would otherwise run into git itself.
    coder = "echo 1 > code; git add -A; git commit -qm Work; echo 2 > code; HOLD; git stash pop -q || exit 9"

    def stash():
        wait_for_a_renewal_to_fall_due()
        with folder_lock(files.folder):
            rig.git("stash")
        wait_for_a_renewal_to_fall_due()

    assert while_held(rig, coder, stash, locking={"taskTimeout": "0.6s"}) == 0
    assert ((files.root / "code").read_text(), files.column("status")) == ("2\n", ["review"])


@pytest.mark.parametrize("then", ["true", "tui tasks update a --status review"])
def test_work_left_in_a_stash_is_not_done_until_it_is_back(rig, files, cli, then):
    files.write([task("a")])
    (files.root / ".gitignore").write_text(".steroids\n")
    rig.commit_all()
    rig.agents(
        coder=f"echo 1 > code; git add code; git commit -qm Half; echo 2 > more; git stash -uq; {then}"
    )
    cli.data("runners", "start", "--once")
    rig.agents(coder="echo 3 >> code")
    cli.data("runners", "start", "--once")
    assert files.column("status") == ["in_progress"]
    rig.agents(coder="grep -q 'git stash pop' && git stash pop")
    cli.data("runners", "start", "--once")
    assert (files.column("status"), (files.root / "more").exists()) == (["review"], True)


def test_a_reviewer_that_stashes_the_work_does_not_approve_it(rig, files, cli):
    files.write([task("a", status="review")])
    (files.root / ".gitignore").write_text(".steroids\n")
    rig.commit_all()
    (files.root / "code").write_text("The work")
    rig.agents(reviewer=f"git stash -uq; {APPROVE}")
    cli.data("runners", "start", "--once")
    assert files.column("status") == ["in_progress"]
