"""The calls of agents. Their prompts and responses are large, and are read only when asked for."""

import json
import sqlite3
from collections.abc import Container
from datetime import datetime
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.schema import Row, Schema
from steroids_tui.formats.steroids_sqlite.views import read_time
from steroids_tui.model.details import CallCost

_TABLE = "task_invocations"
_TEXTS = "task_id role model status created_at token_usage_json"
_NUMBERS = "id duration_ms success timed_out"
# `cachedInputTokens` is a part of `inputTokens`.
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
CUT_OFF = "cut off"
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
        return self.status in ("failed", "timeout", CUT_OFF)


class UsageReader:
    """What all calls consumed. A call that has ended never changes, so it is read once."""

    def __init__(self) -> None:
        self._by_call: dict[int, CallCost] = {}
        self._running: list[int] = []
        self._count = 0
        self._last: Invocation | None = None

    def read(self, connection: sqlite3.Connection, schema: Schema) -> list[CallCost]:
        if not schema.has(_TABLE, "id"):
            return []
        (count,) = connection.execute(f"SELECT count(*) FROM {_TABLE}").fetchone()
        calls = self._changed(connection, schema, count)
        if calls is None:
            calls = _select(connection, schema, "", [])
            self._by_call = {}
        self._by_call |= {
            call.id: CallCost(
                call.task_id, call.model, call.time, call.tokens, call.cost, seconds=call.milliseconds / 1000
            )
            for call in calls
            if call.tokens or call.cost is not None
        }
        self._running = [call.id for call in calls if call.status == "running"]
        self._count, self._last = count, calls[-1] if calls else None
        return list(self._by_call.values())

    def _changed(self, connection: sqlite3.Connection, schema: Schema, count: int) -> list[Invocation] | None:
        """The calls that are new, or were unfinished.

        None if calls have been deleted, as a reset does, or the database has been replaced.
        """
        if (last := self._last) is None:
            return None
        again = ", ".join(map(str, [*self._running, last.id]))
        known = _select(connection, schema, f"WHERE id IN ({again})", [])
        new = _select(connection, schema, "WHERE id > ?", [last.id])
        is_there = any((one.id, one.task_id, one.time) == (last.id, last.task_id, last.time) for one in known)
        return [*known, *new] if is_there and count == self._count + len(new) else None


def read_invocations(
    connection: sqlite3.Connection, schema: Schema, task_id: str, cut_off: Container[str] = ()
) -> list[Invocation]:
    """The calls of agents on a task, oldest first. `cut_off` has the ids of those whose runner has gone."""
    return [
        call._replace(status=CUT_OFF) if call.status == "running" and str(call.id) in cut_off else call
        for call in _select(connection, schema, "WHERE task_id = ?", [task_id])
    ]


def read_exchange(connection: sqlite3.Connection, schema: Schema, key: int) -> str:
    """One call as Markdown: what went wrong, what the agent said, and what it was asked."""
    rows = schema.select(connection, _TABLE, "error response prompt", "", "WHERE id = ?", [key])
    parts = zip(("Error", "Response", "Prompt"), rows[0] if rows else (), strict=False)
    texts = (f"# {heading}\n\n{_cut(text)}" for heading, text in parts if text)
    return "\n\n".join(texts) or "Nothing of this call is recorded."


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} … (cut here)"


def amount(value: object) -> float | None:
    """A count, a duration or a price, if it is a possible one."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e15 else None


def _select(
    connection: sqlite3.Connection, schema: Schema, where: str, values: list[object]
) -> list[Invocation]:
    rows = schema.select(connection, _TABLE, _TEXTS, _NUMBERS, f"{where} ORDER BY rowid", values)
    return list(map(_invocation, rows))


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
