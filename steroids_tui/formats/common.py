"""What the formats do alike: reporting an unreadable file, and checking a pid."""

from pathlib import Path

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Problem


def problem_of(error: SteroidsError, path: Path) -> Problem:
    if isinstance(error, BrokenFile):
        return Problem(error.path, error.line, error.cause)
    return Problem(path, None, error.message.rstrip("."))


def with_liveness(runner: Runner) -> Runner:
    if runner.pid is None:
        return runner
    from steroids_tui.system.processes import has_gone  # It brings psutil.

    return runner._replace(is_gone=has_gone(runner.pid, runner.process_mark, runner.last_heard))
