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
from steroids_tui.model.text import clean_line, counted, file_list, quoted
from steroids_tui.model.work import APPROVED_NOT_MERGED, WorkState
from steroids_tui.project import Project
from steroids_tui.project.branches import commit_message, commit_subject, repository_of, task_trailer
from steroids_tui.project.checks import UNWATCHED, CheckRun, Checks, Stopped, Watcher
from steroids_tui.project.hooks.jobs import Job
from steroids_tui.project.hooks.registry import run_now
from steroids_tui.project.worktrees import Worktree, repository_lock
from steroids_tui.system.git import find_commit

# How often the target may move under the checks before a person is told.
_MOST_ATTEMPTS = 10


class NotMerged(SteroidsError):
    code = "NOT_MERGED"


class _NothingToMerge(NotMerged):
    """The target has all of it already."""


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


def merge_task(project: Project, task_id: str, watcher: Watcher = UNWATCHED) -> MergeResult:
    """Merges an approved task, or records why it cannot be. Raises Stopped or Busy if it is told to end."""
    with _hooks_deferred(project) as (project, warnings):
        snapshot = project.load()
        result = MergeResult(Plan((), (), snapshot))
        if (task := _queued(snapshot, task_id)) and task.work:
            try:
                worktree = Worktree(project, task.work, watcher)
                watcher.say("Waiting for its turn to be merged")
                with worktree.held():
                    with repository_lock(worktree.repository, "merge", watcher):
                        task = _queued(snapshot := project.load(), task_id)
                        if not (task and task.work and task.work.branch == worktree.work.branch):
                            return MergeResult(Plan((), (), snapshot))
                        worktree.work = task.work
                        result = _Merge(project, task, worktree, watcher).run()
                    warnings += _clean_up(worktree, result.plan.snapshot.tasks[task_id])
            except (Stopped, Busy):
                raise
            except (Conflict, NotFound) as error:
                return MergeResult(Plan((), (), project.load()), error.message)
            except SteroidsError as error:
                assert task
                result = _block(project, task, error.explanation)
    return result._replace(plan=result.plan.with_notices(warnings))


def merged_unrecorded(worktree: Worktree, task: Task) -> str | None:
    """The commit that has merged what was handed in, if a process was killed before it could say so."""
    repository, work = worktree.repository, worktree.work
    tip, head = (
        repository.tip(work.target),
        find_commit(repository.top, work.head or f"refs/heads/{work.branch}"),
    )
    return repository.squashed_as(work.base, head, tip, task_trailer(task)) if head and tip else None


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
    merged = {one.work.merged_as: one for one in snapshot.tasks.values() if one.work and one.is_merged}
    touching = repository.commits_that_change(files, commit, tip)
    return [merged[one] for one in reversed(touching) if one in merged]


def revert_task(project: Project, task: Task, watcher: Watcher = UNWATCHED, *, force: bool = False) -> Plan:
    """Takes a merged task out with a new commit, and reopens it. Raises NotMerged, with nothing changed."""
    snapshot = project.load()
    project.rehearse(snapshot, [RevertWork(task.id, task.revision)], force=force).whole()
    later_tasks(project, snapshot, task)
    assert task.work
    worktree, commit = Worktree(project, task.work, watcher), task.work.merged_as
    repository = worktree.repository
    # On top of the task's commit, this has the tree from before it. Merging it is the revert.
    undoing = repository.commit_tree(repository.tree_of(f"{commit}^"), [commit], "Revert")
    mark = f"This reverts commit {commit}"
    message = f'Revert "{commit_subject(task)}"\n\n{mark}.'

    def record(landed: str, run: CheckRun) -> Change:
        return RevertWork(task.id, task.revision, landed)

    watcher.say("Waiting for its turn to be reverted")
    with _hooks_deferred(project) as (project, warnings), worktree.held():
        try:
            with repository_lock(repository, "merge", watcher):
                if worktree.exists:
                    worktree.commit_all(commit_message(task))
                plan = _Landing(project, worktree, watcher, force=force).land(undoing, message, mark, record)
        except _NeedsCoder as error:
            output = f"\n{error.run.complaint}" if error.run else ""
            raise NotMerged(f"{quoted(task.title)} was not reverted. {error.message}{output}") from error
        except _NothingToMerge as error:
            raise NotMerged(
                f"{quoted(task.title)} was not reverted. {error.message}",
                "Its code is out already; `steroids-tui tasks reject` reopens it.",
            ) from error
        finally:
            warnings += _clean_up(worktree, task)
    return plan.with_notices(warnings)


class _Merge:
    """One task's turn in the queue."""

    def __init__(self, project: Project, task: Task, worktree: Worktree, watcher: Watcher) -> None:
        self._project, self._task, self._watcher = project, task, watcher
        self._worktree, self._work = worktree, worktree.work

    def run(self) -> MergeResult:
        project, task, worktree = self._project, self._task, self._worktree
        if worktree.exists:
            worktree.commit_all(commit_message(task))
        elif not worktree.repository.tip(self._work.branch):
            worktree.make_ready(Checks(project, self._watcher))
        tip = worktree.tip
        if self._work.head not in ("", tip) and not merged_unrecorded(worktree, task):
            cause = "Its branch has changed since it was handed in, so it needs another review."
            work = self._work.reopened()._replace(head=tip)
            return MergeResult(_record(project, RecordMerge(task.id, task.revision, work, cause, ())), cause)
        self._work = work = self._work._replace(head=self._work.head or tip)
        try:
            if work.failed_merges and (files := worktree.unresolved_files(work.head)):
                raise _NeedsCoder(f"It has conflict markers in {file_list(files)}.")
            landing = _Landing(project, worktree, self._watcher, task.id)
            return MergeResult(
                landing.land(work.head, commit_message(task), task_trailer(task), self._merged)
            )
        except _NeedsCoder as error:
            return self._send_back(error)

    def _merged(self, commit: str, run: CheckRun) -> Change:
        work = self._work._replace(state=WorkState.MERGED, merged_as=commit, reason="")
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
    """Puts one commit on the target. The merge lock is held."""

    def __init__(
        self,
        project: Project,
        worktree: Worktree,
        watcher: Watcher,
        task_id: str = "",
        *,
        force: bool = False,
    ) -> None:
        """The checks' output is kept for the task, if one is named."""
        self._task_id = task_id
        self._project, self._worktree, self._watcher, self._force = project, worktree, watcher, force
        self._repository, self._target = worktree.repository, worktree.work.target

    def land(self, head: str, message: str, mark: str, record: Callable[[str, CheckRun], Change]) -> Plan:
        """Merges `head` as one commit, and records that. `mark`, in the message, identifies it."""
        repository, target = self._repository, clean_line(self._target)
        checks = Checks(self._project, self._watcher, self._task_id)
        for _ in range(_MOST_ATTEMPTS):
            old = self._worktree.target_tip
            # Asked each time round, since the git of a killed process may still be moving the target.
            if commit := repository.squashed_as(self._worktree.work.base, head, old, mark):
                return _record(self._project, record(commit, CheckRun()), force=self._force)
            # This refuses a target in mid-rebase before the checks take their time.
            repository.holder_of(self._target)
            self._watcher.say(f"Combining it with {target}")
            tree, conflicts = repository.combine(old, head)
            if conflicts:
                raise _NeedsCoder(f"It conflicts with {target} in {file_list(conflicts)}.")
            if tree == repository.tree_of(old):
                raise _NothingToMerge(
                    f"It would change nothing in {target}.",
                    "Reject it; or discard its work, and then set its status to complete it without code.",
                )
            commit = repository.commit_tree(tree, [old], message, may_sign=True)
            run = self._checked(checks, commit, old)
            if (plan := self._move_target(old, commit, record(commit, run))).steps:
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
            and (own := self._run(checks, old, keeps_output=False)).complaint
        ):
            raise NotMerged(
                f"{target} fails the check {own.failed_names} even without this work.", "Mend that."
            )
        raise _NeedsCoder(f"Together with {target}, it fails the check {run.failed_names}.", run)

    def _run(self, checks: Checks, commit: str, *, keeps_output: bool = True) -> CheckRun:
        with self._worktree.borrowed(commit):
            return checks.run(
                self._worktree.folder, self._repository.tree_of(commit), keeps_output=keeps_output
            )

    def _move_target(self, old: str, commit: str, change: Change) -> Plan:
        """Fast-forwards under the project's lock, so that nobody can reject the task half way.

        The plan has no step if the target is no longer at `old`.
        """
        has_moved = False

        def choose(snapshot: Snapshot) -> list[Change]:
            nonlocal has_moved
            self._project.rehearse(snapshot, [change], force=self._force).whole()
            if isinstance(change, RecordMerge) and not _queued(snapshot, change.task_id):
                raise Conflict("It has been disputed meanwhile.")
            has_moved = has_moved or self._repository.fast_forward(self._target, old, commit)
            return [change] if has_moved else []

        self._watcher.say(f"Moving {clean_line(self._target)}")
        return self._project.apply(choose, force=self._force)


def _queued(snapshot: Snapshot, task_id: str) -> Task | None:
    task = snapshot.tasks.get(task_id)
    return task if task and task.is_queued else None


def _record(project: Project, change: Change, *, force: bool = False) -> Plan:
    return project.apply(lambda _: [change], force=force)


def _block(project: Project, task: Task, reason: str) -> MergeResult:
    assert task.work
    work = task.work._replace(state=WorkState.BLOCKED, reason=reason)
    change = RecordMerge(task.id, task.revision, work, f"Not merged. {reason}")
    return MergeResult(project.apply(lambda _: [change], partly=True), reason)


def _clean_up(worktree: Worktree, task: Task) -> list[str]:
    """Removes a merged task's worktree. The merge is done by now, so a failure is only a warning."""
    if task.work is None or task.work.state is not WorkState.MERGED:
        return []
    worktree.work = task.work
    try:
        return worktree.remove()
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
