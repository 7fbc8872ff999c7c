"""An iteration's rover.jsonl: one event to a line."""

import json
import os
from pathlib import Path

from steroids_tui.formats.rover.json_files import Fields, count_of, currency_of, number_of, text_of
from steroids_tui.formats.rover.locations import LARGEST_FILE
from steroids_tui.formats.rover.records import Iteration, Record
from steroids_tui.model.calls import format_money
from steroids_tui.model.text import clean, counted, without_colours
from steroids_tui.model.times import format_exact_duration, parse_time
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import read_text

_COLOURS = {"error": "\x1b[31m", "warn": "\x1b[33m", "debug": "\x1b[2m"}
_DIM, _PLAIN = "\x1b[2m", "\x1b[0m"


def log_path(boundary: Boundary, record: Record, iteration: Iteration) -> Path | None:
    """Where an iteration's event log is.

    A container with no mount for its log leaves it beside its other output.
    """
    central = [f"{record.store}/logs/tasks/{record.id}/iterations/{iteration.number}"] if record.store else []
    paths = (Path(folder, "rover.jsonl") for folder in (*central, iteration.folder))
    return next(
        (one for one in paths if os.path.isfile(one) and not (one.is_symlink() and boundary.claim(one))),
        None,
    )


def read_events(path: Path) -> list[Fields]:
    """The events in a log. Raises BrokenFile."""
    return list(filter(None, map(_event, _lines(path))))


def log_text(path: Path) -> str:
    return clean(without_colours("\n".join(map(render_log_line, _lines(path)))))


def render_log_line(line: str) -> str:
    """Words an event for the screen.

    What is no event, such as a damaged line or a remark that the log was cut, stays as it is.
    """
    return _rendered(event) if (event := _event(line)) else line


def _lines(path: Path) -> list[str]:
    file = read_text(path, limit=LARGEST_FILE, lossy=True)
    lines = file.text.replace("\r", "\n").split("\n") if file else []
    return [line for line in lines if line.strip()]


def _event(line: str) -> Fields | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


def _rendered(event: Fields) -> str:
    time = parse_time(event.get("timestamp"))
    message, error = text_of(event.get("message") or event.get("event")), text_of(event.get("error"))
    message += f": {error}" if error not in message else ""
    duration, cost = number_of(event.get("duration")), number_of(event.get("cost"))
    tokens = count_of(event.get("tokens"))
    facts = [
        *([] if duration is None else [format_exact_duration(duration)]),
        *([counted(tokens, "token")] if tokens else []),
        *([] if cost is None else [format_money(cost, currency_of(event))]),
    ]
    clock = f"{_DIM}{time.astimezone():%H:%M:%S}{_PLAIN} " if time else ""
    colour = _COLOURS.get(text_of(event.get("level")), "")
    lines = (f"{colour}{line}{_PLAIN}" if colour else line for line in clean(message).split("\n"))
    return clock + "\n".join(lines) + (f"  {_DIM}{clean(' · '.join(facts))}{_PLAIN}" if facts else "")
