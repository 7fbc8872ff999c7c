"""Says in plain words why a text is not JSON."""

import json
import re

from steroids_tui.formats.json_text.splitting import NotJson
from steroids_tui.model.errors import CONFLICT_MARKERS, BrokenFile
from steroids_tui.system.reading import TextFile

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)|^={7}\r?$", re.MULTILINE)
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"|(NaN|Infinity)')
_LONG_NUMBER = re.compile(r"(?<!\d)\d{640}")
_CAUSES = {
    "Expecting ',' delimiter": "a comma or a closing bracket is missing",
    "Expecting ':' delimiter": "a colon is missing",
    "Expecting property name enclosed in double quotes": "a key in double quotes was expected",
    "Expecting value": "a value was expected",
    "Extra data": "more text follows the end of the document",
    "Invalid control character at": "a text has a raw line break or control character, or no closing quote",
}


def diagnose(file: TextFile, error: ValueError | RecursionError) -> BrokenFile:
    text = file.text
    if not text.strip("\0 \t\r\n"):
        return BrokenFile(file.path, "the file is empty", None, "Restore it from git or a backup.")
    if marker := _CONFLICT_MARKER.search(text):
        line = _line_at(text, marker.start())
        return BrokenFile(file.path, CONFLICT_MARKERS, line, "Finish the merge in this file.")
    if isinstance(error, json.JSONDecodeError):
        return BrokenFile(file.path, f"not valid JSON: {_syntax_cause(text, error)}", error.lineno)
    if isinstance(error, NotJson):
        position = next((match.start() for match in _STRING_OR_CONSTANT.finditer(text) if match[1]), 0)
        return BrokenFile(file.path, f"not valid JSON: {error} is not a JSON value", _line_at(text, position))
    if isinstance(error, RecursionError):
        return BrokenFile(file.path, "its values are nested too deeply")
    number = _LONG_NUMBER.search(text)
    return BrokenFile(
        file.path, "it has a number with too many digits", number and _line_at(text, number.start())
    )


def _syntax_cause(text: str, error: json.JSONDecodeError) -> str:
    rest = text[error.pos : error.pos + 80]
    if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return "the file ends too early"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "it is wrapped in a Markdown code fence"
    if rest.startswith(("'", "“", "”")):
        return f"JSON takes only straight double quotes (column {error.colno})"
    if "trailing comma" in error.msg or (rest[0] in "]}" and text[: error.pos].rstrip().endswith(",")):
        return "a comma stands before a closing bracket"
    return f"{_CAUSES.get(error.msg, error.msg.removesuffix(' at').lower())} (column {error.colno})"


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
