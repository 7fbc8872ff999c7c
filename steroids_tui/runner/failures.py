"""Telling a task that its agent cannot do from an agent that can do nothing."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from steroids_tui.model.changes import Change, OpenDispute
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.runner.errors import RunnerFailed

MOST_FAILED_CALLS = 3
_MOST_FAILING_TASKS = 3
_DIGESTED = "status version section_id title source_file description assignee blocked_reason"


class FailingTask(NamedTuple):
    task: Task
    role: Role
    calls: int = 0
    # Reads on from "The coder".
    cause: str = ""
    # A call that did not end well has changed the repository.
    left_work: bool = False

    def dispute(self, snapshot: Snapshot) -> list[Change]:
        reason = f"{self.calls} calls of the {self.role} failed in a row. On the last, it {self.cause}."
        return [OpenDispute(self.task.id, self.task.revision, reason, "system")]


class FailureCounter:
    """Counts failed calls.

    A failing task is set aside, and disputed only once there is no sign that the agent is at fault.
    Disputing it at once would let a runner that cron starts again and again dispute the whole backlog.
    """

    def __init__(self, inherited: Mapping[str, Any], snapshot: Snapshot) -> None:
        """Starts from an earlier runner's `record`. What it says of a task that has changed is dropped."""
        self._failing: dict[str, FailingTask] = {}
        self._roles_that_worked: set[Role] = set()
        for task_id, one in inherited.items():
            with suppress(KeyError, TypeError, ValueError, OverflowError):
                if one["revision"] == _digest(task := snapshot.tasks[task_id]) and not task.disputed:
                    self._failing[task_id] = FailingTask(
                        task, Role(one["role"]), int(one["calls"]), str(one["cause"]), bool(one["leftWork"])
                    )

    def record(self) -> dict[str, object]:
        return {
            task.id: {
                "revision": _digest(task),
                "role": role,
                "calls": calls,
                "cause": cause,
                "leftWork": left_work,
            }
            for task, role, calls, cause, left_work in self._failing.values()
            if calls or left_work
        }

    def is_set_aside(self, task: Task) -> bool:
        failing = self._of(task)
        return failing is not None and failing.calls >= MOST_FAILED_CALLS

    def has_work_left_over(self, task: Task) -> bool:
        failing = self._of(task)
        return failing is not None and failing.left_work

    def unfinished(self, before: Task, after: Task, role: Role, cause: str, *, left_work: bool) -> None:
        """Notes a call that did not end well.

        `before` and `after` are the task around the call. With no cause it was stopped, and did not fail.
        Raises RunnerFailed if every call fails.
        """
        earlier = self._of(before) or FailingTask(before, role)
        calls = earlier.calls + 1 if cause else earlier.calls
        self._failing[before.id] = FailingTask(
            after, role, calls, cause or earlier.cause, left_work or earlier.left_work
        )
        if len(aside := self._set_aside(role)) >= _MOST_FAILING_TASKS:
            raise self._agent_failure(aside)

    def succeeded(self, task: Task, role: Role) -> list[FailingTask]:
        """Notes a call that ended well. Returns the tasks to dispute, now that the agent is seen to work."""
        self._roles_that_worked.add(role)
        self._failing.pop(task.id, None)
        return self._give_up(role)

    def with_no_work_left(self) -> list[FailingTask]:
        """The tasks to dispute. Raises RunnerFailed if an agent has failed on several, and never worked."""
        for role in Role:
            if role not in self._roles_that_worked and len(aside := self._set_aside(role)) > 1:
                raise self._agent_failure(aside)
        return [failing for role in Role for failing in self._give_up(role)]

    def _of(self, task: Task) -> FailingTask | None:
        failing = self._failing.get(task.id)
        return failing if failing and failing.task.revision == task.revision else None

    def _set_aside(self, role: Role) -> list[FailingTask]:
        return [one for one in self._failing.values() if one.role is role and one.calls >= MOST_FAILED_CALLS]

    def _give_up(self, role: Role) -> list[FailingTask]:
        return [self._failing.pop(one.task.id) for one in self._set_aside(role)]

    def _agent_failure(self, aside: list[FailingTask]) -> RunnerFailed:
        # The tasks were not at fault, so the next runner owes them every try.
        self._failing = {key: one._replace(calls=0) for key, one in self._failing.items()}
        last = aside[-1]
        return RunnerFailed(
            f"Every call of the {last.role} has failed, on {counted(len(aside), 'task')}. "
            f"On {quoted(last.task.title)} it {last.cause}.",
            "Check its login, quota and permissions. These tasks were not disputed.",
        )


def _digest(task: Task) -> str:
    """Stands for the task's revision in `state.json`, so the text must stay as version 1 spelled it."""
    fields = ", ".join(f"{name}={getattr(task, name)!a}" for name in _DIGESTED.split())
    return hashlib.sha256(f"Revision({fields})".encode()).hexdigest()[:16]
