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
from steroids_tui.model.times import LONG_AGO, format_local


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


def refuse_agent(assignment: Assignment | None, action: str) -> None:
    if assignment:
        raise NotPermitted(f"An agent cannot {action}.", "That is for a person.")


class RunnerState(StrEnum):
    RUNNING = "running"
    IDLE = "idle"
    # It waits: for a limit, a budget, a person or its next try.
    PAUSED = "paused"
    # Its process is there, but its heartbeat is too old.
    STALE = "stale"
    # Its agent has given no output for long; or, where there is no heartbeat, no sign of life.
    SILENT = "silent"
    BLOCKED = "blocked"
    # Its process has gone without saying so.
    DEAD = "dead"
    FAILED = "failed"
    COMPLETED = "completed"

    @property
    def is_working(self) -> bool:
        return self in (RunnerState.RUNNING, RunnerState.IDLE, RunnerState.PAUSED)

    @property
    def is_lost(self) -> bool:
        return self in (RunnerState.STALE, RunnerState.SILENT, RunnerState.DEAD)

    @property
    def has_process(self) -> bool:
        return self.is_working or self in (RunnerState.STALE, RunnerState.SILENT)


class Phase(StrEnum):
    SET_UP = "set-up"
    CODING = "coding"
    CHECKS = "checks"
    REVIEW = "review"
    MERGING = "merging"
    PAUSED = "paused"


class PauseKind(StrEnum):
    LIMIT = "limit"
    BUDGET = "budget"
    RETRY = "retry"
    PERSON = "person"
    CREDIT = "credit"
    LOGIN = "login"


class Pause(NamedTuple):
    # A `PauseKind`.
    kind: str
    # One or more sentences.
    reason: str
    # None if it lasts until a person ends it.
    until: datetime | None = None

    def label(self, now: datetime) -> str:
        return f"paused until {format_local(self.until, now)}" if self.until else "paused"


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
    # A `Phase`, and the latest thing that its agent has said or done.
    phase: str = ""
    action: str = ""
    # What its finished calls have consumed. None is unknown.
    cost: float | None = None
    tokens: int | None = None
    pause: Pause | None = None
    # When its agent last gave output, once that is too long ago.
    silent_since: datetime | None = None
    # The log with its agents' streams as they came, where `log_path` has a transcript of them.
    raw_log_path: Path | None = None
    # What a person has asked of it: to end after its task, and to restart the call on this task and version.
    stops_after_task: bool = False
    interruption: str = ""
    # Whether a person has taken note of its failure.
    is_dismissed: bool = False
    # The tasks on which its calls have failed. Other runners leave the next tries to it.
    failing_tasks: tuple[str, ...] = ()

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
        if self.has_heartbeat and (is_overdue or last_heard is None):
            return RunnerState.STALE
        if self.pause or self.silent_since:
            return RunnerState.PAUSED if self.pause else RunnerState.SILENT
        if self.has_heartbeat:
            return self.reported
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


class RunAlert(NamedTuple):
    """A run that has failed or stands still. It needs a person, though no one task does."""

    # Such as "run failed", or "usage limit: paused until 03:10".
    label: str
    reason: str
    # All the runners that have this trouble.
    runners: tuple[Runner, ...]

    @property
    def is_failure(self) -> bool:
        return not self.runners[0].reported.is_working

    @property
    def has_ended(self) -> bool:
        """Whether its runners have failed or died, and so will not go on by themselves."""
        return self.is_failure or self.runners[0].is_gone


_PAUSE_CAUSES: Mapping[str, str] = {
    PauseKind.LIMIT: "usage limit: ",
    PauseKind.BUDGET: "out of budget: ",
    PauseKind.RETRY: "agent failing: ",
    PauseKind.CREDIT: "out of credit: ",
    PauseKind.LOGIN: "not logged in: ",
}


def run_alerts(statuses: Iterable[RunnerStatus], now: datetime) -> list[RunAlert]:
    """The project's failed runs, then its paused ones. A failure stands until dismissed, or a run follows."""
    own = [seen for seen in statuses if seen.is_here and seen.runner.takes_slot]
    last_start = max((seen.runner.started_at or LONG_AGO for seen in own), default=LONG_AGO)
    troubles: dict[tuple[str, str], list[Runner]] = {}
    for runner, state, _ in sorted(own, key=lambda seen: seen.state is not RunnerState.FAILED):
        # Other tools' runners have no mark, and their failure is their task's.
        is_ours = runner.process_mark and not runner.is_dismissed
        if state is RunnerState.FAILED and is_ours and (runner.completed_at or now) >= last_start:
            troubles.setdefault(("run failed", runner.error), []).append(runner)
        elif state is RunnerState.DEAD and is_ours and not runner.task_id:
            troubles.setdefault(("runner died", "Its process has gone."), []).append(runner)
        elif state in (RunnerState.PAUSED, RunnerState.BLOCKED) and (pause := runner.pause):
            label = f"{_PAUSE_CAUSES.get(pause.kind, '')}{pause.label(now)}"
            troubles.setdefault((label, pause.reason), []).append(runner)
    return [RunAlert(label, reason, tuple(runners)) for (label, reason), runners in troubles.items()]


def runner_calling(task_id: str, statuses: Iterable[RunnerStatus]) -> Runner | None:
    """The runner whose coder or reviewer has the task in hand."""
    for runner, state, is_here in statuses:
        if is_here and state.has_process and runner.task_id == task_id and runner.role in tuple(Role):
            return runner
    return None


@lru_cache(maxsize=1)
def locked_by(snapshot: Snapshot) -> Mapping[str, Sequence[Task | Section]]:
    """All that has a lock, expired or not, by its runner's id."""
    holdings: dict[str, list[Task | Section]] = {}
    locked: list[Task | Section] = [task for task in snapshot.tasks.values() if task.lock]
    for thing in (*locked, *snapshot.sections.values()):
        if thing.lock:
            holdings.setdefault(thing.lock.runner_id, []).append(thing)
    return holdings


def only_the_dead_hold(
    tasks: Iterable[Task], snapshot: Snapshot, statuses: Iterable[RunnerStatus], now: datetime
) -> bool:
    """Whether some of the tasks are locked, and only by runners that were killed. That protects nothing."""
    holders = {lock.runner_id for task in tasks if (lock := snapshot.live_lock(task, now))}
    return bool(holders) and holders <= {one.runner.id for one in statuses if one.state is RunnerState.DEAD}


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
