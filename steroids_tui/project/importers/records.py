"""JSON plans as records that know their line, so that a complaint can name it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from steroids_tui.formats.json_text.diagnosis import diagnose
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import quoted
from steroids_tui.project.importers.outline import bullet
from steroids_tui.project.importers.source import Source
from steroids_tui.system.reading import Encoding, TextFile, nests_too_deeply
from steroids_tui.system.repeated_keys import find_repeats

_TOKEN = re.compile(r'[{}\n]|"(?:[^"\\]++|\\.)*+"')
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(dict[str, Any]):
    """A JSON object. Its numbers are kept as they are spelt, so 4.10 is not 4.1."""

    def __init__(self, fields: dict[str, Any], source: Source, line: int) -> None:
        super().__init__(fields)
        self._source = source
        self._line = line

    @property
    def place(self) -> str:
        return self._source.place(self._line)

    def broken(self, cause: str) -> BrokenFile:
        return BrokenFile(self._source.path, cause, self._line)

    def text(self, *keys: str) -> str:
        """The first of these fields that has a value. A list becomes bullets."""
        for key in keys:
            if key in self and (text := _as_text(self[key])):
                return text
        return ""

    def title(self) -> str:
        if not (title := " ".join(self.text("title", "name").split())):
            raise self.broken("a task has no title")
        return title

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of names or ids. A lone one counts as a list."""
        value = self.get(key)
        values = value if isinstance(value, list) else [value]
        if any(isinstance(one, dict | list) for one in values):
            raise self.broken(f"{quoted(key)} is not a list of names or numbers")
        return tuple(filter(None, map(_as_text, values)))

    def records(self, key: str) -> list["Record"]:
        value = self.get(key) or []
        if not (isinstance(value, list) and all(isinstance(one, Record) for one in value)):
            raise self.broken(f"{quoted(key)} is not a list of objects")
        return value


def parse_json(source: Source, text: str, first_line: int = 1) -> Any:
    """The value of a part of the source. Raises BrokenFile with the line in the whole file."""
    lines = _object_lines(text, first_line)
    try:
        value = json.loads(
            text,
            object_hook=lambda fields: Record(fields, source, next(lines)),
            parse_int=str,
            parse_float=str,
        )
    except (ValueError, RecursionError) as error:
        found = diagnose(TextFile(source.path, text, Encoding(), None), error)
        raise BrokenFile(source.path, found.cause, first_line + (found.line or 1) - 1) from error
    if nests_too_deeply(value):
        raise BrokenFile(source.path, "its values are nested too deeply", first_line)
    if repeats := find_repeats(text):
        source.warn(
            source.place(first_line + repeats.line_offset), f"{repeats.cause}; the last value counts."
        )
    return value


def parse_record(source: Source, text: str, first_line: int = 1) -> Record:
    if not isinstance(value := parse_json(source, text, first_line), Record):
        raise BrokenFile(source.path, "a JSON object was expected", first_line)
    return value


def _object_lines(text: str, line: int) -> Iterator[int]:
    """The line on which each object opens, in the order in which they close."""
    opened: list[int] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line += 1
        elif token[0] == "{":
            opened.append(line)
        elif token[0] == "}":
            yield opened.pop()


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return (value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)).strip()
    if isinstance(value, list):
        return "\n".join(bullet(text) for one in value if (text := _as_text(one)))
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text}" for key, one in value.items() if (text := _as_text(one)))
    return "" if value is None else str(value).lower()
