"""Which `rover` command makes each change, and when Rover would refuse it."""

import shlex
from dataclasses import replace
from typing import NamedTuple

from steroids_tui.formats.rover.access import Access
from steroids_tui.formats.rover.details import why_waiting
from steroids_tui.formats.rover.records import RUNNING, UNMERGED, UNSTARTED, Record
from steroids_tui.formats.rover.views import record_of, task_of
from steroids_tui.model import changes
from steroids_tui.model.changes import (
    AddTask,
    Approve,
    Change,
    DeleteTask,
    PushTask,
    RebaseTask,
    Reject,
    RestartTask,
    StopTask,
    TaskChange,
)
from steroids_tui.model.errors import BadArguments, NotPermitted, WrongState
from steroids_tui.model.plans import OwnEdit, Plan, Step
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder, required
from steroids_tui.model.rules.planner import Rules
from steroids_tui.model.tasks import Stage, Task, Verdict
from steroids_tui.model.text import clean_line, quoted, spelled_out
from steroids_tui.system.grants import HOW_TO_TRUST

VERBS: dict[type[Change], str] = {
    Approve: "Merge",
    Reject: "Iterate",
    RestartTask: "Restart",
    StopTask: "Stop",
    PushTask: "Push",
    RebaseTask: "Rebase",
    DeleteTask: "Delete",
}
# A task's status from the yes until Rover answers, which can take minutes and may be a failure.
_MEANWHILE: dict[type[Change], str] = {
    Approve: "merging",
    Reject: "starting",
    RestartTask: "restarting",
    StopTask: "stopping",
    PushTask: "pushing",
    RebaseTask: "rebasing",
    DeleteTask: "deleting",
}
REFRESH = ("list", "--json")
_BY_HAND: dict[type[Change], str] = {
    Approve: "Run `rover merge {id}`.",
    Reject: 'Run `rover iterate {id} "INSTRUCTIONS"`.',
    RestartTask: "Run `rover restart {id}`.",
    StopTask: "Run `rover stop {id}`, which erases the task's iterations.",
    PushTask: "Run `rover push {id}`.",
    RebaseTask: "Run `rover rebase {id} --commit`.",
    AddTask: 'Run `rover task "DESCRIPTION"`.',
    DeleteTask: "Run `rover delete {id}`.",
    changes.EditTask: 'To ask for something else, run `rover iterate {id} "INSTRUCTIONS"`.',
    changes.AddNote: 'To tell the agent more, run `rover iterate {id} "INSTRUCTIONS"`.',
    changes.SetStatus: "Run `rover merge {id}`, `rover push {id}` or `rover restart {id}`.",
    changes.Skip: "To drop the task, run `rover delete {id}`.",
}


class Call(NamedTuple):
    """The edit that a rule leaves for `apply`."""

    task: Task
    arguments: tuple[str, ...]
    # Whether Rover would refuse the stored status, so that `rover list` must bring it up to date.
    refreshes_first: bool


def call_of(step: Step) -> Call:
    return next(
        one.content for one in step.edits if isinstance(one, OwnEdit) and isinstance(one.content, Call)
    )


def unanswered(plan: Plan) -> Plan:
    """The plan with its tasks shown as handed to Rover, and not as done.

    A new task is left out: Rover gives it its number, and it shows as soon as Rover has written it.
    """
    tasks = dict(plan.snapshot.tasks)
    for step in plan.steps:
        task = call_of(step).task
        if isinstance(step.change, AddTask):
            del tasks[task.id]
        else:
            tasks[task.id] = task._replace(status=_MEANWHILE[type(step.change)], stage=Stage.DOING)
    if any(isinstance(step.change, DeleteTask) for step in plan.steps):
        tasks = {key: tasks[key] for key in sorted(tasks, key=int)}
    return replace(plan, snapshot=replace(plan.snapshot, tasks=tasks)) if plan.steps else plan


def is_unanswered(task: Task) -> bool:
    return task.status != record_of(task).status


def command_line(arguments: tuple[str, ...]) -> str:
    return spelled_out(shlex.join(("rover", *arguments)))


def why_not(kind: type[Change], task_id: str, access: Access) -> NotPermitted | None:
    by_hand = _BY_HAND.get(kind, "").format(id=clean_line(task_id) or "ID")
    if kind not in RULES:
        return NotPermitted(
            f"A Rover project cannot {kind.ability}{' from here' if by_hand else ''}.", by_hand
        )
    if not access.program:
        return NotPermitted("There is no `rover` on the PATH.", by_hand)
    if access.obstacle:
        return NotPermitted(
            f"`rover` is not called while its settings cannot be read. {access.obstacle}", by_hand
        )
    if not access.is_trusted:
        advice = f"{HOW_TO_TRUST} Or run {by_hand.removeprefix('Run ')}"
        return NotPermitted("Calling `rover` in this project needs trust.", advice)
    return None


def merge(builder: PlanBuilder, change: Approve) -> Outcome:
    task = _task(builder, change)
    if task.status != "completed":
        raise _wrong_state(task, "only a completed task can be merged")
    _require_worktree(task)
    if change.notes.strip():
        builder.warnings.append("Rover keeps no notes on a merge.")
    builder.record(task, "merged", verdict=Verdict.APPROVED)
    call = Call(task, ("merge", task.id, "--force", "--json"), record_of(task).stored_status != "completed")
    effect = "Rover commits the worktree, and has an AI agent resolve any conflict."
    return _delegated(builder, call, "Merge {} into the checked-out branch?", effect)


def iterate(builder: PlanBuilder, change: Reject) -> Outcome:
    task = _task(builder, change)
    if record_of(task).is_running or task.status == UNSTARTED:
        raise _wrong_state(task, "an iteration must end before the next can start")
    _require_worktree(task)
    notes = required(change.notes, "An iteration needs instructions: the agent works from them.")
    _refuse_nul(notes)
    builder.record(task, "iterating", notes, Verdict.REJECTED)
    # After `--`, instructions that begin with a dash are not taken for a flag.
    call = Call(task, ("iterate", "--json", "--", task.id, notes), record_of(task).stored_status in RUNNING)
    return _delegated(builder, call, "Iterate on {}?", "Rover starts an agent on these instructions.")


def restart(builder: PlanBuilder, change: RestartTask) -> Outcome:
    task = _task(builder, change)
    stored = record_of(task).stored_status
    if task.status in RUNNING and stored == "in_progress":
        builder.warnings.append(
            "Rover restarts a task in progress only from 2.2, and if its container has died."
        )
    elif task.status not in ("new", "failed"):
        raise _wrong_state(task, "only a new or failed task can be restarted")
    builder.record(task, "in_progress")
    call = Call(
        task, ("restart", task.id, "--json"), task.status == "failed" and stored not in ("new", "failed")
    )
    return _delegated(builder, call, "Restart {}?", "Rover starts an agent on its last iteration again.")


def stop(builder: PlanBuilder, change: StopTask) -> Outcome:
    task = _task(builder, change)
    builder.record(task, "new")
    count = len(record_of(task).iterations)
    effect = (
        f"This erases the iterations (it has {count}), plans and summaries too, and removes the container."
    )
    return _delegated(
        builder, Call(task, ("stop", task.id, "--json"), refreshes_first=False), "Stop {}?", effect
    )


def add(builder: PlanBuilder, change: AddTask) -> Outcome:
    builder.refuse_coder("give Rover commands")
    if not change.is_typed:
        raise NotPermitted(
            "A Rover project cannot import tasks, because each new one starts an agent at once.",
            "Add them one at a time.",
        )
    if change.values.get("source_file") or change.after_id:
        raise NotPermitted(
            "A Rover task has no linked spec and no place in an order.", "Name the spec in its description."
        )
    title = required(change.title, "A task needs a title.")
    text = f"{title}\n\n{change.values.get('description', '').strip()}".strip()
    _refuse_nul(text)
    fields = {"title": title, "description": text, "status": "IN_PROGRESS"}
    task = builder.put_task(task_of(Record.of(change.task_id, "", "", fields, ())))
    call = Call(task, ("task", "--yes", "--json", "--", text), refreshes_first=False)
    effect = "Rover makes a worktree and starts an agent at once. It may reword the title."
    return _delegated(builder, call, "Start {}?", effect)


def push(builder: PlanBuilder, change: PushTask) -> Outcome:
    task = _task(builder, change)
    if task.status not in ("completed", "pushed"):
        raise _wrong_state(task, "only a completed task can be pushed")
    _require_worktree(task)
    _refuse_nul(message := change.message.strip())
    builder.record(task, "pushed")
    # As a word of its own, a message such as `-v` would be taken for one of Rover's flags.
    call = Call(task, ("push", task.id, *([f"--message={message}"] if message else []), "--json"), False)
    effect = (
        f"Rover commits the worktree and pushes {clean_line(record_of(task).text('branchName'))} to origin. "
        "It does not merge or rebase a pushed task."
    )
    return _delegated(builder, call, "Push {}?", effect)


def rebase(builder: PlanBuilder, change: RebaseTask) -> Outcome:
    task = _task(builder, change)
    if task.status != "completed":
        raise _wrong_state(task, "only a completed task can be rebased")
    _require_worktree(task)
    arguments = ("rebase", task.id, "--force", "--commit", "--json")
    call = Call(task, arguments, record_of(task).stored_status != "completed")
    effect = "Rover commits the worktree, and has an AI agent resolve any conflict."
    return _delegated(builder, call, "Rebase {} onto the checked-out branch?", effect)


def delete(builder: PlanBuilder, change: DeleteTask) -> Outcome:
    task = _task(builder, change)
    if record_of(task).is_running:
        raise _wrong_state(task, "stop it first, since Rover would leave its container running")
    builder.drop_task(task)
    call = Call(task, ("delete", task.id, "--yes", "--json"), refreshes_first=False)
    effect = "This erases its iterations and its worktree, with all work not yet committed. Its branch stays."
    return _delegated(builder, call, "Delete {}?", effect)


RULES: Rules = {
    Approve: merge,
    Reject: iterate,
    RestartTask: restart,
    StopTask: stop,
    AddTask: add,
    PushTask: push,
    RebaseTask: rebase,
    DeleteTask: delete,
}


def _task(builder: PlanBuilder, change: TaskChange) -> Task:
    builder.refuse_coder("give Rover commands")
    task = builder.task(change.task_id, change.revision)
    if is_unanswered(task):
        raise _wrong_state(task, "wait for Rover to answer")
    return task


def _wrong_state(task: Task, rule: str) -> WrongState:
    advice = why_waiting(record_of(task)) if task.status in (UNMERGED, UNSTARTED) else ""
    return WrongState(f"{quoted(task.title)} is {clean_line(task.status)}; {rule}.", advice)


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise BadArguments("The text has a NUL character, which no command can be given.")


def _require_worktree(task: Task) -> None:
    if not record_of(task).text("worktreePath"):
        raise WrongState(f"{quoted(task.title)} has no worktree.", "Restart it instead.")


def _delegated(builder: PlanBuilder, call: Call, question: str, effect: str) -> Outcome:
    builder.edits.append(OwnEdit(call))
    title = quoted(call.task.title)
    commands = [*([REFRESH] if call.refreshes_first else []), call.arguments]
    parts = [
        f"{question.format(title)} {effect} There is no undo.",
        "\n".join(f"$ {command_line(command)}" for command in commands),
    ]
    if call.refreshes_first:
        parts.append(
            "`rover list` runs first because the status that Rover has stored is out of date. "
            "It also runs the onComplete hooks of tasks that have ended."
        )
    # It is shown while Rover is still at work, so it claims no more than this.
    summary = f"Asked Rover to {question.split('{}')[0].lower()}{title}"
    return Outcome(summary, None, "\n\n".join(parts) + "\n")
