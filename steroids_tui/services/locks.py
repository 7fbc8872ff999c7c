"""Listing and releasing the locks that runners hold."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.changes import Change, ReleaseLock, ReleaseSectionLock
from steroids_tui.model.errors import BadArguments, BrokenFile, Locked
from steroids_tui.model.lookup import find_section, find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Lock, Section, Task
from steroids_tui.model.text import quoted
from steroids_tui.project import Project
from steroids_tui.services.changes import Operation


class LockState(StrEnum):
    HELD = "held"
    EXPIRED = "expired"
    # Its runner has gone.
    ABANDONED = "abandoned"


class HeldLock(NamedTuple):
    """A lock, with the task or section that it is on."""

    subject: Task | Section
    lock: Lock

    @property
    def scope(self) -> str:
        return "task" if isinstance(self.subject, Task) else "section"

    @property
    def name(self) -> str:
        return self.subject.title if isinstance(self.subject, Task) else self.subject.name

    @property
    def release(self) -> Change:
        kind = ReleaseLock if isinstance(self.subject, Task) else ReleaseSectionLock
        return kind(self.subject.id, self.lock.runner_id)


class LockStates:
    """Tells the locks that still protect something from those that do not, at one moment."""

    def __init__(self, project: Project) -> None:
        self.now = project.clock()
        self.warnings: list[str] = []
        try:
            self._gone = {runner.id for runner in project.runners() if runner.is_gone}
        except BrokenFile as error:
            self._gone = set()
            self.warnings.append(f"Dead runners cannot be told from others. {error.message}")

    def of(self, lock: Lock) -> LockState:
        if not lock.is_live(self.now):
            return LockState.EXPIRED
        return LockState.ABANDONED if lock.runner_id in self._gone else LockState.HELD


class Released(NamedTuple):
    plan: Plan
    locks: list[HeldLock]
    warnings: list[str]


def locks_on(subjects: Iterable[Task | Section]) -> list[HeldLock]:
    return [HeldLock(subject, subject.lock) for subject in subjects if subject.lock]


def all_locks(snapshot: Snapshot) -> list[HeldLock]:
    """Every lock in the project, expired ones too."""
    return locks_on([*snapshot.sections.values(), *snapshot.tasks.values()])


def release_lock(operation: Operation, *, task: str | None = None, section: str | None = None) -> Released:
    """Releases the lock on one task or one section. Until it has expired, that takes force."""
    if (task is None) == (section is None):
        raise BadArguments("Name either a task or a --section.")
    now = operation.project.clock()
    warnings: list[str] = []

    def due(snapshot: Snapshot) -> list[HeldLock]:
        subject = find_section(snapshot, section or "") if task is None else find_task(snapshot, task)
        around = snapshot.section_of(subject) if isinstance(subject, Task) else None
        if around and around.lock and around.lock.is_live(now):
            warnings[:] = [f"Its section {quoted(around.name)} stays locked; --section releases that."]
        found = locks_on([subject])
        for held in found:
            if held.lock.is_live(now) and not operation.force:
                raise Locked(
                    f"{quoted(held.name)} is locked by runner {held.lock.runner_id} {held.lock.term(now)}.",
                    "Add --force to release it.",
                )
        return found

    return _release(operation, due)._replace(warnings=warnings)


def clean_up_locks(operation: Operation, states: LockStates) -> Released:
    """Releases the expired locks, and those of dead runners. A flawed record keeps its lock."""
    return _release(
        operation,
        lambda snapshot: [
            one
            for one in all_locks(snapshot)
            if states.of(one.lock) is not LockState.HELD and not one.subject.defect
        ],
    )


def release_locks(project: Project, is_due: Callable[[Lock], bool]) -> Plan:
    """Releases locks on a runner's behalf. One that is refused does not hold up the others."""
    return project.apply(
        lambda snapshot: [held.release for held in all_locks(snapshot) if is_due(held.lock)], partly=True
    )


def ended_runners(project: Project) -> set[str]:
    """The runners that have let go of their locks. One that stands came back with a backup, or with git."""
    return {one.id for one in project.runners() if one.is_gone and not one.reported.is_working}


def holds(runner_id: str, task: Task) -> bool:
    """Whether the runner has the task. An expired lock counts for as long as nobody has taken it."""
    return task.lock is not None and task.lock.runner_id == runner_id


def _release(operation: Operation, due: Callable[[Snapshot], list[HeldLock]]) -> Released:
    released: list[HeldLock] = []

    def choose(snapshot: Snapshot) -> list[Change]:
        released[:] = due(snapshot)
        return [held.release for held in released]

    return Released(operation.apply(choose), released, [])
