"""Answers as Rover at 165b689 was seen to, faults included, and changes its files alike. It starts no agent.

It runs git for a task whose worktree exists. Files beside the installed copy steer it:

- calls.jsonl gets a line for each call.
- replies.json overrides the reply to a command, under a key such as "merge 3" or "list", with
  {"out": TEXT, "err": TEXT, "code": N, "write": {PATH: TEXT}}.
- With docker-down, no container starts. With no-resolution, its agent cannot resolve a conflict.
- With following, `logs` goes on until SIGINT, through a child whose pid it prints.
"""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

HERE = Path(__file__).parent
NOW = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
FLAGS = ("--json", "--force", "-f", "--follow", "--yes", "-y", "--commit", "--message")
DERIVED = {
    "completed": "COMPLETED",
    "failed": "FAILED",
    "running": "ITERATING",
    "initializing": "IN_PROGRESS",
}
NO_ENGINE = "Neither Docker nor Podman are available"


class Refused(Exception):
    pass


def read(path):
    return json.loads(path.read_text())


def git(folder, *arguments):
    """What it prints, or None if it fails."""
    result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    return None if result.returncode else result.stdout.strip()


def task_parents():
    parents, registry = [Path.cwd() / ".rover/tasks"], Path.home() / ".rover/config/rover.json"
    for project in read(registry)["projects"] if registry.exists() else ():
        if project["path"] == str(Path.cwd()):
            parents.append(Path.home() / ".rover/data/projects" / project["id"] / "tasks")
    return parents


def task_folders():
    files = (file for parent in task_parents() for file in parent.glob("*/description.json"))
    return {file.parent.name: file.parent for file in files}


class Task:
    def __init__(self, folder):
        self.folder = folder
        self.fields = read(folder / "description.json")
        self.status, self.branch = self.fields.get("status"), self.fields.get("branchName")
        recorded = self.fields.get("worktreePath")
        self.worktree = Path(recorded) if recorded and Path(recorded).exists() else None

    def update(self, **fields):
        self.fields |= {**fields, "lastStatusCheck": NOW}
        (self.folder / "description.json").write_text(json.dumps(self.fields, indent=2))
        return self.fields

    def refreshed(self):
        last = max(self.folder.glob("iterations/*"), key=lambda one: int(one.name), default=None)
        if last is None or not (last / "status.json").exists():
            return self.fields
        status = DERIVED[read(last / "status.json")["status"]]
        is_landed = status == "COMPLETED" and self.status in ("MERGED", "PUSHED")
        return self.fields if is_landed else self.update(status=status)

    def add_iteration(self, number, text):
        brief = {"version": "1.2", "iteration": number, "description": text, "createdAt": NOW}
        (self.folder / f"iterations/{number}").mkdir(parents=True, exist_ok=True)
        (self.folder / f"iterations/{number}/iteration.json").write_text(json.dumps(brief))

    def add_worktree(self):
        """Git makes the branch, and then fails if the folder is still there. Rover takes no notice."""
        is_central = self.folder.parents[1].name != ".rover"
        central = self.folder.parents[1] / "workspaces" / self.folder.name
        place = central if is_central else self.folder / "workspace"
        branch = f"rover/task-{self.folder.name}-{os.urandom(4).hex()}"
        if Path(".git").exists():
            git(".", "worktree", "add", str(place), "-b", branch)
        self.update(worktreePath=str(place), branchName=branch)

    def start_container(self):
        if (HERE / "docker-down").exists():
            return False
        self.update(containerId="c0ffee" * 10, executionStatus="running", runningAt=NOW)
        return True

    def commit(self, message):
        """Whether there was anything to commit."""
        git(self.worktree, "add", "-A")
        return git(self.worktree, "commit", "-m", message) is not None

    def require_completed(self):
        if self.status != "COMPLETED":
            raise Refused("The task is not completed yet")
        if self.worktree and git(".", "status", "--porcelain"):
            raise Refused("Current branch (main) has uncommitted changes")

    def merge(self):
        self.require_completed()
        if self.worktree:
            if not (self.commit(self.fields["title"]) or git(".", "log", f"HEAD..{self.branch}")):
                return {}
            if git(".", "merge", "--no-ff", self.branch, "-m", "merge") is None:
                if not resolve("."):
                    sys.exit(0)  # As when a hook refuses: it prints nothing.
                git(".", "merge", "--continue")  # It ignores a failure.
        self.update(status="MERGED")
        return {"merged": True}

    def rebase(self):
        self.require_completed()
        if self.worktree:
            self.commit(self.fields["title"])
            if git(self.worktree, "rebase", git(".", "branch", "--show-current")) is None:
                git(self.worktree, "rebase", "--abort")
                raise Refused("AI failed to resolve rebase conflicts")
        return {"rebased": True}

    def push(self, message=""):
        if self.worktree:
            has_committed = self.commit(message or f"Task {self.folder.name}: {self.fields['title']}")
            if not has_committed and git(".", "log", f"origin/{self.branch}..{self.branch}") == "":
                return {"pushed": False}
            if git(self.worktree, "push", "origin", self.branch) is None:
                raise Refused("Failed to push branch")
        self.update(status="PUSHED")
        return {"pushed": True}

    def iterate(self, text):
        if self.status in ("IN_PROGRESS", "ITERATING"):
            raise Refused("Cannot iterate over a running task")
        number = self.fields["iterations"] + 1
        self.add_iteration(number, text)
        self.update(status="ITERATING", iterations=number)
        return {} if self.start_container() else {"success": False, "error": NO_ENGINE}

    def restart(self):
        if self.status not in ("NEW", "FAILED"):
            raise Refused("The task is not in NEW or FAILED status")
        if not self.branch:
            self.add_worktree()
            self.add_iteration(self.fields["iterations"], self.fields["description"])
        count = self.fields.get("restartCount", 0) + 1
        self.update(status="IN_PROGRESS", restartCount=count, lastRestartAt=NOW)
        if not self.start_container():
            self.update(status="NEW")
            raise Refused(NO_ENGINE)
        return {}

    def stop(self):
        shutil.rmtree(self.folder / "iterations", ignore_errors=True)
        self.update(status="NEW", worktreePath="", branchName="", containerId="", executionStatus="")
        return {}

    def delete(self):
        shutil.rmtree(self.folder)
        if self.worktree:
            shutil.rmtree(self.worktree, ignore_errors=True)
        return {}


def resolve(folder):
    """Whether there were conflicts, which are now resolved."""
    names = git(folder, "diff", "--name-only", "--diff-filter=U").splitlines()
    if names and (HERE / "no-resolution").exists():
        raise Refused(f"AI returned empty resolution for {names[0]}")
    for name in names:
        Path(folder, name).write_text("resolved\n")
        git(folder, "add", name)
    return bool(names)


def new_task(text):
    """It succeeds even if no container starts."""
    number = max(map(int, task_folders()), default=0) + 1
    (folder := task_parents()[-1] / str(number)).mkdir(parents=True)
    fields = {"id": number, "title": text.splitlines()[0], "description": text, "iterations": 1}
    (folder / "description.json").write_text(json.dumps({**fields, "createdAt": NOW, "version": "1.6"}))
    task = Task(folder)
    task.add_worktree()
    task.add_iteration(1, text)
    task.update(status="IN_PROGRESS" if task.start_container() else "NEW")
    return {"taskId": number}


def logs(task_id):
    print(f"Container output of task {task_id}\nInstalling dependencies", flush=True)
    if (HERE / "following").exists():
        # Like `docker logs -f`, it is in a group of its own.
        child = subprocess.Popen(["/bin/sleep", "600"], start_new_session=True)
        try:
            print(child.pid, flush=True)
            child.wait()
        except KeyboardInterrupt:
            child.terminate()
            child.wait()


def main(arguments):
    with (HERE / "calls.jsonl").open("a") as calls:
        seen = {name: os.environ.get(name) for name in ("PATH", "ROVER_PROJECT")}
        print(json.dumps({"arguments": arguments, "folder": str(Path.cwd()), **seen}), file=calls)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = dict(one.partition("=")[::2] for one in arguments[:end] if one.startswith("-"))
    if unknown := [one for one in flags if one not in FLAGS]:
        return f"error: unknown option '{unknown[0]}'"
    command, *words = [one for one in arguments[:end] if not one.startswith("-")] + arguments[end + 1 :]
    words += filter(None, [flags.get("--message")])
    replies = read(HERE / "replies.json") if (HERE / "replies.json").exists() else {}
    if reply := replies.get(" ".join([command, *words[:1]])):
        for path, text in reply.get("write", {}).items():
            Path(path).write_text(text)
        print(reply.get("out", ""))
        print(reply.get("err", ""), file=sys.stderr)
        return reply.get("code", 0)
    folders = task_folders()
    if command == "list":
        print(json.dumps([Task(folder).refreshed() for folder in folders.values()], indent=2))
        return 0
    if command == "logs":
        return logs(words[0])
    try:
        if command != "task" and words[0] not in folders:
            raise Refused("No such task")
        act = new_task if command == "task" else getattr(Task(folders[words.pop(0)]), command)
        print(json.dumps({"success": True, **act(*words)}, indent=2))
    except Refused as refusal:
        print(json.dumps({"success": False, "errors": [str(refusal)]}, indent=2))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
