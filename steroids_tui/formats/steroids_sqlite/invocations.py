"""The calls of agents. Their prompts and responses are large, and are read only when asked for."""

import json
import sqlite3
from datetime import datetime
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.schema import Row, Schema
from steroids_tui.formats.steroids_sqlite.views import read_time

_TABLE = "task_invocations"
_TEXTS = "task_id role model status created_at token_usage_json"
_NUMBERS = "id duration_ms success timed_out"
# `cachedInputTokens` is a part of `inputTokens`.
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
_LONGEST_TEXT = 1_000_000


class Invocation(NamedTuple):
    id: int
    task_id: str
    role: str
    model: str
    status: str
    time: datetime | None
    milliseconds: int
    tokens: int
    cost: float | None

    @property
    def went_wrong(self) -> bool:
        return self.status in ("failed", "timeout")


def read_invocations(connection: sqlite3.Connection, schema: Schema, task_id: str | None) -> list[Invocation]:
    """A task's, or with None all. Oldest first."""
    where, values = ("", []) if task_id is None else ("WHERE task_id = ?", [task_id])
    rows = schema.select(connection, _TABLE, _TEXTS, _NUMBERS, f"{where} ORDER BY rowid", values)
    return list(map(_invocation, rows))


def read_exchange(connection: sqlite3.Connection, schema: Schema, key: int) -> str:
    """As Markdown: what went wrong, what the agent said, and what it was asked."""
    rows = schema.select(connection, _TABLE, "error response prompt", "", "WHERE id = ?", [key])
    parts = zip(("Error", "Response", "Prompt"), rows[0] if rows else (), strict=False)
    texts = (
        f"# {heading}\n\n{text[:_LONGEST_TEXT]}{' … (cut here)' * (len(text) > _LONGEST_TEXT)}"
        for heading, text in parts
        if text
    )
    return "\n\n".join(texts) or "Nothing of this call is recorded."


def format_milliseconds(milliseconds: float) -> str:
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}m {seconds:02}s" if minutes else f"{milliseconds / 1000:.1f}s"


def amount(value: object) -> float | None:
    """A count, a duration or a price, if it is a possible one."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e15 else None


def _invocation(row: Row) -> Invocation:
    task_id, role, model, status, time, usage_text, key, milliseconds, success, timed_out = row
    try:
        usage = json.loads(usage_text or "{}")
    except (ValueError, RecursionError):
        usage = {}
    usage = usage if isinstance(usage, dict) else {}
    tokens = int(sum(amount(usage.get(name)) or 0 for name in _TOKENS))
    # Calls from before there was a status column were all given "completed".
    if status in ("", "completed"):
        status = "timeout" if timed_out else "completed" if success else "failed"
    cost = amount(usage.get("totalCostUsd"))
    return Invocation(key, task_id, role, model, status, read_time(time), milliseconds, tokens, cost)
