"""`purge`: remove completed tasks, orphaned ids and old runner logs."""

from functools import partial

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import block
from steroids_tui.cli.terminal import Screen, confirm
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import section_id_named
from steroids_tui.model.text import clean_line
from steroids_tui.services.purge import (
    Purged,
    PurgePreview,
    PurgeScope,
    parse_age,
    preview_purge,
    purge,
    purge_options,
    require_may_purge,
)


def _purge(scope: PurgeScope, call: Invocation) -> Result:
    project, given = call.project, vars(call.arguments)  # Not every purge has every flag.
    if given.get("backup") and given.get("no_backup"):
        raise BadArguments("--backup and --no-backup cannot go together.")
    if given["older_than"] is not None:
        scope = scope._replace(older_than=parse_age(given["older_than"]))
    snapshot = call.load()
    require_may_purge(project, snapshot)
    if given.get("section") is not None:
        scope = scope._replace(section_ids=(section_id_named(snapshot, given["section"]),))
    options = purge_options(
        project,
        archive=call.typed_path(given["archive"]) if given.get("archive") is not None else None,
        backup=True if given.get("backup") else False if given.get("no_backup") else None,
        keep_audit=bool(given.get("keep_audit")),
    )
    shown = preview_purge(project, scope)
    archive, backup, _ = options.for_preview(shown)
    if given["dry_run"] or shown.is_empty:
        remarks = ["A backup is taken first"] if backup else []
        if archive:
            remarks.append(f"They are added to {archive}")
        return _report(call, Purged(shown, None, None, []), remarks)
    if not given["yes"]:
        confirm(
            f"Purge {shown.amounts}, {'after' if backup else 'without'} a backup?",
            _lines(call, shown, Screen()),
        )
    with call.progress() as progress:
        purged = purge(project, shown, options, progress)
    call.warn(*purged.warnings)
    remarks = [f"The backup is {purged.backup.path}"] if purged.backup else []
    if purged.archive:
        remarks.append(f"The archive is {purged.archive}")
    return _report(call, purged, remarks)


def _report(call: Invocation, purged: Purged, remarks: list[str]) -> Result:
    done, now = purged.done, call.project.clock()
    data = {
        "tasks": [task_json(task, done.snapshot, now) for task in done.tasks],
        "kept": [{"id": task.id, "title": task.title, "reason": reason} for task, reason in done.kept],
        "orphans": [{"kind": orphan.kind, "id": orphan.id} for orphan in done.orphans],
        "logs": [str(path) for path in done.logs],
        "backup": str(purged.backup.path) if purged.backup else None,
        "archive": str(purged.archive) if purged.archive else None,
    }
    summary = "There is nothing to purge" if done.is_empty else f"Purged {done.amounts}"
    return call.outcome(
        [summary, *remarks],
        data,
        changed=not done.is_empty,
        lines=lambda screen: () if call.arguments.quiet else _lines(call, done, screen),
    )


def _lines(call: Invocation, preview: PurgePreview, screen: Screen) -> list[str]:
    def listed(texts: list[str]) -> list[str]:
        return [f"  {clean_line(text)}" for text in call.abridged(texts)]

    going = [
        *(task.title for task in preview.tasks),
        *(one.description for one in preview.orphans),
        *map(str, preview.logs),
    ]
    staying = [f"{task.title}: {reason}" for task, reason in preview.kept]
    lines = [*block(screen, "Goes", listed(going)), *block(screen, "Stays", listed(staying))]
    return lines[1:]  # A block begins with an empty line.


_AGE = Argument(
    "--older-than", "spare what is younger, such as 30d or 3mo (default: the retention settings)", "D"
)
_BACKUP = (
    Argument("--backup", "take a backup first, whatever the settings say"),
    Argument("--no-backup", "take no backup"),
)
_TASKS = (
    _AGE,
    Argument("--section", "only this section's tasks; '' is the tasks with none", "SECTION"),
    Argument("--archive", "first add the tasks to this Markdown file", "FILE"),
    Argument("--keep-audit", "keep their history, in the purged list of tasks.json"),
    *_BACKUP,
)

GROUP = Group(
    "Remove completed tasks, orphaned ids and old runner logs.",
    (
        Command(
            "tasks",
            "Remove completed tasks. One that is locked or has an open dispute stays.",
            "purge tasks --older-than 30d --archive ARCHIVE.md",
            partial(_purge, PurgeScope()),
            _TASKS,
        ),
        Command(
            "ids",
            "Remove disputes whose task is gone, and references to nothing.",
            "purge ids --orphaned --dry-run",
            partial(_purge, PurgeScope(tasks=False, ids=True)),
            (Argument("--orphaned", "the only ids that are ever purged; it may be left out"), _AGE, *_BACKUP),
        ),
        Command(
            "logs",
            "Remove old runner logs, transcripts and output of checks.",
            "purge logs --older-than 2w",
            partial(_purge, PurgeScope(tasks=False, logs=True)),
            (_AGE,),
        ),
        Command(
            "all",
            "Purge tasks, ids and logs.",
            "purge all --yes",
            partial(_purge, PurgeScope(ids=True, logs=True)),
            _TASKS,
        ),
    ),
)
