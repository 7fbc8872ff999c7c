"""Memory, and the processor's time while nothing happens."""

import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from statistics import median

import psutil

from benchmarks.bench import ANY_TASK, LARGE, Bench
from benchmarks.report import Baseline, Row, times
from benchmarks.terminal import Terminal
from benchmarks.timing import SIZE, Stopwatch, get_ready, press, rest
from benchmarks.writers import Renamer

_RELOADS = 1000
# Flat: the last hundred reloads need at most this much of what the second hundred did.
_FLAT = 1.05
_IDLE_SECONDS = 10
_SWITCHES = 6


def memory(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    bare = _bare_memory(bench)
    for count in sizes:
        with bench.opened(bench.project(count)) as terminal:
            used = resident_megabytes(terminal)
        yield Row("Memory", count, used, "MB", bare, times(3 if count == LARGE else None, bare))


def growth(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    bare, tenth = _bare_memory(bench), _RELOADS // 10
    for count in sizes:
        root, samples = bench.project_to_change(count), []
        renamer = Renamer(root)
        with bench.opened(root) as terminal:
            for _ in range(_RELOADS):
                # Each is on screen before the next is written, so no two are read as one.
                mark = renamer.rename()
                Stopwatch(terminal).until_drawn(mark)
                samples.append(resident_megabytes(terminal))
        early = Baseline(f"Reloads {tenth + 1} to {2 * tenth}", median(samples[tenth : 2 * tenth]))
        late, name = median(samples[-tenth:]), f"{_RELOADS:,} reloads"
        yield Row(f"Memory after {name}", count, late, "MB", bare, times(3 if count == LARGE else None, bare))
        yield Row(f"Memory is flat over {name}", count, late, "MB", early, times(_FLAT, early))


def resident_megabytes(terminal: Terminal) -> float:
    return float(psutil.Process(terminal.process.pid).memory_info().rss / 1e6)


def idle_percents(terminals: Sequence[Terminal]) -> list[float]:
    """Of one core, for each program with its ended children, over the same stretch of time."""
    rest(terminals[-1], 1)
    before, started = list(map(_cpu_seconds, terminals)), time.perf_counter()
    while (seconds := time.perf_counter() - started) < _IDLE_SECONDS:
        for terminal in terminals:
            rest(terminal, 0.02)
    if ended := [terminal.text for terminal in terminals if terminal.process.poll() is not None]:
        raise ChildProcessError(f"The program ended while it was idle.\n{ended[0]}")
    return [
        100 * (_cpu_seconds(terminal) - old) / seconds
        for terminal, old in zip(terminals, before, strict=True)
    ]


def _cpu_seconds(terminal: Terminal) -> float:
    used = psutil.Process(terminal.process.pid).cpu_times()
    return float(used.user + used.system + used.children_user + used.children_system)


def _bare_memory(bench: Bench) -> Baseline:
    with bench.opened_bare() as terminal:
        return Baseline("Bare app", resident_megabytes(terminal))


def switches(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        base, names = bench.folder(), ("north", "south")
        for name in names:
            shutil.copytree(bench.project(count), base / name)
        with Terminal(
            [*bench.app(base / names[0]), "--set", f"projects.basePath={base}"], size=SIZE
        ) as terminal:
            get_ready(terminal, ANY_TASK)
            first = Baseline("Before the first", resident_megabytes(terminal))
            for name in islice(cycle(reversed(names)), _SWITCHES):
                press(terminal, "p").until_drawn(name)
                press(terminal, f"/{name}\r").until_quiet(name)
                press(terminal, "\r").until_drawn(ANY_TASK)
                rest(terminal, 2)
            yield Row(
                f"Memory after {_SWITCHES} switches of project",
                count,
                resident_megabytes(terminal),
                "MB",
                first,
            )
