"""Taking, finding and cleaning backups when the person asks."""

import os
from pathlib import Path
from typing import NamedTuple

from steroids_tui.backups import shelf
from steroids_tui.backups.shelf import Backup
from steroids_tui.model.errors import BrokenFile, NotFound
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.text import quoted
from steroids_tui.project import Project

LATEST = "latest"


class Taken(NamedTuple):
    backup: Backup
    # The expired ones that went.
    removed: list[Backup]
    warnings: list[str]


def create_backup(project: Project, progress: OnProgress = no_progress, reason: str = "on request") -> Taken:
    project.require_writable()
    backups = project.backups()
    return backups.keeper.exclusively(
        lambda: Taken(backups.take(reason, progress), backups.tidy(), backups.warnings)
    )


def clean_backups(project: Project, shown: list[Backup], progress: OnProgress = no_progress) -> list[Backup]:
    """Removes those of `shown` that are still expired, and returns them."""
    project.require_writable()
    backups = project.backups()

    def work() -> list[Backup]:
        shelf.clear_unfinished(backups.folder)
        due = [backup for backup in backups.expired() if backup in shown]
        for done, backup in enumerate(due):
            progress(f"Removing {backup.name}", done, len(due))
            shelf.remove_backup(backup)
        return due

    return backups.keeper.exclusively(work)


def find_backup(project: Project, name: str) -> Backup:
    """By its name in the list, as `latest`, or by the path of its folder from here or from the root."""
    backups = project.backups()
    found = (
        backups.latest_good()
        if name == LATEST
        else next((one for one in backups.all() if one.name == name), None)
    )
    if found:
        return found
    for path in (Path(os.path.expanduser(name)), project.root / name) if name.strip() else ():
        if os.path.isdir(path):
            try:
                return shelf.read_backup(path.resolve())
            except OSError as error:
                raise BrokenFile(path, f"it cannot be read ({error.strerror})") from error
    raise NotFound(f"There is no backup {quoted(name, 200)}.", "`steroids-tui backup list` shows them.")
