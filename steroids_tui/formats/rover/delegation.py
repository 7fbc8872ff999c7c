"""Carrying out a plan, one `rover` command at a time."""

from collections.abc import Callable
from dataclasses import replace

from steroids_tui.formats.rover.access import find_access
from steroids_tui.formats.rover.calls import call_rover
from steroids_tui.formats.rover.rules import REFRESH, Call, call_of, why_not
from steroids_tui.formats.rover.views import record_of
from steroids_tui.model.changes import Approve, RestartTask, StopTask
from steroids_tui.model.errors import Conflict, NotFound, SteroidsError, WriteFailed
from steroids_tui.model.plans import Plan, Refusal, Step
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.system.confinement import Boundary


def carry_out(plan: Plan, boundary: Boundary, load: Callable[[], Snapshot]) -> Plan:
    """The first failure ends the batch, since a failed merge can leave the checkout half merged.

    It is raised if nothing has been done. Otherwise the result has as steps just what was done.
    """
    snapshot, notices = plan.snapshot, list(plan.notices)
    for index, step in enumerate(plan.steps):
        call = call_of(step)
        try:
            _make(step, call, boundary, load)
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
                steps=plan.steps[:index],
                refusals=(Refusal(step.change, failure), *untried, *plan.refusals),
                snapshot=load(),
                notices=(
                    *notices,
                    f"Done only for {'task' if index == 1 else 'tasks'} {done}. {failure.message}",
                ),
            )
        snapshot = load()
        notices += filter(None, [_surprise(step, call.task, snapshot.tasks.get(call.task.id))])
    return replace(plan, snapshot=snapshot, notices=tuple(notices))


def _make(step: Step, call: Call, boundary: Boundary, load: Callable[[], Snapshot]) -> None:
    def run(arguments: tuple[str, ...]) -> None:
        # Afresh each time: a merge can bring in new hooks, and the agents go on working.
        access = find_access(boundary)
        if refusal := why_not(type(step.change), call.task.id, access):
            raise refusal
        _unmoved(call.task, load())
        call_rover(access, boundary.root, arguments)

    if call.refreshes_first:
        record = record_of(_unmoved(call.task, load()))
        if record.stored_status != record.status:
            run(REFRESH)
    run(call.arguments)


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


def _surprise(step: Step, before: Task, after: Task | None) -> str:
    """Rover also reports success for a merge of nothing, and for a restart whose container did not start."""
    if after is None or isinstance(step.change, StopTask):
        return ""
    if isinstance(step.change, RestartTask) and after.status == "new":
        hint = " Its container may not have started."
    elif after.revision == before.revision:
        hint = " There may have been nothing to merge." if isinstance(step.change, Approve) else ""
    else:
        return ""
    return f"Rover reported success, but {quoted(after.title)} is {clean_line(after.status)}.{hint}"
