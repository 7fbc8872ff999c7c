"""The loops that hand tasks to agents, as last heard of."""

from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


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


class RunnerState(StrEnum):
    RUNNING = "running"
    IDLE = "idle"
    # Its process is there, but its heartbeat is too old.
    STALE = "stale"
    # Its process has gone without saying so.
    DEAD = "dead"
    FAILED = "failed"
    COMPLETED = "completed"

    @property
    def is_working(self) -> bool:
        return self in (RunnerState.RUNNING, RunnerState.IDLE)

    @property
    def is_lost(self) -> bool:
        return self in (RunnerState.STALE, RunnerState.DEAD)

    @property
    def has_process(self) -> bool:
        return self.is_working or self is RunnerState.STALE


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

    def state(self, now: datetime, stale_after: timedelta) -> RunnerState:
        if not self.reported.is_working:
            return self.reported
        if self.is_gone:
            return RunnerState.DEAD
        last_heard = self.heartbeat_at or self.started_at
        return RunnerState.STALE if last_heard is None or now - last_heard > stale_after else self.reported
