"""Carrying out a purge. The backup and the archive are on disk before anything is removed."""

import os
from pathlib import Path
from typing import NamedTuple

from steroids_tui.backups.shelf import Backup
from steroids_tui.checklist.following import follow
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.project import Project
from steroids_tui.upkeep.archive import append_archive, archive_text
from steroids_tui.upkeep.destinations import require_own_file
from steroids_tui.upkeep.purge_preview import Kept, PurgePreview, preview_purge

_STEPS = 4


class Purged(NamedTuple):
    # What really went. Whatever moved after the preview is among its `kept`.
    done: PurgePreview
    backup: Backup | None
    archive: Path | None
    warnings: list[str]


def purge(
    project: Project,
    shown: PurgePreview,
    *,
    archive: Path | None = None,
    backup: bool | None = None,
    keep_audit: bool = False,
    progress: OnProgress = no_progress,
) -> Purged:
    """Removes what `shown` lists and still may go, and nothing else. `backup=None` follows the settings.

    A relative `archive` starts at the project's root.
    """
    project.require_writable(shown.snapshot)
    archive = archive and require_own_file(project, archive, may_be_checklist=False)
    backups = project.backups()

    def work() -> Purged:
        progress("Checking what goes", 0, _STEPS)
        due = _still_due(shown, preview_purge(project, shown.scope))
        project.require_writable(due.snapshot)
        if not (due.tasks or due.orphans):
            return Purged(due, None, None, [])
        taken, now = None, project.clock()
        if due.backs_up if backup is None else backup:
            progress("Backing up", 1, _STEPS)
            taken = backups.take("before a purge")
        if archive and due.tasks:
            progress("Writing the archive", 2, _STEPS)
            append_archive(
                archive, archive_text(due.tasks, due.snapshot, project.history, project.workflow, now)
            )
        progress("Removing", 3, _STEPS)
        backups.keeper.remove(due.tasks, due.orphans, trails_at=now if keep_audit else None)
        warnings = _tidy_after(project, due)
        if taken:
            backups.tidy()
            warnings += backups.warnings
        return Purged(due, taken, archive if due.tasks else None, warnings)

    purged = backups.keeper.exclusively(work)
    return _remove_logs(purged)


def _still_due(shown: PurgePreview, now: PurgePreview) -> PurgePreview:
    seen = {task.id: task.revision for task in shown.tasks}
    tasks = [task for task in now.tasks if seen.get(task.id) == task.revision]
    settled = {task.id for task in tasks} | {one.task.id for one in now.kept}
    moved = [
        Kept(now.snapshot.tasks[key], "changed meanwhile")
        for key in seen
        if key in now.snapshot.tasks and key not in settled
    ]
    # What points to a task that stays after all is no orphan.
    staying = {task.id for task in now.tasks} - {task.id for task in tasks}
    needed = staying | {one.id for one in now.snapshot.disputes.values() if one.task_id in staying}
    seen_orphans, seen_logs = set(shown.orphans), set(shown.logs)
    return now._replace(
        tasks=tasks,
        kept=[*now.kept, *moved],
        orphans=[one for one in now.orphans if one in seen_orphans and one.id not in needed],
        logs=[path for path in now.logs if path in seen_logs],
    )


def _tidy_after(project: Project, due: PurgePreview) -> list[str]:
    """The purge is done by now, so nothing here may make it look failed."""
    try:
        snapshot = project.load()
        removals = [(task, None) for task in due.tasks]
        warnings = (
            follow(project.trust, project.workflow, due.snapshot, snapshot, removals) if removals else []
        )
    except SteroidsError as error:
        return [f"The purge is done, but the checklist does not show it. {error.message}"]
    try:
        if any(one.kind == "dispute" for one in due.orphans):
            project.keeper().refresh_reports(snapshot)
    except SteroidsError as error:
        warnings.append(f"The purge is done, but the dispute log does not show it. {error.message}")
    return warnings


def _remove_logs(purged: Purged) -> Purged:
    for path in purged.done.logs:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            purged.warnings.append(f"Cannot remove {path}: {str(error.strerror).lower()}.")
    gone = [path for path in purged.done.logs if not os.path.lexists(path)]
    return purged._replace(done=purged.done._replace(logs=gone))
