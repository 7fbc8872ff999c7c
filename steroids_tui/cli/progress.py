"""Showing a person at a terminal how far a long operation has come."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from steroids_tui.cli.screen import screen_of
from steroids_tui.cli.streams import write_err
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.text import clean_line


@contextmanager
def progress_line(*, quiet: bool) -> Iterator[OnProgress]:
    """One line on stderr, written over at each step and wiped at the end."""
    width = screen_of(sys.stderr, colour=False, fit=True).width
    if quiet or not width:
        yield no_progress
        return

    def show(text: str) -> None:
        write_err(f"\r{clean_line(text)[: width - 1]:{width - 1}}\r")

    try:
        yield lambda doing, done, total: show(f"[{done + 1}/{total}] {doing}…")
    finally:
        show("")
