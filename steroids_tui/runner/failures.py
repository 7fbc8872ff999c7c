"""Telling a task that its agent cannot do from an agent that can do nothing."""

from typing import NamedTuple

from steroids_tui.model.changes import Change, OpenDispute
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.runner.errors import RunnerFailed

MOST_FAILED_CALLS = 3
_MOST_FAILING_TASKS = 3


class Failing(NamedTuple):
    task: Task
    role: Role
    calls: int
    # Reads on from "The coder".
    cause: str

    def dispute(self, snapshot: Snapshot) -> list[Change]:
        reason = f"{self.calls} calls of the {self.role} failed in a row. On the last, it {self.cause}."
        return [OpenDispute(self.task.id, self.task.revision, reason, "system")]


class Failures:
    """A failing task is set aside, and disputed only once there is no sign that the agent is at fault.

    Disputing it at once would let a runner that cron starts again and again dispute the whole backlog.
    """

    def __init__(self) -> None:
        self._failing: dict[str, Failing] = {}
        self._roles_that_worked: set[Role] = set()

    def is_set_aside(self, task: Task) -> bool:
        failing = self._failing.get(task.id)
        return bool(failing and failing.calls >= MOST_FAILED_CALLS and failing.task.revision == task.revision)

    def failed(self, before: Task, after: Task, role: Role, cause: str) -> None:
        """`before` and `after` are the task around the call. Raises RunnerFailed if every call fails."""
        earlier = self._failing.get(before.id)
        calls = earlier.calls if earlier and earlier.task.revision == before.revision else 0
        self._failing[before.id] = Failing(after, role, calls + 1, cause)
        if len(aside := self._set_aside(role)) >= _MOST_FAILING_TASKS:
            raise _agent_fails(aside)

    def succeeded(self, task: Task, role: Role) -> list[Failing]:
        """Returns the tasks to dispute, now that the agent has been seen to work."""
        self._roles_that_worked.add(role)
        self._failing.pop(task.id, None)
        return self._give_up(role)

    def with_no_work_left(self) -> list[Failing]:
        """The tasks to dispute. Raises RunnerFailed if an agent has failed on several, and never worked."""
        for role in Role:
            if role not in self._roles_that_worked and len(aside := self._set_aside(role)) > 1:
                raise _agent_fails(aside)
        return [failing for role in Role for failing in self._give_up(role)]

    def _set_aside(self, role: Role) -> list[Failing]:
        return [one for one in self._failing.values() if one.role is role and one.calls >= MOST_FAILED_CALLS]

    def _give_up(self, role: Role) -> list[Failing]:
        return [self._failing.pop(one.task.id) for one in self._set_aside(role)]


def _agent_fails(aside: list[Failing]) -> RunnerFailed:
    last = aside[-1]
    return RunnerFailed(
        f"Every call of the {last.role} has failed, on {counted(len(aside), 'task')}. "
        f"On {quoted(last.task.title)} it {last.cause}.",
        "Check its login, quota and permissions. These tasks were not disputed.",
    )
