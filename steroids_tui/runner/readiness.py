"""What must hold before a runner starts, and the settings that it goes by."""

from datetime import timedelta

from steroids_tui.model.errors import BadConfig
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.runner.agents import configured_agents


def require_control(project: Project) -> None:
    if refusal := project.why_no_runner():
        raise refusal


def require_ready(project: Project, snapshot: Snapshot) -> None:
    require_control(project)
    project.require_writable(snapshot)
    for problem in project.config.problems:
        # Passing over the file could start another agent than the one that it names.
        if problem.kind == "broken":
            raise BadConfig(problem.message, "No runner starts until then.")
    configured_agents(project)


def duration(project: Project, key: str) -> timedelta:
    """Of a setting that has a default."""
    value = project.config.duration(key)
    assert value is not None
    return value


def state_of(project: Project, runner: Runner) -> RunnerState:
    return runner.state(project.clock(), project.stale_after)
