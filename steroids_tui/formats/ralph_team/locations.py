"""Where a Ralph team keeps its state. Every start imports this, so it imports little."""

import os
from pathlib import Path

TEAM_FOLDER = ".ralph-team"


def is_project(folder: Path) -> bool:
    return os.path.isdir(folder / TEAM_FOLDER)
