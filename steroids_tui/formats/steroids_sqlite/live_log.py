"""The log of a running call, which has one event to a line."""

import json
from typing import Any

from steroids_tui.formats.steroids_sqlite.invocations import amount
from steroids_tui.model.text import shortened
from steroids_tui.model.times import format_exact_duration, parse_time

_LONGEST_INPUT = 200


def render_event(line: str) -> str:
    event = _parsed(line)
    if event is None:
        return line
    time = parse_time(event.get("ts"))
    clock = f"{time.astimezone():%H:%M:%S} " if time else ""
    match event.get("type"):
        case "output":
            return str(event.get("msg") or "").rstrip("\n")
        case "start":
            resumed = ", resumed" if event.get("mode") == "resume" else ""
            return (
                f"{clock}{event.get('role', 'call')} started: {event.get('model', 'unknown model')}{resumed}"
            )
        case "tool":
            given = event.get("input") or ""
            text = " ".join(map(str, given.values())) if isinstance(given, dict) else str(given)
            shown = shortened(" ".join(text.split()), _LONGEST_INPUT)
            return f"{clock}{event.get('cmd', 'tool')} {shown}".rstrip()
        case "complete":
            failure = "timed out" if event.get("timedOut") else f"failed with code {event.get('exitCode')}"
            duration = amount(event.get("duration"))
            took = f" after {format_exact_duration(duration / 1000)}" if duration else ""
            return f"{clock}{'finished' if event.get('success') else failure}{took}"
        case "error":
            return f"{clock}error: {event.get('error', '')}"
    return line


def _parsed(line: str) -> dict[str, Any] | None:
    # A long line reaches us cut short, nearly always inside a text.
    start = line.partition("\x1b")[0].rstrip("\\")
    for text in (line, f'{start}…"}}', f'{start}…"}}}}'):
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            continue
        return event if isinstance(event, dict) else None
    return None
