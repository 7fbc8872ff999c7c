"""What each change to a task's priority, dependencies, hold or origin does, and when it is refused."""

from collections.abc import Callable, Iterable, Sequence

from steroids_tui.model.changes import PlanningChange, SetDependencies, SetHold, SetOrigin, SetPriority
from steroids_tui.model.dependencies import cycle_through, path_text
from steroids_tui.model.errors import Conflict, NotFound, WrongState
from steroids_tui.model.fields import DEPENDS_ON, HOLD, ORIGIN, PRIORITY, Hold, TaskField
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import listed, quoted


def set_priority(builder: PlanBuilder, change: SetPriority) -> Outcome:
    task = _as_seen(builder, change, PRIORITY, change.seen, change.priority)
    if task.priority is change.priority:
        return Outcome(f"{quoted(task.title)} already has {task.priority} priority")
    builder.put_task(task._replace(priority=change.priority))
    undo = SetPriority(task.id, change.priority, task.priority)
    return Outcome(f"Gave {quoted(task.title)} {change.priority} priority", undo)


def set_hold(builder: PlanBuilder, change: SetHold) -> Outcome:
    builder.refuse_coder("put a task on hold, or take it off")
    hold = change.hold and Hold(change.hold.reason.strip())
    task = _as_seen(builder, change, HOLD, change.seen, hold)
    name = quoted(task.title)
    if task.hold in (hold, change.hold):
        return Outcome(f"{name} is already on hold" if hold else f"{name} is not on hold")
    if hold and task.stage is Stage.DONE:
        builder.warnings.append(f"{name} is completed, so the hold matters only if it is reopened.")
    elif hold and task.lock and task.lock.is_live(builder.context.now):
        builder.warnings.append(f"A runner is on {name}, and leaves it when the present step ends.")
    builder.put_task(task._replace(hold=hold))
    return Outcome(
        f"Put {name} on hold" if hold else f"Took {name} off hold", SetHold(task.id, hold, task.hold)
    )


def set_origin(builder: PlanBuilder, change: SetOrigin) -> Outcome:
    task = _as_seen(builder, change, ORIGIN, change.seen, change.origin)
    if task.origin == change.origin:
        return Outcome(f"{quoted(task.title)} is unchanged")
    builder.put_task(task._replace(origin=change.origin))
    undo = SetOrigin(task.id, change.origin, task.origin)
    return Outcome(f"Recorded where {quoted(task.title)} comes from", undo)


def set_dependencies(builder: PlanBuilder, change: SetDependencies) -> Outcome:
    wanted = tuple(dict.fromkeys(change.depends_on))
    task = _as_seen(builder, change, DEPENDS_ON, change.seen, wanted)
    had, kept, name = set(task.depends_on), set(wanted), quoted(task.title)
    if had == kept:
        return Outcome(f"The dependencies of {name} are unchanged")
    added = [key for key in wanted if key not in had]
    dropped = [key for key in task.depends_on if key not in kept]
    if dropped:
        builder.refuse_coder("remove a dependency")
    if not change.verbatim:
        check_dependencies(builder, task, added)
    builder.put_task(task._replace(depends_on=wanted))
    undo = SetDependencies(task.id, wanted, task.depends_on, verbatim=True)
    return Outcome(dependency_summary(name, added, dropped, lambda key: _name(builder, key)), undo)


def check_dependencies(builder: PlanBuilder, task: Task, added: Sequence[str]) -> None:
    """Refuses dependencies that name no task, or that would close a cycle. The task itself may be new."""
    for key in added:
        if key not in builder.tasks and key not in builder.arriving:
            raise NotFound(f"{quoted(task.title)} cannot depend on {quoted(key)}: no task has that id.")
    if cycle := _cycle(builder, task.id, added):
        raise cycle_error(cycle, lambda key: quoted(task.title) if key == task.id else _name(builder, key))


def cycle_error(cycle: Sequence[str], name_of: Callable[[str], str]) -> WrongState:
    return WrongState(
        f"That would make a cycle, in which each waits for the next: {path_text(cycle, name_of)}."
    )


def dependency_summary(
    subject: str, added: Sequence[str], dropped: Sequence[str], name_of: Callable[[str], str]
) -> str:
    parts = [
        f"{words} {listed(list(map(name_of, keys)))}"
        for words, keys in (("now depends on", added), ("no longer depends on", dropped))
        if keys
    ]
    return f"{subject} {', and '.join(parts)}"


def release_dependents(builder: PlanBuilder, task: Task) -> tuple[tuple[str, int], ...]:
    """Takes a deleted task out of the others' dependencies. Returns each of them with the place it had."""
    dependents = [other for other in builder.dependents(task.id) if not other.defect]
    for other in dependents:
        builder.put_task(other._replace(depends_on=tuple(key for key in other.depends_on if key != task.id)))
    return tuple((other.id, other.depends_on.index(task.id)) for other in dependents)


def rejoin_dependents(builder: PlanBuilder, task: Task, dependents: Iterable[tuple[str, int]]) -> None:
    """Undoes `release_dependents`."""
    for key, place in dependents:
        other = builder.tasks.get(key)
        if other and not other.defect and task.id not in other.depends_on:
            depends_on = (*other.depends_on[:place], task.id, *other.depends_on[place:])
            builder.put_task(other._replace(depends_on=depends_on))


def _cycle(builder: PlanBuilder, task_id: str, added: Sequence[str]) -> list[str]:
    return cycle_through(
        task_id,
        added,
        lambda key: builder.tasks[key].depends_on if key in builder.tasks else (),
        lambda key: [other.id for other in builder.dependents(key)],
    )


def _name(builder: PlanBuilder, task_id: str) -> str:
    return quoted(builder.tasks[task_id].title if task_id in builder.tasks else task_id)


def _as_seen(
    builder: PlanBuilder, change: PlanningChange, field: TaskField, seen: object, wanted: object
) -> Task:
    task = builder.task(change.task_id)
    if getattr(task, field.name) not in (seen, wanted):
        raise Conflict(
            f"“{field.label}” of {quoted(task.title)} has been changed meanwhile.",
            "Look at it again before you decide.",
        )
    return task
