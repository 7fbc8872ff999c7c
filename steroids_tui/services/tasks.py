"""Listing, adding, updating, judging and deleting tasks. Each is named as a person would name it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from steroids_tui.model.changes import (
    AddNote,
    AddSection,
    AddTask,
    Assign,
    Change,
    DeleteTask,
    EditTask,
    MoveTask,
    PlanningChange,
    ResetRejections,
    SetBlockedReason,
    SetDependencies,
    SetHold,
    SetPriority,
    SetStatus,
    TaskChange,
    new_id,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.fields import EDITABLE_FIELDS, TITLE, Hold, Priority
from steroids_tui.model.filters import TASK_FILTER, Scope, SortOrder, sort_tasks
from steroids_tui.model.lookup import find_task, section_id_named, section_or_none
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Revision, Task, Workflow, normal_status
from steroids_tui.model.text import matcher, quoted
from steroids_tui.project import Project
from steroids_tui.services.changes import Operation

ALL = "all"
_DISPUTED = "disputed"

# A change that lacks only its task's id and revision.
TaskStep = Callable[[str, Revision], TaskChange]
# The change for each field that `EditTask` does not set.
_FIELD_CHANGES: Mapping[str, Callable[[str, Revision, str], TaskChange]] = {
    "assignee": Assign,
    "blocked_reason": SetBlockedReason,
}


class TaskQuery(NamedTuple):
    # Statuses with commas between. None is the pending ones, or all if there is a filter.
    status: str | None = None
    section: str | None = None
    search: str | None = None
    filter: str | None = None
    sort: str | None = None

    def statuses(self, workflow: Workflow) -> list[str]:
        if self.status is None:
            return [workflow.initial if self.filter is None else ALL]
        return [normal_status(part) for part in self.status.split(",") if part.strip()] or [""]


class TaskResult(NamedTuple):
    plan: Plan
    # As it is afterwards, or as it was if it is deleted.
    task: Task


class Planning(NamedTuple):
    """What to change of a task's place in the plan. Tasks are named as a person would name them."""

    priority: Priority | None = None
    depends_on: Sequence[str] = ()
    no_depends_on: Sequence[str] = ()

    def dependencies(self, snapshot: Snapshot, present: Sequence[str] = ()) -> tuple[str, ...]:
        # An id that names no task can be dropped too.
        dropped = {name if name in present else find_task(snapshot, name).id for name in self.no_depends_on}
        added = [find_task(snapshot, name).id for name in self.depends_on]
        if both := dropped.intersection(added):
            raise BadArguments(
                f"{snapshot.schedule.name(min(both))} is both added and removed as a dependency."
            )
        return tuple(dict.fromkeys(key for key in (*present, *added) if key not in dropped))

    def changes(self, snapshot: Snapshot, task: Task) -> list[Change]:
        changes: list[Change] = [SetPriority(task.id, task.priority, self.priority)] if self.priority else []
        if self.depends_on or self.no_depends_on:
            changes.append(
                SetDependencies(task.id, task.depends_on, self.dependencies(snapshot, task.depends_on))
            )
        return changes


_NO_PLANNING = Planning()


def list_tasks(project: Project, snapshot: Snapshot, query: TaskQuery) -> list[Task]:
    tasks: Iterable[Task] = snapshot.tasks.values()
    if query.section is not None:
        tasks = snapshot.tasks_in(section_id_named(snapshot, query.section))
    statuses = query.statuses(project.workflow)
    _require_known(statuses, project.workflow, snapshot)
    if ALL not in statuses:
        tasks = [task for task in tasks if task.status in statuses or task.shown_status in statuses]
    if query.search:
        holds = matcher(query.search)
        tasks = [task for task in tasks if holds(task.title) or holds(task.description)]
    tasks = TASK_FILTER.select(query.filter or "", tasks, Scope(snapshot, project.clock()))
    return list(sort_tasks(tasks, SortOrder(query.sort or SortOrder.ORDER), snapshot.schedule))


def new_task(
    values: Mapping[str, str], section_id: str | None, task_id: str, after_id: str | None = None
) -> AddTask:
    """The change that adds a task with these editable fields. Other members of `values` are passed over."""
    others = {one.name: values.get(one.name, "") for one in EDITABLE_FIELDS if one is not TITLE}
    return AddTask(values[TITLE.name], section_id, others, after_id, task_id, is_typed=True)


def add_task(
    operation: Operation,
    values: Mapping[str, str],
    *,
    section: str | None = None,
    after: str | None = None,
    planning: Planning = _NO_PLANNING,
) -> TaskResult:
    """Adds a task, and its section if that is missing. With no section, it joins that of `after`."""

    def choose(snapshot: Snapshot) -> list[Change]:
        changes: list[Change] = []
        anchor = None if after is None else find_task(snapshot, after)
        if section is None:
            section_id = anchor.section_id if anchor and snapshot.section_of(anchor) else None
        else:
            section_id, changes = _destination(snapshot, section, by_part=False)
        addition = new_task(values, section_id, new_id(), anchor.id if anchor else None)
        priority, depends_on = planning.priority or Priority.NORMAL, planning.dependencies(snapshot)
        return [*changes, replace(addition, priority=priority, depends_on=depends_on)]

    return _result(operation.apply(choose))


def update_task(
    operation: Operation,
    name: str,
    values: Mapping[str, str],
    *,
    status: str | None = None,
    section: str | None = None,
    notes: str = "",
    reset_rejections: bool = False,
    planning: Planning = _NO_PLANNING,
) -> TaskResult:
    """Sets the fields that `values` names, the status and the section, in one write.

    A section that the name does not find is added.
    """
    steps: list[TaskStep] = []
    if edited := {key: text for key, text in values.items() if key not in _FIELD_CHANGES}:
        steps.append(partial(EditTask, values=edited))
    steps += [_setting(key, values[key]) for key in _FIELD_CHANGES if key in values]
    if reset_rejections:
        steps.append(partial(ResetRejections, notes=notes))
    if status is not None:
        steps.append(partial(SetStatus, status=status, notes=notes))
    elif notes.strip() and not reset_rejections:
        steps.append(lambda task_id, seen: SetStatus(task_id, seen, seen.status, notes))
    if not steps and section is None and not any(planning):
        raise BadArguments(
            "There is nothing to update.",
            "Give --status, --title or another flag that `steroids-tui tasks update --help` lists.",
        )

    def choose(snapshot: Snapshot) -> list[Change]:
        task = find_task(snapshot, name)
        changes: list[Change] = []
        move: list[TaskStep] = []
        # Last, so that a lock on the section it goes to does not stand in the way of the other edits.
        if section is not None:
            section_id, changes = _destination(snapshot, section, by_part=True)
            move.append(partial(MoveTask, section_id=section_id))
        changes += planning.changes(snapshot, task)
        for step in (*steps, *move):
            so_far = operation.preview(snapshot, changes).snapshot
            changes.append(step(task.id, so_far.tasks[task.id].revision))
        return changes

    return _result(operation.apply(choose))


def change_task(
    operation: Operation, name: str, step: TaskStep, *, is_destructive: bool = False
) -> TaskResult:
    """Makes one change, such as an approval, to the task as it now is."""
    return _result(operation.apply(partial(_one_change, name, step), is_destructive=is_destructive))


def set_hold(operation: Operation, name: str, hold: Hold | None) -> TaskResult:
    """Puts a task on hold, or with None takes it off. With no reason, a held task keeps the one it has."""

    def choose(snapshot: Snapshot) -> list[Change]:
        return [hold_change(find_task(snapshot, name), hold)]

    return _result(operation.apply(choose))


def hold_change(task: Task, hold: Hold | None) -> SetHold:
    return SetHold(task.id, task.hold, (task.hold or hold) if hold and not hold.reason.strip() else hold)


def add_note(operation: Operation, name: str, text: str) -> TaskResult:
    return _result(operation.apply(lambda snapshot: [AddNote(find_task(snapshot, name).id, text)]))


def delete_task(operation: Operation, name: str) -> TaskResult:
    plan = operation.apply(partial(_one_change, name, DeleteTask), is_destructive=True)
    return TaskResult(plan, next(before for before, after in plan.task_changes() if before and not after))


def _setting(name: str, text: str) -> TaskStep:
    return lambda task_id, revision: _FIELD_CHANGES[name](task_id, revision, text)


def _one_change(name: str, step: TaskStep, snapshot: Snapshot) -> list[Change]:
    task = find_task(snapshot, name)
    return [step(task.id, task.revision)]


def _result(plan: Plan) -> TaskResult:
    change = plan.steps[-1].change
    assert isinstance(change, TaskChange | PlanningChange | AddTask | AddNote) and change.task_id is not None
    return TaskResult(plan, plan.snapshot.tasks[change.task_id])


def _destination(snapshot: Snapshot, name: str, *, by_part: bool) -> tuple[str | None, list[Change]]:
    """The id of the section to put a task in, with the change that adds it if it is missing."""
    if not name.strip():
        return None, []
    if section := section_or_none(snapshot, name, by_part=by_part):
        return section.id, []
    addition = AddSection(name)
    return addition.section_id, [addition]


def _require_known(statuses: Iterable[str], workflow: Workflow, snapshot: Snapshot) -> None:
    """Refuses a misspelt status, which would otherwise look like an empty queue."""
    known = dict.fromkeys(
        [*workflow.stages, *(task.status for task in snapshot.tasks.values()), _DISPUTED, ALL]
    )
    for status in statuses:
        if status not in known:
            raise BadArguments(f"{quoted(status)} is not a status.", f"Choose from {', '.join(known)}.")
