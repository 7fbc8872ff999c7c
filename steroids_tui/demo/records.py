"""The story as the records of `tasks.json` and `disputes.json`."""

import re
from datetime import timedelta

from steroids_tui.demo.story import HUMAN, Event, Story, Table, stable_id
from steroids_tui.model.times import format_time

Record = dict[str, object]

_STATUS_AFTER = {
    "start": "in_progress",
    "submit": "review",
    "approve": "completed",
    "reject": "in_progress",
    "complete": "completed",
    "resume": "in_progress",
    "block": "blocked",
}
_TASK_LOCK = timedelta(minutes=60)
_SECTION_LOCK = timedelta(minutes=120)


def make_records(story: Story) -> tuple[Record, Record]:
    sections = [_section(story, section) for section in story.sections]
    tasks = [_task(story, task) for task in story.tasks]
    disputes = [_dispute(story, dispute) for dispute in story.disputes]
    return {"version": 1, "sections": sections, "tasks": tasks}, {"version": 1, "disputes": disputes}


def _section(story: Story, section: Table) -> Record:
    return {
        "id": stable_id("section", section["name"]),
        "name": section["name"],
        "createdAt": format_time(story.began),
        **_lock(story, section, _SECTION_LOCK),
    }


def _task(story: Story, task: Table) -> Record:
    status, audit = "pending", []
    for event in story.events[task["title"]]:
        audit.append(_entry(event, status))
        status = _STATUS_AFTER[event.verb]
    optional = {"sourceFile": _source_file(story, task), "description": task.get("description")}
    return {
        "id": stable_id("task", task["title"]),
        "title": task["title"],
        "status": status,
        "sectionId": stable_id("section", task["section"]) if "section" in task else None,
        **{key: value for key, value in optional.items() if value},
        "createdAt": format_time(story.ago(task["created"]) if "created" in task else story.began),
        "audit": audit,
        **_lock(story, task, _TASK_LOCK),
    }


def _source_file(story: Story, task: Table) -> str:
    if "spec" in task or "section" not in task:
        return str(task.get("spec", ""))
    spec = next(section["spec"] for section in story.sections if section["name"] == task["section"])
    anchor = re.sub(r"\W+", "-", task["title"].lower())
    return f"{spec}#{anchor}"


def _entry(event: Event, previous_status: str) -> Record:
    time, name = format_time(event.time), event.actor
    entry: Record = {
        "status": _STATUS_AFTER[event.verb],
        "previousStatus": previous_status,
        "timestamp": time,
        "actor": {"type": "human", "user": name} if name == HUMAN else {"type": "model", "model": name},
    }
    notes = {"notes": event.notes} if event.notes else {}
    if event.verb not in ("approve", "reject"):
        return {**entry, **notes}
    approval = {"approved": event.verb == "approve", "approvedBy": name, "approvedAt": time, **notes}
    return {**entry, "approval": approval}


def _lock(story: Story, owner: Table, timeout: timedelta) -> Record:
    if "lock" not in owner:
        return {}
    acquired = story.ago(owner["lock"]["taken"])
    return {
        "lock": {
            "runnerId": stable_id("runner", owner["lock"]["runner"]),
            "acquiredAt": format_time(acquired),
            "expiresAt": format_time(acquired + timeout),
        }
    }


def _dispute(story: Story, dispute: Table) -> Record:
    resolved = "resolved" in dispute
    return {
        "id": stable_id("dispute", dispute["task"]),
        "taskId": stable_id("task", dispute["task"]),
        "type": dispute["type"],
        "status": "resolved" if resolved else "open",
        "reason": dispute["reason"],
        "coderPosition": dispute.get("coder"),
        "reviewerPosition": dispute.get("reviewer"),
        "resolution": dispute.get("resolution"),
        "resolutionNotes": dispute.get("notes"),
        "createdBy": dispute["by"],
        "createdAt": format_time(story.ago(dispute["opened"])),
        "resolvedBy": f"human:{HUMAN}" if resolved else None,
        "resolvedAt": format_time(story.ago(dispute["resolved"])) if resolved else None,
    }
