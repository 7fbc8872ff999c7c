"""Tasks' histories, read one at a time for the cursor and in batches for a pass over the project."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from steroids_tui.model.tasks import AuditEntry, Task

# A batch keeps the database from this program's other threads, so it is small.
_LARGEST_BATCH = 256

ByTask = Mapping[str, Sequence[AuditEntry]]


class _Batch(threading.local):
    """Each thread has its own, since the cursor moves while Activity reads."""

    def __init__(self) -> None:
        self.histories: ByTask = {}
        self.next_place = -1


class Histories:
    """For the tasks of one load. While they are asked for in their order, each batch is twice the last."""

    def __init__(self, tasks: Mapping[str, Task], read: Callable[[Sequence[str]], ByTask]) -> None:
        self.tasks = tasks
        self._read = read
        self._batch = _Batch()
        self._asked = 0

    def of(self, task: Task) -> Sequence[AuditEntry]:
        """Cut to what the task's snapshot knew, so that a task and its history agree."""
        batch = self._batch
        history = batch.histories.get(task.id)
        if history is None or len(history) < task.version:
            batch.histories = self._read(self._next_batch(task.id))
            history = batch.histories.get(task.id, ())
        return history[: task.version]

    def _next_batch(self, task_id: str) -> Sequence[str]:
        self._asked += 1
        # Numbering the tasks is not worth it for the few that one change or one screen asks for.
        if self._asked < _LARGEST_BATCH // 8 or (place := self._places.get(task_id)) is None:
            return [task_id]
        batch = self._batch
        size = min(2 * len(batch.histories) + 1, _LARGEST_BATCH) if place == batch.next_place else 1
        batch.next_place = place + size
        return self._order[place : place + size]

    @cached_property
    def _order(self) -> list[str]:
        return list(self.tasks)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {task_id: place for place, task_id in enumerate(self._order)}
