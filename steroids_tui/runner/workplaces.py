"""Where a task's agents work: in the project's own folder, or in a worktree of the task's own."""

import os
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.diffs import id_search_text, names_task
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import file_list
from steroids_tui.model.times import LONG_AGO
from steroids_tui.model.work import TaskWork
from steroids_tui.project import Project
from steroids_tui.project.branches import commit_message, commit_with_hooks
from steroids_tui.project.checks import CheckRun, Checks, Watcher
from steroids_tui.project.worktrees import Worktree
from steroids_tui.runner.log import RunLog
from steroids_tui.system.git import (
    GitError,
    TreeState,
    filters_off,
    find_commit,
    git_names,
    git_output,
    git_write,
    tree_state,
    whole_repository,
)
from steroids_tui.system.repository import Repository, status_of

_CANNOT_TELL = (
    "Another runner has worked in the same folder meanwhile, so which edits are this task's is not known. "
    "Set runners.isolation to worktree."
)


class HandIn(NamedTuple):
    """What a coder's call has left."""

    # None where that cannot be told.
    has_work: bool | None
    # Why it cannot go to review as it is.
    complaint: str = ""
    # For the person and the reviewer.
    warning: str = ""


class Workplace(ABC):
    """One task's place, for one call and what goes with it."""

    folder: Path
    # The task's branch as it should be recorded now, if it has one.
    work: TaskWork | None = None

    @property
    def own_work(self) -> TaskWork | None:
        """The task's branch, if that is where the work is done."""
        return self.work if self.work and self.work.is_unmerged else None

    @abstractmethod
    def before_coding(self) -> list[str]:
        """Readies it for the coder. Returns what the coder must be told."""

    @abstractmethod
    def red_before_any_work(self) -> CheckRun | None:
        """The checks' failure on what a task that is not begun starts from."""

    @abstractmethod
    def hand_in(self, *, succeeded: bool) -> HandIn:
        """Takes what the coder has left, and commits it where that is the runner's to do."""

    @abstractmethod
    def before_review(self) -> bool:
        """Readies it for the reviewer. False if the work is no longer what the checks have seen."""

    @abstractmethod
    def check(self) -> CheckRun: ...

    def lent(self) -> AbstractContextManager[None]:
        """For a reviewer's call: nothing that is changed meanwhile gets merged."""
        return nullcontext()


class OwnWorktree(Workplace):
    def __init__(self, worktree: Worktree, task: Task, checks: Checks) -> None:
        self.folder, self.work = worktree.folder, worktree.work
        self._worktree, self._checks, self._message = worktree, checks, commit_message(task)
        self._repository, self._has_had_calls = worktree.repository, bool(task.calls)
        worktree.make_ready(checks)

    def before_coding(self) -> list[str]:
        worktree, work = self._worktree, self._worktree.work
        told = [
            f"You are in this task's own git worktree, on the branch {work.branch}. Stay there.",
            "The runner commits all that you leave, runs the checks, and merges what is approved.",
        ]
        if made := worktree.extras.made:
            told.append(
                f"The set-up has made these, and nothing in them is committed: {file_list(made, 50)}."
            )
        if work.failed_merges and (conflicts := worktree.bring_in_target(self._message)):
            files = file_list(conflicts, 50)
            told.append(f"A merge of {work.target} is under way. Resolve its conflicts in: {files}.")
        if work.failed_merges and os.path.exists(worktree.path / ".gitmodules"):
            told.append("Run `git submodule update` first, or your commit may move a submodule back.")
        self._before = self._contents() if self._has_had_calls else None
        return told

    def red_before_any_work(self) -> CheckRun | None:
        worktree = self._worktree
        if worktree.work.head or not (tip := worktree.start_from_target()):
            return None
        if self._checks.is_known_green(self._repository.tree_of(tip)):
            return None
        return run if (run := self.check()).complaint else None

    def hand_in(self, *, succeeded: bool) -> HandIn:
        worktree, earlier = self._worktree, self._worktree.work
        if not worktree.exists:
            return HandIn(False)
        if not succeeded and self._before:
            return HandIn(self._contents() != self._before)
        if not succeeded:
            return HandIn(worktree.has_changes or bool(git_output(worktree.path, "status", "--porcelain")))
        if complaint := worktree.commit_all(self._message, with_hooks=True):
            return HandIn(True, complaint)
        work, tree_of = self._as_it_stands(), self._repository.tree_of
        # Resolving a conflict in the task's favour changes no file, but takes the target in.
        has_same_base = (
            earlier.head and earlier.base == work.base and find_commit(worktree.path, earlier.head)
        )
        if tree_of(work.head) in map(tree_of, (work.base, earlier.head if has_same_base else work.base)):
            return HandIn(False)
        self.work = work
        files = worktree.unresolved_files(work.head) if earlier.failed_merges else []
        return HandIn(True, f"Conflict markers are left in {file_list(files)}." if files else "")

    def before_review(self) -> bool:
        self._worktree.commit_all(self._message)
        self.work = self._as_it_stands()
        return self.work.head == self._worktree.work.head

    def check(self) -> CheckRun:
        if not self._checks:
            return CheckRun()
        with self.lent():
            return self._checks.run(self.folder, self._repository.tree_of(self._worktree.tip))

    def lent(self) -> AbstractContextManager[None]:
        return self._worktree.borrowed()

    def _contents(self) -> tuple[object, ...]:
        """What tells the work of one call from that of earlier ones."""
        status = status_of(self._worktree.path)
        state = None if status.is_clean else tree_state(self._worktree.path, ())
        return status, state and (state.staged, state.dirty)

    def _as_it_stands(self) -> TaskWork:
        head = self._worktree.tip
        return self._worktree.work._replace(head=head, base=self._worktree.base_of(head))


class SharedFolder(Workplace):
    """The project's own folder. One is made for a whole run, and given each task in turn."""

    def __init__(self, project: Project, runner_id: str, log: RunLog) -> None:
        self.folder = project.root
        self._project, self._runner_id, self._log = project, runner_id, log
        self._green: TreeState | None = None
        # By task: the files that its calls have changed and that are not committed yet.
        self._own_files: dict[str, set[str]] = {}

    def for_task(self, task: Task, checks: Checks, watcher: Watcher, *, commits: bool) -> "SharedFolder":
        """`commits` says that the coder is not able to."""
        self._task, self._checks, self._watcher, self._commits = task, checks, watcher, commits
        self.work = task.work
        return self

    def before_coding(self) -> list[str]:
        self._started, self._before = self._project.clock(), self._state()
        self._unclean = self._unclean_files() if self._commits and self._before else set()
        if self._commits and self._before:
            return ["The runner commits the files that you change, so you need not."]
        return [f"Commit your work, and end each commit message with the line `Task: {self._task.id}`."]

    def red_before_any_work(self) -> CheckRun | None:
        if not self._checks or (self._green is not None and self._green == self._state()):
            return None
        return run if (run := self.check()).complaint else None

    def hand_in(self, *, succeeded: bool) -> HandIn:
        before, after = self._before, self._state()
        if before is None or after is None:
            return HandIn(None)
        try:
            if self._had_company():
                return self._among_others(before, after)
            own = self._own_files.setdefault(self._task.id, set())
            own |= self._unclean_files() - self._unclean if self._commits else set()
            return HandIn(before != after or bool(own), self._commit(own) if succeeded else "")
        except GitError as error:
            return HandIn(before != after, warning=f"Its work may not be committed. {error.message}")

    def before_review(self) -> bool:
        return True

    def check(self) -> CheckRun:
        run = self._checks.run(self.folder)
        self._green = self._state() if run.results and not run.complaint else None
        return run

    def _state(self) -> TreeState | None:
        try:
            return tree_state(self.folder, self._project.own_files())
        except GitError as error:
            # The reviewer still judges the work, so this is no reason to throw a call away.
            self._log.warn(f"Whether the coder changes anything is not known. {error.message}")
            return None

    def _had_company(self) -> bool:
        """Whether another runner of the project has been there during the call."""
        return any(
            not runner.is_gone
            if runner.reported.is_working
            else (runner.completed_at or LONG_AGO) > self._started
            for runner in self._project.own_runners()
            if runner.id != self._runner_id and runner.reported is not RunnerState.IDLE
        )

    def _among_others(self, before: TreeState, after: TreeState) -> HandIn:
        """A commit that names a task is that task's. Any other change could be anybody's."""
        tasks, is_unclear = self._project.load().tasks, before.inner != after.inner
        for commit in set(after.commits) - set(before.commits):
            message = git_output(self.folder, "log", "-1", "--format=%B", commit, "--")
            if names_task(message, self._task.id):
                return HandIn(True, warning=_CANNOT_TELL)
            is_unclear |= not any(names_task(message, key) for key in tasks if id_search_text(key) in message)
        is_unclear |= not after.dirty.items() <= before.dirty.items()
        is_unclear |= before.staged != after.staged and bool(self._staged_files())
        return HandIn(None, warning=_CANNOT_TELL) if is_unclear else HandIn(False)

    def _staged_files(self) -> set[str]:
        return {entry[3:] for entry in self._status() if entry[0] not in " ?"}

    def _unclean_files(self) -> set[str]:
        return {entry[3:] for entry in self._status() if not entry.endswith("/")}

    def _status(self) -> list[str]:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        paths = whole_repository(self._project.own_files())
        return git_names(self.folder, "status", *options, *paths, settings=filters_off(self.folder))

    def _commit(self, own: set[str]) -> str:
        """Commits these files alone, whatever else the person has staged."""
        own &= self._unclean_files() if own else set()
        if not own:
            return ""
        repository, files = Repository(self.folder), sorted(own)
        new = [f":(literal){name}" for name in files if os.path.lexists(repository.top / name)]
        if new:
            git_write(repository.top, "add", "--intent-to-add", "--", *new)
        message = commit_message(self._task)
        if not (
            complaint := commit_with_hooks(
                self._project, repository, repository.top, message, self._watcher, files
            )
        ):
            own.clear()
        return complaint
