"""Cuts JSON text into nodes.

The standard decoder checks every value, one list item at a time. A long file thus never holds the GIL for
long, and an item whose text is unchanged since the last read is not parsed at all.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Member

_SPACE = re.compile(r"[ \t\n\r]*")
_GAP = re.compile(r"[ \t\n\r]*(,[ \t\n\r]*)?")
_COLON = re.compile(r"[ \t\n\r]*:[ \t\n\r]*")


class NotJson(ValueError):
    """NaN and Infinity, which Python reads and JSON does not have."""


def _refuse_constant(name: str) -> NoReturn:
    raise NotJson(name)


DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


class ListReader(NamedTuple):
    """Says how to split one list.

    `known` is the list's items at the last read. `on_item` gets the text and value of any other.
    """

    known: Sequence[str] = ()
    on_item: Callable[[str, Any], None] | None = None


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
    known, on_item = reader
    known_count = len(known)
    index_of: dict[str, int] | None = None
    expected = 0
    items: list[str] = []
    position = skip_space(text, start + 1)
    gaps = [text[start + 1 : position]]
    gap, gap_then_object = "", ""
    more = not text.startswith("]", position)
    while more:
        # An object's text ends itself, so the same characters here are the same value.
        if expected < known_count and text.startswith(item := known[expected], position) and item[-1] == "}":
            end = position + len(item)
        else:
            value, end = DECODER.raw_decode(text, position)
            item = text[position:end]
            if index_of is None:
                index_of = {earlier: index for index, earlier in enumerate(known)}
            if item in index_of:
                expected = index_of[item]
                item = known[expected]
            elif on_item:
                on_item(item, value)
        items.append(item)
        expected += 1
        if not (gap_then_object and text.startswith(gap_then_object, end)):
            gap, more = _gap_at(text, end, "]")
            gap_then_object = gap + "{"
        gaps.append(gap)
        position = end + len(gap)
    return JsonList(items, gaps), position + 1


def _gap_at(text: str, position: int, closer: str) -> tuple[str, bool]:
    """The text after a value, and whether another value follows it."""
    match = _GAP.match(text, position)
    assert match
    if not match[1] and not text.startswith(closer, match.end()):
        raise json.JSONDecodeError("Expecting ',' delimiter", text, match.end())
    return match[0], bool(match[1])
