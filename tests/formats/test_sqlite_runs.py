"""What steroids-cli's runners leave behind, and starting and stopping them."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha1

import psutil
import pytest

from steroids_tui.model.runners import Role, run_alerts
from steroids_tui.model.statistics import StatisticsCache
from tests.formats.conftest import Specimen
from tests.formats.sqlite_project import IDS, RUNNER, add_call, add_entry, install_stand_in, run
from tests.ui.driver import opened


@pytest.fixture
def shop(tmp_path, command):
    made = Specimen("steroids-sqlite", tmp_path / "shop", datetime.now(UTC))
    yield made
    made.close()


@pytest.fixture
def steroids(tmp_path, home, monkeypatch, shop):
    """Puts the stand-in on the PATH, and gives the calls that it has had."""
    folder = install_stand_in(tmp_path / "bin").parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    run(home, "DELETE FROM runners")
    yield lambda: [json.loads(line) for line in (folder / "calls.jsonl").read_text().splitlines()]
    # The stand-in's runner ends with its agent, if a failing test has left them.
    with suppress(OSError, psutil.Error):
        if (agent := psutil.Process(int((home / "agent.pid").read_text()))).cwd() == str(shop.root):
            agent.kill()


def calls_of(command, name):
    details = command.data("tasks", "show", IDS[name])["details"]
    return next(one["value"] for one in details if one["label"] == "Calls")


def states(command):
    return {one["id"]: one["status"] for one in command.data("runners", "list")["runners"]}


def test_the_diff_is_read_from_the_clone_that_has_it(shop, home):
    def git(folder, *words):
        identity = ("-c", "user.name=Coder", "-c", "user.email=coder@example.invalid")
        return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True).strip()

    def commit(folder, name):
        (folder / name).write_text("work\n")
        git(folder, "add", name)
        git(folder, "commit", "-qm", "feat: more")
        return git(folder, "rev-parse", "HEAD")

    key, clone = IDS["review"], home / ".steroids/workspaces/pool-0"
    git(shop.root, "init", "-qb", "main")
    commit(shop.root, "README")
    git(home, "clone", "-q", shop.root, clone)
    git(clone, "checkout", "-qb", f"steroids/task-{key}")
    commit(clone, "first.py")
    add_entry(shop.root, "review", "in_progress", "review", commit_sha=commit(clone, "second.py"))
    project = shop.open()
    task = project.load().tasks[key]
    assert f"steroids/task-{key}, is not in this repository" in project.work(task).remark

    slot = "INSERT INTO workspace_pool_slots (project_id, slot_path) VALUES (?, ?)"
    run(home, slot, sha1(bytes(shop.root)).hexdigest()[:16], str(clone))
    assert [file.path for file in project.work(task).net] == ["first.py", "second.py"]

    # With no remote there is no pool, and the commits are on the workstream's own branch.
    run(home, "DELETE FROM workspace_pool_slots")
    git(clone, "branch", "-m", "steroids/ws-1")
    run(home, "INSERT INTO parallel_sessions VALUES ('s', ?, 'running')", str(shop.root))
    run(home, "INSERT INTO workstreams (session_id, clone_path) VALUES ('s', ?)", str(clone))
    assert [file.path for file in project.work(task).net] == ["second.py"]


def test_running_out_of_credit_needs_a_person_until_a_call_succeeds(shop, home, command):
    def alerts():
        project = shop.open()
        return [(one.label, one.reason) for one in run_alerts(project.runner_statuses(), project.clock())]

    def back_off(provider, kind, minutes):
        now = datetime.now(UTC)
        times = (int(one.timestamp() * 1000) for one in (now + timedelta(minutes=minutes), now))
        run(
            home,
            "REPLACE INTO provider_backoffs VALUES (?, ?, 'No credits.', ?, ?)",
            provider,
            next(times),
            kind,
            *times,
        )

    back_off("gemini", "auth_error", 5)
    assert alerts() == []
    add_call(shop.root, "next", "coder", status="failed", runner_id="ended")
    details = json.dumps(
        {"provider": "claude", "model": "sonnet", "role": "coder", "message": "No credits.\n"}
    )
    incident = (
        "INSERT INTO incidents (runner_id, failure_mode, details) VALUES ('ended', 'credit_exhaustion', ?)"
    )
    run(shop.root, incident, details)
    back_off("claude", "capacity_exhaustion", 5)
    ((label, reason),) = alerts()
    assert label.startswith("out of credit: paused until") and reason.startswith("claude said: No credits. ")
    assert states(command) == {RUNNER: "running", "ended": "blocked"}
    assert "out of credit" in command("health").out

    back_off("claude", "capacity_exhaustion", -1)
    assert alerts() == [("out of credit: paused", reason)]
    run(shop.root, "UPDATE incidents SET details = '[1'")
    assert len(alerts()) == 1
    run(shop.root, "UPDATE incidents SET details = ?", details)
    back_off("claude", "auth_error", 60)
    assert alerts()[0][0].startswith("not logged in: paused until")
    add_call(shop.root, "next", "coder", success=1, runner_id="later")
    assert alerts() == []


def test_a_loop_is_a_runner_for_as_long_as_its_process_lives(shop, home, command):
    run(home, "DELETE FROM runners")
    assert calls_of(command, "working") == "coder sonnet · cut off"
    add_call(shop.root, "next", "coder", status="running")
    with subprocess.Popen(["sh", "-c", "read _", "steroids", "loop"], stdin=subprocess.PIPE) as loop:
        (runner,) = [one for one in command.data("runners", "list")["runners"] if one["id"] == "loop"]
        assert (runner["status"], runner["pid"], runner["taskTitle"]) == (
            "running",
            loop.pid,
            "Extend a loan",
        )
        assert calls_of(command, "next") == "coder sonnet · running"
        assert "An agent is at work" in command("tasks", "delete", "Extend", "--yes", "--force").err
    assert states(command)["loop"] == "dead" and calls_of(command, "next") == "coder sonnet · cut off"
    assert command("tasks", "update", "Extend", "--status", "review").err == ""


def test_the_overview_names_the_models_behind_the_orchestrator(shop):
    add_call(shop.root, "next", "coder", model="quick", success=1)
    add_entry(shop.root, "next", "in_progress", "review")
    add_call(shop.root, "next", "reviewer", model="strict", success=1)
    add_entry(shop.root, "next", "review", "in_progress", actor="model:orchestrator")
    project = shop.open()
    first_pass = StatisticsCache(project.history, project.workflow).statistics(project.load()).first_pass
    names = {role: {one.actor.name for one in first_pass[role]} for role in Role}
    assert "quick" in names[Role.CODER] and "strict" in names[Role.REVIEWER]
    assert "unknown" not in names[Role.CODER]


def test_a_runner_is_started_and_stopped_through_steroids(steroids, shop, home, command):
    start = ("runners", "start", "--detach")
    assert "not trusted" in command(*start).err
    (shop.root / ".steroids/config.yaml").write_text("runners: {parallel: {hydrationCommand: make deps}}\n")
    assert "hydrationCommand: make deps" in command("trust", "--yes").out
    for words in (["runners", "start"], [*start, "--once"], [*start, "--count", "2"]):
        assert command.failure(*words)[0] == 2
    assert command.failure("runners", "pause")[0] == 5

    runner = command.data(*start)["runner"]
    assert (runner["status"], runner["taskTitle"]) == ("running", "Extend a loan")
    agent = psutil.Process(int((home / "agent.pid").read_text()))
    refused = command(*start, "--section", "Loans")
    assert refused.code == 1 and "Active parallel session" in refused.err and "two minutes" in refused.err

    assert "has stopped, and 1 lock released" in command("runners", "stop", "--all").out
    assert not agent.is_running() or agent.status() == psutil.STATUS_ZOMBIE
    assert steroids() == [
        [*start, "--json"],
        [*start, "--json", "--section=s-loans"],
        ["runners", "stop", "--id", runner["id"]],
    ]
    assert calls_of(command, "next").endswith("cut off")
    for name in ([], [runner["id"][:8]], [runner["pid"]]):
        assert f"Runner started (ID: {runner['id']}" in command("runners", "logs", *name).out

    (shop.root / ".steroids/config.yaml").write_text("runners: {parallel: {hydrationCommand: make more}}\n")
    assert "not trusted" in command(*start).err


async def test_the_app_shows_the_lack_of_credit_and_starts_and_stops_a_runner(steroids, shop, command):
    command.data("trust", "--yes")
    details = json.dumps({"provider": "claude", "message": "No credits."})
    run(shop.root, "DELETE FROM task_invocations")
    run(shop.root, "INSERT INTO incidents (failure_mode, details) VALUES ('credit_exhaustion', ?)", details)
    async with opened(shop, size=(160, 44)) as ui:
        await ui.press("i")
        await ui.sees("Out of credit")
        await ui.press("R")
        await ui.until(lambda: "claude said: No credits" in ui.pane("runners"))
        await ui.press("n", "enter")
        await ui.sees("Started runner")
        await ui.until(lambda: "Out of credit" not in ui.text and "running" in ui.pane("runners"))
        await ui.press("x", "enter")
        await ui.sees("has stopped")


def test_a_steroids_that_is_this_program_is_called_only_once(steroids, tmp_path, command):
    (tmp_path / "bin/steroids").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m steroids_tui "$@"\n')
    command.data("trust", "--yes")
    assert "itself running as `steroids`" in command("runners", "start", "--detach").err


def test_steroids_is_not_sent_after_a_pid_that_is_another_programs_by_now(steroids, home, command):
    command.data("trust", "--yes")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        row = "INSERT INTO runners (id, status, pid, heartbeat_at) VALUES (?, 'running', ?, '2020-01-01')"
        run(home, row, RUNNER, other.pid)
        assert "now has its pid" in command("runners", "stop", RUNNER).err
        assert other.poll() is None
