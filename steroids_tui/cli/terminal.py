"""The standard streams: their width and colour, a progress line, and questions.

Any of them may be closed, full, or not UTF-8.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import NamedTuple, TextIO

from steroids_tui.model.errors import BadArguments, SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.text import clean_line, spelled_out


class ConfirmationRequired(BadArguments):
    code = "CONFIRMATION_REQUIRED"


class NoTerminal(BadArguments):
    code = "NO_TERMINAL"


class Cancelled(SteroidsError):
    code = "CANCELLED"


class Style(StrEnum):
    """SGR codes. The terminal's own palette suits its background, dark or light."""

    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"


class Screen(NamedTuple):
    # None where lines may be any length.
    width: int | None = None
    colour: bool = False

    def paint(self, text: str, style: Style) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a person is at the stream.

    Python gives None for a standard stream that was closed before it started.
    """
    return stream is not None and stream.isatty()


def screen_of(stream: TextIO | None, *, colour: bool, fit: bool) -> Screen:
    if stream is None or not stream.isatty():
        return Screen()
    width = None
    if fit:
        with suppress(OSError):
            width = os.get_terminal_size(stream.fileno()).columns or None
    return Screen(width, colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


# Stand-ins of the same width for this program's own punctuation.
_ASCII_PUNCTUATION = str.maketrans("“”…·→", '""~->')


def is_utf8(stream: TextIO | None) -> bool:
    return stream is not None and (stream.encoding or "utf-8").lower().replace("-", "") == "utf8"


def write_out(text: str) -> None:
    """Writes to stdout.

    A reader that has left, as `head` does, is no failure. Any other OSError is raised.
    """
    with suppress(BrokenPipeError):
        _write(sys.stdout, text)


def stream_out(text: str) -> bool:
    """Writes to stdout for a command that prints as it goes. False once the reader has left."""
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


@contextmanager
def progress_line(*, quiet: bool) -> Iterator[OnProgress]:
    """One line on stderr, written over at each step and wiped at the end."""
    width = screen_of(sys.stderr, colour=False, fit=True).width
    if quiet or not width:
        yield no_progress
        return

    def show(text: str) -> None:
        write_err(f"\r{clean_line(text)[: width - 1]:{width - 1}}\r")

    try:
        yield lambda doing, done, total: show(f"[{done + 1}/{total}] {doing}…" if total else f"{doing}…")
    finally:
        show("")


def can_ask() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def confirm(question: str, details: Iterable[str] = ()) -> None:
    """Asks, and returns only on a yes. The question goes to stderr, which leaves stdout to the result."""
    if not can_ask():
        raise ConfirmationRequired(question, "There is no terminal to ask on; add --yes to go ahead.")
    if "\n" in question:
        question, details = "Go ahead?", [*details, *question.split("\n")]
    if not agrees(question, details):
        raise Cancelled("Cancelled. Nothing was changed.")


def agrees(question: str, details: Iterable[str] = ()) -> bool:
    write_err("".join(f"{clean_line(line)}\n" for line in details))
    return _answer_to(f"{clean_line(question)} [y/N] ").strip().lower() in (b"y", b"yes")


def ask(question: str, default: str, choices: Sequence[str] = ()) -> str:
    """Asks for a line, or for one of the choices, whose first letters will do. Enter gives the default."""
    listed = f" {', '.join(choices)}" if len(choices) > 1 else ""
    while line := _answer_to(f"{question}{listed} [{spelled_out(default)}] "):
        answer = line.decode(errors="replace").strip()
        if not (answer and choices):
            return answer or default
        if len(matches := [one for one in choices if one.startswith(answer.lower())]) == 1:
            return matches[0]
        write_err(f"Choose from {', '.join(choices)}.\n")
    raise Cancelled("Cancelled. Nothing was changed.")


def _answer_to(prompt: str) -> bytes:
    answer = b""
    try:
        write_err(prompt)
        answer = sys.stdin.buffer.readline()
    finally:
        if not answer.endswith(b"\n"):  # Ctrl+C and Ctrl+D leave the cursor after the question.
            write_err("\n")
    return answer
