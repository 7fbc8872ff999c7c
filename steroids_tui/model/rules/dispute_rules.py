"""What each change to a dispute does, and when it is refused."""

from steroids_tui.model.changes import (
    DisputeChange,
    OpenDispute,
    ReopenDispute,
    ResolveDispute,
    SetPosition,
    WithdrawDispute,
)
from steroids_tui.model.disputes import DISPUTE_TYPES, MINOR, QUESTION, Decision, Dispute, Side
from steroids_tui.model.errors import BadArguments, Conflict, NotFound, WrongState
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder, defect_error, required
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, led_by, quoted, short_id
from steroids_tui.model.undone import RESOLUTION, UNDONE_RESOLUTION


def open_dispute(builder: PlanBuilder, change: OpenDispute) -> Outcome:
    builder.require_disputes()
    task = builder.task(change.task_id, change.revision)
    if change.type not in DISPUTE_TYPES:
        raise BadArguments(
            f"{quoted(change.type)} is not a type of dispute.", f"Choose from {', '.join(DISPUTE_TYPES)}."
        )
    # A redo finds the dispute that its undo withdrew, and opens that one again.
    earlier = builder.disputes.get(change.dispute_id)
    dispute = Dispute(
        id=change.dispute_id,
        task_id=task.id,
        type=change.type,
        is_open=True,
        reason=required(change.reason, "A dispute needs a reason."),
        coder_position=change.coder_position.strip(),
        reviewer_position=change.reviewer_position.strip(),
        created_by=builder.signature(),
        created_at=builder.context.now,
    )
    if dispute.moves_task:
        require_undisputed(builder, task)
        builder.unlocked(task)
    dispute = builder.put_dispute(reopened(earlier) if earlier else dispute)
    verb = {MINOR: "Logged a minor dispute", QUESTION: "Asked a question"}.get(
        dispute.type, "Opened a dispute"
    )
    return Outcome(f"{verb} on {quoted(task.title)}", WithdrawDispute(dispute.id, dispute.revision))


def set_position(builder: PlanBuilder, change: SetPosition) -> Outcome:
    dispute = still_open(builder, change)
    position = change.position.strip()
    if position == dispute.position(change.side):
        return Outcome(f"The {change.side}'s position is unchanged")
    edited = builder.put_dispute(
        dispute._replace(coder_position=position)
        if change.side is Side.CODER
        else dispute._replace(reviewer_position=position)
    )
    undo = SetPosition(dispute.id, edited.revision, change.side, dispute.position(change.side))
    return Outcome(f"Recorded the {change.side}'s position on {subject(builder, dispute)}", undo)


def resolvable(builder: PlanBuilder, change: ResolveDispute) -> tuple[Dispute, str, str]:
    """Checks a resolution. Returns the dispute, the notes, and the outcome in words."""
    builder.refuse_coder("resolve a dispute")
    dispute = still_open(builder, change)
    notes = change.notes.strip()
    outcome = f"for the {change.decision}"
    if dispute.is_question:
        required(notes, "A question needs an answer: give it as the notes.")
    elif change.decision is Decision.CUSTOM:
        required(notes, "A custom decision needs notes that say what it is.")
        outcome = "with a custom decision"
    return dispute, notes, outcome


def resolve_dispute(builder: PlanBuilder, change: ResolveDispute) -> Outcome:
    dispute, notes, outcome = resolvable(builder, change)
    decision, is_retry = change.decision, change.decision is Decision.RETRY
    if dispute.is_question:
        # Siding with a coder that has stopped to ask would complete work that is not done.
        decision, outcome = Decision.CUSTOM, "with an answer"
    elif is_retry:
        decision, outcome = Decision.CUSTOM, "to be tried again"
    revision, previous_status = None, ""
    if dispute.moves_task and dispute.task_id in builder.tasks:
        task = builder.unlocked(builder.task(dispute.task_id, change.revision))
        status = builder.workflow.done if decision is Decision.CODER else builder.workflow.working
        status = task.status if is_retry else status
        revision = builder.record(task, status, led_by(f"{RESOLUTION} {outcome}.", notes)).revision
        previous_status = task.status
    # A custom decision is never stored without notes.
    resolved = builder.put_dispute(closed(builder, dispute, decision, notes or "Try again." * is_retry))
    undo = ReopenDispute(dispute.id, resolved.revision, revision, previous_status)
    if dispute.is_question:
        return Outcome(f"Answered the question on {subject(builder, dispute)}", undo)
    return Outcome(f"Resolved {subject(builder, dispute)} {outcome}", undo)


def withdraw_dispute(builder: PlanBuilder, change: WithdrawDispute) -> Outcome:
    dispute = still_open(builder, change)
    builder.put_dispute(
        closed(builder, dispute, Decision.CUSTOM, "Undo: withdrawn, and the task did not move.")
    )
    return Outcome(f"Withdrew the dispute on {subject(builder, dispute)}")


def reopen_dispute(builder: PlanBuilder, change: ReopenDispute) -> Outcome:
    dispute = as_seen(builder, change)
    if dispute.task_id in builder.tasks:
        task = builder.task(dispute.task_id, change.revision)
        notes = UNDONE_RESOLUTION
        if dispute.type == MINOR:
            # Its resolution left no entry, and reopening clears it from the dispute: keep it here.
            was = f"{notes} It was resolved by {dispute.resolved_by}: {dispute.resolution}."
            builder.record(task, task.status, led_by(was, dispute.resolution_notes))
        else:
            require_undisputed(builder, task)
            builder.record(builder.unapproved(builder.unlocked(task)), change.status or task.status, notes)
    builder.put_dispute(reopened(dispute))
    return Outcome(f"Reopened the dispute on {subject(builder, dispute)}")


def as_seen(builder: PlanBuilder, change: DisputeChange) -> Dispute:
    builder.require_disputes()
    dispute = builder.disputes.get(change.dispute_id)
    if dispute is None:
        raise NotFound("The dispute has been deleted meanwhile.")
    if dispute.defect:
        raise defect_error(f"The dispute on {subject(builder, dispute)}", dispute.defect)
    if dispute.revision != change.seen:
        what = (
            "changed"
            if dispute.is_open
            else f"been resolved by {clean_line(dispute.resolved_by) or 'somebody'}"
        )
        raise Conflict(
            f"The dispute on {subject(builder, dispute)} has {what} meanwhile.",
            "Look at it again before you decide.",
        )
    return dispute


def still_open(builder: PlanBuilder, change: DisputeChange) -> Dispute:
    dispute = as_seen(builder, change)
    if not dispute.is_open:
        raise WrongState(f"The dispute on {subject(builder, dispute)} is resolved already.")
    return dispute


def require_undisputed(builder: PlanBuilder, task: Task) -> None:
    if other := next(
        (one for one in builder.disputes.values() if one.task_id == task.id and one.moves_task), None
    ):
        state = "is held by" if other.holds_task else "has the open"
        raise WrongState(
            f"{quoted(task.title)} {state} dispute {clean_line(short_id(other.id))} already.",
            "Add your position to that one, or resolve it.",
        )


def closed(builder: PlanBuilder, dispute: Dispute, decision: Decision, notes: str) -> Dispute:
    return dispute._replace(
        is_open=False,
        resolution=decision.value,
        resolution_notes=notes,
        resolved_by=builder.signature(),
        resolved_at=builder.context.now,
    )


def reopened(dispute: Dispute) -> Dispute:
    return dispute._replace(
        is_open=True, resolution="", resolution_notes="", resolved_by="", resolved_at=None
    )


def subject(builder: PlanBuilder, dispute: Dispute) -> str:
    task = builder.tasks.get(dispute.task_id)
    return quoted(task.title) if task else "a deleted task"
