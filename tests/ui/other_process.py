"""A second, real process that works on the same project."""

import subprocess
import sys
from contextlib import contextmanager

from tests.conftest import ROOT

_HOLD_LOCK = """
import sys
from pathlib import Path
from steroids_tui.system.locking import folder_lock
with folder_lock(Path(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


@contextmanager
def folder_held(files):
    command = [sys.executable, "-c", _HOLD_LOCK, str(files.folder)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        yield


def agent_runs(files, *arguments):
    command = [sys.executable, "-m", "steroids_tui", "--project", str(files.root), "--model", "night-model"]
    subprocess.run([*command, *arguments], cwd=ROOT, check=True, capture_output=True)
