"""The loop: lock the next task, call its agent, record the outcome, release the lock."""

import signal
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.changes import Change, HoldLock, HoldSectionLock, ReleaseLock, SetStatus
from steroids_tui.model.errors import BrokenFile, OutsideProject
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Revision, Stage, Task
from steroids_tui.model.text import clean_line, quoted
from steroids_tui.project import Project
from steroids_tui.project.assignment import assignment_variables
from steroids_tui.runner.agents.call import Reply, call_agent
from steroids_tui.runner.agents.programs import Agent, configured_agents
from steroids_tui.runner.agents.prompts import Review, prompt_for, read_review
from steroids_tui.runner.backlog import RunOptions, is_free, open_tasks
from steroids_tui.runner.errors import WentBackwards
from steroids_tui.runner.failures import FailingTask, FailureCounter
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.outcomes import CallOutcome, outcome_of
from steroids_tui.runner.readiness import duration
from steroids_tui.runner.reset_guard import ResetGuard, StashedWork, StateWatch
from steroids_tui.system.git import GitError, tree_state
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.signals import signals_to

_POLL_INTERVAL = 0.05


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


class _Call(NamedTuple):
    reply: Reply
    review: Review | None = None
    changed_tree: bool = False
    stash: StashedWork | None = None

    @property
    def succeeded(self) -> bool:
        return not (self.reply.failure or self.reply.was_cut_short)


class Loop:
    """Hands tasks to agents. The state is in `project.root`, and the agents work in `work_folder`."""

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
        self._work_folder = work_folder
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

    def run(self) -> str:
        """Works through the tasks, and returns why it ended. Raises if it cannot go on."""
        try:
            return self._run()
        except (WentBackwards, BrokenFile) as error:
            error.suggestion = f"{error.suggestion} {self._watch.advice()}".lstrip()
            raise

    def _run(self) -> str:
        waiting_since: float | None = None
        while not self._stop.by:
            # Trust that was lost, or an agent that was changed, counts from the next call.
            self._project.refresh_config()
            self._agents = configured_agents(self._project)
            snapshot, task = self._take_next()
            if task:
                waiting_since = None
                self._work(ResetGuard(self._project, self._id, task, snapshot, self._log))
                if self._options.once and not self._stop.by:
                    if not self._candidates(self._project.load()):
                        self._dispute(self._failures.with_no_work_left())
                    return "One call was asked for."
            elif not self._candidates(snapshot):
                self._dispute(self._failures.with_no_work_left())
                return self._why_done(snapshot)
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
        if task := snapshot.tasks.get(options.task_id or ""):
            return f"{quoted(task.title)}, the task that was asked for, is {clean_line(task.shown_status)}."
        if section := snapshot.sections.get(options.section_id or ""):
            return f"No work is left in {quoted(section.name)}."
        is_stuck = any(task.stage is not Stage.DONE and not task.disputed for task in snapshot.tasks.values())
        return "No task that is left is one for a runner." if is_stuck else "No work is left."

    @property
    def _has_reached_limit(self) -> bool:
        return self._options.max_tasks is not None and len(self.worked) >= self._options.max_tasks

    def _candidates(self, snapshot: Snapshot) -> list[Task]:
        return [
            task
            for task in open_tasks(snapshot, self._project.workflow, self._options)
            if task.id in self.worked or not self._has_reached_limit
            if not (task.id in self._left_alone and self._left_alone[task.id] == task.revision)
            if not self._failures.is_set_aside(task)
        ]

    def _take_next(self) -> tuple[Snapshot, Task | None]:
        project, chosen = self._project, None

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal chosen
            self._watch.check()
            now = project.clock()
            chosen = next(
                (one for one in self._candidates(snapshot) if is_free(snapshot, one, now, [self._id])), None
            )
            if chosen is None:
                return
            if section_id := self._options.section_id:
                yield HoldSectionLock(section_id, self._id, duration(project, "locking.sectionTimeout"))
            yield HoldLock(chosen.id, self._id, duration(project, "locking.taskTimeout"))
            if chosen.status == project.workflow.initial:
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

    def _work(self, guard: ResetGuard) -> None:
        task = self.worked[guard.task.id] = guard.task
        role = Role.REVIEWER if task.status == self._project.workflow.review else Role.CODER
        self._heartbeat.work_on(guard, role)
        self._log.say(f"Calling the {role} ({self._agents[role].model}) on {quoted(task.title, 200)}.")
        call = self._call(guard, role)
        outcome, snapshot = self._record_outcome(guard, role, call)
        after = self.worked[task.id] = snapshot.tasks.get(task.id, task)
        if outcome.was_taken or outcome.was_moved:
            self._keep_outside_change(task, after, was_taken=outcome.was_taken)
        elif not call.succeeded:
            if failure := call.reply.failure:
                self._log.warn(f"The {role} {failure}.")
            self._failures.unfinished(task, after, role, failure, left_work=call.changed_tree)
        if call.succeeded or outcome.was_moved:
            self._dispute(self._failures.succeeded(task, role))

    def _record_outcome(self, guard: ResetGuard, role: Role, call: _Call) -> tuple[CallOutcome, Snapshot]:
        acting, outcome = self._acting(role, guard.task.id), CallOutcome()

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal outcome
            outcome = outcome_of(
                acting, snapshot, guard, succeeded=call.succeeded, review=call.review, stash=call.stash
            )
            self._watch.check()
            return outcome.changes

        snapshot = self._apply(acting, choose).snapshot
        return outcome, snapshot

    def _call(self, guard: ResetGuard, role: Role) -> _Call:
        project, task = self._project, guard.task
        prompt = prompt_for(project, guard.snapshot, task, role)
        tree = self._tree_state() if role is Role.CODER else None
        reply = call_agent(
            self._agents[role].arguments,
            prompt,
            folder=self._work_folder,
            variables=assignment_variables(self._assignment(role, task.id)),
            timeout=duration(project, "runners.agentTimeout").total_seconds(),
            log=self._log,
            must_end=lambda: bool(self._stop.by) or self._heartbeat.has_lost(guard),
        )
        call = _Call(reply, changed_tree=tree is not None and tree != self._tree_state())
        if stash := guard.stashed_work(self._state_files()):
            failure = reply.failure or (
                "" if reply.was_cut_short else f"left work in the git stash, as {stash.commit}"
            )
            return call._replace(reply=reply._replace(failure=failure), stash=stash)
        if not call.succeeded:
            return call
        if role is Role.REVIEWER:
            review = read_review(reply.text, prompt)
            return _Call(reply if review else Reply(failure="did not end its reply with a verdict"), review)
        # One that was stopped, or failed at its last step, may have left nothing more to do.
        if tree is None or call.changed_tree or self._failures.has_work_left_over(task):
            return call
        return _Call(Reply(failure="changed nothing"))

    def _state_files(self) -> list[str]:
        """What is the project's own, and so no part of an agent's work."""
        root, ours = self._project.root, [STATE_FOLDER, *self._project.state_files]
        for key in ("tasks.file", "backup.path"):
            with suppress(OutsideProject):
                if (path := self._project.trust.setting_path(key)) and root in path.parents:
                    ours.append(str(path.relative_to(root)))
        return ours

    def _tree_state(self) -> Hashable | None:
        try:
            return tree_state(self._work_folder, self._state_files())
        except GitError as error:
            # The reviewer still judges the work, so this is no reason to throw a call away.
            self._log.warn(f"Whether the coder changes anything is not known. {error.message}")
            return None

    def _keep_outside_change(self, before: Task, after: Task, *, was_taken: bool) -> None:
        workflow = self._project.workflow
        changes_hands = {before.status, after.status} == {workflow.working, workflow.review}
        if was_taken or not (changes_hands or after.disputed):
            self._left_alone[after.id] = after.revision
        what = "taken from this runner" if was_taken else f"set to {after.shown_status}"
        self._log.say(f"{quoted(before.title)} was {what} during the call, and stays as it is.")

    def _dispute(self, failing: Iterable[FailingTask]) -> None:
        for one in failing:
            # If it is refused, somebody has dealt with the task meanwhile.
            plan = self._apply(self._acting(one.role), one.dispute, partly=True)
            self.worked[one.task.id] = plan.snapshot.tasks.get(one.task.id, one.task)

    def _apply(
        self, acting: Project, choose: Callable[[Snapshot], Iterable[Change]], *, partly: bool = False
    ) -> Plan:
        plan = acting.apply(choose, partly=partly)
        for step in plan.steps:
            if not isinstance(step.change, ReleaseLock):
                self._log.say(f"{step.summary}.")
        self._log.warn(*plan.warnings, *plan.skipped_hooks)
        return plan

    def _assignment(self, role: Role, task_id: str) -> Assignment:
        return Assignment(self._id, role, self._agents[role].model, task_id)

    def _acting(self, role: Role, task_id: str = "") -> Project:
        return self._project.acting_for(self._assignment(role, task_id))
