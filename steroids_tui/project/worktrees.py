"""A task's branch and the worktree that has it. Nothing here touches the person's checkout."""

import filecmp
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path

from steroids_tui.model.errors import SteroidsError, WrongState
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, normalized, quoted, short_id
from steroids_tui.model.times import parse_duration
from steroids_tui.model.work import BRANCH_PREFIX, TaskWork, discarded_ref, worktree_name
from steroids_tui.project.checks import Checks, Watcher, complaint_of, run_watched
from steroids_tui.project.reader import ProjectReader
from steroids_tui.system.git import (
    SUBMODULE_MODE,
    GitError,
    NoRepository,
    find_commit,
    git_answer,
    git_names,
    git_output,
    git_write,
)
from steroids_tui.system.home import PROJECT_LINK, STATE_FOLDER, worktrees_folder
from steroids_tui.system.locking import waited_lock
from steroids_tui.system.reading import read_text
from steroids_tui.system.repository import Repository, current_branch, git_folder_of, listed, operation_in
from steroids_tui.system.writing import make_folder_for

INCLUDE_FILE = ".worktreeinclude"
_CONFLICT_MARKER = "^(<{7}|>{7}) "
_LONGEST_SLUG = 40
# How long a git that a killed process has left behind may take to finish.
_INDEX_PATIENCE = 2.0


class SetUpFailed(SteroidsError):
    """No worktree can be made ready, through no fault of a coder's."""

    code = "SETUP_FAILED"


class LostWork(WrongState):
    """What a task records of its work is not in the repository."""


def repository_of(project: ProjectReader) -> Repository:
    try:
        return Repository(project.root)
    except NoRepository as error:
        raise SetUpFailed(
            f"Worktrees need a git repository, and {project.root} is in none.",
            "Run `git init` and commit, or set runners.isolation to shared.",
        ) from error


def target_of(project: ProjectReader, repository: Repository) -> tuple[str, str]:
    """The branch that new work is merged into, and its tip, or the commit that it would be made at."""
    target = project.config.get("runners.target") or current_branch(repository.top)
    if not target:
        raise SetUpFailed(
            f"{repository.top} is on no branch, so work has nowhere to be merged.",
            "Switch to a branch, or set runners.target.",
        )
    if target.startswith(BRANCH_PREFIX) or not repository.is_branch_name(target):
        raise SetUpFailed(f"{quoted(target)} cannot be the branch to merge into.", "Set runners.target.")
    if not (tip := repository.tip(target) or find_commit(repository.top, "HEAD")):
        raise SetUpFailed(f"{repository.top} has no commit to start from.", "Make the first commit.")
    return target, tip


def new_work(project: ProjectReader, task: Task) -> TaskWork:
    """Names a branch for a task, at the target's tip. A missing target is made."""
    repository = repository_of(project)
    target, tip = target_of(project, repository)
    if not repository.tip(target):
        with suppress(GitError):  # Another runner may be first.
            repository.set_ref(f"refs/heads/{target}", tip, expected="")
    parts = (short_id(task.id), task.title)
    words = (normalized("NFKD", one[:_LONGEST_SLUG]).encode("ascii", "ignore").decode() for one in parts)
    stem = BRANCH_PREFIX + ("-".join(re.findall("[a-z0-9]+", " ".join(words).lower())) or "task")
    return TaskWork(free_branch(project, repository, stem), target, repository.tip(target) or tip)


def free_branch(project: ProjectReader, repository: Repository, stem: str) -> str:
    """A branch's name that no other work has or had. It is reserved before the branch exists."""
    folder = worktrees_folder(project.root)
    make_folder_for(folder / PROJECT_LINK, 0o700)
    for branch in (stem if number == 1 else f"{stem}-{number}" for number in count(1)):
        if not (repository.tip(branch) or find_commit(repository.top, discarded_ref(branch))):
            with suppress(FileExistsError):
                (folder / f".{branch.removeprefix(BRANCH_PREFIX)}.lock").touch(exist_ok=False)
                return branch
    raise AssertionError


def repository_lock(repository: Repository, purpose: str, watcher: Watcher) -> AbstractContextManager[None]:
    """Keeps out every other process that works on the repository, for whichever project."""
    return waited_lock(
        worktrees_folder(repository.common_folder).with_suffix(f".{purpose}"), watcher.must_end
    )


class Worktree:
    """One branch of ours, and its folder. Use it inside `held`. Every method raises GitError.

    Files beside the folder say how far it has come, so that work which was killed can be taken up again.
    """

    def __init__(self, project: ProjectReader, work: TaskWork, watcher: Watcher) -> None:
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
        self._made, self._set_up, self._borrowed, self._lock = (
            path.with_name(f".{path.name}.{fact}") for fact in ("made", "set-up", "borrowed", "lock")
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
                self._clear_index_lock()
                self._give_back()
            yield

    @property
    def exists(self) -> bool:
        return self._made.exists() and os.path.lexists(self.path / ".git")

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
    def base(self) -> str:
        """The latest commit of the target that the branch has."""
        return self.repository.merge_base(self.target_tip, self.tip) or self.work.base

    @property
    def has_changes(self) -> bool:
        return self.repository.tree_of(self.tip) != self.repository.tree_of(self.base)

    def make_ready(self, checks: Checks) -> None:
        """Makes whatever is missing: the branch, the folder, its ignored files and its set-up."""
        if not self.exists:
            self._make()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self._set_up.exists():
            self._copy_included()
            self._run_set_up(checks)

    def commit_all(self, message: str, *, with_hooks: bool = False) -> str:
        """Commits all that is in the folder but the project's state. Returns a complaint, if there is one."""
        if (operation := operation_in(git_folder_of(self.path))) not in ("", "a merge") and with_hooks:
            return f"The worktree is in the middle of {operation}. Finish or abort it."
        self._return_to_branch()
        self._add_all()
        self._leave_out_state()
        if not (operation == "a merge" or self._git("diff-index", "--cached", "--name-only", "HEAD", "--")):
            return ""
        if with_hooks:
            return commit_with_hooks(self._project, self.repository, self.path, message, self._watcher)
        self._git("commit", "--quiet", "--no-gpg-sign", "--message", message)
        return ""

    def start_from_target(self) -> bool:
        """Moves a branch that has no work yet to the target's tip. False if it has some."""
        self._return_to_branch()
        self._add_all()
        if self._git("write-tree") != self.repository.tree_of(self.tip) or not self.repository.contains(
            self.target_tip, self.tip
        ):
            return False
        self._git("checkout", "--quiet", "--force", "-B", self.work.branch, self.target_tip)
        self.folder.mkdir(parents=True, exist_ok=True)
        return True

    def bring_in_target(self, message: str) -> list[str]:
        """Starts a merge of the target, for a coder to finish. Returns the files that conflict."""
        if not operation_in(git_folder_of(self.path)):
            self.commit_all(message)
            options = ("--no-ff", "--no-commit", "--no-squash", "--no-autostash", "--no-verify-signatures")
            self._git("merge", *options, self.target_tip, may_conflict=True)
        return git_names(self.path, "diff-files", "-z", "--name-only", "--diff-filter=U")

    def unresolved_files(self) -> list[str]:
        return self.repository.changed_files(self.base, self.tip, f"-G{_CONFLICT_MARKER}")

    @contextmanager
    def borrowed(self, commit: str = "") -> Iterator[None]:
        """Lends the folder out, perhaps at another commit. Whatever is changed there is set aside afterwards.

        All work in it must be committed first.
        """
        self._borrowed.write_text(self.tip)
        try:
            if commit:
                self._git("checkout", "--quiet", "--force", "--detach", commit)
                self.folder.mkdir(parents=True, exist_ok=True)
            yield
        finally:
            self._give_back()

    def remove(self, *, merged_head: str = "", keeps_branch: bool = False) -> list[str]:
        """Removes the folder and the branch, once git has all that is not merged. Returns warnings."""
        warnings = []
        if self.exists:
            if held_back := self._submodules_with_work():
                return [f"{self.path} stays, since no other place has the work in {listed(held_back)}."]
            self.commit_all("Save what was left in the worktree")
            warnings = self._keep_edited_includes()
        tip = self.repository.tip(self.work.branch)
        if tip and tip != merged_head and not keeps_branch:
            self.repository.set_ref(discarded_ref(self.work.branch), tip)
            if merged_head:
                warnings.append(
                    f"What came after the approval is not merged: see {discarded_ref(self.work.branch)}."
                )
        self._remove_folder()
        if tip and not keeps_branch and not self.repository.holder_of(self.work.branch):
            self.repository.delete_ref(self._ref, tip)
        return warnings

    def _git(self, *arguments: str, may_conflict: bool = False) -> str:
        return git_write(self.path, *arguments, variables=self.repository.identity, may_conflict=may_conflict)

    def _make(self) -> None:
        repository, work = self.repository, self.work
        link = self.path.with_name(PROJECT_LINK)
        with suppress(FileExistsError):
            link.symlink_to(self._project.root)
        if not repository.tip(work.branch):
            start = find_commit(repository.top, work.head) if work.head else self.target_tip
            repository.set_ref(self._ref, start or self.tip, expected="")
        if self._made.exists() and os.path.isdir(self.path) and any(self.path.iterdir()):
            # An agent has removed its link to the repository, and may have left work there.
            self.path.rename(self.path.with_name(f".{self.path.name}.broken-{time.time_ns()}"))
        self._remove_folder()
        with repository_lock(repository, "layout", self._watcher):
            repository.add_worktree(self.path, work.branch)
        self._made.touch()

    def _run_set_up(self, checks: Checks) -> None:
        """Runs the set-up. What it makes is no part of the work, even where git does not ignore it."""
        self._borrowed.write_text(self.tip)
        try:
            if complaint := checks.set_up(self.folder):
                raise SetUpFailed(complaint, "That is no coder's fault. Mend runners.setup.")
            made = git_names(self.path, "ls-files", "-z", "--others", "--exclude-standard", "--directory")
            self._set_up.write_bytes(b"\0".join(map(os.fsencode, made)))
        finally:
            self._give_back()

    def _add_all(self) -> None:
        made = self._set_up.read_bytes().split(b"\0") if self._set_up.exists() else []
        left_out = [f":(literal){os.fsdecode(name)}" for name in made if name]
        self._git("add", "--all", "--", ".", *(name.replace("(", "(exclude,", 1) for name in left_out))
        if left_out:  # An agent may have added them.
            self._git("rm", "--cached", "-r", "--force", "--quiet", "--ignore-unmatch", "--", *left_out)

    def _remove_folder(self) -> None:
        for fact in (self._made, self._set_up, self._borrowed):
            fact.unlink(missing_ok=True)
        with repository_lock(self.repository, "layout", self._watcher._replace(must_end=bool)):
            self.repository.remove_worktree(self.path)

    def _clear_index_lock(self) -> None:
        lock, deadline = git_folder_of(self.path) / "index.lock", time.monotonic() + _INDEX_PATIENCE
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        lock.unlink(missing_ok=True)

    def _give_back(self) -> None:
        """Ends a loan: sets aside what was changed, and puts the branch and the folder back as they were."""
        file = read_text(self._borrowed)
        if tip := file and file.text:
            self._add_all()
            tree = self._git("write-tree")
            known = (self.repository.tree_of(one) for one in (tip, find_commit(self.path, "HEAD") or tip))
            if tree != next(known) and (tree != next(known) or current_branch(self.path)):
                self._set_aside(tree)
            self._git("checkout", "--quiet", "--force", "-B", self.work.branch, tip)
            self.folder.mkdir(parents=True, exist_ok=True)
        self._borrowed.unlink(missing_ok=True)

    def _set_aside(self, tree: str) -> None:
        ref = f"refs/steroids/set-aside/{self.path.name}"
        earlier = find_commit(self.repository.top, ref)
        self.repository.set_ref(ref, self.repository.commit_tree(tree, earlier, "Set aside, and not merged"))

    def _return_to_branch(self) -> None:
        """Makes the branch follow an agent that has gone on on another one."""
        if current_branch(self.path) == self.work.branch or not (head := find_commit(self.path, "HEAD")):
            return
        if (tip := self.repository.tip(self.work.branch)) and not self.repository.contains(head, tip):
            self._set_aside(self.repository.tree_of(tip))
        self.repository.set_ref(self._ref, head)
        self._git("symbolic-ref", "HEAD", self._ref)

    def _leave_out_state(self) -> None:
        """Puts the state files back as the target has them, whatever an agent has edited or committed."""
        if not self.work.target:
            return
        heads = filter(None, (find_commit(self.path, name) for name in ("HEAD", "MERGE_HEAD")))
        base = git_answer(self.path, "merge-base", self.target_tip, *heads) or self.work.base
        ours = [f":(top,literal){self.repository.prefix / name}" for name in self._project.own_files()]
        changed = git_names(self.path, "diff-index", "--cached", "-z", "--name-only", base, "--", *ours)
        if changed:
            self._git(
                "restore",
                "--source",
                base,
                "--staged",
                "--worktree",
                "--",
                *(f":(literal){one}" for one in changed),
            )

    def _included(self) -> list[str]:
        """The main checkout's ignored files that `.worktreeinclude` names, from the top of the repository."""
        top, found = self.repository.top, set()
        for folder in {top, self._project.root}:
            if os.path.isfile(folder / INCLUDE_FILE):
                ignored = ("ls-files", "-z", "--full-name", "--others", "--ignored")
                named = git_names(folder, *ignored, f"--exclude-per-directory={INCLUDE_FILE}")
                found |= set(named) & set(git_names(folder, *ignored, "--exclude-standard"))
        return sorted(
            name for name in found if STATE_FOLDER not in Path(name).parts and not name.endswith("/")
        )

    def _copy_included(self) -> None:
        for name in self._included():
            copy = self.path / name
            if os.path.lexists(copy) or not Path(os.path.realpath(copy)).is_relative_to(
                os.path.realpath(self.path)
            ):
                continue
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.repository.top / name, copy, follow_symlinks=False)
            except OSError as error:
                raise SetUpFailed(
                    f"Cannot copy {name} into the worktree: {error.strerror or error}."
                ) from error

    def _keep_edited_includes(self) -> list[str]:
        """Moves out the ignored files that were copied in and have been edited since, which git never saw."""
        kept, edited = self.path.with_name(f".{self.path.name}.kept"), []
        for name in self._included() if self._set_up.exists() else ():
            copy = self.path / name
            with suppress(OSError):
                is_newer = copy.lstat().st_mtime_ns > self._set_up.stat().st_mtime_ns
                if is_newer and not filecmp.cmp(copy, self.repository.top / name, shallow=False):
                    (kept / name).parent.mkdir(parents=True, exist_ok=True)
                    edited.append(copy.rename(kept / name).name)
        return (
            [f"Ignored files that were edited in the worktree are kept in {kept}: {listed(edited)}."]
            if edited
            else []
        )

    def _submodules_with_work(self) -> list[str]:
        entries = git_names(self.path, "ls-files", "-z", "--stage")
        names = (entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE_MODE))
        return [
            name
            for name in names
            if os.path.lexists(self.path / name / ".git")
            if git_output(self.path / name, "status", "--porcelain")
            or git_output(
                self.path / name, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags"
            )
        ]


def commit_with_hooks(
    project: ProjectReader,
    repository: Repository,
    folder: Path,
    message: str,
    watcher: Watcher,
    only: Sequence[str] = (),
) -> str:
    """Commits what is staged, or only some files, as a person would. Returns a hook's complaint, if any."""
    paths = ["--only", "--", *(f":(top,literal){name}" for name in only)] if only else []
    arguments = ["git", *repository.hooks_setting(folder), "commit", "--quiet", "--message", message, *paths]
    timeout = parse_duration(project.config.get("runners.agentTimeout")).total_seconds()
    reply = run_watched(arguments, folder, timeout, watcher, repository.identity)
    return complaint_of("Committing the work failed: `git commit`", reply) if reply.failure else ""


def commit_message(task: Task) -> str:
    return f"{clean_line(task.title).strip()[:200]}\n\nTask: {clean_line(task.id)}"
