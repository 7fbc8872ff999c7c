"""Which tasks a runner may work on, and which comes next."""

from collections.abc import Container
from datetime import datetime
from typing import NamedTuple

from steroids_tui.model.lookup import find_section, find_task
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Workflow
from steroids_tui.project import Project


class RunOptions(NamedTuple):
    """What a runner is asked to do. It passes between processes as JSON."""

    section_id: str | None = None
    task_id: str | None = None
    once: bool = False
    max_tasks: int | None = None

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


def open_tasks(snapshot: Snapshot, workflow: Workflow, options: RunOptions) -> list[Task]:
    """The tasks that a runner with these options may take, in the order of work, locked or not."""
    if snapshot.disputes_error:  # Any task may be held.
        raise snapshot.disputes_error
    ranks = {workflow.review: 0, workflow.working: 1, workflow.initial: 2}
    tasks = (
        task
        for task in snapshot.tasks.values()
        if task.status in ranks and not (task.disputed or task.defect) and options.covers(task)
    )
    return sorted(tasks, key=lambda task: ranks[task.status])


def is_free(snapshot: Snapshot, task: Task, now: datetime, passed_runners: Container[str]) -> bool:
    section = snapshot.section_of(task)
    locks = (task.lock, section.lock if section else None)
    return not any(lock and lock.runner_id not in passed_runners and lock.is_live(now) for lock in locks)
