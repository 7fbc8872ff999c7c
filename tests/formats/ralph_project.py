"""A small Ralph team at work on a bicycle hire scheme, in the form that its scripts write."""

import json
import os
from datetime import timedelta

from steroids_tui.project import Project
from tests.builders import NOW, TESTER

STATE = "team-state.json"
JOURNAL = "progress.txt"

_DECISIONS = """\
# Architecture decisions

---

## ADR-001: A dock reports, the server decides

**Status**: accepted
**Date**: 2026-03-08
**Context**: Docks lose their signal under the railway bridge.
**Decision**: A hire ends when the server hears of it, at the time the dock gives.

---

## ADR-002: Charge by the started quarter hour

**Status**: proposed
**Date**: 2026-03-09
**Decision**: Round each hire up once, never each leg.

---
"""


def write(root, name, content, modified=None):
    """`content` is a text, or else is written as JSON."""
    path = root / ".ralph-team" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    path.write_bytes(text.encode())
    if modified:
        os.utime(path, (modified.timestamp(), modified.timestamp()))
    return path


def read(root, name=STATE):
    return (root / ".ralph-team" / name).read_bytes().decode()


def open_project(root):
    return Project.open(root, actor=TESTER, clock=lambda: NOW)


def build(root, now):
    def ago(**span):
        return f"{now - timedelta(**span):%Y-%m-%dT%H:%M:%SZ}"

    def reviewed(number, decision, time):
        return {"pr_number": number, "reviewed": True, "review_decision": decision, "reviewed_at": time}

    def planned(title, role, *needs):
        return {"status": "ready", "title": title, "agent_type": role, "depends_on": list(needs)}

    back, front = "backend-engineer", "frontend-engineer"
    tickets = {
        "21": {"status": "done", "agent": back, "title": "Register docks and bicycles"}
        | reviewed(51, "approved", ago(hours=20)),
        "22": {"status": "decomposed", "agent": back, "notes": "Hiring: split into #23 and #24"},
        "23": {"status": "pr-open", "agent": back, "title": "Start a hire at a dock", "pr_number": 53}
        | {"ci_status": "passing"},
        "24": {"status": "in-progress", "agent": back},
        "25": {"status": "changes-requested", "agent": front, "title": "Show free bicycles on the map"}
        | reviewed(52, "changes_requested", ago(hours=3)),
        "26": {"status": "blocked", "agent": "qa-agent", "title": "Test a hire from end to end"}
        | {"blocked_reason": "The dock simulator needs a licence key"},
        "27": planned("Charge for a finished hire", back, 23, 24),
        "28": planned("Report a flat tyre", front, 21),
        "29": planned("Check the map in high contrast", "design-enforcer", 25),
    }
    agents = {
        "architect": {"status": "idle", "current_ticket": None, "iterations": 4},
        back: {"status": "working", "current_ticket": 24, "iterations": 2, "queue": [27]},
        front: {"status": "idle", "current_ticket": None, "iterations": 3},
        "qa-agent": {"status": "blocked", "current_ticket": 26, "iterations": 1},
    }
    sprint = {"status": "active", "iteration": 4, "total_tickets": 6, "focus": "First hires"}
    write(root, STATE, {"tickets": tickets, "agents": agents, "sprint": sprint}, now - timedelta(minutes=9))
    write(root, "config.json", {"repo_type": "monorepo", "repo_url": "git@example.com:town/cycles.git"})
    journal = f"""\
# Progress

--- Planner Complete ---
Timestamp: {ago(hours=26)}
Iterations used: 1

--- Backend Agent Iteration 1 | Issue #21 ---
Timestamp: {ago(hours=22)}
Status: completed
Learnings:
  - Frame numbers are not unique across makers
PR #51 (Register docks and bicycles): APPROVED at {ago(hours=20)}

--- Architect Iteration 3 ---
Timestamp: {ago(hours=6)}
Tickets assigned: #23 to backend, #25 to frontend

--- Frontend Agent Iteration 3 | Issue #25 ---
Timestamp: {ago(hours=4)}
Status: completed
PR #52 (Free bicycles on the map): CHANGES REQUESTED at {ago(hours=3)}

--- QA Agent Iteration 1 | Issue #26 ---
Timestamp: {ago(hours=2)}
Status: blocked (the simulator will not start)

--- Backend Agent Iteration 1 | Issue #23 ---
Timestamp: {ago(minutes=50)}
Branch: agent/backend/issue-23
Tests: 9 added

--- Backend Agent Iteration 1 | Issue #24 ---
Timestamp: {ago(minutes=12)}
Status: in-progress
Learnings:
  - A full dock must still accept a return
"""
    write(root, JOURNAL, journal)
    write(root, "architecture-decisions.md", _DECISIONS)
    write(root, "agents/backend.md", "# Backend\n\n## Gotchas\n\n- Dock clocks drift by minutes\n")
    write(root, "design-system.json", {"colours": {"free": "#2e7d32", "taken": "#9e9e9e"}})
    brief = {
        "ticket_number": 24,
        "ticket_title": "End a hire at any dock",
        "ticket_body": "A rider may return the bicycle wherever there is a dock.",
        "acceptance_criteria": ["The hire ends at the dock's time", "A second report changes nothing"],
        "branch": "agent/backend/issue-24",
    }
    write(root, "current-tasks/backend.json", brief)
    write(root, "current-tasks/frontend.json", {})
    log = "Reading the assignment for #24\nAdding the return endpoint\nRunning the tests: 14 passed\n"
    write(root, "logs/backend-issue-24-iter-2.log", log, now - timedelta(seconds=20))


def move_on(root):
    """The scripts write a new file and move it into place."""
    state = json.loads(read(root))
    state["tickets"]["24"] |= {"status": "pr-open", "pr_number": 54}
    write(root, "next.tmp", state).replace(root / ".ralph-team" / STATE)
    return "24"


def spoil_one(root):
    state = json.loads(read(root))
    state["tickets"]["29"] = "ready"
    write(root, STATE, state)
