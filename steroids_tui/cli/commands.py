"""How commands are declared, and which groups of them there are."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.results import Result

if TYPE_CHECKING:
    from steroids_tui.cli.invocation import Invocation


class Command(NamedTuple):
    """One command. With an empty name it is the whole of its group, as `init` is."""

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


# Each is the module of its name under `groups`, which defines `GROUP` and is imported on use.
GROUP_NAMES = (
    "init",
    "setup",
    "doctor",
    "tasks",
    "sections",
    "dispute",
    "runners",
    "worktrees",
    "conflicts",
    "locks",
    "config",
    "trust",
    "hooks",
    "purge",
    "backup",
    "health",
    "report",
    "projects",
    "mcp",
    "completion",
)


def load_group(name: str) -> Group:
    group: Group = import_module(f"{__package__}.groups.{name}").GROUP
    return group
