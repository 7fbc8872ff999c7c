"""Finding and ending what an agent has started, even in other process groups.

A process whose parent has ended is nobody's child. It is known by a variable that it has inherited.
"""

import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

_MARK = "AGENT_CALL_"
_POLL_INTERVAL = 0.02


def new_mark() -> str:
    """The name of the variable for one call. Each has its own, so that calls can nest."""
    return f"{_MARK}{os.urandom(8).hex()}"


def unmarked_environment() -> dict[str, str]:
    """Our environment, for a process that must outlive an agent whose command starts it."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_MARK)}


def marked_processes(mark: str) -> set[psutil.Process]:
    """The processes that have the variable, and their children, who may have dropped it."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if mark in process.environ():
                # The one that is listed may be cached, from an earlier process with that pid.
                found.add(psutil.Process(process.pid))
    for process in list(found):
        with suppress(psutil.Error):
            if psutil.Process(process.ppid()) not in found:
                found.update(process.children(recursive=True))
    return found


def end_marked(mark: str, known: set[psutil.Process], grace: float) -> None:
    """Asks them to end, and after `grace` kills them, with whatever they have started meanwhile."""
    if not (processes := known | marked_processes(mark)):
        return
    _signal(processes, signal.SIGTERM)
    deadline = time.monotonic() + grace
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL)
    _signal(processes | marked_processes(mark), signal.SIGKILL)


def _signal(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        # psutil refuses a pid that has passed to another process.
        with suppress(psutil.Error):
            process.send_signal(number)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    _signal(marked_processes(sys.argv[1]), signal.SIGKILL)
