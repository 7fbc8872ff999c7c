"""The keys in the preview of an import, for a large plan beside a small one."""

import json
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.bench import LARGE, Bench
from benchmarks.report import Baseline, Row, times
from benchmarks.timing import press, rest

_SMALL = 100


def preview(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    small = _keys(bench, _SMALL)
    for count in sizes:
        for name, time in _keys(bench, count).items():
            baseline = Baseline(f"At {_SMALL} tasks", small[name])
            yield Row(f"Import preview: {name}", count, time, "ms", baseline, times(1.5, baseline))


def _keys(bench: Bench, count: int) -> dict[str, float]:
    root = bench.project_to_change(_SMALL)
    stories = [
        {"id": key, "title": "Step", "description": f"Story{key}.", "dependsOn": [key - 1] if key else []}
        for key in range(count)
    ]
    (root / "prd.json").write_text(json.dumps({"userStories": stories}))
    moves, ticks = [], []
    with bench.opened(root) as terminal:
        for keys, shown in (("\x10plan\r", "Another file"), ("prd\r", "ticked")):
            terminal.send(keys)
            terminal.sees(shown)
        rest(terminal, 0.3)
        for key in range(min(count, 25)):
            moves.append(press(terminal, "j").until_drawn(f"Story{key}."))
            ticks.append(press(terminal, " ").until_drawn(f"{count - key - 1:,} of "))
    return {"cursor key": median(moves), "unticking a task": median(ticks)}
