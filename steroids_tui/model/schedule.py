"""Which tasks are ready, in what order they are worked on, and what holds up the others."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import filterfalse
from operator import attrgetter

from steroids_tui.model.dependencies import Graph, path_text, walk
from steroids_tui.model.fields import Priority
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import listed, quoted

PRIORITY_RANKS = {priority: rank for rank, priority in enumerate(Priority)}
# What is started comes first. Before all these comes what only waits to be merged.
_STAGE_RANKS = {Stage.REVIEW: 1, Stage.DOING: 2, Stage.TODO: 3}

_id, _depends_on = attrgetter("id"), attrgetter("depends_on")


class Schedule:
    """The one answer for runners, commands, filters and screens. Get it from `Snapshot.schedule`.

    Whether a task is ready is told from its own dependencies. The rest is worked out when it is first asked
    for, from just the tasks that have some.
    """

    def __init__(self, tasks: Mapping[str, Task], good_enough: frozenset[str] = frozenset()) -> None:
        self._tasks = tasks
        self._good_enough = good_enough

    def is_met(self, dependency: Task) -> bool:
        return dependency.is_finished or dependency.status in self._good_enough

    def unmet(self, task: Task) -> list[str]:
        """The ids that it still waits for. One that names no task is never met."""
        tasks = self._tasks
        return [key for key in task.depends_on if key not in tasks or not self.is_met(tasks[key])]

    def is_waiting(self, task: Task) -> bool:
        return bool(task.depends_on and task.stage is not Stage.DONE and self.unmet(task))

    def is_ready(self, task: Task) -> bool:
        """Whether it can be worked on: it is open and not stuck, not on hold, and waits for no other."""
        return task.stage in _STAGE_RANKS and not (
            task.hold or task.defect or (task.depends_on and self.unmet(task))
        )

    def priority(self, task: Task) -> Priority:
        """Its own, or that of a more pressing task that waits for it."""
        if task.stage is Stage.DONE or (lent := self._lent.get(task.id)) is None:
            return task.priority
        return min(task.priority, lent, key=PRIORITY_RANKS.__getitem__)

    def priority_text(self, task: Task) -> str:
        """Its priority for a person. Empty if there is nothing to say."""
        if (inherited := self.priority(task)) is not task.priority:
            return f"{inherited}, from a task that it blocks (its own is {task.priority})"
        return "" if task.priority is Priority.NORMAL else task.priority

    @cached_property
    def queue(self) -> list[Task]:
        """The ready tasks in the order of work: what is started, then by priority, then as in the file."""
        lent, levels = self._lent, len(Priority)

        def place(task: Task) -> int:  # A pair would sort at half the speed.
            stage = 0 if task.work and task.awaits_merge else _STAGE_RANKS[task.stage]
            return stage * levels + PRIORITY_RANKS[self.priority(task) if task.id in lent else task.priority]

        return sorted(filter(self.is_ready, self._tasks.values()), key=place)

    @cached_property
    def linked(self) -> list[Task]:
        """The tasks that have dependencies, met or not."""
        return list(filter(_depends_on, self._tasks.values()))

    def dependents(self, task_id: str) -> list[Task]:
        """The unfinished tasks that depend on it directly."""
        return [task for key in self._graph.dependents(task_id) if not (task := self._tasks[key]).is_finished]

    def holding_up(self, task: Task) -> int:
        """How many tasks wait for it, directly or not."""
        if self.is_met(task) or not self._graph.dependents(task.id):
            return 0
        return self._graph.waiting_counts[task.id]

    def upstream(self, tasks: Iterable[Task]) -> list[str]:
        """The ids of all that they wait for, directly or not, and of the finished tasks before those."""
        return list(walk((key for task in tasks for key in task.depends_on), self._graph.dependencies, {}))

    @cached_property
    def flaws(self) -> dict[str, str]:
        """What no work can mend, by the id of a task that it stops: cycles, and ids that name no task."""
        flaws = {
            cycle[0]: f"is in a cycle of dependencies: {path_text(cycle, self.name)}"
            for cycle in self._graph.cycles
            if not self._tasks[cycle[0]].is_finished
        }
        missing = filterfalse(self._tasks.__contains__, self._graph.awaited)
        for task in {task.id: task for key in missing for task in self.dependents(key)}.values():
            unknown = [quoted(key) for key in task.depends_on if key not in self._tasks]
            cause = f"depends on {listed(unknown)}, which no task has as its id"
            flaws[task.id] = f"{flaws[task.id]}, and {cause}" if task.id in flaws else cause
        return flaws

    def why_not_ready(self, task: Task) -> str:
        """A sentence on its hold or its dependencies. Empty if neither stops it."""
        if task.stage is Stage.DONE:
            return ""
        if task.hold:
            return f"On hold: {task.hold.reason}" if task.hold.reason else "On hold."
        if not (unmet := self.unmet(task)):
            return ""
        if flaw := self.flaws.get(task.id):
            return f"It {flaw}."
        return f"Waiting for {listed([self.name(key) for key in unmet])}."

    def name(self, task_id: str) -> str:
        """For a message: the task's title, or the id if it names none."""
        return quoted(self._tasks[task_id].title if task_id in self._tasks else task_id)

    @cached_property
    def _links(self) -> list[Task]:
        """The tasks whose dependencies make up the graph.

        One that was finished ahead of its dependencies passes nothing on, and is left out. Other finished
        ones lead only to their like, and stay, so that work in the usual order never changes the graph.
        """
        done = Stage.DONE
        return [
            task
            for task in self.linked
            if task.stage is not done or not (task.is_finished and self.unmet(task))
        ]

    @cached_property
    def _graph(self) -> Graph:
        return _graph_of(tuple(map(_id, self._links)), tuple(map(_depends_on, self._links)))

    @cached_property
    def _lent(self) -> Mapping[str, Priority]:
        return _lent_priorities(self._graph, tuple(map(attrgetter("priority"), self._links)))


# Most changes leave the graph as it was, and so keep what has been worked out from it.
@lru_cache(maxsize=2)
def _graph_of(ids: tuple[str, ...], dependencies: tuple[tuple[str, ...], ...]) -> Graph:
    return Graph(dict(zip(ids, dependencies, strict=True)))


@lru_cache(maxsize=2)
def _lent_priorities(graph: Graph, priorities: tuple[Priority, ...]) -> Mapping[str, Priority]:
    """For each id, the highest priority of those that wait for it. `priorities` are those of `graph.ids`."""
    lent: dict[str, Priority] = {}

    def onward(key: str) -> Iterable[str]:
        return [other for other in graph.dependencies(key) if other not in lent]

    for priority in Priority:
        sources = (key for key, own in zip(graph.ids, priorities, strict=True) if own is priority)
        starts = [other for key in sources for other in onward(key)]
        lent |= dict.fromkeys(walk(starts, onward, {}), priority)
    return lent
