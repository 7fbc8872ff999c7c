"""Errors fit to show a person. Each kind has its JSON error code and its exit code."""

from pathlib import Path
from typing import ClassVar


def place_in_file(path: Path | None, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)


class SteroidsError(Exception):
    code: ClassVar[str] = "FAILED"
    exit_code: ClassVar[int] = 1

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion

    @property
    def explanation(self) -> str:
        return f"{self.message} {self.suggestion}".rstrip()


# The cause of a `BrokenFile` that a merge has left.
CONFLICT_MARKERS = "it has git conflict markers"


class BrokenFile(SteroidsError):
    """A file that cannot be understood, and so is never overwritten."""

    code = "BROKEN_FILE"

    def __init__(self, path: Path, cause: str, line: int | None = None, suggestion: str = "") -> None:
        place = place_in_file(path, line)
        super().__init__(f"{place}: {cause}.", suggestion or "Mend the file; it has not been changed.")
        self.path = path
        self.cause = cause
        self.line = line


class WriteFailed(SteroidsError):
    code = "WRITE_FAILED"


class WrongState(SteroidsError):
    """The change makes no sense for the task or dispute as it stands."""

    code = "INVALID_STATE"


class Conflict(SteroidsError):
    """Somebody else changed the thing after the person looked at it."""

    code = "CONFLICT"


class BadArguments(SteroidsError):
    code = "INVALID_ARGUMENTS"
    exit_code = 2


class Ambiguous(BadArguments):
    code = "AMBIGUOUS"


class BadConfig(SteroidsError):
    code = "CONFIG_ERROR"
    exit_code = 3


class NoProject(SteroidsError):
    code = "NOT_INITIALIZED"
    exit_code = 3


class NotFound(SteroidsError):
    code = "NOT_FOUND"
    exit_code = 4


class NotPermitted(SteroidsError):
    code = "PERMISSION_DENIED"
    exit_code = 5


class OutsideProject(NotPermitted):
    code = "OUTSIDE_PROJECT"


class Locked(SteroidsError):
    """A runner holds the task or its section. A person may override that."""

    code = "LOCKED"
    exit_code = 6


class Busy(SteroidsError):
    """Another writer kept the files for too long."""

    code = "BUSY"
    exit_code = 6
