"""Asking before a destructive change."""

import sys
from collections.abc import Iterable

from steroids_tui.cli.errors import Cancelled, ConfirmationRequired
from steroids_tui.cli.screen import is_terminal
from steroids_tui.cli.streams import write_err
from steroids_tui.model.text import clean_line


def can_ask() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def confirm(question: str, details: Iterable[str] = ()) -> None:
    """Returns only on a yes. The question goes to stderr, which leaves stdout to the result."""
    if not can_ask():
        raise ConfirmationRequired(question, "There is no terminal to ask on; add --yes to go ahead.")
    if "\n" in question:
        question, details = "Go ahead?", [*details, *question.split("\n")]
    if not agrees(question, details):
        raise Cancelled("Cancelled. Nothing was changed.")


def agrees(question: str, details: Iterable[str] = ()) -> bool:
    write_err("".join(f"{clean_line(line)}\n" for line in details))
    answer = b""
    try:
        write_err(f"{clean_line(question)} [y/N] ")
        answer = sys.stdin.buffer.readline()
    finally:
        if not answer.endswith(b"\n"):  # Ctrl+C and Ctrl+D leave the cursor after the question.
            write_err("\n")
    return answer.strip().lower() in (b"y", b"yes")
