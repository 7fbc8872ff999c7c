"""Running git for reading, without letting the repository's configuration start other programs."""

import hashlib
import os
import stat
import subprocess
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from steroids_tui.system.reading import stamp_from

_TIMEOUT = 30
_SAFE_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "log.showSignature": "false"}
# A partial clone would fetch what it lacks, through whichever transport it is configured with.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}


def git_output(
    folder: Path, *arguments: str, settings: Mapping[str, str] | None = None, names: bool = False
) -> str | None:
    """What git prints, or None if it is not installed or fails. `names` keeps bytes that are not UTF-8."""
    environment = {**os.environ, **_SAFE_ENVIRONMENT}
    options = []
    # Not -c, which would cut a key at its first "=". Git before 2.31 refuses this, and so stays safe.
    for index, (key, value) in enumerate((settings or {}).items()):
        environment[variable := f"STEROIDS_GIT_SETTING_{index}"] = value
        options.append(f"--config-env={key}={variable}")
    for key, value in _SAFE_SETTINGS.items():
        options += ["-c", f"{key}={value}"]
    try:
        result = subprocess.run(
            ["git", "--no-pager", "--no-optional-locks", *options, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
            check=False,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    if result.returncode:
        return None
    return os.fsdecode(result.stdout) if names else result.stdout.decode(errors="replace")


def git_names(folder: Path, *arguments: str) -> list[str]:
    """Byte for byte: a filter whose name was misread would not be turned off."""
    return (git_output(folder, *arguments, names=True) or "").split("\0")[:-1]


def filters_off(folder: Path) -> dict[str, str]:
    """Comparing with the working tree would pipe each file through its `clean` filter."""
    keys = git_names(folder, "config", "-z", "--name-only", "--list")
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    off = {"clean": "", "process": "", "required": "false"}
    return {f"{driver}.{name}": value for driver in drivers for name, value in off.items()}


class TrackedFile:
    """Made at the moment that "earlier" refers to."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name = root, name
        # Its staged version, then the commits. None of them if git does not track it.
        self._known = self._ids(f":./{name}", "HEAD", "--branches", "--remotes")

    def was_put_back(self) -> bool:
        """As by a reset, a stash or a checkout. Committing the file as it is by now does not count."""
        if not self._known:
            return False
        root, name, (staged, *commits) = self._root, self._name, self._known
        # This goes by the file's stamp, so the same bytes from another writer are a difference.
        if git_output(root, "diff-files", "--quiet", "--", name, settings=filters_off(root)) is None:
            return False
        if not (present := self._ids(f":./{name}")):
            return False
        search = ("log", "-1", "--format=%H", "--no-patch", f"--find-object={present[0]}")
        return present == [staged] or bool(git_output(root, *search, *set(commits), "--", name))

    def _ids(self, *names: str) -> list[str]:
        return (git_output(self._root, "rev-parse", *names) or "").split()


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
