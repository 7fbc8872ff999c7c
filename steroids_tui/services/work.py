"""Merging, discarding and reverting a task's work when a person asks, and the worktrees that are on disk."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.changes import DiscardWork, RetryMerge, RevertWork
from steroids_tui.model.errors import Busy, SteroidsError, WrongState
from steroids_tui.model.lookup import find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import only_the_dead_hold, refuse_agent
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import listed, quoted
from steroids_tui.model.work import BRANCH_PREFIX, TaskWork, WorkState, worktree_name
from steroids_tui.project import Project
from steroids_tui.project.branches import repository_of
from steroids_tui.project.checks import Watcher
from steroids_tui.project.worktrees import Worktree
from steroids_tui.services.changes import Operation
from steroids_tui.services.merging import later_tasks, merged_unrecorded, revert_task
from steroids_tui.services.tasks import TaskResult, change_task
from steroids_tui.system.git import is_repository
from steroids_tui.system.home import worktrees_folder


class WorktreeEntry(NamedTuple):
    branch: str
    # None for a branch whose folder is gone.
    path: Path | None
    # None if no task has this branch any more.
    task: Task | None
    # How many commits of the target unmerged work lacks. None where there is nothing to compare.
    behind: int | None = None

    @property
    def state(self) -> str:
        return self.task.work.state.value if self.task and self.task.work else "orphaned"

    @property
    def is_needed(self) -> bool:
        return self.task is not None and self.task.has_unmerged_work


class Cleaned(NamedTuple):
    removed: list[WorktreeEntry]
    warnings: list[str]


def merge(operation: Operation, name: str) -> TaskResult:
    """Tries again to merge an approved task. Raises NotMerged if it stays unmerged."""
    project = operation.project
    operation.on_snapshot(snapshot := project.load())
    task = find_task(snapshot, name)
    if task.lock and only_the_dead_hold([task], snapshot, project.runner_statuses(), project.clock()):
        operation = replace(operation, force=True)
    return change_task(operation, task.id, RetryMerge)


def discard(operation: Operation, name: str) -> TaskResult:
    """Drops a task's unmerged work, and makes it pending. Git keeps the commits under a ref."""
    plan, task = change_task(operation, name, DiscardWork, is_destructive=True)
    if not operation.dry_run:
        operation.on_plan(plan := plan.with_notices(remove_discarded(operation.project, task)))
    return TaskResult(plan, task)


def remove_discarded(project: Project, task: Task) -> list[str]:
    """Removes the worktree of work that was just discarded, once its agent has ended. Returns warnings."""
    assert task.work
    try:
        worktree = Worktree(project, task.work)
        with worktree.held():
            commit, warnings = merged_unrecorded(worktree, task), worktree.remove()
        if commit:
            target = quoted(task.work.target)
            warnings.append(f"{target} has this work already; `git revert {commit[:7]}` takes it out.")
        return warnings
    except SteroidsError as error:
        return [f"Its branch {task.work.branch} is still there. {error.message}"]


def preview_revert(project: Project, snapshot: Snapshot, task: Task, *, force: bool = False) -> Plan:
    """What a revert would record, with a warning of the tasks that may build on this one."""
    plan = project.rehearse(snapshot, [RevertWork(task.id, task.revision)], force=force).whole()
    later = [quoted(one.title) for one in later_tasks(project, snapshot, task)]
    return plan.with_notices(
        [f"Completed after it, in the same files: {listed(later, 10)}."] if later else []
    )


def revert(operation: Operation, name: str) -> TaskResult:
    project = operation.project
    operation.on_snapshot(snapshot := project.load())
    task = find_task(snapshot, name)
    plan = preview_revert(project, snapshot, task, force=operation.force)
    operation.on_plan(replace(plan, steps=(), snapshot=snapshot))
    if not operation.dry_run:
        if operation.confirm:
            operation.confirm(" ".join([*plan.notices, plan.steps[0].confirmation]))
        with operation.watch() as say:
            plan = revert_task(project, task, Watcher(say), force=operation.force)
        operation.on_plan(plan)
    return TaskResult(plan, plan.snapshot.tasks[task.id])


def list_worktrees(project: Project, snapshot: Snapshot) -> list[WorktreeEntry]:
    """The project's worktrees on disk, and the branches of its tasks that have none."""
    entries = _entries(project, snapshot)
    if not (any(entry.is_needed for entry in entries) and is_repository(project.root)):
        return entries
    repository = repository_of(project)
    tips = repository.refs("refs/heads/")

    def behind(work: TaskWork | None) -> int | None:
        own, target = (
            (work and tips.get(f"refs/heads/{work.branch}")),
            (work and tips.get(f"refs/heads/{work.target}")),
        )
        return len(repository.commits(own, target)) if own and target else None

    return [
        one._replace(behind=behind(one.task.work)) if one.task and one.is_needed else one for one in entries
    ]


def _entries(project: Project, snapshot: Snapshot) -> list[WorktreeEntry]:
    owners = {task.work.branch: task for task in snapshot.tasks.values() if task.work}
    paths = sorted(worktrees_folder(project.root).glob("[!.]*"))
    found = {BRANCH_PREFIX + path.name: path for path in paths}
    has_branches = owners and is_repository(project.root)
    refs = repository_of(project).refs(f"refs/heads/{BRANCH_PREFIX}") if has_branches else {}
    others = (one for one in owners if one not in found and f"refs/heads/{one}" in refs)
    return [
        WorktreeEntry(one, found.get(one), owners.get(one)) for one in (*found, *others) if worktree_name(one)
    ]


def clean_worktrees(project: Project, *, dry_run: bool = False, only_merged: bool = False) -> Cleaned:
    """Removes the worktrees that no task needs. Work that is not merged stays in git."""
    project.require_writable()
    refuse_agent(project.assignment, "remove worktrees")
    snapshot, cleaned = project.load(), Cleaned([], [])
    if snapshot.problems and not only_merged:
        raise WrongState(
            "Some records cannot be read, and may be those of the worktrees.", "Mend them first."
        )
    for entry in _entries(project, snapshot):
        if entry.is_needed or (only_merged and entry.state not in (WorkState.MERGED, WorkState.REVERTED)):
            continue
        try:
            if dry_run or _remove(project, entry, cleaned.warnings):
                cleaned.removed.append(entry)
        except Busy:
            cleaned.warnings.extend([] if only_merged else [f"{entry.branch} is in use, and stays."])
        except SteroidsError as error:
            cleaned.warnings.append(f"{entry.branch} stays. {error.message}")
    return cleaned


def _remove(project: Project, entry: WorktreeEntry, warnings: list[str]) -> bool:
    work = entry.task.work if entry.task and entry.task.work else TaskWork(entry.branch)
    worktree = Worktree(project, work)
    if entry.path and not worktree.is_ours:
        warnings.append(f"{entry.path} was not made by this program, and stays.")
        return False
    with worktree.held(wait=False):
        # A runner may have made it since the tasks were read.
        tasks = project.load().tasks.values()
        if any(one.work and one.work.branch == entry.branch and one.work.is_unmerged for one in tasks):
            return False
        warnings += worktree.remove(keeps_branch=entry.task is None)
    if entry.task is None:
        warnings.append(f"No task has the branch {entry.branch}. It stays, with all that its worktree held.")
    return not worktree.path.exists()
