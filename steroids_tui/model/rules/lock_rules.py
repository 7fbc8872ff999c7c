"""Taking, renewing and releasing locks. None of it moves a revision or makes history."""

from steroids_tui.model.changes import HoldLock, HoldSectionLock, ReleaseLock, ReleaseSectionLock
from steroids_tui.model.errors import Conflict, Locked
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder
from steroids_tui.model.tasks import Lock
from steroids_tui.model.text import quoted


def hold_lock(builder: PlanBuilder, change: HoldLock) -> Outcome:
    task = builder.task(change.task_id)
    builder.put_task(task._replace(lock=_held(builder, task.lock, change, quoted(task.title))))
    return Outcome(f"Locked {quoted(task.title)}")


def hold_section_lock(builder: PlanBuilder, change: HoldSectionLock) -> Outcome:
    section = builder.section_to_change(change.section_id)
    builder.put_section(section._replace(lock=_held(builder, section.lock, change, quoted(section.name))))
    return Outcome(f"Locked section {quoted(section.name)}")


def release_lock(builder: PlanBuilder, change: ReleaseLock) -> Outcome:
    task = builder.task(change.task_id)
    outcome = _released(task.lock, change.runner_id, quoted(task.title))
    if task.lock:
        builder.put_task(task._replace(lock=None))
    return outcome


def release_section_lock(builder: PlanBuilder, change: ReleaseSectionLock) -> Outcome:
    section = builder.section_to_change(change.section_id)
    outcome = _released(section.lock, change.runner_id, f"section {quoted(section.name)}")
    if section.lock:
        builder.put_section(section._replace(lock=None))
    return outcome


def _held(builder: PlanBuilder, lock: Lock | None, change: HoldLock | HoldSectionLock, subject: str) -> Lock:
    now = builder.context.now
    if lock and lock.runner_id == change.runner_id:
        return lock._replace(expires_at=now + change.duration)
    if lock and lock.is_live(now):
        raise Locked(f"{subject} is locked by {lock.holder}.")
    return Lock(change.runner_id, now, now + change.duration)


def _released(lock: Lock | None, runner_id: str, subject: str) -> Outcome:
    if lock is None:
        return Outcome(f"There is no lock on {subject}")
    holder = lock.holder
    if lock.runner_id != runner_id:
        raise Conflict(
            f"The lock on {subject} has passed to {holder} meanwhile.", "Look at it again before you decide."
        )
    return Outcome(
        f"Released the lock of {holder} on {subject}",
        confirmation=f"Release the lock that {holder} holds on {subject}?",
    )
