"""Checks a line against its command's arguments, and writes the help."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter, _ActionsContainer
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from typing import NoReturn

from steroids_tui.cli.commands import Argument, Command
from steroids_tui.cli.common_flags import COMMON_FLAGS
from steroids_tui.cli.groups import GROUP_NAMES, load_group
from steroids_tui.cli.line import Line
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted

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
    needed = [_usage(one) for one in command.arguments if one.required or not one.is_flag]
    parser.usage = " ".join(["%(prog)s", *needed, "[flags]"])
    parser.description = command.summary
    parser.epilog = f"example:\n  {PROGRAM} {command.example}"
    return parser.format_help().rstrip()


def _usage(argument: Argument) -> str:
    if argument.is_flag:
        return f"{argument.name} {argument.placeholder}"
    return f"[{argument.placeholder}]" if argument.optional else argument.placeholder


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
