"""Reading a reviewer's reply."""

import re
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.text import clean

_LONGEST_NOTES = 8000
# Models add emphasis, a heading mark, a full stop or the past tense, whatever they are told.
_VERDICT_LINE = re.compile(
    r"[\s*_`#]*+verdict[\s*_`]*+:[\s*_`]*+(approve|reject|dispute)(?:e?d)?[\s*_`.!]*+", re.IGNORECASE
)


class Ruling(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    DISPUTE = "dispute"


class Review(NamedTuple):
    ruling: Ruling
    notes: str


def read_review(reply: str, prompt: str) -> Review | None:
    """None unless the last line is a verdict. An echo of the prompt is no part of the reply."""
    text = clean(reply).rpartition(clean(prompt).strip())[2].strip()
    notes, _, last = text.removesuffix("\n```").rstrip().rpartition("\n")
    if not (match := _VERDICT_LINE.fullmatch(last)):
        return None
    if text.endswith("\n```"):
        notes = re.sub(r"(?:^|\n)```\w*\Z", "", notes)
    notes = notes.strip()
    shortened = notes if len(notes) <= _LONGEST_NOTES else f"…{notes[-_LONGEST_NOTES:]}"
    return Review(Ruling(match[1].lower()), shortened)


def without_verdicts(text: str) -> str:
    """With no line that could pass for a verdict, so that no part of it is one when it is echoed."""
    lines = clean(text).split("\n") if "verdict" in text.lower() else [text]
    return "\n".join(f"(quoted) {line}" if _VERDICT_LINE.fullmatch(line) else line for line in lines)
