"""What a project adds up to: completions, time in each status, verdicts, stages and costs."""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import accumulate, takewhile
from typing import NamedTuple

from steroids_tui.model.details import CallCost
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import (
    NO_SECTION,
    Actor,
    ActorKind,
    AuditEntry,
    History,
    Stage,
    Task,
    Verdict,
    Workflow,
)
from steroids_tui.model.undone import standing

_MOST_REJECTED = 100
# Looking a member up on its enum is slow enough to show in a loop over every audit entry.
_DONE, _REJECTED, _AT_WORK = Stage.DONE, Verdict.REJECTED, (Stage.DOING, Stage.REVIEW)
_UNKNOWN = Actor(ActorKind.SYSTEM, "unknown")


class _Completion(NamedTuple):
    # None where the history does not say when.
    day: date | None


class _Stay(NamedTuple):
    status: str
    seconds: int


class _FirstVerdict(NamedTuple):
    role: Role
    actor: Actor
    is_approval: bool


_Fact = _Completion | _Stay | _FirstVerdict


class TimeInStatus(NamedTuple):
    status: str
    stage: Stage
    stays: int
    median: int
    # Nine stays in ten took no longer.
    slow: int


class FirstPass(NamedTuple):
    actor: Actor
    approved: int
    judged: int


class Statistics(NamedTuple):
    completions: Mapping[date, int]
    undated_completions: int
    times: Sequence[TimeInStatus]
    first_pass: Mapping[Role, Sequence[FirstPass]]
    most_rejected: Sequence[tuple[Task, int]]
    rejected_tasks: int


class StatisticsCache:
    """Keeps the counts between snapshots, and reads only the histories that changed."""

    def __init__(self, history: History, workflow: Workflow) -> None:
        self._history, self._workflow = history, workflow
        self._known: dict[str, tuple[Task, tuple[_Fact, ...]]] = {}
        self._counts: Counter[_Fact] = Counter()
        self._rejections: dict[str, int] = {}
        # Most facts recur, and 100,000 tasks need not each hold a copy.
        self._shared: dict[_Fact, _Fact] = {}

    def statistics(self, snapshot: Snapshot) -> Statistics:
        known, tasks = self._known, snapshot.tasks
        for key, task in tasks.items():
            if (earlier := known.get(key)) is None or earlier[0] is not task:
                self._count(task, standing(self._history(task)))
        if len(known) > len(tasks):
            for key in [key for key in known if key not in tasks]:
                self._forget(key)
        counts = +self._counts
        days = {fact.day: count for fact, count in counts.items() if isinstance(fact, _Completion)}
        worst = heapq.nlargest(
            _MOST_REJECTED,
            self._rejections.items(),
            key=lambda one: (one[1], tasks[one[0]].stage is not Stage.DONE, one[0]),
        )
        return Statistics(
            {day: count for day, count in days.items() if day},
            days.get(None, 0),
            _times(counts, self._workflow),
            {role: _first_pass(counts, role) for role in Role},
            [(tasks[key], count) for key, count in worst],
            len(self._rejections),
        )

    def _count(self, task: Task, history: Sequence[AuditEntry]) -> None:
        self._forget(task.id)
        facts = list(_facts(task, history, self._workflow))
        self._known[task.id] = (task, tuple(map(self._shared.setdefault, facts, facts)))
        self._counts.update(facts)
        # A format may reset its own count, or keep one with no history behind it.
        if rejections := max(task.rejections, [entry.verdict for entry in history].count(_REJECTED)):
            self._rejections[task.id] = rejections

    def _forget(self, key: str) -> None:
        if earlier := self._known.pop(key, None):
            self._counts.subtract(earlier[1])
            self._rejections.pop(key, None)


def _facts(task: Task, history: Sequence[AuditEntry], workflow: Workflow) -> Iterator[_Fact]:
    yield from _stays(task, history, workflow)
    if task.stage is _DONE:
        time = completion_time(task, history, workflow)
        yield _Completion(time.astimezone().date() if time else None)
    for index, entry in enumerate(history):
        if entry.verdict:
            is_approval = entry.verdict is Verdict.APPROVED
            yield _FirstVerdict(Role.CODER, _coder(task, history[:index], workflow), is_approval)
            yield _FirstVerdict(Role.REVIEWER, entry.on_behalf_of or entry.actor, is_approval)
            break


def _stays(task: Task, history: Sequence[AuditEntry], workflow: Workflow) -> Iterator[_Stay]:
    status, since = history[0].previous_status if history else None, task.created_at
    for entry in history:
        if entry.status == status or not entry.status:
            continue
        # After a gap in the history, nobody knows when the status was left.
        is_unbroken = entry.previous_status in (status, None)
        if status and is_unbroken and since and entry.time and workflow.stage_of(status) is not _DONE:
            seconds = (entry.time - since).total_seconds()
            if seconds >= 0:
                yield _Stay(status, _rounded(int(seconds)))
        status, since = entry.status, entry.time


def completion_time(task: Task, history: Sequence[AuditEntry], workflow: Workflow) -> datetime | None:
    """When it last became done. Where a history has no statuses, that is its approval."""
    moves = [entry for entry in history if entry.status and entry.status != entry.previous_status]
    if not moves:
        verdicts = [entry for entry in history if entry.verdict]
        return verdicts[-1].time if verdicts and verdicts[-1].verdict is Verdict.APPROVED else None
    done = list(takewhile(lambda entry: workflow.stage_of(entry.status) is _DONE, reversed(moves)))
    was_born_done = (
        len(done) == len(moves) and not done[-1].previous_status and done[-1].time == task.created_at
    )
    return done[-1].time if done and not was_born_done else None


def _coder(task: Task, before: Sequence[AuditEntry], workflow: Workflow) -> Actor:
    """Whoever last worked on it or handed it in. A tool may do the handing in on a model's behalf."""
    for entry in reversed(before):
        is_work = workflow.stage_of(entry.status) in _AT_WORK
        actor = entry.on_behalf_of or entry.actor
        if is_work and entry.status != entry.previous_status and actor.kind is not ActorKind.SYSTEM:
            return actor
    return Actor(ActorKind.MODEL, task.assignee) if task.assignee else _UNKNOWN


def _rounded(seconds: int) -> int:
    """Rounds to three digits, which leaves few enough values to count."""
    return seconds if seconds < 1000 else round(seconds, 3 - len(str(seconds)))


def _times(counts: Mapping[_Fact, int], workflow: Workflow) -> list[TimeInStatus]:
    stays: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for fact, count in counts.items():
        if isinstance(fact, _Stay):
            stays[fact.status].append((fact.seconds, count))
    statuses = [*(status for status in workflow.stages if status in stays), *sorted(stays)]
    return [_time_in(status, workflow, stays[status]) for status in dict.fromkeys(statuses)]


def _time_in(status: str, workflow: Workflow, stays: Iterable[tuple[int, int]]) -> TimeInStatus:
    lengths, counts = zip(*sorted(stays), strict=True)
    so_far = list(accumulate(counts))
    median, slow = (lengths[bisect_left(so_far, so_far[-1] * tenths / 10)] for tenths in (5, 9))
    return TimeInStatus(status, workflow.stage_of(status), so_far[-1], median, slow)


def _first_pass(counts: Mapping[_Fact, int], role: Role) -> list[FirstPass]:
    judged: Counter[Actor] = Counter()
    approved: Counter[Actor] = Counter()
    for fact, count in counts.items():
        if isinstance(fact, _FirstVerdict) and fact.role is role:
            judged[fact.actor] += count
            if fact.is_approval:
                approved[fact.actor] += count
    rates = (FirstPass(actor, approved[actor], count) for actor, count in judged.items())
    return sorted(rates, key=lambda rate: (-rate.judged, rate.actor))


_COSTLIEST = 20
_LATEST_DAYS = 7


class SectionStages(NamedTuple):
    name: str
    stages: Counter[Stage]


class Spending(NamedTuple):
    # A model's name, a task's id, or a day as ISO writes it.
    subject: str
    # Empty for calls that have no price.
    currency: str
    cost: float
    tokens: int
    calls: int


class Costs(NamedTuple):
    totals: Mapping[str, float]
    models: Sequence[Spending]
    tasks: Sequence[Spending]
    # The latest local days that have calls, the newest first.
    days: Sequence[Spending]


def stages_by_section(snapshot: Snapshot) -> list[SectionStages]:
    """Counts the stages in each section, and last those of the tasks outside any."""
    sections = {key: SectionStages(section.name, Counter()) for key, section in snapshot.sections.items()}
    outside = SectionStages(NO_SECTION, Counter())
    counts = Counter((task.section_id, task.stage) for task in snapshot.tasks.values())
    for (section_id, stage), count in counts.items():
        sections.get(section_id or "", outside).stages[stage] += count
    return [*sections.values(), *([outside] if outside.stages else [])]


def costs_of(usage: Sequence[CallCost], snapshot: Snapshot) -> Costs:
    """Adds up the calls. Amounts in different currencies are never added up."""
    models = sorted(_summed(usage, lambda call: call.model or "unknown"), key=_weight, reverse=True)
    totals: defaultdict[str, float] = defaultdict(float)
    for model in models:
        if model.currency:
            totals[model.currency] += model.cost
    tasks = _summed((call for call in usage if call.task_id in snapshot.tasks), lambda call: call.task_id)
    priced = (task for task in tasks if task.currency or not totals)
    days = [day for day in _summed(usage, _day_of) if day.subject and (day.currency or not totals)]
    latest = heapq.nlargest(_LATEST_DAYS, {day.subject for day in days})
    days = sorted((day for day in days if day.subject in latest), reverse=True)
    return Costs(dict(totals), models, heapq.nlargest(_COSTLIEST, priced, key=_weight), days)


def _day_of(call: CallCost) -> str:
    return call.time.astimezone().date().isoformat() if call.time else ""


def _summed(usage: Iterable[CallCost], subject_of: Callable[[CallCost], str]) -> list[Spending]:
    sums: dict[tuple[str, str], tuple[float, int, int]] = {}
    for call in usage:
        price = call.cost if call.cost is not None and 0 <= call.cost < math.inf else None
        key = (subject_of(call), "" if price is None else call.currency or "USD")
        cost, tokens, calls = sums.get(key, (0.0, 0, 0))
        sums[key] = (cost + (price or 0.0), tokens + max(call.tokens, 0), calls + 1)
    return [Spending(subject, currency, *amounts) for (subject, currency), amounts in sums.items()]


def _weight(spending: Spending) -> tuple[float, int]:
    return spending.cost, spending.tokens
