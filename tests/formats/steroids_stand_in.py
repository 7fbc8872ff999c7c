"""Starts and stops a runner as steroids-cli 0.18.3 was seen to. Its agent is a `sleep`.

Like the real one, it reports a start before the runner has tried, answers a stop in prose, and leaves the
agent, the lock and the running call behind. Beside the installed copy, calls.jsonl gets a line for each call.
"""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

HOME = Path.home()
LOGS = HOME / ".steroids/runners/logs"


def run(folder, sql, *values):
    with closing(sqlite3.connect(folder / ".steroids/steroids.db", timeout=30)) as database, database:
        return database.execute(sql, values).fetchall()


def work():
    if session := run(HOME, "SELECT id FROM parallel_sessions WHERE status = 'running'"):
        sys.exit(
            f"Error: Active parallel session already exists for this repository: {session[0][0]} (running)"
        )
    key, root = str(uuid.uuid4()), Path.cwd()
    ((task,),) = run(root, "SELECT id FROM tasks WHERE title = 'Extend a loan'")
    agent = subprocess.Popen(["sleep", "120"])
    (HOME / "agent.pid").write_text(str(agent.pid))
    run(
        root, "INSERT INTO task_locks (task_id, runner_id, expires_at) VALUES (?, ?, '2999-01-01')", task, key
    )
    call = "INSERT INTO task_invocations (task_id, role, status, runner_id) VALUES (?, 'coder', 'running', ?)"
    run(root, call, task, key)
    run(HOME, "INSERT INTO parallel_sessions VALUES (?, ?, 'running')", key, str(root))
    row = "INSERT INTO runners VALUES (?, 'running', ?, '/a/clone', ?, datetime(), datetime(), NULL, ?)"
    run(HOME, row, key, os.getpid(), task, key)
    print(f"Runner started (ID: {key}, PID: {os.getpid()})", flush=True)
    agent.wait()


def main(words):
    if words == ["work"]:
        return work()
    with Path(__file__).with_name("calls.jsonl").open("a") as calls:
        calls.write(f"{json.dumps(words)}\n")
    if words[1] == "start":
        LOGS.mkdir(parents=True, exist_ok=True)
        with (LOGS / "new.log").open("w") as log:
            child = subprocess.Popen([__file__, "work"], stdout=log, stderr=log, start_new_session=True)
        path = (LOGS / "new.log").rename(LOGS / f"daemon-{child.pid}.log")
        return print(json.dumps({"success": True, "pid": child.pid, "detached": True, "logFile": str(path)}))
    for (pid,) in run(HOME, "DELETE FROM runners WHERE id GLOB ? RETURNING pid", f"{words[3]}*"):
        os.kill(pid, signal.SIGTERM)
    return print("Stopped 1 runner(s)")


main(sys.argv[1:])
