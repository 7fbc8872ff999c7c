"""From a key to its frame: the cursor, the filter and the other views."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from statistics import median

from benchmarks.bench import ANY_TASK, LARGE, Bench
from benchmarks.projects import TASK_FILE, id_mark
from benchmarks.report import Baseline, Row, Target, times
from benchmarks.terminal import Terminal
from benchmarks.timing import press

FRAME = Target(16)
# The list has 36 rows, so the first of these moves scroll nothing and each of the second does.
_MOVES = {
    "Cursor key, with the detail pane": slice(0, 25),
    "Cursor key that scrolls": slice(40, 65),
    "Cursor key that turns back": slice(65, 91),
}
_HALF_PAGE = 18
_FILTERS = {
    "a word": ("shipping", "invoices", "checkout"),
    "a field term": ("status:review", "status:pending", "status:completed"),
}
# The key; what is shown first, with a text of it; and texts that come only with all of the view's data.
_VIEWS = {
    "Activity": ("3", "newest entries", "Checked.", ("So far:",)),
    "Overview": ("5", "health and progress", "stuck tasks", ("stays", "$")),
}


def move_cursor(terminal: Terminal, key: str, numbers: Iterable[int]) -> list[float]:
    """Each until the list has its new position and the detail pane that task."""
    return [press(terminal, key).until_drawn(f" {number + 1} of ", id_mark(number)) for number in numbers]


def cursor(bench: Bench, sizes: Sequence[int] = (100, LARGE, 100_000)) -> Iterator[Row]:
    with bench.opened_bare() as terminal:
        presses = [press(terminal, "j").until_drawn(f"pressed {number} times") for number in range(1, 26)]
    bare, moves = Baseline("Bare app's key", median(presses)), {}
    for count in sizes:
        with bench.opened(bench.project(count)) as terminal:
            moves[count] = move_cursor(terminal, "j", range(1, 66))
            for _ in range(13):
                moves[count] += [*move_cursor(terminal, "k", [64]), *move_cursor(terminal, "j", [65])]
    for name, part in _MOVES.items():
        medians = {count: median(moves[count][part]) for count in sizes}
        for count in sizes:
            yield Row(name, count, medians[count], "ms", bare, FRAME)
        if {100, 100_000} <= medians.keys():
            small = Baseline("At 100 tasks", medians[100])
            yield Row(f"{name}, by size", 100_000, medians[100_000], "ms", small, times(1.5, small))


def filtering(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        root, target = bench.project(count), Target(50) if count == LARGE else None
        tasks = [
            (task["title"].lower(), task["status"])
            for task in json.loads((root / TASK_FILE).read_text())["tasks"]
        ]
        with bench.opened(root) as terminal:
            for kind, texts in _FILTERS.items():
                rounds = [_type_filter(terminal, text, tasks) for text in texts]
                yield Row(f"Filter keystroke, {kind}", count, median(chain(*rounds)), target=target)
                yield Row(f"Slowest keystroke of {kind}", count, median(map(max, rounds)), target=target)


def openings(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        for name, (key, part, first_text, texts) in _VIEWS.items():
            pairs = []
            for _ in range(3):
                with bench.opened(bench.project(count)) as terminal:
                    stopwatch = press(terminal, key)
                    pairs.append((stopwatch.until_drawn(first_text), stopwatch.until_quiet(*texts)))
            first, whole = map(median, zip(*pairs, strict=True))
            yield Row(f"{name}, first opened", count, whole, target=Target(200) if count == LARGE else None)
            yield Row(f"Of that, until its {part}", count, first)


def views(bench: Bench, sizes: Sequence[int] = (LARGE,)) -> Iterator[Row]:
    for count in sizes:
        boards: list[float] = []
        moves: list[float] = []
        for _ in range(3):
            with bench.opened(bench.project(count)) as terminal:
                boards.append(press(terminal, "b").until_quiet("To do", ANY_TASK))
                moves += [press(terminal, "j").until_drawn(id_mark(number)) for number in range(1, 16)]
        yield Row("Board, first opened", count, median(boards))
        with bench.opened(bench.project(count)) as terminal:
            # Unlike a step, this lands on a task that has not been laid out ahead.
            jumps = move_cursor(terminal, "\x04", range(_HALF_PAGE, min(count, 25 * _HALF_PAGE), _HALF_PAGE))
        yield Row("Key that jumps half a page", count, median(jumps))
        yield Row("Cursor key on the board", count, median(moves))


def _type_filter(terminal: Terminal, text: str, tasks: Sequence[tuple[str, str]]) -> list[float]:
    """Each key until it is echoed, the list has the right length, and the drawing has stopped."""
    press(terminal, "/").until_quiet("Filter")
    figures, shown = [], len(tasks)
    for typed in accumulate(text):
        _, is_field, value = typed.partition(":")
        before = shown
        if value:
            shown = sum(status.startswith(value) for _, status in tasks)
        elif not is_field:
            shown = sum(typed in title for title, _ in tasks)
        length = [] if shown == before else [f" of {shown:,} " if shown else "No task here"]
        figures.append(press(terminal, typed[-1]).until_quiet(f"m{typed}\x1b", *length))
    press(terminal, "\x1b").until_quiet(f" of {len(tasks):,} ")
    return figures
