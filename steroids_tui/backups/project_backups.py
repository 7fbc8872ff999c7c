"""One project's backups, as its settings have them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from steroids_tui.backups import shelf
from steroids_tui.backups.shelf import Backup
from steroids_tui.config.layers import Config
from steroids_tui.files.confinement import Boundary
from steroids_tui.files.home import BACKUP_FOLDER, project_key
from steroids_tui.formats.keeping import Keeper
from steroids_tui.model.errors import BrokenFile, OutsideProject, SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.trust.project_trust import Trust

BEFORE_A_RESTORE = "before a restore"


class Backups:
    """Made for one operation. `warnings` gathers what had to be passed over on the way."""

    def __init__(
        self, boundary: Boundary, keeper: Keeper, config: Config, trust: Trust, now: datetime
    ) -> None:
        self.keeper = keeper
        self.warnings: list[str] = []
        self._boundary, self._config, self._trust, self._now = boundary, config, trust, now
        self._shared = self._setting_path("backup.path", f"Backups go to {BACKUP_FOLDER} meanwhile.")

    @property
    def is_due_before_purge(self) -> bool:
        return bool(self._config.get("backup.enabled") and self._config.get("backup.beforePurge"))

    @property
    def folder(self) -> Path:
        root = self._boundary.root
        if self._shared:
            # Resolved again, since a repository could hold a link of this name.
            own = self._shared / f"{root.name}-{project_key(root)[:8]}"
            return self._boundary.resolve(own) if own.is_symlink() else own
        return self._boundary.resolve(BACKUP_FOLDER)

    def all(self) -> list[Backup]:
        """Newest first, with those from before `backup.path` was set."""
        folders = [self.folder]
        with suppress(OutsideProject):
            folders.append(self._boundary.resolve(BACKUP_FOLDER))
        return shelf.list_backups(list(dict.fromkeys(folders)), Path(self.keeper.main_file).name)

    def checklist(self) -> Path | None:
        return self._setting_path("tasks.file", "It is left out.")

    def sources(self) -> dict[str, Path]:
        """The state files that exist, by their name in a backup."""
        paths = {}
        for name in self.keeper.files:
            try:
                paths[Path(name).name] = self._boundary.resolve(name)
            except OutsideProject as error:
                if name in (self.keeper.main_file, *self.keeper.absent_means_empty):
                    raise
                self.warnings.append(error.explanation)
        return {name: path for name, path in paths.items() if os.path.lexists(path)}

    def take(self, reason: str, progress: OnProgress = no_progress) -> Backup:
        """The caller holds the lock. Bytes are copied as they are, so a corrupt state is kept too."""
        sources = self.sources()
        manifest: dict[str, object] = {"version": 1, "project": str(self._boundary.root), "reason": reason}
        if (checklist := self.checklist()) and os.path.isfile(checklist):
            taken = (shelf.MANIFEST, *(Path(name).name for name in self.keeper.files))
            copy = f"checklist-{checklist.name}" if checklist.name.lower() in taken else checklist.name
            sources[copy] = checklist
            manifest["checklist"] = {"setting": self._config.get("tasks.file"), "copy": copy}
        return shelf.write_backup(self.folder, sources, manifest, self._now, progress)

    def check(self, backup: Backup) -> Snapshot | None:
        """The state that it holds, or None for an older one with only a checklist. Raises BrokenFile."""
        for name in backup.files:
            if (backup.path / name).is_symlink():
                raise BrokenFile(backup.path / name, "it is a link, which no backup holds")
        main_name = Path(self.keeper.main_file).name
        if main_name in backup.files:
            return self.keeper.read_copy(backup.path)
        if shelf.OLD_CHECKLIST in backup.files:
            return None
        raise BrokenFile(backup.path, f"it has no {main_name}", None, "Choose another backup.")

    def latest_good(self) -> Backup | None:
        """Not one that a restore took of the state that it replaced, or restoring twice would undo itself."""
        return self._first_good(backup for backup in self.all() if backup.reason != BEFORE_A_RESTORE)

    def expired(self) -> list[Backup]:
        """Never the newest, nor the newest that can be restored."""
        limit = self._now - timedelta(days=self._config.get("backup.retentionDays"))
        old = [backup for backup in self.all()[1:] if backup.time and backup.time < limit]
        if old and self._config.doubt("backup.retentionDays"):
            self.warnings.append(
                "No backup is removed while a mistake in the settings may hide backup.retentionDays."
            )
            return []
        spared = self._first_good(self.all()) if old else None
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
                shelf.remove_backup(backup)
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
