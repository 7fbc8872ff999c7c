"""Walks over the tasks' dependencies. None recurses, since a chain can be as long as the project."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

# Gives the ids that one leads to.
Edges = Callable[[str], Iterable[str]]

_MOST_IN_A_PATH = 8


def walk(starts: Iterable[str], edges: Edges, came_from: dict[str, str | None]) -> Iterator[str]:
    """Yields every id that can be reached, the nearest first, and notes in `came_from` the way to each."""
    waiting = deque(dict.fromkeys(starts))
    came_from.update(dict.fromkeys(waiting))
    while waiting:
        yield (key := waiting.popleft())
        for other in edges(key):
            if other not in came_from:
                came_from[other] = key
                waiting.append(other)


def cycle_through(task_id: str, added: Sequence[str], dependencies: Edges, dependents: Edges) -> list[str]:
    """The shortest cycle that the added dependencies would close, from the task back to it. Empty if none.

    The walk against the edges only ends the search early. That keeps a long chain cheap to build from
    either end.
    """
    came_from: dict[str, str | None] = {}
    backwards, wanted, is_certain = walk([task_id], dependents, {}), set(added), False
    for key in walk(added, dependencies, came_from):
        if key == task_id:
            path = [key]
            while (previous := came_from[path[-1]]) is not None:
                path.append(previous)
            return [task_id, *reversed(path)]
        behind = next(backwards, None)
        is_certain = is_certain or behind in wanted
        if behind is None and not is_certain:
            break
    return []


def path_text(path: Sequence[str], name: Callable[[str], str]) -> str:
    """A path for a message. A long one keeps its ends."""
    if len(path) <= _MOST_IN_A_PATH:
        return " → ".join(map(name, path))
    return " → ".join([*map(name, path[:4]), f"{len(path) - 7:,} more", *map(name, path[-3:])])
