"""The changes that a steroids-cli project takes."""

from collections.abc import Callable
from typing import Any

from steroids_tui.formats.steroids_sqlite import deleting, dispute_rules, section_rules, task_rules, undoing
from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder
from steroids_tui.model import changes
from steroids_tui.model.rules import lock_rules
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.rules.planner import STANDARD_RULES


def _release_lock(builder: SqlitePlanBuilder, change: changes.ReleaseLock) -> Outcome:
    lock = builder.task(change.task_id).lock
    undo = lock and undoing.RestoreLock(change.task_id, lock, is_section=False)
    return lock_rules.release_lock(builder, change)._replace(undo=undo)


def _release_section_lock(builder: SqlitePlanBuilder, change: changes.ReleaseSectionLock) -> Outcome:
    lock = builder.section(change.section_id).lock
    undo = lock and undoing.RestoreLock(change.section_id, lock, is_section=True)
    return lock_rules.release_section_lock(builder, change)._replace(undo=undo)


# Each is given a SqlitePlanBuilder.
RULES: dict[type[changes.Change], Callable[[Any, Any], Outcome]] = {
    **{
        kind: STANDARD_RULES[kind]
        for kind in (changes.SetPosition, changes.WithdrawDispute, changes.ReopenDispute)
    },
    changes.AddTask: task_rules.add_task,
    changes.EditTask: task_rules.edit_task,
    changes.MoveTask: task_rules.move_task,
    changes.SetStatus: task_rules.set_status,
    changes.Approve: task_rules.approve,
    changes.Reject: task_rules.reject,
    changes.Skip: task_rules.skip,
    changes.ResetRejections: task_rules.reset_rejections,
    changes.AddNote: task_rules.add_note,
    changes.SetDependencies: task_rules.set_dependencies,
    changes.DeleteTask: deleting.delete_task,
    changes.RestartTask: deleting.reset_task,
    changes.AddSection: section_rules.add_section,
    changes.SetSectionPriority: section_rules.set_priority,
    changes.SetSectionDependencies: section_rules.set_dependencies,
    changes.DeleteSection: section_rules.delete_section,
    changes.OpenDispute: dispute_rules.open_dispute,
    changes.ResolveDispute: dispute_rules.resolve_dispute,
    changes.ReleaseLock: _release_lock,
    changes.ReleaseSectionLock: _release_section_lock,
    deleting.PutBackTask: deleting.put_back_task,
    deleting.UndoReset: deleting.undo_reset,
    section_rules.PutBackSection: section_rules.put_back_section,
    undoing.Revert: undoing.revert,
    undoing.WithdrawTask: undoing.withdraw_task,
    undoing.WithdrawSection: undoing.withdraw_section,
    undoing.WithdrawNote: undoing.withdraw_note,
    undoing.RestoreLock: undoing.restore_lock,
}
