"""What each change to a task does, and when it is refused."""

from collections.abc import Mapping
from typing import Any

from steroids_tui.model.changes import (
    AddNote,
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
from steroids_tui.model.rules.planning_rules import check_dependencies, rejoin_dependents, release_dependents
from steroids_tui.model.tasks import NO_SECTION, Stage, Task, Verdict
from steroids_tui.model.text import clean_line, listed, quoted, short_id
from steroids_tui.model.undone import UNDO, UNDONE_REJECTION

_NEEDS_TITLE = "A task needs a title."


def add_task(builder: PlanBuilder, change: AddTask) -> Outcome:
    title = required(change.title, _NEEDS_TITLE)
    if change.task_id in builder.tasks:
        raise Conflict(f"{quoted(title)} has been added already.")
    if change.section_id is not None:
        builder.section(change.section_id)
    now = builder.context.now
    task = Task(
        change.task_id,
        title,
        builder.workflow.initial,
        Stage.TODO,
        change.section_id,
        created_at=now,
        changed_at=now,
        priority=change.priority,
        depends_on=tuple(dict.fromkeys(change.depends_on)),
        hold=change.hold,
        origin=change.origin,
    )
    check_dependencies(builder, task, task.depends_on)
    task = builder.put_task(_with_values(task, {name: text.strip() for name, text in change.values.items()}))
    if change.after_id is not None and change.after_id in builder.tasks:
        builder.place_task(task.id, change.after_id, before=False)
    return Outcome(f"Added {quoted(title)}", DeleteTask(task.id, task.revision))


def edit_task(builder: PlanBuilder, change: EditTask) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    present = task.editable_values
    values = {
        name: text if change.verbatim or text == present[name] else text.strip()
        for name, text in change.values.items()
    }
    if not values.get(TITLE.name, task.title):
        raise BadArguments(_NEEDS_TITLE)
    if present | values == present:
        return Outcome(f"{quoted(task.title)} is unchanged")
    edited = builder.put_task(_with_values(builder.unlocked(task), values))
    undo = EditTask(task.id, edited.revision, {name: present[name] for name in values}, verbatim=True)
    return Outcome(f"Edited {quoted(edited.title)}", undo)


def set_status(builder: PlanBuilder, change: SetStatus) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    status, notes = builder.workflow.status_of(change.status), change.notes.strip()
    if status not in (*builder.workflow.settable, task.status) and not isinstance(change, RevertStatus):
        raise BadArguments(
            f"{quoted(change.status)} is not a status that can be set.",
            f"Choose from {', '.join(builder.workflow.settable)}.",
        )
    if isinstance(change, RevertStatus):
        task = builder.unapproved(task)
    if status == task.status and not notes:
        return Outcome(f"{quoted(task.title)} is already {clean_line(status)}")
    if status == task.status:
        builder.record(builder.unlocked(task), status, notes)
        return Outcome(f"Added a note to {quoted(task.title)}")
    if isinstance(change, RevertStatus) and notes == UNDONE_REJECTION:
        task = task._replace(rejections=task.rejections - 1)
    outcome = _transition(
        builder, task, status, notes, None, f"Set {quoted(task.title)} to {clean_line(status)}"
    )
    if builder.tasks[task.id].disputed:
        builder.warnings.append(f"An open dispute still holds {quoted(task.title)}.")
    return outcome


def approve(builder: PlanBuilder, change: Approve) -> Outcome:
    builder.refuse_coder("approve a task")
    task = _judged(builder, change, "approved", (builder.workflow.review,))
    summary = f"Approved {quoted(task.title)}"
    return _transition(
        builder, task, builder.workflow.done, change.notes.strip(), Verdict.APPROVED, summary, change.commit
    )


def rejectable(builder: PlanBuilder, change: Reject) -> tuple[Task, str]:
    """Checks a rejection. A completed task passes too, so that a person can overrule a model."""
    task = _judged(builder, change, "rejected", (builder.workflow.review, builder.workflow.done))
    return task, required(change.notes, "A rejection needs notes: the coder works from them.")


def reject(builder: PlanBuilder, change: Reject) -> Outcome:
    task, notes = rejectable(builder, change)
    summary = f"{'Reopened' if task.status == builder.workflow.done else 'Rejected'} {quoted(task.title)}"
    return _transition(
        builder, task, builder.workflow.working, notes, Verdict.REJECTED, summary, change.commit
    )


def add_note(builder: PlanBuilder, change: AddNote) -> Outcome:
    """Passes any lock and leaves it in place, since the note is for whoever holds the task."""
    if change.task_id is None:
        raise BadArguments("A note needs a task.", "What every agent should know belongs in AGENTS.md.")
    task = builder.task(change.task_id)
    builder.append_entry(task, task.status, required(change.text, "A note needs text."))
    if task.status == builder.workflow.done or task.awaits_merge:
        builder.warnings.append(
            f"{quoted(task.title)} is approved, so no agent reads this unless you reject it."
        )
    return Outcome(f"Added a note to {quoted(task.title)}")


def move_task(builder: PlanBuilder, change: MoveTask) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    name = NO_SECTION if change.section_id is None else builder.section(change.section_id).name
    if task.section_id == change.section_id:
        return Outcome(f"{quoted(task.title)} is already in {quoted(name)}")
    moved = builder.put_task(builder.unlocked(task)._replace(section_id=change.section_id))
    origin = task.section_id if task.section_id in builder.sections else None
    return Outcome(f"Moved {quoted(task.title)} to {quoted(name)}", MoveTask(task.id, moved.revision, origin))


def reorder_task(builder: PlanBuilder, change: ReorderTask) -> Outcome:
    task = builder.task(change.task_id)
    anchor = builder.tasks.get(change.anchor_id)
    if anchor is None:
        raise Conflict(f"The task next to {quoted(task.title)} has been deleted meanwhile.")
    origin = builder.place_task(task.id, anchor.id, before=change.before)
    if origin is None:
        return Outcome(f"{quoted(task.title)} is there already")
    builder.put_task(task)
    side = "before" if change.before else "after"
    return Outcome(f"Put {quoted(task.title)} {side} {quoted(anchor.title)}", ReorderTask(task.id, *origin))


def delete_task(builder: PlanBuilder, change: DeleteTask) -> Outcome:
    builder.refuse_coder("delete a task")
    task = builder.unlocked(builder.task(change.task_id, change.revision))
    undo = RestoreTask(task, builder.drop_task(task), release_dependents(builder, task))
    if task.work and task.work.is_unmerged:
        builder.warnings.append(f"Its unmerged work stays on the branch {clean_line(task.work.branch)}.")
    if task.disputed and builder.holding_dispute(task.id):
        builder.warnings.append(f"The dispute about {quoted(task.title)} stays open.")
    question = f"Delete {quoted(task.title)} and its history?"
    waiting = [builder.tasks[key] for key, _ in undo.dependents] if not task.is_finished else []
    if names := [quoted(other.title) for other in waiting if other.stage is not Stage.DONE]:
        freed = f"{listed(names)} will no longer wait for {quoted(task.title)}, which is not completed."
        builder.warnings.append(freed)
        question += f" {freed}"
    return Outcome(f"Deleted {quoted(task.title)}", undo, question)


def restore_task(builder: PlanBuilder, change: RestoreTask) -> Outcome:
    task = change.task
    if task.id in builder.tasks:
        raise Conflict(f"{quoted(task.title)} is back already.")
    builder.restore_task(task, change.after_id)
    rejoin_dependents(builder, task, change.dependents)
    return Outcome(f"Restored {quoted(task.title)}", DeleteTask(task.id, task.revision))


def _judged(builder: PlanBuilder, change: Approve | Reject, verb: str, statuses: tuple[str, ...]) -> Task:
    task = builder.task(change.task_id, change.revision)
    builder.require_disputes()
    if task.disputed:
        dispute = builder.holding_dispute(task.id)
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
    builder: PlanBuilder,
    task: Task,
    status: str,
    notes: str,
    verdict: Verdict | None,
    summary: str,
    commit: str = "",
) -> Outcome:
    moved = builder.record(builder.unlocked(task), status, notes, verdict, commit)
    if moved.status != status:
        waits_for = "is queued for merging" if moved.awaits_merge else "waits for a person"
        summary = f"Approved {quoted(task.title)}, which {waits_for}"
    undone = f"{UNDO} {verdict or f'set to {status}'}."
    return Outcome(summary, RevertStatus(task.id, moved.revision, task.status, undone))


def _with_values(task: Task, values: Mapping[str, Any]) -> Task:
    return task._replace(**values)
