"""`init`: start a project."""

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.groups.plans import NO_OFFER, offer_plans
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.terminal import can_ask, confirm
from steroids_tui.formats.detection import NATIVE_FORMAT
from steroids_tui.services.init import hiding_warning, init_project, preview_init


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
    offered, remarks = offer_plans(call, root) if created else (NO_OFFER, [])
    if created and can_ask() and not given.dry_run:
        remarks.append("Next: `steroids-tui setup` chooses the agents and a check")
    return call.outcome([summary, *remarks], {"project": project, **offered}, changed=created)


_SUMMARY = "Start a project in this folder, unless it is one already."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "init --project ~/code/shop", _init),))
