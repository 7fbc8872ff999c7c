"""Sorts the words of a command line, checks them against the command's arguments, and writes the help.

argparse cannot do the sorting: it refuses a value that looks like a flag, and stops at the first mistake,
before it has seen a `--json` that says how to report it.
"""

import re
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter, _ActionsContainer
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from typing import NoReturn

from steroids_tui.cli.arguments import COMMON_FLAGS, Argument
from steroids_tui.cli.commands import GROUP_NAMES, Command, Group, load_group
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted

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
        """The command to run. A group alone lists its things; a word that is no command is a mistake."""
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
        """The flags that may stand here. Until the command is known, those of its whole group."""
        in_group = self.group.commands if self.group else ()
        commands = [self.named_command] if self.named_command else in_group
        own = (argument for command in commands for argument in command.arguments)
        return {argument.name: argument for argument in (*own, *COMMON_FLAGS) if argument.is_flag}


def read_line(argv: Sequence[str]) -> Line:
    """Sorts the words, and never fails. A flag's value is the next word, whatever that looks like."""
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


PROGRAM = "steroids-tui"

# Put before every value, so that argparse takes none for a flag or for `--`. No real argument holds it.
_VALUE_MARK = "\0"


class _Parser(ArgumentParser):
    def __init__(self, words: str, arguments: Iterable[Argument] = ()) -> None:
        super().__init__(
            prog=f"{PROGRAM} {words}".strip(),
            formatter_class=partial(RawDescriptionHelpFormatter, max_help_position=26),
            add_help=False,
            allow_abbrev=False,
        )
        _declare(self.add_argument_group("arguments"), arguments)
        _declare(self.add_argument_group("common flags, anywhere on the line"), COMMON_FLAGS)

    def error(self, message: str) -> NoReturn:
        self.refuse(f"{message[0].upper()}{message[1:]}.".replace("\\x00", ""))

    def refuse(self, message: str, typed: str = "", known: Iterable[str] = ()) -> NoReturn:
        guess = "".join(f"Did you mean {close}? " for close in get_close_matches(typed, list(known), n=1))
        raise BadArguments(message, f"{guess}See `{self.prog} --help`.")


def parse(line: Line) -> Namespace:
    parser = _Parser(line.command_name, line.command.arguments if line.command else ())
    if not line.group:
        _require_command(line, parser)
    # Before a group's command is checked, because a misspelt flag's value looks like a misspelt command.
    for name, _ in line.flags:
        if name not in line.known_flags:
            parser.refuse(f"{parser.prog} has no flag {name}.", name, line.known_flags)
    _require_command(line, parser)
    words = [
        *(_VALUE_MARK + value for value in line.values),
        *(name if value is None else f"{name}={_VALUE_MARK}{value}" for name, value in line.flags),
    ]
    arguments, extra = parser.parse_known_args(words)
    if extra and not extra[0].startswith(_VALUE_MARK):
        parser.refuse(f"{parser.prog} has no flag {extra[0].partition('=')[0]}.")
    if extra:
        word = quoted(extra[0].removeprefix(_VALUE_MARK))
        parser.refuse(f"{word} is one argument too many; put quotes around a text with spaces.")
    return arguments


def help_text(line: Line) -> str:
    if line.named_command:
        return _command_help(line.command_name, line.named_command)
    parser = _Parser(line.group_name)
    if line.values:
        _require_command(line, parser)
    if line.group:
        summary = line.group.summary
        commands = {command.name: command.summary for command in line.group.commands}
        examples = [command.example for command in line.group.commands]
    else:
        summary = "Supervise AI coding agents. With no command, this opens the app."
        commands = {name: load_group(name).summary for name in GROUP_NAMES}
        examples = ["--demo", "tasks list --status review", "tasks approve --help"]
    parser.usage = "%(prog)s [COMMAND] [flags]"
    parser.description = f"{summary}\n\ncommands:\n{_listing(commands)}"
    parser.epilog = "\n".join(["examples:", *(f"  {PROGRAM} {example}" for example in examples)])
    return parser.format_help().rstrip()


def _command_help(words: str, command: Command) -> str:
    parser = _Parser(words, command.arguments)
    needed = [one.usage for one in command.arguments if one.required or not one.is_flag]
    parser.usage = " ".join(["%(prog)s", *needed, "[flags]"])
    parser.description = command.summary
    parser.epilog = f"example:\n  {PROGRAM} {command.example}"
    return parser.format_help().rstrip()


def _require_command(line: Line, parser: _Parser) -> None:
    if line.command or not (line.group or line.values):
        return
    names = [command.name for command in line.group.commands] if line.group else GROUP_NAMES
    if not line.values:
        parser.refuse(f"{parser.prog} needs a command; choose from {', '.join(names)}.")
    typed = line.values[0]
    parser.refuse(f"{quoted(typed)} is not a command; choose from {', '.join(names)}.", typed, names)


def _declare(container: _ActionsContainer, arguments: Iterable[Argument]) -> None:
    for argument in arguments:
        if not argument.placeholder:
            container.add_argument(argument.name, help=argument.help, action="store_true")
            continue
        action = container.add_argument(
            argument.name,
            help=argument.help,
            metavar=argument.placeholder,
            choices=argument.choices or None,
            type=partial(_unmarked, argument),
            action="append" if argument.repeats else "store",
            nargs="?" if argument.optional else None,
        )
        action.required |= argument.required


def _unmarked(argument: Argument, text: str) -> object:
    return argument.convert(text.removeprefix(_VALUE_MARK))


def _listing(summaries: Mapping[str, str]) -> str:
    width = max(map(len, summaries))
    return "\n".join(f"  {name:{width}}  {summary}" for name, summary in summaries.items())
