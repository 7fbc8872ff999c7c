"""Starting and ending the demo's runners, with their work and their scripted agents."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from steroids_tui.demo.story import CHECK, HUMAN, read_content, stable_id
from steroids_tui.model.changes import AddSection, AddTask, Change
from steroids_tui.model.runners import Role
from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.model.times import format_time
from steroids_tui.project import Project
from steroids_tui.project.checks import keep_output
from steroids_tui.project.runner_registry import log_path, update_record
from steroids_tui.system.home import global_folder
from steroids_tui.system.supervision import Reply

_SECONDS_A_LINE = 1.2
_SETTINGS = """\
# The demo's own settings. Its agents are scripts, and call no AI.
ai:
  coder:
    model: scripted-coder
    output: claude
    command: {command}
  reviewer:
    model: scripted-reviewer
    output: claude
    command: {command}
runners:
  section: {section}
  maxConcurrent: 4
  heartbeatInterval: 10s
  isolation: {isolation}
  checks:
    - name: {check}
      run: {run}
"""
_DEAD_RUNNERS_LOG = """\
\x1b[33mThis log is part of the demo's story: the runner was killed in the middle of a task.\x1b[0m
\x1b[36mCalling the coder (coder-small) on “Related products”.\x1b[0m
\x1b[1m▸ Read: docs/catalogue.md\x1b[0m
\x1b[2m  └ 59 lines\x1b[0m
\x1b[1m▸ Bash: python check.py\x1b[0m
"""
# No system gives out so high a pid.
_NO_SUCH_PID = 4_194_305


@contextmanager
def runners_at_work(root: Path, now: datetime) -> Iterator[None]:
    """Keeps scripted runners at work on the demo for a while.

    HOME is the demo's. It does not wait for the runners to start, and leaves no process behind.
    """
    prepare(root, now, _SECONDS_A_LINE)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "steroids_tui.demo.stage", str(root)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    ):
        try:
            yield
        finally:
            end_processes(Path.home())


def prepare(root: Path, now: datetime, seconds_a_line: float) -> None:
    script = read_content("script.toml")
    command = json.dumps(
        [sys.executable, "-P", "-m", "steroids_tui.demo.agent", str(seconds_a_line), "--stream"]
    )
    section_id = stable_id("section", script["section"])
    changes: list[Change] = [AddSection(script["section"], section_id)]
    changes += (
        AddTask(task["title"], section_id, {"description": task["description"]}) for task in script["task"]
    )
    plan = Project.open(root, actor=Actor(ActorKind.HUMAN, HUMAN)).apply(lambda snapshot: changes)
    for checked in (one for one in plan.snapshot.tasks.values() if one.checks):
        keep_output(
            root, checked.id, CHECK, "python check.py", Reply("Modules: 24. Examples: 0. Failures: 0.\n")
        )
    _record_dead_runner(root, now)
    settings = _SETTINGS.format(
        command=command,
        section=script["section"],
        isolation="worktree" if (root / ".git").exists() else "shared",
        check=CHECK,
        run=json.dumps(shlex.join([sys.executable, "-I", "-S", "check.py"])),
    )
    (global_folder() / "config.yaml").write_text(settings)


def _record_dead_runner(root: Path, now: datetime) -> None:
    runner_id = stable_id("runner", "fourth")
    record = {
        "id": runner_id,
        "status": "running",
        "projectPath": str(root),
        "currentTask": stable_id("task", "Related products"),
        "role": Role.CODER,
        "pid": _NO_SUCH_PID,
        "startedAt": format_time(now - timedelta(hours=9)),
        "lastHeartbeat": format_time(now - timedelta(minutes=385)),
    }
    update_record(runner_id, record)
    log_path(runner_id).parent.mkdir(exist_ok=True)
    log_path(runner_id).write_text(_DEAD_RUNNERS_LOG, encoding="utf-8")


_PATIENCE = 10.0
_LOOK_INTERVAL = 0.01
_MODULES = ("steroids_tui.demo.", "steroids_tui.runner.", "steroids_tui.hooks.")


def end_processes(home: Path) -> None:
    """Ends every process of the demo with this home, whoever started it.

    They are killed outright: what they could save is about to be removed.
    """
    deadline = time.monotonic() + _PATIENCE
    found: set[psutil.Process] = set()
    while (found := set(filter(_is_alive, found | _processes_in(home)))) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_LOOK_INTERVAL)


def _processes_in(home: Path) -> set[psutil.Process]:
    """The demo's processes, with all that they have started.

    An editor opened from the demo has that HOME too, and stays.
    """
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            words = process.cmdline()
            is_ours = len(words) > 3 and words[1:3] == ["-P", "-m"] and words[3].startswith(_MODULES)
            if is_ours and pid != os.getpid() and process.environ().get("HOME") == str(home):
                found |= {process, *process.children(recursive=True)}
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
