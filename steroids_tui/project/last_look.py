"""When the person last looked at a project. It is theirs, so it is kept in their home and not the project."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.times import format_time, parse_time
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import LARGEST_RECORD, read_text, stamp_of
from steroids_tui.system.writing import make_folder_for, replace_file


def read_last_look(root: Path) -> datetime | None:
    """When the person last looked. None if there is no usable record, which makes everything count as new."""
    return parse_time(_read(_record_path(root)).get("lastLookedAt"))


def last_looks() -> dict[Path, datetime]:
    """Every project that the person has had open, the latest first."""
    looks = {}
    with suppress(OSError):
        for path in _folder().glob("*.json"):
            record = _read(path)
            root, time = record.get("project"), parse_time(record.get("lastLookedAt"))
            if time and isinstance(root, str):
                looks[Path(root)] = time
    return dict(sorted(looks.items(), key=lambda look: look[1], reverse=True))


def save_last_look(root: Path, time: datetime) -> None:
    path = _record_path(root)
    text = json.dumps({"version": 1, "project": str(root), "lastLookedAt": format_time(time)}, indent=2)
    make_folder_for(path)
    write_under_lock(path.parent, lambda: replace_file(path, f"{text}\n".encode(), expected=stamp_of(path)))


def _read(path: Path) -> dict[str, object]:
    with suppress(BrokenFile, ValueError, RecursionError):
        file = read_text(path, limit=LARGEST_RECORD)
        record = json.loads(file.text) if file else None
        if isinstance(record, dict):
            return record
    return {}


def _folder() -> Path:
    return global_folder() / "seen"


def _record_path(root: Path) -> Path:
    return _folder() / f"{project_key(root)}.json"
