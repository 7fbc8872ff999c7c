"""All of a project's task folders, kept up to date at a cost that does not grow with their number."""

import threading
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.common import problem_of
from steroids_tui.formats.rover import locations
from steroids_tui.formats.rover.folders import FolderReader, Reading, Watch, numbered
from steroids_tui.formats.rover.json_files import read_object
from steroids_tui.formats.rover.views import task_of
from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.snapshot import Problem
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import stamp_of

# How many paths one poll looks at: of running or unreadable tasks, the descriptions of other unfinished
# ones, those of finished ones, and all else. Rover rewrites the description whenever it wakes a task.
_SHARES = (45, 14, 8, 2)
_SMALL_PROJECT = 80


class _Entry(NamedTuple):
    folder: str
    reading: Reading
    task: Task | None
    is_running: bool


class _RoundRobin:
    def __init__(self, watches: list[tuple[str, Watch]], share: int, start: int) -> None:
        self._share = min(share, len(watches))
        first = start * share % (len(watches) or 1)
        self._turns = cycle(watches[first:] + watches[:first])

    def moved(self) -> Iterator[str]:
        return (key for key, (path, seen) in islice(self._turns, self._share) if stamp_of(path) != seen)


class TaskIndex:
    """Holds the tasks, and reads again the folders that have changed. For any thread."""

    def __init__(self, boundary: Boundary) -> None:
        self._boundary = boundary
        self._own_folder = str(boundary.root / locations.TASKS_FOLDER)
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}
        # What says which tasks there are: the two folders that hold them, and Rover's registry.
        self._roots: tuple[Watch, ...] = ()
        self._root_problems: tuple[Problem, ...] = ()
        self._pollers: list[_RoundRobin] = []
        self._polls = 0
        self._is_small = True
        # Grows whenever something is found to have changed.
        self.generation = 0
        self.running: tuple[Task, ...] = ()

    def poll(self, *, running_only: bool = False) -> None:
        """Catch up with new tasks and running ones, and with a few of the others in turn."""
        with self._lock:
            if not running_only:
                self._polls += 1
            pollers = self._pollers[:1] if running_only and not self._is_small else self._pollers
            moved = {key for poller in pollers for key in poller.moved()}
            relist = not self._roots or _any_moved(self._roots)
            if moved or relist:
                self._update(moved, relist=relist)

    def read_all(self) -> tuple[dict[str, Task], tuple[Problem, ...]]:
        """Catch up with everything."""
        with self._lock:
            readings = ((key, entry.reading) for key, entry in self._entries.items())
            self._update(
                {key for key, one in readings if one.problems or _any_moved(one.watches)}, relist=True
            )
            entries = self._entries
            problems = (problem for entry in entries.values() for problem in entry.reading.problems)
            tasks = {key: entry.task for key, entry in entries.items() if entry.task}
            return tasks, (*self._root_problems, *problems)

    def _update(self, moved: set[str], *, relist: bool) -> None:
        old, old_problems = self._entries, self._root_problems
        places = self._list() if relist else {key: entry.folder for key, entry in old.items()}
        entries = {}
        for key, folder in places.items():
            known = old.get(key)
            known = known if known and known.folder == folder else None
            entries[key] = known if known and key not in moved else self._read(key, folder, known)
        if entries != old or old_problems != self._root_problems:
            self._entries = entries
            self.running = tuple(one.task for one in entries.values() if one.task and one.is_running)
            self._pollers = self._new_pollers()
            self.generation += 1

    def _list(self) -> dict[str, str]:
        """The folder of each task, by id. Where two tasks have one id, the central one wins."""
        registry = locations.global_settings()
        roots = [(str(registry), stamp_of(registry))]
        problems = []
        try:
            read_object(registry)
        except BrokenFile as error:
            problems.append(problem_of(error, registry))
        store = locations.central_store(self._boundary.root)
        places: dict[str, str] = {}
        for parent in (self._own_folder, *([f"{store}/tasks"] if store else [])):
            roots.append((parent, stamp_of(parent)))
            try:
                if parent == self._own_folder:
                    self._boundary.resolve(locations.TASKS_FOLDER)
                places |= {name: f"{parent}/{name}" for name in numbered(parent)}
            except SteroidsError as error:
                problems.append(problem_of(error, Path(parent)))
        self._roots, self._root_problems = tuple(roots), tuple(problems)
        return {key: places[key] for key in sorted(places, key=int)}

    def _read(self, key: str, folder: str, known: _Entry | None) -> _Entry:
        parent = folder.rpartition("/")[0]
        store = "" if parent == self._own_folder else parent.rpartition("/")[0]
        reading = FolderReader(self._boundary, known.reading.record if known else None).read(
            key, folder, store
        )
        record = reading.record
        if known and known.reading.record == record:
            return known._replace(reading=reading)
        return _Entry(folder, reading, record and task_of(record), bool(record and record.is_running))

    def _new_pollers(self) -> list[_RoundRobin]:
        groups: list[list[tuple[str, Watch]]] = [[] for _ in _SHARES]
        live, waiting, finished, rest = groups
        for key, (_, reading, task, is_running) in self._entries.items():
            description, *others = ((key, watch) for watch in reading.watches)
            if reading.problems or task is None:
                live += [description, *others]
            elif is_running:
                # The last to be read is the latest status.json, or else the folder that will hold it.
                live += [description, *others[-1:]]
                rest += others[:-1]
            else:
                (finished if task.stage is Stage.DONE else waiting).append(description)
                rest += others
        # A small project is looked at whole. A large one goes on from where it was, so that none starves.
        total = sum(map(len, groups))
        self._is_small = total <= _SMALL_PROJECT
        shares = [total] * len(groups) if self._is_small else _SHARES
        return [_RoundRobin(group, share, self._polls) for group, share in zip(groups, shares, strict=True)]


def _any_moved(watches: Iterable[Watch]) -> bool:
    return any(stamp_of(path) != seen for path, seen in watches)
