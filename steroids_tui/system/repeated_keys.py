"""Finding the keys that stand twice in one JSON object.

A parser keeps only the last value, so whoever rewrites or removes the object loses the other unseen.
Keeping both sides of a git conflict runs two records together in just this way.
"""

import json
import re
from typing import Any, NamedTuple

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import quoted
from steroids_tui.system.reading import TextFile

_BRACE_OR_STRING = re.compile(r'[{}]|("(?:[^"\\]++|\\.)*+")([ \t\n\r]*:)?')
_MOST_NAMED = 3


class RepeatedKey(ValueError):
    """What `UNIQUE_DECODER` raises."""


class Repeats(NamedTuple):
    keys: tuple[str, ...]
    # How many lines below the start of the text the first of them comes again.
    line_offset: int

    @property
    def cause(self) -> str:
        *most, last = map(quoted, self.keys[:_MOST_NAMED])
        if others := len(self.keys[_MOST_NAMED:]):
            most, last = [*most, last], f"{others:,} more"
        return f"it repeats the keys {', '.join(most)} and {last}" if most else f"it repeats the key {last}"


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise RepeatedKey
    return fields


UNIQUE_DECODER = json.JSONDecoder(object_pairs_hook=_unique)


def find_repeats(text: str) -> Repeats | None:
    """The repeated keys at any depth of a text that is known to be JSON."""
    try:
        UNIQUE_DECODER.decode(text)
    except (RepeatedKey, RecursionError):
        return _located(text)
    return None


def refuse_repeats(file: TextFile) -> None:
    """Raises BrokenFile if a JSON file that is about to be rewritten has a repeated key."""
    if repeats := find_repeats(file.text):
        advice = "Remove or rename one of the two: only the last would be kept."
        raise BrokenFile(file.path, repeats.cause, repeats.line_offset + 1, advice)


def every_value(text: str, key: str) -> list[Any]:
    """What a JSON object has under the key, hidden values too. Anything but an object has none."""
    pairs = json.loads(text, object_pairs_hook=tuple)
    return [value for name, value in pairs if name == key] if isinstance(pairs, tuple) else []


def _located(text: str) -> Repeats | None:
    open_objects: list[set[str]] = []
    places: dict[str, int] = {}
    for token in _BRACE_OR_STRING.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                places.setdefault(key, token.start())
            open_objects[-1].add(key)
    return Repeats(tuple(places), text.count("\n", 0, min(places.values()))) if places else None
