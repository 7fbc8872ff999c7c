"""Backups and purges of a Steroids JSON project, with the `ids.json` that older projects have."""

import json
import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from steroids_tui.formats.base import BackupSupport, Orphan
from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Layout
from steroids_tui.formats.json_text.splitting import ListReader, split_list, split_object
from steroids_tui.formats.steroids_json import views
from steroids_tui.formats.steroids_json.dispute_log import LOG_NAME, write_dispute_log
from steroids_tui.formats.steroids_json.state_file import FORMAT_VERSION, StateFile
from steroids_tui.formats.steroids_json.tables import Table
from steroids_tui.model.errors import BrokenFile, Conflict, SteroidsError, WriteFailed
from steroids_tui.model.fields import Origin
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.model.times import format_time, parse_time
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.locking import write_in_project
from steroids_tui.system.reading import Stamp, read_text
from steroids_tui.system.repeated_keys import UNIQUE_DECODER, RepeatedKey, every_value, refuse_repeats
from steroids_tui.system.writing import ChangedMeanwhile, staged_together

IDS_FILE = f"{STATE_FOLDER}/ids.json"
_MAPS = ("tasks", "sections")


class OldIds:
    def __init__(self, boundary: Boundary) -> None:
        boundary.resolve(IDS_FILE)
        file = read_text(boundary.root / IDS_FILE)
        self._stamp = file.stamp if file else None
        self._document = Document.parse(file, {}) if file else None
        if file:
            refuse_repeats(file)

    def orphans(self, known: Container[str]) -> Iterator[Orphan]:
        """The entries whose id is not known. An entry is as old as the latest time in it."""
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


T = TypeVar("T")

_PURGED = "purged"
_PURGED_ORIGINS = "purgedOrigins"


class JsonBackupSupport(BackupSupport):
    def __init__(
        self, boundary: Boundary, files: tuple[str, ...], tasks: StateFile, disputes: StateFile
    ) -> None:
        self._boundary, self._tasks, self._disputes = boundary, tasks, disputes
        self.files = files
        self.main_file = str(tasks.path.relative_to(boundary.root))
        self.absent_means_empty = (str(disputes.path.relative_to(boundary.root)),)

    def exclusively(self, work: Callable[[], T]) -> T:
        return write_in_project(self._boundary.root / STATE_FOLDER, work)

    def read_copy(self, folder: Path) -> Snapshot:
        sections, tasks = Table("sections", views.read_section), Table("tasks", views.read_task)
        disputes, boundary = Table("disputes", views.read_dispute), Boundary(folder)
        main = StateFile(boundary, self._tasks.path.name, [sections, tasks], may_vanish=False)
        main.reload()
        if not main.document.count(tasks.key):
            raise BrokenFile(main.path, f'it has no "{tasks.key}" list')
        StateFile(boundary, self._disputes.path.name, [disputes], may_vanish=True).reload()
        return Snapshot(tasks.views, sections.views, disputes.views)

    def empty_state(self) -> Mapping[str, bytes]:
        text = json.dumps({"version": FORMAT_VERSION, "sections": [], "tasks": []}, indent=2)
        return {self.main_file: f"{text}\n".encode()}

    def orphans(self, snapshot: Snapshot, leaving: Sequence[Task]) -> list[Orphan]:
        gone = {task.id for task in leaving}
        task_ids = self._stored_ids("tasks", snapshot) - gone
        section_ids = self._stored_ids("sections", snapshot)
        found = [
            Orphan("dispute", one.id, f"the dispute {quoted(one.reason)}", one.resolved_at or one.created_at)
            for one in snapshot.disputes.values()
            if one.task_id not in task_ids and not one.defect
        ]
        found += [
            Orphan(
                "sectionId", task.id, f"the lost section {quoted(task.section_id)} of {quoted(task.title)}"
            )
            for task in snapshot.tasks.values()
            if task.section_id is not None and task.section_id not in section_ids
            if task.id not in gone and not task.defect
        ]
        return [*found, *OldIds(self._boundary).orphans(task_ids | section_ids)]

    def remove(self, tasks: Sequence[Task], orphans: Sequence[Orphan], *, trails_at: datetime | None) -> None:
        purged = self._purged_documents(tasks, orphans, trails_at)
        with staged_together(
            (document.path, document.encode(), stamp) for document, stamp in purged
        ) as commits:
            for index, commit in enumerate(commits):
                try:
                    commit()
                except (ChangedMeanwhile, SteroidsError) as error:
                    if not index:
                        raise
                    raise WriteFailed(
                        f"The purge stopped half way: {error.__cause__ or 'another program changed a file'}.",
                        "Run it again to finish it.",
                    ) from error

    def purged_origins(self) -> list[tuple[Origin, str]]:
        stored = self._tasks.document.value(_PURGED_ORIGINS)
        entries = (one for one in (stored if isinstance(stored, list) else ()) if isinstance(one, dict))
        return [(Origin(str(one.get("file")), str(one.get("id"))), str(one.get("title"))) for one in entries]

    def refresh_reports(self, snapshot: Snapshot) -> None:
        if os.path.lexists(self._boundary.root / LOG_NAME) and not snapshot.disputes_error:
            file = read_text(self._boundary.resolve(LOG_NAME), lossy=True)
            if snapshot.disputes or (file and "steroids-tui:disputes" in file.text):
                write_dispute_log(self._boundary, snapshot)

    def _stored_ids(self, key: str, snapshot: Snapshot) -> set[str]:
        """The ids in one list of the file.

        A record that cannot be shown, or an id that a repeated key hides, is still there, and what points
        to it is no orphan.
        """
        shown = snapshot.tasks if key == "tasks" else snapshot.sections
        sound = {one.stored for one in shown.values() if not one.defect}
        others = (item for item in self._tasks.document.every_record(key) if item not in sound)
        return {*shown, *(str(found) for item in others for found in every_value(item, "id"))}

    def _purged_documents(
        self, tasks: Sequence[Task], orphans: Sequence[Orphan], trails_at: datetime | None
    ) -> Iterator[tuple[Document, Stamp]]:
        ids = {
            kind: {one.id for one in orphans if one.kind == kind} for kind in {one.kind for one in orphans}
        }
        if tasks or "sectionId" in ids:
            document = self._without_tasks(tasks, ids.get("sectionId", set()))
            document = _with_origins(document, tasks)
            yield (
                _with_trails(document, tasks, trails_at) if tasks and trails_at else document,
                self._tasks.stamp,
            )
        if "dispute" in ids:
            document = self._disputes.document
            kept = [item for item in document.records("disputes").items if _id_of(item) not in ids["dispute"]]
            yield document.with_records("disputes", kept), self._disputes.stamp
        if "idEntry" in ids:
            yield OldIds(self._boundary).without(ids["idEntry"])

    def _without_tasks(self, tasks: Sequence[Task], unsectioned: set[str]) -> Document:
        document, leaving = self._tasks.document, {task.stored for task in tasks}
        layout, kept, gone = document.record_layout("tasks"), [], {task.id for task in tasks}
        for item in document.records("tasks").items:
            if item in leaving:
                continue
            if unsectioned and _id_of(item) in unsectioned:
                record = split_object(item, 0, {})[0]
                record.set_value("sectionId", None, layout)
                item = record.text()
            kept.append(_without_dependencies(item, gone, layout) if gone and '"dependsOn"' in item else item)
        return document.with_records("tasks", kept)


def _without_dependencies(item: str, gone: Container[str], layout: Layout) -> str:
    """A task's record without those dependencies. Left in, they would name nothing, and never be met."""
    named = json.loads(item).get("dependsOn") if _id_of(item) else None
    keys = named if type(named) is list else [named]
    left = [key for key in keys if views.text_of(key) not in gone]
    if left == keys:
        return item
    record = split_object(item, 0, {})[0]
    if left:
        record.set_value("dependsOn", left, layout)
    else:
        record.remove("dependsOn")
    return record.text()


def _with_origins(document: Document, tasks: Sequence[Task]) -> Document:
    """Notes the imported tasks that go, or the next import would bring them back as work to do."""
    entries = [{**task.origin._asdict(), "title": task.title} for task in tasks if task.origin]
    if entries and isinstance(document.root, JsonObject):
        earlier = document.value(_PURGED_ORIGINS)
        kept = earlier if isinstance(earlier, list) else [] if earlier is None else [earlier]
        document.root.set_value(_PURGED_ORIGINS, [*kept, *entries], document.layout)
    return document


def _with_trails(document: Document, tasks: Sequence[Task], time: datetime) -> Document:
    """Adds each task to the `purged` list, whole, since a history says little without its title."""
    assert isinstance(document.root, JsonObject)
    earlier = document.root.get(_PURGED)
    if isinstance(earlier, str) and earlier.startswith("["):
        document.root.set(_PURGED, split_list(earlier, 0, ListReader())[0], document.layout)
    trails: JsonList = document.records(_PURGED)
    layout, items = document.record_layout(_PURGED), list(trails.items)
    for task in tasks:
        record = split_object(str(task.stored), 0, {})[0]
        record.set_value("purgedAt", format_time(time), layout)
        items.append(record.text())
    return document.with_records(_PURGED, items)


def _id_of(item: str) -> str:
    """The id by which a record may be changed or removed. One with a repeated key has none."""
    try:
        record = UNIQUE_DECODER.decode(item)
    except RepeatedKey:
        return ""
    return str(record.get("id")) if isinstance(record, dict) else ""
