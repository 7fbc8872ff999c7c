"""Writing a log, and following the end of a log or of a program's output, whatever happens to it."""

import codecs
import os
import signal
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from steroids_tui.model.text import colours_after, tidy_line
from steroids_tui.system.programs import absolute_search_path, end_group
from steroids_tui.system.reading import detect_encoding

KEPT_LINES = 10_000
LONGEST_LINE = 2000
# No more than this is read at once. What lies before it is passed over, so a reader never falls behind.
_WINDOW = 2 << 20
# Enough for LONGEST_LINE characters of four bytes each.
_LONGEST_LINE_BYTES = 4 * LONGEST_LINE
_LANDMARK_BYTES = 64
# In bytes. Reading UTF-16 or UTF-32 from a multiple of this keeps in step with it.
_WIDEST_UNIT = 4


def append_to_log(path: Path, data: bytes) -> None:
    """Opens the file for each write, so that it may be rotated or removed at any time. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)


class LogEnd(NamedTuple):
    """The end of a log. The last line may still be growing."""

    lines: list[str]
    # How many lines have been seen, including those that are no longer kept.
    total: int = 0
    # Why there is nothing to read just now.
    problem: str = ""


class LogTail:
    """Follows a log file, for one thread.

    The path is looked at each time, since the open file may have been rotated away.
    """

    def __init__(self, path: Path, render: Callable[[str], str] | None = None) -> None:
        """Follows the file at `path`.

        `render` turns each whole line, such as a JSON event, into the lines to show.
        """
        self.path = path
        self._render = render
        self._lines: deque[str] = deque(maxlen=KEPT_LINES)
        self._total = 0
        self._file: BinaryIO | None = None
        self._offset = 0
        # The bytes just before the offset. If they change, the file was cut and has grown past it again.
        self._landmark = b""
        # For a log that is not in UTF-8.
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unfinished = b""
        self._colours = ""
        self._reported: tuple[int, bytes, str] | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def read(self) -> LogEnd | None:
        """The end of the log as it is now, or None if nothing has changed."""
        problem = ""
        try:
            self._catch_up()
        except (FileNotFoundError, NotADirectoryError):
            problem = f"{self.path.name} does not exist. It is shown as soon as it does."
        except OSError as error:
            problem = f"{self.path.name} cannot be read: {str(error.strerror).lower()}."
        if self._reported == (news := (self._total, self._unfinished, problem)):
            return None
        self._reported = news
        last = [self._decoded(self._unfinished)] if self._unfinished and not self._render else []
        return LogEnd([*self._lines, *last], self._total + len(last), problem)

    def _catch_up(self) -> None:
        if self._file:
            self._take_new(self._file)
        status = self.path.stat()
        if self._file and os.path.samestat(status, os.fstat(self._file.fileno())):
            return
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "It is not a regular file")
        replacement = self.path.open("rb", buffering=0)
        if self._file:
            self._start_over("the log was rotated")
            self._file.close()
        self._file = replacement
        self._take_new(replacement)

    def _take_new(self, file: BinaryIO) -> None:
        descriptor = file.fileno()
        if os.pread(descriptor, len(self._landmark), self._offset - len(self._landmark)) != self._landmark:
            self._start_over("the log was truncated")
        size = os.fstat(descriptor).st_size
        start = max(self._offset, size - _WINDOW)
        data = os.pread(descriptor, max(size - start, 0), start)
        if not data:
            return
        skipped, self._offset = start - self._offset, start + len(data)
        self._landmark = ((b"" if skipped else self._landmark) + data[-_LANDMARK_BYTES:])[-_LANDMARK_BYTES:]
        if skipped or start == 0:
            data = self._begin_at(descriptor, start, data)
        if self._decoder:
            data = self._decoder.decode(data).encode()
        if skipped:
            self._remark(f"{skipped:,} earlier bytes are only in the file")
            data = data[data.find(b"\n") + 1 :]
        *whole, unfinished = (self._unfinished + data).split(b"\n")
        self._total += max(len(whole) - KEPT_LINES, 0)
        for line in self._rendered(whole[-KEPT_LINES:]):
            self._add(line)
        if self._render:
            self._unfinished = unfinished[:_WINDOW]
            return
        # Only what could be shown is held: the start of a long line, or a progress bar's latest form.
        self._unfinished = unfinished[unfinished.rfind(b"\r", 0, -1) + 1 :][: _LONGEST_LINE_BYTES + 1]

    def _begin_at(self, descriptor: int, start: int, data: bytes) -> bytes:
        """Learns the encoding, and drops a byte order mark or the rest of a character that was skipped."""
        encoding = detect_encoding(os.pread(descriptor, _WIDEST_UNIT, 0))
        is_wide = encoding.codec != "utf-8"
        self._decoder = codecs.getincrementaldecoder(encoding.codec)("replace") if is_wide else None
        if start == 0:
            return data.removeprefix(encoding.mark)
        return data[-start % _WIDEST_UNIT :] if is_wide else data

    def _rendered(self, lines: list[bytes]) -> list[bytes]:
        if self._render is None:
            return lines
        texts = filter(None, (self._render(line.decode(errors="replace")) for line in lines))
        return [part.encode(errors="replace") for text in texts for part in text.rstrip("\n").split("\n")]

    def _start_over(self, why: str) -> None:
        self._remark(why)
        self._offset, self._landmark = 0, b""

    def _remark(self, text: str) -> None:
        if self._unfinished:
            self._add(self._unfinished)
        self._unfinished, self._colours = b"", ""
        self._add(f"\x1b[2m── {text} ──\x1b[0m".encode())

    def _add(self, raw: bytes) -> None:
        line = self._decoded(raw)
        self._colours = colours_after(line) if "\x1b" in line else ""
        self._lines.append(line)
        self._total += 1

    def _decoded(self, raw: bytes) -> str:
        if len(raw) > _LONGEST_LINE_BYTES:
            raw = raw[raw.rfind(b"\r", 0, -1) + 1 :][: _LONGEST_LINE_BYTES + 1]
        text = raw.decode(errors="replace")
        cut = "\x1b[0m… (the line goes on)" if len(text) > LONGEST_LINE and "\r" not in text[:-1] else ""
        return tidy_line(self._colours + (text[:LONGEST_LINE] if cut else text)) + cut


_GRACE = 0.3


class LogStream(LogTail):
    """Follows a program's output like a log.

    The output goes through a private temporary file, so the program never waits for its reader.
    """

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        from steroids_tui.system.descendants import end_marked, new_mark  # It brings psutil.

        descriptor, name = tempfile.mkstemp(prefix="steroids-tui-", suffix=".log")
        super().__init__(Path(name))
        self._process: subprocess.Popen[bytes] | None = None
        mark = new_mark()
        self._end_the_rest = partial(end_marked, mark, set(), _GRACE)
        with open(descriptor, "ab") as output:  # noqa: PTH123 - a descriptor is no path
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=folder,
                    env={**os.environ, "PATH": absolute_search_path(), mark: "1"},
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
        self.path.unlink(missing_ok=True)
        self._end_program()

    def _end_program(self) -> None:
        if self._process:
            # As ctrl+c would. On no other signal does `rover logs` end its `docker logs`, in another group.
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(self._process.pid, signal.SIGINT)
                self._process.wait(_GRACE)
            end_group(self._process, _GRACE)
            self._end_the_rest()
        self._process = None
