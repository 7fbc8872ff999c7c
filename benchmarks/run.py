"""Prints the median of each measure, for each size of project, beside the baselines of the same run."""

import os
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.projects import id_mark, title_mark, write_project
from benchmarks.runner_split import split_figures
from benchmarks.terminal import Terminal
from benchmarks.timing import SIZE, after_key, first_frame, resident_megabytes, rest, run_time, until_shown

SIZES = (100, 10_000, 100_000)
_APP = Path(sys.executable).with_name("steroids-tui")
_BARE_APP = [sys.executable, str(Path(__file__).with_name("bare_app.py"))]
_STARTS = 7
_KEYS = 15


def rename_first_task(path: Path, old: str, new: str) -> None:
    temporary = path.with_suffix(".tmp")
    temporary.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    temporary.replace(path)


def approve(terminal: Terminal, path: Path) -> tuple[float, float]:
    """Until it is shown, and until it is on disk."""
    terminal.send("j")
    rest(terminal, 1)
    before = path.stat().st_ino, path.stat().st_size
    shown = after_key(terminal, "a", "Approved")
    start = time.perf_counter()
    while (path.stat().st_ino, path.stat().st_size) == before:
        terminal.read(0.002)
    return shown, shown + (time.perf_counter() - start) * 1000


def in_use(command: list[str], path: Path, count: int) -> dict[str, float]:
    with Terminal(command, size=SIZE) as terminal:
        terminal.sees("must do")
        rest(terminal, 0.5)
        figures = {"Memory, MB": resident_megabytes(terminal)}
        figures["Cursor key, with the detail pane, ms"] = median(
            after_key(terminal, "j", id_mark(number)) for number in range(1, _KEYS)
        )
        shown, saved = zip(*(approve(terminal, path) for _ in range(5)), strict=True)
        figures |= {"Own change on screen, ms": median(shown), "Own change on disk, ms": median(saved)}
        rest(terminal, 1)
        marks = [title_mark(0), *(f"Renamed{number}" for number in range(5))]
        figures["Outside change on screen, ms"] = median(
            until_shown(terminal, new, partial(rename_first_task, path, old, new))
            for old, new in pairwise(marks)
        )
        terminal.send("/")
        figures["Filter keystroke, ms"] = median(
            after_key(terminal, keys, text)
            for keys, text in [("z", "No task here"), ("\x7f", f"of {count:,}")] * 5
        )
        terminal.send("\r")
        figures["Activity view's first entries, ms"] = after_key(terminal, "3", "→")
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        columns = {}
        for count in SIZES:
            root = Path(scratch, f"project-{count}")
            path, app = write_project(root, count), [str(_APP), "--project", str(root)]
            # In turn, so that whatever else the machine is doing weighs on both alike.
            starts = [
                (first_frame(_BARE_APP, "ready"), first_frame(app, title_mark(0))) for _ in range(_STARTS)
            ]
            bare, ours = (median(times) for times in zip(*starts, strict=True))
            columns[count] = {
                "Bare Textual app's first frame, ms": bare,
                "First task on screen, ms": ours,
                "The same, in bare apps": ours / bare,
                **in_use(app, path, count),
                "`tasks list --json`, ms": median(
                    run_time([*app, "tasks", "list", "--json"]) for _ in range(3)
                ),
            }
        split = split_figures([str(_APP), "--project", str(Path(scratch, "project-10000"))])
    print("| Measure |", " | ".join(f"{count:,} tasks" for count in SIZES), "|")
    print("|---|" + "--:|" * len(SIZES))
    for name in columns[SIZES[0]]:
        cells = (f"{column[name]:,.{1 if column[name] < 20 else 0}f}" for column in columns.values())
        print(f"| {name} |", " | ".join(cells), "|")
    print("\n| Runner split, at 10,000 tasks | |\n|---|--:|")
    for name, figure in split.items():
        print(f"| {name} | {figure:,.{1 if figure < 20 else 0}f} |")


if __name__ == "__main__":
    main()
