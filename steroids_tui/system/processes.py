"""Telling whether a pid is still the process that it once was."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psutil

# A start time is worked out from the time of boot, which is only known to the second.
_CLOCK_SLACK = 2.0
_FIRST_BOOT_TIME = psutil.boot_time()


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
        return not _has_mark(process, mark)
    return last_heard is not None and process.create_time() > last_heard.timestamp() + _CLOCK_SLACK


def signal_marked(pid: int, mark: str, number: int) -> None:
    """Sends a signal, but only if the process is the marked one. Raises PermissionError."""
    process = _living(pid)
    if process and _has_mark(process, mark):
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
    """When the process started. On Linux that is in seconds since boot, which the clock does not move."""
    if not psutil.LINUX:
        return f"{process.create_time():.2f}"
    try:
        fields = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return ""
    return f"{int(fields[19]) / os.sysconf('SC_CLK_TCK'):.2f}"


def _has_mark(process: psutil.Process, mark: str) -> bool:
    present = _mark(process)
    if psutil.LINUX or present == mark:
        return present == mark
    # Elsewhere psutil shifts a start time by as much as the clock has been set since this program began.
    with suppress(ValueError):
        return abs(float(present) - float(mark)) <= abs(psutil.boot_time() - _FIRST_BOOT_TIME) + 0.01
    return False
