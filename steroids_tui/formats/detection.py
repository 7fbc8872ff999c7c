"""Finding the project that a folder belongs to."""

import os
from pathlib import Path

from steroids_tui.files.confinement import Boundary
from steroids_tui.files.home import STATE_FOLDER, global_folder
from steroids_tui.formats.base import Format
from steroids_tui.formats.steroids_json.storage import SteroidsJson
from steroids_tui.model.errors import BadArguments, NoProject, NotPermitted
from steroids_tui.model.text import quoted

# In the order of preference, for a folder that holds several.
FORMATS: tuple[type[Format], ...] = (SteroidsJson,)

_DATABASE = f"{STATE_FOLDER}/steroids.db"
# Other tools' projects must not pass for empty ones of ours.
_OTHER_TOOLS = {_DATABASE: "steroids-cli", ".rover/tasks": "Rover", ".ralph-team": "Ralph team"}


def open_format(start: Path, name: str | None = None) -> Format:
    """Searches from `start` upwards, as git does."""
    candidates = [kind for kind in FORMATS if name in (None, kind.name)]
    if not candidates:
        known = ", ".join(kind.name for kind in FORMATS)
        raise BadArguments(
            f"{quoted(name or '')} is not a format that can be opened.", f"Choose from {known}."
        )
    start = _existing(start)
    for folder in (start, *start.parents):
        if _is_home(folder):
            continue
        for kind in candidates:
            if kind.detect(folder):
                return kind(Boundary(folder))
        for marker, tool in _OTHER_TOOLS.items():
            if os.path.exists(folder / marker):
                raise NoProject(
                    f"{folder} is a {tool} project, and only Steroids JSON projects can be opened."
                )
        if SteroidsJson in candidates and os.path.isdir(folder / STATE_FOLDER):
            return SteroidsJson(Boundary(folder))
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
    if os.path.exists(folder / _DATABASE) and not SteroidsJson.detect(folder):
        return NotPermitted(
            f"{folder} has a steroids-cli database; a tasks.json beside it would split the tasks."
        )
    return None


def create_project(folder: Path, *, dry_run: bool = False) -> bool:
    """Start a Steroids JSON project in this very folder. False if it is one already."""
    folder = _existing(folder)
    if refusal := why_no_new_project(folder):
        raise refusal
    if SteroidsJson.detect(folder):
        return False
    return dry_run or SteroidsJson(Boundary(folder)).create()


def _existing(folder: Path) -> Path:
    try:
        return Path(os.path.realpath(os.path.expanduser(folder), strict=True))
    except OSError as error:
        raise NoProject(f"Cannot open {folder}: {str(error.strerror).lower()}.") from error


def _is_home(folder: Path) -> bool:
    return os.path.realpath(folder / STATE_FOLDER) == os.path.realpath(global_folder())
