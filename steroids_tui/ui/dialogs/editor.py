"""Handing the terminal to the person's editor."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from textual.app import App

from steroids_tui.model.errors import SteroidsError
from steroids_tui.system.programs import absolute_search_path
from steroids_tui.system.reading import read_text
from steroids_tui.system.signals import signals_to
from steroids_tui.ui.state.shutdown import Shutdown

_TAKE_LINE_NUMBER = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}
_SUGGESTION = "Set $VISUAL or $EDITOR to your editor's command."
_LOOK_INTERVAL = 0.05
# For an editor to save what it can, once it has been told to end.
_GRACE = 2.0


@runtime_checkable
class _Host(Protocol):
    """The app, which may be told to end while the editor has the terminal."""

    shutdown: Shutdown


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
        failure = _run([*command, str(path.absolute())], _shutdown_of(app))
    if failure:
        raise failure


def edit_text(app: App[Any], text: str) -> str:
    """Have the person edit a text. If the app is ended meanwhile, what they wrote stays on disk."""
    folder, shutdown = None, _shutdown_of(app)
    try:
        folder = Path(tempfile.mkdtemp(prefix="steroids-tui-"))
        path = folder / "notes.md"
        path.write_text(text, encoding="utf-8", errors="replace")
        edit_file(app, path)
        edited = read_text(path, lossy=True)
    except OSError as error:
        raise SteroidsError(f"Cannot make a file for the editor: {error.strerror}.") from error
    finally:
        if folder and shutdown.has_begun:
            shutdown.remarks.append(f"What you were writing is kept in {folder}")
        elif folder:
            shutil.rmtree(folder, ignore_errors=True)
    return edited.text.rstrip() if edited else text


def _shutdown_of(app: App[Any]) -> Shutdown:
    assert isinstance(app, _Host)
    return app.shutdown


def _run(command: list[str], shutdown: Shutdown) -> SteroidsError | None:
    try:
        # The terminal sends these to the editor and to the app alike, and they are meant for the editor.
        with (
            signals_to(lambda number: None, signal.SIGINT, signal.SIGQUIT),
            subprocess.Popen(command, env={**os.environ, "PATH": absolute_search_path()}) as editor,
        ):
            status = _wait(editor, shutdown)
    except OSError as error:
        return SteroidsError(f"Cannot start {command[0]}: {str(error.strerror).lower()}.", _SUGGESTION)
    return SteroidsError(f"{command[0]} ended with status {status}.") if status else None


def _wait(editor: "subprocess.Popen[bytes]", shutdown: Shutdown) -> int:
    """Wait for the editor's exit status.

    A signal that ends the app is passed on. An error on another thread waits for the person.
    """
    while shutdown.signal is None:
        with suppress(subprocess.TimeoutExpired):
            return editor.wait(_LOOK_INTERVAL)
    editor.send_signal(shutdown.signal)
    with suppress(subprocess.TimeoutExpired):
        return editor.wait(_GRACE)
    editor.kill()
    return editor.wait()
