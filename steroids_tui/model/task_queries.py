"""Filtering and sorting tasks."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import Any

from steroids_tui.model.errors import BadArguments
from steroids_tui.model.queries import (
    Language,
    Scope,
    Test,
    actor_matches,
    age_test,
    choice,
    comparison,
    section_test,
)
from steroids_tui.model.tasks import Actor, Stage, Task, normal_status
from steroids_tui.model.text import fold, quoted

# A shorter word would match the start of some random id by chance.
_SHORTEST_ID_PREFIX = 6


def _word(word: str, scope: Scope) -> Test[Task]:
    if len(word) >= _SHORTEST_ID_PREFIX:
        return lambda task: (
            word in fold(task.title) or word in fold(task.description) or task.id.lower().startswith(word)
        )
    return lambda task: word in fold(task.title) or word in fold(task.description) or task.id.lower() == word


def _status(value: str, scope: Scope) -> Test[Task]:
    start = normal_status(value).replace("_", "")

    @cache
    def matches(status: str) -> bool:
        return fold(status).replace("_", "").startswith(start)

    return lambda task: matches(task.status) or task.stage == start or (task.disputed and matches("disputed"))


def _stage(value: str, scope: Scope) -> Test[Task]:
    stages = choice(value, {stage.value: stage for stage in Stage}, "stage")
    return lambda task: task.stage in stages


def _section(value: str, scope: Scope) -> Test[Task]:
    matches = section_test(value, scope.snapshot)
    return lambda task: matches(task.section_id)


def _by(value: str, scope: Scope) -> Test[Task]:
    @cache
    def any_matches(actors: tuple[Actor, ...]) -> bool:
        return any(actor_matches(actor, value) for actor in actors)

    return lambda task: any_matches(task.actors)


def _is(value: str, scope: Scope) -> Test[Task]:
    flags: dict[str, Test[Task]] = {
        "locked": lambda task: scope.snapshot.live_lock(task, scope.now) is not None,
        "disputed": lambda task: task.disputed,
        "rejected": lambda task: task.rejections > 0,
        "stuck": lambda task: task.stage is Stage.STUCK,
        "open": lambda task: task.stage is not Stage.DONE,
        "done": lambda task: task.stage is Stage.DONE,
    }
    tests = choice(value, flags, "is")
    return tests[0] if len(tests) == 1 else lambda task: any(test(task) for test in tests)


def _rejected(value: str, scope: Scope) -> Test[Task]:
    compare, amount = comparison(value, "=")
    if not (amount.isascii() and amount.isdigit() and len(amount) < 10):
        raise BadArguments(
            f"{quoted(value)} is not a number of rejections.", "Write rejected:2 or rejected:>2."
        )
    count = int(amount)
    return lambda task: compare(task.rejections, count)


def _age(value: str, scope: Scope) -> Test[Task]:
    matches = age_test(value, scope.now, ">")
    return lambda task: matches(task.changed_at)


def _spec(value: str, scope: Scope) -> Test[Task]:
    return lambda task: value in fold(task.source_file)


TASK_FILTER: Language[Task] = Language(
    _word,
    {
        "status": _status,
        "stage": _stage,
        "section": _section,
        "by": _by,
        "is": _is,
        "rejected": _rejected,
        "age": _age,
        "spec": _spec,
    },
)


class SortOrder(StrEnum):
    ORDER = "order"
    STATUS = "status"
    AGE = "age"
    LATEST = "latest"
    REJECTIONS = "rejections"


_URGENCY = {stage: rank for rank, stage in enumerate(("stuck", "review", "doing", "todo", "done"))}
_NEVER = datetime.max.replace(tzinfo=UTC)
_SORT_KEYS: dict[SortOrder, Callable[[Task], Any]] = {
    SortOrder.STATUS: lambda task: (_URGENCY[task.stage], task.status),
    SortOrder.AGE: lambda task: task.changed_at or _NEVER,
    SortOrder.LATEST: lambda task: -task.changed_at.timestamp() if task.changed_at else 0.0,
    SortOrder.REJECTIONS: lambda task: -task.rejections,
}


def sort_tasks(tasks: Sequence[Task], order: SortOrder) -> Sequence[Task]:
    """Ties keep the project's order, and a task with no known time comes last."""
    return tasks if order is SortOrder.ORDER else sorted(tasks, key=_SORT_KEYS[order])
