"""What needs a person, and why a task that is not moving is not moving."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from steroids_tui.model.runners import RunnerState, RunnerStatus, abandoned_tasks
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import ActorKind, AuditEntry, Lock, Stage, Task, Verdict
from steroids_tui.model.text import counted, fold
from steroids_tui.model.times import format_age, format_ago
from steroids_tui.model.undone import standing
from steroids_tui.model.work import WorkState, files_in_the_way

REJECTION_LOOP = 3
# Two notes say the same thing when they share this much of their vocabulary.
_SAME_NOTE_OVERLAP = 0.6


class Need(IntEnum):
    """Why a task needs a person, the most urgent first."""

    QUESTION = 0
    STALE_DISPUTE = 1
    DISPUTE = 2
    CLASH = 3
    STUCK = 4
    MERGE_BLOCKED = 5
    RUNNER_GONE = 6
    RUNNER_STALE = 7
    RUNNER_SILENT = 8
    REJECTION_LOOP = 9
    REVIEW = 10
    NOT_MERGED = 11
    EXPIRED_LOCK = 12
    MINOR_DISPUTE = 13

    @property
    def is_dispute(self) -> bool:
        return self in (Need.QUESTION, Need.STALE_DISPUTE, Need.DISPUTE, Need.MINOR_DISPUTE)


_RUNNER_NEEDS = {RunnerState.STALE: Need.RUNNER_STALE, RunnerState.SILENT: Need.RUNNER_SILENT}


def needs_of(
    snapshot: Snapshot, now: datetime, dispute_timeout: timedelta, statuses: Sequence[RunnerStatus] = ()
) -> dict[str, Need]:
    """For each task that needs a person, its most urgent reason. The most urgent tasks come first."""
    found: dict[Need, list[str]] = {need: [] for need in Need}
    for dispute in snapshot.disputes.values():
        if dispute.is_open and dispute.task_id in snapshot.tasks:
            need = Need.DISPUTE if dispute.moves_task else Need.MINOR_DISPUTE
            stale = dispute.moves_task and dispute.is_stale(now, dispute_timeout)
            need = Need.QUESTION if dispute.is_question else Need.STALE_DISPUTE if stale else need
            found[need].append(dispute.task_id)
    for task_id, seen in abandoned_tasks(snapshot, statuses).items():
        found[_RUNNER_NEEDS.get(seen.state, Need.RUNNER_GONE)].append(task_id)
    # Looked up once, since this loop runs over every task.
    done, todo, stuck, review = Stage.DONE, Stage.TODO, Stage.STUCK, Stage.REVIEW
    for task in snapshot.tasks.values():
        stage = task.stage
        if task.has_clash:
            found[Need.CLASH].append(task.id)
        if stage is done:
            continue
        if stage is stuck:
            found[Need.STUCK].append(task.id)
        elif task.work and task.work.is_approved and stage is review:
            if task.work.state is WorkState.BLOCKED:
                found[Need.MERGE_BLOCKED].append(task.id)
            elif not snapshot.live_lock(task, now):
                found[Need.NOT_MERGED].append(task.id)
        elif task.rejections >= REJECTION_LOOP:
            found[Need.REJECTION_LOOP].append(task.id)
        elif stage is review:
            if not snapshot.live_lock(task, now):
                found[Need.REVIEW].append(task.id)
        elif stage is not todo and _expired_lock(task, snapshot, now):
            found[Need.EXPIRED_LOCK].append(task.id)
    needs: dict[str, Need] = {}
    for need, task_ids in found.items():
        needs |= dict.fromkeys((task_id for task_id in task_ids if task_id not in needs), need)
    return needs


def _expired_lock(task: Task, snapshot: Snapshot, now: datetime) -> Lock | None:
    """The expired lock that covers a task. A section's lock counts only for work that was begun under it."""
    section = snapshot.section_of(task) if task.stage is Stage.DOING else None
    lock = task.lock or (section.lock if section else None)
    return lock if lock and not snapshot.live_lock(task, now) else None


def need_label(need: Need, task: Task, snapshot: Snapshot, history: Sequence[AuditEntry] = ()) -> str:
    """A few words for a row of the list. The history matters only for a rejection loop."""
    if need is Need.REJECTION_LOOP:
        return "same rejection" if repeats_itself(history) else "rejection loop"
    if need is Need.DISPUTE and (dispute := snapshot.holding_dispute(task.id)) and (cause := dispute.cause):
        return cause
    if need is Need.MERGE_BLOCKED and task.work and (files := files_in_the_way(task.work)):
        return f"blocked by {files}"
    return {
        Need.QUESTION: "question",
        Need.CLASH: "two versions",
        Need.MERGE_BLOCKED: "merge blocked",
        Need.NOT_MERGED: "approved, not merged",
        Need.STALE_DISPUTE: "stale dispute",
        Need.DISPUTE: "open dispute",
        Need.STUCK: task.status if len(task.status) > 7 else f"stuck: {task.status}",
        Need.RUNNER_GONE: "runner gone",
        Need.RUNNER_STALE: "runner stale",
        Need.RUNNER_SILENT: "runner silent",
        Need.REVIEW: "needs review",
        Need.EXPIRED_LOCK: "lock expired",
        Need.MINOR_DISPUTE: "minor dispute",
    }[need]


def repeats_itself(history: Sequence[AuditEntry]) -> bool:
    """Whether the latest rejections all say much the same thing."""
    notes = [entry.notes for entry in standing(history) if entry.verdict is Verdict.REJECTED][
        -REJECTION_LOOP:
    ]
    words = [set(re.findall(r"\w+", fold(note))) for note in notes]
    return len(words) > 1 and all(
        one and other and 2 * len(one & other) >= _SAME_NOTE_OVERLAP * (len(one) + len(other))
        for one, other in pairwise(words)
    )


def approved_by_models(snapshot: Snapshot, since: datetime | None) -> list[Task]:
    """The tasks whose latest word is a model's approval, given after `since`."""
    approved, done, human = Verdict.APPROVED, Stage.DONE, ActorKind.HUMAN
    return [
        task
        for task in snapshot.tasks.values()
        if task.last_verdict is approved
        and task.stage is done
        and task.last_entry_by
        and task.last_entry_by.kind is not human
        and (since is None or (task.changed_at and task.changed_at > since))
    ]


class SeenApprovals(NamedTuple):
    """Which of the models' approvals a person has ticked off."""

    # All that were given up to this time.
    until: datetime | None = None
    # And these, each as a task's id with the time of its approval. A later approval of the task is new.
    ticked: frozenset[tuple[str, datetime | None]] = frozenset()

    def unseen(self, snapshot: Snapshot) -> list[Task]:
        approved = approved_by_models(snapshot, self.until)
        return [task for task in approved if (task.id, task.changed_at) not in self.ticked]

    def lists(self, task: Task) -> bool:
        return bool(self.unseen(Snapshot(tasks={task.id: task})))

    def ticking(self, tasks: Iterable[Task], snapshot: Snapshot, now: datetime) -> "SeenApprovals":
        """With these ticked off. Once none is left, one time stands for them all."""
        seen = self._replace(ticked=self.ticked | {(task.id, task.changed_at) for task in tasks})
        times = [time for _, time in seen.ticked if time and time <= now]
        return seen.joined(SeenApprovals(max(times))) if times and not seen.unseen(snapshot) else seen

    def joined(self, other: "SeenApprovals") -> "SeenApprovals":
        until = max(filter(None, (self.until, other.until)), default=None)
        later = (one for one in self.ticked | other.ticked if until is None or (one[1] and one[1] > until))
        return SeenApprovals(until, frozenset(later))


def why_waiting(
    task: Task,
    snapshot: Snapshot,
    now: datetime,
    dispute_timeout: timedelta,
    statuses: Sequence[RunnerStatus] = (),
    *,
    formats_word: str = "",
    goes_by_our_order: bool = True,
) -> str:
    """Why a task is not moving; empty if it is done. Another tool's runners go by their own order."""
    if dispute := snapshot.holding_dispute(task.id):
        if dispute.is_question:
            return f"Its coder asks: {dispute.reason}"
        if dispute.cause and not dispute.is_stale(now, dispute_timeout):
            return dispute.reason
        kind = "stale dispute" if dispute.is_stale(now, dispute_timeout) else "dispute"
        age = f", opened {format_ago(dispute.created_at, now)}" if dispute.created_at else ""
        return f"Held by a {kind}{age}: {dispute.reason or 'no reason given'}"
    if task.has_clash:
        return "A git merge has left two versions of it. No runner takes it until you choose one."
    if seen := abandoned_tasks(snapshot, statuses).get(task.id):
        return _why_abandoned(task, seen, snapshot.live_lock(task, now), now)
    if not (formats_word or snapshot.live_lock(task, now)) and (
        cause := snapshot.schedule.why_not_ready(task)
    ):
        return cause
    if task.awaits_merge and task.work:
        return f"Approved, not merged. {task.work.reason or _merge_progress(task, statuses)}"
    if lock := snapshot.live_lock(task, now):
        subject = "Locked" if lock is task.lock else "Its section is locked"
        return f"{subject} by runner {lock.runner_id[:8]} {lock.term(now)}."
    if formats_word or task.stage is Stage.DONE:
        return formats_word
    if not (goes_by_our_order or task.lock or task.stage is Stage.REVIEW):
        return ""
    if task.stage is Stage.STUCK:
        return f"No runner picks up a task that is {task.status}. Set its status to go on."
    if lock := _expired_lock(task, snapshot, now):
        expired = format_age(lock.expires_at, now)
        when = "has just expired" if expired == "now" else f"expired {expired} ago"
        return f"The lock of runner {lock.runner_id[:8]} {when}; another runner may take over."
    if task.reviewed_by and task.stage is Stage.REVIEW:
        return f"{task.reviewed_by} has approved it, and it waits for a person."
    if task.stage is Stage.REVIEW:
        return "Waiting for a review; no runner holds it."
    ahead = _queue_places(snapshot).get(task.id, 0)
    place = f"behind {counted(ahead, 'task')}" if ahead else "and next in line"
    return f"Waiting for a runner, {place}."


def _merge_progress(task: Task, statuses: Sequence[RunnerStatus]) -> str:
    for seen in statuses:
        if seen.is_here and seen.state.is_working and seen.runner.task_id == task.id:
            return f"{seen.runner.step or 'A runner has it'}."
    return "A runner or `steroids-tui tasks merge` merges it."


def _why_abandoned(task: Task, seen: RunnerStatus, live_lock: Lock | None, now: datetime) -> str:
    if seen.state is RunnerState.SILENT and seen.runner.silent_since:
        last_heard = format_ago(seen.runner.silent_since, now)
        return f"Its agent last gave output {last_heard}. A note that interrupts it starts the call again."
    if seen.state is RunnerState.SILENT:
        last_heard = format_ago(seen.runner.last_heard, now)
        return f"Its agent was last heard of {last_heard}, and may have been killed."
    if live_lock:
        term = f" {live_lock.term(now)}" if live_lock.expires_at else ""
        outlook = f"Its lock holds{term} unless you release it."
    elif task.lock:
        outlook = "Its lock has expired, so another may take over."
    else:
        outlook = "Another may take over."
    return f"Runner {seen.runner.label} is {seen.state if seen.state.is_lost else 'gone'}. {outlook}"


@lru_cache(maxsize=1)
def _queue_places(snapshot: Snapshot) -> dict[str, int]:
    return {task.id: place for place, task in enumerate(snapshot.schedule.queue)}
