"""The loops that hand tasks to agents: their records, their status, and the tasks that they hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task
from steroids_tui.model.times import LONG_AGO


class Role(StrEnum):
    CODER = "coder"
    REVIEWER = "reviewer"


class Assignment(NamedTuple):
    """An agent at work for a runner. Its changes pass that runner's locks, and bear the model's name."""

    runner_id: str
    role: Role
    model: str
    # Empty between tasks.
    task_id: str = ""


def refuse_coder(
    assignment: Assignment | None, action: str, advice: str = "That is for the reviewer or a person."
) -> None:
    if assignment and assignment.role is Role.CODER:
        raise NotPermitted(f"A coder cannot {action}.", advice)


class RunnerState(StrEnum):
    RUNNING = "running"
    IDLE = "idle"
    # Its process is there, but its heartbeat is too old.
    STALE = "stale"
    # It has no heartbeat, and nothing has been heard of it for long.
    SILENT = "silent"
    BLOCKED = "blocked"
    # Its process has gone without saying so.
    DEAD = "dead"
    FAILED = "failed"
    COMPLETED = "completed"

    @property
    def is_working(self) -> bool:
        return self in (RunnerState.RUNNING, RunnerState.IDLE)

    @property
    def is_lost(self) -> bool:
        return self in (RunnerState.STALE, RunnerState.SILENT, RunnerState.DEAD)

    @property
    def has_process(self) -> bool:
        return self.is_working or self in (RunnerState.STALE, RunnerState.SILENT)


class Runner(NamedTuple):
    id: str
    # What it last said of itself. Show `state`, never this.
    reported: RunnerState
    project_path: Path | None = None
    task_id: str | None = None
    role: str = ""
    pid: int | None = None
    started_at: datetime | None = None
    heartbeat_at: datetime | None = None
    completed_at: datetime | None = None
    error: str = ""
    log_path: Path | None = None
    # Checked when the runner was read: its process has ended, or its pid is another program's by now.
    is_gone: bool = False
    # What tells its process from a later one with the same pid. Without it, no signal is sent.
    process_mark: str = ""
    # Shown in place of the start of its id.
    name: str = ""
    # What it is doing within its task, and how far along that is, from 0 to 100.
    step: str = ""
    progress: int | None = None
    # Without one, `heartbeat_at` is only its last sign of life, and may be unknown.
    has_heartbeat: bool = True
    # Its own tool's limit, which takes the place of our setting.
    stale_after: timedelta | None = None
    # Turns a line of its log, such as a JSON event, into the text to show: several lines, or none.
    render_log_line: Callable[[str], str] | None = None
    # A program that prints its log, for one that keeps no file. It needs the trust that its format claims.
    log_command: tuple[str, ...] = ()
    # False for one that only merges, which runners.maxConcurrent does not count.
    takes_slot: bool = True

    @property
    def label(self) -> str:
        return self.name or self.id[:8]

    @property
    def last_heard(self) -> datetime | None:
        return self.heartbeat_at or self.started_at

    def state(self, now: datetime, stale_after: timedelta) -> RunnerState:
        if not self.reported.is_working:
            return self.reported
        if self.is_gone:
            return RunnerState.DEAD
        last_heard = self.last_heard
        is_overdue = last_heard is not None and now - last_heard > (self.stale_after or stale_after)
        if self.has_heartbeat:
            return RunnerState.STALE if is_overdue or last_heard is None else self.reported
        return RunnerState.SILENT if is_overdue and self.reported is RunnerState.RUNNING else self.reported


class RunnerStatus(NamedTuple):
    runner: Runner
    state: RunnerState
    # Whether it works on the open project.
    is_here: bool


def runner_statuses(
    runners: Iterable[Runner], root: Path, now: datetime, stale_after: timedelta
) -> list[RunnerStatus]:
    """Each runner's status: this project's first, then those that have not ended, then the newest."""
    seen = [RunnerStatus(one, one.state(now, stale_after), one.project_path == root) for one in runners]
    seen.sort(key=lambda one: one.runner.started_at or LONG_AGO, reverse=True)
    return sorted(seen, key=lambda one: (not one.is_here, not one.runner.reported.is_working))


@lru_cache(maxsize=1)
def locked_by(snapshot: Snapshot) -> Mapping[str, Sequence[Task | Section]]:
    """All that has a lock, expired or not, by its runner's id."""
    holdings: dict[str, list[Task | Section]] = {}
    locked: list[Task | Section] = [task for task in snapshot.tasks.values() if task.lock]
    for thing in (*locked, *snapshot.sections.values()):
        if thing.lock:
            holdings.setdefault(thing.lock.runner_id, []).append(thing)
    return holdings


def abandoned_tasks(snapshot: Snapshot, statuses: Iterable[RunnerStatus]) -> dict[str, RunnerStatus]:
    """The unfinished tasks whose runner is no longer working, each with that runner."""
    abandoned: dict[str, RunnerStatus] = {}
    for seen in (one for one in statuses if not one.state.is_working):
        tasks = [one for one in locked_by(snapshot).get(seen.runner.id, ()) if isinstance(one, Task)]
        # Its lock may be a section's. A task that somebody has touched since is theirs, and no longer its.
        current = (
            snapshot.tasks.get(seen.runner.task_id or "") if seen.is_here and seen.state.is_lost else None
        )
        if current and not current.lock and _is_still_with(current, seen.runner, snapshot):
            tasks.append(current)
        abandoned |= {task.id: seen for task in tasks if task.stage is not Stage.DONE}
    return abandoned


def _is_still_with(task: Task, runner: Runner, snapshot: Snapshot) -> bool:
    section = snapshot.section_of(task)
    if section and section.lock:
        return section.lock.runner_id == runner.id
    last_heard = runner.last_heard
    return task.stage is Stage.DOING and not (task.changed_at and last_heard and task.changed_at > last_heard)
