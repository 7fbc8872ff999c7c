"""The repository, the home and the agents of a night, all in one folder."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.night.plan import TASK_BUDGET, Kind, Planned

Record = dict[str, Any]

CHECK = """\
awk '/BROKEN|^<<<<<<</ { print FILENAME " is broken"; failed = 1 }
     FILENAME ~ /^ports/ && taken[$1]++ { print "Port " $1 " is taken twice"; failed = 1 }
     END { exit failed }' work/* lists/* ports/*
"""
DIARY = "diary.txt"
HOLD_REASON = "Not before Monday"


class Shop:
    def __init__(self, folder: Path, tasks: Sequence[Planned], *, runners: int, tracks_state: bool) -> None:
        self.folder, self.root, self.home = folder, folder / "shop", folder / "home"
        self.tasks, self.runners = {task.id: task for task in tasks}, runners
        self._environment = {
            key: text for key, text in os.environ.items() if not key.startswith(("STEROIDS_", "GIT_"))
        } | {
            "HOME": str(self.home),
            "XDG_CONFIG_HOME": str(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "NIGHT": str(folder),
            "PYTHON": sys.executable,
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        self._write_agents()
        self._write_repository(tracks_state=tracks_state)

    def run(self, *words: str, folder: Path | None = None) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            words,
            cwd=folder or self.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def git(self, *words: str) -> str:
        ended = self.run("git", *words)
        ended.check_returncode()
        return ended.stdout.rstrip("\n")

    def command(self, *words: str) -> Record:
        """Runs one of our commands, and returns its JSON."""
        ended = self.run(sys.executable, "-m", "steroids_tui", "--json", "--yes", *words)
        with (self.folder / "commands.log").open("a") as log:
            log.write(f"$ {' '.join(words)}\n{ended.stdout[:1000].rstrip()}\n")
        return dict(json.loads(ended.stdout))

    def stored_tasks(self) -> dict[str, Record]:
        return {one["id"]: one for one in _read(self.root / ".steroids/tasks.json").get("tasks", ())}

    def stored_disputes(self) -> list[Record]:
        return list(_read(self.root / ".steroids/disputes.json").get("disputes", ()))

    def stored_runners(self) -> list[Record]:
        return list(_read(self.home / ".steroids/runners/state.json").get("runners", {}).values())

    def ledger(self, task_id: str) -> list[list[str]]:
        """What a task's agents have done: in each line, the call's number and then the words."""
        return [line.split() for line in (self.folder / "ledger" / task_id).read_text().splitlines()]

    def _write_agents(self) -> None:
        agent = {"command": ["sh", str(Path(__file__).with_name("agent.sh"))], "output": "claude"}
        settings = {
            "ai": {"coder": agent, "reviewer": agent},
            "locking": {"pollInterval": "1s"},
            "runners": {
                "isolation": "worktree",
                "maxConcurrent": self.runners,
                "maxRejections": 3,
                "retryDelay": "0.05s",
                "checks": [{"name": "tests", "run": ". ./check.sh"}],
                # Less than the night needs, so that the person must raise it.
                "budget": {"task": TASK_BUDGET, "day": len(self.tasks) / 10},
            },
        }
        identity = "[user]\nname = Person\nemail = person@example.com\n"
        write_files(self.home, {".steroids/config.yaml": json.dumps(settings), ".gitconfig": identity})
        for name in ("signs", "waiting"):
            (self.folder / name).mkdir()
        for task in self.tasks.values():
            plan = f"{task.kind} {task.number} {task.partner} {task.cents} {' '.join(task.depends_on)}\n"
            write_files(self.folder, {f"plan/{task.id}": plan, f"ledger/{task.id}": ""})

    def _write_repository(self, *, tracks_state: bool) -> None:
        tasks = self.tasks.values()
        records = [
            {"id": one.id, "title": one.title, "status": "pending"}
            | ({"dependsOn": one.depends_on} if one.depends_on else {})
            | ({"hold": {"reason": HOLD_REASON}} if one.kind is Kind.IS_HELD else {})
            for one in tasks
        ]
        files = {
            ".steroids/tasks.json": json.dumps({"version": 1, "sections": [], "tasks": records}, indent=2),
            ".gitignore": "ignored.txt\n" + ("" if tracks_state else ".steroids/\n"),
            "check.sh": CHECK,
            **dict.fromkeys(("edited.txt", "staged.txt", DIARY, "drafts/.keep"), ""),
            **dict.fromkeys(("work/start", "lists/start", "ports/start"), ""),
            **{f"lists/{one.number}": "first\n" for one in tasks if one.kind is Kind.CONFLICTS},
        }
        write_files(self.root, files)
        self.git("init", "--initial-branch", "main")
        self.git("add", "--all")
        self.git("commit", "--message", "Start")


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _read(path: Path) -> Record:
    return dict(json.loads(path.read_text())) if path.exists() else {}
