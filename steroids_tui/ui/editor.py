"""Handing the terminal to the person's editor."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from textual.app import App

from steroids_tui.model.errors import SteroidsError
from steroids_tui.system.reading import read_text
from steroids_tui.system.signals import signals_to
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.ending import Ending

_TAKE_LINE_NUMBER = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}
_SUGGESTION = "Set $VISUAL or $EDITOR to your editor's command."
_LOOK_INTERVAL = 0.05
# For an editor to save what it can, once it has been told to end.
_GRACE = 2.0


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
        failure = _run([*command, str(path.absolute())], _ending_of(app))
    if failure:
        raise failure


def edit_text(app: App[Any], text: str) -> str:
    """Have the person edit a text. If the app is ended meanwhile, what they wrote stays on disk."""
    folder, ending = None, _ending_of(app)
    try:
        folder = Path(tempfile.mkdtemp(prefix="steroids-tui-"))
        path = folder / "notes.md"
        path.write_text(text, encoding="utf-8", errors="replace")
        edit_file(app, path)
        edited = read_text(path, lossy=True)
    except OSError as error:
        raise SteroidsError(f"Cannot make a file for the editor: {error.strerror}.") from error
    finally:
        if folder and ending.has_begun:
            ending.remarks.append(f"What you were writing is kept in {folder}")
        elif folder:
            shutil.rmtree(folder, ignore_errors=True)
    return edited.text.rstrip() if edited else text


def _ending_of(app: App[Any]) -> Ending:
    assert isinstance(app, BaseApp)
    return app.ending


def _run(command: list[str], ending: Ending) -> SteroidsError | None:
    try:
        # The terminal sends these to the editor and to the app alike, and they are meant for the editor.
        with (
            signals_to(lambda number: None, signal.SIGINT, signal.SIGQUIT),
            subprocess.Popen(command) as editor,
        ):
            status = _wait(editor, ending)
    except OSError as error:
        return SteroidsError(f"Cannot start {command[0]}: {str(error.strerror).lower()}.", _SUGGESTION)
    return SteroidsError(f"{command[0]} ended with status {status}.") if status else None


def _wait(editor: "subprocess.Popen[bytes]", ending: Ending) -> int:
    """Wait for the editor's exit status.

    A signal that ends the app is passed on. An error on another thread waits for the person.
    """
    while ending.signal is None:
        with suppress(subprocess.TimeoutExpired):
            return editor.wait(_LOOK_INTERVAL)
    editor.send_signal(ending.signal)
    with suppress(subprocess.TimeoutExpired):
        return editor.wait(_GRACE)
    editor.kill()
    return editor.wait()
