"""What git says before and after a command of Rover's, which reports success too readily."""

import os
import shlex
from pathlib import Path

from steroids_tui.formats.rover.records import Record
from steroids_tui.model.errors import NotPermitted, WriteFailed, WrongState
from steroids_tui.model.text import clean_line, listed, spelled_out
from steroids_tui.system.git import find_commit, git_names, git_output
from steroids_tui.system.repository import Repository, current_branch, git_folder_of, operation_in
from steroids_tui.system.worktrees import main_checkout

_HEADS = "refs/heads/"


class Checkouts:
    """The checkout that Rover merges into, and one task's worktree. Every method raises GitError.

    Where one of them is missing there is nothing to compare, and Rover itself refuses.
    """

    def __init__(self, root: Path, record: Record) -> None:
        self._main = main_checkout(root)
        self._record = record
        self._branch = record.text("branchName")
        recorded = record.text("worktreePath")
        self._recorded = self._main / recorded if recorded and recorded.isprintable() else None
        self._worktree = self._recorded if self._recorded and git_folder_of(self._recorded) else None

    def require_settled(self, *, and_main: bool = True) -> None:
        """Raises if either is in the middle of something that Rover's commit would become part of."""
        for folder in filter(None, (self._main if and_main else None, self._worktree)):
            if operation := _operation(folder):
                raise WrongState(f"{_shown(folder)} is in the middle of {operation}.", _ways_out(operation))

    def require_one_branch(self) -> None:
        """Raises unless the worktree is on the task's branch.

        Rover commits in the one, and merges or pushes the other. A restart after a stop parts them.
        """
        if not self._worktree or (actual := current_branch(self._worktree)) == self._branch:
            return
        repository, tip = Repository(self._worktree), find_commit(self._worktree, _HEADS + self._branch)
        heads = filter(None, (find_commit(one, "HEAD") for one in (self._worktree, self._main)))
        # The branch may be moved to the worktree only if that drops no commit.
        is_spare = tip is None or any(repository.contains(head, tip) for head in heads)
        switch = ["git", "-C", str(self._worktree), "switch", *(["-C"] if is_spare else []), self._branch]
        raise WrongState(
            f"The task's worktree is on {clean_line(actual or 'no branch')}, but Rover has recorded "
            f"{clean_line(self._branch)}, and would merge or push that without the work.",
            f"To mend that, run `{spelled_out(shlex.join(switch))}`."
            + ("" if is_spare else " Both may have commits of their own, so compare them."),
        )

    def require_own_worktree(self) -> None:
        """Raises if a deletion would erase some other folder: Rover removes whichever one is recorded."""
        recorded, usual = self._recorded, self._record.usual_worktree
        if recorded and os.path.exists(recorded) and not recorded.is_symlink():
            own = usual.parent.resolve() / usual.name
            if recorded.resolve() != own:
                raise NotPermitted(
                    f"Rover would erase {_shown(recorded)}, which is not where it keeps a task's worktree.",
                    f"If that folder can go, run `rover delete {self._record.id}`.",
                )

    def require_merge_ended(self, said: str) -> None:
        """Raises if a merge is left half done. `said` is Rover's own account of a failure."""
        if (operation := _operation(self._main)) != "a merge":
            return
        unmerged = git_names(self._main, "ls-files", "-z", "--unmerged")
        files = list(dict.fromkeys(clean_line(entry.partition("\t")[2]) for entry in unmerged))
        cause = f"it has conflicts in {listed(files)}" if files else "a git hook may have refused its commit"
        raise WriteFailed(
            f"The merge is left half done in {_shown(self._main)}: {cause}. {said}".strip(),
            _ways_out(operation),
        )

    def require_merged(self) -> None:
        """Raises unless the checked-out branch has the task's commits."""
        if self._worktree and not _contains(self._main, self._worktree):
            raise WriteFailed(
                "Rover reported a merge, but the checked-out branch does not have the task's work.",
                f"The work is still in {_shown(self._worktree)}.",
            )

    def require_rebased(self) -> None:
        self.require_settled()
        if self._worktree and not _contains(self._worktree, self._main):
            raise WriteFailed("Rover reported a rebase, but the task's branch lacks the checked-out one.")


def is_left_out(root: Path, branch: str) -> bool:
    """Whether the branch exists, and no branch but those of Rover's tasks has it. Raises GitError."""
    if not (tip := find_commit(root, _HEADS + branch)):
        return False
    holders = git_output(root, "for-each-ref", f"--contains={tip}", "--format=%(refname:lstrip=2)", _HEADS)
    return all(name == branch or name.startswith("rover/task-") for name in holders.split())


def _operation(checkout: Path) -> str:
    folder = git_folder_of(checkout)
    return operation_in(folder) if folder else ""


def _ways_out(operation: str) -> str:
    if (command := operation.removeprefix("a ")) == "bisection":
        return "End it with `git bisect reset`."
    return f"Take it back with `git {command} --abort`, or finish it with `git {command} --continue`."


def _contains(checkout: Path, other: Path) -> bool:
    head, wanted = find_commit(checkout, "HEAD"), find_commit(other, "HEAD")
    return bool(head and wanted and Repository(checkout).contains(head, wanted))


def _shown(folder: Path) -> str:
    return clean_line(str(folder))
