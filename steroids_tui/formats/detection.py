"""Finding the project that a folder belongs to."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.base import Format
from steroids_tui.formats.ralph_team import locations as ralph_team
from steroids_tui.formats.rover import locations as rover
from steroids_tui.formats.steroids_json import locations as steroids_json
from steroids_tui.formats.steroids_sqlite import locations as steroids_sqlite
from steroids_tui.model.errors import BadArguments, NoProject, NotPermitted
from steroids_tui.model.text import quoted
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import STATE_FOLDER, global_folder


class KnownFormat(NamedTuple):
    """Recognises a project of one format. The format's code is imported only to open one."""

    name: str
    title: str
    is_project: Callable[[Path], bool]
    # In the module `storage` of the package that has the format's name.
    class_name: str
    # The folders that the format's own tool has on record.
    registered_projects: Callable[[], list[Path]] = list

    def open(self, folder: Path) -> Format:
        module = import_module(f"{__package__}.{self.name.replace('-', '_')}.storage")
        storage: Format = getattr(module, self.class_name)(Boundary(folder))
        return storage


# The one that `init` creates.
NATIVE_FORMAT = KnownFormat(steroids_json.NAME, steroids_json.TITLE, steroids_json.is_project, "SteroidsJson")
# In the order of preference, for a folder that holds several.
FORMATS = (
    KnownFormat(
        steroids_sqlite.NAME,
        steroids_sqlite.TITLE,
        steroids_sqlite.is_project,
        "SteroidsSqlite",
        steroids_sqlite.registered_projects,
    ),
    NATIVE_FORMAT,
    KnownFormat(rover.NAME, rover.TITLE, rover.is_project, "Rover", rover.registered_projects),
    KnownFormat(ralph_team.NAME, ralph_team.TITLE, ralph_team.is_project, "RalphTeam"),
)


def formats_in(folder: Path) -> list[KnownFormat]:
    """The formats that this very folder is a project of."""
    return [] if _is_home(folder) else [kind for kind in FORMATS if kind.is_project(folder)]


def open_format(start: Path, name: str | None = None) -> Format:
    """Opens the project at or above `start`, searching upwards as git does."""
    if name not in (None, *(kind.name for kind in FORMATS)):
        known = ", ".join(kind.name for kind in FORMATS)
        raise BadArguments(
            f"{quoted(name or '')} is not a format that can be opened.", f"Choose from {known}."
        )
    start = _existing(start)
    for folder in (start, *start.parents):
        found = formats_in(folder)
        for kind in found:
            if name in (None, kind.name):
                return kind.open(folder)
        if found:
            raise NoProject(
                f"{folder} is not a {name} project, but {' and '.join(one.name for one in found)}."
            )
        # Its tasks.json has gone, which is to be said rather than some project above it opened.
        if (
            name in (None, NATIVE_FORMAT.name)
            and os.path.isdir(folder / STATE_FOLDER)
            and not _is_home(folder)
        ):
            return NATIVE_FORMAT.open(folder)
    raise NoProject(
        f"No project in {start} or above it.",
        "Run `steroids-tui init` to start one, or `steroids-tui --demo` to look around.",
    )


def why_no_new_project(folder: Path) -> NotPermitted | None:
    if _is_home(folder):
        return NotPermitted(
            "Your home folder cannot be a project: its .steroids holds your own settings.",
            "Go to the project's folder first.",
        )
    if steroids_sqlite.is_project(folder) and not steroids_json.is_project(folder):
        return NotPermitted(
            f"{folder} has a steroids-cli database; a tasks.json beside it would split the tasks."
        )
    return None


def hidden_by_new_project(folder: Path) -> list[KnownFormat]:
    """The folder's projects that a new one of ours would be preferred to."""
    found = formats_in(_existing(folder))
    return found if found and FORMATS.index(found[0]) > FORMATS.index(NATIVE_FORMAT) else []


def create_project(folder: Path, *, dry_run: bool = False) -> bool:
    """Start a Steroids JSON project in this very folder. False if it is one already."""
    folder = _existing(folder)
    if refusal := why_no_new_project(folder):
        raise refusal
    if steroids_json.is_project(folder):
        return False
    from steroids_tui.formats.steroids_json.storage import SteroidsJson

    return dry_run or SteroidsJson(Boundary(folder)).create()


def _existing(folder: Path) -> Path:
    try:
        return Path(os.path.realpath(os.path.expanduser(folder), strict=True))
    except OSError as error:
        raise NoProject(f"Cannot open {folder}: {str(error.strerror).lower()}.") from error


def _is_home(folder: Path) -> bool:
    return os.path.realpath(folder / STATE_FOLDER) == os.path.realpath(global_folder())
