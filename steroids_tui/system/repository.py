"""Changing a git repository: its branches, its worktrees, and commits that are made without a checkout."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean_line
from steroids_tui.system.git import GitError, find_commit, git_answer, git_names, git_output, git_write
from steroids_tui.system.reading import read_text
from steroids_tui.system.writing import write_error

_HEADS = "refs/heads/"
# What a checkout has in its git folder while it is in the middle of something.
_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_START": "a bisection",
}
_LEFT_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
# How long an editor's own git may hold the index.
_INDEX_PATIENCE = 5.0


class CheckoutInTheWay(SteroidsError):
    """A branch cannot move without harm to the checkout that has it."""


class Repository:
    """The repository around a folder. Every method raises GitError."""

    def __init__(self, folder: Path) -> None:
        facts = ("--show-toplevel", "--git-common-dir")
        top, common = git_output(
            folder, "rev-parse", "--path-format=absolute", *facts, names=True
        ).splitlines()
        self.top, self.common_folder = Path(top), Path(common)
        # From the top to the folder.
        self.prefix = Path(os.path.realpath(folder)).relative_to(os.path.realpath(top))

    def tip(self, branch: str) -> str | None:
        return find_commit(self.top, _HEADS + branch)

    def is_branch_name(self, name: str) -> bool:
        return (
            name != "HEAD"
            and not name.startswith("-")
            and git_answer(self.top, "check-ref-format", _HEADS + name) is not None
        )

    def contains(self, commit: str, ancestor: str) -> bool:
        return git_answer(self.top, "merge-base", "--is-ancestor", ancestor, commit) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        return git_answer(self.top, "merge-base", one, other)

    def tree_of(self, commit: str) -> str:
        return git_output(self.top, "rev-parse", f"{commit}^{{tree}}").strip()

    def changed_files(self, old: str, new: str, *options: str) -> list[str]:
        return git_names(self.top, "diff-tree", "-r", "-z", "--name-only", *options, old, new)

    def refs(self, prefix: str) -> dict[str, str]:
        """The refs under a prefix, each with its commit."""
        lines = git_output(self.top, "for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        return dict(map(str.split, lines))

    def set_ref(self, name: str, commit: str, *, expected: str | None = None) -> None:
        """Points a ref at a commit. An `expected` old value must hold; "" means that there is none."""
        git_write(self.top, "update-ref", name, commit, *([] if expected is None else [expected]))

    def delete_ref(self, name: str, expected: str) -> None:
        git_write(self.top, "update-ref", "-d", name, expected)

    def combine(self, one: str, other: str) -> tuple[str, list[str]]:
        """The tree of a merge of two commits, and the files that conflict. Touches no checkout."""
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        tree, *conflicts = git_write(self.top, "merge-tree", *options, one, other, may_conflict=True).split(
            "\0"
        )
        if not tree:
            raise GitError("merge-tree", "it gave no tree")
        return tree, list(dict.fromkeys(filter(None, conflicts)))

    def commit_tree(self, tree: str, parent: str | None, message: str, *, may_sign: bool = False) -> str:
        signs = may_sign and git_answer(self.top, "config", "--type=bool", "commit.gpgSign") == "true"
        options = [*(["-p", parent] if parent else []), *(["-S"] if signs else [])]
        return git_write(self.top, "commit-tree", *options, "-m", message, tree, variables=self.identity)

    @cached_property
    def identity(self) -> dict[str, str]:
        """Variables that name an author, where the person has not told git who they are."""
        with suppress(GitError):
            for who in ("AUTHOR", "COMMITTER"):
                git_output(self.top, "var", f"GIT_{who}_IDENT")
            return {}
        parts = {"NAME": "steroids-tui", "EMAIL": "steroids-tui@localhost"}
        return {f"GIT_{who}_{part}": text for who in ("AUTHOR", "COMMITTER") for part, text in parts.items()}

    def hooks_setting(self, worktree: Path) -> list[str]:
        """git's options that lend a worktree the main checkout's hooks, if git ignores their folder."""
        # The last value is the one that turns hooks off for this very question.
        *_, path, _ = (
            "",
            *git_output(self.top, "config", "--type=path", "--get-all", "core.hooksPath").splitlines(),
        )
        is_absent = path and not os.path.isdir(worktree / path) and os.path.isdir(self.top / path)
        return ["-c", f"core.hooksPath={self.top / path}"] if is_absent else []

    def add_worktree(self, path: Path, branch: str) -> None:
        git_write(self.top, "worktree", "add", "--quiet", str(path), branch)

    def remove_worktree(self, path: Path) -> None:
        """Removes a worktree with all that is in it, even a half-made one. No other's record is pruned."""
        if os.path.lexists(path):
            try:
                shutil.rmtree(path, onerror=_remove_read_only)
            except OSError as error:
                raise write_error(path, error) from error
        if os.path.realpath(path) in (os.path.realpath(folder) for folder, _ in self._checkouts()):
            git_write(self.top, "worktree", "remove", "--force", "--force", str(path))

    def fast_forward(self, branch: str, old: str, new: str) -> bool:
        """Moves a branch from `old` to its descendant, with the files of whichever checkout has it.

        False if the branch is not at `old`. Raises CheckoutInTheWay rather than touch a person's edits.
        """
        deadline = time.monotonic() + _INDEX_PATIENCE
        while self.tip(branch) == old:
            holder = self.holder_of(branch)
            try:
                if holder is None:
                    self.set_ref(_HEADS + branch, new, expected=old)
                else:
                    safely = (
                        "--ff-only",
                        "--no-autostash",
                        "--no-overwrite-ignore",
                        "--no-squash",
                        "--quiet",
                    )
                    git_write(holder, "merge", *safely, "--no-verify-signatures", new)
            except GitError as error:
                if files := [line.strip() for line in error.output.splitlines() if line.startswith("\t")]:
                    raise CheckoutInTheWay(
                        f"Uncommitted files in {holder} are in the way: {listed(files)}.",
                        "Commit or move them.",
                    ) from error
                if self.tip(branch) == old and (".lock" not in error.output or time.monotonic() > deadline):
                    raise
                time.sleep(0.05)
            if (tip := self.tip(branch)) and self.contains(tip, new):
                return True
        return False

    def holder_of(self, branch: str) -> Path | None:
        """The checkout that has a branch. Raises CheckoutInTheWay if that is in the middle of something."""
        for folder, own in self._checkouts():
            if own not in (None, branch) or not os.path.exists(folder / ".git"):
                continue
            with suppress(GitError):  # A worktree that is being made or removed.
                git_folder = git_folder_of(folder)
                operation = operation_in(git_folder)
                if operation and (own == branch or branch in _left_branches(git_folder)):
                    raise CheckoutInTheWay(
                        f"{folder} is in the middle of {operation}.", "Finish or abort it."
                    )
            if own == branch:
                return folder
        return None

    def _checkouts(self) -> list[tuple[Path, str | None]]:
        """Each checkout, with its branch."""
        found: list[tuple[Path, str | None]] = []
        for line in git_names(self.top, "worktree", "list", "--porcelain", "-z"):
            key, _, value = line.partition(" ")
            if key == "worktree":
                found.append((Path(value), None))
            elif key == "branch":
                found[-1] = found[-1][0], value.removeprefix(_HEADS)
        return found


def current_branch(folder: Path) -> str | None:
    """The branch that a checkout has. None if its HEAD is detached."""
    name = git_answer(folder, "symbolic-ref", "--quiet", "HEAD")
    return name and name.removeprefix(_HEADS)


def git_folder_of(checkout: Path) -> Path:
    return Path(git_output(checkout, "rev-parse", "--absolute-git-dir", names=True).rstrip("\n"))


def operation_in(git_folder: Path) -> str:
    """What a checkout is in the middle of, such as "a rebase"; empty if nothing."""
    return next((what for name, what in _OPERATIONS.items() if os.path.lexists(git_folder / name)), "")


def listed(files: Sequence[str], most: int = 10) -> str:
    more = f" and {len(files) - most:,} more" if len(files) > most else ""
    return ", ".join(map(clean_line, files[:most])) + more


def _left_branches(git_folder: Path) -> list[str]:
    """The branches that a rebase or a bisection has left for now, and will come back to."""
    files = (read_text(git_folder / name) for name in _LEFT_BRANCH)
    return [file.text.strip().removeprefix(_HEADS) for file in files if file]


def _remove_read_only(remove: object, path: str, error: object) -> None:
    """Some package managers leave folders that may not be written."""
    Path(path).parent.chmod(0o700)
    if os.path.isdir(path) and not Path(path).is_symlink():
        Path(path).chmod(0o700)
        shutil.rmtree(path, onerror=_remove_read_only)
    else:
        Path(path).unlink(missing_ok=True)
