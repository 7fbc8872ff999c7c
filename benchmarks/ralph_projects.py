"""Ralph team projects of any size: two journal entries to a ticket, and a log for every tenth."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.projects import title_mark

_START = datetime(2026, 1, 1, tzinfo=UTC)
_ROLES = ("backend-engineer", "frontend-engineer", "qa-agent", "design-enforcer")
_STATUSES = ("done", "done", "ready", "in-progress", "done", "pr-open", "ready", "done", "blocked")


def write_project(root: Path, count: int) -> None:
    folder = root / ".ralph-team"
    for name in ("logs", "current-tasks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    tickets, journal = {}, []
    for index in range(count):
        number, role = index + 1, _ROLES[index % len(_ROLES)]
        title, pull_request = f"{title_mark(index)} Keep the timetable in step", count + number
        tickets[str(number)] = {
            "status": _STATUSES[index % len(_STATUSES)],
            "agent": role,
            "title": title,
            "pr_number": pull_request,
            "depends_on": [index] if index else [],
            "notes": "Follows the pattern of the ticket before it.",
        }
        time = f"{_START + timedelta(minutes=index):%Y-%m-%dT%H:%M:%SZ}"
        journal.append(
            f"\n--- {role.partition('-')[0].title()} Agent Iteration 1 | Issue #{number} ---\n"
            f"Timestamp: {time}\nStatus: completed\nChanges:\n  - timetable/part_{number}.py\n"
            f"PR #{pull_request} ({title}): APPROVED at {time}\n"
        )
        if index % 10 == 0:
            (folder / "logs" / f"{role}-issue-{number}-iter-1.log").write_text("Running the tests\n")
    agents = {role: {"status": "working", "current_ticket": 4, "iterations": 1} for role in _ROLES}
    state = {"tickets": tickets, "agents": agents, "sprint": {"status": "active", "focus": "Timetables"}}
    (folder / "team-state.json").write_text(json.dumps(state, indent=2) + "\n")
    (folder / "progress.txt").write_text("".join(journal))
    (folder / "config.json").write_text('{"repo_url": "https://example.com/town/buses.git"}\n')
    for role in _ROLES:
        (folder / "current-tasks" / f"{role}.json").write_text("{}\n")
