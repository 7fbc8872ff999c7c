"""One JSON state file, as last read."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.nodes import Layout
from steroids_tui.formats.steroids_json.tables import Table, View
from steroids_tui.model.errors import CONFLICT_MARKERS, BrokenFile
from steroids_tui.model.plans import DisputeEdit, SectionEdit, TaskEdit
from steroids_tui.model.snapshot import Problem
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import Encoding, Stamp, TextFile, read_settled, read_text

FORMAT_VERSION = 1

E = TypeVar("E", TaskEdit, SectionEdit, DisputeEdit)


def is_known_version(version: object) -> bool:
    return version is None or str(version) in ("0", "1", "1.0", "1.0.0")


class StateFile:
    def __init__(
        self, boundary: Boundary, name: str, tables: Sequence[Table[Any]], *, may_vanish: bool
    ) -> None:
        """Holds a file of these tables.

        The last table is the file's main one. If it is the only one, it may be a bare list.
        """
        self.path: Path = boundary.root / name
        self.stamp: Stamp = None
        self._boundary = boundary
        self._name = name
        self._tables = tables
        self._may_vanish = may_vanish
        self.document = self._parse(self._blank())

    def reload(self) -> None:
        """Reads the file again. On failure the last good state stays."""
        self._boundary.resolve(self._name)
        read_settled(self.path, self._read)

    def adopt(self, document: Document, stamp: Stamp) -> None:
        self.document, self.stamp = document, stamp
        for table in self._tables:
            table.refresh(document)

    @property
    def problems(self) -> list[Problem]:
        problems = [problem for table in self._tables for problem in table.problems]
        if not self.document.count(key := self._tables[-1].key):
            problems.append(Problem(self.path, None, f'it has no "{key}" list'))
        return problems

    @property
    def read_only_reason(self) -> str:
        version = self.document.value("version")
        if is_known_version(version):
            return ""
        return f"{self._name} has version {json.dumps(version)}, and only version 1 can be changed safely."

    def _read(self) -> None:
        file = read_text(self.path)
        if file is None and (self.path.is_symlink() or (self.stamp and not self._may_vanish)):
            # Starting afresh would hide the loss, and get in the way of the checkout that brings it back.
            raise BrokenFile(self.path, "the file is gone", None, "Put it back, or run `steroids-tui init`.")
        file = file or self._blank()
        self.adopt(self._parse(file), file.stamp)

    def _parse(self, file: TextFile) -> Document:
        bare_list = self._tables[0].key if len(self._tables) == 1 else ""
        try:
            return Document.parse(file, {table.key: table.reader() for table in self._tables}, bare_list)
        except BrokenFile as error:
            if error.cause == CONFLICT_MARKERS:
                error.suggestion = "`steroids-tui conflicts resolve` merges both sides."
            raise

    def _blank(self) -> TextFile:
        content: dict[str, object] = {"version": FORMAT_VERSION, **{table.key: [] for table in self._tables}}
        return TextFile(self.path, json.dumps(content, indent=2) + "\n", Encoding(), None)


def edited(
    document: Document,
    table: Table[View],
    edits: Sequence[E],
    result: Mapping[str, View],
    rewrite: Callable[[Any, E, Layout], str],
) -> tuple[Document, dict[str, str]]:
    """The document with one table's edits made, and its records in the order of `result`.

    With it comes the last text of each edited record, which may since have been deleted.
    """
    if not edits:
        return document, {}
    layout = document.record_layout(table.key)
    texts: dict[str, str] = {}
    for edit in edits:
        if edit.after is not None:
            texts[edit.after.id] = rewrite(texts.get(edit.after.id, edit.after.stored), edit, layout)
    items = {key: texts.get(key) or str(view.stored) for key, view in result.items()}
    moved = {edit.after.id for edit in edits if edit.after and edit.after == edit.before}
    return document.with_records(table.key, table.with_unread(items, moved)), texts
