"""A task as its folder has it, and the status that Rover would derive from that."""

from datetime import datetime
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

    @property
    def status(self) -> str:
        """Empty unless both files are there, as in Rover."""
        return RUN_STATES[run_state(self.run)] if self.run and self.brief is not None else ""

    def time(self, name: str) -> datetime | None:
        return parse_time(self.run.get(name)) if self.run else None

    @property
    def created_at(self) -> datetime | None:
        return parse_time((self.brief or {}).get("createdAt")) or self.time("startedAt")

    @property
    def ended_at(self) -> datetime | None:
        has_ended = self.status in ("completed", "failed")
        return (self.time("completedAt") or self.time("updatedAt")) if has_ended else None


class Record(NamedTuple):
    id: str
    folder: str
    # The central store that holds it, or nothing for a task inside the project.
    store: str
    # Its description.json.
    fields: Fields
    iterations: tuple[Iteration, ...]

    def text(self, name: str) -> str:
        return text_of(self.fields.get(name))

    def time(self, name: str) -> datetime | None:
        return parse_time(self.fields[name]) if name in self.fields else None

    @property
    def restarts(self) -> int:
        return count_of(self.fields.get("restartCount"))

    @property
    def stored_status(self) -> str:
        """What Rover's commands test. Only `rover list` brings it up to date."""
        status = normal_status(self.text("status"))
        if status in WORKFLOW.stages:
            return status
        status = WORKFLOW.status_of("in_progress" if status == "running" else status)
        if status not in WORKFLOW.stages and self.text("version") in _OLDER_SCHEMAS:
            return "new"
        return status or "unknown"

    @property
    def current(self) -> Iteration | None:
        """The last iteration, if it has reported. What it reported before a restart no longer counts."""
        last = self.iterations[-1] if self.iterations else None
        if last is None or not last.status:
            return None
        restarted = self.time("lastRestartAt")
        updated = last.time("updatedAt") if restarted else None
        is_left_over = restarted and updated and updated < restarted and self.stored_status != "failed"
        return None if is_left_over else last

    @property
    def status(self) -> str:
        stored, current = self.stored_status, self.current
        derived = current.status if current else stored
        return stored if derived == "completed" and stored in LANDED else derived

    @property
    def is_stopped(self) -> bool:
        """Rover 1.2 to 1.6 left a stopped task's status as it was."""
        return self.fields.get("executionStatus") == "cancelled" and self.current is None

    @property
    def is_running(self) -> bool:
        return self.status in RUNNING and not self.is_stopped

    @property
    def error(self) -> str:
        """Rover never clears an error, so it counts only while the task is failed."""
        if self.status != "failed":
            return ""
        run = self.current.run if self.current else None
        return text_of((run or {}).get("error")) or self.text("error")


def run_state(run: Fields) -> str:
    return text_of(run.get("status")).strip().lower()
