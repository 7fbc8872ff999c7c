"""`init`: start a project."""

from pathlib import Path

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.terminal import agrees, can_ask, confirm
from steroids_tui.formats.detection import NATIVE_FORMAT, create_project, hidden_by_new_project
from steroids_tui.model.errors import BadArguments, NotPermitted
from steroids_tui.model.text import counted
from steroids_tui.services.plans import find_checklist, import_checklist


def _init(call: Invocation) -> Result:
    if call.arguments.format not in (None, NATIVE_FORMAT.name):
        raise BadArguments(f"Only a {NATIVE_FORMAT.name} project can be created.", "Leave out --format.")
    if call.arguments.read_only:
        raise NotPermitted("A project cannot be created with --read-only.")
    _mind_other_formats(call)
    created = create_project(call.start, dry_run=call.arguments.dry_run)
    root = call.start.expanduser().resolve()
    summary = f"Created a project in {root}" if created else f"{root} is a project already"
    project = {"name": root.name, "path": str(root), "format": NATIVE_FORMAT.name}
    imported, remarks = _offer_checklist(call, root) if created else (0, [])
    return call.outcome([summary, *remarks], {"project": project, "imported": imported}, changed=created)


def _mind_other_formats(call: Invocation) -> None:
    for other in hidden_by_new_project(call.start):
        effect = (
            f"This folder is a {other.title} project, which needs no init. "
            f"A tasks.json beside it is opened in its place, unless you give --format {other.name}."
        )
        if call.arguments.yes or call.arguments.dry_run:
            call.warn(effect)
        else:
            confirm(f"{effect} Create one?")


def _offer_checklist(call: Invocation, root: Path) -> tuple[int, list[str]]:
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
