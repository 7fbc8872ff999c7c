"""Runners as seen at one moment, and the tasks that they hold or have left behind."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task
from steroids_tui.model.times import LONG_AGO


class Sighting(NamedTuple):
    runner: Runner
    state: RunnerState
    # Whether it works on the open project.
    is_here: bool


def sight(runners: Iterable[Runner], root: Path, now: datetime, stale_after: timedelta) -> list[Sighting]:
    """This project's first; within each part those that have not ended, and then the newest."""
    seen = [Sighting(one, one.state(now, stale_after), one.project_path == root) for one in runners]
    seen.sort(key=lambda one: one.runner.started_at or LONG_AGO, reverse=True)
    return sorted(seen, key=lambda one: (not one.is_here, not one.runner.reported.is_working))


@lru_cache(maxsize=1)
def locked_by(snapshot: Snapshot) -> Mapping[str, Sequence[Task | Section]]:
    """All that has a lock, expired or not, by its runner's id."""
    holdings: dict[str, list[Task | Section]] = {}
    locked: list[Task | Section] = [task for task in snapshot.tasks.values() if task.lock]
    for thing in (*locked, *snapshot.sections.values()):
        if thing.lock:
            holdings.setdefault(thing.lock.runner_id, []).append(thing)
    return holdings


def abandoned_tasks(snapshot: Snapshot, sightings: Iterable[Sighting]) -> dict[str, Sighting]:
    """The unfinished tasks whose runner is no longer working, each with that runner."""
    abandoned: dict[str, Sighting] = {}
    for seen in (one for one in sightings if not one.state.is_working):
        tasks = [one for one in locked_by(snapshot).get(seen.runner.id, ()) if isinstance(one, Task)]
        # Its lock may be a section's. A task that somebody has touched since is theirs, and no longer its.
        current = (
            snapshot.tasks.get(seen.runner.task_id or "") if seen.is_here and seen.state.is_lost else None
        )
        if current and not current.lock and _is_still_with(current, seen.runner, snapshot):
            tasks.append(current)
        abandoned |= {task.id: seen for task in tasks if task.stage is not Stage.DONE}
    return abandoned


def _is_still_with(task: Task, runner: Runner, snapshot: Snapshot) -> bool:
    section = snapshot.section_of(task)
    if section and section.lock:
        return section.lock.runner_id == runner.id
    last_heard = runner.last_heard
    return task.stage is Stage.DOING and not (task.changed_at and last_heard and task.changed_at > last_heard)
