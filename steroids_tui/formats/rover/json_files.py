"""Reading Rover's JSON files, and the values in them, whatever they turn out to hold."""

import json
import math
import os
import stat
from pathlib import Path
from typing import Any

from steroids_tui.formats.rover.locations import LARGEST_FILE
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.reading import DEEPEST_JSON, Stamp, TextFile, nests_too_deeply, read_text, stamp_from
from steroids_tui.system.repeated_keys import UNIQUE_DECODER

Fields = dict[str, Any]
_LARGEST_NUMBER = 1e15


def read_object(path: Path) -> Fields | None:
    """Reads a JSON object. None if there is no such file. Raises BrokenFile."""
    file = read_text(path, limit=LARGEST_FILE)
    return parse_object(file) if file else None


def parse_object(file: TextFile) -> Fields:
    try:
        fields = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        from steroids_tui.formats.json_text.diagnosis import diagnose  # Only for a broken file.

        raise diagnose(file, error) from error
    if not isinstance(fields, dict):
        raise BrokenFile(file.path, "it is not a JSON object")
    if nests_too_deeply(fields):
        raise BrokenFile(file.path, "its values are nested too deeply")
    return fields


def read_plain_object(path: str) -> tuple[Fields, Stamp] | None:
    """Reads a JSON object quickly, if the file is just as Rover writes it.

    None for any other file, and for a link.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
                return None
            text = os.read(descriptor, status.st_size).decode().rstrip(" \r\n")
        finally:
            os.close(descriptor)
        fields, end = UNIQUE_DECODER.raw_decode(text)
    except (OSError, ValueError, RecursionError):
        return None
    is_plain = (
        end == len(text) and isinstance(fields, dict) and text.count("{") + text.count("[") < DEEPEST_JSON
    )
    return (fields, stamp_from(status)) if is_plain else None


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def number_of(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and abs(number) < _LARGEST_NUMBER else None


def count_of(value: object) -> int:
    return 0 if value is None else max(int(number_of(value) or 0), 0)


def currency_of(fields: Fields) -> str:
    return text_of(fields.get("currency")).strip().upper() or "USD"


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}
