"""Who the person at the keyboard is."""

import getpass
from contextlib import suppress
from pathlib import Path

from steroids_tui.system.git import GitError, git_answer


def human_name(folder: Path) -> str:
    """git's `user.name`, else the login name."""
    with suppress(GitError):  # Changing a task must not depend on git.
        if name := git_answer(folder, "config", "user.name"):
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a uid that has no name.
        return "unknown"
