"""From launch to the first task on screen, and to the end of a command."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.bench import ANY_TASK, LARGE, Bench
from benchmarks.projects import title_mark, write_half_done
from benchmarks.report import Baseline, Row, times
from benchmarks.terminal import Terminal
from benchmarks.timing import SIZE, Stopwatch

Command = Sequence[str | Path]

_START_FACTORS = {100: 2, LARGE: 2, 100_000: 6}
_LOAD_FACTORS = {LARGE: 3, 100_000: 12}


def start(bench: Bench, sizes: Sequence[int] = tuple(_START_FACTORS)) -> Iterator[Row]:
    for count in sizes:
        app = bench.app(bench.project(count))
        # In turn, so that whatever else the machine is doing weighs on both alike.
        rounds = [
            (*_first_and_all(app, count), first_frame(bench.bare_app, "ready")) for _ in range(_rounds(count))
        ]
        first, whole, bare = map(median, zip(*rounds, strict=True))
        baseline = Baseline("Bare app", bare)
        yield Row(
            "First task on screen", count, first, "ms", baseline, times(_START_FACTORS.get(count), baseline)
        )
        if count >= LARGE:
            target = times(_LOAD_FACTORS.get(count), baseline)
            yield Row("Every task loaded, and keys answered", count, whole, "ms", baseline, target)
            yield _half_done(bench, count)


def _half_done(bench: Bench, count: int) -> Row:
    """The list opens on the first task that is not done, so everything before it is read first."""
    app = bench.app(bench.project(count, write_half_done))
    rounds = [
        (first_frame(app, title_mark(count // 2)), first_frame(bench.bare_app, "ready"))
        for _ in range(_rounds(count))
    ]
    first, bare = map(median, zip(*rounds, strict=True))
    return Row(
        "First task on screen, if the first half is completed", count, first, "ms", Baseline("Bare app", bare)
    )


def _first_and_all(command: Command, count: int) -> tuple[float, float]:
    with Terminal(command, size=SIZE) as terminal:
        stopwatch = Stopwatch(terminal)
        return stopwatch.since_launch(ANY_TASK), stopwatch.since_launch(f" of {count:,} ")


def listing(bench: Bench, sizes: Sequence[int] = (100,)) -> Iterator[Row]:
    for count in sizes:
        command = [*bench.app(bench.project(count)), "tasks", "list", "--json"]
        printed = json.dumps(json.loads(subprocess.check_output(command)))
        if ANY_TASK not in printed:
            raise ChildProcessError(f"`tasks list --json` listed no task: {printed[:200]}")
        importing: Command = [bench.python, "-c", "import textual.app"]
        pairs = [(_run_time(command), _run_time(importing)) for _ in range(_rounds(count))]
        ours, bare = map(median, zip(*pairs, strict=True))
        baseline = Baseline("`import textual.app`", bare)
        yield Row(
            "`tasks list --json`",
            count,
            ours,
            "ms",
            baseline,
            times(1.25 if count == 100 else None, baseline),
        )


def adding(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        apps = [bench.app(bench.project_to_change(size)) for size in (count, 100)]
        pairs = [
            [_run_time([*app, "tasks", "add", f"New task {number}"]) for app in apps]
            for number in range(_rounds(count))
        ]
        large, small = map(median, zip(*pairs, strict=True))
        baseline = Baseline("At 100 tasks", small)
        yield Row(
            "`tasks add`", count, large, "ms", baseline, times(1.4 if count == LARGE else None, baseline)
        )


def first_frame(command: Command, text: str = ANY_TASK) -> float:
    with Terminal(command, size=SIZE) as terminal:
        return Stopwatch(terminal).since_launch(text)


def _rounds(count: int) -> int:
    return 11 if count <= LARGE else 5


def _run_time(command: Command) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - started) * 1000
