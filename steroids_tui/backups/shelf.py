"""The folders that hold one project's backups: making, listing and removing them."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from steroids_tui.files import reading
from steroids_tui.files.limits import LARGEST_RECORD
from steroids_tui.files.locking import retrying
from steroids_tui.files.writing import replace_file, sync_folder, write_error
from steroids_tui.model.errors import BrokenFile, NotPermitted, WriteFailed
from steroids_tui.model.progress import OnProgress

MANIFEST = "backup.json"
OLD_CHECKLIST = "TODO.md"

_TIME_FORMAT = "%Y-%m-%dT%H-%M-%S"
_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)(?:-(\d+))?")
_UNFINISHED = ".unfinished-"


class Backup(NamedTuple):
    path: Path
    time: datetime | None
    # Why it was taken; empty for one that another program made.
    reason: str
    files: tuple[str, ...]
    # The `tasks.file` that it holds a copy of, and that copy's name.
    checklist: tuple[str, str] | None = None
    is_manifest_broken: bool = False

    @property
    def name(self) -> str:
        return self.path.name


def read_backup(path: Path) -> Backup:
    """Raises OSError if the folder cannot be listed."""
    files = tuple(sorted(entry.name for entry in path.iterdir() if entry.name != MANIFEST))
    time, reason, checklist = None, "", None
    with suppress(ValueError):
        if named := _NAME.fullmatch(path.name):
            time = datetime.strptime(named[1], _TIME_FORMAT).replace(tzinfo=UTC)
    try:
        if file := reading.read_text(path / MANIFEST, limit=LARGEST_RECORD):
            manifest = json.loads(file.text)
            reason, linked = str(manifest["reason"]), manifest.get("checklist")
            if linked and linked["copy"] in files:
                checklist = (str(linked["setting"]), linked["copy"])
    except (BrokenFile, ValueError, KeyError, TypeError, RecursionError):
        return Backup(path, time, reason, files, is_manifest_broken=True)
    return Backup(path, time, reason, files, checklist)


def list_backups(folders: Sequence[Path], main_name: str) -> list[Backup]:
    """Newest first. A folder counts only if both its name and its content are a backup's."""
    found = []
    for folder in folders:
        for path in _entries(folder):
            if (named := _NAME.fullmatch(path.name)) and not path.is_symlink():
                with suppress(OSError):
                    backup = read_backup(path)
                    if backup.time and (backup.reason or {main_name, OLD_CHECKLIST} & set(backup.files)):
                        found.append((backup.time, int(named[2] or 1), backup))
    return [backup for *_, backup in sorted(found, key=lambda one: one[:2], reverse=True)]


def write_backup(
    folder: Path,
    sources: Mapping[str, Path],
    manifest: Mapping[str, object],
    now: datetime,
    progress: OnProgress,
) -> Backup:
    """It gets its name only once all of it is on disk. The caller holds the project's lock."""
    unfinished = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        clear_unfinished(folder)
        retrying(folder, lambda: _hide_from_git(folder))
        unfinished = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=folder))
        for done, (name, source) in enumerate(sources.items()):
            progress(f"Backing up {name}", done, len(sources))
            _write(unfinished / name, read_bytes(source))
            shutil.copymode(source, unfinished / name)
        _write(unfinished / MANIFEST, f"{json.dumps(manifest, indent=2)}\n".encode())
        sync_folder(unfinished)
        path = unfinished.rename(_free_name(folder, now))
        sync_folder(folder)
        sync_folder(folder.parent)
        return read_backup(path)
    except (OSError, WriteFailed, NotPermitted) as error:
        failure = write_error(folder, error) if isinstance(error, OSError) else error
        raise type(failure)(f"The backup failed. {failure.message}", failure.suggestion) from error
    finally:
        if unfinished:
            shutil.rmtree(unfinished, ignore_errors=True)


def clear_unfinished(folder: Path) -> None:
    """Under the project's lock, each of these is left from a process that was killed."""
    for leftover in folder.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(leftover, ignore_errors=True)


def remove_backup(backup: Backup) -> None:
    """Renamed first, so that an interruption leaves no half of a backup that passes for a whole one."""
    try:
        shutil.rmtree(backup.path.rename(backup.path.with_name(f"{_UNFINISHED}{backup.name}")))
    except OSError as error:
        message = f"Cannot remove {backup.path}: {str(error.strerror).lower()}."
        raise WriteFailed(message, write_error(backup.path, error).suggestion) from error


def read_bytes(path: Path) -> bytes:
    if (found := reading.read_bytes(path)) is None:
        raise BrokenFile(path, "it is not a regular file")
    return found[0]


def _hide_from_git(folder: Path) -> None:
    if not os.path.lexists(folder / ".gitignore"):
        replace_file(folder / ".gitignore", b"*\n", expected=None)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BrokenFile(folder, f"it cannot be read ({error.strerror})") from error


def _free_name(folder: Path, now: datetime) -> Path:
    stem = now.astimezone(UTC).strftime(_TIME_FORMAT)
    paths = (folder / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _write(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
