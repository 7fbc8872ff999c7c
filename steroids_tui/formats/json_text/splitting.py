"""Cuts JSON text into nodes.

Every value is checked, one list item at a time. A long file thus never holds the GIL for long, and an item
whose text is unchanged since the last read is not parsed at all. jiter parses most items, because it is fast.
The standard decoder has the last word on whatever jiter refuses.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import jiter

from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Member

_SPACE = re.compile(r"[ \t\n\r]*")
_GAP = re.compile(r"[ \t\n\r]*(,[ \t\n\r]*)?")
_OPENING = re.compile(r'\{[ \t\n\r]*(?:"\w*")?')
_COLON = re.compile(r"[ \t\n\r]*:[ \t\n\r]*")
# How far ahead the end of an item is looked for.
_LONGEST_GUESS = 1 << 16


class NotJson(ValueError):
    """NaN and Infinity, which Python reads and JSON does not have."""


def _refuse_constant(name: str) -> NoReturn:
    raise NotJson(name)


DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_plain(text: str) -> Any:
    """The value of a JSON text. Raises ValueError if it has a repeated key, or a lone surrogate, too."""
    return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")


def parse_checked(text: str) -> Any:
    """The value of a text that is known to be JSON."""
    try:
        return jiter.from_json(text.encode(), cache_mode="keys")
    except ValueError:
        return DECODER.decode(text)


class ListReader(NamedTuple):
    """Says how to split one list.

    `known` is the list's items at the last read. `on_plain_item` gets the text and value of any other
    that `parse_plain` has read on the way, which spares a second parse.
    """

    known: Sequence[str] = ()
    on_plain_item: Callable[[str, Any], None] | None = None


def skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    assert match
    return match.end()


def split_object(text: str, start: int, lists: Mapping[str, ListReader]) -> tuple[JsonObject, int]:
    """The object at `start`, and where it ends. The members named in `lists` are split further."""
    members: list[Member] = []
    position = skip_space(text, start + 1)
    gaps = [text[start + 1 : position]]
    more = not text.startswith("}", position)
    while more:
        if not text.startswith('"', position):
            raise json.JSONDecodeError("Expecting property name enclosed in double quotes", text, position)
        key, key_end = DECODER.raw_decode(text, position)
        if not (colon := _COLON.match(text, key_end)):
            raise json.JSONDecodeError("Expecting ':' delimiter", text, skip_space(text, key_end))
        value: str | JsonList
        if key in lists and text.startswith("[", colon.end()):
            value, end = split_list(text, colon.end(), lists[key])
        else:
            end = DECODER.raw_decode(text, colon.end())[1]
            value = text[colon.end() : end]
        members.append(Member(key, text[position : colon.end()], value))
        gap, more = _gap_at(text, end, "}")
        gaps.append(gap)
        position = end + len(gap)
    return JsonObject(members, gaps), position + 1


def split_list(text: str, start: int, reader: ListReader) -> tuple[JsonList, int]:
    known, on_plain_item = reader
    known_count = len(known)
    index_of: dict[str, int] | None = None
    expected = 0
    items: list[str] = []
    position = skip_space(text, start + 1)
    gaps = [text[start + 1 : position]]
    # The text from the last item's closing brace to this one's first key. The next two probably meet alike.
    gap, seam = "", ""
    more = not text.startswith("]", position)
    while more:
        # An object's text ends itself, so the same characters here are the same value.
        if not (
            expected < known_count and text.startswith(item := known[expected], position) and item[-1] == "}"
        ):
            item, value = _item_at(text, position, seam)
            if index_of is None:
                index_of = {earlier: index for index, earlier in enumerate(known)}
            if item in index_of:
                expected = index_of[item]
                item = known[expected]
            elif on_plain_item and value is not None:
                on_plain_item(item, value)
        items.append(item)
        expected += 1
        end = position + len(item)
        if not (seam and text.startswith(seam, end - 1)):
            gap, more = _gap_at(text, end, "]")
            opening = _OPENING.match(text, end + len(gap))
            seam = "}" + gap + opening[0] if opening else ""
        gaps.append(gap)
        position = end + len(gap)
    return JsonList(items, gaps), position + 1


def _item_at(text: str, start: int, seam: str) -> tuple[str, Any]:
    """The text of the item at `start`, with its value if it is a plain one.

    jiter must be told where a value ends. A wrong guess does no harm, since only the right one parses.
    """
    if seam and (end := text.find(seam, start, start + _LONGEST_GUESS) + 1):
        try:
            return (item := text[start:end]), parse_plain(item)
        except ValueError:
            pass
    item = text[start : DECODER.raw_decode(text, start)[1]]
    try:
        return item, parse_plain(item)
    except ValueError:
        return item, None


def _gap_at(text: str, position: int, closer: str) -> tuple[str, bool]:
    """The text after a value, and whether another value follows it."""
    match = _GAP.match(text, position)
    assert match
    if not match[1] and not text.startswith(closer, match.end()):
        raise json.JSONDecodeError("Expecting ',' delimiter", text, match.end())
    return match[0], bool(match[1])
