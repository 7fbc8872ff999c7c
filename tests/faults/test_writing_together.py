"""The app in this process; a command and two runners in their own."""

import asyncio
import subprocess
import sys

import pytest

from steroids_tui.model.times import utc_now
from tests.builders import task
from tests.cli.processes import PATIENCE, environment
from tests.project.hooks.helpers import configure
from tests.runner.conftest import rig  # noqa: F401
from tests.ui.driver import opened, until

pytestmark = pytest.mark.slow

COMMANDS = """
import itertools, pathlib, sys, time
from steroids_tui.cli.main import main

for turn in itertools.count(1):
    assert main(["tasks", "add", f"Command {turn}", "--section", "Later", "--user", "tester", "--quiet"]) == 0
    if pathlib.Path(sys.argv[1]).exists():
        break
    time.sleep(0.05)
print(turn)
"""


async def test_the_app_a_command_and_runners_lose_nothing(rig, files):  # noqa: F811
    work = [f"t{number}" for number in range(6)]
    files.write([task(key) for key in work])
    configure(files.root, tasks={"file": "TODO.md"})
    rig.agents(runners={"maxConcurrent": 2})
    command = [sys.executable, "-c", COMMANDS, rig.folder / "enough"]
    async with opened(files, size=(80, 24), clock=utc_now) as app:
        adder = subprocess.Popen(command, cwd=files.root, env=environment(), stdout=subprocess.PIPE)
        rig.processes.append(adder)
        await until(lambda: "Command 1" in files.column("title"))
        runners = [rig.start("--max-tasks", "3") for _ in range(2)]
        await until(rig.calls)
        typed = []
        while not typed or any(runner.poll() is None for runner in runners):
            typed.append(f"A{len(typed)}")
            await app.press("n")
            await app.press(*typed[-1], "enter")
        (rig.folder / "enough").touch()
        added = int((await asyncio.to_thread(adder.communicate, timeout=PATIENCE))[0])
        await app.until(lambda: list(app.app.store.snapshot.tasks) == files.column("id"))
    titles = [*(f"Task {key}" for key in work), *typed, *(f"Command {turn + 1}" for turn in range(added))]
    assert sorted(files.column("title")) == sorted(titles)
    assert [runner.returncode for runner in runners] == [0, 0]
    # A task that one runner codes and the other reviews counts for both.
    worked = {one["id"]: (one["status"], len(one["audit"])) for one in files.read()["tasks"] if one["audit"]}
    assert len(worked) >= 3 and set(worked.values()) == {("completed", 3)}
    assert sorted(rig.calls()) == sorted(f"{role} {key}" for role in ("coder", "reviewer") for key in worked)
    lines = [line for line in (files.root / "TODO.md").read_text().splitlines() if line.startswith("- [")]
    assert sorted(line[6:] for line in lines) == sorted(titles)
    assert sum(line.startswith("- [x]") for line in lines) == len(worked)
