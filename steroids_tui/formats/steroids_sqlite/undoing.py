"""The changes that take ours back. They delete only rows that we added and nobody has built on."""

from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder, with_extras
from steroids_tui.formats.steroids_sqlite.views import UNDO, Counters, extras_of, section_extras_of
from steroids_tui.model.changes import Change, DeleteSection, DisputeChange, TaskChange, change_class
from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import Conflict
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules import dispute_rules, section_rules
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.tasks import Lock, Task
from steroids_tui.model.text import clean_line, quoted


@change_class
class Revert(TaskChange):
    """Puts back a status with its counts, and closes or reopens the dispute that moved it."""

    ability = "undo a change of status"
    status: str
    rejections: int
    counters: Counters
    notes: str
    dispute: DisputeChange | None = None


@change_class
class WithdrawTask(TaskChange):
    ability = "take back a new task"


@change_class
class WithdrawSection(DeleteSection):
    ability = "take back a new section"


@change_class
class WithdrawNote(Change):
    ability = "take back a note"
    task_id: str
    note_id: str


@change_class
class RestoreLock(Change):
    ability = "put back a lock"
    owner_id: str
    lock: Lock
    is_section: bool


def reversal(draft: SqlitePlanBuilder, before: Task, what: str, dispute: Dispute | None = None) -> Revert:
    return Revert(
        before.id,
        draft.tasks[before.id].revision,
        before.status,
        before.rejections,
        extras_of(before).counters,
        f"{UNDO} {what}.",
        DisputeChange(dispute.id, dispute.revision) if dispute else None,
    )


def revert(draft: SqlitePlanBuilder, change: Revert) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    dispute = dispute_rules.as_seen(draft, change.dispute) if change.dispute else None
    task = with_extras(draft.unlocked(task), extras_of(task)._replace(counters=change.counters))
    draft.record_as_is(task._replace(rejections=change.rejections), change.status, change.notes)
    if dispute and dispute.is_open:
        draft.put_dispute(dispute_rules.closed(draft, dispute, Decision.CUSTOM, f"{UNDO} withdrawn."))
    elif dispute:
        draft.put_dispute(dispute_rules.reopened(dispute))
    return Outcome(f"Set {quoted(task.title)} back to {clean_line(change.status)}")


def withdraw_task(draft: SqlitePlanBuilder, change: WithdrawTask) -> Outcome:
    task = draft.task(change.task_id, change.revision)
    is_needed = any(other.stored and task.id in extras_of(other).needs for other in draft.tasks.values())
    if task.lock or task.stored or is_needed or draft.disputes_of(task.id):
        raise Conflict(f"{quoted(task.title)} has a lock, note, dispute or dependency by now, so it stays.")
    draft.drop_task(task)
    return Outcome(f"Took back {quoted(task.title)}")


def withdraw_section(draft: SqlitePlanBuilder, change: WithdrawSection) -> Outcome:
    section = draft.section(change.section_id)
    is_needed = any(section.id in section_extras_of(other).needs for other in draft.sections.values())
    if section.lock or is_needed or section_extras_of(section).needs:
        raise Conflict(f"{quoted(section.name)} has a lock or a dependency by now, so it stays.")
    section_rules.delete_section(draft, change)
    return Outcome(f"Took back section {quoted(section.name)}")


def withdraw_note(draft: SqlitePlanBuilder, change: WithdrawNote) -> Outcome:
    task = draft.task(change.task_id)
    extras = extras_of(task)
    kept = tuple(key for key in extras.note_ids if key != change.note_id)
    if kept != extras.note_ids:
        draft.put_task(with_extras(task, extras._replace(note_ids=kept)))
        draft.edits.append(OwnEdit(change))
    return Outcome(f"Took back the note on {quoted(task.title)}")


def restore_lock(draft: SqlitePlanBuilder, change: RestoreLock) -> Outcome:
    owner = draft.section(change.owner_id) if change.is_section else draft.task(change.owner_id)
    if owner.lock:
        raise Conflict(f"The lock has passed to {owner.lock.holder} meanwhile.")
    if isinstance(owner, Task):
        draft.put_task(owner._replace(lock=change.lock))
    else:
        draft.put_section(owner._replace(lock=change.lock))
    return Outcome(f"Gave the lock back to {change.lock.holder}")
