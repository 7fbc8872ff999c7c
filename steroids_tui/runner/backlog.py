"""Which tasks a runner may work on, and which comes next."""

from collections.abc import Container
from datetime import datetime
from typing import NamedTuple

from steroids_tui.model.lookup import find_section, find_task
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.work import WorkState
from steroids_tui.project import Project


class RunOptions(NamedTuple):
    """What a runner is asked to do. It passes between processes as JSON."""

    section_id: str | None = None
    task_id: str | None = None
    once: bool = False
    max_tasks: int | None = None
    # For the app: call no agent, but merge what is approved, or revert the task.
    only_merges: bool = False
    reverts: bool = False

    def covers(self, task: Task) -> bool:
        return self.section_id in (None, task.section_id) and self.task_id in (None, task.id)


def run_options(project: Project, snapshot: Snapshot, section: str | None, task: str | None) -> RunOptions:
    """Makes options from a section's or a task's name as a person gives it."""
    if section is None and task is None:
        section = project.config.get("runners.section") or None
    return RunOptions(
        None if section is None else find_section(snapshot, section).id,
        None if task is None else find_task(snapshot, task).id,
    )


def open_tasks(project: Project, snapshot: Snapshot, options: RunOptions) -> list[Task]:
    """What a runner could do something about, in the order of work, locked or not."""
    if snapshot.disputes_error:  # Any task may be held.
        raise snapshot.disputes_error
    workflow, approval = project.workflow, project.config.get("runners.approval")
    ranks = {workflow.review: 1, workflow.working: 2, workflow.initial: 3}

    def is_for_a_runner(task: Task) -> bool:
        if task.awaits_merge:
            return task.work is not None and task.work.state is WorkState.APPROVED
        is_for_a_person = approval == "person" or (approval == "both" and task.reviewed_by)
        return not (options.only_merges or (task.status == workflow.review and is_for_a_person))

    tasks = (
        task
        for task in snapshot.tasks.values()
        if task.status in ranks and not (task.disputed or task.defect) and options.covers(task)
        if is_for_a_runner(task)
    )
    return sorted(tasks, key=lambda task: 0 if task.awaits_merge else ranks[task.status])


def is_free(snapshot: Snapshot, task: Task, now: datetime, passed_runners: Container[str]) -> bool:
    section = snapshot.section_of(task)
    locks = (task.lock, section.lock if section else None)
    return not any(lock and lock.runner_id not in passed_runners and lock.is_live(now) for lock in locks)
