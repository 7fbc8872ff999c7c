"""Telling a task that its agent cannot do from an agent that can do nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from steroids_tui.model.calls import PUT_BACK, UNREAD_REPLY
from steroids_tui.model.changes import Change, OpenDispute
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import ActorKind, Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.project import Project
from steroids_tui.runner.errors import RunnerFailed

MOST_FAILED_CALLS = 3
_MOST_FAILING_TASKS = 3
# With the usual pauses between them, these take a quarter of an hour.
_LONGEST_OUTAGE = MOST_FAILED_CALLS * _MOST_FAILING_TASKS
_FLAGS = ("leftWork", "mayBeOutage", "isOwedATry")
_DIGESTED = "status version section_id title source_file description assignee blocked_reason"


class FailingTask(NamedTuple):
    task: Task
    role: Role
    calls: int = 0
    # Reads on from "The coder".
    cause: str = ""
    # A call that did not end well has changed the repository.
    left_work: bool = False
    # In some call the program failed before it got to work, so the task may have nothing to do with it.
    may_be_outage: bool = False
    is_owed_a_try: bool = False

    @property
    def is_set_aside(self) -> bool:
        return self.calls >= MOST_FAILED_CALLS and not self.is_owed_a_try


class FailureCounter:
    """Counts failed calls.

    A failing task is set aside, and disputed only once there is no sign that the agent is at fault.
    Disputing it at once would let a runner that cron starts again and again dispute the whole backlog.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._failing: dict[str, FailingTask] = {}
        self._roles_that_worked: set[Role] = set()
        # The calls of each role that have failed since its last success.
        self._in_a_row: Counter[Role] = Counter()

    def inherit(self, records: Iterable[tuple[str, Any]], snapshot: Snapshot) -> None:
        """Goes on from other runners' `record`s. What they say of a task that has changed is dropped."""
        for task_id, one in records:
            with suppress(KeyError, TypeError, ValueError, OverflowError, AttributeError):
                now = snapshot.tasks[task_id]
                # A runner that was killed may have taken the task again after it wrote the record.
                task = now._replace(
                    status=one.get("status", now.status), version=one.get("version", now.version)
                )
                flags = (bool(one.get(key)) for key in _FLAGS)
                failing = FailingTask(task, Role(one["role"]), int(one["calls"]), str(one["cause"]), *flags)
                own = self._of(now)
                is_true = one["revision"] == _digest(task) and self._is_unchanged(task, now)
                if is_true and not (own and own.calls >= failing.calls):
                    self._failing[task_id] = failing

    def record(self) -> dict[str, object]:
        return {
            task.id: {
                "revision": _digest(task),
                "status": task.status,
                "version": task.version,
                "role": role,
                "calls": calls,
                "cause": cause,
                **dict(zip(_FLAGS, flags, strict=True)),
            }
            for task, role, calls, cause, *flags in self._failing.values()
            if calls or any(flags)
        }

    def still_failing(self, snapshot: Snapshot) -> list[Task]:
        """Forgets the tasks that have changed, and returns those that it counts failures of."""
        self._failing = {
            key: one
            for key, one in self._failing.items()
            if (task := snapshot.tasks.get(key)) and self._of(task) and not task.disputed
        }
        return [one.task for one in self._failing.values() if one.calls]

    def is_set_aside(self, task: Task) -> bool:
        failing = self._of(task)
        return failing is not None and failing.is_set_aside

    def has_work_left_over(self, task: Task) -> bool:
        failing = self._of(task)
        return failing is not None and failing.left_work

    def unfinished(self, before: Task, after: Task, role: Role, *, left_work: bool) -> FailingTask:
        """Notes a call that did not end well, through nobody's fault. `before` and `after` are around it."""
        earlier = self._of(before) or FailingTask(before, role)
        self._failing[before.id] = earlier._replace(
            task=after, role=role, left_work=left_work or earlier.left_work
        )
        return self._failing[before.id]

    def failed(self, failing: FailingTask, cause: str, *, may_be_outage: bool) -> list[FailingTask]:
        """Counts an unfinished call as a failure. Returns the tasks to dispute.

        Raises RunnerFailed if every call fails.
        """
        task_id, role = failing.task.id, failing.role
        has_just_worked = not self._in_a_row[role]
        # An outage may have used up its first calls, unless it has had its extra one since.
        may_be_outage |= failing.may_be_outage and failing.calls > 0 and not failing.is_owed_a_try
        self._failing[task_id] = failing._replace(
            calls=failing.calls + 1, cause=cause, may_be_outage=may_be_outage, is_owed_a_try=False
        )
        if failing.is_owed_a_try and has_just_worked:
            return [self._failing.pop(task_id)]
        self._in_a_row[role] += 1
        if len(aside := self._set_aside(role)) >= _MOST_FAILING_TASKS:
            raise self._agent_failure(aside)
        return []

    def succeeded(self, task: Task, role: Role) -> list[FailingTask]:
        """Notes a call that ended well. Returns the tasks to dispute, now that the agent is seen to work."""
        self._roles_that_worked.add(role)
        del self._in_a_row[role]
        self._failing.pop(task.id, None)
        self._owe_a_try(role)
        return self._give_up(role)

    def try_again(self) -> bool:
        """With no other work left, takes up what an outage may have set aside. False if there is nothing."""
        # A task's own count also has the calls that it inherited.
        failed = {
            role: max([count, *(one.calls for one in self._set_aside(role))])
            for role, count in self._in_a_row.items()
        }
        return sum(self._owe_a_try(role) for role, count in failed.items() if count < _LONGEST_OUTAGE) > 0

    def with_no_work_left(self) -> list[FailingTask]:
        """The tasks to dispute. Raises RunnerFailed if an agent has failed on several, and never worked."""
        for role in Role:
            aside = self._set_aside(role)
            is_down = role not in self._roles_that_worked or all(one.may_be_outage for one in aside)
            if is_down and len(aside) > 1:
                raise self._agent_failure(aside)
        return [failing for role in Role for failing in self._give_up(role)]

    def dispute(self, failing: FailingTask, snapshot: Snapshot) -> list[Change]:
        """What hands a failing task to a person, unless somebody has dealt with it meanwhile."""
        task = snapshot.tasks.get(failing.task.id)
        if task is None or not self._is_unchanged(failing.task, task):
            return []
        reason = (
            f"{failing.calls} calls of the {failing.role} failed in a row. On the last, it {failing.cause}."
        )
        return [OpenDispute(task.id, task.revision, reason, "system")]

    def _of(self, task: Task) -> FailingTask | None:
        failing = self._failing.get(task.id)
        return failing if failing and self._is_unchanged(failing.task, task) else None

    def _is_unchanged(self, before: Task, now: Task) -> bool:
        """Whether only runners have touched the task since: taking it, putting it back or keeping a reply."""
        if now.version <= before.version:
            return now.revision == before.revision
        taking = (self._project.workflow.initial, self._project.workflow.working)
        return now.revision._replace(status=before.status, version=before.version) == before.revision and all(
            entry.notes.startswith((PUT_BACK, UNREAD_REPLY))
            or (entry.actor.kind is ActorKind.MODEL and (entry.previous_status, entry.status) == taking)
            for entry in self._project.history(now)[before.version :]
        )

    def _set_aside(self, role: Role) -> list[FailingTask]:
        return [one for one in self._failing.values() if one.role is role and one.is_set_aside]

    def _owe_a_try(self, role: Role) -> int:
        owed = {
            one.task.id: one._replace(is_owed_a_try=True)
            for one in self._set_aside(role)
            if one.may_be_outage
        }
        self._failing |= owed
        return len(owed)

    def _give_up(self, role: Role) -> list[FailingTask]:
        return [self._failing.pop(one.task.id) for one in self._set_aside(role)]

    def _agent_failure(self, aside: list[FailingTask]) -> RunnerFailed:
        # The tasks were not at fault, so the next runner owes them every try.
        self._failing = {
            key: one._replace(calls=0, is_owed_a_try=False) for key, one in self._failing.items()
        }
        last = aside[-1]
        return RunnerFailed(
            f"Every call of the {last.role} has failed, on {counted(len(aside), 'task')}. "
            f"On {quoted(last.task.title)} it {last.cause}.",
            "Check its login, quota and permissions. These tasks were not disputed.",
        )


def failing_elsewhere(project: Project, runner_id: str) -> set[str]:
    """The tasks whose failures another runner counts. If all took turns, none would reach the limit."""
    with suppress(BrokenFile):  # The heartbeat reports it.
        return {
            task_id
            for runner in project.own_runners()
            if runner.failing_tasks and runner.id != runner_id and project.state_of(runner).is_working
            for task_id in runner.failing_tasks
        }
    return set()


def _digest(task: Task) -> str:
    """Stands for the task's revision in `state.json`, so the text must stay as version 1 spelled it."""
    fields = ", ".join(f"{name}={getattr(task, name)!a}" for name in _DIGESTED.split())
    return hashlib.sha256(f"Revision({fields})".encode()).hexdigest()[:16]
