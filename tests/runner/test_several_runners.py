"""What goes wrong only between runners, or after one is killed."""

import time
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from steroids_tui.model.runners import Role
from steroids_tui.model.times import utc_now
from steroids_tui.runner.agents.programs import Agent
from steroids_tui.runner.pauses import Pauses, limit_of
from steroids_tui.runner.steps import AgentStep
from steroids_tui.system.repository import Repository
from tests.builders import task
from tests.cli.processes import PATIENCE
from tests.runner.conftest import HOLD, wait_for
from tests.runner.repository import WRITE, repo  # noqa: F401

pytestmark = pytest.mark.slow


def test_two_runners_neither_double_the_failed_calls_nor_take_turns_for_ever(rig, files, cli):
    files.write([task("first"), *(task(key, dependsOn=["first"]) for key in ("fails", "put-back"))])
    coder = f"""case $STEROIDS_TASK_ID in
        first) {HOLD};;
        fails) echo '{{"type": "result", "is_error": true, "usage": {{"output_tokens": 5}}}}';;
        put-back) tui tasks update put-back --status pending;;
        esac"""
    rig.agents(coder, output="claude", runners={"maxConcurrent": 2, "retryDelay": "0.03s"})
    process = rig.start()
    rig.held_agent()
    # The one task that is ready is locked, but the runner is needed for those that wait for it.
    cli.data("runners", "start", "--detach")
    rig.let_go()
    assert process.wait() == 0
    wait_for(lambda: all(record["status"] == "completed" for record in rig.records()))
    assert rig.calls().count("coder fails") == 3 and rig.calls().count("coder put-back") <= 2
    assert [one["taskId"] for one in files.disputes()] == ["fails"]


@pytest.mark.parametrize("then", ["start", "clear the record", "one that waits"])
def test_the_failed_calls_of_a_killed_runner_still_count(rig, files, cli, then):
    files.write([task("a")])
    # The first two calls put the task back, so its history has grown by the time of the third.
    rig.agents(f'if [ $(wc -l < "$RIG/calls") = 3 ]; then {HOLD}; fi; false', runners={"maxConcurrent": 2})
    killed = rig.start()
    rig.held_agent()
    if then == "one that waits":
        other = rig.start()
        wait_for(lambda: "Waiting" in "".join(map(Path.read_text, rig.state_path.parent.glob("logs/*.log"))))
    killed.kill()
    killed.wait()
    if then == "clear the record":
        cli.data("runners", "stop", "--all")
    cli.data("locks", "cleanup")
    assert (other if then == "one that waits" else rig.start()).wait(PATIENCE) == 0
    assert rig.calls() == ["coder a"] * 10
    assert files.disputes()[0]["reason"].startswith("9 calls of the coder failed")


def test_a_stash_that_a_killed_runner_has_not_seen_still_counts(repo, rig, files, monkeypatch):  # noqa: F811
    monkeypatch.setattr("steroids_tui.project.worktrees._INDEX_PATIENCE", 0)
    repo.start("a").agents(f"{WRITE}; git stash --include-untracked; {HOLD}")
    process = rig.start()
    rig.held_agent()
    process.kill()
    process.wait()
    repo.cli.data("runners", "stop", "--all")
    # What a `git commit` that is killed with its runner can leave.
    (files.root / f".git/refs/heads/{repo.work('a')['branch']}.lock").touch()
    repo.agents("echo more > more")
    repo.run("--once")
    assert "left in the git stash" in files.task("a")["audit"][-1]["notes"]
    assert not [*files.root.glob(".git/refs/**/*.lock")]


def test_a_task_is_pending_again_if_others_spend_the_budget_before_its_first_call(
    rig, files, cli, monkeypatch
):
    files.write([task("a"), task("b", hold={"reason": "Later"})])
    rig.agents(runners={"budget": {"day": 1}})
    code = AgentStep.code

    def after_others_have_spent(*arguments, **options):
        files.update("b", calls=[{"role": "coder", "startedAt": utc_now().isoformat(), "costUsd": "2.00"}])
        return code(*arguments, **options)

    monkeypatch.setattr(AgentStep, "code", after_others_have_spent)
    cli("runners", "start", "--once")
    assert (rig.calls(), files.task("a")["status"]) == ([], "pending")


def test_a_limit_with_no_time_of_reset_is_waited_for_and_shortens_no_other(rig, files):
    files.write([])
    rig.agents()
    now, agent = utc_now(), Agent(("agent",), "model")
    project = rig.project(clock=lambda: now)
    for resets_at, at_least in ((None, 0.5), (now + timedelta(hours=1), 3599), (None, 3599)):
        Pauses(project).limited(Role.CODER, agent, "has met a limit", resets_at)
        assert limit_of(project, agent).until > now + timedelta(seconds=at_least)


def test_git_is_asked_again_while_another_runner_makes_its_worktree(repo, files, monkeypatch):  # noqa: F811
    repo.start("a").git("worktree", "add", "-b", "other", "../other")
    link = files.root / ".git/worktrees/other/commondir"
    link.write_text("")
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: link.write_text("../..\n"))
    monkeypatch.setattr("steroids_tui.system.git.time", clock)
    assert Repository(files.root).holder_of("main") == files.root and link.read_text()


def test_an_outage_is_no_fault_of_a_task_that_has_earlier_work_and_a_stash(repo, files):  # noqa: F811
    coder = f"""case $(grep -c coder "$RIG/calls") in
        1) echo more > more; git stash --include-untracked; {WRITE};;
        [23]) exit 1;;
        *) git stash pop;;
        esac"""
    repo.start("a").agents(coder, checks=[], approval="person")
    repo.run()
    assert (files.column("status"), files.disputes()) == (["review"], [])
