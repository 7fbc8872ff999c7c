"""Runners as another program would record them."""

import json
import os
from pathlib import Path

from steroids_tui.system.processes import process_mark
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


def own_runner(runner_id, root, **fields):
    """One of this program's own, whose process is the test's."""
    return runner(runner_id, root, pid=os.getpid(), processMark=process_mark(os.getpid()), **fields)


def call(outcome="succeeded", model="opus", cost=0.25, **age):
    facts = {"role": "coder", "model": model, "startedAt": ago(**age), "seconds": 42, "outcome": outcome}
    return facts | ({"inputTokens": 1000, "costUsd": cost} if outcome else {})
