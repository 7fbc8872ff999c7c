"""What shows that a runner is alive: its record in `state.json`, and its locks, both kept fresh."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from steroids_tui.files.processes import process_mark
from steroids_tui.formats.steroids_json.runner_state import change_state
from steroids_tui.formats.steroids_json.views import Record
from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Role, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.times import format_time, utc_now
from steroids_tui.project import Project
from steroids_tui.runner.locks import all_locks, holds
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.readiness import duration

_KEPT_ENDED_RUNNERS = 10
_RENEWALS_IN_A_TIMEOUT = 3


class Presence:
    def __init__(self, project: Project, runner_id: str, log: RunLog) -> None:
        self._project = project.reopened()
        self._id = runner_id
        self._log = log
        self._guard = threading.Lock()
        self._task: Task | None = None
        self._lost_task: Task | None = None
        self._fields: Record = {
            "id": runner_id,
            "status": RunnerState.IDLE,
            "projectPath": str(project.root),
            "pid": os.getpid(),
            "processMark": process_mark(os.getpid()),
            "startedAt": format_time(utc_now()),
        }

    def register(self) -> None:
        def enter(state: Record) -> None:
            self._forget_old_runners(state)
            self._record(state)

        change_state(enter)

    def work_on(self, task: Task, role: Role) -> None:
        self._task = task
        self._report(status=RunnerState.RUNNING, currentTask=task.id, role=role)

    def rest(self) -> None:
        if self._task:
            self._task = None
            self._report(status=RunnerState.IDLE, currentTask=None, role=None)

    def end(self, error: str) -> Record:
        """Returns the last record."""
        status = RunnerState.FAILED if error else RunnerState.COMPLETED
        now = format_time(utc_now())
        self._report(status=status, currentTask=None, role=None, completedAt=now, error=error or None)
        return self._fields

    def has_lost(self, task: Task) -> bool:
        """Whether a heartbeat has found the task in other hands."""
        return self._lost_task is task

    @contextmanager
    def beating(self) -> Iterator[None]:
        """In a thread, since a hook can take as long as an agent."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(self._interval()):
                self._renew_locks()
                self._report()

        thread = threading.Thread(target=beat, name="heartbeat")
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _interval(self) -> float:
        timeouts = ("locking.taskTimeout", "locking.sectionTimeout", "runners.staleTimeout")
        shortest = min(duration(self._project, key) for key in timeouts) / _RENEWALS_IN_A_TIMEOUT
        return min(duration(self._project, "runners.heartbeatInterval"), shortest).total_seconds()

    def _renew_locks(self) -> None:
        watched = self._task
        try:
            snapshot = self._project.apply(self._renewals, partly=True).snapshot
        except SteroidsError as error:
            self._log.warn(f"The locks could not be renewed. {error.message}")
            return
        task = watched and snapshot.tasks.get(watched.id)
        # A shorter trail may be a `git stash` that the agent is about to pop. The call's end will tell.
        if watched and (task is None or (not holds(self._id, task) and task.version >= watched.version)):
            self._lost_task = watched

    def _renewals(self, snapshot: Snapshot) -> Iterator[Change]:
        for subject, lock in all_locks(snapshot):
            if lock.runner_id == self._id and isinstance(subject, Task):
                yield HoldLock(subject.id, self._id, duration(self._project, "locking.taskTimeout"))
            elif lock.runner_id == self._id:
                yield HoldSectionLock(subject.id, self._id, duration(self._project, "locking.sectionTimeout"))

    def _report(self, **fields: object) -> None:
        with self._guard:
            self._fields.update(fields)
            try:
                change_state(self._record)
            except SteroidsError as error:
                self._log.warn(f"The heartbeat could not be recorded. {error.message}")

    def _record(self, state: Record) -> None:
        self._fields["lastHeartbeat"] = format_time(utc_now())
        stored = state["runners"].get(self._id)
        record = (stored if isinstance(stored, dict) else {}) | self._fields
        state["runners"][self._id] = {key: value for key, value in record.items() if value is not None}

    def _forget_old_runners(self, state: Record) -> None:
        ended = [
            key
            for key, record in state["runners"].items()
            if isinstance(record, dict)
            and record.get("projectPath") == self._fields["projectPath"]
            and record.get("status") in (RunnerState.COMPLETED, RunnerState.FAILED)
        ]
        for key in ended[:-_KEPT_ENDED_RUNNERS]:
            del state["runners"][key]
