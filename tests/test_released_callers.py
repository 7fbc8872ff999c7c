"""An app of the first release may still be running after an upgrade, and starts these modules.

The requests are its very words, so they must not follow a change to ours.
"""

import json
import subprocess
import sys

from steroids_tui.demo.build import build_demo
from steroids_tui.demo.live import end_processes, prepare
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import utc_now
from steroids_tui.project import Project
from steroids_tui.runner.failures import FailureCounter
from tests.builders import section, task
from tests.cli.processes import PATIENCE, environment
from tests.runner.conftest import rig, wait_for  # noqa: F401

RUNNER_REQUEST = '["ROOT", ["ai.coder.model=from-a-flag"], true, ["s", "b", true, 1]]'
HOOK_REQUEST = (
    '[0, [{"name": "greet", "event": "task.completed", "type": "script", "enabled": true, "command": "echo", '
    '"args": ["{{task.title}}"], "cwd": null, "async": false, "timeout": "60s"}, {"event": "task.completed", '
    '"timestamp": "2026-01-15T10:30:00.000Z", "project": {"name": "shop", "path": "ROOT"}, "task": {"id": '
    '"t1", "title": "Log in", "status": "completed", "previousStatus": "review", "section": null, '
    '"sectionId": null, "sourceFile": null}}, ["ROOT:greet"]]]\n'
)


def module(name, *arguments):
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


def output_of(command, text, cwd="/", **variables):
    env = environment() | variables
    return subprocess.check_output(command, input=text, text=True, cwd=cwd, env=env, timeout=PATIENCE)


def test_the_detached_runner(rig, files):  # noqa: F811
    files.write([task("a", sectionId="s"), task("b", sectionId="s")], sections=[section("s", "Accounts")])
    rig.agents()

    reply = output_of(module("steroids_tui.runner.detached"), RUNNER_REQUEST.replace("ROOT", str(files.root)))

    wait_for(lambda: rig.records()[0]["status"] == "completed")
    assert json.loads(reply) == {"id": rig.records()[0]["id"]}
    assert (rig.calls(), files.column("status")) == (["coder b"], ["pending", "review"])
    assert files.task("b")["audit"][-1]["actor"]["model"] == "from-a-flag"


def test_the_hook_worker(files):
    lines = output_of(module("steroids_tui.hooks.worker"), HOOK_REQUEST.replace("ROOT", str(files.root)))

    ready, (number, (hook, event, subject, _time, _seconds, *ending)) = map(json.loads, lines.splitlines())
    assert (ready, number, hook, event, subject) == ("ready", 0, "greet", "task.completed", "Log in")
    assert ending == [True, "exited with 0", "Log in", 1]


def test_the_demos_agent(tmp_path):
    variables = {
        "STEROIDS_RUNNER_ID": "r",
        "STEROIDS_ROLE": "reviewer",
        "STEROIDS_MODEL": "scripted-reviewer",
        "STEROIDS_TASK_ID": "t1",
    }
    prompt = "You are the reviewer.\n\n# Task\n\nTitle: Log in\nId: t1\n"

    reply = output_of(module("steroids_tui.demo.agent", "0.0"), prompt, tmp_path, **variables)

    assert reply.endswith("VERDICT: approve\n")


def test_the_demos_runners(tmp_path, monkeypatch):
    sandbox, now = tmp_path / "steroids-demo-test", utc_now()
    (sandbox / "home").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(sandbox / "home"))
    build_demo(sandbox / "shop", now)
    prepare(sandbox / "shop", now, 1.2)
    project = Project.open(sandbox / "shop")

    command = module("steroids_tui.demo.stage", project.root)
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd="/", env=environment()) as process:
        try:
            wait_for(lambda: sum(not runner.is_gone for runner in project.runners()) == 4)
            process.stdin.close()
            assert process.wait(PATIENCE) == 0
        finally:
            end_processes(sandbox / "home")
    assert not sandbox.exists()


def test_the_failed_calls_that_a_released_runner_counted_still_count(files):
    held = Task("a", "Café", "in_progress", Stage.DOING, "s", "S.md", "More", version=2)
    record = {
        "revision": "69074d7d0c8eadb6",
        "role": "coder",
        "calls": 3,
        "cause": "failed",
        "leftWork": False,
    }
    counter = FailureCounter(files.write().open())
    counter.inherit([("a", record)], Snapshot({"a": held}))
    assert counter.is_set_aside(held)
