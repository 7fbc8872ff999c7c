"""What shows that a runner is alive: its record in `state.json`, and its locks, both kept fresh."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from steroids_tui.model.calls import Call, total_cost
from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Pause, Phase, Role, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.times import format_time, utc_now
from steroids_tui.project import Project, runner_registry
from steroids_tui.project.runner_registry import HOLDS_WAKEUP, UNFINISHED, Record, pause_fields
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.reset_guard import ResetGuard
from steroids_tui.services.locks import all_locks
from steroids_tui.system.processes import process_mark

_RENEWALS_IN_A_TIMEOUT = 3
_LOOK_INTERVAL = 0.5
_PHASES = {Role.CODER: Phase.CODING, Role.REVIEWER: Phase.REVIEW}


class Heartbeat:
    """Keeps one runner's record and locks fresh, from its start to its end."""

    def __init__(self, project: Project, runner_id: str, log: RunLog) -> None:
        self._project = project.reopened()
        self.runner_id = runner_id
        self._has_worktrees = project.uses_worktrees
        self._log = log
        self._lock = threading.Lock()
        self._guard: ResetGuard | None = None
        self._lost: ResetGuard | None = None
        # When the agent that is being called last gave output, by the monotonic and by the wall clock.
        self._last_output: tuple[float, datetime] | None = None
        self._action = ""
        self._spent: list[Call] = []
        self.failing_tasks: list[str] = []
        self._fields: Record = {
            "id": runner_id,
            "status": RunnerState.IDLE,
            "projectPath": str(project.root),
            "pid": os.getpid(),
            "processMark": process_mark(os.getpid()),
            "startedAt": format_time(utc_now()),
        }

    def register(self, *, only_merges: bool) -> None:
        self._fields["onlyMerges"] = only_merges or None
        fields = self._stamped_fields()
        runner_registry.register(self._project.root, self.runner_id, fields, lifts_hold=not only_merges)

    def work_on(self, guard: ResetGuard, role: Role) -> None:
        self._guard = guard
        self._change(guard.task.id, role, _PHASES[role])

    def merge(self, task: Task) -> None:
        self._guard = None
        self._change(task.id, Phase.MERGING, Phase.MERGING)

    def enter(self, phase: Phase) -> None:
        """Notes the phase of the step that follows. A merge's own set-up and checks count as merging."""
        with self._lock:
            if self._fields.get("role") != Phase.MERGING:
                self._fields["phase"] = phase

    def note_step(self, step: str) -> None:
        """Records what it is doing besides calling an agent."""
        self._action = ""
        self._report(step=step, action=None)

    @contextmanager
    def calling(self, role: Role, *, has_stream: bool) -> Iterator[None]:
        """Watches an agent's call for silence."""
        self._action = ""
        self.note_output()
        has_raw_log = has_stream or self._fields.get("hasRawLog")
        self._report(phase=_PHASES[role], step=None, action=None, hasRawLog=has_raw_log)
        try:
            yield
        finally:
            self._last_output = None

    def note_output(self) -> None:
        self._last_output = time.monotonic(), utc_now()

    def note_action(self, action: str) -> None:
        """Keeps the agent's latest action for the next look, since it may print thousands of lines."""
        self._action = action or self._action

    def add_spending(self, call: Call) -> None:
        self._spent.append(call)
        tokens = sum(one.usage.tokens for one in self._spent)
        with self._lock:
            self._fields.update(costUsd=total_cost(self._spent), tokens=tokens or None)

    def keep_failing(self, task_ids: Iterable[str]) -> None:
        """Records the tasks that other runners should leave to this one."""
        if (ids := sorted(task_ids)) != self.failing_tasks:
            self.failing_tasks = ids
            self._report(failingTasks=ids or None)

    def keep_unfinished(self, tasks: Record) -> None:
        """Records what another runner must know of the failed calls, should this one stop or be killed."""
        if tasks != (self._fields.get(UNFINISHED) or {}):
            self._report(**{UNFINISHED: tasks or None})

    def idle(self, pause: Pause | None = None) -> bool:
        """Records that it waits, and returns whether that is news."""
        is_news = bool(self._fields.get("currentTask")) or self._fields.get("pause") != pause_fields(pause)
        if is_news:
            self._guard = None
            self._change(None, None, Phase.PAUSED if pause else None, pause=pause_fields(pause))
        return is_news

    def end(self, error: str, *, holds_wakeup: bool) -> Record:
        """Records that the runner has ended, and returns that record."""
        status = RunnerState.FAILED if error else RunnerState.COMPLETED
        now = format_time(utc_now())
        self._fields[HOLDS_WAKEUP] = holds_wakeup or None
        self._change(None, None, None, status=status, completedAt=now, error=error or None, failingTasks=None)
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
                self._report_agent()

        thread = threading.Thread(target=beat, name="heartbeat")
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _change(self, task_id: str | None, role: str | None, phase: Phase | None, **fields: object) -> None:
        """Records what it has gone on to, and forgets the details of what it did before."""
        self._action = ""
        forgotten: Record = dict.fromkeys(("step", "action", "pause", "silentSince"))
        status = RunnerState.RUNNING if task_id else RunnerState.IDLE
        self._report(**(forgotten | {"status": status} | fields), currentTask=task_id, role=role, phase=phase)

    def _report_agent(self) -> None:
        last, timeout = self._last_output, self._project.duration("runners.silenceTimeout").total_seconds()
        silent_since = format_time(last[1]) if last and time.monotonic() - last[0] > timeout else None
        news = {"action": self._action or None, "silentSince": silent_since}
        if any(self._fields.get(key) != value for key, value in news.items()):
            self._report(**news)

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
        shortest = min(self._project.duration(key) for key in timeouts) / _RENEWALS_IN_A_TIMEOUT
        return min(self._project.duration("runners.heartbeatInterval"), shortest).total_seconds()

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
            term = self._project.duration(f"locking.{held.scope}Timeout")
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
