"""Changes to disputes. One that is not minor moves its task, when it is opened and when it is resolved."""

import uuid
from dataclasses import replace

from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder
from steroids_tui.formats.steroids_sqlite.task_rules import LONGEST_NOTE, add_note
from steroids_tui.formats.steroids_sqlite.undoing import reversal
from steroids_tui.formats.steroids_sqlite.views import DISPUTED, extras_of
from steroids_tui.model.changes import AddNote, OpenDispute, ResolveDispute
from steroids_tui.model.disputes import MINOR, QUESTION, Decision, Dispute
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.rules import dispute_rules as standard
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.text import quoted, shortened

_USUAL_REASONS = (
    "architecture",
    "specification",
    "approach",
    "requirements",
    "style",
    "security",
    "scope",
    "other",
)


def open_dispute(builder: SqlitePlanBuilder, change: OpenDispute) -> Outcome:
    if change.type == QUESTION:
        raise NotPermitted("steroids-cli has no dispute of the type question.")
    before = builder.task(change.task_id, change.revision)
    reason = change.reason.strip()
    has_position = (change.coder_position + change.reviewer_position).strip()
    # What `steroids dispute log` writes: a remark is the coder's position on a matter of style.
    is_remark = change.type == MINOR and not has_position and reason not in ("", *_USUAL_REASONS)
    outcome = standard.open_dispute(
        builder, replace(change, reason="style", coder_position=reason) if is_remark else change
    )
    task = builder.tasks[before.id]
    if is_remark:
        logged = builder.record(task, task.status, f"Minor disagreement logged: {reason}")
        builder.put_task(logged._replace(changed_at=task.changed_at))
    if change.type == MINOR:
        return outcome
    builder.record(task, DISPUTED, f"Dispute created: {reason}")
    return outcome._replace(undo=reversal(builder, before, "disputed", builder.disputes[change.dispute_id]))


def resolve_dispute(builder: SqlitePlanBuilder, change: ResolveDispute) -> Outcome:
    if change.decision is Decision.RETRY:
        raise NotPermitted(
            "steroids-cli cannot try a disputed task again as it stands.", "Decide for a side."
        )
    dispute, notes, outcome = standard.resolvable(builder, change)
    if not dispute.moves_task or dispute.task_id not in builder.tasks:
        return standard.resolve_dispute(builder, change)
    before = builder.task(dispute.task_id, change.revision)
    status, order = builder.workflow.working, "Coder must implement changes. "
    if change.decision is Decision.CODER:
        status, order = builder.workflow.done, ""
    builder.record(
        builder.unlocked(before), status, f"Dispute resolved in favor of {change.decision}. {order}{notes}"
    )
    resolved = builder.put_dispute(standard.closed(builder, dispute, change.decision, notes))
    undo = reversal(builder, before, "the dispute is open again", resolved)
    # Of the audit, steroids-cli shows its coder only the rejections from review.
    if status == builder.workflow.working and builder.abilities.has_notes:
        note_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{dispute.id} {len(extras_of(before).note_ids)}"))
        add_note(builder, AddNote(before.id, _for_the_coder(dispute, change.decision, notes), note_id))
        undo = replace(undo, note_id=note_id)
    return Outcome(f"Resolved {quoted(before.title)} {outcome}", undo)


def _for_the_coder(dispute: Dispute, decision: Decision, notes: str) -> str:
    is_for_reviewer = decision is Decision.REVIEWER
    parts = (
        f"A person has decided the dispute about this task{' for the reviewer' if is_for_reviewer else ''}.",
        notes and f"The decision: {notes}",
        f"The dispute: {dispute.reason}",
        is_for_reviewer and dispute.reviewer_position and f"The reviewer said: {dispute.reviewer_position}",
    )
    return shortened("\n".join(part for part in parts if part), LONGEST_NOTE)
