"""The tasks that are marked for a bulk action."""

from collections.abc import Iterable, Mapping, Sequence

from steroids_tui.model.tasks import Task


class Marks:
    """The tasks that are marked for a bulk action.

    Each task is held as it was when it was marked, since that is what the person decided about.
    """

    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        # Where the range that is being marked began, and what was marked before it.
        self.anchor_id: str | None = None
        self._before_range: dict[str, Task] = {}
        self._listed: tuple[object, Sequence[Task]] = (None, ())

    @property
    def listed(self) -> Sequence[Task]:
        """The marked tasks.

        The footer asks for these many times on each key. `tasks` is replaced, and never changed.
        """
        if self._listed[0] is not self.tasks:
            self._listed = (self.tasks, list(self.tasks.values()))
        return self._listed[1]

    def toggle(self, tasks: Iterable[Task]) -> None:
        """Mark them all, unless they all are marked already."""
        self.anchor_id = None
        chosen = {task.id: task for task in tasks}
        if chosen.keys() <= self.tasks.keys():
            self.tasks = {key: task for key, task in self.tasks.items() if key not in chosen}
        else:
            self.tasks = self.tasks | chosen

    def start_range(self, task: Task) -> None:
        self.anchor_id, self._before_range = task.id, dict(self.tasks)
        self.stretch_range([task])

    def stretch_range(self, tasks: Iterable[Task]) -> None:
        self.tasks = self._before_range | {task.id: self.tasks.get(task.id, task) for task in tasks}

    def clear(self) -> None:
        self.tasks, self.anchor_id = {}, None

    def follow(self, before: Mapping[str, Task], after: Mapping[str, Task], *, ours: bool) -> None:
        """Forget deleted tasks. A change of the person's own is one that they have seen."""

        def followed(marked: Mapping[str, Task]) -> dict[str, Task]:
            return {
                key: after[key] if ours and key in before and before[key].revision == task.revision else task
                for key, task in marked.items()
                if key in after
            }

        self.tasks, self._before_range = followed(self.tasks), followed(self._before_range)
        if self.anchor_id not in after:
            self.anchor_id, self._before_range = None, {}
