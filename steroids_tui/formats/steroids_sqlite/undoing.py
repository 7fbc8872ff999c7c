"""The changes that take ours back. They delete only rows that we added and nobody has built on."""

from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder, with_extras
from steroids_tui.formats.steroids_sqlite.views import Counters, extras_of
from steroids_tui.model.changes import Change, DeleteSection, DisputeChange, TaskChange, change_class
from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import Conflict
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules import dispute_rules, section_rules
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.tasks import Lock, Task
from steroids_tui.model.text import clean_line, quoted
from steroids_tui.model.undone import UNDO


@change_class
class Revert(TaskChange):
    """Puts back a status with its counts, and closes or reopens the dispute that moved it."""

    ability = "undo a change of status"
    reverts_status = True
    status: str
    rejections: int
    counters: Counters
    notes: str
    dispute: DisputeChange | None = None
    # The note that told the coder of it.
    note_id: str = ""


@change_class
class WithdrawTask(TaskChange):
    ability = "take back a new task"
    depends_on: tuple[str, ...]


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


def reversal(builder: SqlitePlanBuilder, before: Task, what: str, dispute: Dispute | None = None) -> Revert:
    return Revert(
        before.id,
        builder.tasks[before.id].revision,
        before.status,
        before.rejections,
        extras_of(before).counters,
        f"{UNDO} {what}.",
        DisputeChange(dispute.id, dispute.revision) if dispute else None,
    )


def revert(builder: SqlitePlanBuilder, change: Revert) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    dispute = dispute_rules.as_seen(builder, change.dispute) if change.dispute else None
    task = with_extras(builder.unlocked(task), extras_of(task)._replace(counters=change.counters))
    builder.record_as_is(task._replace(rejections=change.rejections), change.status, change.notes)
    if dispute and dispute.is_open:
        builder.put_dispute(dispute_rules.closed(builder, dispute, Decision.CUSTOM, f"{UNDO} withdrawn."))
    elif dispute:
        builder.put_dispute(dispute_rules.reopened(dispute))
    if change.note_id:
        withdraw_note(builder, WithdrawNote(task.id, change.note_id))
    return Outcome(f"Set {quoted(task.title)} back to {clean_line(change.status)}")


def withdraw_task(builder: SqlitePlanBuilder, change: WithdrawTask) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    is_linked = task.depends_on != change.depends_on or builder.dependents(task.id)
    if task.lock or task.stored or is_linked or builder.disputes_of(task.id):
        raise Conflict(f"{quoted(task.title)} has a lock, note, dispute or dependency by now, so it stays.")
    builder.drop_task(task)
    return Outcome(f"Took back {quoted(task.title)}")


def withdraw_section(builder: SqlitePlanBuilder, change: WithdrawSection) -> Outcome:
    section = builder.section(change.section_id)
    is_needed = any(section.id in other.depends_on for other in builder.sections.values())
    if section.lock or is_needed or section.depends_on:
        raise Conflict(f"{quoted(section.name)} has a lock or a dependency by now, so it stays.")
    section_rules.delete_section(builder, change)
    return Outcome(f"Took back section {quoted(section.name)}")


def withdraw_note(builder: SqlitePlanBuilder, change: WithdrawNote) -> Outcome:
    task = builder.task(change.task_id)
    extras = extras_of(task)
    kept = tuple(key for key in extras.note_ids if key != change.note_id)
    if kept != extras.note_ids:
        builder.put_task(with_extras(task, extras._replace(note_ids=kept)))
        builder.edits.append(OwnEdit(change))
    return Outcome(f"Took back the note on {quoted(task.title)}")


def restore_lock(builder: SqlitePlanBuilder, change: RestoreLock) -> Outcome:
    owner = builder.section(change.owner_id) if change.is_section else builder.task(change.owner_id)
    if owner.lock:
        raise Conflict(f"The lock has passed to {owner.lock.holder} meanwhile.")
    if isinstance(owner, Task):
        builder.put_task(owner._replace(lock=change.lock))
    else:
        builder.put_section(owner._replace(lock=change.lock))
    return Outcome(f"Gave the lock back to {change.lock.holder}")
