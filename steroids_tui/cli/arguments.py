"""How an argument is declared and converted, and the flags that may stand anywhere on the line.

A converter refuses a text in words that follow the flag's name.
"""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BadArguments
from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.model.text import quoted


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

    @property
    def usage(self) -> str:
        """How it is written in a usage line."""
        if self.is_flag:
            return f"{self.name} {self.placeholder}".rstrip()
        return f"[{self.placeholder}]" if self.optional else self.placeholder


def not_empty(text: str) -> str:
    """Refuses an empty text. An unset shell variable must not turn into some other project or actor."""
    if not text.strip():
        raise ArgumentTypeError("cannot be empty")
    return text


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError(f"{quoted(text)} is not a whole number from 0")
    return int(text)


def positive_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise ArgumentTypeError("needs a whole number from 1")
    return int(text)


COMMON_FLAGS = (
    Argument("--project", "look for the project at or above this folder", "DIR", convert=not_empty),
    Argument("--format", "the storage format to open", "NAME", convert=not_empty),
    Argument("--read-only", "refuse every change"),
    Argument("--demo", "use a throw-away sample project"),
    Argument("--json", "print one JSON object"),
    Argument("--quiet", "print no remarks and no warnings"),
    Argument("--verbose", "print whole ids, uncut tables and every warning"),
    Argument("--no-color", "print no colour; NO_COLOR does the same"),
    Argument("--dry-run", "say what would happen, and change nothing"),
    Argument("--yes", "go ahead without asking"),
    Argument("--force", "override a runner's lock, which releases it"),
    Argument("--no-hooks", "fire no hooks; STEROIDS_NO_HOOKS=1 does the same"),
    Argument("--set", "override a setting for this run; may be repeated", "KEY=VALUE", repeats=True),
    Argument("--model", "act as this model", "NAME", convert=not_empty),
    Argument("--user", "act as this person (default: git's user.name)", "NAME", convert=not_empty),
    Argument("--actor", "who acts, if both are named", choices=("human", "model"), convert=str.lower),
    Argument("--version", "print the version"),
    Argument("--help", "print this help"),
)


def start_folder(arguments: Namespace) -> Path:
    if arguments.demo and arguments.project:
        raise BadArguments("--demo has a project of its own, so it cannot go with --project.")
    return Path(arguments.project or ".")


def named_actor(arguments: Namespace) -> Actor | None:
    """Who the flags say acts. None stands for the person at the keyboard."""
    model, user, kind = arguments.model, arguments.user, arguments.actor
    if model and user and not kind:
        raise BadArguments("Both --model and --user are given.", "Say who acts with --actor human|model.")
    if kind == ActorKind.MODEL and not model:
        raise BadArguments("--actor model needs the model's name.", "Add --model NAME.")
    if model and kind != ActorKind.HUMAN:
        return Actor(ActorKind.MODEL, model.strip())
    return Actor(ActorKind.HUMAN, user.strip()) if user else None


TASK = Argument("task", "its id, the start of its id, its title or a part of its title")
