"""The team's folder. Every path passes through here, so that none leads to its secrets."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from steroids_tui.formats.ralph_team.locations import MAIN_STATE, SECRETS, TEAM_FOLDER, is_state_file
from steroids_tui.model.errors import BrokenFile, OutsideProject, SteroidsError
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import Stamp, TextFile, read_settled, read_text, stamp_of

T = TypeVar("T")

_LARGEST_FILE = 128 << 20


class TeamFolder:
    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary
        self.path = boundary.root / TEAM_FOLDER

    def resolve(self, name: str) -> Path:
        """The real place of a file of the team's. Raises OutsideProject or BrokenFile."""
        real = self.boundary.resolve(f"{TEAM_FOLDER}/{name}")
        is_secret = real.name.lower() == SECRETS
        # A hard link has another name, and so has the file that secrets.env itself may be a link to.
        with suppress(OSError):
            is_secret = is_secret or real.samefile(self.path / SECRETS)
        if is_secret:
            cause = f"it is a link to {SECRETS}, which is never opened"
            raise BrokenFile(self.path / name, cause, None, "Remove the link.")
        return real

    def read(self, name: str, *, lossy: bool, limit: int = _LARGEST_FILE) -> TextFile | None:
        self.resolve(name)
        return read_text(self.path / name, limit=limit, lossy=lossy)

    def names(self, folder: str = "", suffix: str = "") -> list[str]:
        """The files in a folder that have the suffix: sorted, and named as `resolve` takes them."""
        try:
            found = os.listdir(f"{self.path}/{folder}")  # noqa: PTH208 - polled, and far cheaper
        except OSError:
            return []
        start = f"{folder}/" if folder else ""
        return sorted(start + name for name in found if name.endswith(suffix) and not name.startswith("."))

    def state_names(self) -> list[str]:
        """The names of the state files, the main one first."""
        return sorted(filter(is_state_file, self.names()), key=lambda name: name != MAIN_STATE)


class Reading(NamedTuple, Generic[T]):
    # The last good value, if `error` is set.
    value: T
    error: SteroidsError | None = None


class WatchedFile(Generic[T]):
    """One file, parsed again only when it changes. For any thread."""

    def __init__(
        self,
        folder: TeamFolder,
        name: str,
        parse: Callable[[TextFile | None, T], T],
        blank: T,
        *,
        lossy: bool = False,
    ) -> None:
        """Watches the named file.

        `parse` gets the last good value too, and None for a missing file. It raises BrokenFile.
        """
        self.path = folder.path / name
        self._read_text = partial(folder.read, name, lossy=lossy)
        self._parse = parse
        self._reading: Reading[T] = Reading(blank)
        self._stamp: Stamp = None
        self._lock = threading.Lock()

    def read(self, *, afresh: bool = False) -> Reading[T]:
        """The file's last good value, and what is wrong with it now.

        `afresh` does not rely on the stamp, which two writes within one tick of the clock can share.
        """
        with self._lock:
            value, error = self._reading
            stamp = stamp_of(self.path)
            is_same = stamp == self._stamp and not isinstance(error, OutsideProject)
            if is_same and (error or (stamp and not afresh)):
                return self._reading
            try:
                self._reading = Reading(
                    read_settled(self.path, lambda: self._parse(self._read_text(), value))
                )
            except (BrokenFile, OutsideProject) as failure:
                self._reading = Reading(value, failure)
            self._stamp = stamp
            return self._reading
