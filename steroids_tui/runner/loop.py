"""The loop: lock the next task, call its agent, record the outcome, release the lock."""

import math
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock, RecordWork, ReleaseLock, SetStatus
from steroids_tui.model.errors import BrokenFile, Busy
from steroids_tui.model.lookup import find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, Pause, Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Revision, Stage, Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.model.work import checks_summary
from steroids_tui.project import Project
from steroids_tui.project.checks import Stopped, Watcher
from steroids_tui.project.runner_registry import is_interrupted, read_pause, read_runner
from steroids_tui.project.worktrees import LostWork, SetUpFailed
from steroids_tui.runner.agents.calling import AgentReply
from steroids_tui.runner.agents.programs import Agent, configured_agents
from steroids_tui.runner.agents.trouble import Trouble
from steroids_tui.runner.backlog import RunOptions, awaited_dependency, is_free, open_tasks, what_blocks
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.calls import RecordedCall
from steroids_tui.runner.errors import NeedsPerson, RunnerFailed, WentBackwards
from steroids_tui.runner.failures import FailingTask, FailureCounter
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.outcomes import StepOutcome, outcome_of
from steroids_tui.runner.pauses import Pauses, limit_of
from steroids_tui.runner.readiness import duration
from steroids_tui.runner.reset_guard import ResetGuard, StateWatch
from steroids_tui.runner.steps import AgentStep, StepResult
from steroids_tui.runner.workplaces import SharedFolder
from steroids_tui.services.merging import merge_task, revert_task
from steroids_tui.system.git import GitError
from steroids_tui.system.signals import signals_to

_POLL_INTERVAL = 0.05
_PAUSE_POLL_INTERVAL = 0.25
# Who sends work back, in the history, when no agent has judged it.
_CHECKS = "checks"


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
    """Hands tasks to agents, and merges them. A task with no worktree is worked on in `work_folder`."""

    def __init__(
        self,
        project: Project,
        work_folder: Path,
        options: RunOptions,
        heartbeat: Heartbeat,
        failures: FailureCounter,
        log: RunLog,
        stop: StopRequest,
        watch: StateWatch,
    ) -> None:
        # Each task that it has taken, as it last left it.
        self.worked: dict[str, Task] = {}
        self._project = project
        self._shared = SharedFolder(project, heartbeat.runner_id, work_folder, log)
        # The task that it has just moved on from pending.
        self._begun = ""
        self._id = heartbeat.runner_id
        self._options = options
        self._heartbeat = heartbeat
        self._log = log
        self._stop = stop
        self._watch = watch
        self._agents: Mapping[Role, Agent] = {}
        self._failures = failures
        # Tasks that somebody took or put back during a call. Taking them again would undo that.
        self._left_alone: dict[str, Revision] = {}
        self._pauses = Pauses(project)
        # The roles that may not be called, as of the latest look for work.
        self._paused: Mapping[Role, Pause] = {}
        self._last_task_id = ""

    def run(self) -> str:
        """Works through the tasks, and returns why it ended. Raises if it cannot go on."""
        try:
            return self._revert() if self._options.reverts else self._run()
        except (WentBackwards, BrokenFile) as error:
            error.suggestion = f"{error.suggestion} {self._watch.advice()}".lstrip()
            raise

    def _run(self) -> str:
        waiting_since: float | None = None
        while not self._stop.by:
            # Trust that was lost, or an agent that was changed, counts from the next call.
            self._project.refresh_config()
            self._agents = {} if self._options.only_merges else configured_agents(self._project)
            if pause := self._person_pause():
                self._wait_out(pause)
                continue
            snapshot, task = self._take_next()
            if task:
                waiting_since, self._last_task_id = None, task.id
                if task.awaits_merge:
                    self._merge(task)
                elif self._work(snapshot, task) and self._options.once and not self._stop.by:
                    if not self._candidates(self._project.load()):
                        self._dispute(self._failures.with_no_work_left())
                    return "One call was asked for."
            elif self._ends_after_task and not self._candidates(snapshot):
                return "It was asked to stop after its task."
            elif waits := self._waits(snapshot):
                waiting_since = None
                for role, pause in waits.items():
                    self._pauses.require_bearable(role, pause)
                self._wait_out(min(waits.values(), key=lambda one: (one.until is None, one.until)))
            elif not self._has_reached_limit and (
                wait := awaited_dependency(self._project, snapshot, self._options, self._id)
            ):
                if waiting_since is None:
                    self._log.say(wait.message)
                if waiting_since is None or wait.is_sure:
                    waiting_since = time.monotonic()
                if not self._wait(math.inf if wait.is_sure else waiting_since):
                    self._dispute(self._failures.with_no_work_left())
                    return self._why_done(snapshot)
            elif self._options.only_merges or not self._candidates(snapshot):
                if self._options.once or not self._failures.try_again():
                    self._dispute(self._failures.with_no_work_left())
                    return self._why_done(self._project.load())
            else:
                if waiting_since is None:
                    waiting_since = time.monotonic()
                    self._log.say("Waiting: the tasks that are left are locked by other runners.")
                if not self._wait(waiting_since):
                    self._dispute(self._failures.with_no_work_left())
                    return "The tasks that are left stayed locked."
        return f"Stopped by {self._stop.by.name}."

    def _why_done(self, snapshot: Snapshot) -> str:
        options = self._options
        if self._has_reached_limit:
            return "It has done the tasks that were asked for."
        if not options.only_merges and (blocks := what_blocks(self._project, snapshot, options)):
            return f"No task is ready for a runner. {blocks}"
        if task := snapshot.tasks.get(options.task_id or ""):
            return f"{quoted(task.title)}, the task that was asked for, is {clean_line(task.shown_status)}."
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
        is_ending = self._ends_after_task
        return [
            task
            for task in open_tasks(self._project, snapshot, self._options)
            if not is_ending or (task.id == self._last_task_id and self._is_its_own(snapshot, task))
            if task.id in self.worked or not self._has_reached_limit
            if task.awaits_merge or self._left_alone.get(task.id) != task.revision
            if not self._failures.is_set_aside(task)
        ]

    def _is_its_own(self, snapshot: Snapshot, task: Task) -> bool:
        is_begun = task.status != self._project.workflow.initial
        return is_begun and is_free(snapshot, task, self._project.clock(), [self._id])

    def _role_for(self, task: Task) -> Role:
        return Role.REVIEWER if task.status == self._project.workflow.review else Role.CODER

    def _waits(self, snapshot: Snapshot) -> dict[Role, Pause]:
        """The pauses that stand between it and some work."""
        wanted = {self._role_for(task) for task in self._candidates(snapshot)} if self._paused else set()
        return {role: pause for role, pause in self._paused.items() if role in wanted}

    def _take_next(self) -> tuple[Snapshot, Task | None]:
        project, chosen = self._project, None

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal chosen
            self._watch.check()
            now = project.clock()
            paused = self._paused = self._pauses.by_role(self._agents, Budgets(project, snapshot).day_pause())
            free = (one for one in self._candidates(snapshot) if is_free(snapshot, one, now, [self._id]))
            chosen = next(
                (one for one in free if one.awaits_merge or self._role_for(one) not in paused), None
            )
            if chosen is None:
                return
            if section_id := self._options.section_id:
                yield HoldSectionLock(section_id, self._id, duration(project, "locking.sectionTimeout"))
            yield HoldLock(chosen.id, self._id, duration(project, "locking.taskTimeout"))
            self._begun = chosen.id if chosen.status == project.workflow.initial else ""
            if self._begun:
                yield SetStatus(chosen.id, chosen.revision, project.workflow.working)

        plan = self._acting(Role.CODER).apply(choose)
        self._log.warn(*plan.warnings, *plan.skipped_hooks)
        return plan.snapshot, plan.snapshot.tasks[chosen.id] if chosen else None

    def _wait(self, since: float) -> bool:
        """Pauses for other runners' locks. False once it has waited for long enough."""
        self._heartbeat.idle()
        left = since + duration(self._project, "locking.waitTimeout").total_seconds() - time.monotonic()
        self._stop.pause(min(left, duration(self._project, "locking.pollInterval").total_seconds()))
        return left > 0

    def _wait_out(self, pause: Pause) -> None:
        """Waits until the pause ends, or something has changed that may end it. `--once` never waits."""
        project = self._project
        label = pause.label(project.clock()).capitalize()
        if self._options.once:
            raise RunnerFailed(f"No call was made. {label}: {pause.reason}")
        if self._heartbeat.idle(pause):
            self._log.warn(f"{label}. {pause.reason}")

        def state() -> object:
            limits = [limit_of(project, agent) for agent in self._agents.values()]
            return project.stamp(), read_pause(project.root), limits, self._ends_after_task

        longest = duration(project, "locking.pollInterval")
        seconds = min(pause.until - project.clock() if pause.until else longest, longest).total_seconds()
        before, deadline = state(), time.monotonic() + seconds
        while not self._stop.by and (left := deadline - time.monotonic()) > 0 and state() == before:
            self._stop.pause(min(left, _PAUSE_POLL_INTERVAL))

    def _work(self, snapshot: Snapshot, task: Task) -> bool:
        """Takes one step on a task. False if it has no budget left for one."""
        self.worked[task.id], role = task, self._role_for(task)
        if dispute := Budgets(self._project, snapshot).dispute(task):
            changes = [dispute, ReleaseLock(task.id, self._id)]
            plan = self._apply(self._acting(role, task.id), lambda _: changes, partly=True)
            self.worked[task.id] = plan.snapshot.tasks.get(task.id, task)
            self._log.warn(dispute.reason)
            return False
        guard = ResetGuard(self._project, self._id, task, snapshot, self._log)
        self._heartbeat.work_on(guard, role)
        result = self._step(guard, role)
        self._log.warn(*filter(None, [result.warning]))
        if result.evidence and result.evidence.checks:
            self._log.say(f"Checks: {checks_summary(result.evidence.checks)}.")
        outcome, snapshot = self._record_outcome(guard, role, result)
        after = self.worked[task.id] = snapshot.tasks.get(task.id, task)
        if outcome.has_new_note:
            self._log.say(f"A note has come meanwhile, so the {role} is called again.")
        if outcome.was_taken or outcome.was_moved:
            self._keep_outside_change(task, after, was_taken=outcome.was_taken)
        elif not result.succeeded:
            self._note_setback(task, after, role, result)
        if result.succeeded or outcome.was_moved:
            self._pauses.succeeded(role)
            self._dispute(self._failures.succeeded(task, role))
        if (
            after.awaits_merge
            and snapshot.schedule.is_ready(after)
            and not (self._stop.by or outcome.was_taken)
        ):
            self._merge(after)
        return True

    def _note_setback(self, before: Task, after: Task, role: Role, result: StepResult) -> None:
        """Deals with a call that did not end well. Only some of those are failures."""
        reply, failing = (
            result.reply,
            self._failures.unfinished(before, after, role, left_work=result.left_work),
        )
        if reply.trouble is Trouble.LOGIN:
            raise NeedsPerson(f"The {role} {reply.failure}.", "See to its login, and start a runner again.")
        if reply.failure:
            self._log.warn(f"The {role} {reply.failure}.")
        if reply.trouble is Trouble.USAGE_LIMIT:
            self._pauses.limited(role, self._agents[role], reply.failure, reply.resets_at)
        elif reply.failure and not (reply.trouble is Trouble.BUDGET and self._is_out_of_budget(after)):
            self._pauses.failed(role, reply.failure)
            self._dispute(self._failures.failed(failing, reply.failure, may_be_outage=result.may_be_outage))

    def _is_out_of_budget(self, task: Task) -> bool:
        left = Budgets(self._project, self._project.load()).dollars_left(task)
        return left is not None and left <= 0

    def _step(self, guard: ResetGuard, role: Role) -> StepResult:
        task, acting = guard.task, self._acting(role, guard.task.id)
        call = RecordedCall(acting, guard, self._agents[role], self._heartbeat, self._log)
        step = AgentStep(acting, guard, call, self._watcher(guard))
        try:
            with step.workplace(self._shared) as place:
                if role is Role.REVIEWER:
                    return step.review(place)
                return step.code(
                    place,
                    is_new=self._begun == task.id,
                    may_start_red=self._options.task_id is not None,
                    has_work_left_over=self._failures.has_work_left_over(task),
                )
        except (Stopped, Busy):
            return StepResult(AgentReply(was_cut_short=True))
        except (NeedsPerson, SetUpFailed) as error:
            self._put_back(task)
            raise NeedsPerson(error.message, error.suggestion) from error
        except (GitError, LostWork) as error:
            cause = error.explanation.rstrip(".")
            return StepResult(AgentReply(failure=f"has no worktree to work in: {cause}"))

    def _put_back(self, task: Task) -> None:
        """Makes a task pending again that the runner has taken, but could not begin."""
        if self._begun == task.id:
            back = SetStatus(task.id, task.revision, self._project.workflow.initial)
            self._apply(self._acting(Role.CODER, task.id), lambda _: [back], partly=True)

    def _merge(self, task: Task) -> None:
        """Merges an approved task under its lock, so that other runners go on to other work."""
        project = self._project
        hold = HoldLock(task.id, self._id, duration(project, "locking.taskTimeout"))
        if project.apply(lambda _: [hold], partly=True).refusals:
            return
        self._heartbeat.merge(task)
        with suppress(Stopped, Busy):
            plan, problem = merge_task(project, task.id, self._watcher())
            for step in plan.steps:
                self._log.say(f"{step.summary}.")
            self._log.warn(*filter(None, [problem]), *plan.warnings, *plan.skipped_hooks)
        snapshot = project.apply(lambda _: [ReleaseLock(task.id, self._id)], partly=True).snapshot
        self.worked[task.id] = snapshot.tasks.get(task.id, task)

    def _revert(self) -> str:
        task = find_task(self._project.load(), self._options.task_id or "")
        self._heartbeat.merge(task)
        plan = revert_task(self._project, task, self._watcher())
        self._log.warn(*plan.warnings, *plan.skipped_hooks)
        return f"{plan.steps[0].summary}."

    def _watcher(self, guard: ResetGuard | None = None) -> Watcher:
        def say(step: str) -> None:
            self._log.say(f"{step}.")
            self._heartbeat.note_step(step)

        def must_end() -> bool:
            return bool(
                self._stop.by
                or (guard and (self._heartbeat.has_lost(guard) or is_interrupted(self._id, guard.task)))
            )

        return Watcher(say, self._log.write, must_end, self._log.show_check)

    def _record_outcome(
        self, guard: ResetGuard, role: Role, result: StepResult
    ) -> tuple[StepOutcome, Snapshot]:
        assignment, outcome = self._assignment(role, guard.task.id), StepOutcome()
        acting = self._project.acting_for(
            assignment._replace(model=_CHECKS) if result.complaint else assignment
        )

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal outcome
            outcome = outcome_of(acting, snapshot, guard, result, is_new=self._begun == guard.task.id)
            self._watch.check()
            return outcome.changes

        snapshot = self._apply(acting, choose).snapshot
        return outcome, snapshot

    def _keep_outside_change(self, before: Task, after: Task, *, was_taken: bool) -> None:
        workflow = self._project.workflow
        changes_hands = {before.status, after.status} == {workflow.working, workflow.review}
        if was_taken or not (changes_hands or after.disputed or after.awaits_merge):
            self._left_alone[after.id] = after.revision
        what = "taken from this runner" if was_taken else f"set to {after.shown_status}"
        self._log.say(f"{quoted(before.title)} was {what} during the call, and stays as it is.")

    def _dispute(self, failing: Iterable[FailingTask]) -> None:
        for one in failing:
            # If it is refused, somebody has dealt with the task meanwhile.
            plan = self._apply(self._acting(one.role), partial(self._failures.dispute, one), partly=True)
            self.worked[one.task.id] = plan.snapshot.tasks.get(one.task.id, one.task)

    def _apply(
        self, acting: Project, choose: Callable[[Snapshot], Iterable[Change]], *, partly: bool = False
    ) -> Plan:
        plan = acting.apply(choose, partly=partly)
        for step in plan.steps:
            if not isinstance(step.change, ReleaseLock | RecordWork):
                self._log.say(f"{step.summary}.")
        self._log.warn(*plan.warnings, *plan.skipped_hooks)
        return plan

    def _assignment(self, role: Role, task_id: str) -> Assignment:
        return Assignment(
            self._id, role, self._agents[role].model if role in self._agents else "runner", task_id
        )

    def _acting(self, role: Role, task_id: str = "") -> Project:
        return self._project.acting_for(self._assignment(role, task_id))
