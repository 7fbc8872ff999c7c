"""Opens the app. This is the command line's only way to Textual."""

import os
import sys
from argparse import Namespace

from steroids_tui.cli.arguments import named_actor, start_folder
from steroids_tui.cli.terminal import NoTerminal, is_terminal, write_err
from steroids_tui.model.errors import BadArguments


def launch(arguments: Namespace, first_view: str) -> int:
    if arguments.json:
        raise BadArguments("--json needs a command.", "Try `steroids-tui tasks list --json`.")
    start, actor = start_folder(arguments), named_actor(arguments)
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        raise NoTerminal(
            "The app needs a terminal for its input and output.",
            "In a script, give a command such as `steroids-tui tasks list`; --help lists them.",
        )
    from steroids_tui.project.hooks.registry import NO_HOOKS_VARIABLE
    from steroids_tui.ui.launch import run_app

    if arguments.no_hooks:
        # As a variable, it also reaches every project that the app opens and every program that it starts.
        os.environ[NO_HOOKS_VARIABLE] = "1"
    if arguments.no_color:
        os.environ["NO_COLOR"] = "1"
    return run_app(
        start,
        write_err,
        format_name=arguments.format,
        actor=actor,
        read_only=arguments.read_only or arguments.dry_run,
        demo=arguments.demo,
        settings=arguments.set or (),
        first_view=first_view,
    )
