"""`~/.steroids/runners/state.json`: the runners of every Steroids JSON project."""

import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from steroids_tui.formats.common import with_liveness
from steroids_tui.formats.json_text.diagnosis import diagnose
from steroids_tui.formats.steroids_json.views import Record, text_of
from steroids_tui.model.errors import BrokenFile, NotPermitted
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.tasks import normal_status
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_time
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
from steroids_tui.system.writing import make_folder_for, replace_file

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


def read_runners() -> list[Runner]:
    path = runners_folder() / "state.json"
    return [with_liveness(runner) for runner in _recorded(path, stamp_of(path))]


def read_state() -> Record:
    return _read(runners_folder() / "state.json")[1]


def change_state(edit: Callable[[Record], object]) -> None:
    """`edit` changes the parsed document in place, under the lock. What it leaves alone is kept."""
    path = runners_folder() / "state.json"

    def write() -> None:
        file, state = _read(path)
        if str(version := state.get("version", 1)) not in ("1", "1.0"):
            raise NotPermitted(
                f"{path} has version {json.dumps(version)}, and only version 1 can be changed safely.",
                "Update steroids-tui.",
            )
        edit(state)
        replace_file(path, f"{json.dumps(state, indent=2)}\n".encode(), expected=file.stamp if file else None)

    make_folder_for(path, 0o700)
    write_under_lock(path.parent, write)


@lru_cache(maxsize=1)
def _recorded(path: Path, stamp: Stamp) -> list[Runner]:
    records = _read(path)[1]["runners"]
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
    status = normal_status(text_of(record.get("status")))
    unknown = "" if status in _REPORTED else f"Its status {quoted(status)} is not one that a runner has."
    return Runner(
        id=key,
        reported=_REPORTED.get(status, RunnerState.FAILED),
        project_path=project_path_of(record),
        task_id=text_of(record.get("currentTask")) or None,
        role=normal_status(text_of(record.get("role"))),
        pid=_pid(record.get("pid")),
        started_at=parse_time(record.get("startedAt")),
        heartbeat_at=parse_time(record.get("lastHeartbeat")),
        completed_at=parse_time(record.get("completedAt")),
        error=text_of(record.get("error")) or unknown,
        log_path=log_path(key),
        process_mark=text_of(record.get("processMark")),
    )


def project_path_of(record: Record) -> Path | None:
    text = text_of(record.get("projectPath"))
    try:
        # By way of bytes, since cron and a terminal may differ in their locale.
        name = os.fsdecode(text.encode(errors="surrogateescape"))
        return Path(os.path.realpath(os.path.expanduser(name))) if name else None
    except ValueError:
        return None


def _pid(value: Any) -> int | None:
    """Zero and negative numbers would name whole groups of processes."""
    text = text_of(value).strip().removesuffix(".0")
    return int(text) or None if text.isdecimal() and len(text) < 20 else None
