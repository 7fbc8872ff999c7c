"""Running git, and telling from it what has changed in a repository.

Reading never starts a program that the repository's configuration names.
"""

import getpass
import os
import re
import stat
import subprocess
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean_line
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.programs import program_environment, started_detached
from steroids_tui.system.reading import stamp_from

_TIMEOUT = 30
_SAFE_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "log.showSignature": "false"}
_WRITING_SETTINGS = {
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
    "core.quotePath": "false",
}
_ENVIRONMENT = {
    # A partial clone would fetch what it lacks, through whichever transport it is configured with.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_TERMINAL_PROMPT": "0",
    # Only its words tell a folder that is no repository from a repository that is damaged.
    "LANGUAGE": "en",
}
_COMPLAINT = re.compile(r"^(?:fatal|error): (.*)", re.MULTILINE)
_UNAVAILABLE = re.compile(r"^(?:fatal: not a git repository|unknown option: --config-env)", re.MULTILINE)
# git gives up on listing the worktrees, as many commands do first, while another git makes or removes one.
_HALF_MADE = re.compile(rb"^fatal: failed to read .*worktrees/.*/(?:commondir|locked)", re.MULTILINE)
_WORKTREE_PATIENCE = 5.0
_LONGEST_CAUSE = 300
SUBMODULE_MODE = "160000 "
_OWN_REFS_ONLY = (
    "--exclude=refs/stash",
    "--exclude=refs/steroids/*",
    "--exclude=refs/heads/steroids/*",
    "--single-worktree",
)
_LARGEST_HASHED_FILE = 16 << 20


class GitError(SteroidsError):
    """git could not answer. The message has its own words."""

    def __init__(self, command: str, cause: str, output: str = "") -> None:
        self.output = output
        super().__init__(f"`git {command}` failed: {clean_line(cause[:_LONGEST_CAUSE]).rstrip('.')}.")


class NoRepository(GitError):
    """There is nothing to ask: the folder is in no repository, or git 2.31 or later is missing."""


def git_output(
    folder: Path,
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    names: bool = False,
    variables: Mapping[str, str] | None = None,
    given: str = "",
) -> str:
    """What git prints, with `given` as its input. Raises GitError. `names` keeps bytes that are not UTF-8."""
    result = _run(folder, arguments, settings, variables, given=given)
    if result.returncode:
        raise _error(arguments[0], result)
    return os.fsdecode(result.stdout) if names else result.stdout.decode(errors="replace")


def git_answer(folder: Path, *arguments: str, settings: Mapping[str, str] | None = None) -> str | None:
    """The line that git prints, or None for its plain "no": exit code 1 with no error. Raises GitError."""
    result = _run(folder, arguments, settings)
    if result.returncode == 0:
        return result.stdout.decode(errors="replace").strip()
    if result.returncode == 1 and not _COMPLAINT.search(result.stderr.decode(errors="replace")):
        return None
    raise _error(arguments[0], result)


def git_write(
    folder: Path, *arguments: str, variables: Mapping[str, str] | None = None, may_conflict: bool = False
) -> str:
    """Runs a command that changes the repository, without its hooks. Raises GitError.

    With `may_conflict`, exit code 1 is no failure.
    """
    result = _run(folder, arguments, _WRITING_SETTINGS, variables, writes=True)
    if result.returncode and not (may_conflict and result.returncode == 1):
        raise _error(arguments[0], result)
    return os.fsdecode(result.stdout).rstrip("\n")


def git_names(folder: Path, *arguments: str, settings: Mapping[str, str] | None = None) -> list[str]:
    """The names that git prints with `-z`, byte for byte. Raises GitError."""
    return git_output(folder, *arguments, settings=settings, names=True).split("\0")[:-1]


def require_git_for_worktrees(folder: Path) -> None:
    """Raises unless git can try a merge without a checkout, which came with 2.38."""
    advice = "Install it, or set runners.isolation to shared."
    try:
        version = re.search(r"(\d+)\.(\d+)", git_output(folder, "version"))
    except NoRepository as error:
        raise SteroidsError("Worktrees need git, which is not on the PATH.", advice) from error
    if version and tuple(map(int, version.groups())) < (2, 38):
        raise SteroidsError(f"Worktrees need git 2.38 or later, and this is {version[0]}.", advice)


def is_repository(folder: Path) -> bool:
    """Whether git can be asked about the folder. Raises GitError."""
    try:
        git_output(folder, "rev-parse", "--git-dir")
    except NoRepository:
        return False
    return True


def human_name(folder: Path) -> str:
    """Who the person at the keyboard is: git's `user.name`, else the login name."""
    with suppress(GitError):  # Changing a task must not depend on git.
        if name := git_answer(folder, "config", "user.name"):
            return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a uid that has no name.
        return "unknown"


def find_commit(folder: Path, name: str) -> str | None:
    """The id of the commit that a name stands for, or None if there is none. Raises GitError."""
    if commit := _object_id(folder, f"{name}^{{commit}}"):
        return commit
    # git gives the same "no" for a ref whose commit has been lost. Asking for that object says so.
    if (target := _object_id(folder, name)) and target != name.lower():
        git_output(folder, "cat-file", "commit", target)
    return None


def filters_off(folder: Path) -> dict[str, str]:
    """Settings that turn off every filter, which a comparison with the working tree would run."""
    keys = git_names(folder, "config", "-z", "--name-only", "--list")
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    off = {"clean": "", "process": "", "required": "false"}
    return {f"{driver}.{name}": value for driver in drivers for name, value in off.items()}


def is_staged(path: Path) -> bool:
    """Whether the index has the file as it is, as after a checkout, a reset or `git add`. Raises GitError."""
    folder = path.parent
    return is_repository(folder) and _object_id(folder, f":./{path.name}") == _blob_id(folder, path)


def is_committed(root: Path, name: str, content: Path) -> bool:
    """Whether a commit on some branch or tag has had this content under the name. Raises GitError."""
    search = ("log", "-1", "--format=%H", "--no-patch", f"--find-object={_blob_id(root, content)}")
    return bool(git_output(root, *search, "--exclude=refs/stash", "--all", "--", name))


def stashes(folder: Path) -> dict[str, str]:
    """The commits in the stash, each with the branch that it was made on. Raises GitError."""
    try:
        entries = git_output(folder, "stash", "list", "--format=%H %s").splitlines()
    except NoRepository:
        return {}
    return {entry.split()[0]: entry.partition(":")[0].split()[-1] for entry in entries}


def stash_has_files(folder: Path, stash: str, left_out: Iterable[str]) -> bool:
    """Whether a stash holds edited or new files besides those that are left out. Raises GitError."""
    paths = whole_repository(left_out)
    changed = ("diff-tree", "-r", "--name-only", "--no-commit-id", "--root")
    untracked = _object_id(folder, f"{stash}^3")
    return bool(
        git_output(folder, *changed, f"{stash}^", stash, *paths)
        or (untracked and git_output(folder, *changed, untracked, *paths))
    )


class TrackedFile:
    """Tells whether git has put back a version of a file from before this was made. Raises GitError."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name = root, name
        self._staged = _object_id(root, f":./{name}") if is_repository(root) else None
        # Empty if git does not track the file.
        self._commits: set[str] = set()
        if self._staged and find_commit(root, "HEAD"):
            self._commits = set(git_output(root, "rev-parse", "HEAD", "--branches", "--remotes").split())

    @property
    def is_tracked(self) -> bool:
        return self._staged is not None

    def was_put_back(self) -> bool:
        """Whether a reset, a stash or a checkout has. Committing the file as it is now does not count."""
        if not self._commits:
            return False
        root, name = self._root, self._name
        # This goes by the file's stamp, so the same bytes from another writer are a difference.
        if git_answer(root, "diff-files", "--quiet", "--", name, settings=filters_off(root)) is None:
            return False
        if not (present := _object_id(root, f":./{name}")):
            return False
        search = ("log", "-1", "--format=%H", "--no-patch", f"--find-object={present}")
        return present == self._staged or bool(git_output(root, *search, *self._commits, "--", name))


class TreeState(NamedTuple):
    """What a repository holds at one moment. It moves with a commit on any branch, and with any edit."""

    commits: tuple[str, ...]
    staged: tuple[str, ...]
    # The edited and new files, by their path from the folder that was asked about.
    dirty: Mapping[str, Hashable]
    inner: tuple[object, ...]


def tree_state(root: Path, left_out: Iterable[str]) -> TreeState | None:
    """The state of the whole repository around the folder, and of those inside it.

    None where git cannot tell: outside a repository, or in a folder that the repository above ignores. Raises
    GitError.
    """
    paths = whole_repository(left_out)
    try:
        staged = git_names(root, "ls-files", "-z", "--stage", *paths)
        listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", *paths)
        dirty = git_names(root, *listing, settings=filters_off(root))
    except NoRepository:
        return None
    own_files = ("ls-files", "--cached", "--others", "--exclude-standard", "--", ".")
    if not os.path.lexists(root / ".git") and not git_output(root, *own_files):
        return None
    commits = git_output(root, "rev-list", *_OWN_REFS_ONLY, "--all", "--max-count=50", *paths).split()
    submodules = [entry.partition("\t")[2] for entry in staged if entry.startswith(SUBMODULE_MODE)]
    inner = [
        tree_state(root / name, ())
        for name in (*submodules, *dirty)
        if os.path.lexists(root / name / ".git") and not (root / name).is_symlink()
    ]
    return TreeState(
        tuple(commits), tuple(staged), {name: _content(root / name) for name in dirty}, tuple(inner)
    )


def whole_repository(left_out: Iterable[str]) -> tuple[str, ...]:
    """Paths for all of a repository, less the named ones and the state of any project in it."""
    states = f":(top,exclude,glob)**/{STATE_FOLDER}/**"
    return "--", ":/", states, *(f":(exclude,literal){name}" for name in left_out)


def _blob_id(folder: Path, path: Path) -> str:
    return git_output(folder, "hash-object", "--no-filters", "--", str(path)).strip()


def _content(path: Path) -> Hashable:
    import hashlib  # Slow to import, and only a runner comes here.

    try:
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_HASHED_FILE:
            return status.st_mode, hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return None
    # A folder is a repository of its own, whose stamp moves when git merely looks at it.
    return None if stat.S_ISDIR(status.st_mode) else stamp_from(status)


def _object_id(folder: Path, name: str) -> str | None:
    return git_answer(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", name)


def _run(
    folder: Path,
    arguments: Sequence[str],
    settings: Mapping[str, str] | None,
    variables: Mapping[str, str] | None = None,
    *,
    writes: bool = False,
    given: str = "",
) -> "subprocess.CompletedProcess[bytes]":
    environment = {**program_environment(), **_ENVIRONMENT, **(variables or {})}
    options = []
    # Not -c, which would cut a key at its first "=". Git before 2.31 refuses this, and so stays safe.
    for index, (key, value) in enumerate((settings or {}).items()):
        environment[variable := f"STEROIDS_GIT_SETTING_{index}"] = value
        options.append(f"--config-env={key}={variable}")
    for key, value in _SAFE_SETTINGS.items():
        options += ["-c", f"{key}={value}"]
    command = ["git", "--no-pager", "--no-optional-locks", *options, *arguments]
    deadline = time.monotonic() + _WORKTREE_PATIENCE
    try:
        while True:
            if writes:
                result = _run_detached(command, folder, environment)
            else:
                result = subprocess.run(
                    command,
                    cwd=folder,
                    env=environment,
                    input=os.fsencode(given),
                    capture_output=True,
                    timeout=_TIMEOUT,
                    check=False,
                )
            if not (result.returncode and _HALF_MADE.search(result.stderr)) or time.monotonic() > deadline:
                return result
            time.sleep(0.05)
    except FileNotFoundError as error:
        raise NoRepository(arguments[0], f"{error.filename} was not found") from error
    except subprocess.TimeoutExpired as error:
        raise GitError(arguments[0], f"it did not answer in {_TIMEOUT} s") from error
    except (OSError, ValueError) as error:  # The second is for a NUL in an argument.
        raise GitError(arguments[0], str(error)) from error


def _run_detached(
    command: list[str], folder: Path, environment: Mapping[str, str]
) -> "subprocess.CompletedProcess[bytes]":
    """Lets git finish even if this program is interrupted or killed."""
    with started_detached(command, folder, environment) as (process, output, errors):
        code = process.wait()
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(command, code, output.read(), errors.read())


def _error(command: str, result: "subprocess.CompletedProcess[bytes]") -> GitError:
    said = result.stderr.decode(errors="replace").strip()
    cause = "; ".join(_COMPLAINT.findall(said)) or said.partition("\n")[0]
    kind = NoRepository if _UNAVAILABLE.search(said) else GitError
    return kind(command, cause or f"it exited with {result.returncode}", said)
