"""Rover projects of any size, kept inside the repository. Four tasks are running; most are merged."""

import json
from datetime import timedelta
from pathlib import Path

from benchmarks.projects import title_mark
from steroids_tui.model.times import format_time, utc_now

_RUNNING = 4
_RESTING = ("COMPLETED", "FAILED", *["MERGED"] * 8)


def write_project(root: Path, count: int) -> None:
    for number in range(1, count + 1):
        folder = root / f".rover/tasks/{number}"
        status = "ITERATING" if number > count - _RUNNING else _RESTING[(number - 1) % len(_RESTING)]
        time = format_time(utc_now() - timedelta(minutes=count - number))
        title, rounds = f"{title_mark(number - 1)} Improve the checkout", 2 if number % 3 == 0 else 1
        text = "Describe what goes wrong, mend it, and cover it with a test. " * 4
        common = {"id": number, "title": title, "description": text, "createdAt": time}
        _write(
            folder / "description.json",
            **common,
            inputs={"description": text},
            workflowName="swe",
            status=status,
            lastStatusCheck=time,
            iterations=rounds,
            worktreePath=str(folder / "workspace"),
            branchName=f"rover/task-{number}",
            agent="claude",
            version="1.1",
        )
        for index in range(1, rounds + 1):
            state = {"ITERATING": "running", "FAILED": "failed"}.get(status) if index == rounds else None
            place = folder / f"iterations/{index}"
            _write(place / "iteration.json", **common, version="1.0", iteration=index)
            _write(
                place / "status.json",
                taskId=str(number),
                status=state or "completed",
                currentStep="Implementation",
                progress=40 if state == "running" else 100,
                startedAt=time,
                updatedAt=time,
            )
            (place / "plan.md").write_text(f"# Plan\n\n{text}\n")


def _write(path: Path, **fields: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(fields, indent=2))
