"""Evidence of whether anybody has changed a git repository."""

import hashlib
import os
import stat
from collections.abc import Hashable, Iterable
from pathlib import Path

from steroids_tui.files.git import filters_off, git_output
from steroids_tui.files.stamps import stamp_from

_LARGEST_HASHED_FILE = 16 << 20


def tree_state(root: Path, left_out: Iterable[str]) -> Hashable | None:
    """Moves with a commit on any branch, and with staged, edited or new files. None outside a repository."""
    paths = ("--", ".", *(f":(exclude,literal){name}" for name in left_out))
    staged = git_output(root, "ls-files", "-z", "--stage", *paths, names=True)
    if staged is None:
        return None
    listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", *paths)
    dirty = git_output(root, *listing, settings=filters_off(root), names=True) or ""
    commits = git_output(root, "rev-list", "--exclude=refs/stash", "--all", "--max-count=5", *paths)
    return commits, staged, tuple((name, _content(root / name)) for name in dirty.split("\0")[:-1])


def _content(path: Path) -> Hashable:
    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_HASHED_FILE:
            return status.st_mode, hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return None
    return stamp_from(status)
