"""One dependency chain through every task, beside a project of the usual kind."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.bench import LARGE, Bench, Writer
from benchmarks.changes import approve
from benchmarks.keys import move_cursor
from benchmarks.projects import TASK_FILE, write_chain, write_project
from benchmarks.report import Baseline, Row, times
from benchmarks.timing import press, rest


def chain(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        rounds = [[_keys(bench, count, write) for write in (write_project, write_chain)] for _ in range(7)]
        for name in rounds[0][0]:
            usual, chained = (median(one[name] for one in side) for side in zip(*rounds, strict=True))
            baseline = Baseline("No chain", usual)
            yield Row(f"In one chain: {name}", count, chained, "ms", baseline, times(1.25, baseline))


def _keys(bench: Bench, count: int, write: Writer) -> dict[str, float]:
    root = bench.project_to_change(count, write)
    with bench.opened(root) as terminal:
        shown = [approve(terminal, root / TASK_FILE, number)[0] for number in range(1, 6)]
        moves = move_cursor(terminal, "j", range(6, 31))
        opening = press(terminal, "i").until_drawn("Tasks · Needs me")
        rest(terminal, 0.3)
        needs = [press(terminal, "j").until_drawn(f" {place} of ") for place in range(2, 27)]
    return {
        "cursor key": median(moves),
        "own action on screen": median(shown),
        "Needs me opened": opening,
        "cursor key in Needs me": median(needs),
    }
