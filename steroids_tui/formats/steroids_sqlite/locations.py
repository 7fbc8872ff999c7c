"""Where steroids-cli keeps its databases. Every start imports this, so it imports little."""

import os
from pathlib import Path

from steroids_tui.system.home import STATE_FOLDER

NAME = "steroids-sqlite"
TITLE = "steroids-cli"

DATABASE = f"{STATE_FOLDER}/steroids.db"


def is_project(folder: Path) -> bool:
    return os.path.lexists(folder / DATABASE)


def global_database() -> Path:
    return Path(os.environ.get("STEROIDS_HOME") or Path.home()) / DATABASE


def registered_projects() -> list[Path]:
    import sqlite3
    from contextlib import closing

    try:
        with closing(
            sqlite3.connect(f"{global_database().absolute().as_uri()}?mode=rw", uri=True)
        ) as database:
            return [
                Path(path)
                for (path,) in database.execute("SELECT path FROM projects")
                if isinstance(path, str)
            ]
    except sqlite3.Error:
        return []
