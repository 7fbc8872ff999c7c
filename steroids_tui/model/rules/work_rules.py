"""What each change to a task's branch does, and when it is refused. Git itself is the services' business."""

from steroids_tui.model.changes import (
    DiscardWork,
    RecordCall,
    RecordMerge,
    RecordWork,
    RetryMerge,
    RevertWork,
    SendBack,
    TaskChange,
)
from steroids_tui.model.errors import WrongState
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder
from steroids_tui.model.runners import refuse_agent
from steroids_tui.model.tasks import Actor, ActorKind, Task, Verdict
from steroids_tui.model.text import clean_line, quoted
from steroids_tui.model.work import BRANCH_PREFIX, TaskWork, WorkState, discarded_ref

MERGER = Actor(ActorKind.MODEL, "merge queue")


def record_work(builder: PlanBuilder, change: RecordWork) -> Outcome:
    task = builder.unlocked(builder.task(change.task_id))
    if (task.work, task.checks) != (change.work, change.checks):
        builder.put_task(task._replace(work=change.work, checks=change.checks))
    return Outcome(f"Recorded the work on {quoted(task.title)}")


def record_call(builder: PlanBuilder, change: RecordCall) -> Outcome:
    """Locks do not count here: the money is spent, whoever holds the task by now."""
    task, call = builder.task(change.task_id), change.call
    calls, number = list(task.calls), change.number
    if number and number <= len(calls) and calls[number - 1].role == call.role:
        calls[number - 1] = call
    else:
        calls.append(call)
    builder.put_task(task._replace(calls=tuple(calls)))
    return Outcome(f"Recorded a call on {quoted(task.title)}")


def send_back(builder: PlanBuilder, change: SendBack) -> Outcome:
    task = builder.unlocked(builder.task(change.task_id, change.revision))
    moved = builder.record(task, builder.workflow.working, change.notes, Verdict.REJECTED)
    builder.put_task(moved._replace(checks=task.checks))
    return Outcome(f"Sent {quoted(task.title)} back to the coder")


def record_merge(builder: PlanBuilder, change: RecordMerge) -> Outcome:
    """Locks do not count here: the merge has happened, or has not, whoever holds the task."""
    task, work, workflow = builder.task(change.task_id, change.revision), change.work, builder.workflow
    name, checks = quoted(task.title), task.checks if change.checks is None else change.checks
    task = task._replace(work=work, checks=checks)
    if work.state is WorkState.MERGED:
        # The approval counts from here, so the entry that completes the task is the approver's.
        kind, _, person = work.approved_by.partition(":")
        approver = (
            Actor(ActorKind.HUMAN, person) if kind == "human" else Actor(ActorKind.MODEL, work.approved_by)
        )
        builder.append_entry(
            task, workflow.done, change.notes, Verdict.APPROVED, approver if work.approved_by else None
        )
        return Outcome(f"Merged {name} into {clean_line(work.target)} as {work.merged_as[:7]}")
    status = workflow.working if change.needs_coder else workflow.review
    task = task._replace(reviewed_by=task.reviewed_by if work.is_approved else "")
    builder.append_entry(task, status, change.notes, None, MERGER)
    return Outcome(f"{name} is approved, not merged" if work.is_approved else f"{name} is back in {status}")


def retry_merge(builder: PlanBuilder, change: RetryMerge) -> Outcome:
    refuse_agent(builder.context.assignment, "merge a task")
    task, work = _with_unmerged_work(builder, change)
    if task.disputed:
        raise WrongState(f"{quoted(task.title)} is held by a dispute.", "Resolve it first.")
    if not task.awaits_merge:
        raise WrongState(f"{quoted(task.title)} is not approved.", "`steroids-tui tasks approve` merges it.")
    builder.put_task(builder.unlocked(task)._replace(work=work._replace(state=WorkState.APPROVED, reason="")))
    return Outcome(f"Queued {quoted(task.title)} for merging")


def discard_work(builder: PlanBuilder, change: DiscardWork) -> Outcome:
    refuse_agent(builder.context.assignment, "discard a task's work")
    task, work = _with_unmerged_work(builder, change)
    # Without our prefix, or a clean-up would take the branch for a leftover.
    way_back = (
        f"`git branch {work.branch.removeprefix(BRANCH_PREFIX)} {discarded_ref(work.branch)}` brings it back"
    )
    dropped = builder.unlocked(task)._replace(work=work.reopened()._replace(state=WorkState.DISCARDED))
    builder.record(
        dropped, builder.workflow.initial, f"Its work was discarded, so it starts afresh. {way_back}."
    )
    name = quoted(task.title)
    if task.disputed:
        builder.warnings.append(f"No runner takes {name} until its dispute is resolved.")
    return Outcome(
        f"Discarded the work on {name}; {way_back}",
        confirmation=f"Discard the work on {name}, and make it {builder.workflow.initial}? Git keeps a copy.",
    )


def revert_work(builder: PlanBuilder, change: RevertWork) -> Outcome:
    refuse_agent(builder.context.assignment, "revert a task")
    task = builder.task(change.task_id, change.revision)
    name, work = quoted(task.title), task.work
    if work is None or work.state is not WorkState.MERGED:
        advice = (
            "`steroids-tui tasks discard` drops work that is not merged." if task.has_unmerged_work else ""
        )
        raise WrongState(f"{name} has no merged work to take out.", advice)
    reverted = builder.unlocked(task)._replace(work=work._replace(state=WorkState.REVERTED))
    status = builder.workflow.initial if task.status == builder.workflow.done else task.status
    by_commit = f" by {change.commit[:7]}" if change.commit else ""
    builder.record(reverted, status, f"Its commit {work.merged_as[:7]} was reverted{by_commit}.")
    target = clean_line(work.target)
    reopening = ", and reopen it" if status != task.status else ""
    return Outcome(
        f"Reverted {name} on {target}{by_commit}",
        confirmation=f"Take {name} out of {target} with a new commit{reopening}?",
    )


def _with_unmerged_work(builder: PlanBuilder, change: TaskChange) -> tuple[Task, TaskWork]:
    task = builder.task(change.task_id, change.revision)
    if task.work is None or not task.work.is_unmerged:
        advice = "It is merged; `steroids-tui tasks revert` takes it out." if task.is_merged else ""
        raise WrongState(f"{quoted(task.title)} has no unmerged work.", advice)
    return task, task.work
