"""The locks that stand in a project."""

from collections.abc import Callable
from typing import NamedTuple

from steroids_tui.model.changes import Change, ReleaseLock, ReleaseSectionLock
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Lock, Section, Task
from steroids_tui.project import Project


class Held(NamedTuple):
    subject: Task | Section
    lock: Lock

    @property
    def release(self) -> Change:
        kind = ReleaseLock if isinstance(self.subject, Task) else ReleaseSectionLock
        return kind(self.subject.id, self.lock.runner_id)


def all_locks(snapshot: Snapshot) -> list[Held]:
    """Expired ones too."""
    subjects: list[Task | Section] = [*snapshot.sections.values(), *snapshot.tasks.values()]
    return [Held(subject, subject.lock) for subject in subjects if subject.lock]


def release_locks(project: Project, is_due: Callable[[Lock], bool]) -> Plan:
    return project.apply(
        lambda snapshot: [held.release for held in all_locks(snapshot) if is_due(held.lock)], partly=True
    )


def ended_runners(project: Project) -> set[str]:
    """They have let go of their locks. One that still stands came back with a backup, or with git."""
    return {one.id for one in project.runners() if one.is_gone and not one.reported.is_working}


def holds(runner_id: str, task: Task) -> bool:
    """An expired lock counts for as long as nobody has taken it."""
    return task.lock is not None and task.lock.runner_id == runner_id
