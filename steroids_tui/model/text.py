"""The one sanitiser for outside text and for logs, and small helpers for wording and matching."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# C0 but for tab and newline, DEL, C1, lone surrogates, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
_LINE_BREAKS_AND_TABS = re.compile("[\n\t]+")
_SLICE = 1000
# The quotes that editors curl, and the i whose capital is the plain one's.
_ALIKE = str.maketrans("ı‘’“”", "i''\"\"")
# Letters whose accent Unicode does not take apart.
_STROKES = str.maketrans({"ø": "o\u0338", "ł": "l\u0337", "đ": "d\u0335", "ħ": "h\u0335"})
# The marks that people leave out: Latin, Greek, Cyrillic, Hebrew and Arabic ones. Others spell the word.
_ACCENT = "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]"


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


def caseless(text: str) -> str:
    """The form in which two names are the same name: no case, but every mark."""
    return text.lower() if text.isascii() else _caseless_unicode(text)


def fold(text: str) -> str:
    """Text with no case and no accents. Different words can fold alike, so it never tells names apart."""
    return text.lower() if text.isascii() else _fold_unicode(text)


def matcher(typed: str, *, whole: bool = False) -> Callable[[str], bool]:
    """Tests whether a text holds what was typed, or with `whole` is just that, in any case.

    A plain letter stands for itself with any accent, and an accented one only for itself.
    """
    plain = fold(typed)
    if plain != caseless(typed):
        letters = re.findall(f"(?s).{_ACCENT}*", _decomposed(typed))
        pattern = re.compile(
            "".join(re.escape(one) + (f"(?!{_ACCENT})" if one[1:] else f"{_ACCENT}*+") for one in letters)
        )
        find = pattern.fullmatch if whole else pattern.search
        return lambda text: plain in fold(text) and find(_decomposed(text)) is not None
    if whole:
        return lambda text: plain == fold(text)
    # `fold` is spelled out, because a filter runs this for every task at every key.
    return lambda text: plain in (text.lower() if text.isascii() else _fold_unicode(text))


def _decomposed(text: str) -> str:
    # A capital İ leaves its dot behind.
    return normalized("NFKD", text).casefold().replace("i\u0307", "i").translate(_ALIKE).translate(_STROKES)


@lru_cache(maxsize=1 << 17)
def _caseless_unicode(text: str) -> str:
    return normalized("NFC", _decomposed(text))


@lru_cache(maxsize=1 << 17)
def _fold_unicode(text: str) -> str:
    return normalized("NFC", re.sub(_ACCENT, "", _decomposed(text)))


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Unicode normalisation in slices, because a long run of combining marks takes quadratic time."""
    slices = (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))
    return "".join(unicodedata.normalize(form, part) for part in slices)


def quoted(name: str, limit: int = 60) -> str:
    """A title or a name as it stands inside a message."""
    line = clean_line(name[: limit * 8])
    return f"“{line if len(line) <= limit else line[: limit - 1] + '…'}”"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def led_by(lead: str, notes: str) -> str:
    """A sentence of ours and somebody's notes. More than a plain line of them begins on a line of its own."""
    is_plain = "\n" not in notes and not notes.startswith(("#", "- ", "* ", ">", "```"))
    return (" " if is_plain else "\n").join(filter(None, (lead, notes))).strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Names for a sentence: "a, b and c", or "a, b, c and 2 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def file_list(files: Sequence[str], most: int = 10) -> str:
    """Files' names, made safe to show: "a, b, c", or "a, b, c and 2 more"."""
    more = f" and {len(files) - most:,} more" if len(files) > most else ""
    return ", ".join(map(clean_line, files[:most])) + more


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


def plain_text(output: str) -> str:
    """A program's output as the log pane shows it, without the colours."""
    return "\n".join(without_colours(tidy_line(line)) for line in output.split("\n"))
