"""Scoring a project as it is now, and sounding the alarm when the score falls below the threshold."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from steroids_tui.health.crossing import note_score
from steroids_tui.hooks.payloads import HEALTH_CRITICAL, health_payload
from steroids_tui.hooks.project_hooks import run_now
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.health import Health, health_of
from steroids_tui.model.sightings import sight
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project


class Checkup(NamedTuple):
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


def examine(project: Project, load: Callable[[], Snapshot]) -> Checkup:
    now = project.clock()
    snapshot, doubts = load(), []
    try:
        sightings = sight(project.runners(), project.root, now, project.stale_after)
    except SteroidsError as error:
        sightings = []
        doubts.append(f"The score leaves out the runners. {error.message}")
    if snapshot.disputes_error:
        doubts.append(f"The score may leave out disputes. {snapshot.disputes_error.message}")
    threshold = project.config.get("health.threshold")
    health = health_of(snapshot, sightings, now, project.dispute_timeout, threshold)
    return Checkup(health, snapshot, now, doubts)


def sound_alarm(project: Project, checkup: Checkup) -> Alarm:
    """Fires `health.critical` if this is a crossing. One that no hook may hear of is kept for later."""
    health, hooks = checkup.health, project.hooks
    skipped = tuple(hooks.skipped(HEALTH_CRITICAL)) if health.is_critical else ()
    if project.read_only or not hooks.jobs({"event": HEALTH_CRITICAL}):
        return Alarm(warnings=skipped)
    try:
        crossing = note_score(
            project.root, health, checkup.time, project.clock, is_certain=not checkup.doubts
        )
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
