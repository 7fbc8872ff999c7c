"""Where the person's projects are: the recent ones, those that other tools know, and a folder's."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.layers import Config
from steroids_tui.formats.detection import FORMATS, formats_in
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.project.last_look import last_looks

MOST_RECENT = 50
DEEPEST = 5
MOST_FOLDERS = 20_000
_MOST_NAMES_IN_A_FOLDER = 10_000
_MISSING_IS_FORGOTTEN_AFTER = timedelta(days=14)


class Source(StrEnum):
    HERE = "here"
    RECENT = "recent"
    REGISTERED = "registered"
    BASE_PATH = "basePath"


class Place(NamedTuple):
    """One format in one folder. A recent project that has gone has no format."""

    root: Path
    format_name: str = ""

    @property
    def name(self) -> str:
        return self.root.name or str(self.root)

    @property
    def format_title(self) -> str:
        return next((kind.title for kind in FORMATS if kind.name == self.format_name), "")

    @property
    def short_path(self) -> str:
        home = Path.home()
        return str("~" / self.root.relative_to(home) if self.root.is_relative_to(home) else self.root)


class Lead(NamedTuple):
    """A folder that may hold a project. Nothing in it has been looked at yet."""

    folder: Path
    source: Source
    last_look: datetime | None = None
    # What it should be, for when it is nothing any more.
    format_name: str = ""

    def places(self, now: datetime) -> list[Place]:
        root = Path(os.path.realpath(self.folder))
        if found := places_in(root):
            return found
        is_forgotten = self.last_look and now - self.last_look > _MISSING_IS_FORGOTTEN_AFTER
        return [] if is_forgotten else [Place(root, self.format_name)]


def places_in(root: Path) -> list[Place]:
    return [Place(root, kind.name) for kind in formats_in(root)]


def recent_leads() -> list[Lead]:
    leads = [Lead(root, Source.RECENT, time) for root, time in last_looks().items() if _is_usable(root)]
    return leads[:MOST_RECENT]


def registered_leads() -> list[Lead]:
    return [
        Lead(folder, Source.REGISTERED, format_name=kind.name)
        for kind in FORMATS
        for folder in kind.registered_projects()
        if _is_usable(folder)
    ]


def base_path(config: Config, root: Path | None) -> Path | None:
    """The folder to search. A relative one starts from the project or the home, whichever's file gives it."""
    text: str | None = config.get("projects.basePath")
    if not (text and text.strip()):
        return None
    starts = {"project": root, "global": Path.home()}
    base = ((starts.get(config.origin("projects.basePath")) or Path()) / os.path.expanduser(text)).absolute()
    if not (_is_usable(base) and os.path.isdir(base) and os.access(base, os.R_OK | os.X_OK)):
        raise SteroidsError(f"projects.basePath is not a folder that can be read: {base}.")
    return base


def search(base: Path, ignored: Sequence[str], is_stopped: Callable[[], bool]) -> Iterator[Place]:
    """Finds projects, the nearest first. A link may be one, but is not searched. Raises if it gives up."""
    waiting = deque([(Path(os.path.realpath(base)), 0)])
    room = MOST_FOLDERS
    while waiting and not is_stopped():
        folder, depth = waiting.popleft()
        yield from places_in(folder)
        if depth < DEEPEST and room >= 0:
            for entry in _subfolders(folder, ignored):
                if (room := room - 1) < 0:
                    break
                is_link = os.path.islink(entry)  # noqa: PTH114 - this one never raises
                waiting.append((Path(os.path.realpath(entry)), DEEPEST) if is_link else (entry, depth + 1))
    if room < 0:
        raise SteroidsError(
            f"The search of {base} ended after {MOST_FOLDERS:,} folders.",
            "Narrow projects.basePath, or add to projects.ignored.",
        )


def _subfolders(folder: Path, ignored: Sequence[str]) -> list[Path]:
    """The folders to search. Hidden ones hold backups and worktrees, which are copies of a project."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry, _ in zip(entries, range(_MOST_NAMES_IN_A_FOLDER), strict=False)]
    except OSError:
        return []
    patterns = [".*", *(str(pattern).rstrip("/") for pattern in ignored)]
    return [
        folder / name
        for name in sorted(names)
        if os.path.isdir(folder / name) and not any(fnmatchcase(name, one) for one in patterns)
    ]


def _is_usable(path: Path) -> bool:
    try:
        return path.is_absolute() and b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def require_present(place: Place) -> None:
    """Refuses a folder that is no project any more, since opening it would find the one above."""
    if place not in places_in(place.root):
        lack = "holds no project any more" if os.path.isdir(place.root) else "is not there any more"
        raise NoProject(f"{place.root} {lack}.")
