"""Starting and stopping runners from outside. Each call blocks, and may come from any thread."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from steroids_tui.model.errors import BadArguments, Locked, NoProject, NotPermitted, SteroidsError
from steroids_tui.model.lookup import find_runner
from steroids_tui.model.runners import (
    Pause,
    PauseKind,
    Role,
    Runner,
    RunnerState,
    run_alerts,
)
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, short_id
from steroids_tui.project import Project
from steroids_tui.project.runner_registry import (
    DISMISSED,
    STOP_AFTER_TASK,
    interrupt,
    read_pause,
    remove_record,
    set_pause,
    update_record,
)
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.budgets import budget_warnings
from steroids_tui.runner.errors import NoSlot, NoWork, RunnerFailed
from steroids_tui.runner.pauses import limit_of, project_pause, set_limit
from steroids_tui.runner.readiness import no_slot, require_control, require_ready, require_start_and_stop
from steroids_tui.services.backlog import (
    RunOptions,
    awaited_dependency,
    is_free,
    open_tasks,
    run_options,
    what_blocks,
)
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
    require_start_and_stop(project)
    if tool := project.runner_control():
        require_ready(project, Snapshot(), options)
        return tool.start(options.section_id if options else None)
    project = project.reopened()
    snapshot = project.load()
    options = options or run_options(project, snapshot)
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
    with ThreadPoolExecutor(count) as pool:
        starts = [pool.submit(start_detached, project, options) for _ in range(count)]
    started, refusals = [], []
    for start in starts:
        try:
            started.append(start.result())
        except SteroidsError as error:
            refusals.append(error)
    if not started:
        raise refusals[0]
    return started, [f"Only {counted(len(started), 'runner')} started. {one.message}" for one in refusals[:1]]


def start_warnings(project: Project) -> list[str]:
    """What somebody who starts a runner should know. Raises if the agents are not set."""
    if project.runner_control():
        alerts = run_alerts(project.runner_statuses(), project.clock())
        return [f"The last run ended with this: {alert.label}." for alert in alerts]
    pause = project_pause(project, project.load())
    return [*budget_warnings(project), *([pause.reason] if pause else [])]


def require_room_for(project: Project, count: int) -> None:
    if count > 1 and project.runner_control():
        raise BadArguments(
            f"{project.format_title} decides how many runners it starts.", "See runners.parallel.maxClones."
        )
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
    if options.only_merges or project.runner_control():
        return
    working = sum(
        runner.process_mark != "" and not runner.is_gone
        for runner in project.own_runners()
        if runner.reported.is_working and runner.takes_slot
    )
    if working >= (limit := project.config.get("runners.maxConcurrent")):
        raise no_slot(working, limit)
    tasks, now = open_tasks(project, snapshot, options), project.clock()
    wait = awaited_dependency(project, snapshot, options)
    if wait and (wait.is_sure or not tasks):
        return
    if not tasks:
        advice = what_blocks(project, snapshot, options) or "Add one, or resolve a dispute."
        raise NoWork("No task waits for a runner.", advice)
    passed = ended_runners(project).union(dead)
    if not any(is_free(snapshot, task, now, passed) for task in tasks):
        raise Locked(
            "Every task that waits is locked by another runner.", "Stop that runner, or release its locks."
        )


def pause_runners(project: Project, *, dry_run: bool = False) -> bool:
    """Has the project's runners wait once their present call has ended. False if they are paused already."""
    require_control(project)
    if (is_news := read_pause(project.root) is None) and not dry_run:
        reason = "A person has paused the runners; `steroids-tui runners resume` lets them go on."
        set_pause(project.root, Pause(PauseKind.PERSON, reason))
    return is_news


def resume_runners(project: Project, *, dry_run: bool = False) -> bool:
    """Ends a person's pause, and forgets the agents' usage limits. False if there is neither."""
    require_control(project)
    is_paused, limited = read_pause(project.root) is not None, []
    with suppress(SteroidsError):  # With no agents, there is no limit to forget.
        limited = [agent for agent in configured_agents(project).values() if limit_of(project, agent)]
    if is_paused and not dry_run:
        set_pause(project.root, None)
    for agent in [] if dry_run else limited:
        set_limit(agent, None)
    return is_paused or bool(limited)


def interrupt_call(project: Project, task: Task) -> str:
    """Has the runner that works on a task start its call again, now that it has a note. Says what happens."""
    for runner in project.own_runners():
        is_at_work = runner.reported.is_working and not runner.is_gone and runner.role in tuple(Role)
        if is_at_work and runner.task_id == task.id:
            interrupt(runner.id, task)
            return f"Runner {runner.label} starts its call again, and keeps the work so far."
    return "No agent is at work on it, so there is nothing to interrupt."


def stop_runners(
    project: Project, name: str | None, *, dry_run: bool, after_task: bool = False
) -> StopResult:
    """Stops the named runner, or with no name all that work on this project. A failure stops no other."""
    require_start_and_stop(project)
    if name is None:
        alerts = run_alerts(project.runner_statuses(), project.clock())
        failed = {one.id for alert in alerts if alert.is_failure for one in alert.runners if one.process_mark}
        runners = [one for one in project.own_runners() if one.reported.is_working or one.id in failed]
    else:
        runners = [find_runner(project.runners(), name)]
    result = StopResult([runner.id for runner in runners if runner.reported.is_working], [], [])
    for runner in runners:
        try:
            said = (
                f"Would {'stop' if runner.reported.is_working else 'dismiss'} runner {runner.id}"
                if dry_run
                else stop_runner(project, runner, after_task=after_task)
            )
            result.summaries.append(said.rstrip("."))
        except SteroidsError as error:
            result.failures.append(error)
    return result


def stop_runner(project: Project, runner: Runner, *, after_task: bool = False) -> str:
    """Stops a runner, and says what happened.

    A dead one's record is cleared, and its locks are released. A failed one no longer needs a person.
    """
    (require_control if after_task else require_start_and_stop)(project)
    name = f"Runner {short_id(clean_line(runner.id))}"
    present = _recorded(project, runner.id)
    if present and present.reported is RunnerState.FAILED and not present.is_dismissed:
        update_record(present.id, {DISMISSED: True})
        return f"{name} has ended already. Its failure is dismissed."
    if present is None or not present.reported.is_working:
        return f"{name} has ended already."
    state = project.state_of(present)
    if tool := project.runner_control():
        tool.stop(present)
        ending = f"was {state}. Its record is cleared" if state is RunnerState.DEAD else "has stopped"
        return f"{name} {ending}{_release_locks_of(project, present)}."
    if state is RunnerState.DEAD or (state is RunnerState.STALE and present.pid is None):
        return f"{name} was {state}. {clear_runner(project, present)}"
    if present.pid is None or not present.process_mark:
        raise NotPermitted(
            f"{name} was not started by this program, so there is no telling which process it is.",
            "End it where it was started.",
        )
    if after_task:
        update_record(present.id, {STOP_AFTER_TASK: True})
        return f"{name} stops once its task is done."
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
    locks = _release_locks_of(project, runner)
    remove_record(runner.id)
    return f"Its record is cleared{locks}."


def _release_locks_of(project: Project, runner: Runner) -> str:
    """Returns the end of a sentence that says how many there were."""
    released = 0
    if own := _project_of(project, runner):
        released = len(release_locks(own, lambda lock: lock.runner_id == runner.id).steps)
    return f", and {counted(released, 'lock')} released" if released else ""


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
