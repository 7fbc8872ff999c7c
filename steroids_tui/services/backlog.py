"""Which tasks a runner may work on, and which comes next, and what blocks the rest."""

from collections.abc import Container
from datetime import datetime
from typing import NamedTuple

from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.lookup import find_section, find_task
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.project import Project
from steroids_tui.services.locks import ended_runners

_MOST_CAUSES = 5
_LONGEST_REASON = 200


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


def run_options(
    project: Project, snapshot: Snapshot, section: str | None = None, task: str | None = None
) -> RunOptions:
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

    def is_for_a_runner(task: Task) -> bool:
        if task.has_clash:
            return False
        if task.awaits_merge:
            return task.is_queued
        is_for_a_person = approval == "person" or (approval == "both" and task.reviewed_by)
        return not (options.only_merges or (task.status == workflow.review and is_for_a_person))

    return [task for task in snapshot.schedule.queue if options.covers(task) and is_for_a_runner(task)]


def is_free(snapshot: Snapshot, task: Task, now: datetime, passed_runners: Container[str]) -> bool:
    section = snapshot.section_of(task)
    locks = (task.lock, section.lock if section else None)
    return not any(lock and lock.runner_id not in passed_runners and lock.is_live(now) for lock in locks)


class NextTask(NamedTuple):
    task: Task | None
    # Why there is none.
    reason: str = ""


def next_task(project: Project, snapshot: Snapshot, section: str | None = None) -> NextTask:
    """The task that a runner would take now. Takes no lock and changes nothing."""
    if not project.uses_our_runner:
        raise NotPermitted(f"In a {project.format_title} project, its own tool picks the next task.")
    options, now, ended = (
        run_options(project, snapshot, section),
        project.clock(),
        ended_runners(project),
    )
    tasks = open_tasks(project, snapshot, options)
    if task := next((one for one in tasks if is_free(snapshot, one, now, ended)), None):
        return NextTask(task)
    reason = "Every task that is ready is locked by a runner." if tasks else "No task is ready for an agent."
    return NextTask(None, f"{reason} {what_blocks(project, snapshot, options)}".rstrip())


class Wait(NamedTuple):
    """Work that another runner has in hand."""

    message: str
    # Whether that runner is known to be alive. A mere lock is waited for only up to `locking.waitTimeout`.
    is_sure: bool


def awaited_dependency(
    project: Project, snapshot: Snapshot, options: RunOptions, runner_id: str = ""
) -> Wait | None:
    """Why a runner with nothing to take should stay: others are at work on what its tasks wait for."""
    schedule, now = snapshot.schedule, project.clock()
    waiting = [task for task in schedule.linked if options.covers(task) and not task.hold]
    upstream = dict.fromkeys(schedule.upstream(filter(schedule.is_waiting, waiting)))
    if options.only_merges or not upstream:
        return None
    # Between two steps a runner holds no lock, but its record still names the task.
    for runner in project.own_runners():
        if runner.id != runner_id and runner.task_id in upstream and project.state_of(runner).is_working:
            return Wait(f"Waiting: runner {runner.label} is finishing {schedule.name(runner.task_id)}.", True)
    for task in map(snapshot.tasks.get, upstream):
        if task and schedule.is_ready(task) and not is_free(snapshot, task, now, [runner_id]):
            return Wait(f"Waiting: {quoted(task.title)} comes first, and another runner holds it.", False)
    return None


def what_blocks(project: Project, snapshot: Snapshot, options: RunOptions) -> str:
    """Sentences on the holds and dependencies that stop tasks, the weightiest first. Empty if none do."""
    schedule, now = snapshot.schedule, project.clock()
    stopped = [
        task
        for task in snapshot.tasks.values()
        if (task.hold and task.stage is not Stage.DONE) or schedule.is_waiting(task)
        if options.covers(task)
    ]

    def cause(task: Task) -> str:
        """What stops it, unless that is only another task."""
        if task.hold and task.stage is not Stage.DONE:
            return (
                f"is on hold ({reason})"
                if (reason := clean_line(task.hold.reason[:_LONGEST_REASON]))
                else "is on hold"
            )
        if task.is_finished or schedule.is_waiting(task):
            return schedule.flaws.get(task.id, "")
        if task.defect:
            return f"cannot be changed ({task.defect})"
        if lock := snapshot.live_lock(task, now):
            return f"is locked by {lock.holder}"
        if task.awaits_merge or task.stage is Stage.DONE:
            return "is not merged"
        if task.stage is not Stage.STUCK and not options.covers(task):
            return "is outside what was asked for"
        return "waits for a review" if task.stage is Stage.REVIEW else f"is {task.status_in_words}"

    keys = dict.fromkeys([*(task.id for task in stopped), *schedule.upstream(stopped)])
    causes = [(task, text) for task in map(snapshot.tasks.get, keys) if task and (text := cause(task))]
    causes.sort(key=lambda pair: -schedule.holding_up(pair[0]))
    sentences = []
    for task, text in causes[:_MOST_CAUSES]:
        behind = f", and holds up {counted(count, 'task')}" if (count := schedule.holding_up(task)) else ""
        sentences.append(f"{quoted(task.title)} {text}{behind}.")
    if more := len(causes) - len(sentences):
        sentences.append(f"There {'is' if more == 1 else 'are'} {counted(more, 'more cause')}.")
    return " ".join(sentences)
