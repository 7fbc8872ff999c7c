"""A program on a real pseudo-terminal, for the tests and the benchmarks."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import pyte

# pyte would print the tail of the kitty keyboard protocol's sequences as text.
_KITTY_KEYBOARD = re.compile(rb"\x1b\[[<>=][0-9;]*u")


def _take_terminal() -> None:
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        size: tuple[int, int] = (120, 40),
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        columns, rows = size
        self.output = bytearray()
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self._drawn = 0
        self._text = ""
        self._master, self._slave = pty.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            cwd=cwd,
            env={**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})},
            preexec_fn=_take_terminal,
        )
        # Popen returns at the exec, so the cost of forking this process is left out.
        self.started = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    @property
    def text(self) -> str:
        if self._text and self._drawn == len(self.output):
            return self._text
        self._stream.feed(_KITTY_KEYBOARD.sub(b"", bytes(self.output[self._drawn :])))
        self._drawn = len(self.output)
        cells = self._screen.buffer
        columns, rows = range(self._screen.columns), range(self._screen.lines)
        self._text = "\n".join("".join(cells[y][x].data for x in columns) for y in rows)
        return self._text

    @property
    def is_restored(self) -> bool:
        """Back on the normal screen, and echoing what is typed."""
        left = self.output.rfind(b"\x1b[?1049l") > self.output.rfind(b"\x1b[?1049h")
        return left and bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def send(self, text: str) -> None:
        os.write(self._master, text.encode())

    def read(self, timeout: float) -> bool:
        """False if nothing came in time."""
        if ready := bool(select.select([self._master], [], [], timeout)[0]):
            self.output += os.read(self._master, 1 << 16)
        return ready

    def wait(self, condition: Callable[[], object], timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"The condition never held.\n{self.text}")
            self.read(0.01)

    def sees(self, text: str) -> None:
        self.wait(lambda: text in self.text)

    def exit_code(self) -> int:
        self.wait(lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        return self.process.returncode
