"""`tasks`: list, read and change tasks."""

from itertools import chain

from steroids_tui.cli.checklist_commands import CHECKLIST_COMMANDS
from steroids_tui.cli.commands import Command, Group, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import details_json, entry_json, excerpt_json, task_json
from steroids_tui.cli.tables import block, heading
from steroids_tui.cli.task_changes import CHANGE_COMMANDS
from steroids_tui.cli.task_selection import ALL, SELECTION_FLAGS, TASK, matching_tasks, wanted_statuses
from steroids_tui.cli.task_text import history_lines, spec_lines, task_detail, task_table
from steroids_tui.model.changes import AddTask
from steroids_tui.model.filters import Scope
from steroids_tui.model.lookup import find_task
from steroids_tui.model.text import counted


def _list(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    matches = matching_tasks(call.arguments, call.project.workflow, Scope(snapshot, now))
    page = matches[call.arguments.offset :][: call.arguments.limit]
    return Result(
        lambda: {"tasks": [task_json(task, snapshot, now) for task in page], "total": len(matches)},
        lambda screen: task_table(screen, page, snapshot, call.shown_ids(snapshot.tasks), now),
        _list_remark(call, shown=len(page), matching=len(matches), total=len(snapshot.tasks)),
    )


def _list_remark(call: Invocation, *, shown: int, matching: int, total: int) -> str:
    if not total:
        advice = " Add one with `steroids-tui tasks add TITLE`." if call.project.can(AddTask) else ""
        return f"No tasks yet.{advice}"
    if shown < matching:
        return f"{shown:,} of {counted(matching, 'matching task')}."
    if shown == total:
        return f"{counted(total, 'task')}."
    count = f"{shown:,} of {counted(total, 'task')}"
    statuses = wanted_statuses(call.arguments, call.project.workflow)
    if call.arguments.status is None and ALL not in statuses:
        return f"{count}: only {statuses[0]} ones are listed without --status all."
    return f"{count}."


def _show(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    task = find_task(snapshot, call.arguments.task)
    history = call.project.history(task)
    spec = call.project.document(task.source_file) if task.source_file else None
    details, waiting = call.project.details(task, snapshot), call.project.why_waiting(task, snapshot)
    return Result(
        lambda: {
            "task": task_json(task, snapshot, now),
            "waiting": waiting or None,
            "details": details_json(details),
            "spec": excerpt_json(spec) if spec else None,
            "audit": [entry_json(entry) for entry in history],
        },
        lambda screen: chain(
            task_detail(screen, task, snapshot, now, details, waiting),
            block(screen, "Spec", spec_lines(screen, spec) if spec else ()),
            block(screen, "History", history_lines(screen, history, now)),
        ),
    )


def _audit(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    task = find_task(snapshot, call.arguments.task)
    history = call.project.history(task)
    return Result(
        lambda: {"task": task_json(task, snapshot, now), "audit": [entry_json(entry) for entry in history]},
        lambda screen: [heading(screen, task.title), *history_lines(screen, history, now)],
        "" if history else "No history yet.",
    )


GROUP = Group(
    "List, read and change tasks.",
    (
        Command(
            "list",
            "List tasks: the pending ones, unless told otherwise. The default.",
            "tasks list --status review,in_progress --sort age",
            _list,
            SELECTION_FLAGS,
        ),
        Command("show", "Show a task with its spec and its history.", "tasks show refund", _show, (TASK,)),
        Command("audit", "Show a task's history, oldest first.", "tasks audit refund", _audit, (TASK,)),
        *CHANGE_COMMANDS,
        *CHECKLIST_COMMANDS,
    ),
)
