"""Reading a reviewer's reply."""

import re
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.runner.log import plain_text

_LONGEST_NOTES = 8000
# Models add emphasis, a heading mark, a full stop or the past tense, whatever they are told.
_VERDICT_LINE = re.compile(
    r"[\s\ufeff*_`#]*+verdict[\s*_`]*+:[\s*_`]*+(approve|reject|dispute)(?:e?d)?[\s*_`.!]*+", re.IGNORECASE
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
    text = plain_text(reply).rpartition(plain_text(prompt).strip())[2].strip()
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
    return "\n".join(
        f"(quoted) {plain}" if _VERDICT_LINE.fullmatch(plain := plain_text(line)) else line
        for line in text.split("\n")
    )
