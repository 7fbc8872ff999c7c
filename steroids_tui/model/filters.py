"""Filtering and sorting tasks. A filter is words and `field:value` terms, all of which must match."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from steroids_tui.model.errors import BadArguments
from steroids_tui.model.fields import Priority
from steroids_tui.model.lookup import partial_matches, whole_matches
from steroids_tui.model.schedule import PRIORITY_RANKS, Schedule
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import NO_SECTION, Actor, Stage, Task, normal_status
from steroids_tui.model.text import caseless, fold, matcher, quoted
from steroids_tui.model.times import parse_duration

T = TypeVar("T")

# A quote that is still open runs to the end, because filters are read as they are typed.
_TERM = re.compile(r'(-?)(?:([A-Za-z]+):)?((?:"[^"]*"?|[^\s"])*)')
_VALUE = re.compile(r'(?:"[^"]*"?|[^,"])+')
_COMPARISON = re.compile(r"(>=|<=|>|<|=)?(.*)", re.DOTALL)
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}


class Scope(NamedTuple):
    """What a term may need besides the thing that it tests."""

    snapshot: Snapshot
    now: datetime


Test = Callable[[T], bool]
# Makes the test for one caseless value, or raises BadArguments.
Field = Callable[[str, Scope], Test[T]]


@dataclass(frozen=True)
class Language(Generic[T]):
    word: Field[T]
    fields: Mapping[str, Field[T]]

    def select(self, text: str, items: Iterable[T], scope: Scope) -> list[T]:
        tests = self.compile(text, scope)
        selected = list(items)
        for test in tests:
            selected = list(filter(test, selected))
        return selected

    def compile(self, text: str, scope: Scope) -> list[Test[T]]:
        """One test for each term. A term with no value yet, such as `status:`, is passed over."""
        tests = []
        for match in _TERM.finditer(text):
            negated, name, rest = match.groups()
            if name and name.lower() in self.fields:
                field, values = self.fields[name.lower()], _VALUE.findall(rest)
            else:
                self._refuse_misspelt(name, rest)
                field, values = self.word, [f"{name}:{rest}" if name else rest]
            values = [caseless(value.replace('"', "")) for value in values]
            if options := [field(value, scope) for value in values if value.strip("<>= ")]:
                tests.append(_combined(options, negated=bool(negated)))
        return tests

    def uses(self, text: str, field: str) -> bool:
        return any((match[2] or "").lower() == field for match in _TERM.finditer(text))

    def _refuse_misspelt(self, name: str | None, value: str) -> None:
        """Refuses a near miss of a field's name.

        Any other word with a colon, such as `fix:` or a URL, is searched for as it is.
        """
        if name and value and (close := get_close_matches(name.lower(), self.fields, n=1, cutoff=0.75)):
            raise BadArguments(
                f"There is no filter field {quoted(name)}.",
                f"Did you mean {close[0]}:? To search for the text, put it in quotes.",
            )


def _combined(options: list[Test[T]], *, negated: bool) -> Test[T]:
    if len(options) == 1:
        only = options[0]
        return (lambda item: not only(item)) if negated else only
    return lambda item: any(option(item) for option in options) != negated


def comparison(value: str, default: str) -> tuple[Callable[[Any, Any], bool], str]:
    """Splits `>=3` into the operator and `3`."""
    match = _COMPARISON.fullmatch(value)
    assert match
    return _OPERATORS[match[1] or default], match[2]


def age_test(value: str, now: datetime, default: str) -> Test[datetime | None]:
    compare, amount = comparison(value, default)
    limit = parse_duration(amount)
    return lambda time: time is not None and compare(now - time, limit)


def choice(value: str, options: Mapping[str, T], field: str) -> list[T]:
    """The options that start with the value, so that a half-typed one already works."""
    found = [option for name, option in options.items() if name.startswith(value)]
    if not found:
        raise BadArguments(
            f"{quoted(value)} is not a value of {field}:.", f"Choose from {', '.join(options)}."
        )
    return found


def section_test(value: str, snapshot: Snapshot) -> Test[str | None]:
    """Tests a section's name.

    A whole name wins over a part of one, so that "Phase 2" does not bring "Phase 20".
    """
    names = {key: caseless(section.name) for key, section in snapshot.sections.items()}
    wanted = [*whole_matches(names, value), *(key for key in names if caseless(key) == value)]
    if not wanted and value in ("none", caseless(NO_SECTION)):
        return lambda section_id: section_id not in names
    return set(wanted or partial_matches(names, value)).__contains__


def actor_matches(actor: Actor, value: str) -> bool:
    return value == actor.kind or matcher(value)(f"{actor.kind}:{actor.name}" if ":" in value else actor.name)


# A shorter word would match the start of some random id by chance.
_SHORTEST_ID_PREFIX = 6


def _word(word: str, scope: Scope) -> Test[Task]:
    holds = matcher(word)
    names = str.startswith if len(word) >= _SHORTEST_ID_PREFIX else str.__eq__
    return lambda task: (
        holds(task.title)
        or (task.description != "" and holds(task.description))
        or names(task.id.lower(), word)
    )


def _status(value: str, scope: Scope) -> Test[Task]:
    start = normal_status(value).replace("_", "")
    holds = matcher(start)

    @cache
    def matches(status: str) -> bool:
        word = status.replace("_", "")
        return fold(word).startswith(fold(start)) and holds(word)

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
        "ready": scope.snapshot.schedule.is_ready,
        "waiting": scope.snapshot.schedule.is_waiting,
        "held": lambda task: task.hold is not None,
    }
    tests = choice(value, flags, "is")
    return tests[0] if len(tests) == 1 else lambda task: any(test(task) for test in tests)


def _priority(value: str, scope: Scope) -> Test[Task]:
    compare, name = comparison(value, "=")
    named = choice(name, {one.value: one for one in Priority}, "priority")
    # The higher a priority, the lower its rank.
    wanted = {
        one for one in Priority for other in named if compare(PRIORITY_RANKS[other], PRIORITY_RANKS[one])
    }
    return lambda task: task.priority in wanted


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
    holds = matcher(value)
    return lambda task: holds(task.source_file)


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
        "priority": _priority,
    },
)


class SortOrder(StrEnum):
    ORDER = "order"
    STATUS = "status"
    AGE = "age"
    LATEST = "latest"
    REJECTIONS = "rejections"
    PRIORITY = "priority"


_URGENCY = {stage: rank for rank, stage in enumerate(("stuck", "review", "doing", "todo", "done"))}
_NEVER = datetime.max.replace(tzinfo=UTC)
_SORT_KEYS: dict[SortOrder, Callable[[Task], Any]] = {
    SortOrder.STATUS: lambda task: (_URGENCY[task.stage], task.status),
    SortOrder.AGE: lambda task: task.changed_at or _NEVER,
    SortOrder.LATEST: lambda task: -task.changed_at.timestamp() if task.changed_at else 0.0,
    SortOrder.REJECTIONS: lambda task: -task.rejections,
}


def sort_tasks(tasks: Sequence[Task], order: SortOrder, schedule: Schedule) -> Sequence[Task]:
    """The tasks in that order. Ties keep the project's order, and a task with no known time comes last."""
    if order is SortOrder.PRIORITY:
        done, priority = Stage.DONE, schedule.priority
        return sorted(tasks, key=lambda task: (task.stage is done, PRIORITY_RANKS[priority(task)]))
    return tasks if order is SortOrder.ORDER else sorted(tasks, key=_SORT_KEYS[order])
