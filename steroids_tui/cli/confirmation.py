"""Asking before a destructive change."""

import sys

from steroids_tui.cli.errors import Cancelled, ConfirmationRequired
from steroids_tui.cli.screen import is_terminal
from steroids_tui.cli.streams import write_err
from steroids_tui.model.text import clean_line


def confirm(question: str) -> None:
    """Returns only on a yes. The question goes to stderr, which leaves stdout to the result."""
    if not (is_terminal(sys.stdin) and is_terminal(sys.stderr)):
        raise ConfirmationRequired(question, "There is no terminal to ask on; add --yes to go ahead.")
    answer = b""
    try:
        write_err(f"{clean_line(question)} [y/N] ")
        answer = sys.stdin.buffer.readline()
    finally:
        if not answer.endswith(b"\n"):  # Ctrl+C and Ctrl+D leave the cursor after the question.
            write_err("\n")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise Cancelled("Cancelled. Nothing was changed.")
