"""Where a Steroids JSON project keeps its state."""

import os
from pathlib import Path

from steroids_tui.system.home import STATE_FOLDER

NAME = "steroids-json"
TITLE = "Steroids JSON"

TASKS_FILE = f"{STATE_FOLDER}/tasks.json"
DISPUTES_FILE = f"{STATE_FOLDER}/disputes.json"


def is_project(folder: Path) -> bool:
    return os.path.lexists(folder / TASKS_FILE)
