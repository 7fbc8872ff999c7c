"""The model as `--json` gives it. These shapes are a public contract."""

from collections.abc import Iterable
from datetime import datetime

from steroids_tui.cli.results import Json
from steroids_tui.model.details import Detail
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.fields import TASK_FIELDS, Priority
from steroids_tui.model.snapshot import Progress, Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import ActorKind, AuditEntry, Lock, Section, Task, Verdict
from steroids_tui.model.times import format_time

_ACTOR_NAME_KEYS = {ActorKind.HUMAN: "user", ActorKind.MODEL: "model", ActorKind.SYSTEM: "name"}


def task_json(task: Task, snapshot: Snapshot, now: datetime) -> Json:
    section, lock = snapshot.section_of(task), snapshot.live_lock(task, now)
    return {
        "id": task.id,
        **{
            field.key: getattr(task, field.name) or ("" if field.is_required else None)
            for field in TASK_FIELDS
        },
        "status": task.status,
        "stage": task.stage,
        "section": section.name if section else None,
        "sectionId": task.section_id,
        "createdAt": time_json(task.created_at),
        "updatedAt": time_json(task.changed_at),
        "rejections": task.rejections,
        "disputed": task.disputed,
        "priority": None if task.priority is Priority.NORMAL else task.priority,
        "dependsOn": task.depends_on,
        "hold": task.hold._asdict() if task.hold else None,
        "origin": task.origin._asdict() if task.origin else None,
        "work": task.work.json_fields() if task.work else None,
        "checks": [one._asdict() for one in task.checks],
        "reviewedBy": task.reviewed_by or None,
        "lock": lock_json(lock, "task" if lock is task.lock else "section") if lock else None,
    }


def section_json(section: Section, snapshot: Snapshot, now: datetime) -> Json:
    done, total = snapshot.section_progress.get(section.id, Progress())
    return {
        "id": section.id,
        "name": section.name,
        "createdAt": time_json(section.created_at),
        "taskCount": total,
        "doneCount": done,
        "priority": section.priority,
        "dependsOn": list(section.depends_on),
        "details": details_json(section.details),
        "lock": lock_json(section.lock, "section") if section.lock and section.lock.is_live(now) else None,
    }


def details_json(details: Iterable[Detail]) -> list[Json]:
    return [{"label": detail.label, "value": detail.value} for detail in details]


def entry_json(entry: AuditEntry) -> Json:
    kind, name = entry.actor
    time = time_json(entry.time)
    shape = {
        "status": entry.status,
        "previousStatus": entry.previous_status,
        "timestamp": time,
        "actor": {"type": kind, _ACTOR_NAME_KEYS[kind]: name},
        **({"heading": entry.heading} if entry.heading else {}),
        **({"commit": entry.commit} if entry.commit else {}),
    }
    notes = {"notes": entry.notes} if entry.notes else {}
    if entry.verdict is None:
        return {**shape, **notes}
    approved = entry.verdict is Verdict.APPROVED
    return {**shape, "approval": {"approved": approved, "approvedBy": name, "approvedAt": time, **notes}}


def dispute_json(dispute: Dispute, snapshot: Snapshot, *, stale: bool) -> Json:
    task = snapshot.tasks.get(dispute.task_id)
    return {
        "id": dispute.id,
        "taskId": dispute.task_id,
        "taskTitle": task.title if task else None,
        "stale": stale,
        **dispute.json_fields(),
    }


def excerpt_json(excerpt: Excerpt) -> Json:
    return {"text": excerpt.text, "firstLine": excerpt.first_line, "problem": excerpt.problem or None}


def lock_json(lock: Lock, scope: str) -> Json:
    return {
        "runnerId": lock.runner_id,
        "acquiredAt": time_json(lock.acquired_at),
        "expiresAt": time_json(lock.expires_at),
        "scope": scope,
    }


def time_json(time: datetime | None) -> str | None:
    return format_time(time) if time else None
