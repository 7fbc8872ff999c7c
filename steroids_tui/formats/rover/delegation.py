"""Carrying out a plan by running `rover` commands, one at a time, and checking what each has done."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from steroids_tui.formats.rover.access import find_access
from steroids_tui.formats.rover.calling import call_rover
from steroids_tui.formats.rover.checkouts import Checkouts
from steroids_tui.formats.rover.corrections import note_failed_merge
from steroids_tui.formats.rover.details import why_waiting
from steroids_tui.formats.rover.json_files import Fields, text_of
from steroids_tui.formats.rover.records import UNSTARTED
from steroids_tui.formats.rover.rules import REFRESH, call_of, why_not
from steroids_tui.formats.rover.views import record_of
from steroids_tui.model.changes import (
    AddTask,
    Approve,
    DeleteTask,
    PushTask,
    RebaseTask,
    RestartTask,
    StopTask,
)
from steroids_tui.model.errors import Conflict, NotFound, SteroidsError, WriteFailed
from steroids_tui.model.plans import Plan, Refusal, Step, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.system.confinement import Boundary


def carry_out(plan: Plan, boundary: Boundary, load: Callable[[], Snapshot]) -> Plan:
    """Has `rover` make each change of the plan.

    The first failure ends the batch, since a failed merge can leave the checkout half merged.
    It is raised if nothing has been done. Otherwise the result has as steps just what was done.
    """
    notices = list(plan.notices)
    made: list[Step] = []
    for index, step in enumerate(plan.steps):
        call = call_of(step)
        try:
            done_step, notice = _Delegation(step, boundary, load).make()
        except SteroidsError as error:
            left = plan.steps[index + 1 :]
            rest = f" Not tried: {counted(len(left), 'more task')}." if left else ""
            if not index and not left:
                raise
            failure = WriteFailed(f"Task {call.task.id}: {error.message}{rest}", error.suggestion)
            if not index:
                raise failure from error
            untried = (
                Refusal(one.change, WriteFailed(f"Task {call_of(one).task.id} was not tried."))
                for one in left
            )
            done = ", ".join(call_of(one).task.id for one in plan.steps[:index])
            return replace(
                plan,
                steps=tuple(made),
                refusals=(Refusal(step.change, failure), *untried, *plan.refusals),
                snapshot=load(),
                notices=(
                    *notices,
                    f"Done only for {'task' if index == 1 else 'tasks'} {done}. {failure.message}",
                ),
            )
        made.append(done_step)
        notices += filter(None, [notice])
    snapshot = load() if made else plan.snapshot
    return replace(plan, steps=tuple(made), snapshot=snapshot, notices=tuple(notices))


class _Delegation:
    """One step: the checks before it, its commands, and the checks after."""

    def __init__(self, step: Step, boundary: Boundary, load: Callable[[], Snapshot]) -> None:
        self._step, self._call = step, call_of(step)
        self._boundary, self._load = boundary, load

    def make(self) -> tuple[Step, str]:
        """The step as it turned out, and a notice if that is not as planned. Raises SteroidsError."""
        change, call = self._step.change, self._call
        if isinstance(change, AddTask):
            return self._add(change)
        record = record_of(_unmoved(call.task, self._load()))
        checkouts = Checkouts(self._boundary.root, record)
        if isinstance(change, Approve | PushTask | RebaseTask):
            checkouts.require_settled(and_main=not isinstance(change, PushTask))
            checkouts.require_one_branch()
        elif isinstance(change, DeleteTask):
            checkouts.require_own_worktree()
        if call.refreshes_first and record.stored_status != record.status:
            self._run(REFRESH)
        if isinstance(change, Approve):
            return self._step, self._merge(checkouts)
        try:
            reply = self._run(call.arguments)
        except WriteFailed as error:
            if (after := self._task()) and after.status == UNSTARTED != call.task.status:
                raise WriteFailed(error.message, why_waiting(record_of(after))) from error
            raise
        if isinstance(change, RebaseTask):
            checkouts.require_rebased()
        return self._step, self._surprise(reply)

    def _task(self) -> Task | None:
        return self._load().tasks.get(self._call.task.id)

    def _run(self, arguments: tuple[str, ...]) -> Fields:
        # Afresh each time: a merge can bring in new hooks, and the agents go on working.
        access, change = find_access(self._boundary), self._step.change
        if refusal := why_not(type(change), self._call.task.id, access):
            raise refusal
        if not isinstance(change, AddTask):
            _unmoved(self._call.task, self._load())
        return call_rover(access, self._boundary.root, arguments)

    def _add(self, change: AddTask) -> tuple[Step, str]:
        reply = self._run(self._call.arguments)
        task = self._load().tasks.get(text_of(reply.get("taskId")))
        if task is None:
            raise WriteFailed(
                "Rover reported a new task, but it is not in this project.", "Look at `rover list`."
            )
        step = self._step._replace(change=replace(change, task_id=task.id), edits=(TaskEdit(None, task),))
        advice = "See that Docker or Podman is running, and restart it."
        notice = f"Rover added task {task.id}, but started no container. {advice}"
        return step, notice if task.status == "new" else ""

    def _merge(self, checkouts: Checkouts) -> str:
        try:
            try:
                reply = self._run(self._call.arguments)
            except WriteFailed as error:
                checkouts.require_merge_ended(error.message)
                raise
            checkouts.require_merge_ended("")
            if (after := self._task()) and record_of(after).stored_status == "merged":
                checkouts.require_merged()
        except WriteFailed:
            if (after := self._task()) and after.status == "merged":
                with suppress(SteroidsError):  # The failure itself matters more.
                    note_failed_merge(self._boundary.root, record_of(after))
            raise
        return self._surprise(reply)

    def _surprise(self, reply: Fields) -> str:
        """Rover also reports success for a merge or a push of nothing, and for a container that is not up."""
        change, after = self._step.change, self._task()
        if after is None or isinstance(change, StopTask | RebaseTask):
            return ""
        if isinstance(change, DeleteTask):
            raise WriteFailed(f"Rover reported success, but {quoted(after.title)} is still there.")
        if isinstance(change, PushTask):
            return "" if reply.get("pushed") else "Rover found nothing to push."
        if isinstance(change, RestartTask) and record_of(after).stored_status == "new":
            hint = " Its container may not have started."
        elif after.revision == self._call.task.revision:
            hint = " There may have been nothing to merge." if isinstance(change, Approve) else ""
        else:
            return self._parted_branches(after) if isinstance(change, RestartTask) else ""
        return f"Rover reported success, but {quoted(after.title)} is {clean_line(after.status)}.{hint}"

    def _parted_branches(self, task: Task) -> str:
        try:
            Checkouts(self._boundary.root, record_of(task)).require_one_branch()
        except SteroidsError as error:
            return error.explanation
        return ""


def _unmoved(seen: Task, snapshot: Snapshot) -> Task:
    task = snapshot.tasks.get(seen.id)
    if task is None:
        raise NotFound(f"{quoted(seen.title)} has been deleted meanwhile.")
    if task.revision != seen.revision:
        raise Conflict(f"{quoted(seen.title)} has changed meanwhile.", "Look at it again before you decide.")
    # What is shown of it is then only the last good value.
    if problem := next(
        (
            one
            for one in snapshot.problems
            if one.path.is_relative_to(record_of(task).folder) and one.path.name == "description.json"
        ),
        None,
    ):
        raise Conflict(f"{quoted(seen.title)} cannot be read just now. {problem.message}")
    return task
