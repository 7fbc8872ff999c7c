"""Replacing a file so that it is always either the old one or the new one."""

import errno
import fcntl
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from steroids_tui.model.errors import NotPermitted, SteroidsError, WriteFailed
from steroids_tui.system.reading import Stamp, stamp_from, stamp_of

_TEMPORARY_SUFFIX = ".steroids-tmp"

# By real path, the bytes that a file was given and its stamp just then, or None if it was removed.
Written = dict[Path, tuple[bytes, Stamp] | None]
_written: ContextVar[Written] = ContextVar("written")
_bases: ContextVar[dict[Path, Stamp]] = ContextVar("bases")


class ChangedMeanwhile(Exception):
    """A writer that takes no lock got in between our read and our write. Read again and retry."""


def replace_file(path: Path, data: bytes, *, expected: Stamp) -> None:
    """Write `data` unless the file's stamp has moved from `expected` (None: it must not exist).

    The caller holds the folder lock. A symlink is written through; mode and owner stay.
    """
    with staged(path, data, expected=expected) as commit:
        commit()


def remove_file(path: Path) -> None:
    path.unlink(missing_ok=True)
    _written.get({})[Path(os.path.realpath(path))] = None


@contextmanager
def recorded_writes(bases: Mapping[Path, Stamp] | None = None) -> Iterator[Written]:
    """Gathers what this thread writes. Reading it back could find another program's version instead.

    `bases` has stamps by real path. A write that builds on another version raises ChangedMeanwhile.
    """
    written_token, bases_token = _written.set({}), _bases.set(dict(bases or {}))
    try:
        yield _written.get()
    finally:
        _written.reset(written_token)
        _bases.reset(bases_token)


class _Commit:
    def __init__(self, path: Path, expected: Stamp, rename: Callable[[], None]) -> None:
        self._path, self._expected, self._rename = path, expected, rename

    def check(self) -> None:
        if stamp_of(self._path) != self._expected:
            raise ChangedMeanwhile(self._path)

    def __call__(self) -> None:
        self.check()
        try:
            self._rename()
        except OSError as error:
            raise write_error(self._path, error) from error


@contextmanager
def staged(path: Path, data: bytes, *, expected: Stamp) -> Iterator[_Commit]:
    """Put the bytes safely on disk beside the file; calling the result renames them into place."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.urandom(6).hex()}{_TEMPORARY_SUFFIX}")
    if _bases.get({}).pop(target, expected) != expected:
        raise ChangedMeanwhile(path)

    def rename() -> None:
        temporary.replace(target)
        _written.get({})[target] = data, stamp_from(os.fstat(file.fileno()))
        sync_folder(target.parent)

    try:
        clear_leftovers(target.parent)
        with _created_like(target, temporary) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            yield _Commit(path, expected, rename)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def staged_together(files: Iterable[tuple[Path, bytes, Stamp]]) -> Iterator[list[_Commit]]:
    """Stages and checks them all, so that a full disk or another writer stops it before any has changed."""
    with ExitStack() as stack:
        commits = [stack.enter_context(staged(path, data, expected=stamp)) for path, data, stamp in files]
        for commit in commits:
            commit.check()
        yield commits


def make_folder_for(path: Path, mode: int = 0o777) -> None:
    try:
        path.parent.mkdir(mode=mode, parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error


def write_error(path: Path, error: OSError) -> SteroidsError:
    message = f"Cannot write {path}: {(error.strerror or str(error)).lower()}. Nothing was changed."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return NotPermitted(message, "The file or its folder is read-only; make both writable.")
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return WriteFailed(message, "The disk or your quota is full; free some space and try again.")
    return WriteFailed(message)


@contextmanager
def _created_like(original: Path, temporary: Path) -> Iterator[BinaryIO]:
    """Creates the temporary file with the original's mode and owner.

    The file is locked for as long as it is open, which tells it from a leftover.
    """
    try:
        status = original.stat()
    except FileNotFoundError:
        status = None
    # A rename would go through a read-only file, which its owner made so for a reason. Root respects it too.
    if status and not (status.st_mode & 0o222 and os.access(original, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if status else 0o666)
    with os.fdopen(descriptor, "wb") as file:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if not os.path.lexists(temporary):  # Cleared in the instant before it was locked.
            raise ChangedMeanwhile(original)
        if status:
            for owner, group in ((status.st_uid, -1), (-1, status.st_gid)):
                with suppress(OSError):  # Only root may give a file away.
                    os.fchown(descriptor, owner, group)
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
        yield file


def clear_leftovers(folder: Path) -> None:
    """Remove the temporary files of writers that were killed, whichever file each was meant for."""
    with suppress(OSError):
        for path in list(folder.glob(f".*{_TEMPORARY_SUFFIX}")):
            with suppress(OSError):
                _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        path.unlink()
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    # The rename has happened, so a file system that cannot sync a folder is no reason to report failure.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
