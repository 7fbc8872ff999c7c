"""What steroids-cli's rows mean."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite.schema import Row
from steroids_tui.model.details import Detail
from steroids_tui.model.disputes import Dispute, Side
from steroids_tui.model.tasks import Actor, ActorKind, Section, Stage, Task, Verdict, Workflow, normal_status
from steroids_tui.model.text import shortened
from steroids_tui.model.times import LONG_AGO, parse_time
from steroids_tui.model.undone import RESOLUTION, UNDO

DISPUTED, FAILED, SKIPPED, PARTIAL, MERGING = "disputed", "failed", "skipped", "partial", "merge_pending"
BLOCKED = ("blocked_error", "blocked_conflict")
MEETS_A_NEED = frozenset({"completed", DISPUTED, SKIPPED, PARTIAL})
# Those that a runner takes up.
ACTIVE = ("pending", "in_progress", "review", MERGING)
WORKFLOW = Workflow(
    stages={
        "pending": Stage.TODO,
        "in_progress": Stage.DOING,
        "review": Stage.REVIEW,
        MERGING: Stage.DOING,
        "completed": Stage.DONE,
        SKIPPED: Stage.DONE,
        **dict.fromkeys((DISPUTED, FAILED, PARTIAL, *BLOCKED), Stage.STUCK),
    },
    settable=("pending", "in_progress", "review", "completed", SKIPPED, PARTIAL),
    initial="pending",
    working="in_progress",
    review="review",
    done="completed",
)
# The notes of a move that looks like a verdict and is none.
NO_VERDICT = (UNDO, RESOLUTION)
_VERDICTS: Mapping[tuple[str | None, str], Verdict] = {
    ("review", "completed"): Verdict.APPROVED,
    (MERGING, "completed"): Verdict.APPROVED,
    ("review", "in_progress"): Verdict.REJECTED,
    ("review", FAILED): Verdict.REJECTED,
    ("completed", "in_progress"): Verdict.REJECTED,
    ("completed", FAILED): Verdict.REJECTED,
}
DISPUTE_COLUMNS = (
    "id task_id type status reason coder_position reviewer_position created_by created_at"
    " resolution resolution_notes resolved_by resolved_at"
)
_LONGEST_REASON = 120
_PRIORITIES = {10: "high (10)", 50: "medium (50)", 90: "low (90)"}


class Counters(NamedTuple):
    """The columns of a task that steroids-cli clears as its status moves."""

    merge_phase: str = ""
    approved_sha: str = ""
    last_failure_at: str = ""
    failure_count: int = 0
    merge_failure_count: int = 0
    rebase_attempts: int = 0


class Extras(NamedTuple):
    """A task's `stored`. Most tasks have none of it."""

    counters: Counters = Counters()
    is_follow_up: bool = False
    conflicts: int = 0
    note_ids: tuple[str, ...] = ()
    running_calls: tuple[str, ...] = ()


class SectionExtras(NamedTuple):
    is_skipped: bool = False
    branch: str = ""
    pull_request: str = ""
    coder: str = ""


def extras_of(task: Task) -> Extras:
    return task.stored if isinstance(task.stored, Extras) else Extras()


def section_extras_of(section: Section) -> SectionExtras:
    return section.stored if isinstance(section.stored, SectionExtras) else SectionExtras()


def described(sections: Mapping[str, Section]) -> dict[str, Section]:
    """The sections, each with the details that follow from it."""

    def details(section: Section) -> tuple[Detail, ...]:
        extras, priority = section_extras_of(section), section.priority
        facts = {
            "Priority": "" if priority is None else _PRIORITIES.get(priority, str(priority)),
            "Depends on": ", ".join(sections[key].name for key in section.depends_on if key in sections),
            "Skipped": "runners pass it over" if extras.is_skipped else "",
            "Branch": extras.branch,
            "Pull request": extras.pull_request and f"#{extras.pull_request}",
            "Coder": extras.coder,
        }
        return tuple(Detail(label, value) for label, value in facts.items() if value)

    return {key: section._replace(details=details(section)) for key, section in sections.items()}


def read_time(text: str) -> datetime | None:
    if len(text) == 19 and text[0] == "2":
        try:
            return datetime.fromisoformat(text + "Z")
        except ValueError:
            return parse_time(text)
    return parse_time(text) if text else None


def time_text(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


@lru_cache(maxsize=1024)
def read_actor(text: str) -> Actor:
    """Tells who acted by the name, since `actor_type` says `human` of most machines too."""
    kind, _, name = text.partition(":")
    if kind in (ActorKind.HUMAN, ActorKind.MODEL):
        return Actor(ActorKind(kind), name or kind)
    return Actor(ActorKind.SYSTEM, name if kind == ActorKind.SYSTEM and name else text or "unknown")


def actor_text(actor: Actor) -> str:
    return f"{actor.kind}:{actor.name}"


def read_status(text: str) -> str:
    return text if text in WORKFLOW.stages else WORKFLOW.status_of(text) or "unknown"


def verdict_of(previous: str | None, status: str, notes: str) -> Verdict | None:
    verdict = _VERDICTS.get((previous, status))
    return verdict if verdict and not notes.startswith(NO_VERDICT) else None


def in_order(tasks: Iterable[Task], sections: Iterable[str]) -> dict[str, Task]:
    """Sorts tasks as runners take them: by section, and then by age."""
    groups: dict[str | None, list[Task]] = {key: [] for key in (*sections, None)}
    outside = groups[None]
    for task in tasks:
        groups.get(task.section_id, outside).append(task)
    return {
        task.id: task
        for group in groups.values()
        for task in sorted(group, key=lambda task: task.created_at or LONG_AGO)
    }


def read_dispute(row: Row) -> Dispute:
    key, task_id, kind, status, reason, coder, reviewer, opener, opened, decision, notes, closer, closed = row
    return Dispute(
        id=key,
        task_id=task_id,
        type=normal_status(kind) or Side.CODER.value,
        is_open=normal_status(status) != "resolved",
        reason=reason,
        coder_position=coder,
        reviewer_position=reviewer,
        created_by=opener,
        created_at=read_time(opened),
        resolution=normal_status(decision),
        resolution_notes=notes,
        resolved_by=closer,
        resolved_at=read_time(closed),
        stored=row,
    )


def beside(dispute: Dispute, task: Task | None) -> Dispute:
    """The dispute as it stands to its task, whose status alone says whether it is held."""
    return dispute._replace(is_outlived=task is not None and task.status not in (DISPUTED, FAILED))


def dispute_id(task_id: str, earlier_disputes: int) -> str:
    """An id for a dispute that no change names, the same on screen and once it is saved."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{task_id} {earlier_disputes}"))


def implied_dispute(task: Task, earlier_disputes: int, actor: str, notes: str, time: str) -> Dispute:
    """The dispute that a disputed task's history implies.

    A reviewer's dispute has no row, only the audit entry. It gets one when it is first changed.
    """
    position = notes.removeprefix("DECISION: DISPUTE").strip()
    reason = position.partition("\n")[0] or "No reason is recorded"
    return Dispute(
        id=dispute_id(task.id, earlier_disputes),
        task_id=task.id,
        type=Side.REVIEWER.value,
        is_open=True,
        reason=shortened(reason, _LONGEST_REASON),
        reviewer_position=position,
        created_by=actor,
        created_at=read_time(time) or task.changed_at,
    )
