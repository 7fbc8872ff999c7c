"""Ending every process of one demo, whoever started it."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_PATIENCE = 10.0
_LOOK_INTERVAL = 0.01
_MODULES = ("steroids_tui.demo.", "steroids_tui.runner.", "steroids_tui.hooks.")


def end_processes(home: Path) -> None:
    """They are killed outright: what they could save is about to be removed."""
    deadline = time.monotonic() + _PATIENCE
    found: set[psutil.Process] = set()
    while (found := set(filter(_is_alive, found | _processes_in(home)))) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_LOOK_INTERVAL)


def _processes_in(home: Path) -> set[psutil.Process]:
    """Ours, with all that they have started. An editor opened from the demo has that HOME too, and stays."""
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            words = process.cmdline()
            is_ours = len(words) > 3 and words[1:3] == ["-P", "-m"] and words[3].startswith(_MODULES)
            if is_ours and pid != os.getpid() and process.environ().get("HOME") == str(home):
                found |= {process, *process.children(recursive=True)}
    return found


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
