"""An agent that a person has started itself: claiming its tasks, and keeping runners off them."""

from collections.abc import Mapping

from steroids_tui.model.changes import Change, HoldLock, ReleaseLock, SetStatus, new_id
from steroids_tui.model.errors import Locked, NotPermitted, WrongState
from steroids_tui.model.lookup import find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, Role, locked_by, refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import listed, quoted
from steroids_tui.model.undone import RESOLUTION, standing
from steroids_tui.project import Project
from steroids_tui.services import tasks
from steroids_tui.services.backlog import NextTask, is_free, next_task, open_tasks, run_options, what_blocks
from steroids_tui.services.changes import Operation
from steroids_tui.services.locks import ended_runners, holds, release_locks

_CLAIMED = "Claimed."


class OutsideCoder:
    """A model with a coder's limits, whose claims are locks like a runner's. For one thread at a time."""

    def __init__(self, project: Project, *, dry_run: bool = False) -> None:
        self.project = project
        self._id, self._dry_run = f"mcp-{new_id()}", dry_run
        self._has_claims = False

    def operation(self, model: str) -> Operation:
        """How it makes changes. One that a runner has started works under that runner's lock."""
        own = self.project.assignment or Assignment(self._id, Role.CODER, model)
        return Operation(
            self.project.acting_for(own._replace(role=Role.CODER)), self._dry_run, confirm=_refuse
        )

    def next(self, snapshot: Snapshot, section: str | None = None) -> NextTask:
        """The first task in the runners' order that needs a coder, and that nobody else has."""
        project = self.project
        if not project.uses_our_runner:
            return next_task(project, snapshot)  # It says who picks the task there.
        options, now, ended = (
            run_options(project, snapshot, section),
            project.clock(),
            ended_runners(project),
        )
        begun: list[str] = []
        for task in open_tasks(project, snapshot, options):
            if not _why_no_claim(task) and is_free(snapshot, task, now, ended):
                if not self._was_begun(task):
                    return NextTask(task)
                begun.append(quoted(task.title))
        left = f"Somebody has begun {listed(begun)}; name such a task to take it over." if begun else ""
        reasons = ["No task is free for a coder.", left, what_blocks(project, snapshot, options)]
        return NextTask(None, " ".join(filter(None, reasons)))

    def claim(self, model: str, name: str | None = None, section: str | None = None) -> tuple[Plan, NextTask]:
        """Picks a task, locks it and starts it in one write, so no two agents ever get the same one."""
        project, chosen = self.project, NextTask(None)
        if project.assignment:
            raise NotPermitted("Your runner has given you a task, so you cannot claim another.")

        def choose(snapshot: Snapshot) -> list[Change]:
            nonlocal chosen
            by_name = name is not None and project.uses_our_runner
            chosen = NextTask(self._named(snapshot, name or "")) if by_name else self.next(snapshot, section)
            if (task := chosen.task) is None:
                return []
            leftover = [ReleaseLock(task.id, task.lock.runner_id)] if task.lock else []
            return [
                *leftover,
                HoldLock(task.id, self._id, project.lock_term),
                SetStatus(task.id, task.revision, project.workflow.working, _CLAIMED),
            ]

        self._has_claims = True
        plan = self.operation(model).apply(choose)
        return plan, chosen._replace(task=chosen.task and plan.snapshot.tasks[chosen.task.id])

    def update(
        self,
        model: str,
        name: str,
        values: Mapping[str, str],
        status: str | None,
        notes: str,
        planning: tasks.Planning,
    ) -> tasks.TaskResult:
        """`tasks.update_task`, except that it finishes no task, and starts none without a claim."""
        operation, workflow = self.operation(model), self.project.workflow
        wanted = workflow.status_of(status or "")
        if workflow.stage_of(wanted) is Stage.DONE:
            refuse_coder(operation.project.assignment, "complete a task", f"Set it to {workflow.review}.")
        is_start = wanted == workflow.working and self.project.uses_our_runner and not self.project.assignment
        if is_start and not holds(self._id, task := find_task(self.project.load(), name)):
            raise WrongState(f"You have not claimed {quoted(task.title)}.", "Claim it to start it.")
        return tasks.update_task(operation, name, values, status=status, notes=notes, planning=planning)

    @property
    def renewal_seconds(self) -> float:
        return self.project.lock_term.total_seconds() / 3

    def tend_claims(self, model: str, *, renew: bool) -> tuple[str, ...]:
        """Lets go of the tasks that are no longer under way, and may renew the rest. Returns warnings."""

        def choose(snapshot: Snapshot) -> list[Change]:
            return [
                HoldLock(task.id, self._id, self.project.lock_term)
                if task.stage is Stage.DOING
                else ReleaseLock(task.id, self._id)
                for task in locked_by(snapshot).get(self._id, ())
                if isinstance(task, Task) and (renew or task.stage is not Stage.DOING)
            ]

        if not (self._has_claims and choose(self.project.load())):
            return ()
        return self.operation(model).project.apply(choose, partly=True).all_warnings

    def end(self) -> None:
        """Releases its claims. Their tasks stay in progress, for a runner or for a claim by name."""
        if self._has_claims and self._id in locked_by(self.project.load()):
            release_locks(self.project, lambda lock: lock.runner_id == self._id)

    def _named(self, snapshot: Snapshot, name: str) -> Task:
        project, task = self.project, find_task(snapshot, name)
        if snapshot.disputes_error:
            raise snapshot.disputes_error
        if cause := _why_no_claim(task) or snapshot.schedule.why_not_ready(task):
            raise WrongState(f"{quoted(task.title)} cannot be claimed. {cause}")
        lock = snapshot.live_lock(task, project.clock())
        if lock and not is_free(snapshot, task, project.clock(), {self._id, *ended_runners(project)}):
            raise Locked(f"{quoted(task.title)} is held by {lock.holder}.", "Claim another task.")
        return task

    def _was_begun(self, task: Task) -> bool:
        """Whether somebody may be at work on it with no lock. Work that was sent back is anybody's."""
        workflow = self.project.workflow
        for entry in reversed(standing(self.project.history(task))) if task.stage is Stage.DOING else ():
            if entry.notes == _CLAIMED or entry.previous_status == workflow.initial:
                return True
            if entry.status != entry.previous_status or entry.notes.startswith(RESOLUTION):
                break
        return False


def _why_no_claim(task: Task) -> str:
    if task.stage not in (Stage.TODO, Stage.DOING):
        return f"It is {task.status_in_words}."
    if task.has_clash:
        return "A git merge has left two versions of it, and a person must choose."
    # A review would judge and merge that branch, and not what this agent writes.
    return "Its work is on a runner's branch." if task.has_unmerged_work else ""


def _refuse(question: str) -> None:
    raise NotPermitted(f"This change needs a person's yes. {question}")
