"""`backup`: copy the project's state, and go back to a copy."""

from collections.abc import Sequence

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Style, confirm
from steroids_tui.model.text import counted
from steroids_tui.project.backups import Backup
from steroids_tui.services.backups import (
    clean_backups,
    create_backup,
    find_backup,
    list_backups,
    preview_backup,
    preview_clean,
    preview_restore,
    require_may_restore,
    require_no_locks,
    restore,
)

_COLUMNS = (Column("NAME"), Column("TAKEN"), Column("WHY", shrinks=True), Column("FILES", shrinks=True))


def _create(call: Invocation) -> Result:
    if call.arguments.dry_run:
        files, folder, warnings = preview_backup(call.project)
        summary = f"Backed up {', '.join(files)} in {folder}"
        call.warn(*warnings)
        return call.outcome([summary], {"backup": None, "removed": []}, changed=True)
    with call.progress() as progress:
        backup, removed, warnings = create_backup(call.project, progress)
    call.warn(*warnings)
    summaries = [f"Backed up to {backup.path}"]
    if removed:
        summaries.append(f"Removed {counted(len(removed), 'expired backup')}")
    return call.outcome(
        summaries, {"backup": _json(backup), "removed": list(map(_json, removed))}, changed=True
    )


def _list(call: Invocation) -> Result:
    (found, warnings), now = list_backups(call.project), call.project.clock()
    call.warn(*warnings)

    def row(backup: Backup) -> Sequence[Cell]:
        files = Cell(", ".join(backup.files), Style.DIM)
        return Cell(backup.name), Cell(backup.age(now)), Cell(backup.reason), files

    return Result(
        lambda: {"backups": list(map(_json, found))},
        lambda screen: table(screen, _COLUMNS, map(row, found)),
        f"{counted(len(found), 'backup')}."
        if found
        else "No backups yet. Take one with `steroids-tui backup create`.",
    )


def _restore(call: Invocation) -> Result:
    project, given = call.project, call.arguments
    require_may_restore(project)
    backup = find_backup(project, given.path)
    shown, safety = preview_restore(project, backup, keep_config=given.keep_config), None
    lines = call.abridged(shown.lines)
    call.warn(*shown.warnings)
    if not given.force:
        require_no_locks(shown.lock_holders)
    if shown.changes_anything and not given.dry_run:
        if not given.yes:
            confirm(f"Restoring {backup.name} {shown.summary}. Go ahead?", lines)
        with call.progress() as progress:
            safety, warnings = restore(
                project,
                backup,
                shown=None if given.yes else shown,
                force=given.force,
                keep_config=given.keep_config,
                progress=progress,
            )
        call.warn(*warnings)
    summaries = [f"Restored {backup.name}, which {shown.summary}"]
    if safety:
        summaries.append(f"The state from before is in {safety.path}")
    data = {
        "backup": _json(backup),
        "safetyBackup": safety and _json(safety),
        "files": shown.files,
        "changes": shown.lines,
    }
    return call.outcome(
        summaries, data, changed=shown.changes_anything, lines=lambda screen: lines if given.dry_run else ()
    )


def _clean(call: Invocation) -> Result:
    (due, warnings), given = preview_clean(call.project), call.arguments
    call.warn(*warnings)
    if due and not given.dry_run:
        if not given.yes:
            confirm(f"Remove {counted(len(due), 'expired backup')}?")
        with call.progress() as progress:
            due = clean_backups(call.project, due, progress)
    summaries = [f"Removed {backup.name}" for backup in due] or ["No backup has expired"]
    return call.outcome(summaries, {"removed": list(map(_json, due))}, changed=bool(due))


def _json(backup: Backup) -> Json:
    return {
        "name": backup.name,
        "path": str(backup.path),
        "createdAt": time_json(backup.time),
        "reason": backup.reason or None,
        "files": backup.files,
    }


GROUP = Group(
    "Copy the project's state, and go back to a copy.",
    (
        Command("list", "List the backups, newest first. The default.", "backup list", _list),
        Command("create", "Take a backup, and remove the expired ones.", "backup create", _create),
        Command(
            "restore",
            "Go back to a backup. The present state is backed up first.",
            "backup restore latest --dry-run",
            _restore,
            (
                Argument("path", "its name or its folder, or latest for the newest good one"),
                Argument("--keep-config", "leave config.yaml as it is"),
            ),
        ),
        Command(
            "clean",
            "Remove the backups that are older than backup.retentionDays.",
            "backup clean --yes",
            _clean,
        ),
    ),
)
