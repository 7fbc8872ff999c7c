"""Writing the demo project: its repository, and the records of `tasks.json` and `disputes.json`."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path

from steroids_tui.demo.calls import calls_of, write_transcripts
from steroids_tui.demo.repository import TARGET, make_commits, uncommitted_files, work_of, write_repository
from steroids_tui.demo.story import CHECK, HUMAN, Event, Story, Table, read_story, slug, stable_id
from steroids_tui.formats.steroids_json.dispute_log import write_dispute_log
from steroids_tui.formats.steroids_json.locations import DISPUTES_FILE, TASKS_FILE
from steroids_tui.formats.steroids_json.storage import SteroidsJson
from steroids_tui.model.times import format_time
from steroids_tui.model.work import CheckResult, TaskWork
from steroids_tui.system.confinement import Boundary


def build_demo(root: Path, now: datetime, *, with_transcripts: bool = False) -> None:
    """Writes the project and its repository. The same `now` gives the same files, ids and commit hashes.

    The transcripts go to the home folder.
    """
    story = read_story(now)
    commits = make_commits(story)
    tree = {
        path: data for commit in commits if commit.branch == TARGET for path, data in commit.files.items()
    }
    _write(root, tree)
    works = work_of(commits, write_repository(root, commits))
    _write(root, uncommitted_files(tree))
    tasks, disputes = make_records(story, works)
    _write(root, {TASKS_FILE: _encoded(tasks), DISPUTES_FILE: _encoded(disputes)})
    boundary = Boundary(root)
    write_dispute_log(boundary, SteroidsJson(boundary).load())
    if with_transcripts:
        write_transcripts(root, story, commits)


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def _encoded(document: object) -> bytes:
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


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


def make_records(story: Story, works: Mapping[str, TaskWork]) -> tuple[Record, Record]:
    sections = [_section(story, section) for section in story.sections]
    tasks = [_task(story, task, works.get(task["title"])) for task in story.tasks]
    disputes = [_dispute(story, dispute) for dispute in story.disputes]
    return {"version": 1, "sections": sections, "tasks": tasks}, {"version": 1, "disputes": disputes}


def _section(story: Story, section: Table) -> Record:
    return {
        "id": stable_id("section", section["name"]),
        "name": section["name"],
        "createdAt": format_time(story.began),
        **_lock(story, section, _SECTION_LOCK),
    }


def _task(story: Story, task: Table, work: TaskWork | None) -> Record:
    status, audit = "pending", []
    for event in story.events[task["title"]]:
        audit.append(_entry(event, status))
        status = _STATUS_AFTER[event.verb]
    optional = {
        "sourceFile": _source_file(story, task),
        "description": task.get("description"),
        "priority": task.get("priority"),
        "dependsOn": [stable_id("task", title) for title in task.get("after", ())],
        "hold": {"reason": task["hold"]} if "hold" in task else None,
        "calls": [told.call.json_fields() for told in calls_of(story, task)],
    }
    return {
        "id": stable_id("task", task["title"]),
        "title": task["title"],
        "status": status,
        "sectionId": stable_id("section", task["section"]) if "section" in task else None,
        **{key: value for key, value in optional.items() if value},
        "createdAt": format_time(story.ago(task["created"]) if "created" in task else story.began),
        "audit": audit,
        **_lock(story, task, _TASK_LOCK),
        **(_work(work, status) if work else {}),
    }


def _work(work: TaskWork, status: str) -> Record:
    # A rejection clears the results of the checks.
    checks = {} if status == "in_progress" else {"checks": [CheckResult(CHECK, True, 0.1)._asdict()]}
    return {"work": work.json_fields(), **checks}


def _source_file(story: Story, task: Table) -> str:
    if "spec" in task or "section" not in task:
        return str(task.get("spec", ""))
    spec = next(section["spec"] for section in story.sections if section["name"] == task["section"])
    return f"{spec}#{slug(task['title'])}"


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
