"""Walks over the tasks' dependencies. None recurses, since a chain can be as long as the project."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

T = TypeVar("T")

# Gives the ids that one leads to.
Edges = Callable[[str], Iterable[str]]

_MOST_IN_A_PATH = 8


def walk(starts: Iterable[T], edges: Callable[[T], Iterable[T]], came_from: dict[T, T | None]) -> Iterator[T]:
    """Yields every id that can be reached, the nearest first, and notes in `came_from` the way to each."""
    waiting = deque(dict.fromkeys(starts))
    came_from.update(dict.fromkeys(waiting))
    while waiting:
        yield (key := waiting.popleft())
        for other in edges(key):
            if other not in came_from:
                came_from[other] = key
                waiting.append(other)


class Graph:
    """Who waits for whom. It holds only ids, so it can outlast a change that leaves them as they are."""

    def __init__(self, dependencies: Mapping[str, Sequence[str]]) -> None:
        self._dependencies = dependencies
        self._dependents: dict[str, list[str]] = {}
        for key, others in dependencies.items():
            for other in others:
                self._dependents.setdefault(other, []).append(key)
        # Those that have dependencies, and those that are one.
        self.ids, self.awaited = dependencies.keys(), self._dependents.keys()

    def dependencies(self, key: str) -> Sequence[str]:
        return self._dependencies.get(key, ())

    def dependents(self, key: str) -> Sequence[str]:
        return self._dependents.get(key, ())

    @cached_property
    def cycles(self) -> list[list[str]]:
        """One cycle for each knot of ids that wait for each other, from its first id back to that."""
        places = {key: place for place, key in enumerate(self._dependencies)} if self._knots else {}
        firsts = sorted((min(knot, key=places.__getitem__) for knot in self._knots), key=places.__getitem__)
        return [
            cycle_through(key, self.dependencies(key), self.dependencies, self.dependents) for key in firsts
        ]

    @cached_property
    def waiting_counts(self) -> dict[str, int]:
        """How many wait for each id, directly or not. One that waits in two ways counts once."""
        counts: dict[str, int] = {}
        # Each id with all that wait for it, a bit for each. It is dropped once its dependencies have had it.
        behind: dict[str, int] = {}
        place = 0
        for group in self._groups:
            bits = ((1 << len(group)) - 1) << place
            place += len(group)
            for key in group:
                bits |= behind.pop(key, 0)
            for key in group:
                counts[key] = bits.bit_count() - 1
            for key in group:
                for other in self.dependencies(key):
                    if other not in counts:
                        behind[other] = behind.get(other, 0) | bits
        return counts

    @cached_property
    def _knots(self) -> list[list[str]]:
        return [group for group in self._groups if len(group) > 1 or group[0] in self.dependencies(group[0])]

    @cached_property
    def _groups(self) -> list[list[str]]:
        """The strongly connected components, each before those that it waits for (Kosaraju's algorithm)."""
        finished: list[str] = []
        seen: set[str] = set()
        stack = [("", iter(self._dependencies))]
        while stack:
            for key in stack[-1][1]:
                if key not in seen:
                    seen.add(key)
                    stack.append((key, iter(self._dependencies.get(key, ()))))
                    break
            else:
                finished.append(stack.pop()[0])
        groups = []
        for start in reversed(finished[:-1]):
            if start in seen:
                seen.remove(start)
                groups.append(group := [start])
                for key in group:
                    for other in self._dependents.get(key, ()):
                        if other in seen:
                            seen.remove(other)
                            group.append(other)
        return groups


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
