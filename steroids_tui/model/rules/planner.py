"""Runs a batch of changes through the rules."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from steroids_tui.model import changes
from steroids_tui.model.changes import Change, Context
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import Plan, Refusal, Step
from steroids_tui.model.rules import (
    dispute_rules,
    lock_rules,
    planning_rules,
    section_rules,
    task_rules,
    work_rules,
)
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Workflow

Rules = Mapping[type[Change], Callable[[PlanBuilder, Any], Outcome]]

# A format takes these, less the changes that it lacks and with its own where it differs.
STANDARD_RULES: Rules = {
    changes.AddTask: task_rules.add_task,
    changes.EditTask: task_rules.edit_task,
    changes.SetPriority: planning_rules.set_priority,
    changes.SetDependencies: planning_rules.set_dependencies,
    changes.SetHold: planning_rules.set_hold,
    changes.SetOrigin: planning_rules.set_origin,
    changes.SetStatus: task_rules.set_status,
    changes.RevertStatus: task_rules.set_status,
    changes.Approve: task_rules.approve,
    changes.Reject: task_rules.reject,
    changes.AddNote: task_rules.add_note,
    changes.MoveTask: task_rules.move_task,
    changes.ReorderTask: task_rules.reorder_task,
    changes.DeleteTask: task_rules.delete_task,
    changes.RestoreTask: task_rules.restore_task,
    changes.RecordWork: work_rules.record_work,
    changes.RecordCall: work_rules.record_call,
    changes.SendBack: work_rules.send_back,
    changes.RecordMerge: work_rules.record_merge,
    changes.RetryMerge: work_rules.retry_merge,
    changes.DiscardWork: work_rules.discard_work,
    changes.RevertWork: work_rules.revert_work,
    changes.AddSection: section_rules.add_section,
    changes.RenameSection: section_rules.rename_section,
    changes.ReorderSection: section_rules.reorder_section,
    changes.DeleteSection: section_rules.delete_section,
    changes.RestoreSection: section_rules.restore_section,
    changes.OpenDispute: dispute_rules.open_dispute,
    changes.SetPosition: dispute_rules.set_position,
    changes.ResolveDispute: dispute_rules.resolve_dispute,
    changes.WithdrawDispute: dispute_rules.withdraw_dispute,
    changes.ReopenDispute: dispute_rules.reopen_dispute,
    changes.HoldLock: lock_rules.hold_lock,
    changes.HoldSectionLock: lock_rules.hold_section_lock,
    changes.ReleaseLock: lock_rules.release_lock,
    changes.ReleaseSectionLock: lock_rules.release_section_lock,
}


def make_plan(
    snapshot: Snapshot, batch: Iterable[Change], context: Context, workflow: Workflow, rules: Rules
) -> Plan:
    return plan_in(PlanBuilder(snapshot, workflow, context), batch, rules)


def plan_in(builder: PlanBuilder, batch: Iterable[Change], rules: Rules) -> Plan:
    """Plans a batch. Each change sees the ones before it. A refused one does not stop the rest."""
    steps: list[Step] = []
    refusals: list[Refusal] = []
    batch = list(batch)
    builder.arriving = {change.task_id for change in batch if isinstance(change, changes.AddTask)}
    for change in batch:
        builder.edits, builder.warnings = [], []
        try:
            summary, undo, confirmation = rules[type(change)](builder, change)
        except SteroidsError as error:
            refusals.append(Refusal(change, error.with_traceback(None)))
        else:
            steps.append(
                Step(change, summary, tuple(builder.edits), undo, tuple(builder.warnings), confirmation)
            )
    changed = any(step.edits for step in steps)
    return Plan(tuple(steps), tuple(refusals), builder.finish() if changed else builder.original)
