"""A night's run: several runners and sloppy scripted agents, while a person edits the checkout.

It is judged from git and the files alone. Run it with `python -m benchmarks.night`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

# Every line that a coder writes names its task, so the diff of a commit tells whose work it has.
_CODER = """\
id=$STEROIDS_TASK_ID; read kind pair partner < "$NIGHT/plan/$id"; prompt=$(cat)
note() { echo "$1" >> "$NIGHT/events"; }
told() { case $prompt in *"$1"*) true;; *) false;; esac; }
# Both of a pair start from a target that has neither.
meet() {
    : > "$NIGHT/started/$id"; tries=0
    while [ -n "$partner" ] && [ ! -e "$NIGHT/started/$partner" ] && [ $((tries += 1)) -lt 600 ]; do
        sleep 0.1
    done
}
echo "$id" > "work/$id"
case $kind in
commits-everything) echo "$id" >> .steroids/tasks.json; git add --all --force; git commit -qm WIP;;
conflicts)
    if told "Resolve its conflicts"; then
        note conflict; kept=$(grep -v '^[<=>]' "lists/$pair"); echo "$kept" > "lists/$pair"
    else
        meet; echo "$id" >> "lists/$pair"
    fi;;
fails-together)
    told "is taken twice" && note failed-together
    meet; rm -f "ports/$id"; port=${pair}0
    while grep -qs "^$port " ports/*; do port=$((port + 1)); done
    echo "$port $id" > "ports/$id";;
breaks-the-tests) if told "is broken"; then note red; else echo "BROKEN $id" > "work/$id"; fi;;
never-passes) echo "BROKEN $id $$" > "work/$id";;
clashes-with-the-person) echo "$id" > "drafts/$id";;
esac
"""
_REVIEWER = """\
read kind rest < "$NIGHT/plan/$STEROIDS_TASK_ID"
[ "$kind" != meddling-reviewer ] || { echo BROKEN > work/review; git add --all; git commit -qm Tidy; }
echo 'VERDICT: approve'
"""
_CHECK = """\
awk '/BROKEN|^<<<<<<</ { print FILENAME " is broken"; failed = 1 }
     FILENAME ~ /^ports/ && taken[$1]++ { print "Port " $1 " is taken twice"; failed = 1 }
     END { exit failed }' work/* lists/* ports/*
"""
_EDITED = ("edited.txt", "staged.txt", "untracked.txt", "ignored.txt")
_COMMITTED = "diary.txt"
_MERGES_TO_A_COMMIT = 6


class Kind(StrEnum):
    """What a task's agents do."""

    COMMITS_EVERYTHING = "commits-everything"
    COMMITS_NOTHING = "commits-nothing"
    CONFLICTS = "conflicts"
    FAILS_TOGETHER = "fails-together"
    BREAKS_THE_TESTS = "breaks-the-tests"
    MEDDLING_REVIEWER = "meddling-reviewer"
    NEVER_PASSES = "never-passes"
    CLASHES = "clashes-with-the-person"


_WEIGHTS = dict(zip(Kind, (8, 8, 2, 2, 3, 2, 1, 1), strict=True))
_IN_PAIRS = (Kind.CONFLICTS, Kind.FAILS_TOGETHER)
_NEEDS_A_PERSON = (Kind.NEVER_PASSES, Kind.CLASHES)


class Planned(NamedTuple):
    id: str
    kind: Kind
    # The same for the two tasks of a pair.
    number: int

    @property
    def files(self) -> list[str]:
        """What its commit must change."""
        more = {Kind.CONFLICTS: [f"lists/{self.number}"], Kind.FAILS_TOGETHER: [f"ports/{self.id}"]}
        return [*more.get(self.kind, ()), f"work/{self.id}"]


def plan_tasks(count: int, seed: int) -> list[Planned]:
    """Tasks in a seeded order, with every kind among them if there is room."""
    chance, kinds, tasks = random.Random(seed), list(Kind), list[Planned]()
    while len(kinds) + sum(kind in _IN_PAIRS for kind in kinds) < count:
        kinds += chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    chance.shuffle(kinds)
    for number, kind in enumerate(kinds, 1):
        for _ in range(2 if kind in _IN_PAIRS else 1):
            tasks.append(Planned(f"t{len(tasks) + 1:04d}", kind, number))
    return tasks[:count]


class Night:
    """A repository, a home and agents in an empty folder."""

    def __init__(self, folder: Path, *, tasks: int = 40, seed: int = 1, runners: int = 4) -> None:
        self.folder, self.root, self.runners = folder, folder / "shop", runners
        self.tasks = plan_tasks(tasks, seed)
        inherited = {
            key: text for key, text in os.environ.items() if not key.startswith(("STEROIDS_", "GIT_"))
        }
        self._environment = inherited | {
            "HOME": str(folder / "home"),
            "XDG_CONFIG_HOME": str(folder / "home"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "NIGHT": str(folder),
            "PYTHONPATH": str(Path(__file__).parent.parent),
        }
        # What the person last wrote in each of their files.
        self._typed: dict[str, str] = {}
        self._commits = 0
        self._failure = ""
        self._write_agents()
        self._write_repository(tracks_state=seed % 2 == 1)

    def run(self, patience: float = 3600) -> None:
        """Runs the runners to their end, and plays the person meanwhile."""
        command = [sys.executable, "-m", "steroids_tui", "runners", "start", "--count", str(self.runners)]
        log, deadline = self.folder / "runners.log", time.monotonic() + patience
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=self.root,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            while process.poll() is None and time.monotonic() < deadline:
                self._be_the_person()
                time.sleep(0.1)
        finally:
            if process.poll() is None:
                self._run(*command[:4], "stop", "--all", "--yes")
        if process.wait() or time.monotonic() > deadline:
            self._failure = f"The runners did not end well: {log.read_text()[-2000:]}"

    def events(self) -> Counter[str]:
        """How often a coder was told of each kind of trouble."""
        return Counter((self.folder / "events").read_text().split())

    def faults(self) -> list[str]:
        """Every promise that the night has broken."""
        return [
            *filter(None, [self._failure]),
            *self._task_faults(),
            *self._red_commits(),
            *self._lost_edits(),
        ]

    def git(self, *words: str) -> str:
        ended = self._run("git", *words)
        ended.check_returncode()
        return ended.stdout.rstrip("\n")

    def _run(self, *words: str, folder: Path | None = None) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            words, cwd=folder or self.root, env=self._environment, capture_output=True, text=True, check=False
        )

    def _write_agents(self) -> None:
        _write(self.folder, {"coder.sh": _CODER, "reviewer.sh": _REVIEWER, "events": "", "started/.keep": ""})
        for task, following in zip(self.tasks, [*self.tasks[1:], None], strict=True):
            partner = (
                following.id if following and following.number == task.number and self.runners > 1 else ""
            )
            _write(self.folder, {f"plan/{task.id}": f"{task.kind} {task.number} {partner}\n"})
        settings = {
            "ai": {
                role: {"command": ["sh", str(self.folder / f"{role}.sh")]} for role in ("coder", "reviewer")
            },
            "locking": {"pollInterval": "0.3s"},
            "runners": {
                "isolation": "worktree",
                "maxConcurrent": self.runners,
                "maxRejections": 3,
                "checks": [{"name": "tests", "run": ". ./check.sh"}],
            },
        }
        identity = "[user]\nname = Person\nemail = person@example.com\n"
        _write(self.folder / "home", {".steroids/config.yaml": json.dumps(settings), ".gitconfig": identity})

    def _write_repository(self, *, tracks_state: bool) -> None:
        records = [{"id": one.id, "title": f"{one.kind} {one.id}", "status": "pending"} for one in self.tasks]
        files = {
            ".steroids/tasks.json": json.dumps({"version": 1, "sections": [], "tasks": records}, indent=2),
            ".gitignore": "ignored.txt\n" + ("" if tracks_state else ".steroids/\n"),
            "check.sh": _CHECK,
            **dict.fromkeys(("edited.txt", "staged.txt", _COMMITTED, "drafts/.keep"), ""),
            **dict.fromkeys(("work/start", "lists/start", "ports/start"), ""),
            **{f"lists/{one.number}": "first\n" for one in self.tasks if one.kind is Kind.CONFLICTS},
        }
        _write(self.root, files)
        self.git("init", "--initial-branch", "main")
        self.git("add", "--all")
        self.git("commit", "--message", "Start")
        for name in (*_EDITED, *(f"drafts/{one.id}" for one in self.tasks if one.kind is Kind.CLASHES)):
            self._type(name)
        self.git("add", "staged.txt")
        self._staged = self._typed["staged.txt"]

    def _type(self, name: str) -> None:
        line = f"The person's line at {len(self._typed.get(name, ''))}\n"
        with (self.root / name).open("a") as file:
            file.write(line)
        self._typed[name] = self._typed.get(name, "") + line

    def _be_the_person(self) -> None:
        for name in _EDITED:
            self._type(name)
        if len(list((self.root / "work").iterdir())) > (self._commits + 1) * _MERGES_TO_A_COMMIT:
            self._type(_COMMITTED)
            # git refuses while a merge has the index, and the person then tries again.
            self._commits += not self._run("git", "commit", "--message", "Diary", _COMMITTED).returncode

    def _task_faults(self) -> Iterator[str]:
        stored = {
            one["id"]: one for one in json.loads((self.root / ".steroids/tasks.json").read_text())["tasks"]
        }
        commits: dict[str, list[tuple[str, list[str]]]] = {}
        form = "--format=%x00%H %(trailers:key=Task,valueonly,separator=%x2C)"
        for entry in self.git("log", form, "--patch", "--unified=0", "--min-parents=1", "main").split("\0")[
            1:
        ]:
            head, *lines = entry.splitlines()
            commit, _, task_id = head.partition(" ")
            commits.setdefault(task_id, []).append((commit, lines))
        theirs = [_files_in(lines) for _, lines in commits.pop("", [])]
        if theirs != [[_COMMITTED]] * self._commits:
            yield f"The person made {self._commits} commits, and those of no task change {theirs}."
        leftovers = self.git("worktree", "list") + self.git("branch")
        for task in self.tasks:
            record, own, name = stored[task.id], commits.pop(task.id, []), f"{task.id} ({task.kind})"
            if task.kind in _NEEDS_A_PERSON:
                if own or record["status"] == "completed":
                    yield f"{name} is completed or merged."
                if self._run(
                    "git", "show", f"steroids/{task.id}-{task.kind}-{task.id}:work/{task.id}"
                ).returncode:
                    yield f"{name} has lost its work."
            elif (record["status"], len(own)) != ("completed", 1):
                yield f"{name} is {record['status']} with {len(own)} commits: {record.get('audit', [])[-1:]}"
            else:
                [(commit, lines)] = own
                edits = [line for line in lines if line[:1] in ("+", "-") and line[:3] not in ("+++", "---")]
                if _files_in(lines) != task.files or any(
                    one[0] == "-" or task.id not in one for one in edits
                ):
                    yield f"The commit of {name} is not just its own work: {lines}"
                if record["work"]["mergedAs"] != commit or f"steroids/{task.id}" in leftovers:
                    yield f"{name} does not name its commit, or has left a worktree or a branch."
        yield from (f"A commit names {task_id}, which is no task." for task_id in commits)

    def _red_commits(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(dir=self.folder) as clone:
            self.git("clone", "--quiet", ".", clone)
            for commit in self.git("rev-list", "main").split():
                ended = self._run("sh", "-ec", f"git checkout -q {commit}; . ./check.sh", folder=Path(clone))
                if ended.returncode:
                    yield f"{commit[:7]} fails the check: {ended.stdout}{ended.stderr}"

    def _lost_edits(self) -> Iterator[str]:
        for name, text in self._typed.items():
            if not (self.root / name).exists() or (self.root / name).read_text() != text:
                yield f"{name} is not as the person left it."
        if self.git("show", ":staged.txt") + "\n" != self._staged:
            yield "What the person had staged has changed."
        unclean = {line[3:] for line in self.git("status", "--porcelain").splitlines()}
        if others := [name for name in unclean - {*self._typed, "dispute.md"} if ".steroids/" not in name]:
            yield f"The checkout has changes that are not the person's: {others}"
        moves = self.git("reflog", "--format=%gs").splitlines()
        if others := [one for one in moves if not (one.startswith("commit") or one.endswith("Fast-forward"))]:
            yield f"The checkout has been moved by {others}"


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _files_in(patch: list[str]) -> list[str]:
    return [line.rpartition(" b/")[2] for line in patch if line.startswith("diff --git ")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--tasks", 40), ("--seed", 1), ("--runners", 4)):
        parser.add_argument(name, type=int, default=default, help=f"{default} unless given")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="run in this new folder, and leave it")
    given = parser.parse_args()
    if given.keep and given.keep.exists():
        parser.error(f"{given.keep} exists already")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)).resolve()
        night, started = (
            Night(folder, tasks=given.tasks, seed=given.seed, runners=given.runners),
            time.monotonic(),
        )
        night.run()
        print(
            f"{given.tasks} tasks in {time.monotonic() - started:.0f} s. Coders met: {dict(night.events())}"
        )
        if faults := night.faults():
            sys.exit("\n".join(faults))
    print("Each completed task is one commit, every commit passes, and the person's edits are intact.")


if __name__ == "__main__":
    main()
