"""The team's agents, as runners."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.ralph_team.folder import TeamFolder
from steroids_tui.formats.ralph_team.locations import LOGS, role_spellings
from steroids_tui.formats.ralph_team.state_file import Record
from steroids_tui.formats.ralph_team.team import RunState
from steroids_tui.formats.ralph_team.tickets import BLOCKED, PR_OPEN, WORKFLOW, assignee_in, status_in
from steroids_tui.formats.ralph_team.values import Fields, fields_of, line_of, number_of, numbers_of
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.tasks import Stage, normal_status
from steroids_tui.model.times import parse_time
from steroids_tui.system.reading import Stamp, stamp_of

# An agent leaves no trace for the whole of an iteration.
_SILENT_AFTER = timedelta(minutes=30)
_STATES = {
    **dict.fromkeys(("working", "active", "running", "busy", "in_progress"), RunnerState.RUNNING),
    "blocked": RunnerState.BLOCKED,
}
_LOG_NAME = re.compile(r"(.+?)(?:-issue-(.+?))?(?:-iter(?:ation)?-\d+|-\d{4}[\dT_:-]*)?\.log")
# The loop's own log, which is the nearest thing to one for its architect.
_TEAM_LOG = "run-team"
# Only so many of a role's logs are looked at again while the folder gains none.
_RECENT_LOGS = 3


class _Log(NamedTuple):
    written_at: datetime
    path: Path
    ticket: str


class Agents:
    """Reads the team's agents from its state files and logs.

    For any thread: what it remembers is replaced whole.
    """

    def __init__(self, folder: TeamFolder) -> None:
        self._folder = folder
        self._logs_path = folder.path / LOGS
        self._listing: tuple[Stamp, dict[str, list[tuple[Path, str]]]] = (None, {})
        self._cleared: set[tuple[Path, int]] = set()

    def runners(self, runs: Sequence[RunState]) -> list[Runner]:
        if (stamp := stamp_of(self._logs_path)) != self._listing[0]:
            self._listing, self._cleared = (stamp, self._list_logs()), set()
        runners = [
            self._runner(one, line_of(role), fields_of(agent))
            for one in runs
            if not one.error
            for role, agent in one.state.agents.items()
        ]
        return sorted(runners, key=lambda runner: runner.reported is not RunnerState.RUNNING)

    def _runner(self, one: RunState, role: str, agent: Fields) -> Runner:
        run, state, _ = one
        number, said = number_of(agent.get("current_ticket")), normal_status(line_of(agent.get("status")))
        record = state.records.get(number)
        reported = _STATES.get(said, RunnerState.IDLE)
        steps = [said] if said not in (*_STATES, "idle", "") else []
        if record and reported is not RunnerState.IDLE and _has_moved_on(record, role):
            reported, steps = RunnerState.IDLE, [f"#{number} is {status_in(record.fields)}"]
        elif record and reported is RunnerState.RUNNING and status_in(record.fields) == BLOCKED:
            reported = RunnerState.BLOCKED
        is_idle = reported is RunnerState.IDLE
        if number and not record and not is_idle:
            steps.append(f"#{number}")
        if agent.get("iterations") and not is_idle:
            steps.append(f"iteration {line_of(agent['iterations'])}")
        if agent.get("queue"):
            steps.append("next " + ", ".join(f"#{queued}" for queued in numbers_of(agent["queue"])))
        log = self._newest_log(role, number)
        last_action = parse_time(agent.get("last_action_at")) or (None if is_idle else state.updated_at)
        is_blocked = record and reported is RunnerState.BLOCKED
        return Runner(
            id=run.id_of(role),
            reported=reported,
            project_path=self._folder.boundary.root,
            task_id=run.id_of(number) if record and not is_idle else None,
            heartbeat_at=max(filter(None, (last_action, log.written_at if log else None)), default=None),
            error=line_of(record.fields.get("blocked_reason")) if record and is_blocked else "",
            log_path=log.path if log else None,
            name=run.id_of(role),
            step=", ".join(steps),
            has_heartbeat=False,
            stale_after=_SILENT_AFTER,
        )

    def _newest_log(self, role: str, ticket: str) -> _Log | None:
        for name in (*role_spellings(role), *([_TEAM_LOG] if role == "architect" else [])):
            found = filter(None, (self._look_at(*log) for log in self._listing[1].get(name, ())))
            # Under the short name, a log about another ticket is another agent's.
            if logs := [log for log in found if name == role or not ticket or log.ticket in ("", ticket)]:
                return max(logs)
        return None

    def _look_at(self, path: Path, ticket: str) -> _Log | None:
        if (stamp := stamp_of(path)) is None:
            return None
        if (path, stamp[0]) not in self._cleared:
            try:
                self._folder.resolve(f"{LOGS}/{path.name}")
            except SteroidsError:
                return None
            self._cleared.add((path, stamp[0]))
        return _Log(datetime.fromtimestamp(stamp[2] / 1e9, UTC), path, ticket)

    def _list_logs(self) -> dict[str, list[tuple[Path, str]]]:
        by_role: dict[str, list[tuple[int, Path, str]]] = defaultdict(list)
        for name in self._folder.names(LOGS, ".log"):
            path = self._folder.path / name
            if (parts := _LOG_NAME.fullmatch(path.name)) and (stamp := stamp_of(path)):
                by_role[parts[1]].append((stamp[2], path, number_of(parts[2])))
        return {role: [log[1:] for log in sorted(logs)[-_RECENT_LOGS:]] for role, logs in by_role.items()}


def _has_moved_on(record: Record, role: str) -> bool:
    """Whether the ticket has left this role's hands.

    Agent records go stale, and the ticket is the better evidence. Others may be reviewing an open PR.
    """
    status = status_in(record.fields)
    short_assignee = role_spellings(assignee_in(record.fields))[-1]
    is_its_author = role != "reviewer" and short_assignee in role_spellings(role)
    return WORKFLOW.stage_of(status) is Stage.DONE or (status == PR_OPEN and is_its_author)
