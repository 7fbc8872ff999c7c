"""What a task and a project may still spend, by the calls that the tasks record."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from steroids_tui.model.calls import Call, format_money, total_cost
from steroids_tui.model.changes import OpenDispute
from steroids_tui.model.disputes import OVER_BUDGET
from steroids_tui.model.runners import Pause, PauseKind
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted
from steroids_tui.model.times import LONG_AGO
from steroids_tui.project import Project
from steroids_tui.runner.agents.programs import configured_agents

_DAY = timedelta(days=1)


class Budgets:
    """The budgets as they stand in one snapshot."""

    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._task, self._day, self._day_tokens = (
            project.config.get(f"runners.budget.{key}") for key in ("task", "day", "dayTokens")
        )
        self._now = project.clock()

    @cached_property
    def _today(self) -> list[Call]:
        has_day_budget = self._day is not None or self._day_tokens is not None
        return _calls_since(self._snapshot, self._now - _DAY) if has_day_budget else []

    def dollars_left(self, task: Task) -> float | None:
        """What the task's next call may spend. None if there is no limit."""
        budgets = ((self._task, self._counted_calls(task)), (self._day, self._today))
        left = [budget - (total_cost(calls) or 0) for budget, calls in budgets if budget is not None]
        return round(min(left), 6) if left else None

    def dispute(self, task: Task) -> OpenDispute | None:
        """What hands a task to a person, if it has spent its budget."""
        if self._task is None or (spent := total_cost(self._counted_calls(task)) or 0) < self._task:
            return None
        reason = (
            f"{OVER_BUDGET} it has spent {format_money(spent)}, and runners.budget.task is "
            f"{format_money(self._task)}. Letting it go on grants it that much again."
        )
        return OpenDispute(task.id, task.revision, reason, "system")

    def day_pause(self) -> Pause | None:
        """Why no call may start, until enough of the spending is a day old."""
        pauses = [
            self._pause("day", self._day, lambda call: call.usage.cost_usd or 0, format_money),
            self._pause(
                "dayTokens",
                self._day_tokens,
                lambda call: call.usage.tokens,
                lambda n: counted(int(n), "token"),
            ),
        ]
        return max(
            filter(None, pauses), key=lambda one: (one.until is None, one.until or LONG_AGO), default=None
        )

    def _pause(
        self, key: str, budget: float | None, amount: Callable[[Call], float], spelled: Callable[[float], str]
    ) -> Pause | None:
        left = spent = round(sum(map(amount, self._today)), 6)
        if budget is None or spent < budget:
            return None
        reason = (
            f"The last 24 hours have cost {spelled(spent)}, and runners.budget.{key} is {spelled(budget)}."
        )
        for call in self._today:
            if (left := round(left - amount(call), 6)) < budget and call.started_at:
                return Pause(PauseKind.BUDGET, reason, call.started_at + _DAY)
        return Pause(PauseKind.BUDGET, reason)

    def _counted_calls(self, task: Task) -> Sequence[Call]:
        """A task's calls since a person last let it go on past its budget."""
        grants = (
            one.resolved_at
            for one in self._snapshot.disputes_of(task.id)
            if one.reason.startswith(OVER_BUDGET) and not one.is_withdrawn
        )
        since = max(filter(None, grants), default=None)
        return [call for call in task.calls if not since or (call.started_at or LONG_AGO) >= since]


def budget_warnings(project: Project) -> list[str]:
    """Which budgets cannot be kept, because an agent does not report what they count."""
    is_set = {
        key: project.config.get(f"runners.budget.{key}") is not None for key in ("task", "day", "dayTokens")
    }
    warnings = []
    for role, agent in configured_agents(project).items():
        name = f"The {role} ({agent.program})"
        if (is_set["task"] or is_set["day"]) and not agent.reports_cost:
            advice = " runners.budget.dayTokens counts its tokens." if agent.has_stream else ""
            warnings.append(f"{name} reports no cost, so a budget in dollars cannot be kept for it.{advice}")
        if is_set["dayTokens"] and not agent.has_stream:
            warnings.append(f"{name} reports no tokens, so runners.budget.dayTokens cannot be kept for it.")
    return warnings


def _calls_since(snapshot: Snapshot, since: datetime) -> list[Call]:
    """Oldest first. A task that was completed before then has had no call since, and is not parsed."""
    calls = (
        call
        for task in snapshot.tasks.values()
        if task.calls and not (task.stage is Stage.DONE and task.changed_at and task.changed_at < since)
        for call in task.calls
        if call.started_at and call.started_at > since
    )
    return sorted(calls, key=lambda call: call.started_at or since)
