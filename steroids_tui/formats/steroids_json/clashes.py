"""Git merges of the state: merging one file, and reading and settling the clashes that are left."""

import json
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from steroids_tui.formats.json_text.splitting import split_object
from steroids_tui.formats.steroids_json.dispute_log import LOG_NAME, merge_dispute_logs
from steroids_tui.formats.steroids_json.locations import DISPUTES_FILE, TASKS_FILE
from steroids_tui.formats.steroids_json.merging import (
    Merged,
    document_of,
    is_clash,
    merge_documents,
    version_in,
)
from steroids_tui.formats.steroids_json.views import CLASHES, Record, text_of
from steroids_tui.model.clashes import Clash, Version
from steroids_tui.model.errors import BrokenFile, Conflict
from steroids_tui.system.reading import TextFile, read_text
from steroids_tui.system.repeated_keys import refuse_repeats
from steroids_tui.system.writing import replace_file

_LISTS = {TASKS_FILE: ("sections", "tasks"), DISPUTES_FILE: ("disputes",)}
MERGED_FILES = (*_LISTS, LOG_NAME)


def merge_file(name: str, base: TextFile, ours: TextFile, theirs: TextFile) -> Merged:
    """Merges the versions of the state file whose path is `name`. Raises BrokenFile if that is not safe."""
    if PurePath(name).name == LOG_NAME:
        return Merged(merge_dispute_logs(base, ours, theirs), [])
    for known, keys in _LISTS.items():
        if PurePath(name).name == PurePath(known).name:
            data, remarks, _ = merge_documents(base, ours, theirs, keys)
            merged = TextFile(
                ours.path, data[len(ours.encoding.mark) :].decode(ours.encoding.codec), ours.encoding, None
            )
            old = list(_clashes_in(ours, keys))
            return Merged(data, remarks, [clash for clash in _clashes_in(merged, keys) if clash not in old])
    raise BrokenFile(ours.path, "it is no state file")


def find_clashes(root: Path) -> list[Clash]:
    files = ((read_text(root / name), keys) for name, keys in _LISTS.items())
    return [clash for file, keys in files if file for clash in _clashes_in(file, keys)]


def settle_clash(root: Path, clash: Clash, version: Version) -> None:
    """Gives the record that version, or deletes it. The project's lock is held."""
    key = f"{clash.kind}s"
    name, keys = next((name, keys) for name, keys in _LISTS.items() if key in keys)
    file = read_text(root / name)
    if file is None or clash not in _clashes_in(file, keys):
        raise Conflict("That clash has been settled or has changed meanwhile.")
    refuse_repeats(file)
    document, items = document_of(file, keys), []
    layout = document.record_layout(key)
    for item in document.records(key).items:
        record = json.loads(item) if CLASHES in item else None
        if record is None or clash not in _clashes_of(clash.kind, record):
            items.append(item)
        elif version is not None:
            edited = split_object(item, 0, {})[0]
            others = [one for one in record[CLASHES] if _clash(clash.kind, record, one) != clash]
            values = {**version, **({CLASHES: others} if others else {})}
            for field in (*clash.fields, CLASHES):
                if field not in values:
                    edited.remove(field)
                elif field not in record or values[field] != record[field]:
                    edited.set_value(field, values[field], layout)
            items.append(edited.text())
    replace_file(file.path, document.with_records(key, items).encode(), expected=file.stamp)


def _clashes_in(file: TextFile, keys: tuple[str, ...]) -> Iterator[Clash]:
    document = document_of(file, keys) if CLASHES in file.text else None
    for key in keys:
        for item in document.records(key).items if document else ():
            if CLASHES in item:
                yield from _clashes_of(key.removesuffix("s"), json.loads(item))


def _clashes_of(kind: str, record: object) -> Iterator[Clash]:
    if isinstance(record, dict) and isinstance(stored := record.get(CLASHES), list):
        yield from filter(None, (_clash(kind, record, one) for one in stored))


def _clash(kind: str, record: Record, stored: Any) -> Clash | None:
    if not is_clash(stored):
        return None
    name = text_of(record.get("title") or record.get("name") or record.get("reason"))
    fields, versions = stored["fields"], stored["versions"]
    # An edit made since the merge is a version too, or any choice would overwrite it.
    edited = [present] if (present := version_in(record, fields)) not in versions else []
    return Clash(kind, text_of(record.get("id")), name, fields, [*versions, *edited])
