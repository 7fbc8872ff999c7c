"""Each call's transcript: its events, one to a line, among the task's logs."""

import json
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from steroids_tui.model.calls import Call
from steroids_tui.model.errors import NotFound
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import LONG_AGO
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.system.home import task_logs_folder
from steroids_tui.system.logs import append_to_log

# Of a longer text, the start and the end are kept. The runner's raw log has it all.
_LONGEST_TEXT = 20_000


def transcript_path(root: Path, task_id: str, number: int, call: Call) -> Path:
    # With the time, since a number comes again after a backup has been restored.
    time = (call.started_at or LONG_AGO).astimezone(UTC)
    return task_logs_folder(root, task_id) / f"call-{number}-{time:%Y%m%dT%H%M%S}.jsonl"


def record_event(path: Path, event: Event | None) -> None:
    """Adds an event. None only makes the file, so that a silent call is not taken for a purged one."""
    if event and len(text := event.text) > _LONGEST_TEXT:
        event = event._replace(text=f"{text[: _LONGEST_TEXT // 2]}\n…\n{text[-_LONGEST_TEXT // 2 :]}")
    with suppress(OSError):  # A full disk is no reason to lose an agent's work.
        append_to_log(path, f"{json.dumps(event._asdict())}\n".encode() if event else b"")


def find_call(task: Task, number: int | None) -> tuple[int, Call]:
    """A task's call by its number, from 1; by default the latest. Raises NotFound."""
    if not task.calls:
        raise NotFound(f"No call of an agent is on record for {quoted(task.title)}.")
    if (number := number or len(task.calls)) > len(task.calls):
        raise NotFound(f"{quoted(task.title)} has only {counted(len(task.calls), 'call')}.")
    return number, task.calls[number - 1]


def read_transcript(root: Path, task_id: str, number: int, call: Call) -> list[Event]:
    """The call's events so far. Raises NotFound."""
    return [event for event in map(parse_event, read_event_lines(root, task_id, number, call)) if event]


def read_event_lines(root: Path, task_id: str, number: int, call: Call, offset: int = 0) -> list[bytes]:
    """The lines from a byte offset on, without one that is still being written. Raises NotFound."""
    try:
        with transcript_path(root, task_id, number, call).open("rb") as file:
            file.seek(offset)
            return file.read().split(b"\n")[:-1]
    except OSError as error:
        raise NotFound(
            f"The transcript of this call cannot be read: {str(error.strerror).lower()}.",
            "Transcripts stay on the machine that made them, until `purge logs` removes them.",
        ) from error


def parse_event(line: bytes) -> Event | None:
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"kind": kind, "text": str(text), "tool_id": str(tool_id), "failed": bool(failed)}:
                return Event(EventKind(kind), text, tool_id, failed)
    return None
