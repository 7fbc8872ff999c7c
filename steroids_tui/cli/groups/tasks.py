"""`tasks`: list, read and change tasks."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from steroids_tui.cli.checklist_commands import CHECKLIST_COMMANDS
from steroids_tui.cli.commands import Argument, Command, Group, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import entry_json, excerpt_json, task_json
from steroids_tui.cli.short_ids import SHORTEST_PREFIX
from steroids_tui.cli.tables import block, heading
from steroids_tui.cli.task_selection import (
    ALL,
    SELECTION_FLAGS,
    TASK,
    matching_tasks,
    section_id_named,
    wanted_statuses,
)
from steroids_tui.cli.task_text import history_lines, spec_lines, task_detail, task_table
from steroids_tui.model.changes import (
    AddSection,
    AddTask,
    Approve,
    Change,
    DeleteTask,
    EditTask,
    MoveTask,
    Reject,
    SetStatus,
    TaskChange,
    new_id,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import find_task, section_named
from steroids_tui.model.plans import Plan, TaskEdit
from steroids_tui.model.queries import Scope
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Revision
from steroids_tui.model.text import counted

# A change that lacks only its task's id and revision.
_TaskStep = Callable[[str, Revision], TaskChange]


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
        return "No tasks yet. Add one with `steroids-tui tasks add TITLE`."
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
    return Result(
        lambda: {
            "task": task_json(task, snapshot, now),
            "spec": excerpt_json(spec) if spec else None,
            "audit": [entry_json(entry) for entry in history],
        },
        lambda screen: chain(
            task_detail(screen, task, snapshot, now),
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


def _add(call: Invocation) -> Result:
    given, task_id = call.arguments, new_id()

    def choose(snapshot: Snapshot) -> list[Change]:
        changes: list[Change] = []
        after = None if given.after is None else find_task(snapshot, given.after)
        section_id = None
        if given.section is None:
            section_id = after.section_id if after and snapshot.section_of(after) else None
        elif given.section.strip() and not (section_id := _existing_section_id(snapshot, given.section)):
            section_id = new_id()
            changes.append(AddSection(given.section, section_id))
        source, description = given.source or "", given.description or ""
        after_id = after.id if after else None
        return [*changes, AddTask(given.title, section_id, source, description, after_id, task_id)]

    plan = call.change(choose)
    data = {"task": task_json(plan.snapshot.tasks[task_id], plan.snapshot, call.project.clock())}
    return call.report(plan, data, call.shown_ids(plan.snapshot.tasks)[task_id])


def _existing_section_id(snapshot: Snapshot, name: str) -> str | None:
    """Stricter than other lookups: "API" is a new section, even beside "API docs"."""
    if section := section_named(snapshot, name):
        return section.id
    prefix = name.strip().lower()
    matches = [key for key in snapshot.sections if key.lower().startswith(prefix)]
    return matches[0] if len(prefix) >= SHORTEST_PREFIX and len(matches) == 1 else None


def _update(call: Invocation) -> Result:
    given = call.arguments
    texts = {"title": given.title, "source_file": given.source, "description": given.description}
    edits_text = any(text is not None for text in texts.values())
    makes_history = given.status is not None or bool((given.notes or "").strip())
    if not (edits_text or makes_history or given.section is not None):
        raise BadArguments(
            "There is nothing to update.",
            "Give --status, --title, --section, --source, --description or --notes.",
        )

    def choose(snapshot: Snapshot) -> list[Change]:
        task = find_task(snapshot, given.task)
        steps: list[_TaskStep] = []
        if edits_text:
            steps.append(partial(EditTask, **texts))
        if makes_history:
            status = task.status if given.status is None else given.status
            steps.append(partial(SetStatus, status=status, notes=given.notes or ""))
        # Last, so that a lock on the section it goes to does not stand in the way of the other edits.
        if given.section is not None:
            steps.append(partial(MoveTask, section_id=section_id_named(snapshot, given.section)))
        changes: list[Change] = []
        for step in steps:
            so_far = call.plan(snapshot, changes).snapshot
            changes.append(step(task.id, so_far.tasks[task.id].revision))
        return changes

    return _report(call, call.change(choose))


def _approve(call: Invocation) -> Result:
    approve = partial(Approve, notes=call.arguments.notes or "")
    return _report(call, call.change(partial(_one_change, call, approve)))


def _reject(call: Invocation) -> Result:
    reject = partial(Reject, notes=call.arguments.notes)
    return _report(call, call.change(partial(_one_change, call, reject)))


def _delete(call: Invocation) -> Result:
    plan = call.change_after_asking(partial(_one_change, call, DeleteTask))
    deleted = next(edit.before for edit in plan.edits if isinstance(edit, TaskEdit) and edit.after is None)
    assert deleted
    return call.report(plan, {"task": task_json(deleted, plan.snapshot, call.project.clock())})


def _one_change(call: Invocation, step: _TaskStep, snapshot: Snapshot) -> list[Change]:
    task = find_task(snapshot, call.arguments.task)
    return [step(task.id, task.revision)]


def _report(call: Invocation, plan: Plan) -> Result:
    change = plan.steps[0].change
    assert isinstance(change, TaskChange)
    task = plan.snapshot.tasks[change.task_id]
    return call.report(plan, {"task": task_json(task, plan.snapshot, call.project.clock())})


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
        Command(
            "add",
            "Add a pending task.",
            'tasks add "Refund an order" --section Checkout --source docs/SPEC.md#refunds',
            _add,
            (
                Argument("title", "what is to be done"),
                Argument("--section", "its section, which is created if it is missing", "SECTION"),
                Argument("--source", "its spec, such as docs/SPEC.md#login", "FILE"),
                Argument("--description", "more than the title says", "TEXT"),
                Argument("--after", "put it after this task, and by default in its section", "TASK"),
            ),
        ),
        Command("show", "Show a task with its spec and its history.", "tasks show refund", _show, (TASK,)),
        Command("audit", "Show a task's history, oldest first.", "tasks audit refund", _audit, (TASK,)),
        Command(
            "update",
            "Change a task. All the edits are made, or none.",
            "tasks update refund --status review --model my-coder",
            _update,
            (
                TASK,
                Argument("--status", "the new status, such as in_progress or review", "S"),
                Argument("--title", "the new title", "TEXT"),
                Argument("--section", "the section to move it to; '' for none", "SECTION"),
                Argument("--source", "the new spec; '' for none", "FILE"),
                Argument("--description", "the new description; '' for none", "TEXT"),
                Argument("--notes", "a note for its history, with or without --status", "TEXT"),
            ),
        ),
        Command(
            "approve",
            "Complete a task that is in review.",
            'tasks approve refund --notes "Matches the spec"',
            _approve,
            (TASK, Argument("--notes", "a note for its history", "TEXT")),
        ),
        Command(
            "reject",
            "Send a task in review, or a completed one, back to the coder.",
            'tasks reject refund --notes "Partial refunds are missing"',
            _reject,
            (TASK, Argument("--notes", "what the coder should change", "TEXT", required=True)),
        ),
        Command("delete", "Delete a task and its history.", "tasks delete refund --yes", _delete, (TASK,)),
        *CHECKLIST_COMMANDS,
    ),
)
