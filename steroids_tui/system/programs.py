"""What hooks and agents share: finding a program, and ending it with all that it started."""

import os
import signal
import subprocess
from contextlib import suppress


def absolute_search_path() -> str:
    """PATH, less its relative entries.

    A relative entry would let the repository supply a program that is called by its bare name.
    """
    return os.pathsep.join(folder for folder in os.get_exec_path() if folder.startswith("/")) or os.defpath


def end_group(process: "subprocess.Popen[bytes]", grace: float) -> None:
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
