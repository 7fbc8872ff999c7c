"""The review screen, in a repository with a long history and on a very large diff."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench
from benchmarks.projects import TASK_FILE
from benchmarks.report import Row, Target
from benchmarks.terminal import Terminal
from benchmarks.timing import press, rest

_COMMITS = _LINES = 50_000
_FILES = 500
_BEHIND = 100
_ESCAPE = "\x1b"
_KEY = Target(50)
# In the order of the list, each with the text that only its diff has.
_TASKS = {"branch": "branch_mark", "shared": "shared_mark", "large": "value_0"}


def review(bench: Bench, sizes: Sequence[int] = ()) -> Iterator[Row]:
    root, count = bench.folder(), len(_TASKS)
    _write_project(root)
    figures: dict[str, list[float]] = {}
    for _ in range(3):
        with bench.opened(root) as terminal:
            for name, figure in _visit(terminal):
                figures.setdefault(name, []).append(figure)
        bench.move_home()  # Without the comment.
    for name, found in figures.items():
        target = Target(150) if "branch" in name else None if "opened" in name else _KEY
        yield Row(name, count, median(found), target=target)


def _visit(terminal: Terminal) -> Iterator[tuple[str, float]]:
    def opened(task: str) -> float:
        figure = press(terminal, "\r").until_drawn(_TASKS[task])
        rest(terminal, 1)
        return figure

    def back(key: str = "") -> None:
        press(terminal, _ESCAPE).until_quiet("Tasks · All")
        terminal.send(key)
        rest(terminal, 0.3)

    history, large = f"{_COMMITS:,} commits", f"{_LINES:,} lines"
    yield f"First review of a run, of a branch; {history}", opened("branch")
    for _ in range(3):
        back()
        yield f"Review of a branch; {history}", opened("branch")
    back("j")
    yield f"Review opened on commits that name the task; {history}", opened("shared")
    back("j")
    yield f"Review opened on a diff of {large}", opened("large")
    press(terminal, "G").until_drawn(f"value_{_LINES - 1}")
    for number in range(_LINES - 2, _LINES - 60, -1):
        yield f"Cursor key in {large}", press(terminal, "k").until_drawn(f"value_{number}")
    press(terminal, "/").until_quiet("Search")
    press(terminal, "value_3133").until_quiet("11 lines")
    yield f"Search keystroke in {large}", press(terminal, "7").until_drawn("1 line ")
    press(terminal, "\rc").until_quiet("Comment on")
    press(terminal, "Why?").until_quiet("Why?")
    yield f"Comment placed in {large}", press(terminal, "\r").until_drawn("Not sent")


def _write_project(root: Path) -> None:
    def git(*arguments: str, given: str = "") -> None:
        subprocess.run(["git", *arguments], cwd=root, input=given, text=True, check=True, capture_output=True)

    def commit(number: int, branch: str, message: str, path: str, text: str, parent: int = 0) -> str:
        return (
            f"commit refs/heads/{branch}\nmark :{number}\n"
            f"committer a <a@example.com> {1_600_000_000 + number} +0000\n"
            f"data {len(message)}\n{message}\n{f'from :{parent}' + chr(10) if parent else ''}"
            f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
        )

    stream = [
        commit(
            number,
            "main",
            f"Change {number}",
            f"part{number % _FILES // 25}/{number % _FILES}.py",
            f"a = {number}\n",
        )
        for number in range(1, _COMMITS + 1)
    ]
    body = "".join(f"line_{number} = {number}\n" for number in range(200))
    large = "".join(f"value_{number} = compute({number}, 'text')\n" for number in range(_LINES))
    for step in range(3):
        number, start = _COMMITS + 1 + 2 * step, 0 if step else _COMMITS - _BEHIND
        stream.append(
            commit(number, "steroids/branch", "Try", f"new{step}.py", f"branch_mark\n{body}", start)
        )
        stream.append(commit(number + 1, "main", "Task: shared", f"own{step}.py", f"shared_mark\n{body}"))
    stream.append(commit(_COMMITS + 10, "steroids/large", "Add", "large.py", large, _COMMITS))
    git("init", "--initial-branch=main")
    git("fast-import", given="".join(stream))
    git("checkout", "--force", "main")
    tasks = [
        {"id": name, "title": f"T000 {name}", "status": "review"}
        | (
            {}
            if name == "shared"
            else {"work": {"branch": f"steroids/{name}", "target": "main", "state": "open"}}
        )
        for name in _TASKS
    ]
    (root / TASK_FILE).parent.mkdir()
    (root / TASK_FILE).write_text(json.dumps({"version": 1, "tasks": tasks}))
