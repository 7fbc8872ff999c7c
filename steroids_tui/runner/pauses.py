"""When a runner must wait: for a person, the day's budget, a program's usage limit, or its next try."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from steroids_tui.model.runners import Pause, PauseKind, Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.times import format_local
from steroids_tui.project import Project
from steroids_tui.project.runner_registry import read_pause, set_pause
from steroids_tui.runner.agents.programs import Agent
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.errors import RunnerFailed

_LONGEST_DELAY = timedelta(minutes=5)
# A limit counts as no failure, so with no pause at all the calls would never end.
_SHORTEST_LIMIT = timedelta(seconds=1)


def project_pause(project: Project, snapshot: Snapshot) -> Pause | None:
    """What holds up every runner of the project: a person, or the day's budget."""
    return read_pause(project.root) or Budgets(project, snapshot).day_pause()


def limit_of(project: Project, agent: Agent) -> Pause | None:
    """The usage limit that any runner has met with this agent's program, until it resets."""
    pause = read_pause(f"program:{agent.program}")
    return pause if pause and pause.until and pause.until > project.clock() else None


def set_limit(agent: Agent, pause: Pause | None) -> None:
    set_pause(f"program:{agent.program}", pause)


class Pauses:
    """One runner's view of what holds its agents up."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._retries: dict[Role, Pause] = {}
        self._setbacks: Counter[Role] = Counter()
        # When each role's present run of limits and spent budgets began.
        self._since: dict[Role, datetime] = {}

    def by_role(self, agents: Mapping[Role, Agent], of_budget: Pause | None) -> dict[Role, Pause]:
        """The roles that may not be called just now."""
        now = self._project.clock()
        retries = {role: one for role, one in self._retries.items() if one.until and one.until > now}
        pauses = {
            role: of_budget or limit_of(self._project, agent) or retries.get(role)
            for role, agent in agents.items()
        }
        return {role: pause for role, pause in pauses.items() if pause}

    def require_bearable(self, role: Role, pause: Pause) -> None:
        """Raises RunnerFailed if the role's wait for a limit or a budget is longer than runners.maxPause."""
        if pause.kind not in (PauseKind.LIMIT, PauseKind.BUDGET):
            return
        now, longest = self._project.clock(), self._project.duration("runners.maxPause")
        since = self._since.setdefault(role, now)
        until = f" It lasts until {format_local(pause.until, now)}." if pause.until else ""
        if pause.kind == PauseKind.LIMIT and (pause.until or now) - since > longest:
            raise RunnerFailed(
                f"{pause.reason}{until} That is a longer wait than runners.maxPause.",
                "If it is over sooner, `steroids-tui runners resume` forgets it.",
            )
        # The budget is waited for even if it frees too late, since a person may raise it meanwhile.
        if pause.kind == PauseKind.BUDGET and now - since >= longest:
            raise RunnerFailed(f"Out of budget. {pause.reason}{until}", "Raise it, or start a runner later.")

    def succeeded(self, role: Role) -> None:
        del self._setbacks[role]
        self._since.pop(role, None)

    def failed(self, role: Role, cause: str) -> None:
        self._since.pop(role, None)
        self._retries[role] = Pause(PauseKind.RETRY, f"The {role} {cause}.", self._next_try(role))

    def limited(self, role: Role, agent: Agent, cause: str, resets_at: datetime | None) -> None:
        """Has every runner wait that uses the program. With no time of reset to go by, the waits grow."""
        now = self._project.clock()
        is_known = resets_at is not None and resets_at > now
        until = resets_at if resets_at and is_known else max(self._next_try(role), now + _SHORTEST_LIMIT)
        # A call that was under way in another runner may have been told more.
        if is_known or not limit_of(self._project, agent):
            set_limit(
                agent, Pause(PauseKind.LIMIT, f"{agent.program}: {cause.partition(': ')[2] or cause}.", until)
            )

    def _next_try(self, role: Role) -> datetime:
        first = self._project.duration("runners.retryDelay").total_seconds()
        seconds = min(first * 2 ** min(self._setbacks[role], 30), _LONGEST_DELAY.total_seconds())
        self._setbacks[role] += 1
        return self._project.clock() + timedelta(seconds=seconds)
