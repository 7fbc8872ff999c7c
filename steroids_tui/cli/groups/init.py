"""`init`: start a project."""

from steroids_tui.cli.commands import Command, Group, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.formats.detection import create_project
from steroids_tui.formats.steroids_json.storage import SteroidsJson
from steroids_tui.model.errors import BadArguments, NotPermitted


def _init(call: Invocation) -> Result:
    if call.arguments.format not in (None, SteroidsJson.name):
        raise BadArguments(f"Only a {SteroidsJson.name} project can be created.", "Leave out --format.")
    if call.arguments.read_only:
        raise NotPermitted("A project cannot be created with --read-only.")
    created = create_project(call.start, dry_run=call.arguments.dry_run)
    root = call.start.expanduser().resolve()
    summary = f"Created a project in {root}" if created else f"{root} is a project already"
    project = {"name": root.name, "path": str(root), "format": SteroidsJson.name}
    return call.outcome([summary], {"project": project}, changed=created)


_SUMMARY = "Start a project in this folder, unless it is one already."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "init --project ~/code/shop", _init),))
