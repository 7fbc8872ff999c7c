"""Stopwatches for a program in a terminal. Times are in milliseconds."""

import subprocess
import time
from collections.abc import Callable

import psutil

from benchmarks.terminal import Terminal

SIZE = (160, 40)


def until_shown(terminal: Terminal, text: str, act: Callable[[], object]) -> float:
    """From the end of the act until the text is among the bytes that follow."""
    rest(terminal, 0.1)
    offset = len(terminal.output)
    act()
    start = time.perf_counter()
    terminal.wait(lambda: terminal.output.find(text.encode(), offset) >= 0, 120)
    return (time.perf_counter() - start) * 1000


def after_key(terminal: Terminal, key: str, text: str) -> float:
    return until_shown(terminal, text, lambda: terminal.send(key))


def rest(terminal: Terminal, seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        terminal.read(left)


def first_frame(command: list[str], text: str) -> float:
    with Terminal(command, size=SIZE) as terminal:
        terminal.wait(lambda: text.encode() in terminal.output, 120)
        return (time.perf_counter() - terminal.started) * 1000


def run_time(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def resident_megabytes(terminal: Terminal) -> float:
    return float(psutil.Process(terminal.process.pid).memory_info().rss / (1 << 20))


def cpu_percent(terminal: Terminal, seconds: float) -> float:
    process = psutil.Process(terminal.process.pid)
    process.cpu_percent()
    rest(terminal, seconds)
    return float(process.cpu_percent())
