"""Where Rover keeps a repository's tasks. Every start imports this, so it imports little."""

import json
import os
from pathlib import Path

TASKS_FOLDER = ".rover/tasks"


def is_project(folder: Path) -> bool:
    return os.path.isdir(folder / TASKS_FOLDER) or folder in registered_projects()


def registered_projects() -> list[Path]:
    try:
        config = json.loads((Path.home() / ".rover/config/rover.json").read_bytes())
        return [Path(project["path"]) for project in config["projects"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
