"""What a purge would remove, what it would leave, and why."""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.keeping import Orphan
from steroids_tui.model.errors import BadArguments, BadConfig, NotFound
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import format_ago, parse_duration
from steroids_tui.project import Project
from steroids_tui.upkeep.archive import completion
from steroids_tui.upkeep.runner_logs import old_logs


class PurgeScope(NamedTuple):
    tasks: bool = True
    ids: bool = False
    logs: bool = False
    # None leaves each kind to its retention setting.
    older_than: timedelta | None = None
    # The sections whose tasks may go, with None for the tasks outside them. Empty is all.
    section_ids: tuple[str | None, ...] = ()


class Kept(NamedTuple):
    task: Task
    reason: str


class PurgePreview(NamedTuple):
    scope: PurgeScope
    snapshot: Snapshot
    tasks: list[Task]
    # The completed tasks that stay.
    kept: list[Kept]
    orphans: list[Orphan]
    logs: list[Path]
    # Whether the settings ask for a backup first.
    backs_up: bool

    @property
    def is_empty(self) -> bool:
        return not (self.tasks or self.orphans or self.logs)

    @property
    def amounts(self) -> str:
        """Such as "3 tasks and 1 orphaned id"."""
        counts = {"task": len(self.tasks), "orphaned id": len(self.orphans), "runner log": len(self.logs)}
        *most, last = [counted(count, noun) for noun, count in counts.items() if count] or ["nothing"]
        return f"{', '.join(most)} and {last}" if most else last


def parse_age(text: str) -> timedelta:
    """A duration, except that a bare `m` is refused: here people mean months as often as minutes."""
    age, spelled = parse_duration(text), text.strip().lower()
    if spelled.endswith("m"):
        number = spelled[:-1].strip()
        raise BadArguments(f"{quoted(text)} could be minutes or months.", f"Write {number}min or {number}mo.")
    return age


def preview_purge(project: Project, scope: PurgeScope) -> PurgePreview:
    """Changes nothing."""
    keeper, snapshot, now = project.keeper(), project.load(), project.clock()
    if snapshot.disputes_error and (scope.tasks or scope.ids):
        raise snapshot.disputes_error
    if any(key is not None and key not in snapshot.sections for key in scope.section_ids):
        raise NotFound("The section has been deleted meanwhile.")

    def age(key: str, is_needed: bool) -> timedelta | None:
        if scope.older_than is not None or not is_needed:
            return scope.older_than
        if doubt := project.config.doubt(key):
            raise BadConfig(
                f"Nothing is purged while {key} is in doubt. {doubt.message}", "Mend that, or give an age."
            )
        return project.config.duration(key)

    tasks, kept = _sorted_out(project, snapshot, scope, age("retention.completedTasks", scope.tasks))
    orphans = keeper.orphans(snapshot, tasks) if scope.ids else []
    limit = now - (age("retention.orphanedIds", scope.ids) or timedelta())
    locked = {
        one.id
        for one in orphans
        if one.kind == "sectionId" and snapshot.live_lock(snapshot.tasks[one.id], now)
    }
    orphans = [one for one in orphans if (one.time is None or one.time <= limit) and one.id not in locked]
    log_limit = now - (age("runners.logRetention", scope.logs) or timedelta())
    logs = old_logs(project, log_limit) if scope.logs else []
    return PurgePreview(scope, snapshot, tasks, kept, orphans, logs, project.backups().is_due_before_purge)


def _sorted_out(
    project: Project, snapshot: Snapshot, scope: PurgeScope, age: timedelta | None
) -> tuple[list[Task], list[Kept]]:
    now, workflow = project.clock(), project.workflow
    disputed = {dispute.task_id for dispute in snapshot.disputes.values() if dispute.is_open}

    def why_it_stays(task: Task) -> str:
        if lock := snapshot.live_lock(task, now):
            return f"locked by {lock.holder}"
        if task.id in disputed:
            return "has an open dispute"
        if task.defect or not age:
            return task.defect
        entry = completion(project.history(task), workflow)
        if entry is None or entry.time is None:
            return "its history does not say when it was completed"
        return f"completed only {format_ago(entry.time, now)}" if now - entry.time < age else ""

    going, kept = [], []
    for task in snapshot.tasks.values() if scope.tasks else ():
        section_id = task.section_id if task.section_id in snapshot.sections else None
        if task.status == workflow.done and (not scope.section_ids or section_id in scope.section_ids):
            if reason := why_it_stays(task):
                kept.append(Kept(task, reason))
            else:
                going.append(task)
    return going, kept
