"""`worktrees`: see and remove the worktrees of tasks."""

from collections.abc import Sequence

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Style
from steroids_tui.model.text import counted
from steroids_tui.services.work import WorktreeEntry, clean_worktrees, list_worktrees

_COLUMNS = (
    Column("BRANCH"),
    Column("STATE"),
    Column("BEHIND"),
    Column("TASK", shrinks=True),
    Column("PATH", shrinks=True),
)


def _list(call: Invocation) -> Result:
    entries = list_worktrees(call.project, call.load())
    unneeded = sum(not entry.is_needed for entry in entries)
    advice = f" `steroids-tui worktrees clean` removes {unneeded:,}." if unneeded else ""
    return Result(
        lambda: {"worktrees": list(map(_json, entries))},
        lambda screen: table(screen, _COLUMNS, map(_row, entries)),
        f"{counted(len(entries), 'worktree')}.{advice}" if entries else "No worktrees.",
    )


def _clean(call: Invocation) -> Result:
    removed, warnings = clean_worktrees(call.project, dry_run=call.arguments.dry_run)
    call.warn(*warnings)
    summaries = [f"Removed the worktree of {entry.branch}" for entry in removed] or [
        "No worktree can be removed"
    ]
    return call.outcome(summaries, {"removed": list(map(_json, removed))}, changed=bool(removed))


def _json(entry: WorktreeEntry) -> Json:
    return {
        "branch": entry.branch,
        "path": entry.path and str(entry.path),
        "state": entry.state,
        "behind": entry.behind,
        "taskId": entry.task.id if entry.task else None,
        "taskTitle": entry.task.title if entry.task else None,
    }


def _row(entry: WorktreeEntry) -> Sequence[Cell]:
    return (
        Cell(entry.branch),
        Cell(entry.state, Style.PLAIN if entry.is_needed else Style.YELLOW),
        Cell(str(entry.behind or "")),
        Cell(entry.task.title if entry.task else ""),
        Cell(str(entry.path or ""), Style.DIM),
    )


GROUP = Group(
    "See and remove the worktrees of tasks.",
    (
        Command(
            "list", "List the project's worktrees, with their tasks. The default.", "worktrees list", _list
        ),
        Command(
            "clean",
            "Remove the worktrees that no task needs. What is not merged stays in git.",
            "worktrees clean --dry-run",
            _clean,
        ),
    ),
)
