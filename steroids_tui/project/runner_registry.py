"""The machine's record of this program's runners, in every project: `~/.steroids/runners/state.json`.

A runner that has ended, or was killed, leaves there what the project's next one must know.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from steroids_tui.formats.common import with_liveness
from steroids_tui.formats.json_text.diagnosis import diagnose
from steroids_tui.model.errors import BrokenFile, NotPermitted
from steroids_tui.model.runners import Pause, Runner, RunnerState
from steroids_tui.model.tasks import Task, normal_status
from steroids_tui.model.text import quoted
from steroids_tui.model.times import format_time, parse_time
from steroids_tui.system.home import global_folder
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import (
    DEEPEST_JSON,
    LARGEST_RECORD,
    Stamp,
    TextFile,
    nests_too_deeply,
    read_settled,
    read_text,
    stamp_of,
)
from steroids_tui.system.repeated_keys import refuse_repeats
from steroids_tui.system.writing import make_folder_for, replace_file

Record = dict[str, Any]

# The members of a runner's record that are for later runners.
UNFINISHED = "unfinishedTasks"
HOLDS_WAKEUP = "holdsWakeup"
# The members of a runner's record that others set.
STOP_AFTER_TASK = "stopAfterTask"
DISMISSED = "dismissed"
_INTERRUPTION = "interrupt"
_PAUSES = "pauses"
# By project, the unfinished tasks of runners whose record has been cleared.
_LEFT_OVER = "leftOver"
_KEPT_ENDED_RUNNERS = 10
_REPORTED = {
    state.value: state
    for state in (RunnerState.IDLE, RunnerState.RUNNING, RunnerState.COMPLETED, RunnerState.FAILED)
}
_ADVICE = "Mend the file, or remove it: runners that are at work record themselves again."


def runners_folder() -> Path:
    return global_folder() / "runners"


def log_path(runner_id: str) -> Path:
    # Quoted, so that no id can lead out of the folder.
    return runners_folder() / "logs" / f"{quote(runner_id, safe=' ', errors='replace')}.log"


def raw_log_path(runner_id: str) -> Path:
    return log_path(runner_id).with_suffix(".raw")


def read_runner(runner_id: str) -> Runner | None:
    """One record, without a look at its process. Cheap enough to poll. None while the file is broken."""
    with suppress(BrokenFile):
        path = _state_path()
        return next((one for one in _recorded(path, stamp_of(path)) if one.id == runner_id), None)
    return None


def interrupt(runner_id: str, task: Task) -> None:
    """Asks a runner to start its call again if that began before the task was as it is now."""
    update_record(runner_id, {_INTERRUPTION: f"{task.version} {task.id}"})


def is_interrupted(runner_id: str, task: Task) -> bool:
    """Whether a call that began on this task should be started again."""
    record = read_runner(runner_id)
    version, _, task_id = record.interruption.partition(" ") if record else ("", "", "")
    return task_id == task.id and version.isdecimal() and int(version) > task.version


def read_pause(key: Path | str) -> Pause | None:
    """What stops the runners of a project, or with a program's name all that call it. It may be over."""
    with suppress(BrokenFile):  # The heartbeat reports it.
        return _pause(_member(_present_state(), _PAUSES).get(str(key)))
    return None


def set_pause(key: Path | str, pause: Pause | None) -> None:
    def edit(state: Record) -> None:
        pauses = _member(state, _PAUSES) | {str(key): pause_fields(pause)}
        state[_PAUSES] = {key: fields for key, fields in pauses.items() if fields}

    change_state(edit)


def pause_fields(pause: Pause | None) -> Record | None:
    if pause is None:
        return None
    return {"kind": pause.kind, "reason": pause.reason, "until": pause.until and format_time(pause.until)}


def read_runners() -> list[Runner]:
    path = _state_path()
    return [with_liveness(runner) for runner in _recorded(path, stamp_of(path))]


def register(root: Path, runner_id: str, fields: Record, *, lifts_hold: bool) -> None:
    """Adds a runner's record. It may lift the hold on `wakeup`, which cannot have started this runner."""

    def edit(state: Record) -> None:
        ended = _ended_records(state, root)
        for record in ended.values() if lifts_hold else ():
            record.pop(HOLDS_WAKEUP, None)
        for key in list(ended)[:-_KEPT_ENDED_RUNNERS]:
            if not ended[key].keys() & {HOLDS_WAKEUP, UNFINISHED}:
                del state["runners"][key]
        _merge_fields(state, runner_id, fields)

    change_state(edit)


def take_unfinished(root: Path, is_wanted: Callable[[str], bool]) -> list[tuple[str, Any]]:
    """Takes what runners that have ended or died knew of the wanted tasks, as pairs of id and record."""
    taken: list[tuple[str, Any]] = []

    def is_due(holder: Record) -> bool:
        tasks = _member(holder, UNFINISHED)
        return not tasks or any(map(is_wanted, tasks))

    def edit(state: Record) -> None:
        taken.clear()
        for holder in _with_unfinished(state, root):
            tasks = _member(holder, UNFINISHED)
            taken.extend((key, tasks.pop(key)) for key in list(tasks) if is_wanted(key))
            if not tasks:
                del holder[UNFINISHED]

    if any(map(is_due, _with_unfinished(_present_state(), root))):
        change_state(edit)
    return taken


def update_record(runner_id: str, fields: Record) -> None:
    """Sets these fields of a runner's record, and keeps the others. None removes a field."""
    change_state(lambda state: _merge_fields(state, runner_id, fields))


def remove_record(runner_id: str) -> None:
    """Removes a runner's record, and keeps its unfinished tasks for the project's next runner."""

    def edit(state: Record) -> None:
        record = _member(state["runners"], runner_id)
        state["runners"].pop(runner_id, None)
        if tasks := _member(record, UNFINISHED):
            projects, key = _member(state, _LEFT_OVER), str(_project_path(record))
            earlier = _member(_member(projects, key), UNFINISHED)
            state[_LEFT_OVER] = projects | {key: {UNFINISHED: earlier | tasks}}

    change_state(edit)


def record_wakeup(time: datetime) -> None:
    change_state(lambda state: state.update(lastWakeup=format_time(time)))


def wakeup_hold(root: Path) -> str | None:
    """The error of a runner after which a person must start the next."""
    records = _ended_records(_present_state(), root).values()
    return next((_text(record.get("error")) for record in records if record.get(HOLDS_WAKEUP)), None)


def change_state(edit: Callable[[Record], object]) -> None:
    """Has `edit` change the parsed document in place, under the lock. What it leaves alone is kept."""
    path = _state_path()

    def write() -> None:
        file, state = _read(path)
        if str(version := state.get("version", 1)) not in ("1", "1.0"):
            raise NotPermitted(
                f"{path} has version {json.dumps(version)}, and only version 1 can be changed safely.",
                "Update steroids-tui.",
            )
        if file:
            refuse_repeats(file)
        edit(state)
        replace_file(path, f"{json.dumps(state, indent=2)}\n".encode(), expected=file.stamp if file else None)

    make_folder_for(path, 0o700)
    write_under_lock(path.parent, write)


def _state_path() -> Path:
    return runners_folder() / "state.json"


def _member(record: Record, key: str) -> Record:
    return value if isinstance(value := record.get(key), dict) else {}


def _merge_fields(state: Record, runner_id: str, fields: Record) -> None:
    record = _member(state["runners"], runner_id) | fields
    state["runners"][runner_id] = {key: value for key, value in record.items() if value is not None}


def _ended_records(state: Record, root: Path) -> dict[str, Record]:
    """The records of the project's runners that have ended, oldest first."""
    return {
        key: record
        for key, record in state["runners"].items()
        if isinstance(record, dict)
        and _project_path(record) == root
        and normal_status(_text(record.get("status"))) in (RunnerState.COMPLETED, RunnerState.FAILED)
    }


def _with_unfinished(state: Record, root: Path) -> list[Record]:
    """The records that have unfinished tasks of the project, and no runner to see to them."""
    runners = (
        (with_liveness(_runner(key, record)), record)
        for key, record in state["runners"].items()
        if isinstance(record, dict) and UNFINISHED in record
    )
    ended = [
        record
        for runner, record in runners
        if runner.project_path == root and (runner.is_gone or not runner.reported.is_working)
    ]
    cleared = _member(_member(state, _LEFT_OVER), str(root))
    return [cleared, *ended] if UNFINISHED in cleared else ended


def _present_state() -> Record:
    """The document, for reading only. Cheap enough to poll."""
    return _state_at(path := _state_path(), stamp_of(path))


@lru_cache(maxsize=1)
def _state_at(path: Path, stamp: Stamp) -> Record:
    return _read(path)[1]


@lru_cache(maxsize=1)
def _recorded(path: Path, stamp: Stamp) -> list[Runner]:
    records = _state_at(path, stamp)["runners"]
    return [_runner(key, record) for key, record in records.items() if isinstance(record, dict)]


def _read(path: Path) -> tuple[TextFile | None, Record]:
    def read() -> tuple[TextFile | None, Record]:
        file = read_text(path, limit=LARGEST_RECORD)
        return file, _parse(file) if file else {"version": 1, "runners": {}}

    return read_settled(path, read)


def _parse(file: TextFile) -> Record:
    try:
        state = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        broken = diagnose(file, error)
        raise BrokenFile(file.path, broken.cause, broken.line, _ADVICE) from error
    if not isinstance(state, dict):
        raise BrokenFile(file.path, "it is not a JSON object", None, _ADVICE)
    if nests_too_deeply(state):
        raise BrokenFile(file.path, f"its values are nested more than {DEEPEST_JSON} deep", None, _ADVICE)
    if state.get("runners") in (None, []):
        state["runners"] = {}
    if not isinstance(state["runners"], dict):
        raise BrokenFile(file.path, 'its "runners" is not an object with a member for each id', None, _ADVICE)
    return state


def _runner(key: str, record: Record) -> Runner:
    status = normal_status(_text(record.get("status")))
    unknown = "" if status in _REPORTED else f"Its status {quoted(status)} is not one that a runner has."
    return Runner(
        id=key,
        reported=_REPORTED.get(status, RunnerState.FAILED),
        project_path=_project_path(record),
        task_id=_text(record.get("currentTask")) or None,
        role=normal_status(_text(record.get("role"))),
        pid=_pid(record.get("pid")),
        started_at=parse_time(record.get("startedAt")),
        heartbeat_at=parse_time(record.get("lastHeartbeat")),
        completed_at=parse_time(record.get("completedAt")),
        error=_text(record.get("error")) or unknown,
        log_path=log_path(key),
        step=_text(record.get("step")),
        takes_slot=record.get("onlyMerges") is not True,
        process_mark=_text(record.get("processMark")),
        phase=_text(record.get("phase")),
        action=_text(record.get("action")),
        cost=cost if isinstance(cost := record.get("costUsd"), int | float) and 0 <= cost < 1e15 else None,
        tokens=tokens if type(tokens := record.get("tokens")) is int else None,
        pause=_pause(record.get("pause")),
        silent_since=parse_time(record.get("silentSince")),
        raw_log_path=raw_log_path(key) if record.get("hasRawLog") is True else None,
        stops_after_task=record.get(STOP_AFTER_TASK) is True,
        interruption=_text(record.get(_INTERRUPTION)),
        is_dismissed=record.get(DISMISSED) is True,
        failing_tasks=tuple(map(_text, ids)) if isinstance(ids := record.get("failingTasks"), list) else (),
    )


def _pause(value: Any) -> Pause | None:
    if not isinstance(value, dict):
        return None
    return Pause(_text(value.get("kind")), _text(value.get("reason")), parse_time(value.get("until")))


def _project_path(record: Record) -> Path | None:
    text = _text(record.get("projectPath"))
    try:
        # By way of bytes, since cron and a terminal may differ in their locale.
        name = os.fsdecode(text.encode(errors="surrogateescape"))
        return Path(os.path.realpath(os.path.expanduser(name))) if name else None
    except ValueError:
        return None


def _pid(value: Any) -> int | None:
    """A recorded pid, unless it is zero or negative: those would name whole groups of processes."""
    text = _text(value).strip().removesuffix(".0")
    return int(text) or None if text.isdecimal() and len(text) < 20 else None


def _text(value: object) -> str:
    return str(value) if type(value) in (str, int, float) else ""
