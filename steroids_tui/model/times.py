"""Reading and writing times and durations."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted

Clock = Callable[[], datetime]

# Stands for an unknown time where times are compared.
LONG_AGO = datetime.min.replace(tzinfo=UTC)

_UNIT_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)")
_LONGEST_DURATION = timedelta(days=36_500)
# Outside these years a time is a mistake, and arithmetic on it can overflow.
_FIRST_YEAR, _LAST_YEAR = 1900, 8999
# Seconds or milliseconds. Other runs of digits are dates, such as 20260310 and 20260310120000.
_EPOCH = re.compile(r"(?:\d{9,10}|\d{13})(?:\.\d+)?")
# Epoch seconds reach this in the year 5138; epoch milliseconds passed it in 1973.
_EPOCH_MILLISECONDS_FROM = 1e11


def utc_now() -> datetime:
    return datetime.now(UTC)


def format_time(time: datetime) -> str:
    """ISO 8601 in UTC with milliseconds and `Z`, as JavaScript writes it."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(value: object) -> datetime | None:
    """A time in any unambiguous spelling, else None. One without a zone is UTC."""
    if not isinstance(value, str):
        return parse_time(str(value)) if type(value) in (int, float) else None
    try:
        # Without the check, the first eight digits of an epoch time could pass for a date.
        time = datetime.fromisoformat(value) if value[4:5] == "-" else _parse_loose_time(value.strip())
    except ValueError:
        time = _parse_loose_time(value.strip())
    if time is None or not _FIRST_YEAR <= time.year <= _LAST_YEAR:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_loose_time(text: str) -> datetime | None:
    if _EPOCH.fullmatch(text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number >= _EPOCH_MILLISECONDS_FROM else number, UTC)
    # Imported here because nearly every file holds ISO times only.
    from steroids_tui.model.loose_times import parse_written_time

    return parse_written_time(text)


def parse_duration(text: str) -> timedelta:
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or match[2] not in _UNIT_SECONDS:
        raise BadArguments(
            f"{quoted(text)} is not a duration.", "Give a number and s, m, h, d, w or mo, such as 30m or 3d."
        )
    seconds = float(match[1]) * _UNIT_SECONDS[match[2]]
    if seconds > _LONGEST_DURATION.total_seconds():
        raise BadArguments(f"{quoted(text)} is longer than a hundred years.", "Give a shorter duration.")
    return timedelta(seconds=seconds)


def format_duration(seconds: float) -> str:
    """Such as `42 s`, `12 min` or `3 h 5 min`."""
    if seconds < 60:
        return f"{round(seconds, 1):g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


def format_exact_duration(seconds: float) -> str:
    """Such as `42s`, `12m 05s` or `3h 05m`, for the steps and calls that other tools have timed."""
    if 0 < seconds < 1:
        return "under 1s"
    minutes, rest = divmod(max(round(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02d}m"
    return f"{minutes}m {rest:02d}s" if minutes else f"{rest}s"


def format_age(time: datetime | None, now: datetime) -> str:
    """How long ago, in at most four characters: `12m`, `3d`, `11mo`."""
    if time is None:
        return ""
    seconds = (now - time).total_seconds()
    for unit, size in (("y", 31_536_000), ("mo", 2_592_000), ("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return "now"


def format_ago(time: datetime | None, now: datetime) -> str:
    age = format_age(time, now)
    return {"": "at an unknown time", "now": "just now"}.get(age, f"{age} ago")


def format_local(time: datetime | None, now: datetime) -> str:
    """Local time, with as much of the date as tells it from today."""
    if time is None:
        return "unknown"
    local, today = time.astimezone(), now.astimezone()
    if local.date() == today.date():
        return f"{local:%H:%M}"
    return f"{local:%b %d %H:%M}" if local.year == today.year else f"{local:%Y-%m-%d %H:%M}"
