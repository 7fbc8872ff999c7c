"""One project's backups: the folders that hold them, and when the settings make and remove one."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from math import inf
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.layers import Config
from steroids_tui.formats.base import BackupSupport
from steroids_tui.model.errors import BrokenFile, NotPermitted, OutsideProject, SteroidsError, WriteFailed
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.times import format_ago
from steroids_tui.project.trust import Trust
from steroids_tui.system import reading
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import BACKUP_FOLDER, project_key, saved_folder
from steroids_tui.system.locking import retrying
from steroids_tui.system.reading import LARGEST_RECORD, read_error, stamp_of
from steroids_tui.system.writing import (
    ChangedMeanwhile,
    remove_file,
    replace_file,
    staged_together,
    sync_folder,
    write_error,
)

MANIFEST = "backup.json"
OLD_CHECKLIST = "TODO.md"

_TIME_FORMAT = "%Y-%m-%dT%H-%M-%S"
_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)(?:-(\d+))?")
_UNFINISHED = ".unfinished-"
# A backup may be taken after the clock was read.
_CLOCK_SLACK = timedelta(minutes=1)


class Backup(NamedTuple):
    path: Path
    time: datetime | None
    # Why it was taken; empty for one that another program made.
    reason: str
    files: tuple[str, ...]
    # The `tasks.file` that it holds a copy of, and that copy's name.
    checklist: tuple[str, str] | None = None
    is_manifest_broken: bool = False
    # Its place in the order of taking, which a wrong clock does not upset. Older ones have none.
    sequence: int | None = None
    # The name of the last-dated backup without a sequence that was there when it was taken.
    after: str = ""

    @property
    def name(self) -> str:
        return self.path.name

    def is_dated_ahead(self, now: datetime) -> bool:
        return self.time is not None and self.time > now + _CLOCK_SLACK

    def age(self, now: datetime) -> str:
        return "a future date" if self.is_dated_ahead(now) else format_ago(self.time, now)


def read_backup(path: Path) -> Backup:
    """The backup in a folder. Raises OSError if the folder cannot be listed."""
    files = tuple(sorted(entry.name for entry in path.iterdir() if entry.name != MANIFEST))
    time, reason, checklist, sequence, after = None, "", None, None, ""
    with suppress(ValueError):
        if named := _NAME.fullmatch(path.name):
            time = datetime.strptime(named[1], _TIME_FORMAT).replace(tzinfo=UTC)
    try:
        if file := reading.read_text(path / MANIFEST, limit=LARGEST_RECORD):
            manifest = json.loads(file.text)
            reason, linked = str(manifest["reason"]), manifest.get("checklist")
            if isinstance(manifest.get("sequence"), int):
                sequence, after = manifest["sequence"], str(manifest.get("after", ""))
            if linked and linked["copy"] in files:
                checklist = (str(linked["setting"]), linked["copy"])
    except (BrokenFile, ValueError, KeyError, TypeError, RecursionError):
        return Backup(path, time, reason, files, None, True, sequence, after)
    return Backup(path, time, reason, files, checklist, False, sequence, after)


def _backups_in(folders: Sequence[Path], main_name: str) -> list[Backup]:
    """The backups. A folder counts only if its name and its content are a backup's."""
    found = []
    for folder in folders:
        for path in _entries(folder):
            if _NAME.fullmatch(path.name) and not path.is_symlink():
                with suppress(OSError):
                    backup = read_backup(path)
                    if backup.time and (backup.reason or {main_name, OLD_CHECKLIST} & set(backup.files)):
                        found.append(backup)
    return found


def _dated(name: str) -> tuple[str, int]:
    """Sorts names by their time."""
    named = _NAME.fullmatch(name)
    return (named[1], int(named[2] or 1)) if named else ("", 0)


def _newest_first(backups: Sequence[Backup], now: datetime) -> list[Backup]:
    """In the order in which they were taken. The dates decide only where no sequence does."""
    numbered = [(one.sequence, _dated(one.after)) for one in backups if one.sequence is not None]

    def place(backup: Backup) -> tuple[float, bool, bool, tuple[str, int]]:
        date, is_past = _dated(backup.name), not backup.is_dated_ahead(now)
        if backup.sequence is not None:
            return backup.sequence, True, is_past, date
        # It comes before the first that found it there. If none did, it is newest, if its date can be true.
        later = (sequence for sequence, after in numbered if after >= date)
        return min(later, default=inf if is_past else -inf), False, is_past, date

    return sorted(backups, key=place, reverse=True)


def _times_for_retention(backups: Sequence[Backup], now: datetime) -> dict[Path, datetime]:
    """When each was taken, as far as that can be told, given them newest first.

    One that is dated ahead is as old as the next that was taken, and none is older than one before it.
    """
    times: dict[Path, datetime] = {}
    ahead: list[Backup] = []
    latest = datetime.min.replace(tzinfo=UTC)
    for backup in reversed(backups):
        if backup.time is None or backup.is_dated_ahead(now):
            ahead.append(backup)
            continue
        times[backup.path] = latest = max(latest, backup.time)
        for one in ahead:
            if one.sequence is not None or _dated(backup.after) >= _dated(one.name):
                times.setdefault(one.path, latest)
    return times


def _write_backup(
    folder: Path,
    sources: Mapping[str, Path],
    manifest: Mapping[str, object],
    name: str,
    progress: OnProgress,
) -> Backup:
    """Writes a backup, under the project's lock. It gets its name only once all of it is on disk."""
    unfinished = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        clear_unfinished(folder)
        retrying(folder, lambda: _hide_from_git(folder))
        unfinished = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=folder))
        for done, (file, source) in enumerate(sources.items()):
            progress(f"Backing up {file}", done, len(sources))
            _write(unfinished / file, read_bytes(source))
            shutil.copymode(source, unfinished / file)
        _write(unfinished / MANIFEST, f"{json.dumps(manifest, indent=2)}\n".encode())
        sync_folder(unfinished)
        path = unfinished.rename(folder / name)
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
    """Removes what killed processes left. The project's lock must be held."""
    for leftover in folder.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(leftover, ignore_errors=True)


def remove_backup(backup: Backup) -> None:
    """Removes a backup. It is renamed first, so that no half of one can pass for a whole."""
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
        raise read_error(folder, error) from error


def _free_name(folders: Sequence[Path], now: datetime) -> str:
    stem = now.astimezone(UTC).strftime(_TIME_FORMAT)
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not any(os.path.lexists(folder / name) for folder in folders))


def _write(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


BEFORE_A_RESTORE = "before a restore"


def backs_up_before_deleting(config: Config) -> bool:
    """Whether the settings ask for a backup before a purge or a deletion."""
    return bool(config.get("backup.enabled") and config.get("backup.beforePurge"))


class Backups:
    """A project's backups, for one operation. `warnings` gathers what had to be passed over."""

    def __init__(
        self, boundary: Boundary, support: BackupSupport, config: Config, trust: Trust, now: datetime
    ) -> None:
        self.support = support
        self.warnings: list[str] = []
        self._boundary, self._config, self._trust, self.now = boundary, config, trust, now
        self._shared = self._setting_path("backup.path", f"Backups go to {BACKUP_FOLDER} meanwhile.")

    @property
    def folder(self) -> Path:
        root = self._boundary.root
        if self._shared:
            # Resolved again, since a repository could hold a link of this name.
            own = self._shared / f"{root.name}-{project_key(root)[:8]}"
            return self._boundary.resolve(own) if own.is_symlink() else own
        return self._boundary.resolve(BACKUP_FOLDER)

    @property
    def rescued_folder(self) -> Path:
        """Has a second copy of each backup that was made after a reset, where `git clean -x` cannot go."""
        return saved_folder(self._boundary.root) / "rescued"

    def named(self, name: str) -> Backup | None:
        rescued = _backups_in([self.rescued_folder], Path(self.support.main_file).name)
        return next((one for one in (*self.all(), *rescued) if one.name == name), None)

    def all(self) -> list[Backup]:
        """Every backup, newest first, with those from before `backup.path` was set."""
        folders = [self.folder]
        with suppress(OutsideProject):
            folders.append(self._boundary.resolve(BACKUP_FOLDER))
        found = _backups_in(list(dict.fromkeys(folders)), Path(self.support.main_file).name)
        return _newest_first(found, self.now)

    def checklist(self) -> Path | None:
        return self._setting_path("tasks.file", "It is left out.")

    def sources(self) -> dict[str, Path]:
        """The state files that exist, by their name in a backup."""
        paths = {}
        for name in self.support.files:
            try:
                paths[Path(name).name] = self._boundary.resolve(name)
            except OutsideProject as error:
                if name in (self.support.main_file, *self.support.absent_means_empty):
                    raise
                self.warnings.append(error.explanation)
        return {name: path for name, path in paths.items() if os.path.lexists(path)}

    def contents(self) -> tuple[dict[str, Path], dict[str, object]]:
        """All that a backup holds, by its name there, and what its manifest says of that."""
        sources = self.sources()
        manifest: dict[str, object] = {"version": 1, "project": str(self._boundary.root)}
        if (checklist := self.checklist()) and os.path.isfile(checklist):
            taken = (MANIFEST, *(Path(name).name for name in self.support.files))
            copy = f"checklist-{checklist.name}" if checklist.name.lower() in taken else checklist.name
            sources[copy] = checklist
            manifest["checklist"] = {"setting": self._config.get("tasks.file"), "copy": copy}
        return sources, manifest

    def take(self, reason: str, progress: OnProgress = no_progress) -> Backup:
        """Takes a backup, under the lock. Bytes are copied as they are, so a corrupt state is kept too."""
        sources, manifest = self.contents()
        return self.write(sources, {**manifest, "reason": reason}, progress)

    def write(
        self, sources: Mapping[str, Path], manifest: Mapping[str, object], progress: OnProgress
    ) -> Backup:
        """Makes the next backup of these files, under the lock."""
        earlier = self.all()
        order: dict[str, object] = {"sequence": max((one.sequence or 0 for one in earlier), default=0) + 1}
        if unnumbered := [one.name for one in earlier if one.sequence is None]:
            order["after"] = max(unnumbered, key=_dated)
        name = _free_name([self.folder, self.rescued_folder], self.now)
        return _write_backup(self.folder, sources, {**manifest, **order}, name, progress)

    def replace_state(self, contents: Mapping[Path, bytes | None], progress: OnProgress) -> Backup:
        """Backs up the present state, then writes the files, or removes those given None. Under the lock."""
        progress("Backing up the present state", 1, 3)
        replaced = [(path, data, stamp_of(path)) for path, data in contents.items() if data is not None]
        safety = self.take(BEFORE_A_RESTORE)
        progress("Restoring", 2, 3)
        with staged_together(replaced) as commits:
            try:
                for commit in commits:
                    commit()
                for path in (path for path, data in contents.items() if data is None):
                    remove_file(path)
            except (SteroidsError, ChangedMeanwhile, OSError) as error:
                cause = "another program changed a file" if isinstance(error, ChangedMeanwhile) else error
                raise WriteFailed(
                    f"The restore stopped half way: {error.__cause__ or cause}.",
                    f"Run it again. The state from before is in {safety.path}.",
                ) from error
        return safety

    def check(self, backup: Backup) -> Snapshot | None:
        """The state that it holds, or None for an older one with only a checklist. Raises BrokenFile."""
        for name in backup.files:
            if (backup.path / name).is_symlink():
                raise BrokenFile(backup.path / name, "it is a link, which no backup holds")
        main_name = Path(self.support.main_file).name
        if main_name in backup.files:
            return self.support.read_copy(backup.path)
        if OLD_CHECKLIST in backup.files:
            return None
        raise BrokenFile(backup.path, f"it has no {main_name}", None, "Choose another backup.")

    def latest_good(self) -> Backup | None:
        """The newest that can be restored. Not a restore's own, or restoring twice would undo itself."""
        return self._first_good(backup for backup in self.all() if backup.reason != BEFORE_A_RESTORE)

    def expired(self) -> list[Backup]:
        """Those past their retention. Never the newest, nor the newest that can be restored."""
        limit = self.now - timedelta(days=self._config.get("backup.retentionDays"))
        times = _times_for_retention(backups := self.all(), self.now)
        old = [backup for backup in backups[1:] if times.get(backup.path, self.now) < limit]
        if old and self._config.doubt("backup.retentionDays"):
            self.warnings.append(
                "No backup is removed while a mistake in the settings may hide backup.retentionDays."
            )
            return []
        spared = self._first_good(backups) if old else None
        return [backup for backup in old if backup != spared]

    def _first_good(self, backups: Iterable[Backup]) -> Backup | None:
        for backup in backups:
            with suppress(SteroidsError):
                self.check(backup)
                return backup
        return None

    def tidy(self) -> list[Backup]:
        """Remove the expired ones after a new one was taken. A failure is only a warning."""
        removed = []
        try:
            for backup in self.expired():
                remove_backup(backup)
                removed.append(backup)
        except SteroidsError as error:
            self.warnings.append(error.message)
        return removed

    def _setting_path(self, key: str, consequence: str) -> Path | None:
        try:
            return self._trust.setting_path(key)
        except OutsideProject as error:
            if (warning := f"{key}: {error.explanation} {consequence}") not in self.warnings:
                self.warnings.append(warning)
            return None
