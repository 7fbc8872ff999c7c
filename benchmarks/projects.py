"""Projects of any size: about 1.6 kB and four audit entries to a task.

One task in 10 has a dependency, one in 20 a priority, one in 100 a hold, and one in 4 an origin. One in 5
has been through a runner, and has its branch, checks and calls.
"""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

TASK_FILE = ".steroids/tasks.json"
_START = datetime(2026, 1, 1, tzinfo=UTC)
_SUBJECTS = ("basket", "checkout", "invoices", "login", "search", "shipping", "uploads")
_TASKS_IN_A_SECTION = 500


def title_mark(number: int) -> str:
    """In the title of task `number`, and nowhere else."""
    return f"T{number:06d}"


def id_mark(number: int) -> str:
    """The start of that task's id, which only the detail pane shows."""
    return f"{number:08x}"


def write_chain(root: Path, count: int) -> Path:
    """A project in which no task is completed, and each depends on the one before it."""
    return write_project(root, count, is_chain=True)


def write_half_done(root: Path, count: int) -> Path:
    """A project whose first open task is in the middle of the file."""
    return write_project(root, count, first_open=count // 2)


def write_project(root: Path, count: int, *, is_chain: bool = False, first_open: int = 0) -> Path:
    chance = random.Random(count)
    sections = [
        {"id": f"section-{number}", "name": f"Milestone {number + 1}", "createdAt": _time(0)}
        for number in range(count // _TASKS_IN_A_SECTION + 1)
    ]
    tasks = [_task(number, chance, first_open, may_be_done=not is_chain) for number in range(count)]
    for number, (previous, task) in enumerate(pairwise(tasks), 1):
        if is_chain or number % 10 == 0:
            task["dependsOn"] = [previous["id"]]
    document = {"version": 1, "sections": sections, "tasks": tasks}
    path = root / TASK_FILE
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(document, indent=2) + "\n")
    parts = (
        f"## {subject}\n\nWhat **{subject}** must do:\n\n- one thing\n- `another`\n" for subject in _SUBJECTS
    )
    (root / "SPEC.md").write_text("\n".join(parts))
    return path


def _task(number: int, chance: random.Random, first_open: int, *, may_be_done: bool) -> dict[str, object]:
    trail = ["pending", *["in_progress", "review"] * chance.randint(1, 3), "completed"]
    # The first screenful waits for a review, so that there is always something to approve.
    ends = [1, 2, -1, None, None, None] if may_be_done else [1, 2, -1]
    if number >= first_open:
        trail = trail[: 3 if number < first_open + 50 else chance.choice(ends)]
    subject = chance.choice(_SUBJECTS)
    return {
        "id": id_mark(number) + str(uuid.UUID(int=chance.getrandbits(128), version=4))[8:],
        "title": f"Rework the {subject} {title_mark(number)}",
        "status": trail[-1],
        "sectionId": f"section-{number // _TASKS_IN_A_SECTION}",
        "sourceFile": f"SPEC.md#{subject}",
        "createdAt": _time(number),
        "audit": [_entry(*move, _time(number + 9 * step)) for step, move in enumerate(pairwise(trail), 1)],
        **({"priority": ("urgent", "high", "low")[number % 3]} if number % 20 == 19 else {}),
        **({"hold": {"reason": "Waits for a decision."}} if number % 100 == 99 else {}),
        **({"origin": {"file": "SPEC.md", "id": str(number)}} if number % 4 == 3 else {}),
        # Not in the first screenful, where an approval is to complete a task with no repository at hand.
        **(_runners_fields(number, subject, trail, chance) if number % 4 == 1 and number >= 50 else {}),
    }


def _runners_fields(number: int, subject: str, trail: list[str], chance: random.Random) -> dict[str, object]:
    if len(trail) == 1:
        return {}
    base, head, merged = (chance.randbytes(20).hex() for _ in range(3))
    is_merged = trail[-1] == "completed"
    return {
        "work": {
            "branch": f"steroids/{id_mark(number)}-rework-the-{subject}",
            "target": "main",
            "base": base,
            "head": head,
            "state": "merged" if is_merged else "open",
            "reason": None,
            "mergedAs": merged if is_merged else None,
            "approvedBy": "reviewer" if is_merged else None,
            "failedMerges": 0,
        },
        "checks": [
            {"name": name, "passed": True, "seconds": chance.randint(1, 900) / 10}
            for name in ("tests", "lint")
        ],
        "calls": [
            _call(status, _time(number + 9 * step), chance) for step, status in enumerate(trail[1:-1], 1)
        ],
    }


def _call(status: str, time: str, chance: random.Random) -> dict[str, object]:
    role = "reviewer" if status == "review" else "coder"
    counts = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return {
        "role": role,
        "model": role,
        "startedAt": time,
        "seconds": chance.randint(100, 5400) / 10,
        "outcome": "succeeded",
        **{key: chance.randint(100, 90_000) for key in counts},
        "costUsd": chance.randint(100, 20_000) / 10_000,
    }


def _entry(previous: str, status: str, time: str) -> dict[str, object]:
    model = "reviewer" if previous == "review" else "coder"
    entry: dict[str, object] = {
        "status": status,
        "previousStatus": previous,
        "timestamp": time,
        "actor": {"type": "model", "model": model},
    }
    verdict = {
        "approved": status == "completed",
        "approvedBy": model,
        "approvedAt": time,
        "notes": "Checked.",
    }
    return entry | {"approval": verdict} if previous == "review" else entry


def _time(minutes: int) -> str:
    return f"{_START + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"
