"""Figures, and the Markdown tables that hold them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_HEADINGS = ("Measure", "What", "Tasks", "Result", "Baseline")


class Baseline(NamedTuple):
    name: str
    value: float


class Target(NamedTuple):
    limit: float
    # How the limit follows from the baseline, if it does.
    rule: str = ""


class Row(NamedTuple):
    name: str
    tasks: int
    value: float
    unit: str = "ms"
    baseline: Baseline | None = None
    target: Target | None = None


def times(factor: float | None, baseline: Baseline) -> Target | None:
    return Target(factor * baseline.value, f"{factor:g}x") if factor else None


def amount(value: float, unit: str) -> str:
    return f"{value:,.{1 if value < 100 else 0}f}{'' if unit == '%' else ' '}{unit}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows))


def target_table(measures: Mapping[str, Sequence[Row]]) -> str:
    cells = ([f"`{name}`", *_figures(row), *_judgement(row)] for name in measures for row in measures[name])
    return table((*_HEADINGS, "Target", "Verdict"), cells)


def further_table(measures: Mapping[str, Sequence[Row]]) -> str:
    return table(_HEADINGS, ([f"`{name}`", *_figures(row)] for name in measures for row in measures[name]))


def _figures(row: Row) -> list[str]:
    baseline = ""
    if row.baseline:
        name, value = row.baseline
        ratio = f" ({row.value / value:.2f}x)" if value and row.unit != "%" else ""
        baseline = f"{name}: {amount(value, row.unit)}{ratio}"
    return [row.name, f"{row.tasks:,}", amount(row.value, row.unit), baseline]


def _judgement(row: Row) -> list[str]:
    if row.target is None:
        return ["", ""]
    limit = amount(row.target.limit, row.unit)
    return [
        f"{row.target.rule} = {limit}" if row.target.rule else limit,
        "met" if row.value <= row.target.limit else "**missed**",
    ]
