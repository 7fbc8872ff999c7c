"""What an adapter is given to build a call, and what it finds in the program's output."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.calls import Usage
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.trouble import Problem

READING_COMMANDS = ("git diff", "git log", "git show", "git status")


class Request(NamedTuple):
    may_edit: bool
    # The commands that it may run besides `READING_COMMANDS`, each with any further arguments.
    commands: Sequence[str]
    dollars_left: float | None
    # Whether the repository has settings for this program, and they are trusted.
    loads_repository_settings: bool
    folder: Path
    # A folder for files that the program needs, which goes when the call ends.
    scratch: Path


class Launch(NamedTuple):
    # Without the program and `--model`.
    arguments: Sequence[str]
    # None takes a variable away.
    variables: Mapping[str, str | None] = {}
    # What must come after all the options.
    last: Sequence[str] = ()


class Reader:
    """Reads one call's output, line by line. This one is for plain text, and the adapters extend it."""

    def __init__(self, dollars_left: float | None = None) -> None:
        self.dollars_left = dollars_left
        self.answer = ""
        self.model = ""
        self.usage = Usage()
        # Whether the output has been the program's stream at all, and whether that came to its end.
        self.has_events = False
        self.is_complete = False
        # The latest error that the program has not got over. It explains a failure.
        self.problem: Problem | None = None
        # The call has failed, whatever the exit code.
        self.has_failed = False
        # The program would go on for ever, or past its budget.
        self.must_end = False

    def read(self, line: str) -> Iterable[Event]:
        """Takes a line of standard output."""
        return [Event(EventKind.OUTPUT, line)]

    def read_error(self, line: str) -> Iterable[Event]:
        """Takes a line of standard error."""
        return [Event(EventKind.OUTPUT, line)]

    def finish(self) -> Iterable[Event]:
        """Takes the end of the output, and gives what was held back."""
        return ()

    def status_of(self, exit_code: int | None) -> int | None:
        """The HTTP status that an exit code stands for."""
        return None

    def report(self, problem: Problem, *, is_final: bool = False) -> list[Event]:
        """Notes an error, and gives its event unless that would repeat the one before."""
        is_new = not self.problem or self.problem.message != problem.message
        if is_final or not self.has_failed:
            self.problem = problem
        self.has_failed |= is_final
        return [Event(EventKind.ERROR, problem.message)] if is_new and problem.message else []

    def recover(self) -> None:
        """The program has gone on with its work, so an earlier error was a passing one."""
        if not self.has_failed:
            self.problem = None
