"""Changes to the task file: our own, someone else's, and a stream of them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.bench import LARGE, Bench
from benchmarks.installing import output_of
from benchmarks.keys import move_cursor
from benchmarks.projects import TASK_FILE, title_mark
from benchmarks.report import Baseline, Row, Target
from benchmarks.terminal import Terminal
from benchmarks.timing import PATIENCE, Stopwatch, press, rest
from benchmarks.writers import EDIT_MARK, Renamer, keep_renaming, meanwhile

_OUTSIDE_CHANGES = 11
_APPROVALS = 7
_JSON_LOADS = """
import json, pathlib, statistics, sys, time

def once(text):
    started = time.perf_counter()
    document = json.loads(text)
    return (time.perf_counter() - started) * 1000

text = pathlib.Path(sys.argv[1]).read_text()
print(statistics.median(once(text) for _ in range(5)))
"""


def keys_during_reloads(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root, keys = bench.project_to_change(count), []
        with bench.opened(root) as terminal, meanwhile(keep_renaming, root):
            Stopwatch(terminal).until_drawn(EDIT_MARK)
            # Never so far that the renamed task scrolls away, for its titles count the reloads.
            for _ in range(3):
                keys += move_cursor(terminal, "j", range(1, 26))
                keys += move_cursor(terminal, "k", reversed(range(25)))
            reloads = len(set(re.findall(rf"{EDIT_MARK}\d+".encode(), bytes(terminal.output))))
        typical, target = Baseline("The median key", median(keys)), Target(50) if count == LARGE else None
        yield Row(
            f"Worst of {len(keys)} keys during {reloads} reloads", count, max(keys), "ms", typical, target
        )


def outside(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root, figures = bench.project_to_change(count), []
        renamer = Renamer(root)
        with bench.opened(root) as terminal:
            for step in range(_OUTSIDE_CHANGES):
                # After a quiet spell the app looks least often. The changes fall evenly between two looks.
                rest(terminal, 2.2 + 0.25 * step / _OUTSIDE_CHANGES)
                mark = renamer.rename()
                figures.append(Stopwatch(terminal).until_drawn(mark))
        parsing = Baseline(
            "`json.loads`", float(output_of(bench.python, "-c", _JSON_LOADS, root / TASK_FILE))
        )
        target = Target(2 * (parsing.value + 100), "2x (that + 100 ms)") if count == LARGE else None
        yield Row("Outside change on screen", count, median(figures), "ms", parsing, target)


def own(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root = bench.project_to_change(count)
        with bench.opened(root) as terminal:
            pairs = [approve(terminal, root / TASK_FILE, number) for number in range(1, _APPROVALS + 1)]
        shown, saved = map(median, zip(*pairs, strict=True))
        yield Row("Own action on screen", count, shown, target=Target(50) if count == LARGE else None)
        yield Row("Own action on disk", count, saved, target=Target(300) if count == LARGE else None)


def approve(terminal: Terminal, path: Path, number: int) -> tuple[float, float]:
    """Until it is shown, and until the file has been replaced."""
    move_cursor(terminal, "j", [number])
    size = path.stat().st_size
    stopwatch = press(terminal, "a")
    shown = stopwatch.until_drawn("Approved by", f"{title_mark(number)}”")
    while path.stat().st_size == size and stopwatch.elapsed < PATIENCE * 1000:
        terminal.read(0.002)
    saved = stopwatch.elapsed
    if json.loads(path.read_bytes())["tasks"][number]["status"] != "completed":
        raise ChildProcessError(f"The approval is not in the file.\n{terminal.text}")
    rest(terminal, 0.3)
    return shown, saved
