"""`tasks`: list, read and change tasks."""

from contextlib import suppress
from functools import partial
from itertools import chain

from steroids_tui.cli.arguments import TASK, Argument, whole_number
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.groups.plans import PLAN_COMMANDS
from steroids_tui.cli.groups.task_calls import CALL_COMMANDS
from steroids_tui.cli.groups.task_diff import DIFF_COMMAND
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import details_json, entry_json, excerpt_json, task_json
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import block, heading
from steroids_tui.cli.task_text import history_lines, spec_lines, task_detail, task_table
from steroids_tui.model.changes import (
    AddTask,
    Approve,
    PushTask,
    RebaseTask,
    RestartTask,
    Skip,
    StopTask,
)
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.fields import (
    DEPENDS_ON,
    EDITABLE_FIELDS,
    HOLD,
    PRIORITY,
    TASK_FIELDS,
    TITLE,
    Hold,
    Priority,
    TaskField,
)
from steroids_tui.model.filters import SortOrder
from steroids_tui.model.lookup import find_task
from steroids_tui.model.text import counted
from steroids_tui.services import tasks
from steroids_tui.services.backlog import next_task
from steroids_tui.services.spec_links import typed_link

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


def _add(call: Invocation) -> Result:
    given = call.arguments
    result = tasks.add_task(
        call.operation, _values(call), section=given.section, after=given.after, planning=_planning(call)
    )
    return _report(call, result, call.shown_ids(result.plan.snapshot.tasks)[result.task.id])


def _update(call: Invocation) -> Result:
    given = call.arguments
    result = tasks.update_task(
        call.operation,
        given.task,
        _values(call),
        status=given.status,
        section=given.section,
        notes=given.notes or "",
        reset_rejections=given.reset_rejections,
        planning=_planning(call),
    )
    return _report(call, result)


def _values(call: Invocation) -> dict[str, str]:
    """The task's fields that the line gives."""
    typed = {one.name: vars(call.arguments).get(one.flag[2:].replace("-", "_")) for one in TASK_FIELDS}
    values = {name: text for name, text in typed.items() if text is not None}
    if "source_file" in values:
        values["source_file"], warnings = typed_link(call.project, values["source_file"])
        call.warn(*warnings)
    return values


def _planning(call: Invocation) -> tasks.Planning:
    given = call.arguments
    priority = Priority(given.priority) if given.priority else None
    return tasks.Planning(priority, given.depends_on or (), vars(given).get("no_depends_on") or ())


def _hold(call: Invocation) -> Result:
    return _report(
        call, tasks.set_hold(call.operation, call.arguments.task, Hold(call.arguments.reason or ""))
    )


def _unhold(call: Invocation) -> Result:
    return _report(call, tasks.set_hold(call.operation, call.arguments.task, None))


def _approve(call: Invocation) -> Result:
    given = call.arguments
    if given.commit is None:
        return _take_step(partial(Approve, notes=given.notes or ""), call)
    from steroids_tui.services import review  # Most commands need no git.

    return _report(call, review.approve_commit(call.operation, given.task, given.commit, given.notes or ""))


def _reject(call: Invocation) -> Result:
    from steroids_tui.services import review

    return _report(call, review.reject(call.operation, call.arguments.task, call.arguments.notes))


def _skip(call: Invocation) -> Result:
    return _take_step(partial(Skip, notes=call.arguments.notes or "", partly=call.arguments.partial), call)


def _push(call: Invocation) -> Result:
    return _take_step(partial(PushTask, message=call.arguments.message or ""), call)


def _take_step(step: tasks.TaskStep, call: Invocation) -> Result:
    return _report(call, tasks.change_task(call.operation, call.arguments.task, step))


def _restart(call: Invocation) -> Result:
    return _report(
        call, tasks.change_task(call.operation, call.arguments.task, RestartTask, is_destructive=True)
    )


def _delete(call: Invocation) -> Result:
    return _report(call, tasks.delete_task(call.operation, call.arguments.task))


def _on_its_work(name: str, call: Invocation) -> Result:
    from steroids_tui.services import work  # Most commands need no git.

    use_case = {"merge": work.merge, "discard": work.discard, "revert": work.revert}[name]
    return _report(call, use_case(call.operation, call.arguments.task))


def _report(call: Invocation, result: tasks.TaskResult, new_id: str = "") -> Result:
    plan, task = result
    return call.report(plan, {"task": task_json(task, plan.snapshot, call.project.clock())}, new_id)


def _field_flag(field: TaskField, *, clears: bool) -> Argument:
    remark = "; '' for none" if clears and not field.is_required else ""
    return Argument(field.flag, field.meaning + remark, field.metavar)


_PLANNING_FLAGS = (
    _field_flag(PRIORITY, clears=False)._replace(
        choices=tuple(one.value for one in Priority), convert=str.lower
    ),
    _field_flag(DEPENDS_ON, clears=False)._replace(repeats=True),
)
CHANGE_COMMANDS = (
    Command(
        "add",
        "Add a pending task.",
        'tasks add "Refund an order" --section Checkout --source docs/SPEC.md#refunds',
        _add,
        (
            Argument(TITLE.name, TITLE.meaning),
            Argument("--section", "its section, which is created if it is missing", "SECTION"),
            *(_field_flag(one, clears=False) for one in EDITABLE_FIELDS if one is not TITLE),
            Argument("--after", "put it after this task, and by default in its section", "TASK"),
            *_PLANNING_FLAGS,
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
            *(_field_flag(one, clears=True) for one in TASK_FIELDS),
            Argument(
                "--section", "the section to move it to, created if none matches; '' for none", "SECTION"
            ),
            Argument("--notes", "a note for its history, with or without --status", "TEXT"),
            Argument("--reset-rejections", "start its count of rejections again (steroids-cli)"),
            *_PLANNING_FLAGS,
            Argument("--no-depends-on", "a task that it need no longer wait for", "TASK", repeats=True),
        ),
    ),
    Command(
        "hold",
        "Park a task, so that runners pass over it.",
        'tasks hold refund --reason "Needs the bank\'s keys"',
        _hold,
        (TASK, _field_flag(HOLD, clears=False)),
    ),
    Command("unhold", "Let runners take a task again.", "tasks unhold refund", _unhold, (TASK,)),
    Command(
        "approve",
        "Complete a task that is in review. One with a branch is merged first.",
        'tasks approve refund --notes "Matches the spec"',
        _approve,
        (
            TASK,
            Argument("--notes", "a note for its history", "TEXT"),
            Argument("--commit", "the commit that you read; refused if there is a newer one", "ID"),
        ),
    ),
    Command(
        "reject",
        "Send a task in review, or a completed one, back to the coder.",
        'tasks reject refund --notes "Partial refunds are missing"',
        _reject,
        (TASK, Argument("--notes", "what the coder should change", "TEXT", required=True)),
    ),
    Command(
        "merge",
        "Try again to merge a task that is approved, but not merged.",
        "tasks merge refund",
        partial(_on_its_work, "merge"),
        (TASK,),
    ),
    Command(
        "discard",
        "Drop a task's unmerged work, and make it pending. Git keeps a copy.",
        "tasks discard refund --yes",
        partial(_on_its_work, "discard"),
        (TASK,),
    ),
    Command(
        "revert",
        "Take a merged task out with a new commit, and reopen it.",
        "tasks revert refund --yes",
        partial(_on_its_work, "revert"),
        (TASK,),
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
        "reset",
        "Make a task pending and delete its calls, so that it is coded again (steroids-cli).",
        "tasks reset refund --yes",
        _restart,
        (TASK,),
    ),
    Command(
        "restart",
        "Have Rover run a task again.",
        "tasks restart 3 --yes",
        _restart,
        (TASK,),
    ),
    Command(
        "stop",
        "Have Rover stop a task, which erases its iterations.",
        "tasks stop 3 --yes",
        partial(_take_step, StopTask),
        (TASK,),
    ),
    Command(
        "push",
        "Have Rover commit a task's worktree and push its branch.",
        'tasks push 3 --message "Export the log" --yes',
        _push,
        (TASK, Argument("--message", "for the commit (default: the task's number and title)", "TEXT")),
    ),
    Command(
        "rebase",
        "Have Rover rebase a task onto the checked-out branch.",
        "tasks rebase 3 --yes",
        partial(_take_step, RebaseTask),
        (TASK,),
    ),
)


def _list(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    given = call.arguments
    query = tasks.TaskQuery(given.status, given.section, given.search, given.filter, given.sort)
    matches = tasks.list_tasks(call.project, snapshot, query)
    page = matches[call.arguments.offset :][: call.arguments.limit]
    return Result(
        lambda: {"tasks": [task_json(task, snapshot, now) for task in page], "total": len(matches)},
        lambda screen: task_table(screen, page, snapshot, call.shown_ids(snapshot.tasks), now),
        _list_remark(call, query, shown=len(page), matching=len(matches), total=len(snapshot.tasks)),
    )


def _list_remark(call: Invocation, query: tasks.TaskQuery, *, shown: int, matching: int, total: int) -> str:
    if not total:
        advice = " Add one with `steroids-tui tasks add TITLE`." if call.project.can(AddTask) else ""
        return f"No tasks yet.{advice}"
    if shown < matching:
        return f"{shown:,} of {counted(matching, 'matching task')}."
    if shown == total:
        return f"{counted(total, 'task')}."
    count = f"{shown:,} of {counted(total, 'task')}"
    statuses = query.statuses(call.project.workflow)
    if query.status is None and tasks.ALL not in statuses:
        return f"{count}: only {statuses[0]} ones are listed without --status all."
    return f"{count}."


def _show(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    task = find_task(snapshot, call.arguments.task)
    history = call.project.history(task)
    spec = call.project.document(task.source_file) if task.source_file else None
    project, statuses = call.project, []
    with suppress(SteroidsError):  # The task can be shown without them.
        statuses = project.runner_statuses()
    details, waiting = project.details(task, snapshot), project.why_waiting(task, snapshot, statuses)
    return Result(
        lambda: {
            "task": task_json(task, snapshot, now),
            "waiting": waiting or None,
            "details": details_json(project.details(task, snapshot, with_unshown=True)),
            "spec": excerpt_json(spec) if spec else None,
            "audit": [entry_json(entry) for entry in history],
            "calls": [one.json_fields() for one in task.calls],
        },
        lambda screen: chain(
            task_detail(screen, task, snapshot, now, details, waiting),
            block(screen, "Spec", spec_lines(screen, spec) if spec else ()),
            block(screen, "History", history_lines(screen, history, now)),
        ),
    )


def _next(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    task, reason = next_task(call.project, snapshot, call.arguments.section)
    return Result(
        lambda: {"task": task and task_json(task, snapshot, now), "reason": reason or None},
        lambda screen: task_detail(screen, task, snapshot, now, (), "") if task else (),
        reason,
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
        Command(
            "next",
            "Show the task that a runner would take next. Changes nothing.",
            "tasks next --json",
            _next,
            (Argument("--section", "only from this section (default: runners.section)", "SECTION"),),
        ),
        DIFF_COMMAND,
        *CHANGE_COMMANDS,
        *CALL_COMMANDS,
        *PLAN_COMMANDS,
    ),
)
