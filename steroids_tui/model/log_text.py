"""A log's lines, with their colours and with nothing else that a terminal would obey."""

import re

from steroids_tui.model.text import clean_line

_COLOUR = re.compile(r"(\x1b\[[0-9;]{0,60}m)")
_OTHER_ESCAPE = re.compile(
    r"\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # A string, such as a window's title or a link.
    r"|\x1b\[[0-?]*[ -/]*[@-~]?"
    r"|\x1b[ -/]*[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f]"
)
_RESETS = ("\x1b[0m", "\x1b[m", "\x1b[00m")
_MOST_CARRIED = 4


def tidy_line(line: str) -> str:
    """Of a line that rewrites itself, as a progress bar does, the last version counts."""
    if line.isprintable():
        return line
    *earlier, last = line.rstrip("\r").split("\r")
    parts = _COLOUR.split(colours_after("".join(earlier)) + last)
    parts[::2] = [clean_line(_OTHER_ESCAPE.sub("", text).expandtabs(4)) for text in parts[::2]]
    return "".join(parts)


def without_colours(line: str) -> str:
    return _COLOUR.sub("", line) if "\x1b" in line else line


def colours_after(line: str) -> str:
    """The codes that are still in force at the end of the line, and so colour the next one."""
    codes: list[str] = []
    for code in _COLOUR.findall(line):
        codes = [] if code in _RESETS else [*codes, code]
    return "".join(codes[-_MOST_CARRIED:])
