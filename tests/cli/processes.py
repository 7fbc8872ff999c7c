"""The program as a real process, in pipes or on a terminal."""

import os
import pty
import select
import subprocess
import sys
import termios
from contextlib import contextmanager
from pathlib import Path

PATIENCE = 60
PROGRAM = (sys.executable, "-m", "steroids_tui")


def environment(**variables):
    # No bytecode: a child with a file size limit would leave half of a .pyc behind.
    root = Path(__file__).parents[2]
    return os.environ | {"PYTHONPATH": str(root), "PYTHONDONTWRITEBYTECODE": "1", "TERM": "xterm"} | variables


def run(files, *words, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options = {"env": environment(), **streams, **options}
    return subprocess.run([*PROGRAM, *words], cwd=files.root, text=True, timeout=PATIENCE, **options)


class Terminal:
    def __init__(self, master, process):
        self._master = master
        self.process = process
        self._shown = b""

    def wait_for(self, text):
        while text.encode() not in self._shown:
            assert self._read(), self._shown

    def type(self, text):
        os.write(self._master, text.encode())

    def finish(self):
        """The exit code and all that was shown."""
        while self._read():
            pass
        return self.process.wait(PATIENCE), self._shown.decode().replace("\r\n", "\n")

    def _read(self):
        assert select.select([self._master], [], [], PATIENCE)[0], self._shown
        try:
            chunk = os.read(self._master, 65536)
        except OSError:  # Linux's way of saying that the other end has closed.
            return False
        self._shown += chunk
        return bool(chunk)


@contextmanager
def on_terminal(files, *words, columns=80, **variables):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (24, columns))
    with subprocess.Popen(
        [*PROGRAM, *words],
        cwd=files.root,
        env=environment(**variables),
        preexec_fn=lambda: os.login_tty(slave),
    ) as process:
        os.close(slave)
        try:
            yield Terminal(master, process)
        finally:
            process.kill()
            os.close(master)
