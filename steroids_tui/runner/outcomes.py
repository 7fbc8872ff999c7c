"""What a finished call does to its task, judged against the project as it is by then."""

from collections.abc import Sequence
from typing import NamedTuple

from steroids_tui.model.calls import PUT_BACK, UNREAD_REPLY
from steroids_tui.model.changes import Approve, Change, OpenDispute, Reject, ReleaseLock, SendBack, SetStatus
from steroids_tui.model.disputes import MINOR, QUESTION
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.model.text import counted
from steroids_tui.model.undone import standing
from steroids_tui.project import Project
from steroids_tui.runner.agents.replies import ReviewDecision
from steroids_tui.runner.agents.trouble import Trouble
from steroids_tui.runner.reset_guard import ResetGuard, went_backwards
from steroids_tui.runner.steps import StepResult

_NO_REASON = "The reviewer gave no reason."
_LONGEST_REASON = 200


class StepOutcome(NamedTuple):
    changes: Sequence[Change] = ()
    # Somebody took the task, or moved it. That stands, and the call's result is dropped.
    was_taken: bool = False
    was_moved: bool = False
    # A note has come that the agent did not see, so the step is taken again.
    has_new_note: bool = False


def outcome_of(
    project: Project, now: Snapshot, guard: ResetGuard, result: StepResult, *, is_new: bool
) -> StepOutcome:
    """Decides what a step does to its task. `is_new` says that the task was pending before it.

    `project` acts for the agent that was called. Raises WentBackwards.
    """
    assert project.assignment
    if lost := guard.what_went_backwards(project, now):
        raise went_backwards(lost)
    if not guard.is_held(now):
        return StepOutcome(was_taken=True)
    before, task, workflow = guard.task, now.tasks[guard.task.id], project.workflow
    release = ReleaseLock(task.id, project.assignment.runner_id)
    if result.stash and not task.disputed:
        # Whatever the agent has said or set, the task is not further than it was.
        return StepOutcome([SetStatus(task.id, task.revision, workflow.working, result.stash.note), release])
    was_moved = guard.was_moved(project, now)
    changes: list[Change] = [result.evidence] if result.evidence else []
    # A coder that has handed its task in itself must pass the checks like any other.
    is_handed_in = before.status == workflow.working and task.status == workflow.review and not task.disputed
    back = [SetStatus(task.id, task.revision, workflow.working)] if is_handed_in else []
    if result.question and (is_handed_in or not was_moved):
        revision = project.plan(now, back).snapshot.tasks[task.id].revision
        return StepOutcome([*back, OpenDispute(task.id, revision, result.question, QUESTION), release])
    is_rejected = result.complaint or (result.review and result.review.decision is not ReviewDecision.APPROVE)
    if (
        result.succeeded
        and not is_rejected
        and (is_handed_in or not was_moved)
        and _has_new_note(project, before, task)
    ):
        return StepOutcome([*back, release], has_new_note=True)
    if result.complaint and (is_handed_in or not was_moved):
        changes.append(SendBack(task.id, task.revision, result.complaint))
    elif is_handed_in and task.has_unmerged_work and not result.succeeded:
        return StepOutcome([*back, release])
    elif not was_moved:
        changes += (
            [_result(project, task, result)] if result.succeeded else _setback(project, task, result, is_new)
        )
    if before.status == workflow.review or result.complaint:
        after = project.plan(now, changes).snapshot.tasks[task.id]
        notes = result.complaint or (result.review.notes if result.review else None)
        changes += _dispute_if_rejected_too_often(project, now, task, after, notes)
    return StepOutcome([*changes, release], was_moved=was_moved and not result.complaint)


def _has_new_note(project: Project, before: Task, task: Task) -> bool:
    """Whether anybody but the agent itself has added a note."""
    return any(
        entry.notes and entry.status == entry.previous_status and entry.actor != project.actor
        for entry in project.history(task)[before.version :]
    )


def _setback(project: Project, task: Task, result: StepResult, is_new: bool) -> list[Change]:
    """What a call that did not end well leaves in the history."""
    workflow, reply = project.workflow, result.reply
    if task.status == workflow.review:
        notes = f"{UNREAD_REPLY}\n{result.words}"
        return [SetStatus(task.id, task.revision, workflow.review, notes)] if result.words else []
    was_turned_away = result.may_be_outage or reply.trouble in (Trouble.USAGE_LIMIT, Trouble.LOGIN)
    if is_new and not result.was_called:
        return [SetStatus(task.id, task.revision, workflow.initial, PUT_BACK)]
    if is_new and was_turned_away and not result.left_work:
        return [SetStatus(task.id, task.revision, workflow.initial, f"{PUT_BACK} The coder {reply.failure}.")]
    return []


def _result(project: Project, task: Task, result: StepResult) -> Change:
    if (review := result.review) is None:
        notes = "\n\n".join(filter(None, [result.words, result.warning]))
        return SetStatus(task.id, task.revision, project.workflow.review, notes)
    if review.decision is ReviewDecision.APPROVE:
        return Approve(task.id, task.revision, review.notes)
    notes = review.notes or _NO_REASON
    if review.decision is ReviewDecision.REJECT:
        return Reject(task.id, task.revision, notes)
    reason = notes.partition("\n")[0][:_LONGEST_REASON]
    return OpenDispute(task.id, task.revision, reason, "reviewer", reviewer_position=review.notes)


def _dispute_if_rejected_too_often(
    project: Project, now: Snapshot, before: Task, after: Task, latest: str | None
) -> list[Change]:
    if after.disputed or after.status != project.workflow.working:
        return []
    notes = _rejections_since_last_decision(project, now, before)
    if latest is not None and after.version > before.version:
        notes.append(latest)
    if len(notes) < project.config.get("runners.maxRejections"):
        return []
    reason = f"Rejected {counted(len(notes), 'time')}"
    return [OpenDispute(after.id, after.revision, reason, "system", reviewer_position=notes[-1])]


def _rejections_since_last_decision(project: Project, snapshot: Snapshot, task: Task) -> list[str]:
    """The notes of each standing rejection since a dispute was last resolved.

    A reviewer that only sets the status back has rejected the task too.
    """
    decisions = (
        one.resolved_at for one in snapshot.disputes_of(task.id) if one.type != MINOR and not one.is_withdrawn
    )
    since = max(filter(None, decisions), default=None)
    sent_back = (project.workflow.review, project.workflow.working)
    return [
        entry.notes
        for entry in standing(project.history(task))
        if entry.verdict is Verdict.REJECTED or (entry.previous_status, entry.status) == sent_back
        if since is None or (entry.time and entry.time > since)
    ]
