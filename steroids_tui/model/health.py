"""The health score: 100, less some points for each thing that has gone wrong."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from steroids_tui.model.attention import Need, needs_of
from steroids_tui.model.runners import RunnerStatus, abandoned_tasks, run_alerts
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted
from steroids_tui.model.times import format_age

PERFECT = 100
# Enough for any one check to cross the default threshold, and too little to hide the others.
MOST_POINTS = 40
# Work that nobody holds, and that has not moved for this long, is stuck whatever its status says.
STALLED_AFTER = timedelta(days=1)


class Check(NamedTuple):
    name: str
    noun: str
    points_each: int


DEAD_RUNNERS = Check("deadRunners", "lost runner", 15)
STALE_DISPUTES = Check("staleDisputes", "stale dispute", 10)
STUCK_TASKS = Check("stuckTasks", "stuck task", 5)
REJECTION_LOOPS = Check("rejectionLoops", "rejection loop", 5)
DAMAGED_TASKS = Check("damagedTasks", "damaged task", 5)
FAILED_RUNS = Check("failedRuns", "failed run", MOST_POINTS)
PAUSED_RUNS = Check("pausedRuns", "paused run", 15)
CHECKS = (FAILED_RUNS, PAUSED_RUNS, DEAD_RUNNERS, STALE_DISPUTES, STUCK_TASKS, REJECTION_LOOPS, DAMAGED_TASKS)


class Culprit(NamedTuple):
    title: str
    reason: str
    # Empty for a runner that has no task.
    task_id: str
    runner_id: str = ""


class Cause(NamedTuple):
    check: Check
    culprits: Sequence[Culprit]

    @property
    def points(self) -> int:
        return min(len(self.culprits) * self.check.points_each, MOST_POINTS)

    @property
    def summary(self) -> str:
        return counted(len(self.culprits), self.check.noun)


class Health(NamedTuple):
    # One for each check that failed, the costliest first.
    causes: Sequence[Cause]
    threshold: int

    @property
    def score(self) -> int:
        return max(PERFECT - sum(cause.points for cause in self.causes), 0)

    @property
    def is_critical(self) -> bool:
        return self.score < self.threshold

    @property
    def status(self) -> str:
        if self.is_critical:
            return "critical"
        return "degraded" if self.causes else "healthy"

    @property
    def failed_checks(self) -> list[str]:
        return [cause.check.name for cause in self.causes]


def health_of(
    snapshot: Snapshot,
    statuses: Sequence[RunnerStatus],
    now: datetime,
    dispute_timeout: timedelta,
    threshold: int,
) -> Health:
    """Scores a project. A task counts once, for the gravest thing that is wrong with it."""
    found: dict[Check, list[Culprit]] = {check: [] for check in CHECKS}
    lost = [seen for seen in statuses if seen.is_here and seen.state.is_lost]
    left_behind = abandoned_tasks(snapshot, lost)
    found[DEAD_RUNNERS] = [_lost_runner(seen, left_behind, snapshot) for seen in lost]
    for alert in run_alerts(statuses, now):
        runner = alert.runners[0]
        if alert.is_failure or not runner.is_gone:  # A dead one is counted above.
            culprit = Culprit(alert.reason, alert.label, "", runner.id)
            found[FAILED_RUNS if alert.is_failure else PAUSED_RUNS].append(culprit)
    needs = needs_of(snapshot, now, dispute_timeout, statuses)
    opened = {
        one.task_id: one.created_at
        for one in snapshot.disputes.values()
        if one.moves_task and one.is_stale(now, dispute_timeout)
    }
    counted_ids = set(left_behind)
    for task_id, need in needs.items():
        task = snapshot.tasks[task_id]
        if need is Need.STALE_DISPUTE:
            check, reason = STALE_DISPUTES, f"open {format_age(opened[task_id], now)}"
        elif need is Need.REVIEW or task.stage is Stage.DONE or task_id in left_behind:
            continue
        elif need is Need.REJECTION_LOOP:
            check, reason = REJECTION_LOOPS, f"{task.rejections} rejections"
        elif reason := _why_stuck(need, task):
            check = STUCK_TASKS
        else:
            continue
        counted_ids.add(task_id)
        found[check].append(Culprit(task.title, reason, task_id))
    found[STUCK_TASKS] += [
        Culprit(task.title, f"idle {format_age(task.changed_at, now)}", task.id)
        for task in _stalled(snapshot, statuses, now)
        if task.id not in counted_ids
    ]
    counted_ids |= {one.task_id for one in found[STUCK_TASKS]}
    found[DAMAGED_TASKS] = [
        Culprit(task.title, task.defect, task.id)
        for task in snapshot.tasks.values()
        if task.defect and task.id not in counted_ids
    ]
    causes = [Cause(check, culprits) for check, culprits in found.items() if culprits]
    return Health(sorted(causes, key=lambda cause: -cause.points), threshold)


def _lost_runner(seen: RunnerStatus, left_behind: dict[str, RunnerStatus], snapshot: Snapshot) -> Culprit:
    runner = seen.runner
    held = next((task_id for task_id, holder in left_behind.items() if holder is seen), runner.task_id)
    if task := snapshot.tasks.get(held or ""):
        return Culprit(task.title, f"{runner.label} {seen.state}", task.id, runner.id)
    return Culprit(f"Runner {runner.label}", seen.state, "", runner.id)


def _why_stuck(need: Need, task: Task) -> str:
    if need in (Need.DISPUTE, Need.QUESTION):
        return "disputed" if need is Need.DISPUTE else "question"
    if need is Need.STUCK:
        return task.shown_status
    if need is Need.EXPIRED_LOCK:
        return "lock expired"
    return "runner gone" if need in (Need.RUNNER_GONE, Need.RUNNER_STALE) else ""


def _stalled(snapshot: Snapshot, statuses: Sequence[RunnerStatus], now: datetime) -> Iterator[Task]:
    in_hand = {seen.runner.task_id for seen in statuses if seen.is_here and seen.state.is_working}
    doing, cutoff = Stage.DOING, now - STALLED_AFTER
    for task in snapshot.tasks.values():
        is_old = task.stage is doing and task.changed_at and task.changed_at < cutoff
        if is_old and task.id not in in_hand and not snapshot.live_lock(task, now):
            yield task
