"""Cheap evidence that a file has changed."""

import os
from pathlib import Path

# The inode alone comes back after every second rename, and mtime can be set; together they do not miss.
Stamp = tuple[int, int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    """None when there is nothing to see at the path."""
    try:
        return stamp_from(path.stat())
    except OSError:
        return None


def stamp_from(status: os.stat_result) -> Stamp:
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
