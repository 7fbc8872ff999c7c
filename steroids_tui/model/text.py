"""The one sanitiser for outside text and for logs, and small helpers for wording and matching."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# C0 but for tab and newline, DEL, C1, lone surrogates, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
_LINE_BREAKS_AND_TABS = re.compile("[\n\t]+")
_SLICE = 1000
# Letters whose accent Unicode does not take apart, and the quotes that editors curl.
_PLAIN = str.maketrans("øłđħı‘’“”", "oldhi''\"\"")


def clean(text: str) -> str:
    """Text that a terminal shows and never obeys. Line breaks stay."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("\ufffd", _LINE_END.sub("\n", _ESCAPE_SEQUENCE.sub("", text))).expandtabs(4)


def clean_line(text: str) -> str:
    """As `clean`, on a single line."""
    if text.isprintable():
        return text
    return clean(_LINE_BREAKS_AND_TABS.sub(" ", _LINE_END.sub("\n", text)))


def spelled_out(text: str) -> str:
    """On one line with nothing hidden, for a command that a person is asked to judge: a line break is ⏎."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text.replace("\n", "⏎"))


def fold(text: str) -> str:
    """The form in which text is compared: no case, no accents."""
    return text.lower() if text.isascii() else _fold_unicode(text)


@lru_cache(maxsize=1 << 17)
def _fold_unicode(text: str) -> str:
    decomposed = normalized("NFKD", text).casefold().translate(_PLAIN)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Unicode normalisation in slices, because a long run of combining marks takes quadratic time."""
    slices = (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))
    return "".join(unicodedata.normalize(form, part) for part in slices)


def quoted(name: str, limit: int = 60) -> str:
    """A title or a name as it stands inside a message."""
    line = clean_line(name[: limit * 8])
    return f"“{line if len(line) <= limit else line[: limit - 1] + '…'}”"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def short_id(whole: str) -> str:
    """The start of a UUID or the like. A shorter id is more likely a name."""
    return whole[:8] if len(whole) > 24 else whole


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
    """A log's line, safe to show.

    Of a line that rewrites itself, as a progress bar does, the last version counts.
    """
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
