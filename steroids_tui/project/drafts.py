"""Reviews that are not sent yet. They are the person's, so they are kept in their home folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

from steroids_tui.model.comments import Comment, Draft
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import read_text, stamp_of
from steroids_tui.system.writing import make_folder_for, replace_file, write_error


def read_draft(root: Path, task_id: str) -> Draft:
    """Raises BrokenFile."""
    path = draft_path(root, task_id)
    if (file := read_text(path)) is None:
        return Draft()
    try:
        record = json.loads(file.text)
        return Draft(
            _typed(record["note"], str),
            tuple(map(_comment, record["comments"])),
            frozenset((_typed(name, str), _typed(version, str)) for name, version in record["viewed"]),
            _typed(record["restoredAt"], int),
        )
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise BrokenFile(path, f"it is no draft of a review ({cause})") from error


def change_draft(root: Path, task_id: str, old: Draft, new: Draft) -> None:
    """Saves what has changed from `old` to `new`. A file that cannot be read is never replaced."""
    path = draft_path(root, task_id)

    def write() -> None:
        stamp, draft = stamp_of(path), read_draft(root, task_id).after(old, new)
        record = {
            "version": 1,
            "task": task_id,
            "note": draft.note,
            "comments": [comment._asdict() for comment in draft.comments],
            "viewed": sorted(draft.viewed),
            "restoredAt": draft.restored_at,
        }
        if draft != Draft():
            replace_file(path, f"{json.dumps(record, indent=2)}\n".encode(), expected=stamp)
            return
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise write_error(path, error) from error

    make_folder_for(path, 0o700)
    write_under_lock(path.parent, write)


def draft_path(root: Path, task_id: str) -> Path:
    name = hashlib.sha256(task_id.encode(errors="replace")).hexdigest()[:16]
    return global_folder() / "drafts" / project_key(root) / f"{name}.json"


def _comment(record: Any) -> Comment:
    first, last = (_typed(record[key], int) for key in ("first", "last"))
    path, commit, text = (_typed(record[key], str) for key in ("path", "commit", "text"))
    return Comment(
        path, first, last, tuple(_typed(line, str) or " " for line in record["code"]), commit, text
    )


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"{value!r:.40} is not {'a text' if kind is str else 'a whole number'}")
    return value
