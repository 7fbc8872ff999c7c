"""Where the user's own state lives."""

from pathlib import Path

STATE_FOLDER = ".steroids"


def global_folder() -> Path:
    return Path.home() / STATE_FOLDER
