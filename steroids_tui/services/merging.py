"""The merge queue: approved work, and reverts, reach their target one at a time and with the checks green.

The commit is made and checked in a worktree of ours. The target only ever moves by a fast-forward to it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

from steroids_tui.model.changes import Change, RecordMerge, RevertWork
from steroids_tui.model.errors import Busy, Conflict, NotFound, SteroidsError, WrongState
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.model.work import APPROVED_NOT_MERGED, BRANCH_PREFIX, TaskWork, WorkState
from steroids_tui.project import Project
from steroids_tui.project.checks import CheckRun, Checks, Stopped, Watcher
from steroids_tui.project.hooks.jobs import Job
from steroids_tui.project.hooks.registry import run_now
from steroids_tui.project.worktrees import (
    Worktree,
    commit_message,
    free_branch,
    repository_lock,
    repository_of,
)
from steroids_tui.system.git import find_commit, git_output
from steroids_tui.system.repository import listed

# How often the target may move under the checks before a person is told.
_MOST_ATTEMPTS = 10


class NotMerged(SteroidsError):
    code = "NOT_MERGED"


class _NeedsCoder(SteroidsError):
    """The work does not go together with the target."""

    def __init__(self, summary: str, run: CheckRun | None = None) -> None:
        super().__init__(summary)
        self.run = run


class MergeResult(NamedTuple):
    # What was recorded. It has no step if the task was no longer waiting.
    plan: Plan
    # Why it is not merged.
    problem: str = ""


def merge_task(project: Project, task_id: str, watcher: Watcher | None = None) -> MergeResult:
    """Merges an approved task, or records why it cannot be. Raises Stopped or Busy if it is told to end."""
    watcher = watcher or Watcher()
    with _hooks_deferred(project) as (project, warnings):
        snapshot = project.load()
        result = MergeResult(Plan((), (), snapshot))
        if (task := _queued(snapshot, task_id)) and task.work:
            try:
                worktree = Worktree(project, task.work, watcher)
                watcher.say("Waiting for its turn to be merged")
                with worktree.held(), repository_lock(worktree.repository, "merge", watcher):
                    if not (task := _queued(snapshot := project.load(), task_id)):
                        return MergeResult(Plan((), (), snapshot))
                    result = _Merge(project, task, watcher).run()
                    warnings += _clean_up(project, result.plan.snapshot.tasks[task_id], watcher)
            except (Stopped, Busy):
                raise
            except (Conflict, NotFound) as error:
                return MergeResult(Plan((), (), project.load()), error.message)
            except SteroidsError as error:
                assert task
                result = _block(project, task, error.explanation)
    return result._replace(plan=result.plan.with_notices(warnings))


def later_tasks(project: Project, snapshot: Snapshot, task: Task) -> list[Task]:
    """The merged tasks that came after this one and changed some of the same files."""
    assert task.work
    repository, commit = repository_of(project), task.work.merged_as
    tip = repository.tip(task.work.target)
    if not (tip and find_commit(repository.top, commit) and repository.contains(tip, commit)):
        raise WrongState(
            f"{quoted(task.work.target)} does not have {commit[:7]}, the commit of {quoted(task.title)}.",
            "If its history was rewritten, use `git revert`.",
        )
    files = set(repository.changed_files(f"{commit}^", commit))
    since = set(git_output(repository.top, "rev-list", f"{commit}..{tip}", "--").split())
    return [
        other
        for other in snapshot.tasks.values()
        if other.work and other.work.state is WorkState.MERGED and other.work.merged_as in since
        if files.intersection(repository.changed_files(f"{other.work.merged_as}^", other.work.merged_as))
    ]


def revert_task(project: Project, task: Task, watcher: Watcher | None = None, *, force: bool = False) -> Plan:
    """Takes a merged task out with a new commit, and reopens it. Raises NotMerged, with nothing changed."""
    watcher, snapshot = watcher or Watcher(), project.load()
    project.rehearse(snapshot, [RevertWork(task.id, task.revision)], force=force).whole()
    later_tasks(project, snapshot, task)
    assert task.work
    repository, commit = repository_of(project), task.work.merged_as
    # On top of the task's commit, this has the tree from before it. Merging it is the revert.
    undoing = repository.commit_tree(repository.tree_of(f"{commit}^"), commit, "Revert")
    branch = free_branch(project, repository, f"{BRANCH_PREFIX}revert-{commit[:7]}")
    worktree = Worktree(project, TaskWork(branch, task.work.target, commit, undoing), watcher)
    message = f'Revert "{commit_message(task).partition(chr(10))[0]}"\n\nThis reverts commit {commit}.'

    def record(landed: str, run: CheckRun) -> Change:
        return RevertWork(task.id, task.revision, landed)

    watcher.say("Waiting for its turn to be reverted")
    with _hooks_deferred(project) as (project, warnings), worktree.held():
        try:
            with repository_lock(repository, "merge", watcher):
                landing = _Landing(project, worktree, watcher, f"revert-{commit}", force=force)
                plan = landing.recover(record) or landing.land(undoing, message, record)
        except _NeedsCoder as error:
            output = f"\n{error.run.complaint}" if error.run else ""
            raise NotMerged(f"{quoted(task.title)} was not reverted. {error.message}{output}") from error
        finally:
            warnings += worktree.remove(merged_head=undoing)
    return plan.with_notices(warnings)


class _Merge:
    """One task's turn in the queue."""

    def __init__(self, project: Project, task: Task, watcher: Watcher) -> None:
        assert task.work
        self._project, self._task, self._work, self._watcher = project, task, task.work, watcher
        self._worktree = Worktree(project, task.work, watcher)

    def run(self) -> MergeResult:
        project, task, worktree = self._project, self._task, self._worktree
        if not worktree.repository.tip(self._work.branch):
            worktree.make_ready(Checks(project, self._watcher))
        if worktree.exists:
            worktree.commit_all(commit_message(task))
        tip = worktree.tip
        landing = _Landing(project, worktree, self._watcher, f"{worktree.path.name}-{self._work.head or tip}")
        if plan := landing.recover(self._merged):
            return MergeResult(plan)
        if self._work.head not in ("", tip):
            cause = "Its branch has changed since it was handed in, so it needs another review."
            work = self._work.reopened()._replace(head=tip)
            return MergeResult(_record(project, RecordMerge(task.id, task.revision, work, cause, ())), cause)
        self._work = self._work._replace(head=tip)
        try:
            if self._work.failed_merges and (files := worktree.unresolved_files()):
                raise _NeedsCoder(f"It has conflict markers in {listed(files)}.")
            return MergeResult(landing.land(tip, commit_message(task), self._merged))
        except _NeedsCoder as error:
            return self._send_back(error)

    def _merged(self, commit: str, run: CheckRun) -> Change:
        head = self._work.head or self._worktree.tip
        work = self._work._replace(state=WorkState.MERGED, merged_as=commit, reason="", head=head)
        history = self._project.history(self._task)
        approvals = (one.notes for one in reversed(history) if one.notes.startswith(APPROVED_NOT_MERGED))
        notes = next(approvals, "").removeprefix(APPROVED_NOT_MERGED).strip()
        notes = f"{notes}\nMerged into {work.target} as {commit[:7]}.".strip()
        return RecordMerge(self._task.id, self._task.revision, work, notes, run.results or None)

    def _send_back(self, error: _NeedsCoder) -> MergeResult:
        task, failures = self._task, self._work.failed_merges + 1
        work, checks = self._work._replace(failed_merges=failures), error.run.results if error.run else None
        notes = f"{error.message}\n\n{error.run.complaint}" if error.run else error.message
        if failures >= self._project.config.get("runners.maxRejections"):
            reason = (
                f"{error.message} It has failed to merge {counted(failures, 'time')}. Reject or discard it."
            )
            work = work._replace(state=WorkState.BLOCKED, reason=reason)
            change = RecordMerge(task.id, task.revision, work, f"Not merged. {notes}", checks)
            return MergeResult(_record(self._project, change), reason)
        change = RecordMerge(
            task.id, task.revision, work.reopened(), f"Not merged. {notes}", checks, needs_coder=True
        )
        return MergeResult(_record(self._project, change), f"{error.message} It has gone back to the coder.")


class _Landing:
    """Puts one commit on the target. The merge lock is held.

    A ref names the commit before the target moves, so that a process which is killed just then is not
    followed by a second commit.
    """

    def __init__(
        self, project: Project, worktree: Worktree, watcher: Watcher, key: str, *, force: bool = False
    ) -> None:
        self._project, self._worktree, self._watcher, self._force = project, worktree, watcher, force
        self._repository, self._target = worktree.repository, worktree.work.target
        self._ref = f"refs/steroids/merging/{key}"

    def recover(self, record: Callable[[str, CheckRun], Change]) -> Plan | None:
        """Records a commit that is on the target already."""
        commit = find_commit(self._repository.top, self._ref)
        if not (commit and self._repository.contains(self._worktree.target_tip, commit)):
            return None
        plan = self._project.apply(lambda _: [record(commit, CheckRun())], force=self._force)
        self._repository.delete_ref(self._ref, commit)
        return plan

    def land(self, head: str, message: str, record: Callable[[str, CheckRun], Change]) -> Plan:
        repository, worktree, target = self._repository, self._worktree, clean_line(self._target)
        checks = Checks(self._project, self._watcher)
        for _ in range(_MOST_ATTEMPTS):
            repository.holder_of(
                self._target
            )  # Refuses a target in mid-rebase before the checks take their time.
            old = worktree.target_tip
            self._watcher.say(f"Combining it with {target}")
            tree, conflicts = repository.combine(old, head)
            if conflicts:
                raise _NeedsCoder(f"It conflicts with {target} in {listed(conflicts)}.")
            if tree == repository.tree_of(old):
                raise NotMerged(f"It would change nothing in {target}.", "Reject it, or discard its work.")
            commit = repository.commit_tree(tree, old, message, may_sign=True)
            run = self._checked(checks, commit, old)
            if plan := self._move_target(old, commit, record(commit, run)):
                return plan
        raise NotMerged(f"{target} has moved {_MOST_ATTEMPTS} times while the checks ran.")

    def _checked(self, checks: Checks, commit: str, old: str) -> CheckRun:
        if not checks:
            return CheckRun()
        self._worktree.make_ready(checks)
        run, target = self._run(checks, commit), clean_line(self._target)
        if not run.complaint:
            return run
        if (
            not checks.is_known_green(self._repository.tree_of(old))
            and (own := self._run(checks, old)).complaint
        ):
            raise NotMerged(
                f"{target} fails the check {own.failed_names} even without this work.", "Mend that."
            )
        raise _NeedsCoder(f"Together with {target}, it fails the check {run.failed_names}.", run)

    def _run(self, checks: Checks, commit: str) -> CheckRun:
        with self._worktree.borrowed(commit):
            return checks.run(self._worktree.folder, self._repository.tree_of(commit))

    def _move_target(self, old: str, commit: str, change: Change) -> Plan | None:
        """Fast-forwards under the project's lock, so that nobody can reject the task half way."""
        repository, project = self._repository, self._project

        def choose(snapshot: Snapshot) -> list[Change]:
            project.rehearse(snapshot, [change], force=self._force).whole()
            if isinstance(change, RecordMerge) and not _queued(snapshot, change.task_id):
                raise Conflict("It has been disputed meanwhile.")
            is_there = repository.contains(self._worktree.target_tip, commit)
            return [change] if is_there or repository.fast_forward(self._target, old, commit) else []

        self._watcher.say(f"Moving {clean_line(self._target)}")
        repository.set_ref(self._ref, commit)
        plan = None
        try:
            plan = project.apply(choose, force=self._force)
        finally:
            if plan or not repository.contains(self._worktree.target_tip, commit):
                repository.delete_ref(self._ref, commit)
        return plan if plan.steps else None


def _queued(snapshot: Snapshot, task_id: str) -> Task | None:
    task = snapshot.tasks.get(task_id)
    return (
        task if task and task.awaits_merge and task.work and task.work.state is WorkState.APPROVED else None
    )


def _record(project: Project, change: Change) -> Plan:
    return project.apply(lambda _: [change])


def _block(project: Project, task: Task, reason: str) -> MergeResult:
    assert task.work
    work = task.work._replace(state=WorkState.BLOCKED, reason=reason)
    change = RecordMerge(task.id, task.revision, work, f"Not merged. {reason}")
    return MergeResult(project.apply(lambda _: [change], partly=True), reason)


def _clean_up(project: Project, task: Task, watcher: Watcher) -> list[str]:
    """Removes a merged task's worktree. The merge is done by now, so a failure is only a warning."""
    if task.work is None or task.work.state is not WorkState.MERGED:
        return []
    try:
        return Worktree(project, task.work, watcher).remove(merged_head=task.work.head)
    except SteroidsError as error:
        return [f"Its worktree is left for `steroids-tui worktrees clean`. {error.message}"]


@contextmanager
def _hooks_deferred(project: Project) -> Iterator[tuple[Project, list[str]]]:
    """Runs hooks once the queue is free again, since one may approve another task. Gathers their failures."""
    jobs: list[Job] = []
    warnings: list[str] = []
    deferring = copy(project)
    deferring.dispatch_hooks = project.dispatch_hooks or jobs.extend
    try:
        yield deferring, warnings
    finally:
        warnings += [result.message for result in run_now(jobs) if not result.ok] if jobs else []
