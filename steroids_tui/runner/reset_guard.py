"""Noticing what an agent has undone or hidden with git: the project's state, or work put into a stash."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.model.work import BRANCH_PREFIX
from steroids_tui.project import Project
from steroids_tui.project.last_saved import LastSaved, Rescue
from steroids_tui.runner.errors import WentBackwards
from steroids_tui.runner.log import RunLog
from steroids_tui.services.locks import holds
from steroids_tui.system.git import GitError, TrackedFile, stash_has_files, stashes
from steroids_tui.system.writing import make_folder_for

T = TypeVar("T")

_STASH_NOTE = (
    "Work was left in the git stash, as {}. Bring it back with `git stash pop`, or drop it, before you end."
)
_NOTED_STASH = re.compile(re.escape(_STASH_NOTE).replace(re.escape("{}"), "([0-9a-f]+)"))


class StashedWork(NamedTuple):
    commit: str
    # For the task's history, where the next call reads it. Empty if it stands there already.
    note: str


class StateWatch:
    """Stops a runner once the state has gone back during its run, whichever program noticed that first."""

    def __init__(self, project: Project) -> None:
        """Made before the runner has a record, so that a switch of branch beforehand is no loss."""
        self._project = project
        self._known = self._locked(self._start)

    def check(self) -> None:
        """Raises WentBackwards, which names the backup. The project's lock is held."""
        last_saved = self._project.last_saved()
        last_saved.catch_up()
        if rescues := self._new_rescues(last_saved):
            raise went_backwards(" and ".join(rescues[0].lost))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Names the backup in a failure. Any step can fail from a reset, which is then the cause to give."""
        try:
            yield
        except (WentBackwards, BrokenFile) as error:
            error.suggestion = f"{error.suggestion} {self.advice()}".lstrip()
            raise
        except SteroidsError as error:
            try:
                self._locked(self.check)
            except WentBackwards as loss:
                loss.suggestion = self.advice()
                raise loss from error
            except SteroidsError:
                raise error from None
            raise

    def advice(self) -> str:
        """Rescues the state as it was last saved, and says how to go back to it."""

        def rescue() -> list[Rescue]:
            last_saved = self._project.last_saved()
            last_saved.rescue(whatever_changed=True)
            return [last_saved.still_there(one) for one in self._new_rescues(last_saved)]

        listing = "`steroids-tui backup list` shows the states that you can restore."
        try:
            rescues = self._locked(rescue)
        except SteroidsError as error:
            return f"{error.message} {listing}"
        later = [f"What was changed after that is in backup {one.name}." for one in rescues[1:]]
        return " ".join([rescues[0].advice, *later]) if rescues else listing

    def _start(self) -> list[Rescue]:
        """Takes the first copy. Returns the rescues that are no reason to stop."""
        last_saved = self._project.last_saved()
        known, rescue = last_saved.rescues, last_saved.rescue()
        last_saved.update(for_runner=True)
        # Deleting the settings, or putting old ones back, between two runs is the person's own business.
        return last_saved.rescues if rescue and rescue.lost == ["config.yaml"] else known

    def _new_rescues(self, last_saved: LastSaved) -> list[Rescue]:
        return [one for one in last_saved.rescues if one not in self._known]

    def _locked(self, work: Callable[[], T]) -> T:
        support = self._project.backup_support()
        make_folder_for(self._project.root / support.main_file)  # `git clean` removes it whole.
        return support.exclusively(work)


def went_backwards(what: str) -> WentBackwards:
    return WentBackwards(f"{what} has gone backwards: an agent may have reset the working tree.")


class ResetGuard:
    """Watches one call, from when the task was locked. Each thread passes its own project."""

    def __init__(
        self,
        project: Project,
        runner_id: str,
        task: Task,
        snapshot: Snapshot,
        log: RunLog,
        *,
        in_worktree: bool,
    ) -> None:
        """What git does in a worktree cannot reach the state, so there it watches only the stash."""
        self.task, self.snapshot = task, snapshot
        self._runner_id = runner_id
        self._log = log
        self._root = project.root
        self._history = list(project.history(task))
        self._main_file = project.backup_support().main_file
        self._tracked: TrackedFile | None = None
        self._in_worktree = in_worktree
        # Those that are not this task's work. None if the stash is not watched.
        self._stashes: dict[str, str] | None = None
        with self._git_failure_logged():
            if not in_worktree:
                self._stashes = stashes(project.root)
                self._tracked = TrackedFile(project.root, self._main_file)
            # A reviewer has only committed work there, so what it stashes is its own.
            elif task.status != project.workflow.review:
                # Unless it may be a reviewer's, an older stash counts too: a killed runner has not noted it.
                was_reviewed = any(call.role == Role.REVIEWER for call in task.calls)
                self._stashes = stashes(project.root) if was_reviewed and task.calls[-1].outcome else {}

    @property
    def is_state_tracked(self) -> bool:
        return self._tracked is not None and self._tracked.is_tracked

    def is_held(self, now: Snapshot) -> bool:
        task = now.tasks.get(self.task.id)
        return task is not None and holds(self._runner_id, task)

    def was_moved(self, project: Project, now: Snapshot) -> bool:
        """Whether anybody has moved, judged or disputed the task, which must still be there."""
        before, task = self.task, now.tasks[self.task.id]
        statuses = {task.status, *(entry.status for entry in project.history(task)[before.version :])}
        has_verdict = task.awaits_merge or task.reviewed_by != before.reviewed_by
        return task.disputed or has_verdict or statuses != {before.status}

    def what_went_backwards(self, project: Project, now: Snapshot) -> str:
        """What has gone backwards, if anything has."""
        own = now.tasks.get(self.task.id)
        if own and list(project.history(own)[: len(self._history)]) != self._history:
            return f"The history of {quoted(own.title)}"
        for before in self.snapshot.tasks.values():
            if (after := now.tasks.get(before.id)) and after.version < before.version:
                return f"The history of {quoted(before.title)}"
        # No history shows it if only new tasks, edits and locks were lost.
        with self._git_failure_logged():
            if self._tracked and not self.is_held(now) and self._tracked.was_put_back():
                return self._main_file
        return ""

    def has_new_stash(self) -> bool:
        """Whether something has been stashed in the project's folder during the call, and not yet popped."""
        with self._git_failure_logged():
            if self._stashes is not None and not self._in_worktree:
                return not set(stashes(self._root)) <= set(self._stashes)
        return False

    def stashed_work(self, state_files: Sequence[str], branch: str) -> StashedWork | None:
        """A stash with work that this call or an earlier one has left.

        All worktrees share the stash. `branch` is the task's own, or empty in the shared folder.
        """
        noted = {commit for entry in self._history for commit in _NOTED_STASH.findall(entry.notes)}
        with self._git_failure_logged():
            for commit, made_on in stashes(self._root).items() if self._stashes is not None else ():
                if made_on != branch if branch else made_on.startswith(BRANCH_PREFIX):
                    continue
                if commit[:12] in noted:
                    return StashedWork(commit[:12], "")
                if commit not in (self._stashes or ()) and stash_has_files(self._root, commit, state_files):
                    return StashedWork(commit[:12], _STASH_NOTE.format(commit[:12]))
        return None

    @contextmanager
    def _git_failure_logged(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            self._log.warn(f"A reset of {self._main_file} may go unnoticed. {error.message}")
