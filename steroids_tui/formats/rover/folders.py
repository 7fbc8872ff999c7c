"""Reading one task's folder. Paths are plain text here, because a start reads thousands."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.common import problem_of
from steroids_tui.formats.rover.json_files import (
    Fields,
    parse_object,
    read_plain_object,
    text_of,
)
from steroids_tui.formats.rover.locations import LARGEST_FILE
from steroids_tui.formats.rover.records import RUN_STATES, Iteration, Record, run_state
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.snapshot import Problem
from steroids_tui.model.text import quoted
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import Stamp, read_error, read_text, stamp_from, stamp_of
from steroids_tui.system.repeated_keys import find_repeats

Watch = tuple[str, Stamp]
_LONGEST_NUMBER = 15


class Reading(NamedTuple):
    """What one read of a task's folder found.

    `record` is None for a folder that is no task, or has never been readable.
    """

    record: Record | None
    problems: tuple[Problem, ...]
    # What it was read from, as it stood just before. The first is description.json.
    watches: tuple[Watch, ...]


def numbered(folder: str) -> list[str]:
    """The names in it that are numbers, in their order. Raises BrokenFile."""
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise read_error(folder, error) from error
    numbers = (name for name in names if name.isascii() and name.isdigit() and len(name) <= _LONGEST_NUMBER)
    return sorted(numbers, key=int)


def refuse_link_out(boundary: Boundary, path: str | Path) -> None:
    """Raises for a link that leads out of the project.

    An agent writes in these folders, and Rover itself puts no link there.
    """
    if os.path.islink(path) and boundary.claim(path):  # noqa: PTH114
        raise BrokenFile(Path(path), "it is a link that leads out of the project, so it is not followed")


class FolderReader:
    """Reads a task's folder, once. A file that has become unreadable keeps its value from `last`."""

    def __init__(self, boundary: Boundary, last: Record | None) -> None:
        self._boundary = boundary
        self._last = last
        self._problems: list[Problem] = []
        self._watches: list[Watch] = []
        self._defect = ""

    def read(self, task_id: str, folder: str, store: str) -> Reading:
        record, description = None, f"{folder}/description.json"
        try:
            refuse_link_out(self._boundary, folder)
        except BrokenFile as error:
            return Reading(None, (problem_of(error, error.path),), ((description, stamp_of(description)),))
        fields = self._object(description, self._last.fields if self._last else None)
        if fields is not None:
            record = Record.of(task_id, folder, store, fields, self._iterations(f"{folder}/iterations"))
            if self._defect:
                record = record._replace(defect=self._defect)
        return Reading(record, tuple(self._problems), tuple(self._watches))

    def _iterations(self, parent: str) -> tuple[Iteration, ...]:
        known = {one.folder: one for one in self._last.iterations} if self._last else {}
        iterations = []
        try:
            for name in numbered(parent) if self._watch(parent) else ():
                # The folder's own stamp moves when a document is added to it.
                if stat.S_ISDIR(self._watch(folder := f"{parent}/{name}")):
                    last = known.get(folder)
                    brief = self._object(f"{folder}/iteration.json", last.brief if last else None)
                    run = self._object(f"{folder}/status.json", last.run if last else None)
                    iterations.append(Iteration.of(int(name), folder, brief, run))
        except BrokenFile as error:
            self._problems.append(problem_of(error, error.path))
            return tuple(known.values())
        return tuple(iterations)

    def _object(self, path: str, last_good: Fields | None) -> Fields | None:
        try:
            fields = self._read(path)
            if fields is not None and (flaw := _flaw(path, fields)):
                raise BrokenFile(Path(path), flaw)
        except BrokenFile as error:
            self._problems.append(problem_of(error, error.path))
            return last_good
        return fields

    def _read(self, path: str) -> Fields | None:
        if plain := read_plain_object(path):
            self._watches.append((path, plain[1]))
            return plain[0]
        file = read_text(Path(path), limit=LARGEST_FILE) if self._watch(path) else None
        if file is None:
            return None
        fields = parse_object(file)
        if repeats := find_repeats(file.text):
            self._problems.append(Problem(file.path, repeats.line_offset + 1, repeats.cause))
            self._defect = f"its {file.path.name} repeats a key, and Rover would keep only the last value"
        return fields

    def _watch(self, path: str) -> int:
        """The mode of what is there, or 0 for nothing."""
        try:
            status = os.lstat(path)
        except OSError as error:
            self._watches.append((path, None))
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                return 0
            raise read_error(path, error) from error
        if not stat.S_ISLNK(status.st_mode):
            self._watches.append((path, stamp_from(status)))
            return status.st_mode
        self._watches.append((path, stamp_of(path)))
        refuse_link_out(self._boundary, path)
        return stat.S_IFDIR if os.path.isdir(path) else stat.S_IFREG


def _flaw(path: str, fields: Fields) -> str:
    if path.endswith("/status.json") and run_state(fields) not in RUN_STATES:
        return f"{quoted(run_state(fields))} is not a status that an iteration can have"
    if path.endswith("/description.json") and not text_of(fields.get("title")).strip():
        return "the task has no title"
    return ""
