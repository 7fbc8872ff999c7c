"""The lock between writers. It is taken on the state folder itself, so no lock file exists."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from steroids_tui.model.errors import Busy
from steroids_tui.system.writing import ChangedMeanwhile, clear_leftovers, make_folder_for, write_error

T = TypeVar("T")

LOCK_TIMEOUT = 30.0
_RETRY_INTERVAL = 0.005
_LONG_RETRY_INTERVAL = 0.05
# How long a git checkout may take between removing the folder and making it again.
_MISSING_FOLDER_PATIENCE = 1.0


def write_under_lock(folder: Path, read_change_write: Callable[[], T]) -> T:
    """Run it under the folder's lock, and again whenever a writer without the lock gets in its way."""

    def locked() -> T:
        with folder_lock(folder):
            return read_change_write()

    return retrying(folder, locked)


def write_in_project(folder: Path, read_change_write: Callable[[], T]) -> T:
    """As `write_under_lock`, for a project's state folder. First clears it and the root of leftovers."""
    clear_leftovers(folder)
    clear_leftovers(folder.parent)
    return write_under_lock(folder, read_change_write)


def retrying(path: Path, read_change_write: Callable[[], T]) -> T:
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:
        try:
            return read_change_write()
        except ChangedMeanwhile:
            time.sleep(_RETRY_INTERVAL)
    raise Busy(f"Another program keeps rewriting {path}. Nothing was changed.", "Try again.")


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    last_seen = time.monotonic()
    deadline = last_seen + LOCK_TIMEOUT
    while True:
        try:
            if (descriptor := _try_lock(folder)) is not None:
                break
            last_seen = time.monotonic()
        except OSError as error:
            if error.errno != errno.ENOENT or time.monotonic() > last_seen + _MISSING_FOLDER_PATIENCE:
                raise write_error(folder, error) from error
        if time.monotonic() > deadline:
            raise Busy(
                f"Another program has held the lock on {folder} for {LOCK_TIMEOUT:g} s. Nothing was changed.",
                "Try again once it has finished.",
            )
        time.sleep(_RETRY_INTERVAL)
    try:
        yield
    finally:
        os.close(descriptor)


def _try_lock(folder: Path) -> int | None:
    from filelock import lock_descriptor  # Slow to import, and reading needs no lock.

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    held = False
    try:
        # A git checkout can replace the folder, and a lock on the old one would keep nobody out.
        held = lock_descriptor(descriptor, blocking=False) and os.path.samestat(
            os.fstat(descriptor), folder.stat()
        )
    finally:
        if not held:
            os.close(descriptor)
    return descriptor if held else None


@contextmanager
def waited_lock(path: Path, must_end: Callable[[], bool] = bool) -> Iterator[None]:
    """Holds a lock file for long work. Waits until it is free, or raises Busy on `must_end`."""
    from filelock import lock_descriptor

    make_folder_for(path, 0o700)
    try:
        file = path.open("ab")
    except OSError as error:
        raise write_error(path, error) from error
    with file:
        while not lock_descriptor(file.fileno(), blocking=False):
            if must_end():
                raise Busy(f"Another process holds {path}.", "Try again once it has finished.")
            time.sleep(_LONG_RETRY_INTERVAL)
        yield
