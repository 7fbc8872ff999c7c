"""Telling whether a pid is still the process that it once was."""

from datetime import datetime

import psutil

# A start time is worked out from the time of boot, which is only known to the second.
_CLOCK_SLACK = 2.0


def process_mark(pid: int) -> str:
    """Tells this process from any other that has had, or will have, its pid. Empty if it has ended."""
    process = _living(pid)
    return _mark(process) if process else ""


def has_gone(pid: int, mark: str, last_heard: datetime | None) -> bool:
    """Whether the process has ended.

    Without a mark, all that can be said is that a process younger than the last word is another one.
    """
    process = _living(pid)
    if process is None:
        return True
    if mark:
        return _mark(process) != mark
    return last_heard is not None and process.create_time() > last_heard.timestamp() + _CLOCK_SLACK


def signal_marked(pid: int, mark: str, number: int) -> None:
    """Sends a signal, but only if the process is the marked one. Raises PermissionError."""
    process = _living(pid)
    if process and _mark(process) == mark:
        try:
            process.send_signal(number)
        except psutil.NoSuchProcess:
            return
        except psutil.AccessDenied as error:
            raise PermissionError(pid) from error


def _living(pid: int) -> psutil.Process | None:
    try:
        process = psutil.Process(pid)
        process.create_time()  # It is remembered, so no later use of it can fail.
        return None if process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) else process
    except (psutil.Error, OverflowError):
        return None


def _mark(process: psutil.Process) -> str:
    # Linux counts from boot, and moves the time of boot whenever the clock is set.
    return f"{process.create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"
