"""`trust`: allow what a project would run or reach."""

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.terminal import can_ask, confirm
from steroids_tui.model.text import counted
from steroids_tui.services.trust import grant, is_recorded, revoke, waiting_claims


def _trust(call: Invocation) -> Result:
    project, given = call.project, call.arguments
    project.require_writable()
    if given.revoke:
        had_any = is_recorded(project)
        if not given.dry_run:
            revoke(project)
        summary = f"Revoked all trust in {project.root}" if had_any else "Nothing here was trusted"
        return call.outcome([summary], {"trusted": False}, changed=had_any)
    waiting = waiting_claims(project, call.load)
    lines = [line for claim in waiting for line in claim.lines]
    asks = bool(waiting) and can_ask() and not (given.yes or given.dry_run)
    if asks:
        confirm("Allow all this?", lines)
    if (waiting or not is_recorded(project)) and not given.dry_run:
        grant(project, waiting)
        project.refresh_config()
        if behind := waiting_claims(project, call.load):
            call.warn(
                f"That has uncovered {counted(len(behind), 'more thing')}; run `steroids-tui trust` again."
            )
    summary = (
        f"Trusted {counted(len(waiting), 'thing')} in {project.root}"
        if waiting
        else "Nothing waits for trust"
    )
    data = {"trusted": True, "granted": lines}
    return call.outcome([summary], data, changed=bool(waiting), lines=lambda screen: () if asks else lines)


_SUMMARY = "Allow this project's hooks, agent settings and paths that lead out of it."
_REVOKE = Argument("--revoke", "take back all trust in this project")

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "trust --dry-run", _trust, (_REVOKE,)),))
