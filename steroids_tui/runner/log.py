"""A runner's log: its own remarks, and its agents' output as it comes."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.text import clean_line
from steroids_tui.model.times import utc_now
from steroids_tui.system.writing import write_error

Echo = Callable[[bytes], object]


class RunLog:
    """Appends to a runner's log, from any thread.

    The file is opened for each write, so it may be rotated or removed at any time.
    """

    def __init__(self, path: Path, echo: Echo | None = None) -> None:
        self._path = path
        self._echo = echo
        self._ends_mid_line = False
        try:
            self._append(b"")
        except OSError as error:
            raise write_error(path, error) from error

    def write(self, data: bytes) -> None:
        self._ends_mid_line = not data.endswith(b"\n")
        with suppress(OSError):  # A full disk is no reason to lose an agent's work.
            self._append(data)
        if self._echo:
            self._echo(data)

    def say(self, text: str) -> None:
        self._remark("36", text)

    def warn(self, *texts: str) -> None:
        for text in texts:
            self._remark("33", text)

    def _remark(self, colour: str, text: str) -> None:
        start = "\n" if self._ends_mid_line else ""
        time = f"{utc_now().astimezone():%H:%M:%S}"
        self.write(f"{start}\x1b[0;2m{time}\x1b[0m \x1b[{colour}m{clean_line(text)}\x1b[0m\n".encode())

    def _append(self, data: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
