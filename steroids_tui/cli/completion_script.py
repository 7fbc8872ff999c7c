"""Describes the commands to shtab, which writes a script that completes them without running the program."""

from argparse import ArgumentParser
from collections.abc import Iterable

import shtab

from steroids_tui.cli.arguments import COMMON_FLAGS, Argument
from steroids_tui.cli.commands import GROUP_NAMES, load_group
from steroids_tui.cli.parser import PROGRAM
from steroids_tui.config.schema import load_schema

_PATHS = {"DIR": shtab.DIRECTORY, "FILE": shtab.FILE, "PATH": shtab.FILE}


def completion_script(shell: str) -> str:
    root = ArgumentParser(PROGRAM, add_help=False)
    _declare(root, ())
    groups = root.add_subparsers()
    for name in GROUP_NAMES:
        group = load_group(name)
        parser = groups.add_parser(name, help=group.summary, add_help=False)
        # A group alone runs its only command, or its list.
        alone = group.command("") or group.command("list")
        _declare(parser, (one for one in alone.arguments if one.is_flag or not alone.name) if alone else ())
        if named := [command for command in group.commands if command.name]:
            commands = parser.add_subparsers()
            for command in named:
                summary = command.summary.partition("\n")[0]
                _declare(commands.add_parser(command.name, help=summary, add_help=False), command.arguments)
    return shtab.complete(root, shell)


def _declare(parser: ArgumentParser, own: Iterable[Argument]) -> None:
    for argument in (*own, *COMMON_FLAGS):
        if not argument.placeholder:
            parser.add_argument(argument.name, help=argument.help, action="store_true")
            continue
        action = parser.add_argument(
            argument.name,
            help=argument.help,
            choices=_choices(argument) or None,
            action="append" if argument.repeats else "store",
        )
        if paths := _PATHS.get(argument.placeholder):
            vars(action)["complete"] = paths


def _choices(argument: Argument) -> tuple[str, ...]:
    if argument.placeholder == "KEY":
        return tuple(setting.key for setting in load_schema().settings())
    return argument.choices
