"""Reading text files within limits, and noticing that they have changed.

A file's encoding is remembered for writing it back. `docs/storage.md` has the table of all limits.
"""

import codecs
import json
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from steroids_tui.model.errors import BrokenFile

LARGEST_FILE = 1 << 30
# What this program keeps for itself: runners, trust, a backup's manifest, the log of hooks.
LARGEST_RECORD = 16 << 20
# Python's own limit depends on who is calling, so a value that one thread has read could crash another.
# jiter stops at this depth too, so what it has parsed needs no check.
DEEPEST_JSON = 200


def nests_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(DEEPEST_JSON):
        groups = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        level = [part for group in groups for part in group if isinstance(part, dict | list)]
        if not level:
            return False
    return True


# The inode alone comes back after every second rename, and mtime can be set; together they do not miss.
Stamp = tuple[int, int, int, int] | None


def stamp_of(path: Path | str) -> Stamp:
    """Cheap evidence of a file's version, or None when there is nothing to see at the path."""
    try:
        return stamp_from(os.stat(path))  # noqa: PTH116 - it takes text too
    except OSError:
        return None


def stamp_from(status: os.stat_result) -> Stamp:
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


T = TypeVar("T")

_CODECS_BY_MARK = {
    "\ufeff".encode(codec): codec for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
}
_LEAST_PIECE, _MOST_PIECES = 1 << 17, 256
_WRITER_PAUSE = 0.15
_WRITER_PATIENCE = 2.0


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


@dataclass(frozen=True)
class TextFile:
    """A file's text with its line ends as they are, and without its byte order mark."""

    path: Path
    text: str
    encoding: Encoding
    stamp: Stamp


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[tuple[BinaryIO, os.stat_result]]:
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise BrokenFile(path, "it is not a regular file")
            if status.st_size > limit:
                raise BrokenFile(path, f"it is larger than the limit of {limit / (1 << 20):g} MiB")
            yield file, status
    except (FileNotFoundError, NotADirectoryError):
        raise
    except OSError as error:
        raise read_error(path, error) from error


def read_error(path: Path | str, error: OSError, advice: str = "") -> BrokenFile:
    return BrokenFile(Path(path), f"it cannot be read ({error.strerror})", None, advice)


def read_bytes(path: Path, *, limit: int = LARGEST_FILE) -> tuple[bytes, Stamp] | None:
    """A file's bytes and stamp, or None if there is no such file."""
    with suppress(FileNotFoundError, NotADirectoryError), _opened(path, limit) as (file, status):
        return file.read(), stamp_from(status)
    return None


def read_text(path: Path, *, limit: int = LARGEST_FILE, lossy: bool = False) -> TextFile | None:
    """A file's text, or None if there is no such file.

    `lossy` replaces bad bytes, for text that is only shown.
    """
    with suppress(FileNotFoundError, NotADirectoryError), _opened(path, limit) as (file, status):
        try:
            text, encoding = _decoded_in_pieces(file, max(_LEAST_PIECE, status.st_size // _MOST_PIECES))
        except UnicodeDecodeError:
            file.seek(0)
            text, encoding = _decoded_despite_errors(path, file.read(), lossy=lossy)
        return TextFile(path, text, encoding, stamp_from(status))
    return None


def _decoded_in_pieces(file: BinaryIO, size: int) -> tuple[str, Encoding]:
    """Decodes a file piece by piece.

    Decoding a large file at once would hold the GIL, and so the keyboard, and need twice the memory.
    """
    piece = file.read(size)
    encoding = detect_encoding(piece)
    decoder = codecs.getincrementaldecoder(encoding.codec)()
    text = decoder.decode(piece[len(encoding.mark) :])
    while True:
        if not (piece := file.read(size)):
            return text + decoder.decode(b"", final=True), encoding
        text += decoder.decode(piece)  # CPython grows the text in place.


def _decoded_despite_errors(path: Path, data: bytes, *, lossy: bool) -> tuple[str, Encoding]:
    """Decodes all at once, which tells where the bad byte is. A writer may have mended it by now."""
    encoding = detect_encoding(data)
    body = data[len(encoding.mark) :]
    try:
        return body.decode(encoding.codec), encoding
    except UnicodeDecodeError as error:
        if lossy:
            return _best_reading(body, encoding), encoding
        line = body[: error.start].decode(encoding.codec, "replace").count("\n") + 1
        cause = f"byte 0x{body[error.start]:02X} is not valid {encoding.codec.upper()}"
        raise BrokenFile(path, cause, line, "Save the file as UTF-8; it has not been changed.") from error


def read_settled(path: Path, read: Callable[[], T]) -> T:
    """Call `read`, and again while it fails on a file that somebody is still rewriting in place."""
    deadline = time.monotonic() + _WRITER_PATIENCE
    while True:
        before = stamp_of(path)
        try:
            return read()
        except BrokenFile:
            if time.monotonic() > deadline or not _changes_soon(path, before):
                raise


def _changes_soon(path: Path, stamp: Stamp) -> bool:
    deadline = time.monotonic() + _WRITER_PAUSE
    while time.monotonic() < deadline:
        time.sleep(0.01)
        if stamp_of(path) != stamp:
            return True
    return False


def _best_reading(body: bytes, encoding: Encoding) -> str:
    # With no valid UTF-8 beyond ASCII in it, this is what an older Windows editor saves.
    is_legacy = encoding == Encoding() and body.decode(errors="ignore").isascii()
    return body.decode("cp1252" if is_legacy else encoding.codec, "replace")


def detect_encoding(data: bytes) -> Encoding:
    """The encoding of a file that starts with these bytes, as the standard library tells it."""
    # A crash or a truncated log leaves zeros in front, which are no evidence.
    name = json.detect_encoding(data if any(data[:4]) else b"")
    # Its name for a file with a mark has no byte order, and writing back needs that.
    mark = data[: len("".encode(name))]
    return Encoding(_CODECS_BY_MARK.get(mark, name), mark)
