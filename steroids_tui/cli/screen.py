"""Where text for people goes: how wide it may be, and whether it may have colour."""

import os
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple, TextIO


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
    """Python gives None for a standard stream that was closed before it started."""
    return stream is not None and stream.isatty()


def screen_of(stream: TextIO | None, *, colour: bool, fit: bool) -> Screen:
    if stream is None or not stream.isatty():
        return Screen()
    width = None
    if fit:
        with suppress(OSError):
            width = os.get_terminal_size(stream.fileno()).columns or None
    return Screen(width, colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")
