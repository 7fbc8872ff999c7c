"""The worktree that has a task's branch. Nothing here touches the person's checkout."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from steroids_tui.model.errors import SteroidsError, WrongState
from steroids_tui.model.text import file_list, quoted
from steroids_tui.model.work import TaskWork, WorkState, discarded_ref, worktree_name
from steroids_tui.project.branches import SetUpFailed, commit_with_hooks, repository_of
from steroids_tui.project.checks import UNWATCHED, Checks, Watcher
from steroids_tui.project.reader import ProjectReader
from steroids_tui.project.worktree_extras import Extras
from steroids_tui.system.git import (
    SUBMODULE_MODE,
    GitError,
    find_commit,
    git_answer,
    git_names,
    git_output,
    git_write,
)
from steroids_tui.system.home import PROJECT_LINK, worktrees_folder
from steroids_tui.system.locking import waited_lock
from steroids_tui.system.reading import read_text
from steroids_tui.system.repository import (
    CheckoutStatus,
    Repository,
    git_folder_of,
    operation_in,
    status_of,
)
from steroids_tui.system.writing import write_error

_CONFLICT_MARKER = "^(<{7}|>{7}) "
_MERGE = "a merge"
_LEFT_OVER = "Save what was left in the worktree"
_NAMES_TO_A_CALL = 200
# How long a git that a killed process has left behind may take to finish.
_INDEX_PATIENCE = 2.0


class LostWork(WrongState):
    """What a task records of its work is not in the repository."""


def repository_lock(repository: Repository, purpose: str, watcher: Watcher) -> AbstractContextManager[None]:
    """Keeps out every other process that works on the repository, for whichever project."""
    return waited_lock(
        worktrees_folder(repository.common_folder).with_suffix(f".{purpose}"), watcher.must_end
    )


class Worktree:
    """One branch of ours, and its folder. Use it inside `held`. Every method raises GitError.

    Files beside the folder say how far it has come, so that work which was killed can be taken up again.
    """

    def __init__(self, project: ProjectReader, work: TaskWork, watcher: Watcher = UNWATCHED) -> None:
        self.repository = repository_of(project)
        name = worktree_name(work.branch)
        if name is None or (work.target and not self.repository.is_branch_name(work.target)):
            raise LostWork(f"{quoted(work.branch)} into {quoted(work.target)} is no work of this program's.")
        self.path = path = worktrees_folder(project.root) / name
        self.work = work
        # Where agents and checks run: the project's own place in the repository.
        self.folder = path / self.repository.prefix
        self._project, self._watcher = project, watcher
        self._ref = f"refs/heads/{work.branch}"
        self.extras = Extras(self.repository, path)
        # The target's tip, if the branch has been made there this moment. That saves a look at every file.
        self._just_made_at: str | None = None
        self._made, self._borrowed, self._lock = (
            path.with_name(f".{path.name}.{fact}") for fact in ("made", "borrowed", "lock")
        )

    @property
    def is_ours(self) -> bool:
        """Whether this program has made the folder. Ask before `held`."""
        return self._lock.exists()

    @contextmanager
    def held(self, *, wait: bool = True) -> Iterator[None]:
        """Keeps other processes out, and mends what one that was killed has left."""
        with waited_lock(self._lock, self._watcher.must_end if wait else lambda: True):
            if self.exists:
                self._clear_git_locks()
                self._give_back()
            yield

    @property
    def exists(self) -> bool:
        return self._made.exists() and os.path.isfile(self.path / ".git") and bool(git_folder_of(self.path))

    @property
    def is_lent(self) -> bool:
        return self._borrowed.exists()

    @property
    def tip(self) -> str:
        if tip := self.repository.tip(self.work.branch):
            return tip
        raise LostWork(
            f"The branch {self.work.branch} is gone.", "`steroids-tui tasks discard` starts afresh."
        )

    @property
    def target_tip(self) -> str:
        if tip := self.repository.tip(self.work.target):
            return tip
        raise LostWork(
            f"The branch {quoted(self.work.target)}, which it is merged into, is gone.", "Make it again."
        )

    @property
    def has_changes(self) -> bool:
        tip = self.tip
        return self.repository.tree_of(tip) != self.repository.tree_of(self.base_of(tip))

    def base_of(self, commit: str) -> str:
        """The latest commit of the target that one of the branch has."""
        target = self.repository.tip(self.work.target) if self.work.target else None
        return (target and self.repository.merge_base(target, commit)) or self.work.base or commit

    def make_ready(self, checks: Checks) -> None:
        """Makes whatever is missing: the branch, the folder, its ignored files and its set-up."""
        if not self.exists:
            self._make()
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.extras.record.exists():
            return
        if not self._project.config.get("runners.setup"):
            self.extras.note(self._copy_included(), [])
            return
        self._just_made_at = None
        self.commit_all(_LEFT_OVER)  # Somebody may have worked here since a set-up failed.
        with self.borrowed():
            copied = self._copy_included()
            if complaint := checks.set_up(self.folder):
                raise SetUpFailed(complaint, "That is no coder's fault. Mend runners.setup.")
            self.extras.note(copied, self.extras.untracked())

    def commit_all(self, message: str, *, with_hooks: bool = False) -> str:
        """Commits all that is in the folder but the project's state and the extras.

        `with_hooks` is for a coder's work, and returns a complaint if that cannot be committed as it is.
        """
        operation, status = self._operation, status_of(self.path)
        if with_hooks and operation not in ("", _MERGE):
            return f"The worktree is in the middle of {operation}. Finish or abort it."
        if not operation and status == (self.work.head, self.work.branch, True):
            return ""
        head = self._return_to_branch(status)
        base = self.base_of(head)
        if operation == _MERGE:
            base = git_answer(self.path, "merge-base", self.target_tip, head, "MERGE_HEAD") or base
        changed = self._stage(base)
        self._restore_state(base, changed)
        nested = [name for name, modes in changed.items() if modes.startswith(f"000000 {SUBMODULE_MODE}")]
        if with_hooks and nested and ".gitmodules" not in changed:
            self._unstage(nested)
            return (
                f"A git repository of its own cannot be merged: {file_list(nested)}. "
                "Remove its .git, ignore it, or make it a submodule."
            )
        if operation != _MERGE and not self._git("diff-index", "--cached", "--name-only", head, "--"):
            return ""
        if with_hooks:
            return commit_with_hooks(self._project, self.repository, self.path, message, self._watcher)
        self._git_as_author("commit", "--quiet", "--no-gpg-sign", "--message", message)
        return ""

    def start_from_target(self) -> str | None:
        """Moves a branch that has no work yet to the target's tip, and returns that. None if it has some."""
        if self._just_made_at:
            return self._just_made_at
        (head, branch, is_clean), target = status_of(self.path), self.target_tip
        if branch != self.work.branch or not self.repository.contains(target, head):
            return None
        if not is_clean and self._stage(head):
            return None
        if head != target:
            with self._all_or_nothing():
                self._check_out("-B", branch, target)
        return target

    def bring_in_target(self, message: str) -> list[str]:
        """Starts a merge of the target, for a coder to finish. Returns the files that conflict."""
        if not self._operation:
            self.commit_all(message)
            target = self.target_tip
            # git would refuse to put a file that the target has gained in the place of an extra.
            gained = self.repository.changed_files(self.base_of(self.tip), target, "--diff-filter=A")
            for name in self.extras.among(gained):
                with suppress(OSError):
                    (self.path / name).unlink()
            options = ("--no-ff", "--no-commit", "--no-squash", "--no-autostash", "--no-verify-signatures")
            with self._all_or_nothing():
                self._git_as_author("merge", *options, target, may_conflict=True)
        return git_names(self.path, "diff-files", "-z", "--name-only", "--diff-filter=U")

    def unresolved_files(self, commit: str) -> list[str]:
        """The files in which the branch has added a conflict marker."""
        base, changed = self.base_of(commit), self.repository.changed_files
        added = ("grep", "-z", "--files-with-matches", "--extended-regexp", _CONFLICT_MARKER, commit)
        return [
            name
            for name in changed(base, commit, f"-G{_CONFLICT_MARKER}")
            if git_answer(self.repository.top, *added, "--", f":(literal){name}")
        ]

    @contextmanager
    def borrowed(self, commit: str = "") -> Iterator[None]:
        """Lends the folder out, perhaps at another commit. Whatever is changed there is set aside afterwards.

        All work in it must be committed first.
        """
        self._lend(commit)
        try:
            if commit:
                self._check_out("--detach", commit)
            yield
        finally:
            self._give_back()

    def remove(self, *, keeps_branch: bool = False) -> list[str]:
        """Removes the folder and the branch, once git has all that is not merged. Returns warnings."""
        work, warnings = self.work, []
        if self.exists:
            if held_back := self._submodules_with_work():
                return [f"{self.path} stays, since no other place has the work in {file_list(held_back)}."]
            self.commit_all(_LEFT_OVER)
            warnings = self.extras.keep_edited()
        tip = None if keeps_branch else self.repository.tip(work.branch)
        was_merged = work.state in (WorkState.MERGED, WorkState.REVERTED)
        if tip and not (was_merged and tip in (work.head, work.merged_as)):
            self.repository.set_ref(ref := discarded_ref(work.branch), tip)
            warnings += [f"What came after the approval is not merged: see {ref}."] if was_merged else []
        warnings += self._remove_folder()
        if tip and not self.repository.holder_of(work.branch):
            self.repository.delete_ref(self._ref, tip)
        return warnings

    @property
    def _operation(self) -> str:
        return operation_in(folder) if (folder := git_folder_of(self.path)) else ""

    def _git(self, *arguments: str) -> str:
        return git_write(self.path, *arguments)

    def _git_as_author(self, *arguments: str, may_conflict: bool = False) -> None:
        git_write(self.path, *arguments, variables=self.repository.identity, may_conflict=may_conflict)

    def _check_out(self, *arguments: str) -> None:
        self._git("checkout", "--quiet", "--force", "--ignore-other-worktrees", *arguments)
        self.folder.mkdir(parents=True, exist_ok=True)

    def _make(self) -> None:
        repository, work = self.repository, self.work
        with suppress(FileExistsError):
            self.path.with_name(PROJECT_LINK).symlink_to(self._project.root)
        if not repository.tip(work.branch):
            known = work.merged_as or work.head
            start = find_commit(repository.top, known) if known else self.target_tip
            repository.set_ref(self._ref, start or self.tip, expected="")
            self._just_made_at = None if known else start
        for warning in self._remove_folder():
            self._watcher.say(warning.rstrip("."))
        with repository_lock(repository, "layout", self._watcher):
            repository.add_worktree(self.path, work.branch)
        self._made.touch()

    def _copy_included(self) -> list[str]:
        try:
            return self.extras.copy_included()
        except SteroidsError as error:
            raise SetUpFailed(error.message, error.suggestion) from error

    def _remove_folder(self) -> list[str]:
        """Returns warnings."""
        warnings = []
        if self._made.exists() and not self.exists and os.path.isdir(self.path) and any(self.path.iterdir()):
            kept = self.path.rename(self.path.with_name(f".{self.path.name}.broken-{time.time_ns()}"))
            warnings.append(f"The worktree had lost its link to the repository. Its files are in {kept}.")
        for fact in (self._made, self.extras.record, self._borrowed):
            fact.unlink(missing_ok=True)
        with repository_lock(self.repository, "layout", self._watcher._replace(must_end=bool)):
            self.repository.remove_worktree(self.path)
        return warnings

    def _clear_git_locks(self) -> None:
        if folder := git_folder_of(self.path):
            branch = self.repository.common_folder / f"{self._ref}.lock"
            deadline = time.monotonic() + _INDEX_PATIENCE
            for lock in (folder / "index.lock", folder / "HEAD.lock", branch):
                while lock.exists() and time.monotonic() < deadline:
                    time.sleep(0.05)
                lock.unlink(missing_ok=True)

    def _stage(self, base: str) -> dict[str, str]:
        """Stages all but the extras. Returns what then differs from `base`, with its old and new mode."""
        self._git("add", "--all")
        fields = git_names(self.path, "diff-index", "--cached", "-z", "--no-renames", base, "--")
        changed = {name: facts[1:] for facts, name in zip(fields[::2], fields[1::2], strict=True)}
        extras = self.extras.among(name for name, modes in changed.items() if modes.startswith("000000"))
        self._unstage(extras)
        return {name: changed[name] for name in sorted(changed.keys() - extras)}

    def _unstage(self, names: list[str]) -> None:
        for start in range(0, len(names), _NAMES_TO_A_CALL):
            self._git("update-index", "--force-remove", "--", *names[start : start + _NAMES_TO_A_CALL])

    def _restore_state(self, base: str, changed: Iterable[str]) -> None:
        """Puts the state files back as the target has them, whatever an agent has edited or committed."""
        ours = tuple(f"{self.repository.prefix / name}/" for name in self._project.own_files())
        if names := [f":(literal){name}" for name in changed if f"{name}/".startswith(ours)]:
            self._git("restore", "--source", base, "--staged", "--worktree", "--", *names)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """For taking in the target, whose files would pass for the task's work if git stopped half way."""
        self._lend()
        try:
            yield
        except GitError:
            self._clear_git_locks()
            self._give_back()
            raise
        self._borrowed.unlink()

    def _lend(self, commit: str = "") -> None:
        tip = self.tip
        try:
            self._borrowed.write_text(f"{tip} {commit or tip}\n")
        except OSError as error:
            raise write_error(self._borrowed, error) from error

    def _give_back(self) -> None:
        """Ends a loan: sets aside what was changed, and puts the branch and the folder back as they were."""
        if (file := read_text(self._borrowed)) and file.text.endswith("\n"):
            repository, (tip, lent), status = self.repository, file.text.split(), status_of(self.path)
            if status != (tip, self.work.branch, True):
                if status.is_clean:
                    tree = repository.tree_of(status.head)
                else:
                    self._stage(lent)
                    tree = self._git("write-tree")
                moved = repository.tip(self.work.branch) or tip
                if moved != tip or tree not in map(repository.tree_of, (tip, lent)):
                    self._set_aside(tree, moved)
                self._check_out("-B", self.work.branch, tip)
        self._borrowed.unlink(missing_ok=True)

    def _set_aside(self, tree: str, parent: str) -> None:
        repository, ref = self.repository, f"refs/steroids/set-aside/{self.path.name}"
        parents = [parent, *repository.refs(ref).values()]
        repository.set_ref(ref, repository.commit_tree(tree, parents, "Set aside, and not merged"))

    def _return_to_branch(self, status: CheckoutStatus) -> str:
        """Makes the branch follow an agent that has gone on on another one. Returns its tip."""
        if status.branch == self.work.branch and status.head:
            return status.head
        tip = self.repository.tip(self.work.branch)
        head = status.head or tip or self.work.base
        if tip and not self.repository.contains(head, tip):
            self._set_aside(self.repository.tree_of(tip), tip)
        self.repository.set_ref(self._ref, head)
        self._git("symbolic-ref", "HEAD", self._ref)
        return head

    def _submodules_with_work(self) -> list[str]:
        entries = git_names(self.path, "ls-files", "-z", "--stage", "--others", "--exclude-standard")
        # git lists a repository that is not staged by its name and a slash.
        names = (
            one.rpartition("\t")[2] for one in entries if one.startswith(SUBMODULE_MODE) or one.endswith("/")
        )
        unpublished = ("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
        return [
            name
            for name in names
            if os.path.lexists(self.path / name / ".git")
            if git_output(self.path / name, "status", "--porcelain")
            or git_output(self.path / name, *unpublished)
        ]
