"""Where the user's own state lives."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

STATE_FOLDER = ".steroids"
BACKUP_FOLDER = f"{STATE_FOLDER}/backup"
_WORKTREES = "worktrees"
# Beside a project's worktrees, it leads to the project.
PROJECT_LINK = ".project"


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


def worktrees_folder(root: Path) -> Path:
    """Where a project's worktrees are."""
    return global_folder() / _WORKTREES / project_key(root)


def saved_folder(root: Path) -> Path:
    """Where copies of a project's state are, out of git's reach."""
    return global_folder() / "saved" / project_key(root)


def project_logs_folder(root: Path) -> Path:
    """Where the logs of a project's tasks are, in a folder for each."""
    return global_folder() / "runners" / "logs" / project_key(root)


def task_logs_folder(root: Path, task_id: str) -> Path:
    """Where a task's transcripts and its checks' output are. An id may hold anything, so it is hashed."""
    import hashlib

    return project_logs_folder(root) / hashlib.sha256(task_id.encode(errors="replace")).hexdigest()[:16]


def project_of_worktree(folder: Path) -> Path | None:
    """The project whose worktree a folder is in, if that is one of this program's."""
    with suppress(ValueError, IndexError, OSError):
        inside = folder.relative_to(os.path.realpath(global_folder() / _WORKTREES))
        return (global_folder() / _WORKTREES / inside.parts[0] / PROJECT_LINK).readlink()
    return None
