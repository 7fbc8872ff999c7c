"""Other programs' writes: to the task file and to a runner's log."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.projects import TASK_FILE, title_mark
from steroids_tui.model.times import format_time, utc_now
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.project.runner_registry import update_record
from steroids_tui.runner.log import RunLog

LOG_LINE = "\x1b[32mPASS\x1b[0m tests/test_cart.py::test_totals[{}] in 0.01 s\n"
EDIT_MARK = "Edit"


class Renamer:
    """Replaces the task file with one in which the first task has a title that it never had."""

    def __init__(self, root: Path) -> None:
        self._path = root / TASK_FILE
        self._before, _, self._after = self._path.read_bytes().partition(title_mark(0).encode())
        self._numbers = count()

    def rename(self) -> str:
        """Returns what is new in the title."""
        mark, temporary = f"{EDIT_MARK}{next(self._numbers):05d}", self._path.with_name("outside.new")
        with temporary.open("wb") as file:
            file.writelines((self._before, mark.encode(), self._after))
        temporary.replace(self._path)
        return mark


def keep_renaming(root: Path) -> None:
    """More often than the app looks, so that every look finds a change."""
    renamer = Renamer(root)
    while True:
        renamer.rename()
        time.sleep(0.07)


def flood(log: Path) -> None:
    """10,000 lines a second."""
    started = time.monotonic()
    with log.open("a") as file:
        for batch in count():
            file.writelines(LOG_LINE.format(f"flood-{batch}-{line}") for line in range(100))
            file.flush()
            time.sleep(max(started + batch / 100 - time.monotonic(), 0))


def stream(root: Path) -> None:
    """Eight runners, each with 20 events a second, and with a new action as often as a runner records one."""
    logs = {f"streaming-{number}": RunLog(f"streaming-{number}") for number in range(8)}
    for turn in count():
        for index, (key, log) in enumerate(logs.items()):
            log.show(event := Event(EventKind.TOOL, f"Bash: make test-{turn}"))
            if turn % 10 == index:
                now = format_time(utc_now())
                facts = {"id": key, "status": "running", "projectPath": str(root), "pid": os.getpid()}
                update_record(key, facts | {"phase": "coding", "action": event.text, "lastHeartbeat": now})
        time.sleep(0.05)


@contextmanager
def meanwhile(write: Callable[[Path], None], path: Path) -> Iterator[None]:
    """In a process of its own, which cannot hold up a stopwatch."""
    process = multiprocessing.Process(target=write, args=(path,), daemon=True)
    process.start()
    try:
        yield
        if not process.is_alive():
            raise ChildProcessError(f"{write.__name__} stopped before the measure did.")
    finally:
        process.kill()
        process.join()
