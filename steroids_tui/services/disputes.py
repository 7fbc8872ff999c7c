"""Listing, opening and settling disputes."""

from typing import NamedTuple

from steroids_tui.model.changes import Change, DisputeChange, OpenDispute, ResolveDispute, SetPosition
from steroids_tui.model.disputes import Decision, Dispute, Side
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import find_dispute, find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.project import Project
from steroids_tui.services.changes import Operation


class DisputeResult(NamedTuple):
    plan: Plan
    dispute: Dispute


def is_stale(project: Project, dispute: Dispute) -> bool:
    return dispute.is_stale(project.clock(), project.dispute_timeout)


def list_disputes(project: Project, snapshot: Snapshot, status: str, *, only_stale: bool) -> list[Dispute]:
    """Those with a status: open, resolved or all. Raises while the disputes cannot be read."""
    if snapshot.disputes_error:
        raise snapshot.disputes_error
    return [
        dispute
        for dispute in snapshot.disputes.values()
        if status in ("all", dispute.status) and (is_stale(project, dispute) or not only_stale)
    ]


def open_dispute(
    operation: Operation,
    task_name: str,
    reason: str,
    kind: str = OpenDispute.type,
    position: str = "",
    side: Side | None = None,
) -> DisputeResult:
    """Opens a dispute. With no side, the position is the coder's unless the type is `reviewer`."""
    side = side or (Side.REVIEWER if kind == Side.REVIEWER else Side.CODER)
    coder, reviewer = (position, "") if side == Side.CODER else ("", position)

    def choose(snapshot: Snapshot) -> list[Change]:
        task = find_task(snapshot, task_name)
        return [OpenDispute(task.id, task.revision, reason, kind, coder, reviewer)]

    return _result(operation.apply(choose))


def set_position(operation: Operation, name: str, side: Side, position: str) -> DisputeResult:
    def choose(snapshot: Snapshot) -> list[Change]:
        dispute = find_dispute(snapshot, name)
        return [SetPosition(dispute.id, dispute.revision, side, position)]

    return _result(operation.apply(choose))


def resolution(dispute: Dispute, task: Task | None, decision: Decision, notes: str) -> ResolveDispute:
    """The change that settles a dispute, as it and its task were seen."""
    return ResolveDispute(dispute.id, dispute.revision, task.revision if task else None, decision, notes)


def resolve_dispute(
    operation: Operation, name: str, decision: Decision | None, notes: str = ""
) -> DisputeResult:
    """Settles a dispute, or answers a question with the notes. Only a question needs no decision."""

    def choose(snapshot: Snapshot) -> list[Change]:
        dispute = find_dispute(snapshot, name)
        if not (decision or dispute.is_question):
            raise BadArguments("--decision is required.", f"Choose from {', '.join(Decision)}.")
        return [resolution(dispute, snapshot.tasks.get(dispute.task_id), decision or Decision.CUSTOM, notes)]

    return _result(operation.apply(choose))


def _result(plan: Plan) -> DisputeResult:
    change = plan.steps[0].change
    assert isinstance(change, DisputeChange | OpenDispute)
    return DisputeResult(plan, plan.snapshot.disputes[change.dispute_id])
