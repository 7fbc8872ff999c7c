"""`tasks import` and `tasks export`. Their code is imported on use, so that `tasks list` does without it."""

import os

from steroids_tui.cli.commands import Argument, Command, Result
from steroids_tui.cli.confirmation import confirm
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json


def _import(call: Invocation) -> Result:
    from steroids_tui.services.plans import import_checklist

    given, path = call.arguments, call.typed_path(call.arguments.file)
    with call.progress() as progress:
        imported = import_checklist(
            call.project, path, link=given.link, dry_run=given.dry_run, progress=progress
        )
    call.note(imported.plan)
    call.warn(*imported.warnings)
    tasks = [task_json(task, imported.plan.snapshot, call.project.clock()) for task in imported.tasks]
    summaries = [imported.summary]
    if given.link:
        summaries.append(f"{given.file} now follows the tasks")
    data = {"tasks": tasks, "imported": len(tasks), "skipped": imported.known, "linked": given.link}
    return call.outcome(summaries, data, changed=bool(tasks or given.link))


def _export(call: Invocation) -> Result:
    from steroids_tui.services.plans import checklist_text, export_checklist

    given = call.arguments
    call.load()
    if given.file is None:
        text = checklist_text(call.project)
        return Result(lambda: {"markdown": text}, lambda screen: text.splitlines())
    path = export_checklist(call.project, call.typed_path(given.file), dry_run=True)
    if not given.dry_run:
        if os.path.exists(path) and not given.yes:
            confirm(f"Replace all of {path}?")
        export_checklist(call.project, path)
    return call.outcome([f"Wrote {path}"], {"path": str(path)}, changed=True)


CHECKLIST_COMMANDS = (
    Command(
        "import",
        "Add the tasks of a Markdown checklist that the project lacks.",
        "tasks import TODO.md --link",
        _import,
        (Argument("file", "the checklist"), Argument("--link", "keep the file in step from now on")),
    ),
    Command(
        "export",
        "Write the tasks as a Markdown checklist.",
        "tasks export TODO.md",
        _export,
        (Argument("file", "where to write it (default: standard output)", optional=True),),
    ),
)
