"""Starting and stopping runners from outside. Each call blocks, and may come from any thread."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from steroids_tui.model.errors import Locked, NoProject, NotPermitted, SteroidsError
from steroids_tui.model.lookup import find_runner
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, short_id
from steroids_tui.project import Project
from steroids_tui.project.runner_registry import remove_record
from steroids_tui.runner.backlog import (
    RunOptions,
    awaited_dependency,
    is_free,
    open_tasks,
    run_options,
    what_blocks,
)
from steroids_tui.runner.errors import NoSlot, NoWork, RunnerFailed
from steroids_tui.runner.readiness import no_slot, require_control, require_ready, state_of
from steroids_tui.services.locks import ended_runners, release_locks
from steroids_tui.system.processes import has_gone, signal_marked

# Longer than an agent is given to end.
_STOP_TIMEOUT = 10.0
_WAIT_INTERVAL = 0.1
_POLL_INTERVAL = 0.02


class StopResult(NamedTuple):
    # The ids of those that were at work.
    stopped: list[str]
    summaries: list[str]
    failures: list[SteroidsError]


def start_detached(project: Project, options: RunOptions | None = None) -> str:
    """Starts a runner that outlives this program and its terminal. Returns its id once it has registered."""
    require_control(project)
    project = project.reopened()
    snapshot = project.load()
    options = options or run_options(project, snapshot, None, None)
    require_startable(project, snapshot, options)
    request = [
        str(project.root),
        list(project.settings),
        project.hooks.switched_off,
        options,
        project.format_name,
    ]
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "steroids_tui.runner.detached"],
            input=json.dumps(request).encode(),
            capture_output=True,
            cwd="/",
            start_new_session=True,
            check=False,
        )
    except OSError as error:
        raise RunnerFailed(f"The runner got no process: {error}.") from error
    try:
        reply = json.loads(child.stdout)
    except ValueError as error:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"
        raise RunnerFailed(f"The runner ended before it had started: {clean_line(cause)}") from error
    if "id" in reply:
        return str(reply["id"])
    failure = NoSlot if reply["code"] == NoSlot.code else RunnerFailed
    raise failure(reply["message"], reply["suggestion"])


def start_several(project: Project, options: RunOptions, count: int) -> tuple[list[str], list[str]]:
    """Starts up to `count` detached runners. Returns their ids, and why there are fewer, if there are."""
    require_room_for(project, count)
    started = [start_detached(project, options)]
    try:
        while len(started) < count:
            started.append(start_detached(project, options))
    except SteroidsError as error:
        return started, [f"Only {counted(len(started), 'runner')} started. {error.message}"]
    return started, []


def require_room_for(project: Project, count: int) -> None:
    if count > (limit := project.config.get("runners.maxConcurrent")):
        raise NoSlot(
            f"{count} runners are more than runners.maxConcurrent, which is {limit}.",
            f"Raise it with `steroids-tui config set runners.maxConcurrent {count}`.",
        )


def start_merging(project: Project) -> str:
    """Starts a process that merges all that is approved, and outlives this one. Returns its runner's id."""
    return start_detached(project, RunOptions(only_merges=True))


def start_reverting(project: Project, task: Task) -> str:
    """Starts a process that reverts a merged task, and outlives this one. Returns its runner's id."""
    return start_detached(project, RunOptions(task_id=task.id, only_merges=True, reverts=True))


def wait_for_runners(project: Project, runner_ids: Collection[str]) -> list[Runner]:
    """Waits until the runners have ended, and returns their records. An interruption stops them."""

    def records() -> list[Runner]:
        return [runner for runner in project.runners() if runner.id in runner_ids]

    try:
        while any(runner.reported.is_working and not runner.is_gone for runner in records()):
            time.sleep(_WAIT_INTERVAL)
    except KeyboardInterrupt:
        for runner in records():
            stop_runner(project, runner)
        raise
    return records()


def require_startable(
    project: Project, snapshot: Snapshot, options: RunOptions, dead: Iterable[str] = ()
) -> None:
    """Raises the reason why a runner would have nothing to do at once. The locks of `dead` do not count."""
    require_ready(project, snapshot, options)
    if options.only_merges:
        return
    working = sum(
        runner.project_path == project.root and runner.process_mark != "" and not runner.is_gone
        for runner in project.runners()
        if runner.reported.is_working and runner.takes_slot
    )
    if working >= (limit := project.config.get("runners.maxConcurrent")):
        raise no_slot(working, limit)
    tasks, now = open_tasks(project, snapshot, options), project.clock()
    if not tasks:
        if awaited_dependency(project, snapshot, options):
            return
        advice = what_blocks(project, snapshot, options) or "Add one, or resolve a dispute."
        raise NoWork("No task waits for a runner.", advice)
    passed = ended_runners(project).union(dead)
    if not any(is_free(snapshot, task, now, passed) for task in tasks):
        raise Locked(
            "Every task that waits is locked by another runner.", "Stop that runner, or release its locks."
        )


def stop_runners(project: Project, name: str | None, *, dry_run: bool) -> StopResult:
    """Stops the named runner, or with no name all that work on this project. A failure stops no other."""
    require_control(project)
    if name is None:
        runners = [
            one for one in project.runners() if one.project_path == project.root and one.reported.is_working
        ]
    else:
        runners = [find_runner(project.runners(), name)]
    result = StopResult([runner.id for runner in runners if runner.reported.is_working], [], [])
    for runner in runners:
        try:
            said = f"Would stop runner {runner.id}" if dry_run else stop_runner(project, runner)
            result.summaries.append(said.rstrip("."))
        except SteroidsError as error:
            result.failures.append(error)
    return result


def stop_runner(project: Project, runner: Runner) -> str:
    """Stops a runner, and says what happened. A dead one's record is cleared, and its locks are released."""
    require_control(project)
    name = f"Runner {short_id(clean_line(runner.id))}"
    present = _recorded(project, runner.id)
    if present is None or not present.reported.is_working:
        return f"{name} has ended already."
    state = state_of(project, present)
    if state is RunnerState.DEAD or (state is RunnerState.STALE and present.pid is None):
        return f"{name} was {state}. {clear_runner(project, present)}"
    if present.pid is None or not present.process_mark:
        raise NotPermitted(
            f"{name} was not started by this program, so there is no telling which process it is.",
            "End it where it was started.",
        )
    # A suspended process must run again to hear that it should stop.
    _signal_and_wait(present, signal.SIGTERM, signal.SIGCONT)
    after = _recorded(project, runner.id)
    if after is None or not after.reported.is_working:
        return f"{name} has stopped."
    _signal_and_wait(present, signal.SIGKILL)
    return f"{name} did not stop by itself, and was killed. {clear_runner(project, present)}"


def clear_runner(project: Project, runner: Runner) -> str:
    """Releases the locks and removes the record of a runner that has no process.

    The record goes last: it is what says that the locks are free to take.
    """
    released = 0
    if own := _project_of(project, runner):
        released = len(release_locks(own, lambda lock: lock.runner_id == runner.id).steps)
    remove_record(runner.id)
    locks = f", and {counted(released, 'lock')} released" if released else ""
    return f"Its record is cleared{locks}."


def _project_of(project: Project, runner: Runner) -> Project | None:
    if runner.project_path is None or runner.project_path == project.root:
        return project.reopened()
    try:
        own = Project.open(runner.project_path, format_name=project.format_name)
    except NoProject:
        return None
    return own if own.root == runner.project_path else None


def _recorded(project: Project, runner_id: str) -> Runner | None:
    return next((runner for runner in project.runners() if runner.id == runner_id), None)


def _signal_and_wait(runner: Runner, *numbers: int) -> None:
    assert runner.pid is not None
    try:
        for number in numbers:
            signal_marked(runner.pid, runner.process_mark, number)
    except PermissionError as error:
        raise NotPermitted(f"Process {runner.pid} belongs to another user.") from error
    deadline = time.monotonic() + _STOP_TIMEOUT
    while not has_gone(runner.pid, runner.process_mark, None) and time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL)
