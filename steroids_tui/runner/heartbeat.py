"""What shows that a runner is alive: its record in `state.json`, and its locks, both kept fresh."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Role, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.times import format_time, utc_now
from steroids_tui.project import Project, runner_registry
from steroids_tui.project.runner_registry import Record
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.readiness import duration
from steroids_tui.runner.reset_guard import ResetGuard
from steroids_tui.services.locks import all_locks
from steroids_tui.system.processes import process_mark

_RENEWALS_IN_A_TIMEOUT = 3
_LOOK_INTERVAL = 0.5


class Heartbeat:
    """Keeps one runner's record and locks fresh, from its start to its end."""

    def __init__(self, project: Project, runner_id: str, log: RunLog) -> None:
        self._project = project.reopened()
        self.runner_id = runner_id
        self._has_worktrees = project.config.get("runners.isolation") == "worktree"
        self._log = log
        self._lock = threading.Lock()
        self._guard: ResetGuard | None = None
        self._lost: ResetGuard | None = None
        self._fields: Record = {
            "id": runner_id,
            "status": RunnerState.IDLE,
            "projectPath": str(project.root),
            "pid": os.getpid(),
            "processMark": process_mark(os.getpid()),
            "startedAt": format_time(utc_now()),
        }

    def register(self, *, only_merges: bool) -> Record:
        """Adds the runner's record. Returns the tasks that earlier runners have left unfinished."""
        self._fields["onlyMerges"] = only_merges or None
        fields = self._stamped_fields()
        return runner_registry.register(
            self._project.root, self.runner_id, fields, takes_over=not only_merges
        )

    def work_on(self, guard: ResetGuard, role: Role) -> None:
        self._guard = guard
        self._report(status=RunnerState.RUNNING, currentTask=guard.task.id, role=role)

    def merge(self, task: Task) -> None:
        self._guard = None
        self._report(status=RunnerState.RUNNING, currentTask=task.id, role="merging")

    def note_step(self, step: str) -> None:
        """Records what it is doing besides calling an agent."""
        if (step or None) != self._fields.get("step"):
            self._report(step=step or None)

    def idle(self) -> None:
        if self._fields.get("currentTask"):
            self._guard = None
            self._report(status=RunnerState.IDLE, currentTask=None, role=None, step=None)

    def end(self, error: str, unfinished: Record, *, holds_wakeup: bool) -> Record:
        """Records that the runner has ended, with what the next one must know. Returns that record."""
        status = RunnerState.FAILED if error else RunnerState.COMPLETED
        now = format_time(utc_now())
        self._fields.update(runner_registry.fields_for_next_runner(unfinished, holds_wakeup=holds_wakeup))
        self._report(
            status=status, currentTask=None, role=None, step=None, completedAt=now, error=error or None
        )
        return self._fields

    def has_lost(self, guard: ResetGuard) -> bool:
        """Whether a heartbeat has found the task in other hands."""
        return self._lost is guard

    @contextmanager
    def running(self) -> Iterator[None]:
        """Renews the record and the locks in a thread, since a hook can take as long as an agent."""
        ended = threading.Event()

        def beat() -> None:
            due, stamp = time.monotonic() + self._interval(), None
            while not ended.wait(max(min(due - time.monotonic(), _LOOK_INTERVAL), 0)):
                if time.monotonic() >= due:
                    self._renew_locks()
                    self._report()
                    due = time.monotonic() + self._interval()
                elif self._has_worktrees and stamp != (stamp := self._project.stamp()):
                    self._notice_loss()

        thread = threading.Thread(target=beat, name="heartbeat")
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _notice_loss(self) -> None:
        """Ends a call early whose task has been taken, since a merge or a discard waits for its worktree."""
        guard = self._guard
        with suppress(SteroidsError):
            if (
                guard
                and not guard.is_held(self._project.load())
                and not self._project.last_saved().lost_files()
            ):
                self._lost = guard

    def _interval(self) -> float:
        timeouts = ("locking.taskTimeout", "locking.sectionTimeout", "runners.staleTimeout")
        shortest = min(duration(self._project, key) for key in timeouts) / _RENEWALS_IN_A_TIMEOUT
        return min(duration(self._project, "runners.heartbeatInterval"), shortest).total_seconds()

    def _renew_locks(self) -> None:
        guard, project = self._guard, self._project

        def renew(snapshot: Snapshot) -> list[Change]:
            last_saved = project.last_saved()
            # A loss may be a `git stash` that the agent is about to pop, which any write would prevent.
            if last_saved.lost_files() or (guard and guard.what_went_backwards(project, snapshot)):
                return []
            last_saved.update()
            if guard and not guard.is_held(snapshot):
                self._lost = guard
            # Each write to a tracked file can stop an agent's rebase or checkout.
            renewals = list(self._renewals(snapshot, sparingly=bool(guard and guard.is_state_tracked)))
            return [] if renewals and guard and guard.has_new_stash() else renewals

        try:
            project.apply(renew, partly=True)
        except SteroidsError as error:
            self._log.warn(f"The locks could not be renewed. {error.message}")

    def _renewals(self, snapshot: Snapshot, *, sparingly: bool) -> Iterator[Change]:
        """Renews its locks. With `sparingly`, only those of which a third of the time has gone."""
        now = self._project.clock()
        for held in all_locks(snapshot):
            term = duration(self._project, f"locking.{held.scope}Timeout")
            expiry = held.lock.expires_at
            is_fresh = expiry is not None and term - term / _RENEWALS_IN_A_TIMEOUT < expiry - now <= term
            if held.lock.runner_id == self.runner_id and not (sparingly and is_fresh):
                kind = HoldLock if isinstance(held.subject, Task) else HoldSectionLock
                yield kind(held.subject.id, self.runner_id, term)

    def _report(self, **fields: object) -> None:
        with self._lock:
            self._fields.update(fields)
            try:
                runner_registry.update_record(self.runner_id, self._stamped_fields())
            except SteroidsError as error:
                self._log.warn(f"The heartbeat could not be recorded. {error.message}")

    def _stamped_fields(self) -> Record:
        self._fields["lastHeartbeat"] = format_time(utc_now())
        return self._fields
