"""Sorts the words of a command line into the command, its flags and its values.

argparse cannot do this part: it refuses a value that looks like a flag, and stops at the first
mistake, before it has seen a `--json` that says how to report it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from steroids_tui.cli.commands import Argument, Command, Group
from steroids_tui.cli.common_flags import COMMON_FLAGS
from steroids_tui.cli.groups import GROUP_NAMES, load_group

_FLAG = re.compile(r"(--?[A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)


@dataclass
class Line:
    group_name: str = ""
    group: Group | None = None
    named_command: Command | None = None
    flags: list[tuple[str, str | None]] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    @property
    def command(self) -> Command | None:
        """A group alone lists its things. A word that is no command is a mistake, not a value."""
        if self.named_command or self.values or self.group is None:
            return self.named_command
        return self.group.command("list")

    @property
    def command_name(self) -> str:
        return f"{self.group_name} {self.command.name if self.command else ''}".strip()

    def has(self, flag: str) -> bool:
        return any(name == flag for name, _ in self.flags)

    def add_word(self, word: str) -> None:
        if self.named_command or self.values:
            self.values.append(word)
        elif self.group is None and word in GROUP_NAMES:
            self.group_name, self.group = word, load_group(word)
            self.named_command = self.group.command("")
        elif self.group and (command := self.group.command(word)):
            self.named_command = command
        else:
            self.values.append(word)

    @property
    def known_flags(self) -> dict[str, Argument]:
        """Until the command is known, those of every command in the group."""
        in_group = self.group.commands if self.group else ()
        commands = [self.named_command] if self.named_command else in_group
        own = (argument for command in commands for argument in command.arguments)
        return {argument.name: argument for argument in (*own, *COMMON_FLAGS) if argument.is_flag}


def read_line(argv: Sequence[str]) -> Line:
    """Never fails. A flag that takes a value takes the next word, whatever that looks like."""
    line = Line()
    words = iter(argv)
    for word in words:
        if word == "--":
            for rest in words:
                line.add_word(rest)
        elif flag := _FLAG.fullmatch(word):
            name, value = flag.groups()
            known = line.known_flags.get(name)
            if value is None and known and known.placeholder:
                value = next(words, None)
            line.flags.append(("--help" if name == "-h" else name, value))
        else:
            line.add_word(word)
    return line
