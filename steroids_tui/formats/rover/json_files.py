"""Reading Rover's JSON files, and the values in them, whatever they turn out to hold."""

import json
import math
from pathlib import Path
from typing import Any

from steroids_tui.files.reading import read_text
from steroids_tui.formats.rover.locations import LARGEST_FILE
from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.snapshot import Problem

Fields = dict[str, Any]
_LARGEST_NUMBER = 1e15


def read_object(path: Path) -> Fields | None:
    """None if there is no such file. Raises BrokenFile."""
    file = read_text(path, limit=LARGEST_FILE)
    if file is None:
        return None
    try:
        fields = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        from steroids_tui.formats.json_text.diagnosis import diagnose  # Only for a broken file.

        raise diagnose(file, error) from error
    if not isinstance(fields, dict):
        raise BrokenFile(path, "it is not a JSON object")
    return fields


def problem_of(error: SteroidsError, path: Path) -> Problem:
    if isinstance(error, BrokenFile):
        return Problem(error.path, error.line, error.cause)
    return Problem(path, None, error.message.rstrip("."))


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


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}
