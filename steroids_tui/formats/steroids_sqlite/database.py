"""One connection to a database that other programs write, and may replace, at any moment."""

import errno
import os
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import TypeVar

from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.model.errors import BadArguments, BrokenFile, Busy, SteroidsError, WriteFailed
from steroids_tui.system.reading import Stamp, stamp_of
from steroids_tui.system.writing import write_error

T = TypeVar("T")
Work = Callable[[sqlite3.Connection, Schema], T]

# In seconds, and as long as steroids-cli itself waits.
PATIENCE = 5.0
QUIET_SPELL = 1.0
_RETRY_PAUSE = 0.01
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WRITE_ERRORS = {sqlite3.SQLITE_READONLY: errno.EACCES, sqlite3.SQLITE_FULL: errno.ENOSPC}


class Database:
    """Reads and writes a database, from any thread.

    `locate` gives the file's real place, or raises if it may not be opened.
    """

    def __init__(self, path: Path, locate: Callable[[], Path] | None = None) -> None:
        self.path = path
        self._locate = locate or path.resolve
        self._real = self._log = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._schema: Schema | None = None
        self._opened_as: Hashable = None
        self._is_writable = True
        self._decode: Callable[[bytes], str] = str
        # `data_version` means nothing from one connection to the next.
        self._openings = 0
        self._last_stamp = (0, 0, 0)
        self._moved_at: float | None = None
        self._log_left: Stamp = None

    def stamp(self) -> Hashable:
        with self._lock:
            self._close_if_idle()
            try:
                connection = self._connected()
                (version,) = connection.execute("PRAGMA data_version").fetchone()
            except (sqlite3.Error, SteroidsError):
                return self._identity()
            stamp = (self._openings, version, connection.total_changes)
            if stamp != self._last_stamp:
                self._last_stamp, self._moved_at = stamp, time.monotonic()
            return stamp

    def read(self, work: Work[T]) -> T:
        """Runs `work` on the database as it is at one moment. It may be run twice."""
        with self._lock:
            if self._connection and self._connection.in_transaction:
                return self._run(self._connection, work)
            try:
                connection = self._connected()
                connection.execute("BEGIN")
                try:
                    return self._run(connection, work)
                finally:
                    connection.rollback()
            except sqlite3.Error as error:
                if _code(error) in _BUSY:
                    self.close()  # That moves the stamp, so it is tried again.
                raise self._read_error(error) from error

    def write(self, work: Work[T]) -> T:
        """Runs `work` in one transaction: if it raises, nothing is stored."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                with self._lock:
                    if connection := self._begin():
                        with connection:
                            return work(connection, self._probed(connection))
            except sqlite3.Error as error:
                raise self._write_error(error) from error
            except UnicodeEncodeError as error:
                raise BadArguments("The text has bytes that are not UTF-8. Nothing was changed.") from error
            if time.monotonic() > deadline:
                raise self._busy()
            # Without our own lock, so that this program's other threads go on reading.
            time.sleep(_RETRY_PAUSE)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = self._schema = self._moved_at = None

    def _close_if_idle(self) -> None:
        """Closes the connection once nobody has written for a while.

        The last to close a database folds its write-ahead log in, and we keep others from being the last.
        A log that lingered would be missing from a copy of the file, and be applied to a restored one.
        """
        if self._moved_at is None or time.monotonic() - self._moved_at < QUIET_SPELL:
            return
        self._moved_at, log = None, stamp_of(self._log)
        if log and log[1] and log != self._log_left:
            self._log_left = log
            self.close()

    def _begin(self) -> sqlite3.Connection | None:
        if not self._is_writable:
            self.close()
        connection = self._connected()
        if not (self._is_writable and _may_write(self._real)):
            raise write_error(self.path, PermissionError(errno.EACCES, os.strerror(errno.EACCES)))
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if _code(error) not in _BUSY:
                raise
            return None
        finally:
            connection.execute(f"PRAGMA busy_timeout = {int(PATIENCE * 1000)}")
        return connection

    def _run(self, connection: sqlite3.Connection, work: Work[T]) -> T:
        try:
            return work(connection, self._probed(connection))
        except sqlite3.OperationalError as error:
            if not str(error).startswith("Could not decode"):
                raise
        # Slower, so only for a database that needs it.
        connection.text_factory = self._decode = partial(str, encoding="utf-8", errors="replace")
        return work(connection, self._probed(connection))

    def _probed(self, connection: sqlite3.Connection) -> Schema:
        (version,) = connection.execute("PRAGMA schema_version").fetchone()
        if self._schema is None or self._schema.version != version:
            self._schema = Schema(connection, version)
        return self._schema

    def _identity(self) -> Hashable:
        """A value that moves when the file is replaced.

        Not the inode alone: `data_version` also misses a file that is overwritten in place.
        """
        return stamp_of(self.path), not self._is_writable and os.path.exists(self._log)

    def _connected(self) -> sqlite3.Connection:
        if self._connection and self._opened_as == self._identity():
            return self._connection
        self.close()
        self._real = real = self._locate()
        self._log = Path(f"{real}-wal")
        if not os.path.exists(real):
            raise BrokenFile(self.path, "it does not exist", None, "It is read as soon as it is back.")
        for file in (real, self._log, Path(f"{real}-shm"), Path(f"{real}-journal")):
            if _is_special(file):
                raise BrokenFile(file, "it is not a regular file")
        self._is_writable = _may_write(real)
        self._opened_as = self._identity()
        # Reading takes files beside the database, which `ro` needs leave to make and then leaves behind.
        mode = "mode=rw" if self._is_writable else "mode=ro" if os.path.exists(self._log) else "immutable=1"
        self._connection = sqlite3.connect(
            f"{real.as_uri()}?{mode}",
            timeout=PATIENCE,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        self._connection.text_factory = self._decode
        self._openings += 1
        self._connection.execute("PRAGMA foreign_keys = ON")
        self._connection.execute("PRAGMA trusted_schema = OFF")
        return self._connection

    def _busy(self) -> Busy:
        return Busy(f"Another program keeps {self.path} locked. Nothing was changed.", "Try again.")

    def _read_error(self, error: sqlite3.Error) -> SteroidsError:
        if _code(error) in _BUSY:
            return self._busy()
        if _code(error) in _DAMAGED:
            advice = "Restore it from a backup, such as one in .steroids/backup; it has not been changed."
            return BrokenFile(self.path, f"it is damaged ({error})", None, advice)
        return BrokenFile(self.path, f"it cannot be read ({error})")

    def _write_error(self, error: sqlite3.Error) -> SteroidsError:
        if _code(error) in (*_BUSY, *_DAMAGED):
            return self._read_error(error)
        if number := _WRITE_ERRORS.get(_code(error)):
            return write_error(self.path, OSError(number, os.strerror(number)))
        return WriteFailed(f"Cannot write {self.path}: {error}. Nothing was changed.")


def _is_special(file: Path) -> bool:
    try:
        return not stat.S_ISREG(file.stat().st_mode)
    except OSError:
        return False


def _may_write(file: Path) -> bool:
    """Whether the file is writable. Root too respects what its owner made read-only."""
    try:
        return all(one.stat().st_mode & 0o222 and os.access(one, os.W_OK) for one in (file, file.parent))
    except OSError:
        return False


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
