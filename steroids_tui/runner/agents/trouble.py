"""Telling from a program's error whether waiting or a person can help, and when a limit resets."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple


class Trouble(StrEnum):
    NONE = "none"
    USAGE_LIMIT = "usage limit"
    # A failed login, or an account that cannot pay.
    LOGIN = "login"
    # The call has spent the dollars that it was given.
    BUDGET = "budget"


class Problem(NamedTuple):
    """An error that a program has reported. It is never made from the agent's own words."""

    message: str
    trouble: Trouble = Trouble.NONE
    resets_at: datetime | None = None


_BILLING = re.compile(
    r"insufficient[ _](?:quota|balance|credits?|funds)|credit balance|quota exceeded\. check your plan"
    r"|no payment method|payment required",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"usage[ _]limit|rate[ _-]?limit|hit your (?:\w+ )?limit|too many requests|resource[ _]exhausted"
    r"|(?:(?:daily|weekly|monthly) limit|quota|usage) (?:\w+ ){0,2}(?:exhausted|exceeded|reached)"
    r"|(?:exhausted|exceeded) your (?:\w+ )?(?:capacity|quota)",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"unauthori[sz]ed|unauthenticated|authenticat\w+[ _](?:failed|error|required)"
    r"|(?:failed to|error) authenticat"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]?key"
    r"|api[ _]key (?:is )?(?:not valid|invalid|missing|expired)"
    r"|not logged in|(?:log|sign) ?in again|/login\b|auth method|token could not be refreshed|IneligibleTier",
    re.IGNORECASE,
)
_STATUS = re.compile(r"\b(?:status|code)\W{1,3}(4\d\d)\b", re.IGNORECASE)

_RESET = r"\b(?:resets?|try again|retry)"
_AMOUNT = r"(\d{1,6}(?:\.\d+)?) ?(ms|d|h|m|s)(?:ays?|(?:ou)?rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])"
_RESET_AFTER = re.compile(rf"{_RESET} (?:in|after) ((?:{_AMOUNT}(?:,? and |,? )?)+)", re.IGNORECASE)
_RESET_AT = re.compile(
    rf"{_RESET}(?: at| on)? "
    r"(?P<day>\d{4}-\d\d-\d\d[ T]|[a-z]{3,9} \d\d?(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?"
    r"(?P<time>\d\d?(?::\d\d){0,2}\s?[ap]m|\d\d?(?::\d\d){1,2}(?:Z|[+-]\d\d:\d\d)?)"
    r"(?: \((?P<zone>\w+(?:/[\w+-]+)*)\))?",
    re.IGNORECASE,
)
_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1, "ms": 0.001}
# A time of day is given without its seconds, so one that has just passed is not tomorrow's.
_JUST_PASSED = timedelta(minutes=5)


def problem_from(message: str, status: int | None = None) -> Problem:
    """Judges an error by its HTTP status and its words."""
    if status is None and (match := _STATUS.search(message)):
        status = int(match[1])
    if _BILLING.search(message):
        return Problem(message, Trouble.LOGIN)
    if status == 429 or _LIMIT.search(message):
        return Problem(message, Trouble.USAGE_LIMIT, reset_time(message, datetime.now(UTC)))
    is_login = status in (401, 402, 403) or _LOGIN.search(message)
    return Problem(message, Trouble.LOGIN if is_login else Trouble.NONE)


def reset_time(message: str, now: datetime) -> datetime | None:
    """When a message says that a limit resets. A time with no zone is this machine's."""
    from dateutil import parser, tz

    if match := _RESET_AFTER.search(message):
        amounts = re.findall(_AMOUNT, match[1].lower())
        return now + timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in amounts))
    if not (match := _RESET_AT.search(message)):
        return None
    today = now.astimezone((match["zone"] and tz.gettz(match["zone"])) or tz.tzlocal())
    try:
        midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
        moment = parser.parse(f"{match['day'] or ''}{match['time']}", default=midnight)
        if not match["day"] and moment < now - _JUST_PASSED:
            moment += timedelta(days=1)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
