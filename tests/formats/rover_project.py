"""A Rover project, in the central store or inside the repository, and a stand-in for `rover`."""

import hashlib
import json
import os
import sys
from datetime import timedelta
from pathlib import Path

from steroids_tui.model.times import format_time, parse_time

STEPS = ("Context Analysis", "Planning", "Implementation", "Code Review", "Summary")
# The title, the stored status, how many minutes ago it began, and how each iteration stands.
TASKS = {
    1: ("Show tide times on the mooring page", "MERGED", 2900, ["completed"]),
    2: ("Round berth fees to whole cents", "PUSHED", 1700, ["completed"]),
    3: ("Export the harbour log as CSV", "COMPLETED", 400, ["completed", "completed"]),
    4: ("Move to the new weather feed", "FAILED", 300, ["failed"]),
    5: ("Filter berths by draught", "ITERATING", 24, ["completed", "running"]),
    6: ("Remind skippers of unpaid fees", "IN_PROGRESS", 200, ["completed"]),
    7: ("Import last season's bookings", "NEW", 100, [None]),
    9: ("Print pontoon labels", "IN_PROGRESS", 90, ["running"]),
    12: ("Warn of double bookings", "COMPLETED", 60, ["completed"]),
}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))


def edit_json(path, **fields):
    write_json(path, {**json.loads(path.read_text()), **fields})


def store_of(root):
    ending = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:8]
    return Path.home() / f".rover/data/projects/marina-{ending}"


def task_folder(root, task_id):
    central = store_of(root) / f"tasks/{task_id}"
    return central if central.exists() else root / f".rover/tasks/{task_id}"


def register(root):
    path = Path.home() / ".rover/config/rover.json"
    others = json.loads(path.read_text())["projects"] if path.exists() else []
    entry = {"id": store_of(root).name, "path": str(root.resolve()), "nextTaskId": 13}
    write_json(path, {"version": "1.0", "userId": "5d1c-private", "projects": [*others, entry]})


def build(root, now, *, central=True):
    """Task 5 is at work and 9 has long been silent. Task 6 has completed, which Rover has not yet stored."""
    write_json(
        root / "rover.json",
        {"version": "1.4", "languages": ["python"], "attribution": True, "envs": ["TIDE_KEY=hunter2"]},
    )
    write_json(root / ".rover/settings.json", {"version": "1.0", "defaults": {"aiAgent": "claude"}})
    if central:
        register(root)
    for number, (title, status, age, states) in TASKS.items():
        start = now - timedelta(minutes=age)
        write_task(root, number, title, status, start, states, store=store_of(root) if central else None)


def write_task(root, number, title, status, start, states, *, store=None):
    folder = (store or root / ".rover") / f"tasks/{number}"
    fields = {
        "id": number,
        "uuid": f"00000000-0000-4000-8000-{number:012d}",
        "title": title,
        "description": f"{title}, and cover it with a test.",
        "inputs": {"description": f"{title}, and cover it with a test.", "audience": "harbour staff"},
        "workflowName": "swe",
        "status": status,
        "createdAt": format_time(start),
        "lastStatusCheck": format_time(start + timedelta(minutes=20)),
        "iterations": len(states),
        "worktreePath": str(store / f"workspaces/{number}" if store else folder / "workspace"),
        "branchName": f"rover/task-{number}-k3v9",
        "agent": "claude",
        "sourceBranch": "main",
        "version": "1.6" if store else "1.1",
    }
    if status != "NEW":
        fields |= {"containerId": f"{number:02d}c0ffee" * 8, "runningAt": format_time(start)}
    write_json(folder / "description.json", fields | ({"exitCode": 1} if status == "FAILED" else {}))
    for index, state in enumerate(states, 1):
        began, place = start + timedelta(minutes=18 * (index - 1)), folder / f"iterations/{index}"
        _write_iteration(place, number, title, state, began, priced=bool(store))
        if store and state:
            _write_log(store / f"logs/tasks/{number}/iterations/{index}/rover.jsonl", state, began)


def _write_iteration(folder, number, title, state, began, *, priced):
    index, has_ended = int(folder.name), state in ("completed", "failed")
    brief = {
        "version": "1.2" if priced else "1.0",
        "id": number,
        "iteration": index,
        "title": title,
        "description": title if index == 1 else "Handle an empty result as well.",
        "createdAt": format_time(began),
    }
    usage = {"totalTokens": 9000, "cost": 0.25, "currency": "USD", "model": "sonnet"}
    write_json(folder / "iteration.json", brief | ({"usage": usage} if priced and has_ended else {}))
    if state is None:
        return
    updated = format_time(began + timedelta(minutes=10 if has_ended else 4))
    run = {
        "taskId": str(number),
        "status": state,
        "currentStep": "Workflow ended" if has_ended else STEPS[2],
        "progress": 100 if has_ended else 40,
        "startedAt": format_time(began),
        "updatedAt": updated,
    }
    run |= {"completedAt": updated} if has_ended else {}
    write_json(
        folder / "status.json", run | ({"error": "The feed refused the key"} if state == "failed" else {})
    )
    (folder / "plan.md").write_text(f"# Plan\n\n1. Find where it belongs\n2. {title}\n")
    if state == "completed":
        (folder / "summary.md").write_text(f"# Summary\n\nRound {index} is done, with **two** new tests.\n")
        (folder / "changes.md").write_text("- `marina/berths.py`\n")


def _write_log(path, state, began):
    events = [(0, "workflow_start", "Workflow swe begins", {})]
    for index, step in enumerate(STEPS if state == "completed" else STEPS[:3]):
        events.append((2 * index, "step_start", f"{step} begins", {"stepName": step}))
        if state == "completed" or index < 2:
            spent = {"stepName": step, "duration": 120, "tokens": 1800, "cost": 0.05, "currency": "USD"}
            events.append((2 * index + 2, "step_complete", f"{step} is done", spent))
    if state == "failed":
        failure = {"level": "error", "stepName": STEPS[2], "error": "The feed refused the key"}
        events.append((10, "step_fail", f"{STEPS[2]} failed", failure))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as log:
        for minute, event, message, more in events:
            time = format_time(began + timedelta(minutes=minute))
            print(
                json.dumps({"timestamp": time, "level": "info", "event": event, "message": message, **more}),
                file=log,
            )


def move_on(root):
    """The running iteration completes. As in Rover, the stored status stays behind."""
    path = task_folder(root, 5) / "iterations/2/status.json"
    end = format_time(parse_time(json.loads(path.read_text())["updatedAt"]) + timedelta(minutes=1))
    edit_json(path, status="completed", progress=100, updatedAt=end, completedAt=end)
    return "5"


def spoil_one(root):
    (task_folder(root, 7) / "description.json").write_text('{\n  "id": 7,\n  "title": "Imp')


def install_stand_in(bin_folder):
    """The folder must lie outside the project, and be put on the PATH before the project is opened."""
    bin_folder.mkdir(parents=True, exist_ok=True)
    program = bin_folder / "rover"
    program.write_text(f"#!{sys.executable} -IS\n{Path(__file__).with_name('rover_stand_in.py').read_text()}")
    program.chmod(0o755)
    return program


def stand_in_calls(bin_folder):
    """Each has its `arguments`, its `folder`, and the `PATH` and `ROVER_PROJECT` that it was given."""
    path = bin_folder / "calls.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
