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
from steroids_tui.system.home import STATE_FOLDER, global_folder, project_of_worktree
from steroids_tui.system.worktrees import in_main_checkout


class KnownFormat(NamedTuple):
    """Recognises a project of one format. The format's code is imported only to open one."""

    name: str
    title: str
    is_project: Callable[[Path], bool]
    # In the module `storage` of the package that has the format's name.
    class_name: str
    # The folders that the format's own tool has on record.
    registered_projects: Callable[[], list[Path]] = list
    # Whether a project's folder holds its tasks too. A worktree may have only the settings that git tracks.
    has_state: Callable[[Path], bool] = lambda folder: True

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
    KnownFormat(
        rover.NAME, rover.TITLE, rover.is_project, "Rover", rover.registered_projects, rover.has_state
    ),
    KnownFormat(
        ralph_team.NAME, ralph_team.TITLE, ralph_team.is_project, "RalphTeam", has_state=ralph_team.has_state
    ),
)


def formats_in(folder: Path) -> list[KnownFormat]:
    """The formats that this very folder is a project of. One with only its settings there comes last."""
    found = [] if _is_home(folder) else [kind for kind in FORMATS if kind.is_project(folder)]
    return sorted(found, key=lambda kind: not kind.has_state(folder)) if found[1:] else found


def open_format(start: Path, name: str | None = None) -> Format:
    """Opens the project at or above `start`, searching upwards as git does."""
    if name not in (None, *(kind.name for kind in FORMATS)):
        known = ", ".join(kind.name for kind in FORMATS)
        raise BadArguments(
            f"{quoted(name or '')} is not a format that can be opened.", f"Choose from {known}."
        )
    folder = project_folder(start, name)
    if folder is None:
        raise NoProject(
            f"No project in {_existing(start)} or above it.",
            "Run `steroids-tui setup` to start one with agents, `steroids-tui init` for just the tasks, "
            "or `steroids-tui --demo` to look around.",
        )
    found = formats_in(folder) or [NATIVE_FORMAT]
    for kind in found:
        if name in (None, kind.name):
            return kind.open(folder)
    raise NoProject(f"{folder} is not a {name} project, but {' and '.join(one.name for one in found)}.")


def project_folder(start: Path, name: str | None = None) -> Path | None:
    """The nearest project's folder. A linked worktree with no copy of the state uses the main checkout's."""
    # A task's worktree may hold a copy too, if git tracks the state. There is one state all the same.
    start = project_of_worktree(_existing(start)) or start
    start = _existing(start)
    for folder in (start, *start.parents):
        main = in_main_checkout(folder)
        if main and _has_state(main, name) and not _has_state(folder, name):
            return main
        for place in filter(None, (folder, main)):
            if formats_in(place) or _has_lost_its_tasks(place, name):
                return place
    return None


def original_of(root: Path, name: str) -> Path | None:
    """The main checkout's project, if the one in `root` is a linked worktree's own copy of it."""
    main = in_main_checkout(root)
    # Rover's central store is the same from every worktree.
    is_shared = name == rover.NAME and not os.path.isdir(root / rover.TASKS_FOLDER)
    return main if main and not is_shared and _has_state(main, None) else None


def _has_state(folder: Path, name: str | None) -> bool:
    return any(name in (None, kind.name) and kind.has_state(folder) for kind in formats_in(folder))


def _has_lost_its_tasks(folder: Path, name: str | None) -> bool:
    """Whether its tasks.json has gone, which is to be said rather than some project above it opened."""
    return (
        name in (None, NATIVE_FORMAT.name) and os.path.isdir(folder / STATE_FOLDER) and not _is_home(folder)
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


def project_hidden_from(folder: Path) -> Path | None:
    """The project elsewhere that opens from this folder, and would not once it has one of its own."""
    found = project_folder(folder)
    return None if found == _existing(folder) else found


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
