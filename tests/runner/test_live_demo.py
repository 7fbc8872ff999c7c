import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from steroids_tui.demo.live import prepare
from steroids_tui.demo.sandbox import demo_project
from steroids_tui.model.lookup import find_task
from steroids_tui.model.times import utc_now
from steroids_tui.project import Project
from steroids_tui.runner.control import start_detached, stop_runner
from tests.runner.conftest import is_alive, wait_for

pytestmark = pytest.mark.slow

APP = """
from steroids_tui.demo.sandbox import demo_project
with demo_project(live=True) as root:
    print(root, flush=True)
    input()
"""


def busy_runners(project):
    runners = [one for one in project.runners() if one.task_id and not one.is_gone]
    is_ready = len(runners) == 4 and all("scripted agent" in one.log_path.read_text() for one in runners)
    return runners if is_ready else []


def family(runners):
    processes = [psutil.Process(runner.pid) for runner in runners]
    return [one.pid for process in processes for one in (process, *process.children(recursive=True))]


def test_every_lock_has_a_runner_and_quitting_leaves_nothing(rig, monkeypatch):
    monkeypatch.setenv("STEROIDS_AI_CODER_COMMAND", "claude")
    with demo_project(live=True) as root:
        project = Project.open(root)
        runners = wait_for(lambda: busy_runners(project))
        tasks = project.load().tasks
        assert {one.lock.runner_id for one in tasks.values() if one.lock} == {
            one.id for one in project.runners()
        }
        assert sum(one.is_gone for one in project.runners()) == 1
        stop_runner(project, next(one for one in runners if tasks[one.task_id].title == "Gift card balance"))
        start_detached(project)
        runners = wait_for(lambda: busy_runners(project))
        assert tasks[runners[-1].task_id].title == "Gift card balance"
        pids = family(runners)
    assert (list(filter(is_alive, pids)), root.parent.exists(), rig.calls()) == ([], False, [])


def test_killing_the_app_leaves_nothing(rig, monkeypatch):
    with subprocess.Popen(
        [sys.executable, "-c", APP], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        root = Path(process.stdout.readline().decode().strip())
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(root.parent / "home"))
            project = Project.open(root)
            wait_for(lambda: busy_runners(project))
        pids = family([process])
        process.kill()
    wait_for(lambda: not root.parent.exists() and not any(map(is_alive, pids)))


def test_the_scripted_work_is_sent_back_by_the_check_or_the_reviewer_and_then_merged(cli):
    with demo_project() as root:
        prepare(root, utc_now(), seconds_a_line=0)
        cli.data("runners", "start", "--project", root, "--max-tasks", "2")
        project = Project.open(root)
        done = [find_task(project.load(), title) for title in ("Gift card balance", "Pay with a gift card")]
        red, rejected = ([one for one in project.history(task) if one.verdict == "rejected"] for task in done)
        runner_log = next(one for one in project.runners() if one.cost).log_path.read_text()
        log = subprocess.check_output(["git", "log", "-2", "--reverse", "--format=%H"], cwd=root, text=True)
    assert [task.work.merged_as for task in done] == log.split()
    assert [one.actor.name for one in (*red, *rejected)] == ["checks", "scripted-reviewer"]
    assert "'12.5 EUR'" in red[0].notes
    assert all(call.outcome == "succeeded" and call.usage.cost_usd for task in done for call in task.calls)
    assert (
        runner_log.index("▸ Edit: shop/") < runner_log.index("✗ The check") < runner_log.rindex("✓ The check")
    )
