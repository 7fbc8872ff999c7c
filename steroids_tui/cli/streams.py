"""Writing to standard streams that may be closed, full, or not UTF-8."""

import os
import sys
from contextlib import suppress
from typing import TextIO

# Stand-ins of the same width for this program's own punctuation.
_ASCII_PUNCTUATION = str.maketrans("“”…·→", '""~->')


def is_utf8(stream: TextIO | None) -> bool:
    return stream is not None and (stream.encoding or "utf-8").lower().replace("-", "") == "utf8"


def write_out(text: str) -> None:
    """A reader that has left, as `head` does, is no failure. Any other OSError is raised."""
    with suppress(BrokenPipeError):
        _write(sys.stdout, text)


def stream_out(text: str) -> bool:
    """For a command that prints as it goes. False once the reader has left."""
    try:
        _write(sys.stdout, text)
    except BrokenPipeError:
        return False
    return True


def write_err(text: str) -> None:
    with suppress(OSError):  # There is nowhere left to report it.
        _write(sys.stderr, text)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    if not is_utf8(stream):
        text = text.translate(_ASCII_PUNCTUATION).encode(stream.encoding, "replace").decode(stream.encoding)
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        # Python flushes again as it exits, and would complain of the same thing.
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        raise
