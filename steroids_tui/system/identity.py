"""Who the person at the keyboard is."""

import getpass
from pathlib import Path

from steroids_tui.system.git import git_output


def human_name(folder: Path) -> str:
    """git's `user.name`, else the login name."""
    if name := (git_output(folder, "config", "user.name") or "").strip():
        return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a uid that has no name.
        return "unknown"
