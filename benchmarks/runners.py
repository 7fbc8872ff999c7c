"""How much several runners gain, and what a runner adds to git's own time."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.night.shop import write_files
from benchmarks.report import Baseline, Row, Target, times

_RUNNERS = 8
_GAIN = 6
_FILES = 1000
_ROUNDS = 3
_CODER = 'echo done > "$STEROIDS_TASK_ID.txt"'
_REVIEWER = "echo VERDICT: approve"
# The fewest git commands that give each task a worktree, a review and one commit on the target.
_SHELL_LOOP = """
for task in "$@"; do
    tree=../$task
    git worktree add --quiet -b $task $tree main
    echo done > $tree/$task.txt
    git -C $tree add --all
    git -C $tree commit --quiet --message $task
    git diff main...$task > /dev/null
    git merge --quiet --ff-only $(git commit-tree -p main -m $task $(git merge-tree --write-tree main $task))
    git worktree remove $tree
    git branch --quiet -D $task
done
"""


def parallel(bench: Bench, sizes: Sequence[int] = (32,)) -> Iterator[Row]:
    for count in sizes:
        one, several = (_run(bench, count, files=10, runners=n, pause="sleep 2; ") for n in (1, _RUNNERS))
        name = f"{_RUNNERS} runners with worktrees, agents that sleep 2 s a call"
        yield Row(name, count, several, "s", Baseline("One runner", one), Target(one / _GAIN, f"1/{_GAIN}"))


def overhead(bench: Bench, sizes: Sequence[int] = (30,)) -> Iterator[Row]:
    for count in sizes:
        rounds = [(_run(bench, count, files=_FILES), _shell_loop(bench, count)) for _ in range(_ROUNDS)]
        own, shell = (statistics.median(seconds) / count * 1000 for seconds in zip(*rounds, strict=True))
        baseline = Baseline("git in a shell loop", shell)
        name = f"The runner's own time for a task, in a repository of {_FILES:,} files"
        yield Row(name, count, own, baseline=baseline, target=times(3, baseline))


def _run(bench: Bench, count: int, *, files: int, runners: int = 1, pause: str = "") -> float:
    root = _repository(bench, count, files)
    agents = {"coder": _CODER, "reviewer": _REVIEWER}
    settings = {
        "ai": {role: {"command": ["sh", "-c", pause + script]} for role, script in agents.items()},
        "runners": {"isolation": "worktree", "maxConcurrent": runners},
    }
    write_files(Path(os.environ["HOME"]), {".steroids/config.yaml": json.dumps(settings)})
    return _timed(root, count, bench.program, "runners", "start", "--count", str(runners))


def _shell_loop(bench: Bench, count: int) -> float:
    return _timed(_repository(bench, count, _FILES), count, "sh", "-ec", _SHELL_LOOP, "sh", *_ids(count))


def _timed(root: Path, count: int, *command: Path | str) -> float:
    started = time.perf_counter()
    _output(root, *command)
    seconds = time.perf_counter() - started
    if (merged := int(_output(root, "git", "rev-list", "--count", "main")) - 1) != count:
        raise ChildProcessError(f"{merged} of {count} tasks were merged.")
    return seconds


def _repository(bench: Bench, count: int, files: int) -> Path:
    """With a new home, since the runners of earlier rounds would be on record in the old one."""
    bench.move_home()
    write_files(Path(os.environ["HOME"]), {".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n"})
    root = bench.folder() / "project"
    tasks = [{"id": key, "title": f"Task {key}", "status": "pending"} for key in _ids(count)]
    sources = {f"src/{number // 20}/{number}.py": f"value = {number}\n" * 100 for number in range(files)}
    write_files(root, sources | {".steroids/tasks.json": json.dumps({"version": 1, "tasks": tasks})})
    _output(root, "sh", "-ec", "git init --initial-branch main; git add --all; git commit --message Start")
    return root


def _ids(count: int) -> list[str]:
    return [f"t{number}" for number in range(count)]


def _output(root: Path, *command: Path | str) -> bytes:
    return subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
