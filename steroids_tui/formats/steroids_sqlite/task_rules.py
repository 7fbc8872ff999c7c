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
    SetStatus,
    Skip,
    TaskChange,
)
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import BadArguments, Conflict, NotPermitted, WrongState
from steroids_tui.model.fields import EDITABLE_FIELDS
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules import task_rules as standard
from steroids_tui.model.rules.plan_builder import Outcome, required
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.model.text import quoted

MOST_REJECTIONS = 15
_LONGEST_DESCRIPTION = 4000
_LONGEST_NOTE = 8000


def too_old(ability: str) -> NotPermitted:
    return NotPermitted(
        f"This database is from an early steroids-cli, which cannot {ability}.",
        "Any command of a current steroids-cli brings it up to date.",
    )


def add_task(draft: SqlitePlanBuilder, change: AddTask) -> Outcome:
    _check_description(draft, change.values.get("description", ""))
    summary = standard.add_task(draft, replace(change, after_id=None)).summary
    task = draft.tasks[change.task_id]
    if change.after_id is not None:
        others = (key for key, one in reversed(draft.tasks.items()) if one.section_id == task.section_id)
        if next((key for key in others if key != task.id), change.after_id) != change.after_id:
            draft.warnings.append("It comes last in its section: steroids-cli orders tasks by age.")
    return Outcome(summary, WithdrawTask(task.id, task.revision))


def edit_task(draft: SqlitePlanBuilder, change: EditTask) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    description = change.values.get("description", task.description)
    if description != task.description and not change.verbatim:
        _check_description(draft, description)
    return _with_fields_noted(draft, task, standard.edit_task(draft, change))


def move_task(draft: SqlitePlanBuilder, change: MoveTask) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    return _with_fields_noted(draft, task, standard.move_task(draft, change))


def set_status(draft: SqlitePlanBuilder, change: SetStatus) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    status, notes = draft.workflow.status_of(change.status), change.notes.strip()
    if status in (SKIPPED, PARTIAL) and status != task.status:
        return skip(draft, Skip(task.id, task.revision, notes, partly=status == PARTIAL))
    outcome = standard.set_status(draft, change)
    if status == task.status:
        return outcome
    if status == draft.workflow.initial and not draft.abilities.is_early:
        extras = extras_of(task)
        counters = extras.counters._replace(failure_count=0, merge_failure_count=0, last_failure_at="")
        restarted = with_extras(draft.tasks[task.id], extras._replace(counters=counters))
        draft.record(restarted, status, f"Failure count reset during manual restart{notes and f': {notes}'}")
    return _moved(draft, task, outcome.summary, f"set to {status}")


def approve(draft: SqlitePlanBuilder, change: Approve) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    notes = change.notes.strip() or (
        "" if draft.abilities.is_early else "Approved via steroids tasks approve"
    )
    return _moved(draft, task, standard.approve(draft, replace(change, notes=notes)).summary, "approved")


def reject(draft: SqlitePlanBuilder, change: Reject) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    if task.rejections + 1 >= MOST_REJECTIONS:
        return _fail(draft, change)
    summary = standard.reject(draft, change).summary
    if task.status != draft.workflow.review:
        draft.warnings.append("steroids-cli shows the coder only rejections from review; add a note as well.")
    return _moved(draft, task, summary, "rejected")


def skip(draft: SqlitePlanBuilder, change: Skip) -> Outcome:
    if draft.abilities.is_early:
        raise too_old(Skip.ability)
    task = draft.task(change.task_id, change.revision)
    status = PARTIAL if change.partly else SKIPPED
    if task.status == status:
        return Outcome(f"{quoted(task.title)} is already {status}")
    if task.status == draft.workflow.done:
        raise WrongState(f"{quoted(task.title)} is completed, so there is nothing to skip.")
    draft.record(draft.unlocked(task), status, change.notes.strip())
    draft.edits.append(OwnEdit(change))
    summary = f"Skipped {'the rest of ' if change.partly else ''}{quoted(task.title)}"
    return _moved(draft, task, summary, "skipped")


def reset_rejections(draft: SqlitePlanBuilder, change: ResetRejections) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    if task.rejections == change.count:
        return Outcome(f"The rejection count of {quoted(task.title)} is {change.count} already")
    notes = change.notes.strip() or f"Rejection count reset from {task.rejections} to {change.count}"
    reset = draft.record(draft.unlocked(task)._replace(rejections=change.count), task.status, notes)
    undo = ResetRejections(task.id, reset.revision, f"{views.UNDO} rejection count reset.", task.rejections)
    return Outcome(f"Reset the rejection count of {quoted(task.title)}", undo)


def add_note(draft: SqlitePlanBuilder, change: AddNote) -> Outcome:
    if change.task_id is None:
        raise BadArguments("A note in a steroids-cli project belongs to a task.", "Choose one.")
    task, text = draft.task(change.task_id), required(change.text, "A note needs some text.")
    _check_length("note", text, _LONGEST_NOTE)
    extras = extras_of(task)
    if change.note_id in extras.note_ids:
        raise Conflict("The note has been added already.")
    draft.put_task(with_extras(task, extras._replace(note_ids=(*extras.note_ids, change.note_id))))
    draft.edits.append(OwnEdit((replace(change, text=text), draft.context)))
    return Outcome(
        f"Left a note for the coder on {quoted(task.title)}", WithdrawNote(task.id, change.note_id)
    )


def _fail(draft: SqlitePlanBuilder, change: Reject) -> Outcome:
    task, notes = standard.rejectable(draft, change)
    reason = f"Exceeded {MOST_REJECTIONS} rejections"
    draft.record(draft.unlocked(task), FAILED, f"{reason}. Last note: {notes}", Verdict.REJECTED)
    dispute = Dispute(
        id=views.dispute_id(task.id, len(draft.disputes_of(task.id))),
        task_id=task.id,
        type="system",
        is_open=True,
        reason=reason,
        coder_position="Task exceeded maximum rejection count and requires human intervention.",
        created_by="system",
        created_at=draft.context.now,
    )
    undo = reversal(draft, task, "rejected", draft.put_dispute(dispute))
    return Outcome(f"Rejected {quoted(task.title)}, which fails it at {MOST_REJECTIONS} rejections", undo)


def _moved(draft: SqlitePlanBuilder, before: Task, summary: str, what: str) -> Outcome:
    if any(one.moves_task and one.stored for one in draft.disputes_of(before.id)):
        draft.warnings.append(f"The dispute about {quoted(before.title)} stays open.")
    return Outcome(summary, reversal(draft, before, what))


def _with_fields_noted(draft: SqlitePlanBuilder, before: Task, outcome: Outcome) -> Outcome:
    if not isinstance(outcome.undo, TaskChange):
        return outcome
    old, new = _fields(before), _fields(after := draft.tasks[before.id])
    changed = ", ".join(f"{name}={value}" for name, value in new.items() if value != old[name])
    noted = draft.record(after, after.status, f"Fields updated: {changed}")
    return outcome._replace(undo=replace(outcome.undo, revision=noted.revision))


def _fields(task: Task) -> dict[str, str]:
    return {**task.json_fields(EDITABLE_FIELDS), "sectionId": task.section_id or ""}


def _check_description(draft: SqlitePlanBuilder, text: str) -> None:
    if text.strip() and not draft.abilities.has_descriptions:
        raise too_old("keep a task's description")
    _check_length("description", text.strip(), _LONGEST_DESCRIPTION)


def _check_length(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise BadArguments(f"The {what} has {len(text):,} characters; steroids-cli takes {limit:,} at most.")
