"""When the person last looked at a project, and which approvals they have seen. It is kept in their home."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from steroids_tui.model.attention import SeenApprovals
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.times import LONG_AGO, format_time, parse_time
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


def read_seen_approvals(root: Path) -> SeenApprovals | None:
    """None if there is no usable record of them."""
    record = _read(_record_path(root)).get("seenApprovals")
    if not (isinstance(record, dict) and isinstance(ticked := record.get("tasks"), dict)):
        return None
    times = frozenset((task_id, parse_time(time)) for task_id, time in ticked.items())
    return SeenApprovals(parse_time(record.get("until")), times)


def save_last_look(root: Path, time: datetime | None, seen: SeenApprovals | None = None) -> None:
    """Saves whichever of the two is given. Approvals that another window has ticked off stay so."""
    path = _record_path(root)

    def write() -> None:
        stamp, record = stamp_of(path), _read(path) | {"version": 1, "project": str(root)}
        if time:
            record["lastLookedAt"] = format_time(time)
        if seen:
            until, ticked = seen.joined(read_seen_approvals(root) or seen)
            in_order = sorted(ticked, key=lambda one: (one[0], one[1] or LONG_AGO))
            tasks = {task_id: when and when.isoformat() for task_id, when in in_order}
            record["seenApprovals"] = {"until": until and until.isoformat(), "tasks": tasks}
        replace_file(path, f"{json.dumps(record, indent=2)}\n".encode(), expected=stamp)

    make_folder_for(path)
    write_under_lock(path.parent, write)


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
