"""One step on a task: a coder's or a reviewer's call, with the commit and the checks that go with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from steroids_tui.model.calls import CallOutcome
from steroids_tui.model.changes import RecordWork
from steroids_tui.model.runners import Role
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, plain_text
from steroids_tui.model.times import LONG_AGO
from steroids_tui.model.work import CheckResult, TaskWork
from steroids_tui.project import Project
from steroids_tui.project.branches import new_work
from steroids_tui.project.checks import CheckRun, Checks, Stopped, Watcher
from steroids_tui.project.worktrees import Worktree
from steroids_tui.runner.agents.calling import AgentReply
from steroids_tui.runner.agents.prompts import prompt_for
from steroids_tui.runner.agents.replies import Review, read_question, read_review
from steroids_tui.runner.agents.trouble import Trouble
from steroids_tui.runner.calls import RecordedCall
from steroids_tui.runner.errors import NeedsPerson
from steroids_tui.runner.reset_guard import ResetGuard, StashedWork
from steroids_tui.runner.workplaces import OwnWorktree, SharedFolder, Workplace

_LONGEST_WORDS = 2000


class StepResult(NamedTuple):
    reply: AgentReply
    # False if the step has ended before its agent was started.
    was_called: bool = True
    review: Review | None = None
    # The end of the reply: a coder's closing words, or what a reviewer wrote in place of a verdict.
    words: str = ""
    question: str = ""
    # A call that did not end well has changed the repository.
    left_work: bool = False
    # The program failed before it got to work.
    may_be_outage: bool = False
    stash: StashedWork | None = None
    # The branch and the checks' results, as they are to be recorded.
    evidence: RecordWork | None = None
    # Why the work goes back to the coder without a review.
    complaint: str = ""
    warning: str = ""

    @property
    def succeeded(self) -> bool:
        return not (self.reply.failure or self.reply.was_cut_short)

    @property
    def call_outcome(self) -> CallOutcome:
        if self.reply.trouble is Trouble.USAGE_LIMIT:
            return CallOutcome.LIMITED
        if self.reply.was_cut_short or self.reply.trouble is Trouble.BUDGET:
            return CallOutcome.STOPPED
        if self.reply.failure:
            return CallOutcome.FAILED
        return CallOutcome.QUESTION if self.question else CallOutcome.SUCCEEDED

    def failing(self, failure: str) -> "StepResult":
        return self._replace(reply=self.reply._replace(failure=failure), question="")


def uses_worktree(project: Project, task: Task, role: Role) -> bool:
    """Whether the task has a worktree, or is about to get one."""
    return task.has_unmerged_work or (role is Role.CODER and project.uses_worktrees)


class AgentStep:
    """Made for a task that the runner holds. `project` acts for the step's agent."""

    def __init__(self, project: Project, guard: ResetGuard, call: RecordedCall, watcher: Watcher) -> None:
        assert project.assignment
        self._project, self._assignment = project, project.assignment
        self._guard, self._task, self._call, self._watcher = guard, guard.task, call, watcher
        self._checks = Checks(project, watcher, guard.task.id)

    @contextmanager
    def workplace(self, shared: SharedFolder) -> Iterator[Workplace]:
        """The task's worktree if it has or should have one, and otherwise the shared folder."""
        project, task = self._project, self._task
        if not uses_worktree(project, task, self._assignment.role):
            yield shared.for_task(task, self._checks, self._watcher, commits=self._call.agent.is_provider)
            return
        work = task.work if task.work and task.work.is_unmerged else new_work(project, task)
        # Recorded first, so that no worktree is ever made that the task does not lead to.
        self._record(work, task.checks)
        worktree = Worktree(project, work, self._watcher)
        with worktree.held():
            yield OwnWorktree(worktree, task, self._checks)

    def code(
        self, place: Workplace, *, is_new: bool, may_start_red: bool, has_work_left_over: bool
    ) -> StepResult:
        """Calls the coder, commits, and runs the checks. Raises NeedsPerson if they are red to begin with."""
        red = place.red_before_any_work() if is_new or place.own_work else None
        if red and not may_start_red:
            where = place.own_work.target if place.own_work else "The project"
            raise NeedsPerson(
                f"{clean_line(where)} fails the check {red.failed_names} before any work. {red.complaint}",
                "Mend that, or give the task that mends it to `steroids-tui runners start --task`.",
            )
        allowed = self._call.agent.allowed
        told = [
            *place.before_coding(),
            *(
                [f"You may run these commands: {', '.join(f'`{one}`' for one in allowed)}."]
                if allowed
                else []
            ),
            *([f"The checks fail before you begin. {red.complaint}"] if red else []),
        ]
        prompt = prompt_for(self._project, self._guard.snapshot, self._task, Role.CODER, told)
        result = self._unless_stashed(place, self._called(place, prompt))
        if self._watcher.must_end() and result.reply.trouble is Trouble.NONE:
            result = result._replace(reply=result.reply._replace(was_cut_short=True, failure=""))
        if result.succeeded:
            result = result._replace(question=read_question(result.reply.text, prompt))
        self._call.finish(result.call_outcome, result.reply.failure)
        handed = place.hand_in(succeeded=result.succeeded)
        has_work = bool(handed.has_work)
        result = result._replace(
            left_work=has_work, may_be_outage=result.may_be_outage and not has_work, warning=handed.warning
        )
        if result.question or not result.succeeded:
            return result
        # One that was stopped, or failed at its last step, may have left nothing more to do.
        if handed.has_work is False and (place.own_work or not (has_work_left_over or self._was_held_up)):
            said = " ".join(result.words.split())[-200:].rstrip(".")
            result = result.failing(f"changed nothing, and said: {said}" if said else "changed nothing")
            self._call.finish(result.call_outcome, "changed nothing")
            return result
        try:
            run = CheckRun(complaint=handed.complaint) if handed.complaint else place.check()
        except Stopped:
            return result._replace(reply=result.reply._replace(was_cut_short=True))
        return result._replace(
            evidence=RecordWork(self._task.id, place.work, run.results), complaint=run.complaint
        )

    def review(self, place: Workplace) -> StepResult:
        """Calls the reviewer, unless work that the checks have not seen fails them."""
        project, task = self._project, self._task
        is_checked = place.before_review() and all(one.passed for one in task.checks)
        run = CheckRun(task.checks) if is_checked and task.checks else place.check()
        task = self._record(place.work, run.results)
        if run.complaint:
            return StepResult(AgentReply(), was_called=False, complaint=run.complaint)
        prompt = prompt_for(project, self._guard.snapshot, task, Role.REVIEWER)
        with place.lent():
            result = self._unless_stashed(place, self._called(place, prompt))
            if result.succeeded:
                result = result._replace(review=read_review(result.reply.text, prompt))
            if result.succeeded and not (result.review or self._has_judged()):
                result = result.failing("did not end its reply with a verdict")
            else:
                result = result._replace(words="")
            self._call.finish(result.call_outcome, result.reply.failure)
        return result

    @property
    def _was_held_up(self) -> bool:
        """Whether an earlier call has ended well, and only a question or a note has kept it from review."""
        workflow = self._project.workflow
        restarts = (
            entry.time
            for entry in self._project.history(self._task)
            if entry.verdict or entry.previous_status in (workflow.initial, workflow.review, workflow.done)
        )
        since = max(filter(None, restarts), default=LONG_AGO)
        return any(
            call.outcome in (CallOutcome.SUCCEEDED, CallOutcome.QUESTION)
            for call in self._task.calls
            if call.role == Role.CODER and call.started_at and call.started_at >= since
        )

    def _has_judged(self) -> bool:
        """Whether the task has moved during the call, as it does if the reviewer uses our commands."""
        now = self._project.load()
        return self._task.id in now.tasks and self._guard.was_moved(self._project, now)

    def _called(self, place: Workplace, prompt: str) -> StepResult:
        reply = self._call.run(prompt, place.folder, self._watcher.must_end)
        words = plain_text(reply.text).rpartition(plain_text(prompt).strip())[2].strip()
        # A call that has spent tokens or time is not repeated as freely as one that was turned away.
        has_worked = reply.usage.output_tokens or reply.failure.startswith("timed out")
        return StepResult(
            reply,
            words=words if len(words) <= _LONGEST_WORDS else f"…{words[-_LONGEST_WORDS:]}",
            may_be_outage=bool(reply.failure) and not has_worked,
        )

    def _unless_stashed(self, place: Workplace, result: StepResult) -> StepResult:
        branch = place.own_work.branch if place.own_work else ""
        if not (stash := self._guard.stashed_work(self._project.own_files(), branch)):
            return result
        failure = (
            f"left work in the git stash, as {stash.commit}" if result.succeeded else result.reply.failure
        )
        # Only a new stash shows that this call got to work.
        return result.failing(failure)._replace(
            stash=stash, may_be_outage=result.may_be_outage and not stash.note
        )

    def _record(self, work: TaskWork | None, checks: tuple[CheckResult, ...]) -> Task:
        """Saves the branch and the checks. Raises Stopped if the task has been taken from this runner."""
        task = self._task
        if (work, checks) != (task.work, task.checks):
            plan = self._project.apply(lambda _: [RecordWork(task.id, work, checks)], partly=True)
            if plan.refusals:
                raise Stopped(plan.refusals[0].error.message)
            self._task = plan.snapshot.tasks[task.id]
        return self._task
