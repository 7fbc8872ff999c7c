"""Where Rover keeps a repository's tasks. Every start imports this, so it imports little."""

import json
import os
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.reading import read_text
from steroids_tui.system.worktrees import main_checkout

NAME = "rover"
TITLE = "Rover"

TASKS_FOLDER = ".rover/tasks"
PROJECT_SETTINGS = "rover.json"
USER_SETTINGS = ".rover/settings.json"
LARGEST_FILE = 16 << 20


def global_settings() -> Path:
    return Path.home() / ".rover/config/rover.json"


def is_project(folder: Path) -> bool:
    return (
        os.path.isdir(folder / TASKS_FOLDER)
        or os.path.isfile(folder / USER_SETTINGS)
        or central_store(folder) is not None
        or _has_project_settings(folder)
    )


def _has_project_settings(folder: Path) -> bool:
    """Whether it has Rover's rover.json, as a fresh clone does, and not some other file of that name."""
    if not os.path.isfile(folder / PROJECT_SETTINGS):
        return False
    with suppress(BrokenFile):
        file = read_text(folder / PROJECT_SETTINGS, limit=LARGEST_FILE)
        if file and all(f'"{key}"' in file.text for key in ("version", "languages")):
            return True
    return os.path.lexists(folder / ".git")


def has_state(folder: Path) -> bool:
    return os.path.isdir(folder / TASKS_FOLDER) or central_store(folder) is not None


def registered_projects() -> list[Path]:
    return [Path(path) for path in _registry() or ()]


def central_store(root: Path) -> Path | None:
    """Where Rover 2 keeps the repository's tasks. The folder need not exist yet."""
    stores, registry = Path.home() / ".rover/data/projects", _registry()
    if registry == {}:
        return None
    checkout = str(main_checkout(root))
    if registry is None:
        return _store_by_name(stores, checkout)
    name = registry.get(checkout) or next(
        (name for path, name in registry.items() if os.path.realpath(path) == checkout), None
    )
    return stores / name if name else None


def _registry() -> dict[str, str] | None:
    """Each repository's path with the name of its store. None while the file cannot be read."""
    try:
        file = read_text(global_settings(), limit=LARGEST_FILE)
        entries = [one for one in json.loads(file.text)["projects"] if isinstance(one, dict)] if file else []
    except (BrokenFile, ValueError, LookupError, TypeError, RecursionError):
        return None
    pairs = ((one.get("path"), one.get("id")) for one in entries)
    return {
        path: name
        for path, name in pairs
        if isinstance(path, str) and isinstance(name, str) and (path + name).isprintable()
        if path.startswith("/") and "/" not in name and name.strip(".")
    }


def _store_by_name(stores: Path, checkout: str) -> Path | None:
    """Finds a repository's store by its name, which ends with a hash of the repository's path."""
    import hashlib  # Slow to import, and needed only while the registry is broken.

    ending = hashlib.sha256(os.fsencode(checkout)).hexdigest()[:8]
    return min(stores.glob(f"*-{ending}"), default=None)
