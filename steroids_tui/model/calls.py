"""The calls that runners have made to agents for a task, and what they cost."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.text import counted
from steroids_tui.model.times import format_duration, format_local, format_time

# The members of `Usage`, as files and commands spell them.
USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd")

# The label of their sum among a task's details.
CALLS_LABEL = "Calls"

# How the notes begin that a runner leaves in a task's history after a failed call.
PUT_BACK = "Not worked on, so it is pending again."
UNREAD_REPLY = "A reviewer's reply that had no clear verdict:"


class Usage(NamedTuple):
    """What a call has consumed. None is unknown, which is not 0."""

    # Without what was read from the cache.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        """All the tokens that are known, of the cache too."""
        counts = (self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens)
        return sum(count or 0 for count in counts)


class CallOutcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    # Ended from outside: by a person, a note or a budget.
    STOPPED = "stopped"
    # Refused by the program's usage limit, which is nobody's failure.
    LIMITED = "limited"
    QUESTION = "question"


class Call(NamedTuple):
    role: str
    model: str
    started_at: datetime | None
    seconds: float | None = None
    # A `CallOutcome`. Empty while the call runs, and for good if its runner was killed.
    outcome: str = ""
    usage: Usage = Usage()

    def json_fields(self) -> dict[str, object]:
        return {
            "role": self.role,
            "model": self.model,
            "startedAt": self.started_at and format_time(self.started_at),
            "seconds": self.seconds,
            "outcome": self.outcome or None,
            **dict(zip(USAGE_KEYS, self.usage, strict=True)),
        }


def total_cost(calls: Iterable[Call]) -> float | None:
    """The dollars that are known to be spent. None if no call has a price."""
    prices = [call.usage.cost_usd for call in calls if call.usage.cost_usd is not None]
    return round(sum(prices), 6) if prices else None


def format_money(amount: float, currency: str = "USD") -> str:
    if 0 < amount < 0.01:
        return f"under {format_money(0.01, currency)}"
    return f"${amount:,.2f}" if currency in ("", "USD") else f"{amount:,.2f} {currency}"


def spending(calls: Sequence[Call]) -> str:
    """Such as "$0.42, 12,000 tokens". Empty if nothing is known."""
    cost, tokens = total_cost(calls), sum(call.usage.tokens for call in calls)
    is_short = any(call.usage.cost_usd is None and call.usage.tokens for call in calls)
    dollars = "" if cost is None else f"{'at least ' if is_short else ''}{format_money(cost)}"
    return ", ".join(filter(None, [dollars, counted(tokens, "token") if tokens else ""]))


def calls_summary(calls: Sequence[Call]) -> str:
    """Such as "3, of which 1 failed: $0.42, 12,000 tokens"."""
    failed = sum(call.outcome == CallOutcome.FAILED for call in calls)
    count = f"{len(calls):,}" + (f", of which {failed:,} failed" if failed else "")
    return ": ".join(filter(None, [count, spending(calls)]))


def call_summary(call: Call, now: datetime, *, is_running: bool = False) -> str:
    """Such as "coder (opus), 03:10, succeeded after 42 s, $0.42, 12,000 tokens"."""
    unended = "running" if is_running else "no end on record"
    ending = f"{call.outcome} after {format_duration(call.seconds or 0)}" if call.outcome else unended
    facts = [f"{call.role} ({call.model})", format_local(call.started_at, now), ending, spending([call])]
    return ", ".join(filter(None, facts))
