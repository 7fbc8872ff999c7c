"""Small Steroids JSON projects, written as another program would write them."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.project import Project

NOW = datetime(2026, 3, 10, 12, 0, tzinfo=UTC)
TESTER = Actor(ActorKind.HUMAN, "tester")


def ago(**span):
    return f"{NOW - timedelta(**span):%Y-%m-%dT%H:%M:%SZ}"


def entry(previous, status, *, by="coder-model", at=None, approved=None, notes=None):
    time = at or ago(hours=1)
    actor = {"type": "human", "user": by[6:]} if by.startswith("human:") else {"type": "model", "model": by}
    made = {"status": status, "previousStatus": previous, "timestamp": time, "actor": actor}
    extra = {"notes": notes} if notes else {}
    if approved is None:
        return made | extra
    return made | {"approval": {"approved": approved, "approvedBy": by, "approvedAt": time} | extra}


def rejections(*notes):
    """A trail that is rejected once for each note, and ends in review."""
    trail = [entry("pending", "in_progress"), entry("in_progress", "review")]
    for note in notes:
        trail.append(entry("review", "in_progress", by="reviewer-model", approved=False, notes=note))
        trail.append(entry("in_progress", "review"))
    return trail


def lock(runner="runner-1", *, expires="2999-01-01T00:00:00Z"):
    return {"runnerId": runner, "acquiredAt": ago(minutes=5), "expiresAt": expires}


def task(task_id, title=None, status="pending", section=None, **fields):
    return {
        "id": task_id,
        "title": title or f"Task {task_id}",
        "status": status,
        "sectionId": section,
        "createdAt": ago(days=2),
        "audit": [],
    } | fields


def section(section_id, name, **fields):
    return {"id": section_id, "name": name, "createdAt": ago(days=3)} | fields


def dispute(dispute_id, task_id, **fields):
    return {
        "id": dispute_id,
        "taskId": task_id,
        "type": "major",
        "status": "open",
        "reason": "approach",
        "createdBy": "coder-model",
        "createdAt": ago(hours=3),
    } | fields


class Files:
    """A project folder, read and written behind the product's back."""

    def __init__(self, root: Path):
        self.root = root
        self.folder = root / ".steroids"
        self.tasks_path = self.folder / "tasks.json"
        self.disputes_path = self.folder / "disputes.json"

    def write(self, tasks=(), sections=(), disputes=None):
        self.save({"version": 1, "sections": list(sections), "tasks": list(tasks)})
        if disputes is not None:
            self.save({"version": 1, "disputes": list(disputes)}, self.disputes_path)
        return self

    def save(self, document, path=None):
        """By rename, as agents do."""
        self.folder.mkdir(parents=True, exist_ok=True)
        temporary = self.folder / "agent.tmp"
        temporary.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n")
        temporary.replace(path or self.tasks_path)

    def read(self):
        return json.loads(self.tasks_path.read_bytes())

    def task(self, task_id):
        return next(one for one in self.read()["tasks"] if one["id"] == task_id)

    def column(self, key):
        return [one.get(key) for one in self.read()["tasks"]]

    def disputes(self):
        return json.loads(self.disputes_path.read_bytes())["disputes"] if self.disputes_path.exists() else []

    def update(self, task_id, *entries, **fields):
        """Change a task as an agent would: append the entries, and take the last one's status."""
        document = self.read()
        target = next(one for one in document["tasks"] if one["id"] == task_id)
        target["audit"] += entries
        target.update({"status": entries[-1]["status"]} if entries else {}, **fields)
        self.save(document)

    def every_byte(self):
        return {path: path.read_bytes() for path in sorted(self.root.rglob("*")) if path.is_file()}

    def open(self, **options):
        return Project.open(self.root, **{"actor": TESTER, "clock": lambda: NOW} | options)
