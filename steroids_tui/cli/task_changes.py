"""The `tasks` commands that change a task."""

from collections.abc import Callable
from functools import partial

from steroids_tui.cli.commands import Argument, Command, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json
from steroids_tui.cli.short_ids import SHORTEST_PREFIX
from steroids_tui.cli.task_selection import TASK, section_id_named
from steroids_tui.model.changes import (
    AddNote,
    AddSection,
    AddTask,
    Approve,
    Assign,
    Change,
    DeleteTask,
    EditTask,
    MoveTask,
    Reject,
    ResetRejections,
    RestartTask,
    SetBlockedReason,
    SetStatus,
    Skip,
    StopTask,
    TaskChange,
    new_id,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import find_task, section_named
from steroids_tui.model.plans import Plan, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Revision

# A change that lacks only its task's id and revision.
_TaskStep = Callable[[str, Revision], TaskChange]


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
    others = (given.section, given.assignee, given.blocked_reason)
    if not (edits_text or makes_history or given.reset_rejections or any(one is not None for one in others)):
        raise BadArguments(
            "There is nothing to update.",
            "Give --status, --title or another flag that `steroids-tui tasks update --help` lists.",
        )

    def choose(snapshot: Snapshot) -> list[Change]:
        task = find_task(snapshot, given.task)
        steps: list[_TaskStep] = []
        if edits_text:
            steps.append(partial(EditTask, **texts))
        if given.assignee is not None:
            steps.append(partial(Assign, assignee=given.assignee))
        if given.blocked_reason is not None:
            steps.append(partial(SetBlockedReason, reason=given.blocked_reason))
        if given.reset_rejections:
            steps.append(partial(ResetRejections, notes=given.notes or ""))
        if given.status is not None or (makes_history and not given.reset_rejections):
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
    return _take_step(partial(Approve, notes=call.arguments.notes or ""), call)


def _reject(call: Invocation) -> Result:
    return _take_step(partial(Reject, notes=call.arguments.notes), call)


def _skip(call: Invocation) -> Result:
    return _take_step(partial(Skip, notes=call.arguments.notes or "", partly=call.arguments.partial), call)


def _note(call: Invocation) -> Result:
    given = call.arguments
    plan = call.change(lambda snapshot: [AddNote(find_task(snapshot, given.task).id, given.text)])
    return _report(call, plan)


def _take_step(step: _TaskStep, call: Invocation) -> Result:
    return _report(call, call.change(partial(_one_change, call, step)))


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
    assert isinstance(change, TaskChange | AddNote) and change.task_id is not None
    task = plan.snapshot.tasks[change.task_id]
    return call.report(plan, {"task": task_json(task, plan.snapshot, call.project.clock())})


CHANGE_COMMANDS = (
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
            Argument("--reset-rejections", "start its count of rejections again (steroids-cli)"),
            Argument("--assignee", "the agent to give it to; '' for none (Ralph team)", "NAME"),
            Argument("--blocked-reason", "why it is blocked; '' for none (Ralph team)", "TEXT"),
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
    Command(
        "skip",
        "Pass over a task that agents cannot do (steroids-cli).",
        'tasks skip refund --notes "Needs the bank\'s keys"',
        _skip,
        (TASK, Argument("--notes", "why", "TEXT"), Argument("--partial", "some of it is done")),
    ),
    Command(
        "note",
        "Leave a note that the agents will read (steroids-cli, Ralph team).",
        'tasks note refund "Use the existing ledger"',
        _note,
        (TASK, Argument("text", "the note")),
    ),
    Command(
        "restart",
        "Have Rover run a task again.",
        "tasks restart 3 --yes",
        partial(_take_step, RestartTask),
        (TASK,),
    ),
    Command(
        "stop",
        "Have Rover stop a task, which erases its iterations.",
        "tasks stop 3 --yes",
        partial(_take_step, StopTask),
        (TASK,),
    ),
)
