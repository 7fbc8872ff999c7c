"""Telling whether a pid is still the process that it once was."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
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


def find_process(folder: Path, program: str, argument: str) -> tuple[int, datetime] | None:
    """The pid and start of a process in the folder, whose command has the program and the argument."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            words = process.cmdline()
            if argument in words[1:] and program in " ".join(words) and Path(process.cwd()) == folder:
                return process.pid, datetime.fromtimestamp(process.create_time(), UTC)
    return None


def group_children(pid: int) -> list[psutil.Process]:
    """What a process has started, directly or not, less the daemons that have left its process group."""
    children = []
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(OSError):
                children += [child] if os.getpgid(child.pid) == os.getpgid(pid) else []
    return children


def end_processes(processes: list[psutil.Process], grace: float) -> None:
    """Asks them to end, and kills those that have not after `grace` seconds."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                end(process)
        deadline = time.monotonic() + grace
        while any(_living(one.pid) == one for one in processes) and time.monotonic() < deadline:
            time.sleep(0.02)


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
