"""Tasks, sections and their history, as every format presents them.

These are views for reading. A format saves from its own stored record, never from one of these.
They are named tuples because a project can hold 100,000 of them.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from steroids_tui.model.calls import Call
from steroids_tui.model.details import Detail
from steroids_tui.model.fields import (
    EDITABLE_FIELDS,
    PLANNING_FIELDS,
    TASK_FIELDS,
    TITLE,
    Hold,
    Origin,
    Priority,
    TaskField,
)
from steroids_tui.model.text import clean_line, short_id
from steroids_tui.model.times import format_local
from steroids_tui.model.work import CheckResult, TaskWork, WorkState

NO_SECTION = "No section"
_field_values = attrgetter(*(field.name for field in TASK_FIELDS))
_planning_values = attrgetter(*(field.name for field in PLANNING_FIELDS))


class Stage(StrEnum):
    """What a status means, in the same five words for every format."""

    TODO = "todo"
    DOING = "doing"
    REVIEW = "review"
    STUCK = "stuck"
    DONE = "done"


class ActorKind(StrEnum):
    HUMAN = "human"
    MODEL = "model"
    SYSTEM = "system"


class Verdict(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"


class Actor(NamedTuple):
    kind: ActorKind
    name: str

    @property
    def signature(self) -> str:
        """The actor as one word: a model's name, or `human:NAME`."""
        return f"human:{self.name}" if self.kind is ActorKind.HUMAN else self.name


class Lock(NamedTuple):
    runner_id: str
    acquired_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def holder(self) -> str:
        """Its runner, for a message."""
        return f"runner {clean_line(short_id(self.runner_id))}"

    def term(self, now: datetime) -> str:
        """How long it holds, for a message."""
        return f"until {format_local(self.expires_at, now)}" if self.expires_at else "with no expiry"

    def is_live(self, now: datetime) -> bool:
        """Whether it still holds. One whose expiry cannot be read does: a person can override it."""
        return self.expires_at is None or self.expires_at > now


class AuditEntry(NamedTuple):
    status: str
    previous_status: str | None
    time: datetime | None
    actor: Actor
    verdict: Verdict | None = None
    notes: str = ""
    # Shown in place of the statuses, for an entry that is no change of status: "Iteration 2", say.
    heading: str = ""
    # The commit that was judged, where that is known.
    commit: str = ""
    # The model whose work or verdict it is, where a tool made the entry in its own name.
    on_behalf_of: Actor | None = None


class Revision(NamedTuple):
    """All that a person's decision rests on. A refreshed lock is not part of it."""

    status: str
    version: int
    section_id: str | None
    # In the order of `TASK_FIELDS`.
    values: tuple[str, ...]

    @property
    def title(self) -> str:
        return self.values[TASK_FIELDS.index(TITLE)]


class Task(NamedTuple):
    id: str
    title: str
    status: str
    stage: Stage
    section_id: str | None = None
    source_file: str = ""
    description: str = ""
    created_at: datetime | None = None
    changed_at: datetime | None = None
    # From the format: it grows by one with each history entry, so a round trip through review moves it.
    version: int = 0
    rejections: int = 0
    actors: tuple[Actor, ...] = ()
    last_entry_by: Actor | None = None
    last_verdict: Verdict | None = None
    lock: Lock | None = None
    disputed: bool = False
    # Why the format cannot change this task safely, if it cannot.
    defect: str = ""
    # The format's own record, opaque to everything else. It is what lets a deletion be undone whole.
    stored: object = None
    assignee: str = ""
    blocked_reason: str = ""
    work: TaskWork | None = None
    # Of the work that was last handed in or merged.
    checks: tuple[CheckResult, ...] = ()
    # The model that has approved it, where a person must approve it too.
    reviewed_by: str = ""
    # A git merge has kept two versions of it, and a person has yet to choose.
    has_clash: bool = False
    # Oldest first. A format may parse them only when they are read.
    calls: Sequence[Call] = ()
    priority: Priority = Priority.NORMAL
    # The ids of the tasks that must be completed first.
    depends_on: tuple[str, ...] = ()
    hold: Hold | None = None
    origin: Origin | None = None

    @property
    def has_unmerged_work(self) -> bool:
        return self.work is not None and self.work.is_unmerged

    @property
    def is_finished(self) -> bool:
        """Whether others may build on it. Another program may have completed it without merging it."""
        return self.stage is Stage.DONE and not self.has_unmerged_work

    @property
    def is_queued(self) -> bool:
        """Whether it awaits its merge, and is not blocked."""
        return self.awaits_merge and self.work is not None and self.work.state is WorkState.APPROVED

    @property
    def is_merged(self) -> bool:
        return self.work is not None and self.work.state is WorkState.MERGED

    @property
    def awaits_merge(self) -> bool:
        """Whether it is approved, not merged and held by no dispute. It may be blocked."""
        return self.work is not None and self.work.is_approved and self.stage is Stage.REVIEW

    @property
    def revision(self) -> Revision:
        return Revision(self.status, self.version, self.section_id, _field_values(self))

    @property
    def planning_values(self) -> tuple[object, ...]:
        """In the order of `PLANNING_FIELDS`."""
        return tuple(_planning_values(self))

    @property
    def editable_values(self) -> dict[str, str]:
        """The fields that `EditTask` sets, by name."""
        return {field.name: getattr(self, field.name) for field in EDITABLE_FIELDS}

    def json_fields(self, fields: Iterable[TaskField] = TASK_FIELDS) -> dict[str, str]:
        """The fields by the names that files and commands give them."""
        return {field.key: getattr(self, field.name) for field in fields}

    @property
    def shown_status(self) -> str:
        return "disputed" if self.disputed else self.status

    @property
    def status_in_words(self) -> str:
        """To follow "is" in a sentence."""
        words = clean_line(self.shown_status).replace("_", " ")
        return "in review" if words == "review" else words


History = Callable[[Task], Sequence[AuditEntry]]


class Section(NamedTuple):
    id: str
    name: str
    created_at: datetime | None = None
    lock: Lock | None = None
    stored: object = None
    details: tuple[Detail, ...] = ()
    # As a task's.
    defect: str = ""
    # From 0, the most pressing, to 100. None where the format has none.
    priority: int | None = None
    depends_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Workflow:
    """A format's statuses: what each means, and which ones the rules move a task to."""

    stages: Mapping[str, Stage]
    settable: tuple[str, ...]
    initial: str
    working: str
    review: str
    done: str

    def stage_of(self, status: str) -> Stage:
        """What a status means. An unknown status is stuck, so that somebody looks at it."""
        return self.stages.get(status) or Stage.STUCK

    def status_of(self, spelling: str) -> str:
        """One of the format's statuses, however it is cased or joined; any other in its normal form."""
        status = normal_status(spelling)
        letters = status.replace("_", "")
        return next((known for known in self.stages if known.replace("_", "") == letters), status)


@lru_cache(maxsize=1024)
def normal_status(spelling: str) -> str:
    """A status in one spelling: `In Progress`, `in-progress` and `inProgress` are all `in_progress`."""
    words = re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z][a-z]{2})", "_", spelling.strip())
    return re.sub(r"[\s_-]+", "_", words).lower()
