"""The team's files as last read."""

import threading
from collections.abc import Hashable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.common import problem_of
from steroids_tui.formats.ralph_team.folder import TeamFolder, WatchedFile
from steroids_tui.formats.ralph_team.journal import Journal, read_journal
from steroids_tui.formats.ralph_team.locations import BRIEFS, CONFIG, JOURNAL, MAIN_STATE, scope_of
from steroids_tui.formats.ralph_team.state_file import State, parse_object, parse_state
from steroids_tui.formats.ralph_team.tickets import Run
from steroids_tui.formats.ralph_team.values import Fields, fields_of, line_of, number_of
from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.snapshot import Problem
from steroids_tui.system.reading import TextFile, stamp_of


class RunState(NamedTuple):
    run: Run
    # The last good one, if `error` is set.
    state: State
    error: SteroidsError | None


class Team:
    """Reads the team's files. `runs` and `config` are for any thread; the rest for the one that loads."""

    def __init__(self, folder: TeamFolder) -> None:
        self.folder = folder
        self.journal = WatchedFile(folder, JOURNAL, read_journal, Journal(), lossy=True)
        self.config = self._watched_object(CONFIG)
        self._states: dict[str, WatchedFile[State]] = {}
        self._briefs: dict[str, WatchedFile[Fields]] = {}
        self._path_of = lru_cache(maxsize=256)(folder.path.joinpath)
        self._lock = threading.Lock()

    def stamp(self) -> Hashable:
        names = (*self.folder.state_names(), JOURNAL, CONFIG, *self.folder.names(BRIEFS, ".json"))
        return names, tuple(map(stamp_of, map(self._path_of, names)))

    def runs(self, *, afresh: bool = False) -> list[RunState]:
        """Each state file as read. Raises the first error if there are state files and none can be read."""
        with self._lock:
            for name in self.folder.state_names():
                if name not in self._states:
                    parse = partial(_parse_state, self.folder.path / name)
                    self._states[name] = WatchedFile(self.folder, name, parse, State())
            readings = {name: file.read(afresh=afresh) for name, file in self._states.items()}
            for name, (_, error) in list(readings.items()):
                # A scoped run is over when its file goes. The main file is expected back.
                if isinstance(error, _Gone) and name != MAIN_STATE:
                    del readings[name], self._states[name]
        runs = []
        for name in sorted(readings, key=lambda name: (name != MAIN_STATE, name)):
            state, error = readings[name]
            label = "" if len(readings) == 1 or name == MAIN_STATE else line_of(scope_of(name)) or "-"
            runs.append(RunState(Run(name, label, state.is_live), state, error))
        if runs and runs[0].error and all(one.error for one in runs):
            raise runs[0].error
        return runs

    def briefs(self) -> tuple[dict[str, Fields], list[Problem]]:
        """The architect's latest word on each ticket, by number."""
        names = self.folder.names(BRIEFS, ".json")
        self._briefs = {name: self._briefs.get(name) or self._watched_object(name) for name in names}
        readings = [(file.path, *file.read()) for file in self._briefs.values()]
        current = [brief for _, brief, _ in readings]
        queued = [fields_of(brief.get("queue_next")) for brief in current]
        briefs: dict[str, Fields] = {}
        for brief in (*queued, *current):
            if number := number_of(brief.get("ticket_number")):
                briefs[number] = {**briefs.get(number, {}), **{k: v for k, v in brief.items() if v}}
        return briefs, [problem_of(error, path) for path, _, error in readings if error]

    def _watched_object(self, name: str) -> WatchedFile[Fields]:
        blank: Fields = {}
        return WatchedFile(self.folder, name, parse_object, blank, lossy=True)


class _Gone(BrokenFile):
    pass


def _parse_state(path: Path, file: TextFile | None, earlier: State) -> State:
    if file is None:
        # As an error it is given a moment: a move from another file system removes the old file first.
        kind = BrokenFile if path.is_symlink() else _Gone
        raise kind(path, "the file is gone", None, "Put it back.")
    return parse_state(file, earlier)
