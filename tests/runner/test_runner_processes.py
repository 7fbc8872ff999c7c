"""Runners as processes of their own: several at once, killed, stopped and overruled."""

import os
import signal
import subprocess
from collections import Counter

import pytest

from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.times import format_time, parse_time, utc_now
from steroids_tui.runner.control import start_detached, stop_runner
from tests.builders import entry, section, task
from tests.cli.processes import PATIENCE, PROGRAM, environment
from tests.effort import by_effort
from tests.runner.conftest import HOLD, is_alive, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.sampled
def test_four_runners_finish_many_tasks_and_work_none_twice(rig, files):
    ids = [f"t{number}" for number in range(by_effort(10, 50))]
    files.write([task(key) for key in ids])
    # No coder ends until all four runners have one.
    meet = (
        'touch "$RIG/at-$STEROIDS_RUNNER_ID"; until [ $(ls "$RIG" | grep -c ^at-) = 4 ]; do sleep 0.02; done'
    )
    rig.agents(coder=meet, runners={"maxConcurrent": 4})
    runners = [rig.start() for _ in range(4)]
    assert [runner.wait(PATIENCE) for runner in runners] == [0] * 4
    assert Counter(rig.calls()) == {f"{role} {key}": 1 for role in ("coder", "reviewer") for key in ids}
    assert set(files.column("status")) == {"completed"}
    assert {len(audit) for audit in files.column("audit")} == {3}
    assert [record["status"] for record in rig.records()] == ["completed"] * 4


def test_a_killed_runners_task_is_taken_over_once_its_lock_expires(rig, files, cli):
    files.write([task("a")])
    rig.agents(coder=HOLD)
    first = rig.start("--set", "locking.taskTimeout=1s")
    agent = rig.held_agent()
    assert cli.failure("runners", "start") == (6, "NO_SLOT")
    first.kill()
    wait_for(lambda: not is_alive(agent))
    # It is a zombie, since nobody has waited for it.
    wait_for(lambda: [one["status"] for one in cli.data("runners", "list")["runners"]] == ["dead"])
    expiry = parse_time(files.task("a")["lock"]["expiresAt"])
    rig.agents()
    cli.data("runners", "start")
    assert rig.calls() == ["coder a", "coder a", "reviewer a"]
    assert parse_time(files.task("a")["audit"][1]["timestamp"]) >= expiry


def test_heartbeats_keep_locks_fresh_and_move_nothing_else(rig, files, cli):
    files.write([task("a", status="in_progress", section="s")], [section("s", "Shop")])
    hook = {"name": "h", "event": "task.updated", "type": "script", "command": "true"}
    rig.agents(coder=HOLD, runners={"heartbeatInterval": "0.02s"}, hooks=[hook])
    revision = rig.project().load().tasks["a"].revision
    runner = rig.start("--section", "Shop")
    agent = rig.held_agent()

    def times():
        locks = (files.task("a")["lock"], files.read()["sections"][0]["lock"])
        return [*(one["expiresAt"] for one in locks), rig.records()[0]["lastHeartbeat"]]

    before = times()
    wait_for(lambda: all(new > old for new, old in zip(times(), before, strict=True)))
    assert (rig.project().load().tasks["a"].revision, cli.data("hooks", "logs")["logs"]) == (revision, [])
    runner.send_signal(signal.SIGINT)
    assert runner.wait(PATIENCE) == 130
    assert (is_alive(agent), cli.data("locks", "list")["locks"]) == (False, [])


@pytest.mark.parametrize("how", ["forced", "by hand"])
def test_a_persons_change_during_a_call_survives(rig, files, cli, how):
    files.write([task("a")])
    rig.agents(coder=f"{HOLD}; tui tasks update a --status review; true" if how == "forced" else HOLD)
    runner = rig.start()
    rig.held_agent()
    if how == "forced":
        assert cli.failure("tasks", "update", "a", "--status", "pending") == (6, "LOCKED")
        cli.data("tasks", "update", "a", "--status", "pending", "--force")
    else:
        files.update("a", entry("in_progress", "pending", by="human:tester"))
    rig.let_go()
    assert runner.wait(PATIENCE) == 0
    assert [one["status"] for one in files.task("a")["audit"]] == ["in_progress", "pending"]
    assert (rig.calls(), files.column("lock")) == (["coder a"], [None])


def test_an_agent_whose_lock_is_released_is_ended(rig, files, cli):
    files.write([task("a")])
    rig.agents(coder=HOLD, runners={"heartbeatInterval": "0.02s"})
    runner = rig.start()
    agent = rig.held_agent()
    cli.data("locks", "release", "a", "--force")
    assert (runner.wait(PATIENCE), is_alive(agent), files.column("status")) == (0, False, ["in_progress"])


def test_a_detached_runner_can_be_followed_and_stopped_even_when_suspended(rig, files):
    files.write([task("a")])
    rig.agents(coder=f'sleep 600 & echo $! > "$RIG/child"; printf "Busy\\033]0;title\\007\\n"; {HOLD}')
    project = rig.project()
    runner_id = start_detached(project)
    agent = rig.held_agent()
    [runner] = project.runners()
    assert (runner.id, runner.task_id, runner.role) == (runner_id, "a", "coder")
    assert os.getsid(runner.pid) != os.getsid(0)
    command = [*PROGRAM, "runners", "logs", "--follow"]
    follower = subprocess.Popen(command, cwd=files.root, env=environment(), stdout=subprocess.PIPE, text=True)
    rig.processes.append(follower)
    with follower.stdout as output:
        assert "Busy\n" in output
        os.kill(runner.pid, signal.SIGSTOP)
        assert stop_runner(project, runner).endswith("has stopped.")
        assert "Stopped by SIGTERM" in output.read()
    wait_for(lambda: not is_alive(int((rig.folder / "child").read_text())))
    assert (is_alive(runner.pid), is_alive(agent), files.column("lock")) == (False, False, [None])


def test_a_pid_that_is_not_the_runners_gets_no_signal(rig, files):
    files.write([task("a")])
    bystander = subprocess.Popen(["sleep", "600"])
    rig.processes.append(bystander)
    fresh = {"pid": bystander.pid, "lastHeartbeat": format_time(utc_now())}
    rig.write_records(
        {"id": "reused", "processMark": "1.00"} | fresh,
        {"id": "older", "pid": bystander.pid, "lastHeartbeat": "2020-01-01T00:00:00Z"},
        {"id": "unproven"} | fresh,
    )
    project = rig.project()
    *dead, unproven = project.runners()
    assert all("was dead" in stop_runner(project, runner) for runner in dead)
    with pytest.raises(NotPermitted):
        stop_runner(project, unproven)
    assert (bystander.poll(), [record["id"] for record in rig.records()]) == (None, ["unproven"])


def test_wakeup_clears_the_dead_and_starts_a_runner_in_each_trusted_project(
    rig, files, cli, home, monkeypatch
):
    files.write([task("a")])
    rig.agents(coder=HOLD)
    first = rig.start()
    agent = rig.held_agent()
    assert cli.data("runners", "wakeup")["projects"][0]["started"] is None
    first.kill()
    first.wait()
    wait_for(lambda: not is_alive(agent))
    rig.agents()
    monkeypatch.chdir(home)
    assert cli.data("runners", "wakeup", "--all")["projects"] == []
    cli.data("trust", "--project", files.root)
    dead = rig.records()[0]["id"]
    assert (
        cli.data("runners", "wakeup", "--all", "--dry-run")["projects"][0]["message"]
        == "A runner would start."
    )
    [woken] = cli.data("runners", "wakeup", "--all")["projects"]
    wait_for(lambda: rig.records()[0]["status"] == "completed")
    assert (woken["cleared"], [record["id"] for record in rig.records()]) == ([dead], [woken["started"]])
    assert files.column("status") == ["completed"]
