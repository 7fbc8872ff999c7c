"""Disagreements between a coder and a reviewer."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.times import format_time

MINOR = "minor"
QUESTION = "question"
# What a runner opens when it gives up on a task.
SYSTEM = "system"
DISPUTE_TYPES = ("major", MINOR, "coder", "reviewer", SYSTEM, QUESTION)
_WITHDRAWN = "Undo: withdrawn"
OVER_BUDGET = "Over its budget:"
# How a runner's reasons begin, each with the words for a row of a list.
_CAUSES = {
    OVER_BUDGET: "over budget",
    r"\d+ calls of the coder failed": "coding failed",
    r"\d+ calls of the reviewer failed": "review failed",
    r"Rejected \d+ time": "rejection loop",
}


class Side(StrEnum):
    CODER = "coder"
    REVIEWER = "reviewer"


class Decision(StrEnum):
    CODER = "coder"
    REVIEWER = "reviewer"
    CUSTOM = "custom"
    # The task stays where it is, for the runners to try again. It is stored as a custom decision.
    RETRY = "retry"


class Dispute(NamedTuple):
    id: str
    task_id: str
    type: str
    is_open: bool
    reason: str = ""
    coder_position: str = ""
    reviewer_position: str = ""
    created_by: str = ""
    created_at: datetime | None = None
    resolution: str = ""
    resolution_notes: str = ""
    resolved_by: str = ""
    resolved_at: datetime | None = None
    stored: object = None
    # Its task has moved on without it, which some formats allow.
    is_outlived: bool = False
    # Why the format cannot change it safely, if it cannot.
    defect: str = ""

    @property
    def status(self) -> str:
        return "open" if self.is_open else "resolved"

    @property
    def is_withdrawn(self) -> bool:
        """Whether it was closed by undoing its opening, so that nothing was decided."""
        return not self.is_open and self.resolution_notes.startswith(_WITHDRAWN)

    @property
    def is_question(self) -> bool:
        """Whether a coder has asked something. The reason is the question, and the decision the answer."""
        return self.type == QUESTION

    @property
    def cause(self) -> str:
        """Why a runner has given up on the task, in two words. Empty for any other dispute."""
        found = (words for opening, words in _CAUSES.items() if re.match(opening, self.reason))
        return next(found, "") if self.type == SYSTEM else ""

    @property
    def moves_task(self) -> bool:
        """Whether resolving it decides what becomes of its task."""
        return self.is_open and self.type != MINOR

    @property
    def holds_task(self) -> bool:
        return self.moves_task and not self.is_outlived

    @property
    def revision(self) -> tuple[object, ...]:
        return (self.is_open, self.type, self.reason, self.coder_position, self.reviewer_position)

    def json_fields(self) -> dict[str, object]:
        """All but its ids, as files, commands and hooks spell them."""
        return {
            "type": self.type,
            "status": self.status,
            "reason": self.reason,
            "coderPosition": self.coder_position or None,
            "reviewerPosition": self.reviewer_position or None,
            "resolution": self.resolution or None,
            "resolutionNotes": self.resolution_notes or None,
            "createdBy": self.created_by or None,
            "createdAt": self.created_at and format_time(self.created_at),
            "resolvedBy": self.resolved_by or None,
            "resolvedAt": self.resolved_at and format_time(self.resolved_at),
        }

    def position(self, side: Side) -> str:
        return self.coder_position if side is Side.CODER else self.reviewer_position

    def is_stale(self, now: datetime, timeout: timedelta) -> bool:
        return self.is_open and self.created_at is not None and now - self.created_at > timeout


def dispute_holding(task_id: str, disputes: Iterable[Dispute]) -> Dispute | None:
    return next((one for one in disputes if one.task_id == task_id and one.holds_task), None)
