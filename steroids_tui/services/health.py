"""Scoring a project, and firing `health.critical` when the score falls below the threshold.

The last score is shared by every process, so that only one of them reports each crossing.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.health import Health, health_of
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.times import Clock, format_time, parse_time
from steroids_tui.project import Project
from steroids_tui.project.hooks.events import HEALTH_CRITICAL, health_payload
from steroids_tui.project.hooks.registry import run_now
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import LARGEST_RECORD, read_text, stamp_of
from steroids_tui.system.writing import make_folder_for, replace_file


class Crossing(NamedTuple):
    # None if the project was never scored before.
    previous_score: int | None


class _Record(NamedTuple):
    score: int | None = None
    # The threshold whose crossing was reported, until the score is back at it. Otherwise 0.
    reported_below: int = 0
    time: datetime | None = None


def note_score(
    root: Path, health: Health, time: datetime, clock: Clock, *, is_certain: bool
) -> Crossing | None:
    """Records a score, and returns the crossing if it is one.

    `time` is when the files were read. A score that is not certain may be too high, so is no recovery.
    """
    path = global_folder() / "health" / f"{project_key(root)}.json"
    score, threshold = health.score, health.threshold

    def compare_and_save() -> Crossing | None:
        stamp, last = stamp_of(path), _read(path)
        # A slow process must not undo what a quicker one has seen since.
        is_overtaken = last.time is not None and time < last.time <= clock()
        if is_overtaken or (not is_certain and last.score is not None and score > last.score):
            return None
        reported_below = last.reported_below if score < last.reported_below else 0
        crosses = health.is_critical and (not reported_below or (last.score or 0) >= threshold)
        record = {
            "version": 1,
            "project": str(root),
            "score": score,
            "reportedBelow": max(reported_below, threshold) if crosses else reported_below,
            "checkedAt": format_time(time),
        }
        replace_file(path, f"{json.dumps(record, indent=2)}\n".encode(), expected=stamp)
        return Crossing(last.score) if crosses else None

    make_folder_for(path)
    return write_under_lock(path.parent, compare_and_save)


def _read(path: Path) -> _Record:
    """The last score. An unusable record counts as none: an alarm too many is better than one too few."""
    with suppress(BrokenFile, ValueError, RecursionError):
        file = read_text(path, limit=LARGEST_RECORD)
        match json.loads(file.text) if file else None:
            case {"score": int(score), "reportedBelow": int(reported_below), "checkedAt": time}:
                return _Record(score, reported_below, parse_time(time))
    return _Record()


class HealthReport(NamedTuple):
    health: Health
    snapshot: Snapshot
    # From before the files were read.
    time: datetime
    # What could not be read, and so may be missing from the score.
    doubts: list[str]


class Alarm(NamedTuple):
    # The names of the hooks that were set off.
    hooks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def examine(project: Project, load: Callable[[], Snapshot]) -> HealthReport:
    now = project.clock()
    snapshot, doubts = load(), []
    try:
        statuses = project.runner_statuses()
    except SteroidsError as error:
        statuses = []
        doubts.append(f"The score leaves out the runners. {error.message}")
    if snapshot.disputes_error:
        doubts.append(f"The score may leave out disputes. {snapshot.disputes_error.message}")
    threshold = project.config.get("health.threshold")
    health = health_of(snapshot, statuses, now, project.dispute_timeout, threshold)
    return HealthReport(health, snapshot, now, doubts)


def sound_alarm(project: Project, report: HealthReport) -> Alarm:
    """Fires `health.critical` if this is a crossing. One that no hook may hear of is kept for later."""
    health, hooks = report.health, project.hooks
    skipped = tuple(hooks.skipped(HEALTH_CRITICAL)) if health.is_critical else ()
    if project.read_only or not hooks.jobs({"event": HEALTH_CRITICAL}):
        return Alarm(warnings=skipped)
    try:
        crossing = note_score(project.root, health, report.time, project.clock, is_certain=not report.doubts)
    except SteroidsError as error:
        problem = f"{HEALTH_CRITICAL} cannot fire, because the score cannot be recorded. {error.message}"
        return Alarm(warnings=(*skipped, problem))
    if crossing is None:
        return Alarm(warnings=skipped)
    jobs = hooks.jobs(
        health_payload(HEALTH_CRITICAL, health, crossing.previous_score, project.root, project.clock())
    )
    names = tuple(job.hook["name"] for job in jobs)
    if project.dispatch_hooks:
        project.dispatch_hooks(jobs)
        return Alarm(names, skipped)
    return Alarm(names, (*skipped, *(result.message for result in run_now(jobs) if not result.ok)))
