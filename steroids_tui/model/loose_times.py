"""Times as people, spreadsheets and other programs write them."""

import re
import warnings
from datetime import datetime

from dateutil import parser

_LONGEST_TIME = 100
_YEAR_FIRST = re.compile(r"\d{4}")
# JavaScript ends a date with `GMT+0100 (name)`, which dateutil reads with the opposite sign, as POSIX does.
_ZONE_PREFIX_OR_NAME = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\s*\(.*\)$")
_DEFAULTS = (datetime(2000, 1, 1), datetime(2001, 3, 3))  # noqa: DTZ001


def parse_written_time(text: str) -> datetime | None:
    """Reads a time.

    None for anything that takes a guess: 01/02/2026, a missing or short year, an unknown zone name.
    """
    if len(text) > _LONGEST_TIME:
        return None
    text = _ZONE_PREFIX_OR_NAME.sub("", text)
    day_first_too = not _YEAR_FIRST.match(text)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", parser.UnknownTimezoneWarning)
            one = parser.parse(text, default=_DEFAULTS[0])
            other = parser.parse(text, default=_DEFAULTS[1], dayfirst=day_first_too)
        one.utcoffset()  # Raises for an offset of a day or more.
    except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
        return None
    return one if one == other and str(one.year) in text else None
