"""The runners of a project, of which only those at work in the background have a row.

`steroids loop`, a runner that has ended and a provider that refuses work are told from the calls.
"""

import json
import os
import re
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.common import with_liveness
from steroids_tui.formats.steroids_sqlite.database import Database
from steroids_tui.formats.steroids_sqlite.global_database import GlobalDatabase, Records, daemon_logs
from steroids_tui.formats.steroids_sqlite.live_log import render_event
from steroids_tui.formats.steroids_sqlite.schema import Row, Schema, marks
from steroids_tui.formats.steroids_sqlite.settings import SettingsReader
from steroids_tui.formats.steroids_sqlite.views import ACTIVE, read_time
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import Pause, PauseKind, Role, Runner, RunnerState
from steroids_tui.model.times import LONG_AGO, parse_time
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import STATE_FOLDER

LOOP = "loop"
RUNNER_STARTED = re.compile(r"^Runner started \(ID: ([\w-]+), PID: (\d{1,9})\)", re.MULTILINE)

_CALL_TEXTS = "task_id role provider model status runner_id created_at"
_CALL_NUMBERS = "id success last_activity_at_ms"
_LATEST_CALLS = 30
_MOST_ENDED = 5
_MOST_LOGS_SEARCHED = 500
# After this long without output, steroids-cli itself takes a call to hang.
_LONG_SILENCE = timedelta(minutes=10)
_NO_CREDIT = "credit_exhaustion"
_HOW_IT_GOES_ON = "Its runners have ended. Start them again once that is mended."


class _Call(NamedTuple):
    id: str
    task_id: str
    role: str
    provider: str
    model: str
    runner_id: str
    is_running: bool
    has_failed: bool
    started_at: datetime
    heard_at: datetime


class _Incident(NamedTuple):
    """Running out of credit. steroids-cli records it with no task, and never marks it as over."""

    runner_id: str
    time: datetime
    provider: str
    role: str
    message: str


class _Traces(NamedTuple):
    # The latest and all that are running, the newest first.
    calls: Sequence[_Call] = ()
    incident: _Incident | None = None
    has_work: bool = False


class Runners:
    def __init__(
        self, boundary: Boundary, project: Database, machine: GlobalDatabase, settings: SettingsReader
    ) -> None:
        self._boundary, self._root = boundary, boundary.root
        self._project, self._machine, self._settings = project, machine, settings
        self._traces: tuple[Hashable, _Traces] = (None, _Traces())
        # The pid and start of `steroids loop`, with the call for which it was looked up.
        self._loop: tuple[str, tuple[int, datetime] | None] = ("", None)
        self._logs: dict[str, tuple[int, Path] | None] = {}
        # As of the last reading: the ids of the calls that are recorded as running, with no runner left.
        self.cut_off: frozenset[str] = frozenset()

    def read(self) -> list[Runner]:
        # In this order, so that the runner of each call that is read has made its row already.
        traces, records = self._read_traces(), self._machine.records()
        at_work: set[str] = set()
        runners = [self._with_call(with_liveness(one), traces, at_work) for one in records.runners]
        if loop := self._loop_runner(traces, runners):
            runners.append(self._with_call(loop, traces, at_work))
        self.cut_off = frozenset(call.id for call in traces.calls if call.is_running) - at_work
        ended = {one.id: one for one in self._ended(traces, records)}
        for refused in self._refusals(traces, records) if traces.has_work else ():
            earlier = ended.get(refused.id)
            ended[refused.id] = (
                earlier._replace(reported=refused.reported, pause=refused.pause) if earlier else refused
            )
        recorded = {one.id for one in runners}
        return [*runners, *(one for one in ended.values() if one.id not in recorded)]

    def _read_traces(self) -> _Traces:
        stamp = self._project.stamp()
        if stamp != self._traces[0]:
            # Loading reports a broken project; its runners are still shown, with their daemons' logs.
            with suppress(SteroidsError):
                self._traces = stamp, self._project.read(_read_traces)
        return self._traces[1]

    def _with_call(self, runner: Runner, traces: _Traces, at_work: set[str]) -> Runner:
        """The runner with its running call. Unless it has gone, its calls are added to `at_work`."""
        if runner.project_path != self._root:
            return runner
        since = (runner.started_at or LONG_AGO).replace(microsecond=0)

        def is_own(call: _Call) -> bool:
            # One that names no runner and is older is what another left behind.
            is_on_its_task = call.task_id == runner.task_id and call.started_at >= since
            return call.runner_id == runner.id if call.runner_id else is_on_its_task

        calls = [call for call in traces.calls if call.is_running and is_own(call)]
        if not calls:
            return runner
        at_work.update(() if runner.is_gone else (call.id for call in calls))
        runner = runner._replace(role=calls[0].role, step=runner.step or calls[0].model)
        with suppress(SteroidsError):
            if os.path.exists(log := self._boundary.resolve(f"{STATE_FOLDER}/invocations/{calls[0].id}.log")):
                return runner._replace(log_path=log, render_log_line=render_event)
        return runner

    def _loop_runner(self, traces: _Traces, runners: Sequence[Runner]) -> Runner | None:
        """`steroids loop`, if the latest call is no runner's. It is dead if it left that call running."""
        call = traces.calls[0] if traces.calls else None
        if call is None or call.runner_id or any(one.task_id == call.task_id for one in runners):
            return None
        from steroids_tui.system.processes import find_process  # It brings psutil.

        if self._loop[0] != call.id:
            self._loop = call.id, find_process(self._root, "steroids", LOOP)
        pid, started_at = self._loop[1] or (None, call.started_at)
        loop = with_liveness(
            Runner(
                id=LOOP,
                reported=RunnerState.RUNNING,
                project_path=self._root,
                task_id=call.task_id,
                pid=pid,
                started_at=min(started_at, call.started_at),
                heartbeat_at=call.heard_at,
                is_gone=pid is None,
                has_heartbeat=False,
                stale_after=_LONG_SILENCE,
            )
        )
        return None if loop.is_gone and not (call.is_running and traces.has_work) else loop

    def _ended(self, traces: _Traces, records: Records) -> Iterator[Runner]:
        """The latest runners that have ended, each with its log if it was in the background."""
        recorded = {one.id for one in records.runners}
        named = [*(call.runner_id for call in traces.calls), *(one.runner_id for one in records.workstreams)]
        # A workstream names its launcher, as `launcher:PID`, until its runner has begun.
        ids = [key for key in dict.fromkeys(named) if key and ":" not in key and key not in recorded]
        del ids[_MOST_ENDED:]
        if unknown := set(ids) - self._logs.keys():
            self._logs |= dict.fromkeys(unknown) | _find_logs(unknown)
        for key in ids:
            calls, (pid, log) = (
                [one for one in traces.calls if one.runner_id == key],
                self._logs[key] or (None, None),
            )
            if calls or log:
                yield Runner(
                    id=key,
                    reported=RunnerState.COMPLETED,
                    project_path=self._root,
                    pid=pid,
                    started_at=calls[-1].started_at if calls else None,
                    completed_at=calls[0].heard_at if calls else None,
                    log_path=log,
                    step="ended during a call" if calls and calls[0].is_running else "",
                    has_heartbeat=False,
                )

    def _refusals(self, traces: _Traces, records: Records) -> Iterator[Runner]:
        """A blocked runner for each provider that has refused work, and has done none since."""
        now, incident = datetime.now(UTC), traces.incident
        if incident and any(
            _went_well(one, incident.time) and incident.role in (one.role, "orchestrator")
            for one in traces.calls
        ):
            incident = None
        for provider, reason, kind, until, since in records.backoffs:
            if not (until and until > now and provider in self._settings.read().providers):
                continue
            calls = [call for call in traces.calls if call.provider == provider]
            if any(_went_well(call, since or now) for call in calls):
                continue
            # The provider may have refused another project's runner.
            runner_id = calls[0].runner_id if calls and calls[0].has_failed else ""
            if incident and incident.provider == provider:
                runner_id, incident = incident.runner_id, None
            yield self._blocked(runner_id, provider, _kind_of(kind, reason), reason, until)
        if incident:
            kind = _kind_of("", incident.message)
            yield self._blocked(incident.runner_id, incident.provider, kind, incident.message, None)

    def _blocked(
        self, runner_id: str, provider: str, kind: PauseKind, said: str, until: datetime | None
    ) -> Runner:
        reason = f"{provider} said: {said.strip().rstrip('.') or 'nothing'}. {_HOW_IT_GOES_ON}"
        return Runner(
            runner_id or provider,
            RunnerState.BLOCKED,
            self._root,
            has_heartbeat=False,
            pause=Pause(kind, reason, until),
        )


def _went_well(call: _Call, since: datetime) -> bool:
    return not call.has_failed and call.started_at >= since.replace(microsecond=0)


def _kind_of(recorded: str, message: str) -> PauseKind:
    """steroids-cli records a rate limit as it does a lack of credit, but in words of its own."""
    if recorded == "auth_error":
        return PauseKind.LOGIN
    return (
        PauseKind.LIMIT if re.search("rate.?limit|usage.?limit", message, re.IGNORECASE) else PauseKind.CREDIT
    )


def _read_traces(connection: sqlite3.Connection, schema: Schema) -> _Traces:
    def calls(rest: str) -> list[Row]:
        return schema.select(connection, "task_invocations", _CALL_TEXTS, _CALL_NUMBERS, rest)

    # An index answers the inner query, so the prompts and responses in the table are not touched.
    are_running = "WHERE rowid IN (SELECT rowid FROM task_invocations WHERE status = 'running')"
    running = calls(are_running) if schema.has("task_invocations", "status") else []
    rows = {*running, *calls(f"ORDER BY rowid DESC LIMIT {_LATEST_CALLS}")}
    latest = f"WHERE failure_mode = '{_NO_CREDIT}' AND resolved_at IS NULL ORDER BY rowid DESC LIMIT 1"
    incidents = schema.select(connection, "incidents", "runner_id detected_at details", "", latest)
    any_open = f"WHERE status IN ({marks(ACTIVE)}) LIMIT 1"
    return _Traces(
        [_call(row) for row in sorted(rows, key=lambda row: row[-3], reverse=True)],
        _incident(*incidents[0]) if incidents else None,
        bool(schema.select(connection, "tasks", "id", "", any_open, ACTIVE)),
    )


def _call(row: Row) -> _Call:
    task_id, role, provider, model, status, runner_id, created, key, success, active = row
    started, is_running = read_time(created) or LONG_AGO, status == "running"
    heard = (parse_time(active) if active else None) or started
    return _Call(
        str(key),
        task_id,
        role,
        provider,
        model,
        runner_id,
        is_running,
        not (success or is_running),
        started,
        heard,
    )


def _incident(runner_id: str, time: str, details: str) -> _Incident:
    fields = {}
    with suppress(ValueError, TypeError, RecursionError):
        fields = dict(json.loads(details))
    return _Incident(
        runner_id,
        read_time(time) or LONG_AGO,
        str(fields.get("provider") or "The provider"),
        str(fields.get("role") or Role.CODER),
        str(fields.get("message") or ""),
    )


def _find_logs(runner_ids: set[str]) -> dict[str, tuple[int, Path]]:
    """The pid and the log of each runner. A log is named by the pid, and its first line has the id."""
    found: dict[str, tuple[int, Path]] = {}
    stamps = ((_changed_at(path), path) for path in daemon_logs().glob("daemon-*.log"))
    for _, path in sorted(stamps, reverse=True)[:_MOST_LOGS_SEARCHED]:
        started = RUNNER_STARTED.search(log_start(path))
        if started and started[1] in runner_ids:
            found[started[1]] = int(started[2]), path
            if len(found) == len(runner_ids):
                break
    return found


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def log_start(path: Path, size: int = 4096) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size).decode(errors="replace")
    return ""
