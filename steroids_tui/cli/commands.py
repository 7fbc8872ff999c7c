"""How a command is declared, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from steroids_tui.cli.screen import Screen

if TYPE_CHECKING:
    from steroids_tui.cli.invocation import Invocation

Json = Mapping[str, object]
Lines = Callable[[Screen], Iterable[str]]


class Result(NamedTuple):
    """`data` and `lines` are made on demand, because only one of them is printed."""

    data: Callable[[], Json]
    # Printed as they are, so outside text in them must have been cleaned.
    lines: Lines = lambda screen: ()
    # What was done, or how much was shown. `--quiet` drops it.
    remark: str = ""
    # For a finding that is no failure of the command, and so comes with its data.
    exit_code: int = 0


class Argument(NamedTuple):
    """A positional such as `task`, a flag with a value, or, with no `value` or `choices`, a switch."""

    name: str
    help: str
    value: str = ""
    required: bool = False
    choices: tuple[str, ...] = ()
    # Raises ArgumentTypeError for a text that it cannot take.
    convert: Callable[[str], object] = str
    # For a positional that may be left out, and a flag that may be given again.
    optional: bool = False
    repeats: bool = False

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def placeholder(self) -> str:
        """What stands for the value in the help; empty for a switch."""
        if not self.is_flag:
            return self.name.upper()
        return self.value or "|".join(self.choices)


class Command(NamedTuple):
    """A command with an empty name is the whole of its group, as `init` is."""

    name: str
    summary: str
    example: str
    # None for a command that opens the app, on `view`.
    run: "Callable[[Invocation], Result] | None"
    arguments: tuple[Argument, ...] = ()
    view: str = ""
    # False for output that a shell will run: no project may turn it into JSON or add its words to it.
    reads_settings: bool = True


class Group(NamedTuple):
    summary: str
    commands: tuple[Command, ...]

    def command(self, name: str) -> Command | None:
        return next((command for command in self.commands if command.name == name), None)
