"""Answers as `rover` is documented to, and changes its files as it would. It starts no agent.

Beside the installed copy, calls.jsonl gets a line for each call. replies.json can override the reply to a
command, under a key such as "merge 3" or "list", with
{"out": TEXT, "err": TEXT, "code": N, "write": {PATH: TEXT}}.
"""

import json
import os
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

HERE = Path(__file__).parent
NOW = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
FLAGS = ("--json", "--force", "-f", "--follow")
DERIVED = {
    "completed": "COMPLETED",
    "failed": "FAILED",
    "running": "ITERATING",
    "initializing": "IN_PROGRESS",
}


def read(path):
    return json.loads(path.read_text())


def task_folders():
    parents, registry = [Path(".rover/tasks")], Path.home() / ".rover/config/rover.json"
    for project in read(registry)["projects"] if registry.exists() else ():
        if project["path"] == str(Path.cwd()):
            parents.append(Path.home() / ".rover/data/projects" / project["id"] / "tasks")
    return {file.parent.name: file.parent for parent in parents for file in parent.glob("*/description.json")}


def update(folder, **fields):
    task = {**read(folder / "description.json"), **fields, "lastStatusCheck": NOW}
    (folder / "description.json").write_text(json.dumps(task, indent=2))
    return task


def refreshed(folder):
    task = read(folder / "description.json")
    last = max(folder.glob("iterations/*"), key=lambda one: int(one.name), default=None)
    if last is None or not (last / "status.json").exists():
        return task
    status = DERIVED[read(last / "status.json")["status"]]
    return (
        task
        if status == "COMPLETED" and task["status"] in ("MERGED", "PUSHED")
        else update(folder, status=status)
    )


def change(command, folder, words):
    """Returns why it cannot, if it cannot."""
    task = read(folder / "description.json")
    if command == "merge":
        if task["status"] != "COMPLETED":
            return "The task has not completed"
        update(folder, status="MERGED")
    elif command == "iterate":
        if task["status"] in ("IN_PROGRESS", "ITERATING"):
            return "The task is running"
        number = task["iterations"] + 1
        brief = {"version": "1.2", "iteration": number, "description": words[0], "createdAt": NOW}
        (folder / f"iterations/{number}").mkdir(parents=True)
        (folder / f"iterations/{number}/iteration.json").write_text(json.dumps(brief))
        update(folder, status="ITERATING", iterations=number)
    elif command == "restart":
        if task["status"] not in ("NEW", "FAILED"):
            return "Only a new or failed task can be restarted"
        update(folder, status="IN_PROGRESS", restartCount=task.get("restartCount", 0) + 1, lastRestartAt=NOW)
    elif command == "stop":
        shutil.rmtree(folder / "iterations", ignore_errors=True)
        update(folder, status="NEW", worktreePath="", branchName="", containerId="", executionStatus="")
    else:
        return f"Unknown command {command}"
    return None


def main(arguments):
    with (HERE / "calls.jsonl").open("a") as calls:
        seen = {name: os.environ.get(name) for name in ("PATH", "ROVER_PROJECT")}
        print(json.dumps({"arguments": arguments, "folder": str(Path.cwd()), **seen}), file=calls)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    if unknown := [one for one in arguments[:end] if one.startswith("-") and one not in FLAGS]:
        return f"error: unknown option '{unknown[0]}'"
    command, *words = [one for one in arguments[:end] if one not in FLAGS] + arguments[end + 1 :]
    replies = read(HERE / "replies.json") if (HERE / "replies.json").exists() else {}
    if reply := replies.get(" ".join([command, *words[:1]])):
        for path, text in reply.get("write", {}).items():
            Path(path).write_text(text)
        print(reply.get("out", ""))
        print(reply.get("err", ""), file=sys.stderr)
        return reply.get("code", 0)
    folders = task_folders()
    if command == "list":
        print(json.dumps([refreshed(folder) for folder in folders.values()], indent=2))
        return 0
    if command == "logs":
        print(f"Container output of task {words[0]}\nInstalling dependencies")
        return 0
    error = change(command, folders[words[0]], words[1:]) if words[0] in folders else "No such task"
    failure = {"errors": [error]} if command == "iterate" else {"error": error}
    print(json.dumps({"success": not error, **(failure if error else {})}, indent=2))
    return 1 if error and command != "iterate" else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
