import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from steroids_tui.project import Project
from tests.builders import TESTER
from tests.cli.conftest import cli  # noqa: F401
from tests.cli.processes import PATIENCE, PROGRAM, environment

APPROVE = "echo Fine.; echo 'VERDICT: approve'"
# Tells the test its pid, then waits until the test lets it go.
HOLD = 'echo $$ > "$RIG/held.tmp"; mv "$RIG/held.tmp" "$RIG/held"; read line < "$RIG/gate"'


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.01)
    return result


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Rig:
    """Shell scripts as agents, and runners as real processes."""

    def __init__(self, files, home, folder):
        self.files, self.folder = files, folder
        self.config_path = home / ".steroids/config.yaml"
        self.state_path = home / ".steroids/runners/state.json"
        self.state_path.parent.mkdir(parents=True)
        self.processes = []
        os.mkfifo(folder / "gate")

    def agents(self, coder="true", reviewer=APPROVE, output=None, **settings):
        ai = {}
        for role, script in (("coder", coder), ("reviewer", reviewer)):
            note = 'echo "$STEROIDS_ROLE $STEROIDS_TASK_ID $STEROIDS_RUNNER_ID" >> "$RIG/calls"'
            (self.folder / role).write_text(f'tui() {{ {" ".join(PROGRAM)} "$@"; }}\n{note}\n{script}\n')
            ai[role] = {"command": ["/bin/sh", str(self.folder / role)], "model": f"{role}-model"}
            ai[role] |= {"output": output} if output else {}
        settings["runners"] = {"retryDelay": "0s"} | settings.get("runners", {})
        self.config_path.write_text(json.dumps({"ai": ai, "locking": {"pollInterval": "0.02s"}} | settings))

    def start(self, *words):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [*PROGRAM, "runners", "start", *words]
        self.processes.append(subprocess.Popen(command, cwd=self.files.root, env=environment(), **streams))
        return self.processes[-1]

    def held_agent(self):
        wait_for((self.folder / "held").exists)
        pid = int((self.folder / "held").read_text())
        (self.folder / "held").unlink()
        return pid

    def let_go(self):
        def opened():
            with suppress(OSError):
                return os.open(self.folder / "gate", os.O_WRONLY | os.O_NONBLOCK)

        with os.fdopen(wait_for(opened), "w") as gate:
            gate.write("\n")

    def calls(self, words=2):
        path = self.folder / "calls"
        return (
            [" ".join(line.split()[:words]) for line in path.read_text().splitlines()]
            if path.exists()
            else []
        )

    def records(self):
        return list(json.loads(self.state_path.read_text())["runners"].values())

    def write_records(self, *records):
        own = {"status": "running", "projectPath": str(self.files.root)}
        self.state_path.write_text(
            json.dumps({"version": 1, "runners": {one["id"]: own | one for one in records}})
        )

    def project(self, **options):
        return Project.open(self.files.root, actor=TESTER, **options)

    def git(self, *words):
        subprocess.run(["git", *words], cwd=self.files.root, check=True, capture_output=True)

    def commit_all(self):
        self.git("init")
        self.git("config", "user.name", "tester")
        self.git("config", "user.email", "tester@example.com")
        self.git("add", "--all")
        self.git("commit", "--message", "Start")

    def end_all(self):
        for process in self.processes:
            process.kill()
            process.wait()
        with suppress(Exception):  # Some tests break the file.
            for runner in self.project().runners():
                if runner.process_mark and not runner.is_gone and runner.pid != os.getpid():
                    os.kill(runner.pid, signal.SIGKILL)


@pytest.fixture
def rig(files, home, tmp_path, monkeypatch):
    folder = tmp_path / "rig"
    folder.mkdir()
    # No test may reach a real agent program.
    for name in ("claude", "codex", "gemini", "opencode"):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "$RIG/calls"\necho "VERDICT: approve"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RIG", str(folder))
    made = Rig(files, home, folder)
    yield made
    made.end_all()
