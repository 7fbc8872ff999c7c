"""A runner's turn on a task that it has locked: the step, its outcome, and the merge that may follow."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from steroids_tui.model.changes import Change, HoldLock, RecordWork, ReleaseLock, SetStatus
from steroids_tui.model.errors import Busy
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import ActorKind, Task
from steroids_tui.model.text import quoted
from steroids_tui.model.work import checks_summary
from steroids_tui.project import Project
from steroids_tui.project.branches import SetUpFailed
from steroids_tui.project.checks import Stopped, Watcher
from steroids_tui.project.runner_registry import is_interrupted
from steroids_tui.project.worktrees import LostWork
from steroids_tui.runner.agents.calling import AgentReply
from steroids_tui.runner.agents.programs import Agent
from steroids_tui.runner.agents.trouble import Trouble
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.calls import RecordedCall
from steroids_tui.runner.errors import NeedsPerson
from steroids_tui.runner.failures import FailingTask, FailureCounter
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.outcomes import StepOutcome, outcome_of
from steroids_tui.runner.pauses import Pauses
from steroids_tui.runner.reset_guard import ResetGuard, StateWatch
from steroids_tui.runner.steps import AgentStep, StepResult, uses_worktree
from steroids_tui.runner.workplaces import SharedFolder
from steroids_tui.services.merging import merge_task, revert_task
from steroids_tui.system.git import GitError

# Who sends work back, in the history, when no agent has judged it.
_CHECKS = "checks"


class Turns:
    """One runner's turns."""

    def __init__(
        self,
        project: Project,
        heartbeat: Heartbeat,
        failures: FailureCounter,
        log: RunLog,
        must_stop: Callable[[], bool],
        watch: StateWatch,
    ) -> None:
        # Each task that it has taken, as it last left it.
        self.worked: dict[str, Task] = {}
        self.agents: Mapping[Role, Agent] = {}
        self.pauses = Pauses(project)
        self._project, self._heartbeat, self._id = project, heartbeat, heartbeat.runner_id
        self._failures, self._log, self._must_stop, self._watch = failures, log, must_stop, watch
        self._shared = SharedFolder(project, self._id, log)
        # Tasks that somebody took or put back during a call, as they were then.
        self._left_alone: dict[str, Task] = {}

    def role_for(self, task: Task) -> Role:
        return Role.REVIEWER if task.status == self._project.workflow.review else Role.CODER

    def leaves_alone(self, task: Task) -> bool:
        """Whether taking the task would undo what was done to it during a call.

        It is no change if another runner's agent has put it back too: the two would take turns for ever.
        """
        left = self._left_alone.get(task.id)
        if left is None or task.awaits_merge:
            return False
        return task.revision._replace(version=left.version) == left.revision and all(
            entry.actor.kind is ActorKind.MODEL for entry in self._project.history(task)[left.version :]
        )

    def work(self, snapshot: Snapshot, task: Task, *, is_new: bool, may_start_red: bool) -> bool:
        """Takes one step on a task. `is_new` says that it was pending. False if it has no budget left."""
        self.worked[task.id], role = task, self.role_for(task)
        self._left_alone.pop(task.id, None)
        if dispute := Budgets(self._project, snapshot).dispute(task):
            changes = [dispute, ReleaseLock(task.id, self._id)]
            plan = self._apply(self.acting(role, task.id), lambda _: changes, partly=True)
            self.worked[task.id] = plan.snapshot.tasks.get(task.id, task)
            self._log.warn(dispute.reason)
            return False
        in_worktree = uses_worktree(self._project, task, role)
        guard = ResetGuard(self._project, self._id, task, snapshot, self._log, in_worktree=in_worktree)
        self._heartbeat.work_on(guard, role)
        result = self._step(guard, role, is_new=is_new, may_start_red=may_start_red)
        self._log.warn(*filter(None, [result.warning]))
        if result.evidence and result.evidence.checks:
            self._log.say(f"Checks: {checks_summary(result.evidence.checks)}.")
        if result.reply.failure and result.reply.trouble is Trouble.NONE:
            # Before the lock goes, so that no other runner takes the task and begins a count of its own.
            self._heartbeat.keep_failing({task.id, *self._heartbeat.failing_tasks})
        outcome, snapshot = self._record_outcome(guard, role, result, is_new=is_new)
        after = self.worked[task.id] = snapshot.tasks.get(task.id, task)
        if outcome.has_new_note:
            self._log.say(f"A note has come meanwhile, so the {role} is called again.")
        if outcome.was_taken or outcome.was_moved:
            self._keep_outside_change(task, after, was_taken=outcome.was_taken)
        elif not result.succeeded:
            self._note_setback(task, after, role, result)
        if result.was_called and (result.succeeded or outcome.was_moved):
            self.pauses.succeeded(role)
            self.dispute(self._failures.succeeded(task, role))
        self._heartbeat.keep_unfinished(self._failures.record())
        is_ready = after.awaits_merge and snapshot.schedule.is_ready(after)
        if is_ready and not (self._must_stop() or outcome.was_taken) and self._has_locked(after):
            self.merge(after)
        return True

    def merge(self, task: Task) -> None:
        """Merges an approved task. Its lock sends other runners on to other work meanwhile."""
        project = self._project
        self._heartbeat.merge(task)
        with suppress(Stopped, Busy):
            plan, problem = merge_task(project, task.id, self._watcher())
            for step in plan.steps:
                self._log.say(f"{step.summary}.")
            self._log.warn(*filter(None, [problem]), *plan.all_warnings)
        snapshot = project.apply(lambda _: [ReleaseLock(task.id, self._id)], partly=True).snapshot
        self.worked[task.id] = snapshot.tasks.get(task.id, task)

    def revert(self, task: Task) -> str:
        self._heartbeat.merge(task)
        plan = revert_task(self._project, task, self._watcher())
        self._log.warn(*plan.all_warnings)
        return f"{plan.steps[0].summary}."

    def dispute(self, failing: Iterable[FailingTask]) -> None:
        for one in failing:
            # If it is refused, somebody has dealt with the task meanwhile.
            plan = self._apply(self.acting(one.role), partial(self._failures.dispute, one), partly=True)
            self.worked[one.task.id] = plan.snapshot.tasks.get(one.task.id, one.task)

    def acting(self, role: Role, task_id: str = "") -> Project:
        return self._project.acting_for(self._assignment(role, task_id))

    def _has_locked(self, task: Task) -> bool:
        hold = HoldLock(task.id, self._id, self._project.lock_term)
        return not self._project.apply(lambda _: [hold], partly=True).refusals

    def _note_setback(self, before: Task, after: Task, role: Role, result: StepResult) -> None:
        """Deals with a call that did not end well. Only some of those are failures."""
        reply = result.reply
        failing = self._failures.unfinished(before, after, role, left_work=result.left_work)
        if reply.trouble is Trouble.LOGIN:
            raise NeedsPerson(f"The {role} {reply.failure}.", "See to its login, and start a runner again.")
        if reply.failure:
            self._log.warn(f"The {role} {reply.failure}.")
        if reply.trouble is Trouble.USAGE_LIMIT:
            self.pauses.limited(role, self.agents[role], reply.failure, reply.resets_at)
        elif reply.failure and not (reply.trouble is Trouble.BUDGET and self._is_out_of_budget(after)):
            self.pauses.failed(role, reply.failure)
            self.dispute(self._failures.failed(failing, reply.failure, may_be_outage=result.may_be_outage))

    def _is_out_of_budget(self, task: Task) -> bool:
        left = Budgets(self._project, self._project.load()).dollars_left(task)
        return left is not None and left <= 0

    def _step(self, guard: ResetGuard, role: Role, *, is_new: bool, may_start_red: bool) -> StepResult:
        task, acting = guard.task, self.acting(role, guard.task.id)
        call = RecordedCall(acting, guard, self.agents[role], self._heartbeat, self._log)
        step = AgentStep(acting, guard, call, self._watcher(guard))
        try:
            with step.workplace(self._shared) as place:
                if role is Role.REVIEWER:
                    return step.review(place)
                return step.code(
                    place,
                    is_new=is_new,
                    may_start_red=may_start_red,
                    has_work_left_over=self._failures.has_work_left_over(task),
                )
        except (Stopped, Busy):
            return StepResult(AgentReply(was_cut_short=True), was_called=call.has_begun)
        except (NeedsPerson, SetUpFailed) as error:
            if is_new:
                back = SetStatus(task.id, task.revision, self._project.workflow.initial)
                self._apply(acting, lambda _: [back], partly=True)
            raise NeedsPerson(error.message, error.suggestion) from error
        except (GitError, LostWork) as error:
            cause = error.explanation.rstrip(".")
            return StepResult(AgentReply(failure=f"has no worktree to work in: {cause}"))

    def _watcher(self, guard: ResetGuard | None = None) -> Watcher:
        def say(step: str) -> None:
            self._log.say(f"{step}.")
            self._heartbeat.note_step(step)

        def must_end() -> bool:
            return bool(
                self._must_stop()
                or (guard and (self._heartbeat.has_lost(guard) or is_interrupted(self._id, guard.task)))
            )

        return Watcher(say, self._log.write, must_end, self._log.show_check, self._heartbeat.enter)

    def _record_outcome(
        self, guard: ResetGuard, role: Role, result: StepResult, *, is_new: bool
    ) -> tuple[StepOutcome, Snapshot]:
        assignment, outcome = self._assignment(role, guard.task.id), StepOutcome()
        acting = self._project.acting_for(
            assignment._replace(model=_CHECKS) if result.complaint else assignment
        )

        def choose(snapshot: Snapshot) -> Iterable[Change]:
            nonlocal outcome
            outcome = outcome_of(acting, snapshot, guard, result, is_new=is_new)
            self._watch.check()
            return outcome.changes

        snapshot = self._apply(acting, choose).snapshot
        return outcome, snapshot

    def _keep_outside_change(self, before: Task, after: Task, *, was_taken: bool) -> None:
        workflow = self._project.workflow
        changes_hands = {before.status, after.status} == {workflow.working, workflow.review}
        if was_taken or not (changes_hands or after.disputed or after.awaits_merge):
            self._left_alone[after.id] = after
        what = "taken from this runner" if was_taken else f"set to {after.shown_status}"
        self._log.say(f"{quoted(before.title)} was {what} during the call, and stays as it is.")

    def _apply(
        self, acting: Project, choose: Callable[[Snapshot], Iterable[Change]], *, partly: bool = False
    ) -> Plan:
        plan = acting.apply(choose, partly=partly)
        for step in plan.steps:
            if not isinstance(step.change, ReleaseLock | RecordWork):
                self._log.say(f"{step.summary}.")
        self._log.warn(*plan.all_warnings)
        return plan

    def _assignment(self, role: Role, task_id: str) -> Assignment:
        return Assignment(
            self._id, role, self.agents[role].model if role in self.agents else "runner", task_id
        )
