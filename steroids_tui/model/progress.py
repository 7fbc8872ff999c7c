"""How a long operation tells how far it has come."""

from collections.abc import Callable

# What is being done now, how many steps lie behind, and how many there are.
OnProgress = Callable[[str, int, int], object]


def no_progress(doing: str, done: int, total: int) -> None:
    """Takes progress and shows none."""
