"""The runner split on an idle log, on a huge one and on a flood."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.bench import LARGE, Bench
from benchmarks.footprint import idle_percents, resident_megabytes
from benchmarks.keys import FRAME, move_cursor
from benchmarks.report import Baseline, Row, Target
from benchmarks.terminal import Terminal
from benchmarks.timing import Stopwatch, press, rest
from benchmarks.writers import LOG_LINE, flood, meanwhile, stream
from steroids_tui.model.times import format_time, utc_now

_LOG_LINES = 100_000
_LAST_LINE = f"[{_LOG_LINES - 1}]"


def idle(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        with bench.opened_bare() as bare_app, _with_runner(bench, bench.project(count)) as (terminal, _):
            press(terminal, "r").until_drawn(_LAST_LINE)
            bare, ours = idle_percents([bare_app, terminal])
        yield Row("Idle CPU, runner split open", count, ours, "%", Baseline("Bare app", bare), Target(1))


def split(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root, openings = bench.project(count), []
        for _ in range(3):
            with _with_runner(bench, root) as (terminal, log):
                openings.append(press(terminal, "r").until_drawn(_LAST_LINE))
        yield Row("Runner split opened on a 1 GiB log", count, median(openings))
        with _with_runner(bench, root) as (terminal, log):
            press(terminal, "r").until_drawn(_LAST_LINE)
            with meanwhile(flood, log):
                stopwatch = Stopwatch(terminal)
                stopwatch.until_drawn("flood-")
                rest(terminal, 3)
                early = Baseline("After 3 s", resident_megabytes(terminal))
                keys = move_cursor(terminal, "j", range(1, 66))
                rest(terminal, 10 - stopwatch.elapsed / 1000)
                Stopwatch(terminal).until_drawn("flood-")  # The split is still following.
                late = resident_megabytes(terminal)
        yield Row("Cursor key while the log gains 10,000 lines a second", count, median(keys))
        yield Row(f"Worst of those {len(keys)} keys", count, max(keys))
        yield Row("Memory after 10 s of that", count, late, "MB", early)


def streams(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root = bench.project(count)
        bench.move_home()
        with bench.opened(root) as terminal, meanwhile(stream, root):
            press(terminal, "r").until_drawn("▸ Bash")
            rest(terminal, 1)
            keys = move_cursor(terminal, "j", range(1, 66))
        yield Row("Cursor key while 8 runners stream transcripts", count, median(keys), target=FRAME)
        yield Row(f"Worst of those {len(keys)} keys", count, max(keys))


@contextmanager
def _with_runner(bench: Bench, root: Path) -> Iterator[tuple[Terminal, Path]]:
    """The app, with the split still closed, and the log of a runner at work."""
    bench.move_home()
    log = _record_runner(root)
    with bench.opened(root) as terminal:
        yield terminal, log


def _record_runner(root: Path) -> Path:
    log = Path.home() / ".steroids/runners/logs/bench.log"
    log.parent.mkdir(parents=True)
    log.touch()
    os.truncate(log, 1 << 30)  # Sparse, but for the end, which is all that is read.
    with log.open("a") as file:
        file.writelines(map(LOG_LINE.format, range(_LOG_LINES)))
    runner = {
        "id": "bench",
        "status": "running",
        "projectPath": str(root),
        "pid": os.getpid(),
        "lastHeartbeat": format_time(utc_now()),
    }
    log.parent.with_name("state.json").write_text(json.dumps({"version": 1, "runners": {"bench": runner}}))
    return log
