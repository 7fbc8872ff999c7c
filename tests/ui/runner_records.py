"""Runners as another program would record them."""

import json
from pathlib import Path

from tests.builders import ago


def runner(runner_id, root, **fields):
    facts = {
        "status": "running",
        "role": "coder",
        "startedAt": ago(minutes=12),
        "lastHeartbeat": ago(seconds=4),
    }
    return {"id": runner_id, "projectPath": str(root), **facts, **fields}


def log_of(runner_id):
    path = Path.home() / f".steroids/runners/logs/{runner_id}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def record(*runners):
    temporary = log_of("any").parent.with_name("state.tmp")
    temporary.write_text(json.dumps({"version": 1, "runners": {one["id"]: one for one in runners}}))
    temporary.replace(temporary.with_name("state.json"))
