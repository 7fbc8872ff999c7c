"""The totals that need no history: stages by section, and what the agents' calls cost."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from steroids_tui.model.details import Usage
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import NO_SECTION, Stage

_COSTLIEST = 20


class SectionStages(NamedTuple):
    name: str
    stages: Counter[Stage]


class Spending(NamedTuple):
    # A model's name, or a task's id.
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


def stages_by_section(snapshot: Snapshot) -> list[SectionStages]:
    """In the project's order, and last the tasks outside any section, if there are some."""
    sections = {key: SectionStages(section.name, Counter()) for key, section in snapshot.sections.items()}
    outside = SectionStages(NO_SECTION, Counter())
    counts = Counter((task.section_id, task.stage) for task in snapshot.tasks.values())
    for (section_id, stage), count in counts.items():
        sections.get(section_id or "", outside).stages[stage] += count
    return [*sections.values(), *([outside] if outside.stages else [])]


def costs_of(usage: Sequence[Usage], snapshot: Snapshot) -> Costs:
    """Amounts in different currencies are never added up."""
    models = sorted(_summed(usage, lambda call: call.model or "unknown"), key=_weight, reverse=True)
    totals: defaultdict[str, float] = defaultdict(float)
    for model in models:
        if model.currency:
            totals[model.currency] += model.cost
    tasks = _summed((call for call in usage if call.task_id in snapshot.tasks), lambda call: call.task_id)
    priced = (task for task in tasks if task.currency or not totals)
    return Costs(dict(totals), models, heapq.nlargest(_COSTLIEST, priced, key=_weight))


def _summed(usage: Iterable[Usage], subject_of: Callable[[Usage], str]) -> list[Spending]:
    sums: dict[tuple[str, str], tuple[float, int, int]] = {}
    for call in usage:
        price = call.cost if call.cost is not None and 0 <= call.cost < math.inf else None
        key = (subject_of(call), "" if price is None else call.currency or "USD")
        cost, tokens, calls = sums.get(key, (0.0, 0, 0))
        sums[key] = (cost + (price or 0.0), tokens + max(call.tokens, 0), calls + 1)
    return [Spending(subject, currency, *amounts) for (subject, currency), amounts in sums.items()]


def _weight(spending: Spending) -> tuple[float, int]:
    return spending.cost, spending.tokens
