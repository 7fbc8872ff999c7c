"""Turns stored records into the model's views, forgiving what can be forgiven."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from steroids_tui.formats.json_text.splitting import parse_checked
from steroids_tui.formats.steroids_json.calls import StoredCalls, unread_amounts
from steroids_tui.model.calls import Call
from steroids_tui.model.clashes import CLASH_FLAW
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.fields import Hold, Origin, Priority
from steroids_tui.model.tasks import (
    Actor,
    ActorKind,
    AuditEntry,
    Lock,
    Section,
    Stage,
    Task,
    Verdict,
    Workflow,
    normal_status,
)
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_time
from steroids_tui.model.undone import UNDONE_REJECTION, standing
from steroids_tui.model.work import CheckResult, TaskWork, WorkState

WORKFLOW = Workflow(
    stages={
        "pending": Stage.TODO,
        "in_progress": Stage.DOING,
        "review": Stage.REVIEW,
        "completed": Stage.DONE,
    },
    settable=("pending", "in_progress", "review", "completed"),
    initial="pending",
    working="in_progress",
    review="review",
    done="completed",
)

Record = dict[str, Any]

# The member in which a git merge keeps what both sides have changed.
CLASHES = "clashes"
_UNKNOWN = "unknown"
_NOBODY = Actor(ActorKind.SYSTEM, _UNKNOWN)
# Looking a member up on its enum is slow enough to show in a loop over every audit entry.
_REJECTED, _NORMAL = Verdict.REJECTED, Priority.NORMAL
_APPROVALS: dict[object, Verdict] = {
    **dict.fromkeys((True, "true", "1"), Verdict.APPROVED),
    **dict.fromkeys((False, "false", "0"), Verdict.REJECTED),
}
_PRIORITIES = {**{one.value: one for one in Priority}, "medium": Priority.NORMAL}
_WORK_STATES = {"": WorkState.OPEN, **{one.value: one for one in WorkState}}
_WORK_TEXTS = ("branch", "target", "base", "head", "reason", "mergedAs", "approvedBy")


class Malformed(Exception):
    """The record cannot be shown at all. It stays in the file."""


def read_task(record: Record, stored: str, flaws: list[str]) -> Task:
    """Sums up the audit without making its entries: they are only needed for the task on screen."""
    task_id, title = _id(record), text_of(record.get("title"))
    if not title:
        raise Malformed("it has no title")
    status = _status(record.get("status"))
    if status == _UNKNOWN:
        flaws.append("it has no status")
    # The flaws that make it unsafe to change.
    defects: list[str] = []
    audit = record.get("audit")
    if type(audit) is not list:
        if audit is not None:
            defects.append("its audit is not a list")
        audit = []
    created_at = changed_at = _time(record, "createdAt", flaws)
    rejections, has_undo = 0, False
    actors: list[Actor] = []
    actor = verdict = last = last_author = None
    for entry in audit:
        if type(entry) is not dict:
            flaws.append("an entry of its audit is not an object")
            continue
        last, author = entry, entry.get("actor") or _approval(entry).get("approvedBy")
        # Comparing is several times faster than reading an actor again.
        if author != last_author or actor is None:
            last_author, actor = author, _actor(author)
            if actor not in actors:
                actors.append(actor)
        verdict = _verdict(entry["approval"]) if "approval" in entry else None
        if verdict is _REJECTED:
            rejections += 1
        elif rejections and entry.get("notes") == UNDONE_REJECTION:
            has_undo = True
    if has_undo:
        rejections = sum(entry.verdict is _REJECTED for entry in standing(read_history(stored)))
    if last is not None:
        changed_at = (
            _time(last, "timestamp", flaws) or parse_time(_approval(last).get("approvedAt")) or created_at
        )
    depends_on = _dependencies(record["dependsOn"], defects) if "dependsOn" in record else ()
    work = _work(record["work"], defects) if "work" in record else None
    flaws += defects
    disputed, assignee, blocked_reason = False, "", ""
    # By position, since naming this many arguments would slow a whole load down by a twentieth.
    return Task(
        task_id,
        title,
        status,
        WORKFLOW.stage_of(status),
        _optional_text(record, "sectionId", flaws) or None,
        _optional_text(record, "sourceFile", flaws),
        _optional_text(record, "description", flaws),
        created_at,
        changed_at,
        len(audit),
        rejections,
        tuple(actors),
        actor,
        verdict,
        _lock(record, flaws) if "lock" in record else None,
        disputed,
        defects[0] if defects else "",
        stored,
        assignee,
        blocked_reason,
        work,
        _checks(record["checks"]) if "checks" in record else (),
        text_of(record["reviewedBy"]) if "reviewedBy" in record else "",
        CLASHES in record and _has_clash(record, flaws),
        _calls(record["calls"], stored, flaws) if "calls" in record else (),
        _priority(record["priority"], flaws) if "priority" in record else _NORMAL,
        depends_on,
        _hold(record["hold"]) if "hold" in record else None,
        _origin(record["origin"]) if "origin" in record else None,
    )


def _origin(value: Any) -> Origin | None:
    return Origin(text_of(value.get("file")), text_of(value.get("id"))) if type(value) is dict else None


def _priority(spelled: Any, flaws: list[str]) -> Priority:
    priority = _PRIORITIES.get(text_of(spelled).strip().lower())
    if priority is None and spelled not in (None, ""):
        flaws.append(f"its priority {quoted(str(spelled))} is none of {', '.join(Priority)}")
    return priority or _NORMAL


def _dependencies(named: Any, defects: list[str]) -> tuple[str, ...]:
    keys = tuple(map(text_of, named if type(named) is list else () if named in (None, "") else [named]))
    if not all(keys):
        # Passing over what cannot be read would let the task start too early.
        defects.append("its dependsOn is not a list of ids")
    return tuple(dict.fromkeys(filter(None, keys)))


def _hold(value: Any) -> Hold | None:
    """People also write `true`, or just the reason."""
    if type(value) is dict:
        return Hold(text_of(value.get("reason")))
    word = str(value).strip().lower()
    return None if not value or word in ("false", "no") else Hold("" if word == "true" else text_of(value))


def _calls(calls: Any, stored: str, flaws: list[str]) -> Sequence[Call]:
    if type(calls) is list:
        flaws += unread_amounts(calls)
        return StoredCalls(stored, len(calls))
    if calls is not None:
        flaws.append("its calls are not a list, so none is recorded or counted towards a budget")
    return ()


def _checks(checks: Any) -> tuple[CheckResult, ...]:
    return tuple(
        CheckResult(text_of(one.get("name")), one.get("passed") is True, _number(one.get("seconds")))
        for one in (checks if type(checks) is list else ())
        if type(one) is dict
    )


def _work(work: Any, defects: list[str]) -> TaskWork | None:
    if work is None:
        return None
    state = _WORK_STATES.get(normal_status(text_of(work.get("state")))) if type(work) is dict else None
    if state is None or not text_of(work.get("branch")):
        # Taking it for a task with no branch would let it be completed unmerged.
        defects.append("its work has no branch, or a state that is not known")
        return None
    branch, target, base, head, reason, merged_as, approved_by = map(text_of, map(work.get, _WORK_TEXTS))
    failed_merges = int(_number(work.get("failedMerges")))
    return TaskWork(branch, target, base, head, state, reason, merged_as, approved_by, failed_merges)


def _number(value: Any) -> float:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e9 else 0.0


def read_history(stored: str) -> list[AuditEntry]:
    audit = parse_checked(stored).get("audit")
    return [_entry(entry) for entry in audit if type(entry) is dict] if type(audit) is list else []


def read_section(record: Record, stored: str, flaws: list[str]) -> Section:
    section_id, name = _id(record), text_of(record.get("name"))
    if not name:
        raise Malformed("it has no name")
    _has_clash(record, flaws)
    return Section(section_id, name, _time(record, "createdAt", flaws), _lock(record, flaws), stored)


def read_dispute(record: Record, stored: str, flaws: list[str]) -> Dispute:
    dispute_id, task_id = _id(record), text_of(record.get("taskId"))
    if not task_id:
        raise Malformed("it has no taskId")
    _has_clash(record, flaws)
    status = normal_status(text_of(record.get("status")))
    if status not in ("", "open", "resolved"):
        flaws.append(f"its status {quoted(status)} is neither open nor resolved, so it counts as open")
    return Dispute(
        id=dispute_id,
        task_id=task_id,
        type=normal_status(text_of(record.get("type"))) or "major",
        is_open=status != "resolved",
        reason=_optional_text(record, "reason", flaws),
        coder_position=_optional_text(record, "coderPosition", flaws),
        reviewer_position=_optional_text(record, "reviewerPosition", flaws),
        created_by=_signature(record.get("createdBy")),
        created_at=_time(record, "createdAt", flaws),
        resolution=normal_status(text_of(record.get("resolution"))),
        resolution_notes=_optional_text(record, "resolutionNotes", flaws),
        resolved_by=_signature(record.get("resolvedBy")),
        resolved_at=_time(record, "resolvedAt", flaws),
        stored=stored,
    )


def _has_clash(record: Record, flaws: list[str]) -> bool:
    stored = record.get(CLASHES)
    if has_one := type(stored) is list and any(type(one) is dict and "versions" in one for one in stored):
        flaws.append(f"{CLASH_FLAW}; `steroids-tui conflicts list` shows them")
    return has_one


def _entry(record: Record) -> AuditEntry:
    approval, previous = _approval(record), record.get("previousStatus")
    notes = text_of(record["notes"]) if "notes" in record else ""
    if approval and (reason := text_of(approval.get("notes"))) not in ("", notes):
        notes = f"{reason}\n{notes}" if notes else reason
    return AuditEntry(
        _status(record.get("status")),
        _status(previous) if previous else None,
        parse_time(record.get("timestamp")) or parse_time(approval.get("approvedAt")),
        _actor(record.get("actor") or approval.get("approvedBy")),
        _verdict(approval) if approval else None,
        notes,
        "",
        text_of(record["commit"]) if "commit" in record else "",
    )


def _approval(entry: Record) -> Record:
    approval = entry.get("approval")
    return approval if type(approval) is dict else {}


def _optional_text(record: Record, key: str, flaws: list[str]) -> str:
    value = record.get(key)
    if type(value) is str:
        return value
    if value is None:
        return ""
    if value and not text_of(value):
        flaws.append(f"its {key} is not text")
    return text_of(value)


def text_of(value: Any) -> str:
    """Hand-made ids and titles are often numbers."""
    kind = type(value)
    return value if kind is str else str(value) if kind is int or kind is float else ""


def _id(record: Record) -> str:
    if found := text_of(record.get("id")):
        return found
    raise Malformed("it has no id")


def _status(value: Any) -> str:
    if type(value) is str and value in WORKFLOW.stages:
        return value
    return WORKFLOW.status_of(text_of(value)) or _UNKNOWN


def _time(record: Record, key: str, flaws: list[str]) -> datetime | None:
    value = record.get(key)
    time = parse_time(value)
    if time is None and value not in (None, ""):
        flaws.append(f"its {key} {quoted(str(value))} is not a clear date (write it as 2026-01-15T10:30:00Z)")
    return time


def _lock(record: Record, flaws: list[str]) -> Lock | None:
    lock = record.get("lock")
    if not lock:
        return None
    if type(lock) is not dict:
        flaws.append("its lock is not an object")
        return Lock(text_of(lock) or _UNKNOWN)
    runner_id = text_of(lock.get("runnerId")) or _UNKNOWN
    return Lock(runner_id, parse_time(lock.get("acquiredAt")), _time(lock, "expiresAt", flaws))


def _verdict(approval: Any) -> Verdict | None:
    approved = approval.get("approved") if type(approval) is dict else None
    return _APPROVALS.get(approved if type(approved) is bool else str(approved).lower())


def _actor(value: Any) -> Actor:
    if type(value) is dict:
        try:
            return _actor_of(value.get("type"), value.get("user"), value.get("model"))
        except TypeError:  # A list or an object where a name should be.
            return _NOBODY
    kind, colon, name = text_of(value).partition(":")
    if colon and kind in (ActorKind.HUMAN, ActorKind.MODEL):
        return Actor(ActorKind(kind), name)
    return Actor(ActorKind.MODEL, text_of(value)) if text_of(value) else _NOBODY


@lru_cache(maxsize=1024)
def _actor_of(kind: Any, user: Any, model: Any) -> Actor:
    kind, user, model = text_of(kind).strip().lower(), text_of(user), text_of(model)
    if kind == ActorKind.HUMAN or (user and not model):
        return Actor(ActorKind.HUMAN, user or _UNKNOWN)
    if kind == ActorKind.MODEL or model:
        return Actor(ActorKind.MODEL, model or _UNKNOWN)
    return Actor(ActorKind.SYSTEM, kind or _UNKNOWN)


def _signature(value: Any) -> str:
    return _actor(value).signature if type(value) is dict else text_of(value)
