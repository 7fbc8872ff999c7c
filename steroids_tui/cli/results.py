"""How a command ends: its result, and the ways to fail that only the command line has."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from steroids_tui.cli.terminal import Screen
from steroids_tui.model.errors import SteroidsError

Json = Mapping[str, object]
Lines = Callable[[Screen], Iterable[str]]


class Result(NamedTuple):
    """What a command answers. `data` and `lines` are made on demand, since only one is printed."""

    data: Callable[[], Json]
    # Printed as they are, so outside text in them must have been cleaned.
    lines: Lines = lambda screen: ()
    # What was done, or how much was shown. `--quiet` drops it.
    remark: str = ""
    # For a finding that is no failure of the command, and so comes with its data.
    exit_code: int = 0


class Interrupted(SteroidsError):
    code = "INTERRUPTED"
    exit_code = 130


class Terminated(Interrupted):
    exit_code = 143


class HungUp(Interrupted):
    exit_code = 129


class InternalError(SteroidsError):
    code = "INTERNAL_ERROR"
