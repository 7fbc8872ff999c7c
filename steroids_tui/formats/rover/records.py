"""A task as its folder has it, and the status that Rover would derive from that."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.rover.json_files import Fields, count_of, text_of
from steroids_tui.model.tasks import Stage, Workflow, normal_status
from steroids_tui.model.times import parse_time

WORKFLOW = Workflow(
    stages={
        "new": Stage.TODO,
        "in_progress": Stage.DOING,
        "iterating": Stage.DOING,
        "completed": Stage.REVIEW,
        "failed": Stage.STUCK,
        "merged": Stage.DONE,
        "pushed": Stage.DONE,
    },
    settable=(),
    initial="new",
    working="iterating",
    review="completed",
    done="merged",
)
RUNNING = ("in_progress", "iterating")
LANDED = ("merged", "pushed")
# Not Rover's own: see `corrections`. Like any status that the workflow lacks, they are stuck.
UNMERGED, UNSTARTED = "unmerged", "unstarted"
# What each state in an iteration's status.json makes of its task.
RUN_STATES = {
    "installing": "in_progress",
    "initializing": "in_progress",
    "running": "iterating",
    "completed": "completed",
    "failed": "failed",
}
# Rover migrates these, and so forgives a status that it does not know.
_OLDER_SCHEMAS = ("", "1", "1.0", "1.1", "1.2", "1.3", "1.4", "1.5")


class Iteration(NamedTuple):
    number: int
    folder: str
    # Its iteration.json and its status.json. None for one that is missing or has never been readable.
    brief: Fields | None
    run: Fields | None
    # What it makes of its task. As in Rover, nothing unless both files are there.
    status: str
    created_at: datetime | None
    ended_at: datetime | None

    @classmethod
    def of(cls, number: int, folder: str, brief: Fields | None, run: Fields | None) -> "Iteration":
        status = RUN_STATES[run_state(run)] if run and brief is not None else ""
        created_at = _time(brief, "createdAt") or _time(run, "startedAt")
        has_ended = status in ("completed", "failed")
        ended_at = (_time(run, "completedAt") or _time(run, "updatedAt")) if has_ended else None
        return cls(number, folder, brief, run, status, created_at, ended_at)

    def time(self, name: str) -> datetime | None:
        return _time(self.run, name)


class Record(NamedTuple):
    id: str
    folder: str
    # The central store that holds it, or nothing for a task inside the project.
    store: str
    # Its description.json.
    fields: Fields
    iterations: tuple[Iteration, ...]
    # What Rover's commands test. Only `rover list` brings it up to date.
    stored_status: str
    # The last iteration, if it has reported since the last restart.
    current: Iteration | None
    status: str
    defect: str = ""

    @classmethod
    def of(
        cls, task_id: str, folder: str, store: str, fields: Fields, iterations: tuple[Iteration, ...]
    ) -> "Record":
        stored = _stored_status(fields)
        current = iterations[-1] if iterations and iterations[-1].status else None
        # A restart whose container does not start leaves the task new, and the old failure stands.
        if current and stored not in ("failed", "new") and (restarted := _time(fields, "lastRestartAt")):
            # The old status.json stays until the new container writes over it.
            current = None if (current.time("updatedAt") or restarted) < restarted else current
        derived = current.status if current else stored
        status = stored if derived == "completed" and stored in LANDED else derived
        return cls(task_id, folder, store, fields, iterations, stored, current, status)

    def text(self, name: str) -> str:
        return text_of(self.fields.get(name))

    def time(self, name: str) -> datetime | None:
        return _time(self.fields, name)

    @property
    def restarts(self) -> int:
        return count_of(self.fields.get("restartCount"))

    @property
    def is_stopped(self) -> bool:
        """Whether the task was stopped. Rover 1.2 to 1.6 left a stopped task's status as it was."""
        return self.fields.get("executionStatus") == "cancelled" and self.current is None

    @property
    def is_running(self) -> bool:
        return self.status in RUNNING and not self.is_stopped

    @property
    def lacks_container(self) -> bool:
        """Whether an iteration has been added, and no container has been started for it."""
        last = self.iterations[-1] if self.status == "iterating" and self.iterations else None
        started_at = self.time("runningAt")
        if last is None or last.run is not None or last.created_at is None:
            return False
        # Up to its release 1.5, Rover did not record the start of a later iteration's container.
        is_recorded = self.text("version") not in ("", "1", "1.0", "1.1")
        return is_recorded and (started_at is None or started_at < last.created_at)

    @property
    def usual_worktree(self) -> Path:
        return Path(f"{self.store}/workspaces/{self.id}" if self.store else f"{self.folder}/workspace")

    @property
    def error(self) -> str:
        """Why the task failed. Rover never clears an error, so it counts only while the task is failed."""
        if self.status != "failed":
            return ""
        run = self.current.run if self.current else None
        return text_of((run or {}).get("error")) or self.text("error")


def run_state(run: Fields) -> str:
    return text_of(run.get("status")).strip().lower()


def _stored_status(fields: Fields) -> str:
    status = normal_status(text_of(fields.get("status")))
    if status in WORKFLOW.stages:
        return status
    status = WORKFLOW.status_of("in_progress" if status == "running" else status)
    if status not in WORKFLOW.stages and text_of(fields.get("version")) in _OLDER_SCHEMAS:
        return "new"
    return status or "unknown"


def _time(fields: Fields | None, name: str) -> datetime | None:
    return parse_time(fields[name]) if fields and name in fields else None
