"""Where the user's own state lives."""

import os
from pathlib import Path

STATE_FOLDER = ".steroids"
BACKUP_FOLDER = f"{STATE_FOLDER}/backup"


def global_folder() -> Path:
    return Path.home() / STATE_FOLDER


def project_key(root: Path) -> str:
    """Names a project among the others in a folder that they share."""
    import hashlib  # Slow to import, and most commands never come here.

    return hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
