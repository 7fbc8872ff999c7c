"""The flags that may stand anywhere on the line."""

from argparse import Namespace
from pathlib import Path

from steroids_tui.cli.commands import Argument
from steroids_tui.cli.converters import not_empty
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.tasks import Actor, ActorKind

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
    """None stands for the person at the keyboard."""
    model, user, kind = arguments.model, arguments.user, arguments.actor
    if model and user and not kind:
        raise BadArguments("Both --model and --user are given.", "Say who acts with --actor human|model.")
    if kind == ActorKind.MODEL and not model:
        raise BadArguments("--actor model needs the model's name.", "Add --model NAME.")
    if model and kind != ActorKind.HUMAN:
        return Actor(ActorKind.MODEL, model.strip())
    return Actor(ActorKind.HUMAN, user.strip()) if user else None
