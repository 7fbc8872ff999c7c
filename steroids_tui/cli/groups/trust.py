"""`trust`: allow what a project would run or reach."""

from steroids_tui.cli.commands import Argument, Command, Group, Result
from steroids_tui.cli.confirmation import can_ask, confirm
from steroids_tui.cli.invocation import Invocation
from steroids_tui.model.errors import BrokenFile, OutsideProject
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted
from steroids_tui.system.grants import grants_stamp


def _trust(call: Invocation) -> Result:
    project, given = call.project, call.arguments
    project.require_writable()
    if given.revoke:
        had_any = grants_stamp(project.root) is not None
        if not given.dry_run:
            project.revoke()
        summary = f"Revoked all trust in {project.root}" if had_any else "Nothing here was trusted"
        return call.outcome([summary], {"trusted": False}, changed=had_any)
    waiting = project.trust.waiting(_snapshot(call))
    lines = [line for claim in waiting for line in claim.lines]
    asks = bool(waiting) and can_ask() and not (given.yes or given.dry_run)
    if asks:
        confirm("Allow all this?", lines)
    # With nothing to allow, the folder is still recorded: `runners wakeup --all` goes by that.
    if (waiting or grants_stamp(project.root) is None) and not given.dry_run:
        project.grant(waiting)
        project.refresh_config()
        if behind := project.trust.waiting(_snapshot(call)):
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


def _snapshot(call: Invocation) -> Snapshot | None:
    """The tasks may lie behind the very link that waits for trust."""
    try:
        return call.load()
    except (BrokenFile, OutsideProject):
        return None


_SUMMARY = "Allow this project's hooks, agent settings and paths that lead out of it."
_REVOKE = Argument("--revoke", "take back all trust in this project")

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "trust --dry-run", _trust, (_REVOKE,)),))
