"""Where the user's own state lives."""

import os
from functools import cache
from pathlib import Path

STATE_FOLDER = ".steroids"
BACKUP_FOLDER = f"{STATE_FOLDER}/backup"


def global_folder() -> Path:
    return _global_folder(os.environ.get("HOME"))


@cache
def _global_folder(home_variable: str | None) -> Path:
    """`~/.steroids`. Cached, since it is asked for on every poll."""
    return Path.home() / STATE_FOLDER


@cache
def project_key(root: Path) -> str:
    """Names a project among the others in a folder that they share."""
    import hashlib  # Slow to import, and most commands never come here.

    return hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
