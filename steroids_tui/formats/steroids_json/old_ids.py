"""The `ids.json` that older projects have. It is only ever tidied."""

import json
from collections.abc import Container, Iterator
from dataclasses import replace

from steroids_tui.files.confinement import Boundary
from steroids_tui.files.home import STATE_FOLDER
from steroids_tui.files.reading import read_text
from steroids_tui.files.stamps import Stamp
from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.nodes import JsonObject
from steroids_tui.formats.json_text.splitting import split_object
from steroids_tui.formats.keeping import Orphan
from steroids_tui.model.errors import Conflict
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_time

IDS_FILE = f"{STATE_FOLDER}/ids.json"
_MAPS = ("tasks", "sections")


class OldIds:
    def __init__(self, boundary: Boundary) -> None:
        boundary.resolve(IDS_FILE)
        file = read_text(boundary.root / IDS_FILE)
        self._stamp = file.stamp if file else None
        self._document = Document.parse(file, {}) if file else None

    def orphans(self, known: Container[str]) -> Iterator[Orphan]:
        """An entry is as old as the latest time in it."""
        for name in _MAPS:
            entries = self._document.value(name) if self._document else None
            for key, entry in entries.items() if isinstance(entries, dict) else ():
                if key not in known:
                    fields = entry.items() if isinstance(entry, dict) else ()
                    times = (parse_time(value) for field, value in fields if field.endswith(("At", "Seen")))
                    time = max(filter(None, times), default=None)
                    yield Orphan("idEntry", key, f"the entry {quoted(key)} of ids.json", time)

    def without(self, ids: set[str]) -> tuple[Document, Stamp]:
        document = self._document
        if document is None or not isinstance(document.root, JsonObject):
            raise Conflict(f"{IDS_FILE} has gone meanwhile.")
        root = document.root.copy()
        for name in _MAPS:
            text = root.get(name)
            if isinstance(text, str) and text.startswith("{"):
                entries = split_object(text, 0, {})[0]
                for key in ids & json.loads(text).keys():
                    entries.remove(key)
                root.set(name, entries.text(), document.layout)
        return replace(document, root=root), self._stamp
