"""The arguments that choose tasks, and the tasks that they choose."""

from argparse import Namespace
from collections.abc import Iterable

from steroids_tui.cli.commands import Argument
from steroids_tui.cli.converters import whole_number
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.filters import TASK_FILTER, Scope, SortOrder, sort_tasks
from steroids_tui.model.lookup import find_section
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Workflow, normal_status
from steroids_tui.model.text import fold, quoted

ALL = "all"
_DISPUTED = "disputed"


TASK = Argument("task", "its id, the start of its id, its title or a part of its title")
SELECTION_FLAGS = (
    Argument("--status", "statuses with commas between, disputed, or all (default: pending)", "S"),
    Argument("--section", "only this section; '' is the tasks with none", "SECTION"),
    Argument("--search", "plain text in the title or description", "TEXT"),
    Argument("--filter", "the app's filter language; without --status it covers all statuses", "QUERY"),
    Argument(
        "--sort",
        f"one of {', '.join(SortOrder)}",
        "ORDER",
        choices=tuple(order.value for order in SortOrder),
        convert=str.lower,
    ),
    Argument("--limit", "show at most this many", "N", convert=whole_number),
    Argument("--offset", "skip this many first", "N", convert=whole_number),
)


def wanted_statuses(arguments: Namespace, workflow: Workflow) -> list[str]:
    if arguments.status is None:
        return [workflow.initial if arguments.filter is None else ALL]
    return [normal_status(part) for part in arguments.status.split(",") if part.strip()] or [""]


def matching_tasks(arguments: Namespace, workflow: Workflow, scope: Scope) -> list[Task]:
    """Sorted, but not yet cut by `--offset` and `--limit`."""
    snapshot = scope.snapshot
    tasks: Iterable[Task] = snapshot.tasks.values()
    if arguments.section is not None:
        tasks = snapshot.tasks_in(section_id_named(snapshot, arguments.section))
    statuses = wanted_statuses(arguments, workflow)
    _require_known(statuses, workflow, snapshot)
    if ALL not in statuses:
        tasks = [task for task in tasks if task.status in statuses or task.shown_status in statuses]
    if text := fold(arguments.search or ""):
        tasks = [task for task in tasks if text in fold(task.title) or text in fold(task.description)]
    tasks = TASK_FILTER.select(arguments.filter or "", tasks, scope)
    return list(sort_tasks(tasks, SortOrder(arguments.sort or SortOrder.ORDER)))


def section_id_named(snapshot: Snapshot, name: str) -> str | None:
    """An empty name stands for no section."""
    return find_section(snapshot, name).id if name.strip() else None


def _require_known(statuses: Iterable[str], workflow: Workflow, snapshot: Snapshot) -> None:
    """A misspelt status would otherwise look like an empty queue."""
    known = dict.fromkeys(
        [*workflow.stages, *(task.status for task in snapshot.tasks.values()), _DISPUTED, ALL]
    )
    for status in statuses:
        if status not in known:
            raise BadArguments(f"{quoted(status)} is not a status.", f"Choose from {', '.join(known)}.")
