"""Prints each measure beside its baseline from the same run, and its target."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping

from benchmarks import (
    chain,
    changes,
    footprint,
    formats,
    importing,
    keys,
    reviews,
    runner_split,
    runners,
    starting,
)
from benchmarks.bench import common_options, set_up, tell
from benchmarks.page import write_machine, write_rows
from benchmarks.report import Row, further_table, target_table

# Each takes the bench and, in place of its usual ones, the sizes.
Measure = Callable[..., Iterator[Row]]

_TARGETS: dict[str, Measure] = {
    "start": starting.start,
    "keys": keys.cursor,
    "streams": runner_split.streams,
    "openings": keys.openings,
    "add": starting.adding,
    "filter": keys.filtering,
    "reloads": changes.keys_during_reloads,
    "outside": changes.outside,
    "own": changes.own,
    "chain": chain.chain,
    "import": importing.preview,
    "memory": footprint.memory,
    "growth": footprint.growth,
    "idle": runner_split.idle,
    "list": starting.listing,
    "review": reviews.review,
    "parallel": runners.parallel,
    "overhead": runners.overhead,
}
_FURTHER: dict[str, Measure] = {
    "split": runner_split.split,
    "views": keys.views,
    "formats": formats.formats,
    "switches": footprint.switches,
}
_MEASURES = _TARGETS | _FURTHER
# By their headings in the manual.
_TABLES = {"### Targets": (_TARGETS, target_table), "### Further figures": (_FURTHER, further_table)}


def main() -> None:
    parser = common_options(__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(_MEASURES)}; all if none is named")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.measures if name not in _MEASURES]:
        parser.error(f"no measure is called {unknown[0]}; choose from {', '.join(_MEASURES)}")
    rows: dict[str, list[Row]] = {}
    failed = []
    with set_up(options.app) as bench:
        machine = bench.machine()
        for name in options.measures or _MEASURES:
            started, measure = time.monotonic(), _MEASURES[name]
            bench.move_home()
            try:
                rows[name] = list(measure(bench, options.sizes) if options.sizes else measure(bench))
            except (OSError, subprocess.CalledProcessError) as error:
                failed.append(name)
                tell(f"{name} failed: {error}")
            if options.write:  # At once, so that a run which is cut short keeps what it has.
                write_machine(machine)
                for heading, table in _tables(rows).items():
                    write_rows(heading, table, list(_MEASURES))
            tell(f"{name}: {time.monotonic() - started:.0f} s")
    print(f"\n{machine}", *_tables(rows).values(), sep="\n\n")
    if failed:
        sys.exit(f"\nNot measured: {', '.join(failed)}.")


def _tables(rows: Mapping[str, list[Row]]) -> dict[str, str]:
    return {
        heading: table(found)
        for heading, (names, table) in _TABLES.items()
        if (found := {name: rows[name] for name in names if name in rows})
    }


if __name__ == "__main__":
    main()
