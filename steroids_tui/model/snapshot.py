"""Everything known about a project at one moment."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import SteroidsError, place_in_file
from steroids_tui.model.schedule import Schedule
from steroids_tui.model.tasks import NO_SECTION, AuditEntry, Lock, Section, Stage, Task

# Counted without letting go of the GIL, which the keyboard may be waiting for.
_AT_ONCE = 1000


class Problem(NamedTuple):
    """Something wrong in a file that did not stop the rest of it from being read."""

    path: Path
    line: int | None
    cause: str

    @property
    def message(self) -> str:
        return f"{place_in_file(self.path, self.line)}: {self.cause}."


class Progress(NamedTuple):
    done: int = 0
    total: int = 0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A project at one moment. It never changes; each mapping is by id, and in the project's order."""

    tasks: Mapping[str, Task] = field(default_factory=dict)
    sections: Mapping[str, Section] = field(default_factory=dict)
    disputes: Mapping[str, Dispute] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    # Why nothing may be changed, such as a file from a newer version.
    read_only_reason: str = ""
    # Set while the disputes cannot be read; `disputes` then holds the last good ones.
    disputes_error: SteroidsError | None = None
    # History that belongs to no task, oldest first.
    journal: tuple[AuditEntry, ...] = ()
    # A few words on the project as a whole, such as its sprint.
    headline: str = ""
    # The statuses that meet a dependency though they are not done, where the format's own tool says so.
    good_enough: frozenset[str] = frozenset()

    def section_of(self, task: Task) -> Section | None:
        return None if task.section_id is None else self.sections.get(task.section_id)

    def section_name(self, task: Task) -> str:
        section = self.section_of(task)
        return section.name if section else NO_SECTION

    def tasks_in(self, section_id: str | None) -> list[Task]:
        """A section's tasks. None gives those with no section, or with one that does not exist."""
        if section_id is None:
            return [task for task in self.tasks.values() if task.section_id not in self.sections]
        return [task for task in self.tasks.values() if task.section_id == section_id]

    def live_lock(self, task: Task, now: datetime) -> Lock | None:
        """The lock that covers a task: its own, or else its section's."""
        if task.lock and task.lock.is_live(now):
            return task.lock
        section = self.section_of(task)
        return section.lock if section and section.lock and section.lock.is_live(now) else None

    def disputes_of(self, task_id: str) -> list[Dispute]:
        return [dispute for dispute in self.disputes.values() if dispute.task_id == task_id]

    def holding_dispute(self, task_id: str) -> Dispute | None:
        return self._holding_disputes.get(task_id)

    @cached_property
    def _holding_disputes(self) -> Mapping[str, Dispute]:
        """By their task's id. Of several, the first counts."""
        return {one.task_id: one for one in reversed([*self.disputes.values()]) if one.holds_task}

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.tasks, self.good_enough)

    @cached_property
    def section_progress(self) -> Mapping[str | None, Progress]:
        """How much is done in every section, and under None outside them."""
        progress: dict[str | None, Progress] = dict.fromkeys([*self.sections, None], Progress())
        counts: Counter[tuple[str | None, Stage]] = Counter()
        places = map(attrgetter("section_id", "stage"), self.tasks.values())
        for _ in range(0, len(self.tasks), _AT_ONCE):
            counts.update(islice(places, _AT_ONCE))
        for (section_id, stage), count in counts.items():
            key = section_id if section_id in self.sections else None
            done, total = progress[key]
            progress[key] = Progress(done + count if stage is Stage.DONE else done, total + count)
        return progress

    @property
    def progress(self) -> Progress:
        return Progress(sum(done for done, _ in self.section_progress.values()), len(self.tasks))
