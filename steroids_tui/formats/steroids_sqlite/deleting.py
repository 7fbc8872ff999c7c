"""Deleting a task, and resetting one, which deletes its calls. The writer keeps the rows for an undo."""

from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite import undoing
from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder, with_extras
from steroids_tui.formats.steroids_sqlite.views import BLOCKED, extras_of
from steroids_tui.model.changes import DeleteTask, DisputeChange, RestartTask, RestoreTask, change_class
from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import Conflict, WrongState
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules import dispute_rules, task_rules
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.rules.planning_rules import rejoin_dependents
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.model.undone import UNDO


@change_class
class PutBackTask(RestoreTask):
    disputes: tuple[Dispute, ...] = ()


@change_class
class UndoReset(undoing.Revert):
    calls: "Calls | None" = None
    conflicts: int = 0
    running_calls: tuple[str, ...] = ()
    disputes: tuple[DisputeChange, ...] = ()


class Calls(NamedTuple):
    """The calls that a task had at one version. As an edit, it deletes them or puts them back."""

    task_id: str
    version: int
    come_back: bool = False


def delete_task(builder: SqlitePlanBuilder, change: DeleteTask) -> Outcome:
    task = _without_agent(builder, change)
    disputes = tuple(builder.disputes_of(task.id))
    summary, undo, question = task_rules.delete_task(builder, change)
    assert isinstance(undo, RestoreTask)
    question += " Its calls, notes and disputes go with it."
    return Outcome(summary, PutBackTask(undo.task, None, undo.dependents, disputes), question)


def put_back_task(builder: SqlitePlanBuilder, change: PutBackTask) -> Outcome:
    task = change.task
    if task.id in builder.tasks:
        raise Conflict(f"{quoted(task.title)} is back already.")
    task = task._replace(
        section_id=task.section_id if task.section_id in builder.sections else None,
        depends_on=tuple(key for key in task.depends_on if key in builder.tasks),
    )
    builder.put_back(task, change.disputes)
    rejoin_dependents(builder, task, change.dependents)
    return Outcome(f"Restored {quoted(task.title)}", DeleteTask(task.id, task.revision))


def reset_task(builder: SqlitePlanBuilder, change: RestartTask) -> Outcome:
    """Writes what `steroids tasks reset` does. With no call on record, the coder is asked again."""
    builder.refuse_coder("reset a task")
    before = _without_agent(builder, change)
    extras, name = extras_of(before), quoted(before.title)
    counters = extras.counters._replace(failure_count=0, merge_failure_count=0)
    task = with_extras(
        builder.unlocked(before), extras._replace(counters=counters, conflicts=0, running_calls=())
    )
    closed = [
        builder.put_dispute(dispute_rules.closed(builder, one, Decision.CUSTOM, "Bulk reset via CLI"))
        for one in builder.disputes_of(task.id)
        if one.is_open and one.stored
    ]
    builder.edits.append(OwnEdit(Calls(task.id, task.version)))
    task = builder.record(
        task._replace(rejections=0, lock=None), builder.workflow.initial, "Human-initiated bulk reset via CLI"
    )
    if before.status in BLOCKED:
        builder.warnings.append("Its branch stays. `steroids tasks reset` deletes that too, on the remote.")
    undo = UndoReset(
        task.id,
        task.revision,
        before.status,
        before.rejections,
        extras.counters,
        f"{UNDO} reset.",
        calls=Calls(task.id, before.version, come_back=True),
        conflicts=extras.conflicts,
        running_calls=extras.running_calls,
        disputes=tuple(DisputeChange(one.id, one.revision) for one in closed),
    )
    question = (
        f"Reset {name}, so that the coder starts again? Its calls are deleted, with their costs, "
        f"and its counts are cleared.{' Its open disputes are closed.' if closed else ''}"
    )
    return Outcome(f"Reset {name}", undo, question)


def undo_reset(builder: SqlitePlanBuilder, change: UndoReset) -> Outcome:
    disputes = [dispute_rules.as_seen(builder, one) for one in change.disputes]
    outcome = undoing.revert(builder, change)
    task = builder.tasks[change.task_id]
    extras = extras_of(task)._replace(conflicts=change.conflicts, running_calls=change.running_calls)
    builder.put_task(with_extras(task, extras))
    for dispute in disputes:
        builder.put_dispute(dispute_rules.reopened(dispute))
    builder.edits.append(OwnEdit(change.calls))
    return outcome


def _without_agent(builder: SqlitePlanBuilder, change: DeleteTask | RestartTask) -> Task:
    task = builder.task(change.task_id, change.revision)
    if builder.has_agent(task):
        raise WrongState(f"An agent is at work on {quoted(task.title)}.", "Stop its runner first.")
    return task
