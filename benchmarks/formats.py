"""The other tools' formats, each beside the JSON format at the same size."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import ralph_projects, rover_projects, sqlite_projects
from benchmarks.bench import LARGE, Bench, Writer
from benchmarks.footprint import idle_percents
from benchmarks.report import Baseline, Row
from benchmarks.starting import first_frame

_FORMATS: dict[str, tuple[Writer, int]] = {
    "steroids-cli": (sqlite_projects.write_project, LARGE),
    "Rover": (rover_projects.write_project, 1000),
    "Ralph": (ralph_projects.write_project, 500),
}


def formats(bench: Bench, sizes: Sequence[int] = ()) -> Iterator[Row]:
    cases = {
        (name, count): (bench.project(count, write), bench.project(count))
        for name, (write, usual_size) in _FORMATS.items()
        for count in sizes or [usual_size]
    }
    idle = _idle(bench, list({root for roots in cases.values() for root in roots}))
    for (name, count), (theirs, json) in cases.items():
        bench.move_home()
        starts = [(first_frame(bench.app(theirs)), first_frame(bench.app(json))) for _ in range(5)]
        start, json_start = map(median, zip(*starts, strict=True))
        yield Row(f"{name}: first task on screen", count, start, "ms", Baseline("JSON", json_start))
        yield Row(
            f"{name}: idle CPU, runner split open", count, idle[theirs], "%", Baseline("JSON", idle[json])
        )


def _idle(bench: Bench, roots: Sequence[Path]) -> dict[Path, float]:
    with ExitStack() as stack:
        terminals = []
        for root in roots:
            bench.move_home()
            terminals.append(terminal := stack.enter_context(bench.opened(root)))
            terminal.send("r")
            terminal.sees("╭─ Runners")
        return dict(zip(roots, idle_percents(terminals), strict=True))
