"""What cron calls: clear the dead, and start a runner where work waits."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import Locked, NoProject, SteroidsError
from steroids_tui.model.runners import Pause, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import clean_line
from steroids_tui.model.times import utc_now
from steroids_tui.project import Project
from steroids_tui.project.runner_registry import record_wakeup, wakeup_hold
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.control import clear_runner, require_startable, start_detached
from steroids_tui.runner.errors import NoSlot, NoWork, RunnerFailed
from steroids_tui.runner.pauses import limit_of, project_pause
from steroids_tui.runner.readiness import require_control
from steroids_tui.services.backlog import open_tasks, run_options
from steroids_tui.system.grants import trusted_folders


class WakeupResult(NamedTuple):
    root: Path
    message: str
    # The ids of dead runners.
    cleared: tuple[str, ...] = ()
    started: str | None = None
    # What a person must see to before a runner can start.
    error: SteroidsError | None = None


def wake(project: Project, *, dry_run: bool) -> WakeupResult:
    require_control(project)
    dead = [runner for runner in project.own_runners() if project.state_of(runner) is RunnerState.DEAD]
    cleared = tuple(runner.id for runner in dead)
    try:
        if not dry_run:
            for runner in dead:
                clear_runner(project, runner)
            record_wakeup(utc_now())
        if (hold := wakeup_hold(project.root)) is not None:
            raise RunnerFailed(
                f"No runner is woken after this failure: {clean_line(hold)}",
                "When the tasks are as they should be, run `steroids-tui runners start`.",
            )
        snapshot = project.load()
        options = run_options(project, snapshot)
        # Before the settings are looked at: a finished project needs no agents.
        if not open_tasks(project, snapshot, options):
            return WakeupResult(project.root, "No task waits for a runner.", cleared)
        if pause := _standing_pause(project, snapshot):
            return WakeupResult(project.root, f"No runner is woken. {pause.reason}", cleared)
        if dry_run:
            require_startable(project, snapshot, options, cleared)
            return WakeupResult(project.root, "A runner would start.", cleared)
        started = start_detached(project, options)
    except (NoWork, NoSlot, Locked) as reason:
        return WakeupResult(project.root, reason.message, cleared)
    except SteroidsError as error:
        return WakeupResult(project.root, error.message, cleared, error=error)
    return WakeupResult(project.root, f"Started runner {started}.", cleared, started)


def _standing_pause(project: Project, snapshot: Snapshot) -> Pause | None:
    """What a new runner would only wait for. Cron comes back anyway."""
    if pause := project_pause(project, snapshot):
        return pause
    limits = (limit_of(project, agent) for agent in configured_agents(project).values())
    return next(filter(None, limits), None)


def wake_all(open_project: Callable[[Path], Project], *, dry_run: bool) -> list[WakeupResult]:
    """Wakes every trusted folder that is still a project, and has no runners of its own."""
    results = []
    for folder in trusted_folders():
        try:
            project = open_project(folder)
        except NoProject:
            continue
        if project.root == folder and project.uses_our_runner:
            results.append(wake(project, dry_run=dry_run))
    return results
