"""Reporting a file that cannot be read, while the rest of the project loads."""

from pathlib import Path

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.snapshot import Problem


def problem_of(error: SteroidsError, path: Path) -> Problem:
    if isinstance(error, BrokenFile):
        return Problem(error.path, error.line, error.cause)
    return Problem(path, None, error.message.rstrip("."))
