"""Taking, cleaning and restoring backups.

A restore works while the state is broken, and doing it twice does no harm.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile, Conflict, Locked, NotFound
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.runners import refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.project import Project
from steroids_tui.project.backups import (
    MANIFEST,
    OLD_CHECKLIST,
    Backup,
    Backups,
    clear_unfinished,
    read_backup,
    read_bytes,
    remove_backup,
)
from steroids_tui.services.locks import all_locks
from steroids_tui.services.plans import import_checklist, read_items
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import read_error

LATEST = "latest"


class Listing(NamedTuple):
    backups: list[Backup]
    warnings: list[str]


class BackupPreview(NamedTuple):
    files: list[str]
    folder: Path
    warnings: list[str]


class Taken(NamedTuple):
    backup: Backup
    # The expired ones that went.
    removed: list[Backup]
    warnings: list[str]


def list_backups(project: Project) -> Listing:
    """Every backup, newest first."""
    backups = project.backups()
    return Listing(backups.all(), backups.warnings)


def preview_backup(project: Project) -> BackupPreview:
    project.require_writable()
    backups = project.backups()
    return BackupPreview(list(backups.sources()), backups.folder, backups.warnings)


def preview_clean(project: Project) -> Listing:
    """The backups that have expired."""
    project.require_writable()
    backups = project.backups()
    return Listing(backups.expired(), backups.warnings)


def create_backup(project: Project, progress: OnProgress = no_progress, reason: str = "on request") -> Taken:
    """Takes a backup, and removes the expired ones."""
    backups = project.backups()
    return project.exclusively(
        lambda: Taken(backups.take(reason, progress), backups.tidy(), backups.warnings), backups.warnings
    )


def clean_backups(project: Project, shown: list[Backup], progress: OnProgress = no_progress) -> list[Backup]:
    """Removes those of `shown` that are still expired, and returns them."""
    backups = project.backups()

    def work() -> list[Backup]:
        clear_unfinished(backups.folder)
        due = [backup for backup in backups.expired() if backup in shown]
        for done, backup in enumerate(due):
            progress(f"Removing {backup.name}", done, len(due))
            remove_backup(backup)
        return due

    return project.exclusively(work)


def find_backup(project: Project, name: str) -> Backup:
    """Finds a backup by its name, as `latest`, or by its folder's path from here or from the root."""
    backups = project.backups()
    if found := backups.latest_good() if name == LATEST else backups.named(name):
        return found
    for path in (Path(os.path.expanduser(name)), project.root / name) if name.strip() else ():
        if os.path.isdir(path):
            try:
                return read_backup(path.resolve())
            except OSError as error:
                raise read_error(path, error) from error
    raise NotFound(f"There is no backup {quoted(name, 200)}.", "`steroids-tui backup list` shows them.")


def differences(present: Snapshot, wanted: Snapshot) -> tuple[str, list[str]]:
    """What going from one to the other does: a summary, and a line for each task, section and dispute."""
    back = [task for key, task in wanted.tasks.items() if key not in present.tasks]
    lost = [task for key, task in present.tasks.items() if key not in wanted.tasks]
    pairs = [(task, wanted.tasks[key]) for key, task in present.tasks.items() if key in wanted.tasks]
    changed = [(now, then) for now, then in pairs if now.revision != then.revision]
    sections, disputes = list(_section_lines(present, wanted)), list(_dispute_lines(present, wanted))
    amounts = (
        ("brings back", len(back), "task"),
        ("removes", len(lost), "task"),
        ("changes", len(changed), "task"),
        ("changes", len(sections), "section"),
        ("changes", len(disputes), "dispute"),
    )
    summary = ", ".join(f"{verb} {counted(count, noun)}" for verb, count, noun in amounts if count)
    return summary, [
        *(f"- {quoted(task.title)} goes" for task in lost),
        *(f"~ {quoted(now.title)}: {_change(now, then)}" for now, then in changed),
        *(f"+ {quoted(task.title)} comes back" for task in back),
        *sections,
        *disputes,
    ]


def _change(now: Task, then: Task) -> str:
    if now.status != then.status:
        return clean_line(f"{now.status} → {then.status}")
    if now.title != then.title:
        return f"renamed to {quoted(then.title)}"
    return (
        "its history is set back"
        if now.version != then.version
        else "its section, spec or description is set back"
    )


def _section_lines(present: Snapshot, wanted: Snapshot) -> Iterator[str]:
    for key, section in {**wanted.sections, **present.sections}.items():
        if key not in wanted.sections:
            yield f"- section {quoted(section.name)} goes"
        elif key not in present.sections:
            yield f"+ section {quoted(section.name)} comes back"
        elif wanted.sections[key].name != section.name:
            yield f"~ section {quoted(section.name)}: renamed to {quoted(wanted.sections[key].name)}"


def _dispute_lines(present: Snapshot, wanted: Snapshot) -> Iterator[str]:
    for key, dispute in {**wanted.disputes, **present.disputes}.items():
        if key not in wanted.disputes:
            yield f"- dispute {quoted(dispute.reason)} goes"
        elif key not in present.disputes:
            yield f"+ dispute {quoted(dispute.reason)} comes back"
        elif wanted.disputes[key].revision != dispute.revision:
            yield f"~ dispute {quoted(dispute.reason)}: set back, and {wanted.disputes[key].status}"


SETTINGS_FILE = "config.yaml"

# By real path. None removes the file.
_Contents = Mapping[Path, bytes | None]


class RestorePreview(NamedTuple):
    backup: Backup
    # Reads on from "Restoring it": "brings back 3 tasks, changes 1 task".
    summary: str
    lines: list[str]
    # The names of the files that would be replaced or removed.
    files: list[str]
    changes_anything: bool
    # The runners whose locks stand in the way, unless forced.
    lock_holders: list[str]
    warnings: list[str]
    # Whether the settings file is left as it is.
    keep_config: bool

    @property
    def effect(self) -> tuple[object, ...]:
        return (self.summary, self.lines, self.lock_holders)


class Restored(NamedTuple):
    # The state from just before; None if there was nothing to change.
    safety_backup: Backup | None
    warnings: list[str]


def require_may_restore(project: Project) -> None:
    project.require_writable()
    refuse_coder(project.assignment, "restore a backup")


def preview_restore(project: Project, backup: Backup, *, keep_config: bool = False) -> RestorePreview:
    """What restoring would change. Raises BrokenFile for a backup that cannot be restored."""
    backups, present = project.backups(), _present(project)
    wanted = backups.check(backup := _read_again(backup))
    files = [path.name for path in _contents(project, backups, backup, wanted, present, keep_config)]
    lines: list[str] = []
    if wanted is None:
        count = _importable(project, backup, present)
        summary = f"imports {counted(count, 'task')} from its {OLD_CHECKLIST}" if count else ""
    elif present is None:
        summary = f"replaces the broken state with {counted(len(wanted.tasks), 'task')}"
    else:
        summary, lines = differences(present, wanted)
    if summary and SETTINGS_FILE in files:
        summary += f", and sets {SETTINGS_FILE} back"
    words = summary or (f"changes only {', '.join(files)}" if files else "changes nothing")
    holders = _lock_holders(project, present) if files else []
    return RestorePreview(
        backup,
        clean_line(words),
        lines,
        files,
        bool(summary or files),
        holders,
        backups.warnings,
        keep_config,
    )


def restore(
    project: Project,
    backup: Backup,
    *,
    shown: RestorePreview | None = None,
    force: bool = False,
    keep_config: bool = False,
    progress: OnProgress = no_progress,
) -> Restored:
    """Checks the backup, backs up the present state, then replaces the files. Raises Locked unless forced.

    If the person agreed to `shown`, a restore that would by now do something else is refused.
    """
    require_may_restore(project)
    backups = project.backups()

    def work() -> tuple[Backup | None, bool]:
        progress("Checking the backup", 0, 3)
        checked = _read_again(backup)
        if shown and preview_restore(project, checked, keep_config=keep_config).effect != shown.effect:
            raise Conflict("The project has changed meanwhile, so nothing was restored.", "Look at it again.")
        wanted, present = backups.check(checked), _present(project)
        project.require_writable(present)
        contents = _contents(project, backups, checked, wanted, present, keep_config)
        imports = wanted is None and _importable(project, checked, present) > 0
        if not (contents or imports):
            return None, False
        if contents and not force:
            require_no_locks(_lock_holders(project, present))
        return project.restore(backups, contents, progress), imports

    safety, imports = project.exclusively(work)
    if imports:
        backups.warnings += import_checklist(project, backup.path / OLD_CHECKLIST).plan.warnings
    return Restored(safety, list(dict.fromkeys(backups.warnings)))


def require_no_locks(holders: list[str]) -> None:
    if holders:
        raise Locked(
            f"Runner {', '.join(holders)} is at work here.", "Stop it, or restore anyway with --force."
        )


def _read_again(backup: Backup) -> Backup:
    try:
        return read_backup(backup.path)
    except OSError as error:
        raise read_error(backup.path, error, "Choose another.") from error


def _present(project: Project) -> Snapshot | None:
    try:
        return project.load()
    except BrokenFile:
        return None


def _importable(project: Project, backup: Backup, present: Snapshot | None) -> int:
    path = backup.path / OLD_CHECKLIST
    if present is None or project.read_only:
        return len(read_items(path))
    return len(import_checklist(project, path, dry_run=True).tasks)


def _lock_holders(project: Project, present: Snapshot | None) -> list[str]:
    locks = (held.lock for held in all_locks(present)) if present else ()
    return sorted({clean_line(lock.runner_id) for lock in locks if lock.is_live(project.clock())})


def _contents(
    project: Project,
    backups: Backups,
    backup: Backup,
    wanted: Snapshot | None,
    present: Snapshot | None,
    keep_config: bool,
) -> _Contents:
    """The files that differ. Destinations never come from the backup, which may be anyone's."""
    support, boundary = backups.support, Boundary(project.root)
    contents: dict[Path, bytes | None] = {}
    if wanted is None:
        return (
            {} if present else {boundary.resolve(name): data for name, data in support.empty_state().items()}
        )
    for name in support.files:
        if keep_config and Path(name).name == SETTINGS_FILE:
            continue
        if Path(name).name in backup.files:
            contents[boundary.resolve(name)] = read_bytes(backup.path / Path(name).name)
        elif name in support.absent_means_empty:
            contents[boundary.resolve(name)] = None
    if checklist := backups.checklist():
        if backup.checklist and backup.checklist[0] == project.config.get("tasks.file"):
            contents[checklist] = read_bytes(backup.path / backup.checklist[1])
        else:
            cause = (
                f"has a broken {MANIFEST}, and so no known copy"
                if backup.is_manifest_broken
                else "has no copy"
            )
            backups.warnings.append(f"The backup {cause} of {checklist.name}; `tasks export` rewrites it.")
    elif backup.checklist:
        name = clean_line(backup.checklist[0])
        backups.warnings.append(
            f"{name} is not linked now, so it stays as it is; `tasks export` rewrites it."
        )
    return {
        path: data
        for path, data in contents.items()
        if data != (read_bytes(path) if os.path.exists(path) else None)
    }
