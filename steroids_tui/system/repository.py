"""Changing a git repository: its branches, its worktrees, and commits that are made without a checkout."""

import os
import re
import shutil
import time
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import file_list
from steroids_tui.system.git import GitError, git_answer, git_names, git_output, git_write
from steroids_tui.system.reading import read_bytes, read_text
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
# Each option is against a setting or a default that would touch more than the merged files.
_FAST_FORWARD = (
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-squash",
    "--no-verify-signatures",
)


class CheckoutInTheWay(SteroidsError):
    """A branch cannot move without harm to the checkout that has it."""


class CheckoutStatus(NamedTuple):
    # Empty on a branch with no commit.
    head: str
    # "(detached)" on none.
    branch: str
    is_clean: bool


class Repository:
    """The repository around a folder. Commits are given by their ids. Every method raises GitError."""

    def __init__(self, folder: Path) -> None:
        facts = ("--show-toplevel", "--git-common-dir")
        top, common = git_output(
            folder, "rev-parse", "--path-format=absolute", *facts, names=True
        ).splitlines()
        self.top, self.common_folder = Path(top), Path(os.path.realpath(common))
        # From the top to the folder.
        self.prefix = Path(os.path.realpath(folder)).relative_to(os.path.realpath(top))
        self._trees: dict[str, str] = {}
        self._bases: dict[tuple[str, str], str | None] = {}

    def tip(self, branch: str) -> str | None:
        return self.refs(_HEADS + branch).get(_HEADS + branch)

    def is_branch_name(self, name: str) -> bool:
        if name == "HEAD" or name.startswith("-"):
            return False
        is_plain = re.fullmatch(r"[\w-]+(/[\w-]+)*", name)
        return bool(is_plain) or git_answer(self.top, "check-ref-format", _HEADS + name) is not None

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.merge_base(commit, ancestor) == ancestor

    def merge_base(self, one: str, other: str) -> str | None:
        if one != other and (one, other) not in self._bases:
            self._bases[one, other] = git_answer(self.top, "merge-base", "--end-of-options", one, other)
        return self._bases.get((one, other), one)

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = git_output(self.top, "rev-parse", "--verify", f"{commit}^{{tree}}").strip()
        return self._trees[commit]

    def changed_files(self, old: str, new: str, *options: str) -> list[str]:
        return git_names(self.top, "diff-tree", "-r", "-z", "--name-only", *options, old, new)

    def commits(self, old: str, new: str, *options: str) -> list[str]:
        """Those that `new` has and `old` has not, the newest first."""
        return git_output(self.top, "rev-list", *options, "--end-of-options", f"{old}..{new}", "--").split()

    def commits_that_change(self, files: Set[str], old: str, new: str) -> list[str]:
        """Those of `commits` that change one of the files, which may be too many for a command line."""
        options = ("-z", "--format=/%H", "--name-only", "--no-renames", "--no-relative")
        found, commit = {}, ""
        for field in git_names(self.top, "log", *options, f"{old}..{new}", "--"):
            if field.startswith("/"):
                commit = field[1:]
            elif field.removeprefix("\n") in files:
                found[commit] = True
        return list(found)

    def squashed_as(self, base: str, head: str, tip: str, mark: str) -> str | None:
        """The one commit up to `tip` that has merged `base..head`, if it has `mark` and is not reverted."""
        marked = ("--fixed-strings", f"--grep={mark}")
        if self.contains(tip, head):
            # Squashing a lone commit within the same second gives that very commit.
            found = self.commits(base, head, *marked) if self.commits(base, head) == [head] else []
        else:
            later = self.commits(head, tip, *marked)
            found = [one for one in later if self.combine(f"{one}^", head)[0] == self.tree_of(one)]
        return (
            found[0]
            if found and not self.commits(found[0], tip, f"--grep=reverts commit {found[0]}")
            else None
        )

    def refs(self, *prefixes: str) -> dict[str, str]:
        """The refs at or under the prefixes, each with its commit."""
        found = {}
        form = "--format=%(refname) %(objectname) %(tree)"
        for line in git_output(self.top, "for-each-ref", form, *prefixes).split("\n")[:-1]:
            name, commit, self._trees[commit] = line.split(" ")
            found[name] = commit
        return found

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

    def commit_tree(self, tree: str, parents: Sequence[str], message: str, *, may_sign: bool = False) -> str:
        signs = may_sign and git_answer(self.top, "config", "--type=bool", "commit.gpgSign") == "true"
        options = [*(f"-p{parent}" for parent in parents), *(["-S"] if signs else [])]
        commit = git_write(self.top, "commit-tree", *options, "-m", message, tree, variables=self.identity)
        self._trees[commit] = tree
        return commit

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
        # A repository that was moved or copied has records of worktrees that are no longer its own.
        force = [] if self.holder_of(branch) else ["--force"]
        git_write(self.top, "worktree", "add", "--quiet", *force, str(path), branch)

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
            try:
                if holder := self.holder_of(branch):
                    self._fast_forward_checkout(holder, old, new)
                else:
                    self.set_ref(_HEADS + branch, new, expected=old)
            except GitError as error:
                if self.tip(branch) == old and (".lock" not in error.output or time.monotonic() > deadline):
                    raise
                time.sleep(0.05)
            if (tip := self.tip(branch)) and self.contains(tip, new):
                return True
        return False

    def _fast_forward_checkout(self, checkout: Path, old: str, new: str) -> None:
        # git would quietly bring back a file that the person has deleted.
        deleted = git_write(checkout, "diff-files", "-z", "--name-only", "--diff-filter=D").split("\0")[:-1]
        files = sorted({*deleted} & {*self.changed_files(old, new, "--diff-filter=d")}) if deleted else []
        try:
            if not files:
                git_write(checkout, "merge", "--quiet", *_FAST_FORWARD, new)
        except GitError as error:
            lines = error.output.splitlines()
            if not (files := [line.strip() for line in lines if line.startswith("\t")]):
                raise
        if files:
            raise CheckoutInTheWay(
                f"Uncommitted files in {checkout} are in the way: {file_list(files)}.", "Commit or move them."
            )

    def holder_of(self, branch: str) -> Path | None:
        """The checkout that has a branch. Raises CheckoutInTheWay if that is in the middle of something."""
        for folder, own in self._checkouts():
            if own not in (None, branch):
                continue
            if folder == self.common_folder and (own or git_folder_of(self.top) == folder):
                folder = self._main_checkout()
            git_folder = git_folder_of(folder)
            if not (git_folder and git_folder.is_relative_to(self.common_folder)):
                continue
            if (operation := operation_in(git_folder)) and (own or branch in _left_branches(git_folder)):
                raise CheckoutInTheWay(f"{folder} is in the middle of {operation}.", "Finish or abort it.")
            if own == branch:
                return folder
        return None

    def _main_checkout(self) -> Path:
        """For a submodule, or a repository with a separate git folder, git lists that folder instead."""
        if git_folder_of(self.top) != self.common_folder:
            raise CheckoutInTheWay(
                f"The checkout of {self.common_folder} has the branch, and cannot be found from here.",
                "Switch it to another branch.",
            )
        return self.top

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


def status_of(checkout: Path) -> CheckoutStatus:
    """For a worktree of ours: unlike a mere look, it runs the repository's filters, and has no timeout."""
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z")
    found = git_write(checkout, "status", *options, "--untracked-files=normal", "--ignore-submodules=dirty")
    entries = found.split("\0")[:-1]
    head, branch = (entry.rpartition(" ")[2] for entry in entries[:2])
    is_clean = all(entry.startswith("#") for entry in entries)
    return (
        CheckoutStatus("", branch, False) if head == "(initial)" else CheckoutStatus(head, branch, is_clean)
    )


def git_folder_of(checkout: Path) -> Path | None:
    """Where git keeps a checkout's HEAD and index. None if the checkout, or its link to there, is gone."""
    folder = checkout / ".git"
    if os.path.isfile(folder) and (link := read_bytes(folder)):
        folder = checkout / os.fsdecode(link[0]).removeprefix("gitdir: ").rstrip("\r\n")
    return Path(os.path.realpath(folder)) if os.path.exists(folder / "HEAD") else None


def operation_in(git_folder: Path) -> str:
    """What a checkout is in the middle of, such as "a rebase"; empty if nothing."""
    return next((what for name, what in _OPERATIONS.items() if os.path.lexists(git_folder / name)), "")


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
