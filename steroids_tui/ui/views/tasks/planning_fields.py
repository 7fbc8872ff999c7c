"""A task's priority, dependencies and hold as fields of its form, and the changes that come of them."""

import json
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from steroids_tui.model.changes import AddTask, Change, SetDependencies, SetHold, SetPriority
from steroids_tui.model.fields import DEPENDS_ON, HOLD, PRIORITY, Hold, Priority
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import matcher
from steroids_tui.ui.dialogs.fields import Field, Picks, Values
from steroids_tui.ui.dialogs.picker import Option, SearchingPicker
from steroids_tui.ui.state.session import ProjectSession

# Stands in the form for a hold that has no reason, since an empty field is no hold.
_NO_REASON = "No reason given"
# The search stops here, which keeps a key quick in a large project.
_MOST_OPTIONS = 200


def planning_fields(session: ProjectSession, task: Task | None) -> list[Field]:
    """Those that the project's format takes. With no task, they are for a new one."""
    task = task or Task("", "", "", Stage.TODO)
    own = [task.id]
    picks = Picks(
        lambda key: title_of(session.snapshot, key),
        lambda listed: dependency_picker(DEPENDS_ON.label, session.snapshot, listed, own),
    )
    reason = (task.hold.reason or _NO_REASON) if task.hold else ""
    fields = {
        SetPriority: Field(
            PRIORITY.name, PRIORITY.label, task.priority, options={one: one.capitalize() for one in Priority}
        ),
        SetDependencies: Field(
            DEPENDS_ON.name, DEPENDS_ON.label, json.dumps(task.depends_on), "Type to find a task", picks=picks
        ),
        SetHold: Field(HOLD.name, HOLD.label, reason, "Give a reason, and runners pass over it"),
    }
    return [field for kind, field in fields.items() if session.project.can(kind)]


def with_planning(addition: AddTask, values: Values) -> AddTask:
    return replace(
        addition,
        priority=Priority(values.get(PRIORITY.name, Priority.NORMAL)),
        depends_on=_keys(values),
        hold=_hold(values),
    )


def planning_changes(task: Task, changed: Values) -> list[Change]:
    changes: list[Change] = []
    if PRIORITY.name in changed:
        changes.append(SetPriority(task.id, task.priority, Priority(changed[PRIORITY.name])))
    if DEPENDS_ON.name in changed:
        changes.append(SetDependencies(task.id, task.depends_on, _keys(changed)))
    if HOLD.name in changed:
        changes.append(SetHold(task.id, task.hold, _hold(changed)))
    return changes


def dependency_picker(
    heading: str, snapshot: Snapshot, listed: Collection[str], barred: Container[str]
) -> SearchingPicker[str]:
    """Offers the listed tasks to be removed, and then the others to be added, the open ones first."""

    def search(text: str) -> Sequence[Option[str]]:
        words, done, taken = [matcher(word) for word in text.split()], Stage.DONE, set(listed)
        present = [key for key in listed if all(holds(title_of(snapshot, key)) for holds in words)]
        found: Iterable[Task] = chain(
            (task for task in snapshot.tasks.values() if task.stage is not done),
            (task for task in snapshot.tasks.values() if task.stage is done),
        )
        for holds in words:
            found = _with_title(holds, found)
        others = (task for task in found if task.id not in taken and task.id not in barred)
        return [
            *(Option(key, title_of(snapshot, key), "remove", "accent") for key in present),
            *(
                Option(task.id, task.title, role="muted" if task.stage is done else "")
                for task in islice(others, _MOST_OPTIONS)
            ),
        ]

    return SearchingPicker(heading, search)


def title_of(snapshot: Snapshot, task_id: str) -> str:
    return snapshot.tasks[task_id].title if task_id in snapshot.tasks else f"{task_id} (no such task)"


def _with_title(holds: Callable[[str], bool], tasks: Iterable[Task]) -> Iterable[Task]:
    return (task for task in tasks if holds(task.title))


def _keys(values: Values) -> tuple[str, ...]:
    return tuple(json.loads(values.get(DEPENDS_ON.name, "[]")))


def _hold(values: Values) -> Hold | None:
    return Hold(reason) if (reason := values.get(HOLD.name, "").strip()) else None
