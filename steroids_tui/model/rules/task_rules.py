"""What each change to a task does, and when it is refused."""

from collections.abc import Mapping
from typing import Any

from steroids_tui.model.changes import (
    AddTask,
    Approve,
    DeleteTask,
    EditTask,
    MoveTask,
    Reject,
    ReorderTask,
    RestoreTask,
    RevertStatus,
    SetStatus,
)
from steroids_tui.model.errors import BadArguments, Conflict, WrongState
from steroids_tui.model.fields import TITLE
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder, required
from steroids_tui.model.tasks import NO_SECTION, Stage, Task, Verdict
from steroids_tui.model.text import clean_line, quoted, short_id

_NEEDS_TITLE = "A task needs a title."


def add_task(draft: PlanBuilder, change: AddTask) -> Outcome:
    title = required(change.title, _NEEDS_TITLE)
    if change.task_id in draft.tasks:
        raise Conflict(f"{quoted(title)} has been added already.")
    if change.section_id is not None:
        draft.section(change.section_id)
    now = draft.context.now
    task = Task(
        change.task_id,
        title,
        draft.workflow.initial,
        Stage.TODO,
        change.section_id,
        created_at=now,
        changed_at=now,
    )
    task = draft.put_task(_with_values(task, {name: text.strip() for name, text in change.values.items()}))
    if change.after_id is not None and change.after_id in draft.tasks:
        draft.place_task(task.id, change.after_id, before=False)
    return Outcome(f"Added {quoted(title)}", DeleteTask(task.id, task.revision))


def edit_task(draft: PlanBuilder, change: EditTask) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    present = task.editable_values
    values = {
        name: text if change.verbatim or text == present[name] else text.strip()
        for name, text in change.values.items()
    }
    if not values.get(TITLE.name, task.title):
        raise BadArguments(_NEEDS_TITLE)
    if present | values == present:
        return Outcome(f"{quoted(task.title)} is unchanged")
    edited = draft.put_task(_with_values(draft.unlocked(task), values))
    undo = EditTask(task.id, edited.revision, {name: present[name] for name in values}, verbatim=True)
    return Outcome(f"Edited {quoted(edited.title)}", undo)


def set_status(draft: PlanBuilder, change: SetStatus) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    status, notes = draft.workflow.status_of(change.status), change.notes.strip()
    if status not in (*draft.workflow.settable, task.status) and not isinstance(change, RevertStatus):
        raise BadArguments(
            f"{quoted(change.status)} is not a status that can be set.",
            f"Choose from {', '.join(draft.workflow.settable)}.",
        )
    if status == task.status and not notes:
        return Outcome(f"{quoted(task.title)} is already {clean_line(status)}")
    if status == task.status:
        draft.record(draft.unlocked(task), status, notes)
        return Outcome(f"Added a note to {quoted(task.title)}")
    outcome = _transition(
        draft, task, status, notes, None, f"Set {quoted(task.title)} to {clean_line(status)}"
    )
    if draft.tasks[task.id].disputed:
        draft.warnings.append(f"An open dispute still holds {quoted(task.title)}.")
    return outcome


def approve(draft: PlanBuilder, change: Approve) -> Outcome:
    draft.refuse_coder("approve a task")
    task = _judged(draft, change, "approved", (draft.workflow.review,))
    summary = f"Approved {quoted(task.title)}"
    return _transition(draft, task, draft.workflow.done, change.notes.strip(), Verdict.APPROVED, summary)


def rejectable(draft: PlanBuilder, change: Reject) -> tuple[Task, str]:
    """Checks a rejection. A completed task passes too, so that a person can overrule a model."""
    task = _judged(draft, change, "rejected", (draft.workflow.review, draft.workflow.done))
    return task, required(change.notes, "A rejection needs notes: the coder works from them.")


def reject(draft: PlanBuilder, change: Reject) -> Outcome:
    task, notes = rejectable(draft, change)
    summary = f"{'Reopened' if task.status == draft.workflow.done else 'Rejected'} {quoted(task.title)}"
    return _transition(draft, task, draft.workflow.working, notes, Verdict.REJECTED, summary)


def move_task(draft: PlanBuilder, change: MoveTask) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    name = NO_SECTION if change.section_id is None else draft.section(change.section_id).name
    if task.section_id == change.section_id:
        return Outcome(f"{quoted(task.title)} is already in {quoted(name)}")
    moved = draft.put_task(draft.unlocked(task)._replace(section_id=change.section_id))
    origin = task.section_id if task.section_id in draft.sections else None
    return Outcome(f"Moved {quoted(task.title)} to {quoted(name)}", MoveTask(task.id, moved.revision, origin))


def reorder_task(draft: PlanBuilder, change: ReorderTask) -> Outcome:
    task = draft.task(change.task_id)
    anchor = draft.tasks.get(change.anchor_id)
    if anchor is None:
        raise Conflict(f"The task next to {quoted(task.title)} has been deleted meanwhile.")
    origin = draft.place_task(task.id, anchor.id, before=change.before)
    if origin is None:
        return Outcome(f"{quoted(task.title)} is there already")
    draft.put_task(task)
    side = "before" if change.before else "after"
    return Outcome(f"Put {quoted(task.title)} {side} {quoted(anchor.title)}", ReorderTask(task.id, *origin))


def delete_task(draft: PlanBuilder, change: DeleteTask) -> Outcome:
    draft.refuse_coder("delete a task")
    task = draft.unlocked(draft.task(change.task_id, change.revision))
    undo = RestoreTask(task, draft.drop_task(task))
    if task.disputed:
        draft.warnings.append(f"The dispute about {quoted(task.title)} stays open.")
    return Outcome(f"Deleted {quoted(task.title)}", undo, f"Delete {quoted(task.title)} and its history?")


def restore_task(draft: PlanBuilder, change: RestoreTask) -> Outcome:
    task = change.task
    if task.id in draft.tasks:
        raise Conflict(f"{quoted(task.title)} is back already.")
    draft.restore_task(task, change.after_id)
    return Outcome(f"Restored {quoted(task.title)}", DeleteTask(task.id, task.revision))


def _judged(draft: PlanBuilder, change: Approve | Reject, verb: str, statuses: tuple[str, ...]) -> Task:
    task = draft.task(change.task_id, change.revision)
    draft.require_disputes()
    if task.disputed:
        dispute = draft.holding_dispute(task.id)
        which = f"dispute {clean_line(short_id(dispute.id))}" if dispute else "a dispute"
        raise WrongState(f"{quoted(task.title)} is held by {which}.", "Resolve the dispute instead.")
    if task.status not in statuses:
        raise WrongState(
            f"{quoted(task.title)} is {clean_line(task.status)}; "
            f"only a task in {' or '.join(statuses)} can be {verb}.",
            "Set its status directly if that is what you mean.",
        )
    return task


def _transition(
    draft: PlanBuilder, task: Task, status: str, notes: str, verdict: Verdict | None, summary: str
) -> Outcome:
    moved = draft.record(draft.unlocked(task), status, notes, verdict)
    undone = f"Undo: {verdict or f'set to {status}'}."
    return Outcome(summary, RevertStatus(task.id, moved.revision, task.status, undone))


def _with_values(task: Task, values: Mapping[str, Any]) -> Task:
    return task._replace(**values)
