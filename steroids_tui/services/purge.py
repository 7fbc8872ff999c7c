"""Purging completed tasks, orphaned ids and old runner logs.

The backup and the archive are on disk before anything is removed.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.base import Orphan
from steroids_tui.model.errors import BadArguments, BadConfig, NotFound
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.runners import refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, History, Task, Verdict, Workflow
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.model.times import format_ago, parse_duration
from steroids_tui.model.undone import standing
from steroids_tui.project import Project
from steroids_tui.project.backups import Backup, backs_up_before_deleting
from steroids_tui.project.checklist.editing import one_line
from steroids_tui.project.runner_registry import runners_folder
from steroids_tui.services.destinations import require_own_file
from steroids_tui.system.home import project_logs_folder, task_logs_folder
from steroids_tui.system.reading import Encoding, TextFile, read_text
from steroids_tui.system.writing import replace_file, write_error

_STEPS = 4


class PurgeScope(NamedTuple):
    tasks: bool = True
    ids: bool = False
    logs: bool = False
    # None leaves each kind to its retention setting.
    older_than: timedelta | None = None
    # The sections whose tasks may go, with None for the tasks outside them. Empty is all.
    section_ids: tuple[str | None, ...] = ()


class PurgeOptions(NamedTuple):
    archive: Path | None
    backup: bool
    keep_audit: bool

    def for_preview(self, preview: "PurgePreview") -> "PurgeOptions":
        """What is left of them for this purge: logs are neither backed up nor archived."""
        backup = self.backup and bool(preview.tasks or preview.orphans)
        return PurgeOptions(self.archive if preview.tasks else None, backup, self.keep_audit)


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
    """Reads a duration. A bare `m` is refused: here people mean months as often as minutes."""
    age, spelled = parse_duration(text), text.strip().lower()
    if spelled.endswith("m"):
        number = spelled[:-1].strip()
        raise BadArguments(f"{quoted(text)} could be minutes or months.", f"Write {number}min or {number}mo.")
    return age


def require_may_purge(project: Project, snapshot: Snapshot) -> None:
    project.require_writable(snapshot)
    refuse_coder(project.assignment, "purge")


def purge_options(
    project: Project, *, archive: Path | None = None, backup: bool | None = None, keep_audit: bool = False
) -> PurgeOptions:
    """Checks the choices. `backup=None` follows the settings; a relative `archive` starts at the root."""
    archive = archive and require_own_file(project, archive, may_be_checklist=False)
    return PurgeOptions(
        archive, backs_up_before_deleting(project.config) if backup is None else backup, keep_audit
    )


def preview_purge(project: Project, scope: PurgeScope) -> PurgePreview:
    """What a purge would remove, what it would leave, and why."""
    support, snapshot, now = project.backup_support(), project.load(), project.clock()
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
    orphans = support.orphans(snapshot, tasks) if scope.ids else []
    limit = now - (age("retention.orphanedIds", scope.ids) or timedelta())
    locked = {
        one.id
        for one in orphans
        if one.kind == "sectionId" and snapshot.live_lock(snapshot.tasks[one.id], now)
    }
    orphans = [one for one in orphans if (one.time is None or one.time <= limit) and one.id not in locked]
    log_limit = now - (age("runners.logRetention", scope.logs) or timedelta())
    logs = old_logs(project, log_limit) if scope.logs else []
    return PurgePreview(scope, snapshot, tasks, kept, orphans, logs)


def _sorted_out(
    project: Project, snapshot: Snapshot, scope: PurgeScope, age: timedelta | None
) -> tuple[list[Task], list[Kept]]:
    now, workflow = project.clock(), project.workflow
    disputed = {dispute.task_id for dispute in snapshot.disputes.values() if dispute.is_open}

    def why_it_stays(task: Task) -> str:
        if lock := snapshot.live_lock(task, now):
            return f"locked by {lock.holder}"
        if task.has_clash:
            return "a git merge has left two versions"
        if task.work and task.work.is_unmerged:
            return f"has unmerged work on {clean_line(task.work.branch)}"
        if task.id in disputed:
            return "has an open dispute"
        if any(other.defect for other in snapshot.schedule.dependents(task.id)):
            return "a task that cannot be changed depends on it"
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


class Purged(NamedTuple):
    # What really went. Whatever moved after the preview is among its `kept`.
    done: PurgePreview
    backup: Backup | None
    archive: Path | None
    warnings: list[str]


def purge(
    project: Project,
    shown: PurgePreview,
    options: PurgeOptions | None = None,
    progress: OnProgress = no_progress,
) -> Purged:
    """Removes what `shown` lists and still may go, and nothing else."""
    require_may_purge(project, shown.snapshot)
    chosen, backups = options or purge_options(project), project.backups()
    warnings: list[str] = []

    def work() -> Purged:
        progress("Checking what goes", 0, _STEPS)
        due = _still_due(shown, preview_purge(project, shown.scope))
        require_may_purge(project, due.snapshot)
        if not (due.tasks or due.orphans):
            return Purged(due, None, None, warnings)
        archive, backup, keep_audit = chosen.for_preview(due)
        taken = None
        if backup:
            progress("Backing up", 1, _STEPS)
            taken = backups.take("before a purge")
        if archive:
            progress("Writing the archive", 2, _STEPS)
            text = archive_text(due.tasks, due.snapshot, project.history, project.workflow, project.clock())
            append_archive(archive, text)
        progress("Removing", 3, _STEPS)
        warnings.extend(project.remove(due.snapshot, due.tasks, due.orphans, keep_audit=keep_audit))
        if taken:
            backups.tidy()
            warnings.extend(backups.warnings)
        return Purged(due, taken, archive, warnings)

    return _remove_logs(project.exclusively(work, warnings))


def _still_due(shown: PurgePreview, now: PurgePreview) -> PurgePreview:
    seen = {task.id: task.revision for task in shown.tasks}
    tasks = [task for task in now.tasks if seen.get(task.id) == task.revision]
    settled = {task.id for task in tasks} | {one.task.id for one in now.kept}
    moved = [
        Kept(now.snapshot.tasks[key], "changed meanwhile")
        for key in seen
        if key in now.snapshot.tasks and key not in settled
    ]
    # What points to a task that stays after all is no orphan.
    staying = {task.id for task in now.tasks} - {task.id for task in tasks}
    needed = staying | {one.id for one in now.snapshot.disputes.values() if one.task_id in staying}
    seen_orphans, seen_logs = set(shown.orphans), set(shown.logs)
    return now._replace(
        tasks=tasks,
        kept=[*now.kept, *moved],
        orphans=[one for one in now.orphans if one in seen_orphans and one.id not in needed],
        logs=[path for path in now.logs if path in seen_logs],
    )


def _remove_logs(purged: Purged) -> Purged:
    for path in purged.done.logs:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            purged.warnings.append(f"Cannot remove {path}: {str(error.strerror).lower()}.")
    gone = [path for path in purged.done.logs if not os.path.lexists(path)]
    return purged._replace(done=purged.done._replace(logs=gone))


def completion(history: Sequence[AuditEntry], workflow: Workflow) -> AuditEntry | None:
    """The entry that completed the task. A note added afterwards does not make it younger."""
    return _last_move_to(workflow.done, history)


def archive_text(
    tasks: Sequence[Task], snapshot: Snapshot, history: History, workflow: Workflow, now: datetime
) -> str:
    groups: dict[str | None, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.section_id if task.section_id in snapshot.sections else None].append(task)
    lines = [f"# Archived Tasks - {_day(now)}"]
    for members in filter(None, (groups[key] for key in (*snapshot.sections, None))):
        lines += [
            "",
            f"## {one_line(snapshot.section_name(members[0]))} ({counted(len(members), 'task')})",
            "",
        ]
        for task in members:
            lines += [f"- [x] {one_line(task.title)}", *_facts(history(task), workflow)]
    return "\n".join(lines) + "\n"


def append_archive(path: Path, text: str) -> None:
    """Adds a block to the archive, and syncs it. A purge that is tried again does not add it twice."""
    file = read_text(path) or TextFile(path, "", Encoding(), None)
    line_end = "\r\n" if "\r\n" in file.text else "\n"
    block = text.replace("\n", line_end)
    if file.text.endswith(block):
        return
    if file.text:
        gap = line_end if file.text.endswith("\n") else line_end * 2
        block = gap + block
    try:
        Path(os.path.realpath(path)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    replace_file(path, file.encoding.encode(file.text + block), expected=file.stamp)


def _facts(history: Sequence[AuditEntry], workflow: Workflow) -> Iterator[str]:
    completed = completion(history, workflow)
    if completed is None:
        yield "  - Completed: unknown"
        return
    completer = (_last_move_to(workflow.review, history) or completed).actor
    yield f"  - Completed: {_day(completed.time)} by {one_line(completer.signature)}"
    if completed.verdict is Verdict.APPROVED:
        yield f"  - Approved: {_day(completed.time)} by {one_line(completed.actor.signature)}"


def _last_move_to(status: str, history: Sequence[AuditEntry]) -> AuditEntry | None:
    return next(
        (entry for entry in reversed(standing(history)) if entry.status == status != entry.previous_status),
        None,
    )


def _day(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d}" if time else "unknown"


def old_logs(project: Project, limit: datetime) -> list[Path]:
    """The logs and transcripts last written before `limit`, less those in use and other projects'."""
    spared = {
        path
        for runner in project.runners()
        if runner.reported.is_working or runner.project_path not in (None, project.root)
        for path in (runner.log_path, runner.raw_log_path)
    }
    folder, found = runners_folder() / "logs", []
    of_tasks = project_logs_folder(project.root).glob("*/*")
    spared |= {
        path
        for runner in project.runners()
        if runner.reported.is_working and runner.task_id
        for path in task_logs_folder(project.root, runner.task_id).glob("*")
    }
    for path in sorted([*folder.glob("*.log"), *folder.glob("*.raw"), *of_tasks]):
        with suppress(OSError):
            if path not in spared and path.is_file() and path.stat().st_mtime <= limit.timestamp():
                found.append(path)
    return found
