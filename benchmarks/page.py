"""Puts new figures into the manual's page on performance."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
_TABLE = r"(?:\|.*\n)*\|.*"


def write_machine(machine: str) -> None:
    _rewrite("## Figures", r".+", lambda _: machine)


def write_table(heading: str, table: str) -> None:
    _rewrite(heading, _TABLE, lambda _: table)


def write_rows(heading: str, table: str, names: Sequence[str]) -> None:
    """Replaces the rows of the measures that `table` has. `names` gives the order of them all."""

    def merged(old: str) -> str:
        lines = table.splitlines()
        rows = _by_measure(old.splitlines()[2:]) | _by_measure(lines[2:])
        return "\n".join([*lines[:2], *(row for name in names for row in rows.get(name, ()))])

    _rewrite(heading, _TABLE, merged)


def _by_measure(rows: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for row in rows:
        found.setdefault(row.split("`")[1], []).append(row)
    return found


def _rewrite(heading: str, pattern: str, rewrite: Callable[[str], str]) -> None:
    """Rewrites the first lines below the heading that match the pattern."""
    above, found, below = PAGE.read_text().partition(f"\n{heading}\n")
    below, count = re.subn(f"(?m)^{pattern}", lambda match: rewrite(match[0]), below, count=1)
    if not count:
        raise LookupError(f'{PAGE} has nothing to replace under "{heading}".')
    PAGE.write_text(above + found + below)
