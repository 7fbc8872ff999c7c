"""The loop: which task a runner takes next, what it waits for, and when it ends."""

import math
import signal
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock, SetStatus
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.lookup import find_task
from steroids_tui.model.runners import Pause, Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.project import Project
from steroids_tui.project.runner_registry import read_pause, read_runner, take_unfinished
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.errors import RunnerFailed
from steroids_tui.runner.failures import FailureCounter, failing_elsewhere
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.pauses import limit_of
from steroids_tui.runner.reset_guard import StateWatch
from steroids_tui.runner.turns import Turns
from steroids_tui.services.backlog import (
    RunOptions,
    Wait,
    awaited_dependency,
    is_free,
    open_tasks,
    what_blocks,
)
from steroids_tui.system.signals import signals_to

_POLL_INTERVAL = 0.05
_LOOK_INTERVAL = 0.25
_LOCKED = Wait("Waiting: the tasks that are left are locked by other runners.", False)


class StopRequest:
    """A request to stop, which the loop looks at between its steps. No write is ever interrupted."""

    def __init__(self) -> None:
        self.by: signal.Signals | None = None

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.by and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _POLL_INTERVAL))


@contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    stop = StopRequest()

    def note(number: int) -> None:
        stop.by = signal.Signals(number)

    with signals_to(note, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        yield stop


class Loop:
    """Hands tasks to agents, and merges them."""

    def __init__(
        self,
        project: Project,
        options: RunOptions,
        heartbeat: Heartbeat,
        failures: FailureCounter,
        log: RunLog,
        stop: StopRequest,
        watch: StateWatch,
    ) -> None:
        self._turns = Turns(project, heartbeat, failures, log, lambda: bool(stop.by), watch)
        self.worked = self._turns.worked
        self._project, self._options, self._id = project, options, heartbeat.runner_id
        self._heartbeat, self._failures, self._log = heartbeat, failures, log
        self._stop, self._watch = stop, watch
        # The roles that may not be called, as of the latest look for work.
        self._paused: Mapping[Role, Pause] = {}
        self._last_task_id = ""
        # As they were before that look, so that a change just after it is not slept through.
        self._seen: object = None
        # Since when it has waited for other runners, by the monotonic clock.
        self._waiting_since: float | None = None

    def run(self) -> str:
        """Works through the tasks, and returns why it ended. Raises if it cannot go on."""
        if self._options.reverts:
            return self._turns.revert(find_task(self._project.load(), self._options.task_id or ""))
        while not self._stop.by:
            if reason := self._go_round():
                return reason
        return f"Stopped by {self._stop.by.name}."

    def _go_round(self) -> str:
        """Takes one turn, or waits a while. Returns why the runner ends, if it does."""
        project, options, turns = self._project, self._options, self._turns
        # Trust that was lost, or an agent that was changed, counts from the next call.
        project.refresh_config()
        turns.agents = {} if options.only_merges else configured_agents(project)
        self._seen = self._signs_of_work()
        if pause := self._person_pause():
            self._wait_out(pause)
            return ""
        snapshot, task, is_new = self._take_next()
        if task is None:
            return self._with_nothing_to_take(snapshot)
        self._waiting_since, self._last_task_id = None, task.id
        if task.awaits_merge:
            turns.merge(task)
            return ""
        has_worked = turns.work(snapshot, task, is_new=is_new, may_start_red=options.task_id is not None)
        if not (has_worked and options.once) or self._stop.by:
            return ""
        if not self._candidates(project.load()):
            self._give_up_failing()
        return "One call was asked for."

    def _with_nothing_to_take(self, snapshot: Snapshot) -> str:
        """Waits for whatever may bring work. Returns why the runner ends, if it does."""
        options, candidates = self._options, self._candidates(snapshot)
        if self._ends_after_task and not candidates:
            return "It was asked to stop after its task."
        wanted = set(map(self._turns.role_for, candidates))
        if pauses := {role: pause for role, pause in self._paused.items() if role in wanted}:
            self._waiting_since = None
            for role, pause in pauses.items():
                self._turns.pauses.require_bearable(role, pause)
            self._wait_out(min(pauses.values(), key=lambda one: (one.until is None, one.until)))
            return ""
        is_locked_out = bool(candidates) and not options.only_merges
        awaited = None if self._has_reached_limit else self._awaited(snapshot)
        if (wait := awaited or (_LOCKED if is_locked_out else None)) and self._wait(wait):
            return ""
        if not (wait or options.once) and self._failures.try_again():
            return ""
        self._give_up_failing()
        if wait is _LOCKED:
            return "The tasks that are left stayed locked."
        return self._why_done(self._project.load())

    def _awaited(self, snapshot: Snapshot) -> Wait | None:
        """What another runner is finishing or trying again."""
        if wait := awaited_dependency(self._project, snapshot, self._options, self._id):
            return wait
        # With failing tasks of its own it must not wait for another's, who may be waiting for these.
        if self._heartbeat.failing_tasks or self._options.once or self._options.only_merges:
            return None
        failing = failing_elsewhere(self._project, self._id)
        for task in open_tasks(self._project, snapshot, self._options) if failing else ():
            if task.id in failing:
                return Wait(f"Waiting: another runner is trying {quoted(task.title)} again.", True)
        return None

    def _give_up_failing(self) -> None:
        self._turns.dispute(self._failures.with_no_work_left())

    def _why_done(self, snapshot: Snapshot) -> str:
        options = self._options
        if self._has_reached_limit:
            return "It has done the tasks that were asked for."
        if not options.only_merges and (blocks := what_blocks(self._project, snapshot, options)):
            return f"No task is ready for a runner. {blocks}"
        if task := snapshot.tasks.get(options.task_id or ""):
            return f"{quoted(task.title)}, the task that was asked for, is {task.status_in_words}."
        if section := snapshot.sections.get(options.section_id or ""):
            return f"No work is left in {quoted(section.name)}."
        if options.only_merges:
            return "Nothing more waits to be merged."
        if waiting := sum(task.stage is Stage.REVIEW for task in snapshot.tasks.values()):
            return f"{counted(waiting, 'task')} in review {'waits' if waiting == 1 else 'wait'} for a person."
        is_stuck = any(task.stage is not Stage.DONE and not task.disputed for task in snapshot.tasks.values())
        return "No task that is left is one for a runner." if is_stuck else "No work is left."

    @property
    def _has_reached_limit(self) -> bool:
        return self._options.max_tasks is not None and len(self.worked) >= self._options.max_tasks

    @property
    def _ends_after_task(self) -> bool:
        return (record := read_runner(self._id)) is not None and record.stops_after_task

    def _person_pause(self) -> Pause | None:
        """A merge that a person has asked for goes on, and so does a runner that is about to end."""
        is_ending = self._ends_after_task and not self._candidates(self._project.load())
        return None if self._options.only_merges or is_ending else read_pause(self._project.root)

    def _candidates(self, snapshot: Snapshot) -> list[Task]:
        """The tasks that it would take if they were free, in the order of work."""
        is_ending, has_reached_limit = self._ends_after_task, self._has_reached_limit
        failing = failing_elsewhere(self._project, self._id).difference(self._heartbeat.failing_tasks)
        return [
            task
            for task in open_tasks(self._project, snapshot, self._options)
            if not is_ending or (task.id == self._last_task_id and self._is_its_own(snapshot, task))
            if task.id in self.worked or not has_reached_limit
            if task.awaits_merge or task.id not in failing
            if not (self._turns.leaves_alone(task) or self._failures.is_set_aside(task))
        ]

    def _is_its_own(self, snapshot: Snapshot, task: Task) -> bool:
        is_begun = task.status != self._project.workflow.initial
        return is_begun and is_free(snapshot, task, self._project.clock(), [self._id])

    def _take_next(self) -> tuple[Snapshot, Task | None, bool]:
        """Locks the next task, if there is one. Also returns whether that was pending."""
        project, turns, chosen = self._project, self._turns, None

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal chosen
            self._watch.check()
            self._update_failures(snapshot)
            now = project.clock()
            paused = self._paused = turns.pauses.by_role(turns.agents, Budgets(project, snapshot).day_pause())
            free = (one for one in self._candidates(snapshot) if is_free(snapshot, one, now, [self._id]))
            chosen = next(
                (one for one in free if one.awaits_merge or turns.role_for(one) not in paused), None
            )
            if chosen is None:
                return
            if section_id := self._options.section_id:
                yield HoldSectionLock(section_id, self._id, project.duration("locking.sectionTimeout"))
            yield HoldLock(chosen.id, self._id, project.lock_term)
            if chosen.status == project.workflow.initial:
                yield SetStatus(chosen.id, chosen.revision, project.workflow.working)

        plan = turns.acting(Role.CODER).apply(choose)
        self._log.warn(*plan.all_warnings)
        if chosen is None:
            return plan.snapshot, None, False
        return plan.snapshot, plan.snapshot.tasks[chosen.id], chosen.status == project.workflow.initial

    def _update_failures(self, snapshot: Snapshot) -> None:
        """Takes over the counts of runners that have gone, and records those that still stand."""
        options, failures = self._options, self._failures

        def is_wanted(task_id: str) -> bool:
            return task_id not in snapshot.tasks or options.covers(snapshot.tasks[task_id])

        with suppress(SteroidsError):  # The heartbeat reports what is wrong with the file.
            if not options.only_merges:
                failures.inherit(take_unfinished(self._project.root, is_wanted), snapshot)
        self._heartbeat.keep_failing(
            task.id for task in failures.still_failing(snapshot) if options.covers(task)
        )
        self._heartbeat.keep_unfinished(failures.record())

    def _wait(self, wait: Wait) -> bool:
        """Waits a while for other runners. False once it has waited for long enough."""
        if self._waiting_since is None:
            self._log.say(wait.message)
        if self._waiting_since is None or wait.is_sure:
            self._waiting_since = time.monotonic()
        self._heartbeat.idle()
        patience = math.inf if wait.is_sure else self._project.duration("locking.waitTimeout").total_seconds()
        left = self._waiting_since + patience - time.monotonic()
        self._sleep(left)
        return left > 0

    def _wait_out(self, pause: Pause) -> None:
        """Waits a while for a pause to end. `--once` never waits."""
        now = self._project.clock()
        label = pause.label(now).capitalize()
        if self._options.once:
            raise RunnerFailed(f"No call was made. {label}: {pause.reason}")
        if self._heartbeat.idle(pause):
            self._log.warn(f"{label}. {pause.reason}")
        self._sleep((pause.until - now).total_seconds() if pause.until else math.inf)

    def _sleep(self, seconds: float) -> None:
        """Wakes after `locking.pollInterval` at the latest, and as soon as a change may have brought work."""
        longest = self._project.duration("locking.pollInterval").total_seconds()
        deadline = time.monotonic() + min(seconds, longest)
        while not self._stop.by and (left := deadline - time.monotonic()) > 0:
            self._stop.pause(min(left, _LOOK_INTERVAL))
            if self._signs_of_work() != self._seen:
                return

    def _signs_of_work(self) -> object:
        project = self._project
        limits = [limit_of(project, agent) for agent in self._turns.agents.values()]
        return project.stamp(), read_pause(project.root), limits, self._ends_after_task
