"""`init`: start a project."""

from pathlib import Path

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.terminal import agrees, can_ask, confirm
from steroids_tui.formats.detection import NATIVE_FORMAT
from steroids_tui.model.text import counted
from steroids_tui.services.init import hiding_warning, init_project, preview_init
from steroids_tui.services.plans import find_checklist, import_checklist


def _init(call: Invocation) -> Result:
    given = call.arguments
    for effect in preview_init(call.start, format_name=given.format, read_only=given.read_only):
        if given.yes or given.dry_run:
            call.warn(effect)
        else:
            confirm(f"{effect} Create one?")
    if hiding := hiding_warning(call.start):
        # A script may well mean to nest projects, so it is only told.
        if can_ask() and not (given.yes or given.dry_run):
            confirm(f"{hiding} Create one?")
        else:
            call.warn(hiding)
    created = init_project(call.start, read_only=given.read_only, dry_run=given.dry_run)
    root = call.start.expanduser().resolve()
    summary = f"Created a project in {root}" if created else f"{root} is a project already"
    project = {"name": root.name, "path": str(root), "format": NATIVE_FORMAT.name}
    imported, remarks = offer_checklist(call, root) if created else (0, [])
    if created and can_ask() and not given.dry_run:
        remarks.append("Next: `steroids-tui setup` chooses the agents and a check")
    return call.outcome([summary, *remarks], {"project": project, "imported": imported}, changed=created)


def offer_checklist(call: Invocation, root: Path) -> tuple[int, list[str]]:
    """How many tasks were imported, and what to say of it."""
    if not (found := find_checklist(root)):
        return 0, []
    (path, count), given = found, call.arguments
    finding = f"{path.name} has {counted(count, 'task')}"
    asks = can_ask() and not given.dry_run
    if not (given.yes or (asks and agrees(f"{finding}. Import them, and keep the file in step?"))):
        return 0, [f"{finding}; `steroids-tui tasks import {path.name} --link` takes them in"]
    if not given.dry_run:
        with call.progress() as progress:
            imported = import_checklist(call.open_project(), path, link=True, progress=progress)
        call.note(imported.plan)
        call.warn(*imported.warnings)
    return count, [f"Imported {counted(count, 'task')}, and {path.name} now follows them"]


_SUMMARY = "Start a project in this folder, unless it is one already."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "init --project ~/code/shop", _init),))
