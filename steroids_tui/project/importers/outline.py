"""The common form of every plan, and what is done to it whichever tool it comes from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from steroids_tui.model.dependencies import path_text
from steroids_tui.model.fields import Origin, Priority
from steroids_tui.model.tasks import Stage


class Parent(NamedTuple):
    """A phase, an epic or a parent task: what grouping makes one task of."""

    id: str
    title: str
    description: str = ""
    # The section of that one task.
    section: str = ""


class PlannedTask(NamedTuple):
    id: str
    title: str
    # The file and line, for a message.
    place: str
    description: str = ""
    section: str = ""
    stage: Stage = Stage.TODO
    # Why it must wait, if it must.
    hold: str = ""
    # These two are None where the plan has no say in them, so that what a person has set here stays.
    priority: Priority | None = None
    depends_on: tuple[str, ...] | None = None
    # The tasks that it follows by the plan's layout, though it does not name them.
    follows: tuple[str, ...] = ()
    spec: str = ""
    parent: Parent | None = None
    is_optional: bool = False
    # The ids that the same work has if the plan is imported the other way, grouped or not.
    other_ids: tuple[str, ...] = ()
    # The plan's file, or its folder.
    file: str = ""

    @property
    def origin(self) -> Origin:
        return Origin(self.file, self.id)

    @property
    def dependencies(self) -> list[Origin]:
        return [Origin(self.file, key) for key in self.depends_on or ()]


class Outline(NamedTuple):
    """A plan as it was read. Its ids are unique in each file, and its dependencies have no cycle."""

    kind: str
    # As it is shown: from the project's root, if it is in the project.
    name: str
    tasks: Sequence[PlannedTask]
    warnings: Sequence[str] = ()
    # The tasks that were read only to make sense of the one that was named.
    left_out: Collection[Origin] = ()

    def titles_for_ids(self) -> dict[str, str]:
        """What to show in place of the ids that only spell their titles again, as a heading's anchor does."""
        return {one.id: one.title for one in self.tasks if self.kind == "headings" or one.id == one.title}


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())


def labelled(label: str, text: str) -> str:
    return f"**{label}**\n\n{text.strip()}" if text.strip() else ""


def bullet(text: str, details: str = "") -> str:
    lines = paragraphs(text, details).split("\n")
    return "- " + "\n".join(f"  {line}" if line else "" for line in lines).lstrip()


def step(title: str, details: str, stage: Stage, remarks: Iterable[str] = ()) -> str:
    """A line with a box, for a part of a task that is no task here."""
    aside = "; ".join(filter(None, remarks))
    return bullet(f"[{'x' if stage is Stage.DONE else ' '}] {title}{aside and f' ({aside})'}", details)


def scoped(scope: str, name: str) -> str:
    return " · ".join(filter(None, (scope, name)))


def finished(
    tasks: Iterable[PlannedTask], file: str, warnings: list[str], *, group: bool
) -> list[PlannedTask]:
    """What a reader found in one file, made fit to import. Each repair adds a warning."""
    known = _with_known_dependencies(_with_unique_ids(tasks, warnings), warnings)
    shaped = _grouped(known) if group else map(_ungrouped, known)
    return _without_cycles({task.id: _completed(task, file) for task in shaped}, warnings)


def _with_unique_ids(tasks: Iterable[PlannedTask], warnings: list[str]) -> list[PlannedTask]:
    unique: dict[str, PlannedTask] = {}
    uses: Counter[str] = Counter()
    for task in tasks:
        key = task.id
        while key in unique:
            uses[task.id] += 1
            key = f"{task.id} ({uses[task.id] + 1})"
        # A task with no id goes by its title, and may well have a namesake.
        if key != task.id and task.id != task.title:
            warnings.append(
                f"{task.place}: the id {task.id} is repeated. This one is imported as {key}, "
                "and dependencies lead to the first."
            )
        unique[key] = task._replace(id=key)
    return list(unique.values())


def _with_known_dependencies(tasks: list[PlannedTask], warnings: list[str]) -> list[PlannedTask]:
    ids = {task.id for task in tasks}
    for index, task in enumerate(tasks):
        if missing := [key for key in dict.fromkeys(task.depends_on or ()) if key not in ids]:
            warnings += [
                f"{task.place}: {task.id} depends on {key}, which the plan lacks. That link is left out."
                for key in missing
            ]
            tasks[index] = task._replace(depends_on=tuple(key for key in task.depends_on or () if key in ids))
    return tasks


def _group_id(task: PlannedTask) -> str:
    return f"group {task.parent.id}" if task.parent else task.id


def _ungrouped(task: PlannedTask) -> PlannedTask:
    if not (parent := task.parent):
        return task
    context = labelled(f"Part of: {parent.title}", parent.description)
    return task._replace(description=paragraphs(task.description, context), other_ids=(_group_id(task),))


def _grouped(tasks: Sequence[PlannedTask]) -> list[PlannedTask]:
    owners = {task.id: _group_id(task) for task in tasks}
    groups: dict[str, list[PlannedTask]] = defaultdict(list)
    for task in tasks:
        groups[owners[task.id]].append(task)
    places = {key: index for index, key in enumerate(groups)}
    merged = []
    for key, members in groups.items():
        named = [owners[other] for task in members for other in task.depends_on or () if owners[other] != key]
        # The steps of two groups may take turns, but the groups go in order.
        earlier = [owners[other] for task in members for other in task.follows]
        merged.append(
            _as_one(key, members)._replace(
                depends_on=None if all(task.depends_on is None for task in members) else tuple(named),
                follows=tuple(other for other in earlier if places[other] < places[key]),
            )
        )
    return merged


def _as_one(key: str, members: Sequence[PlannedTask]) -> PlannedTask:
    first = members[0]
    if not (parent := first.parent):
        return first
    required = [task for task in members if not task.is_optional] or members
    left = [task for task in required if task.stage is not Stage.DONE]
    is_started = any(task.stage is not Stage.TODO for task in left)
    steps = (
        step(task.title, task.description, task.stage, ["optional" * task.is_optional, task.hold.rstrip(".")])
        for task in members
    )
    priorities = [task.priority for task in left or required if task.priority]
    specs = {task.spec for task in members}
    return PlannedTask(
        key,
        parent.title,
        first.place,
        paragraphs(parent.description, labelled("Steps", "\n".join(steps))),
        parent.section,
        Stage.DONE if not left else Stage.DOING if is_started else Stage.TODO,
        left[0].hold if left and all(task.hold for task in left) else "",
        min(priorities, key=list(Priority).index, default=None),
        spec=first.spec if len(specs) == 1 else first.spec.rpartition("#")[0] or first.spec,
        other_ids=tuple(task.id for task in members),
    )


def _completed(task: PlannedTask, file: str) -> PlannedTask:
    if task.depends_on or task.follows:
        implied = (key for key in task.follows if key != task.id)
        task = task._replace(depends_on=tuple(dict.fromkeys([*(task.depends_on or ()), *implied])))
    # The reason stays in the text when a person lifts the hold, and so tells the next import not to renew it.
    text = paragraphs(task.description, "This task is optional." * task.is_optional, task.hold)
    return task._replace(file=file, description=text, follows=())


def _without_cycles(tasks: Mapping[str, PlannedTask], warnings: list[str]) -> list[PlannedTask]:
    """Drops each link that closes a cycle. Starting from the end spares the links that point backwards."""
    dropped: dict[str, set[str]] = defaultdict(set)
    seen: set[str] = set()
    for start in reversed(list(tasks)):
        # From `start` to the task in hand, each with the dependencies that are still to be followed.
        path = {} if start in seen else {start: iter(tasks[start].depends_on or ())}
        trail = list(path)
        while trail:
            seen.add(key := trail[-1])
            if (other := next(path[key], None)) is None:
                del path[trail.pop()]
            elif other in path:
                dropped[key].add(other)
                cycle = path_text([key, *trail[trail.index(other) :]], str)
                warnings.append(
                    f"{tasks[key].place}: the dependencies go in a circle, {cycle}. "
                    f"The link from {key} to {other} is left out."
                )
            elif other not in seen:
                path[other] = iter(tasks[other].depends_on or ())
                trail.append(other)
    return [
        task._replace(depends_on=tuple(key for key in task.depends_on or () if key not in dropped[task.id]))
        if task.id in dropped
        else task
        for task in tasks.values()
    ]
