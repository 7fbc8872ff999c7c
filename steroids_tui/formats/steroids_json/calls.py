"""A task's `calls`. They are parsed only when they are read, since lists never show them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any, overload

from steroids_tui.formats.json_text.splitting import parse_checked
from steroids_tui.model.calls import USAGE_KEYS, Call, Usage
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_time

# A number that a person or a script has put in quotes.
_TYPED_AMOUNT = re.compile(r"\s*\$?(\d+(?:\.\d+)?)\s*")
_usage_of = itemgetter(*USAGE_KEYS)


@dataclass(frozen=True, slots=True)
class StoredCalls(Sequence[Call]):
    # The task's record, and the length of its list.
    stored: str
    length: int

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Call]:
        return map(_call, self._records())

    def __reversed__(self) -> Iterator[Call]:
        return reversed(list(self))

    @overload
    def __getitem__(self, index: int) -> Call: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Call]: ...
    def __getitem__(self, index: int | slice) -> Call | Sequence[Call]:
        return list(self)[index] if isinstance(index, slice) else _call(self._records()[index])

    def _records(self) -> list[dict[str, Any]]:
        return [one if type(one) is dict else {} for one in parse_checked(self.stored)["calls"]]


def unread_amounts(calls: list[Any]) -> list[str]:
    """A flaw for each cost or count of tokens that is there, and cannot be read. Every load runs this."""
    with suppress(KeyError, TypeError):  # The quick test, which text fails.
        if min(filter(None, chain.from_iterable(map(_usage_of, calls))), default=0) >= 0:
            return []
    return [
        f"the {key} of its call {number} is {quoted(str(value))}, which is no amount, so it counts as unknown"
        for number, call in enumerate(calls, 1)
        if type(call) is dict
        for key in USAGE_KEYS
        if (value := call.get(key)) not in (None, "") and _amount(value) is None
    ]


def _call(record: dict[str, Any]) -> Call:
    role, model, outcome = [
        text if type(text := record.get(key)) is str else "" for key in ("role", "model", "outcome")
    ]
    *counts, cost = map(_amount, map(record.get, USAGE_KEYS))
    given, made, read, written = [None if count is None else int(count) for count in counts]
    usage, seconds = Usage(given, made, read, written, cost), _amount(record.get("seconds"))
    return Call(role, model, parse_time(record.get("startedAt")), seconds, outcome, usage)


def _amount(value: Any) -> float | None:
    if type(value) is str and (typed := _TYPED_AMOUNT.fullmatch(value)):
        value = float(typed[1])
    return value if type(value) in (int, float) and 0 <= value < 1e15 else None
