"""The runner split on a huge log, on an idle one and on a flood."""

import json
import os
import threading
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.projects import id_mark
from benchmarks.terminal import Terminal
from benchmarks.timing import SIZE, after_key, cpu_percent, resident_megabytes, rest
from steroids_tui.model.times import format_time, utc_now

_LINE = "\x1b[32mPASS\x1b[0m tests/test_cart.py::test_totals[{}] in 0.01 s\n"


def split_figures(command: list[str]) -> dict[str, float]:
    log = _record_runner(command[-1])
    with Terminal(command, size=SIZE) as terminal:
        terminal.sees("must do")
        rest(terminal, 0.5)
        figures = {"A 1 GiB log's last line on screen, ms": after_key(terminal, "r", "[99999]")}
        rest(terminal, 1)
        figures["Idle CPU, %"] = cpu_percent(terminal, 10)
        stop = threading.Event()
        flood = threading.Thread(target=_flood, args=(log, stop))
        flood.start()
        try:
            rest(terminal, 5)
            figures["Memory after 5 s of 10,000 lines a second, MB"] = resident_megabytes(terminal)
            terminal.send("g")
            keys = [after_key(terminal, "j", id_mark(number)) for number in range(1, 40)]
            figures |= {"Cursor key meanwhile, ms": median(keys), "The slowest of those, ms": max(keys)}
            rest(terminal, 20)
            figures["Memory after 30 s, MB"] = resident_megabytes(terminal)
        finally:
            stop.set()
            flood.join()
    return figures


def _record_runner(root: str) -> Path:
    log = Path.home() / ".steroids/runners/logs/bench.log"
    log.parent.mkdir(parents=True)
    log.touch()
    os.truncate(log, 1 << 30)  # Sparse, but for the end, which is all that is read.
    with log.open("a") as file:
        file.writelines(map(_LINE.format, range(100_000)))
    now = format_time(utc_now())
    runner = {
        "id": "bench",
        "status": "running",
        "projectPath": root,
        "pid": os.getpid(),
        "lastHeartbeat": now,
    }
    log.parent.with_name("state.json").write_text(json.dumps({"version": 1, "runners": {"bench": runner}}))
    return log


def _flood(log: Path, stop: threading.Event) -> None:
    numbers = count()
    with log.open("a") as file:
        while not stop.wait(0.009):
            file.write("".join(_LINE.format(next(numbers)) for _ in range(100)))
            file.flush()
