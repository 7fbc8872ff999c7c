"""Changes to tasks: our own checks, and then what steroids-cli does and the words that it uses."""

from dataclasses import replace

from steroids_tui.formats.steroids_sqlite import views
from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder, with_extras
from steroids_tui.formats.steroids_sqlite.undoing import WithdrawNote, WithdrawTask, reversal
from steroids_tui.formats.steroids_sqlite.views import FAILED, PARTIAL, SKIPPED, extras_of
from steroids_tui.model.changes import (
    AddNote,
    AddTask,
    Approve,
    EditTask,
    MoveTask,
    Reject,
    ResetRejections,
    SetDependencies,
    SetStatus,
    Skip,
    TaskChange,
)
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import BadArguments, Conflict, NotPermitted, WrongState
from steroids_tui.model.fields import EDITABLE_FIELDS
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules import planning_rules
from steroids_tui.model.rules import task_rules as standard
from steroids_tui.model.rules.plan_builder import Outcome, required
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.model.text import quoted
from steroids_tui.model.undone import UNDO

MOST_REJECTIONS = 15
_LONGEST_DESCRIPTION = 4000
LONGEST_NOTE = 8000


def too_old(ability: str) -> NotPermitted:
    return NotPermitted(
        f"This database is from an early steroids-cli, which cannot {ability}.",
        "Any command of a current steroids-cli brings it up to date.",
    )


def add_task(builder: SqlitePlanBuilder, change: AddTask) -> Outcome:
    _check_description(builder, change.values.get("description", ""))
    summary = standard.add_task(builder, replace(change, after_id=None)).summary
    task = builder.tasks[change.task_id]
    if change.after_id is not None:
        others = (key for key, one in reversed(builder.tasks.items()) if one.section_id == task.section_id)
        if next((key for key in others if key != task.id), change.after_id) != change.after_id:
            builder.warnings.append("It comes last in its section: steroids-cli orders tasks by age.")
    return Outcome(summary, WithdrawTask(task.id, task.revision, task.depends_on))


def edit_task(builder: SqlitePlanBuilder, change: EditTask) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    description = change.values.get("description", task.description)
    if description != task.description and not change.verbatim:
        _check_description(builder, description)
    return _with_fields_noted(builder, task, standard.edit_task(builder, change))


def move_task(builder: SqlitePlanBuilder, change: MoveTask) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    return _with_fields_noted(builder, task, standard.move_task(builder, change))


def set_dependencies(builder: SqlitePlanBuilder, change: SetDependencies) -> Outcome:
    seen, wanted = tuple(sorted(change.seen)), tuple(sorted(change.depends_on))
    # A row cannot name a task that has gone, not even for an undo.
    return planning_rules.set_dependencies(builder, SetDependencies(change.task_id, seen, wanted))


def set_status(builder: SqlitePlanBuilder, change: SetStatus) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    status, notes = builder.workflow.status_of(change.status), change.notes.strip()
    if status in (SKIPPED, PARTIAL) and status != task.status:
        return skip(builder, Skip(task.id, task.revision, notes, partly=status == PARTIAL))
    outcome = standard.set_status(builder, change)
    if status == task.status:
        return outcome
    if status == builder.workflow.initial and not builder.abilities.is_early:
        extras = extras_of(task)
        counters = extras.counters._replace(failure_count=0, merge_failure_count=0, last_failure_at="")
        restarted = with_extras(builder.tasks[task.id], extras._replace(counters=counters))
        builder.record(
            restarted, status, f"Failure count reset during manual restart{notes and f': {notes}'}"
        )
    return _moved(builder, task, outcome.summary, f"set to {status}")


def approve(builder: SqlitePlanBuilder, change: Approve) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    notes = change.notes.strip() or (
        "" if builder.abilities.is_early else "Approved via steroids tasks approve"
    )
    return _moved(builder, task, standard.approve(builder, replace(change, notes=notes)).summary, "approved")


def reject(builder: SqlitePlanBuilder, change: Reject) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    if task.rejections + 1 >= MOST_REJECTIONS:
        return _fail(builder, change)
    summary = standard.reject(builder, change).summary
    if task.status != builder.workflow.review:
        builder.warnings.append(
            "steroids-cli shows the coder only rejections from review; add a note as well."
        )
    return _moved(builder, task, summary, "rejected")


def skip(builder: SqlitePlanBuilder, change: Skip) -> Outcome:
    if builder.abilities.is_early:
        raise too_old(Skip.ability)
    task = builder.task(change.task_id, change.revision)
    status = PARTIAL if change.partly else SKIPPED
    if task.status == status:
        return Outcome(f"{quoted(task.title)} is already {status}")
    if task.status == builder.workflow.done:
        raise WrongState(f"{quoted(task.title)} is completed, so there is nothing to skip.")
    builder.record(builder.unlocked(task), status, change.notes.strip())
    builder.edits.append(OwnEdit(change))
    summary = f"Skipped {'the rest of ' if change.partly else ''}{quoted(task.title)}"
    return _moved(builder, task, summary, "skipped")


def reset_rejections(builder: SqlitePlanBuilder, change: ResetRejections) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    if task.rejections == change.count:
        return Outcome(f"The rejection count of {quoted(task.title)} is {change.count} already")
    notes = change.notes.strip() or f"Rejection count reset from {task.rejections} to {change.count}"
    reset = builder.record(builder.unlocked(task)._replace(rejections=change.count), task.status, notes)
    undo = ResetRejections(task.id, reset.revision, f"{UNDO} rejection count reset.", task.rejections)
    return Outcome(f"Reset the rejection count of {quoted(task.title)}", undo)


def add_note(builder: SqlitePlanBuilder, change: AddNote) -> Outcome:
    if change.task_id is None:
        raise BadArguments("A note in a steroids-cli project belongs to a task.", "Choose one.")
    task, text = builder.task(change.task_id), required(change.text, "A note needs some text.")
    _check_length("note", text, LONGEST_NOTE)
    extras = extras_of(task)
    if change.note_id in extras.note_ids:
        raise Conflict("The note has been added already.")
    builder.put_task(with_extras(task, extras._replace(note_ids=(*extras.note_ids, change.note_id))))
    builder.edits.append(OwnEdit((replace(change, text=text), builder.context)))
    return Outcome(
        f"Left a note for the coder on {quoted(task.title)}", WithdrawNote(task.id, change.note_id)
    )


def _fail(builder: SqlitePlanBuilder, change: Reject) -> Outcome:
    task, notes = standard.rejectable(builder, change)
    reason = f"Exceeded {MOST_REJECTIONS} rejections"
    builder.record(builder.unlocked(task), FAILED, f"{reason}. Last note: {notes}", Verdict.REJECTED)
    dispute = Dispute(
        id=views.dispute_id(task.id, len(builder.disputes_of(task.id))),
        task_id=task.id,
        type="system",
        is_open=True,
        reason=reason,
        coder_position="Task exceeded maximum rejection count and requires human intervention.",
        created_by="system",
        created_at=builder.context.now,
    )
    undo = reversal(builder, task, "rejected", builder.put_dispute(dispute))
    return Outcome(f"Rejected {quoted(task.title)}, which fails it at {MOST_REJECTIONS} rejections", undo)


def _moved(builder: SqlitePlanBuilder, before: Task, summary: str, what: str) -> Outcome:
    if any(one.moves_task and one.stored for one in builder.disputes_of(before.id)):
        builder.warnings.append(f"The dispute about {quoted(before.title)} stays open.")
    return Outcome(summary, reversal(builder, before, what))


def _with_fields_noted(builder: SqlitePlanBuilder, before: Task, outcome: Outcome) -> Outcome:
    if not isinstance(outcome.undo, TaskChange):
        return outcome
    old, new = _fields(before), _fields(after := builder.tasks[before.id])
    changed = ", ".join(f"{name}={value}" for name, value in new.items() if value != old[name])
    noted = builder.record(after, after.status, f"Fields updated: {changed}")
    return outcome._replace(undo=replace(outcome.undo, revision=noted.revision))


def _fields(task: Task) -> dict[str, str]:
    return {**task.json_fields(EDITABLE_FIELDS), "sectionId": task.section_id or ""}


def _check_description(builder: SqlitePlanBuilder, text: str) -> None:
    if text.strip() and not builder.abilities.has_descriptions:
        raise too_old("keep a task's description")
    _check_length("description", text.strip(), _LONGEST_DESCRIPTION)


def _check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise BadArguments(f"The {what} has {len(text):,} characters; steroids-cli takes {limit:,} at most.")
