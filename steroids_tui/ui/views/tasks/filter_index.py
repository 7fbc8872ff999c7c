"""Which tasks are in which list, kept up to date at the cost of what changed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import chain, compress
from operator import attrgetter, is_not

from steroids_tui.model.attention import Need, SeenApprovals, needs_of
from steroids_tui.model.filters import TASK_FILTER, Scope
from steroids_tui.model.runners import RunnerStatus
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.times import LONG_AGO

# A task grows into or out of an `age:` filter without changing, so those are run again this often.
_AGE_PRECISION = timedelta(seconds=20)

task_id = attrgetter("id")


class Group(Enum):
    """The sets of tasks that are kept besides those of filters."""

    NEEDY = auto()
    APPROVED = auto()
    WITH_LOCK = auto()


# A group, or the text of a filter.
Question = Group | str


class FilterIndex:
    """Knows which tasks are in each group and match each filter.

    A question is put to every task once. After that it is put only to the tasks that are new objects, and to
    the few whose answer rests on something else: a lock, a dispute, a runner or a dependency.
    """

    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self.tasks: list[Task] = []
        self._answers: dict[Question, set[str]] = {}
        self._watched: set[str] = set()
        self._ground: object = None
        self._statuses: Sequence[RunnerStatus] = ()
        self._seen = SeenApprovals()
        self._now = self._aged_at = LONG_AGO

    def follow(
        self, snapshot: Snapshot, now: datetime, statuses: Sequence[RunnerStatus], seen: SeenApprovals
    ) -> None:
        old_snapshot, old_tasks, was_watched = self.snapshot, self.tasks, self._watched
        self.snapshot, self.tasks = snapshot, list(snapshot.tasks.values())
        if seen is not self._seen:
            self._answers.pop(Group.APPROVED, None)
        self._now, self._statuses, self._seen = now, statuses, seen
        sections = [
            (one.id, one.name, one.lock and one.lock.is_live(now)) for one in snapshot.sections.values()
        ]
        if self._ground != sections:
            self._ground, self._answers, self._aged_at = sections, {}, now
        elif abs(now - self._aged_at) >= _AGE_PRECISION:
            self._aged_at = now
            self.keep_only([one for one in self._filters() if not TASK_FILTER.uses(one, "age")])
        self._watched = {
            *(dispute.task_id for dispute in snapshot.disputes.values() if dispute.is_open),
            *(one.runner.task_id for one in statuses if one.runner.task_id),
        }
        if self._answers:
            changed = _changed_ids(old_snapshot.tasks, old_tasks, snapshot.tasks, self.tasks)
            if any(TASK_FILTER.uses(one, "is") for one in self._filters()):
                changed |= {
                    one.id for one in snapshot.schedule.linked if not changed.isdisjoint(one.depends_on)
                }
            self._ask_again(changed | was_watched | self._watched | self.ids(Group.WITH_LOCK))

    def ids(self, question: Question) -> set[str]:
        """The ids of the tasks that answer to it. Raises BadArguments for a text that is not a filter."""
        if question not in self._answers:
            self._answers[question] = set(self._ask(question, self.snapshot))
        return self._answers[question]

    def select(self, question: Question, tasks: Sequence[Task] | None = None) -> list[Task]:
        """The tasks that answer to it: of those given, or of all in the project's order."""
        wanted = self.ids(question).__contains__
        if tasks is None or tasks is self.tasks:
            return list(compress(self.tasks, map(wanted, self.snapshot.tasks)))
        return list(compress(tasks, map(wanted, map(task_id, tasks))))

    def needs(self, dispute_timeout: timedelta) -> dict[str, Need]:
        part = replace(self.snapshot, tasks={task.id: task for task in self.select(Group.NEEDY)})
        return needs_of(part, self._now, dispute_timeout, self._statuses)

    def keep_only(self, filters: Collection[str]) -> None:
        for text in self._filters():
            if text not in filters:
                del self._answers[text]

    def _filters(self) -> list[str]:
        return [one for one in self._answers if isinstance(one, str)]

    def _ask_again(self, ids: set[str]) -> None:
        tasks = self.snapshot.tasks
        part = replace(self.snapshot, tasks={key: tasks[key] for key in ids if key in tasks})
        for question, answer in self._answers.items():
            answer -= ids
            answer.update(self._ask(question, part))

    def _ask(self, question: Question, part: Snapshot) -> Iterable[str]:
        match question:
            case Group.NEEDY:
                # The timeout decides how urgent a dispute is, and not whether it needs a person.
                return needs_of(part, self._now, timedelta(), self._statuses)
            case Group.APPROVED:
                return map(task_id, self._seen.unseen(part))
            case Group.WITH_LOCK:
                return map(task_id, filter(attrgetter("lock"), part.tasks.values()))
        return map(
            task_id, TASK_FILTER.select(question, part.tasks.values(), Scope(self.snapshot, self._now))
        )


def _changed_ids(
    old: Mapping[str, Task], old_tasks: list[Task], new: Mapping[str, Task], new_tasks: list[Task]
) -> set[str]:
    """The ids of added, deleted and replaced tasks. Comparing by place rules most out quickly."""
    differs = bytes(map(is_not, old_tasks, new_tasks))
    left, came = (list(chain(compress(tasks, differs), list(tasks)[len(differs) :])) for tasks in (old, new))
    return {
        *compress(came, map(is_not, map(old.get, came), map(new.get, came))),
        *(key for key in left if key not in new),
    }
