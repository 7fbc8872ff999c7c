"""Handing the terminal to the person's editor or shell."""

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
_TAKE_LINE_AFTER_NAME = {"code": ["-g"], "codium": ["-g"], "cursor": ["-g"], "subl": [], "zed": []}
_SUGGESTION = "Set $VISUAL or $EDITOR to your editor's command."
_LOOK_INTERVAL = 0.05
# For an editor to save what it can, once it has been told to end.
_GRACE = 2.0


@runtime_checkable
class _Host(Protocol):
    """The app, which may be told to end while the editor has the terminal."""

    shutdown: Shutdown


def edit_file(app: App[Any], path: Path, line: int | None = None, folder: Path | None = None) -> None:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
    except ValueError as error:
        raise SteroidsError(f"The editor command {setting} cannot be read: {error}.", _SUGGESTION) from error
    program, target = Path(command[0]).name, [str(path.absolute())]
    if line and program in _TAKE_LINE_NUMBER:
        command.append(f"+{line}")
    elif line and program in _TAKE_LINE_AFTER_NAME:
        target = [*_TAKE_LINE_AFTER_NAME[program], f"{target[0]}:{line}"]
    if status := _hand_over(app, [*command, *target], folder, _SUGGESTION):
        raise SteroidsError(f"{command[0]} ended with status {status}.")


def open_shell(app: App[Any], folder: Path) -> None:
    """Run the person's shell. It ends with its last command's status, which says nothing about the shell."""
    _hand_over(app, [os.environ.get("SHELL") or "/bin/sh"], folder, "Set $SHELL to your shell.")


def _hand_over(app: App[Any], command: list[str], folder: Path | None, suggestion: str) -> int:
    # Nothing may be raised inside `suspend`, or the terminal is never taken back.
    with nullcontext() if app.is_headless else app.suspend():
        ending = _run(command, folder, _shutdown_of(app))
    if isinstance(ending, OSError):
        raise SteroidsError(f"Cannot start {command[0]}: {str(ending.strerror).lower()}.", suggestion)
    return ending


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


def _run(command: list[str], folder: Path | None, shutdown: Shutdown) -> int | OSError:
    variables = {**os.environ, "PATH": absolute_search_path()}
    try:
        # The terminal sends these to the editor and to the app alike, and they are meant for the editor.
        with (
            signals_to(lambda number: None, signal.SIGINT, signal.SIGQUIT),
            subprocess.Popen(command, cwd=folder, env=variables) as editor,
        ):
            return _wait(editor, shutdown)
    except OSError as error:
        return error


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
