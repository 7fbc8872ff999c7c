"""A whole JSON file whose top level holds lists of records."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from steroids_tui.formats.json_text.diagnosis import diagnose
from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Layout
from steroids_tui.formats.json_text.splitting import DECODER, ListReader, skip_space, split_list, split_object
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.reading import Encoding, TextFile


@dataclass(frozen=True)
class Document:
    path: Path
    encoding: Encoding
    head: str
    # A list when the file is a bare list of records.
    root: JsonObject | JsonList
    tail: str
    layout: Layout

    @classmethod
    def parse(cls, file: TextFile, lists: Mapping[str, ListReader], bare_list: str = "") -> "Document":
        """Splits a file into its lists of records.

        `bare_list` names the list that may stand alone in place of the whole object.
        """
        text = file.text
        start = skip_space(text, 0)
        root: JsonObject | JsonList
        try:
            if text.startswith("{", start):
                root, end = split_object(text, start, lists)
            elif text.startswith("[", start) and bare_list:
                root, end = split_list(text, start, lists[bare_list])
            else:
                DECODER.decode(text)
                raise BrokenFile(file.path, f"it must be a JSON object that holds {' and '.join(lists)}", 1)
            if (extra := skip_space(text, end)) < len(text):
                raise json.JSONDecodeError("Extra data", text, extra)
        except (ValueError, RecursionError) as error:
            raise diagnose(file, error) from None
        document = cls(file.path, file.encoding, text[:start], root, text[end:], _layout_of(root, text))
        for key in lists:
            document.records(key)
        return document

    def value(self, key: str) -> Any:
        """A top-level value other than a list of records; None if it is absent."""
        text = self.root.get(key) if isinstance(self.root, JsonObject) else None
        return json.loads(text) if isinstance(text, str) else None

    def count(self, key: str) -> int:
        """How often the key stands at the top level."""
        return (
            1 if isinstance(self.root, JsonList) else sum(member.key == key for member in self.root.members)
        )

    def records(self, key: str) -> JsonList:
        found = self.root if isinstance(self.root, JsonList) else self.root.get(key)
        if found is None or found == "null":
            return JsonList()
        if isinstance(found, str):
            raise BrokenFile(self.path, f'"{key}" must be a list', self.line_of(key))
        return found

    def every_record(self, key: str) -> list[str]:
        """The records of every list with that key, and not just of the last, which is the one that counts."""
        if isinstance(self.root, JsonList):
            return self.root.items
        lists = (member.value for member in self.root.members if member.key == key)
        return [item for one in lists if isinstance(one, JsonList) for item in one.items]

    def line_of(self, key: str) -> int:
        offset = self.root.line_offset(key) if isinstance(self.root, JsonObject) else 0
        return 1 + self.head.count("\n") + offset

    def record_layout(self, key: str) -> Layout:
        return self.records(key).item_layout(self._list_layout(key))

    def with_records(self, key: str, items: list[str]) -> "Document":
        records = self.records(key).with_items(items, self._list_layout(key))
        if isinstance(self.root, JsonList):
            return replace(self, root=records)
        root = self.root.copy()
        root.set(key, records, self.layout)
        return replace(self, root=root)

    def encode(self) -> bytes:
        return self.encoding.encode("".join(chain([self.head], self.root.pieces(), [self.tail])))

    def _list_layout(self, key: str) -> Layout:
        return self.root.value_layout(key, self.layout) if isinstance(self.root, JsonObject) else self.layout


def _layout_of(root: JsonObject | JsonList, text: str) -> Layout:
    """The file's own line end, indent and colon, taken from how it begins."""
    line_end = "\r\n" if "\r\n" in text[:4096] else "\n"
    first_indent = re.search(r"\n([ \t]*)[^\s\]}]", text[:4096])
    colon = re.search(r'"([ \t]*:[ \t]*)', text[:4096])
    is_empty = len(root.gaps) == 1
    return Layout(
        margin=line_end if first_indent or is_empty else "",
        indent=first_indent[1] if first_indent else "  ",
        colon=colon[1] if colon else ": ",
    )
