"""Handing the terminal to the person's editor."""

import os
import shlex
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from textual.app import App

from steroids_tui.files.reading import read_text
from steroids_tui.model.errors import SteroidsError

_TAKE_LINE_NUMBER = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}
_SUGGESTION = "Set $VISUAL or $EDITOR to your editor's command."


def edit_file(app: App[Any], path: Path, line: int | None = None) -> None:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
    except ValueError as error:
        raise SteroidsError(f"The editor command {setting} cannot be read: {error}.", _SUGGESTION) from error
    if line and Path(command[0]).name in _TAKE_LINE_NUMBER:
        command.append(f"+{line}")
    # Nothing may be raised inside `suspend`, or the terminal is never taken back.
    with nullcontext() if app.is_headless else app.suspend():
        failure = _run([*command, str(path.absolute())])
    if failure:
        raise failure


def edit_text(app: App[Any], text: str) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="steroids-tui-") as folder:
            path = Path(folder, "notes.md")
            path.write_text(text, encoding="utf-8", errors="replace")
            edit_file(app, path)
            edited = read_text(path, lossy=True)
    except OSError as error:
        raise SteroidsError(f"Cannot make a file for the editor: {error.strerror}.") from error
    return edited.text.rstrip() if edited else text


def _run(command: list[str]) -> SteroidsError | None:
    try:
        status = subprocess.run(command, check=False).returncode
    except OSError as error:
        return SteroidsError(f"Cannot start {command[0]}: {str(error.strerror).lower()}.", _SUGGESTION)
    return SteroidsError(f"{command[0]} ended with status {status}.") if status else None
