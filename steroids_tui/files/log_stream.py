"""A program's output, followed like a log."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from steroids_tui.files.log_tail import LogEnd, LogTail
from steroids_tui.files.programs import absolute_search_path, end_group

_GRACE = 0.3


class LogStream(LogTail):
    """The output goes through a private temporary file, so the program never waits for its reader."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        descriptor, name = tempfile.mkstemp(prefix="steroids-tui-", suffix=".log")
        super().__init__(Path(name))
        self._process: subprocess.Popen[bytes] | None = None
        with open(descriptor, "ab") as output:  # noqa: PTH123 - a descriptor is no path
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=folder,
                    env={**os.environ, "PATH": absolute_search_path()},
                    start_new_session=True,
                )
            except OSError as error:
                output.write(f"{command[0]} cannot be run: {error.strerror}.\n".encode(errors="replace"))

    def read(self) -> LogEnd | None:
        if self._process and (code := self._process.poll()) is not None:
            self._end_program()
            with self.path.open("a", encoding="utf-8") as output:
                output.write(f"\n\x1b[2m── it ended with exit code {code} ──\x1b[0m\n")
        return super().read()

    def close(self) -> None:
        super().close()
        self._end_program()
        self.path.unlink(missing_ok=True)

    def _end_program(self) -> None:
        if self._process:
            end_group(self._process, _GRACE)
        self._process = None
