"""Two statuses that Rover stores though they are untrue, and what is shown in their place.

`unmerged` is a task that Rover calls merged though its merge failed. `unstarted` is one that it calls
iterating though no container was started.
"""

import json
import threading
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from steroids_tui.formats.rover.json_files import read_object
from steroids_tui.formats.rover.records import UNMERGED, UNSTARTED, Record
from steroids_tui.formats.rover.views import record_of, task_of
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.tasks import Task
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.worktrees import main_checkout


def note_failed_merge(root: Path, record: Record) -> None:
    """Remembers the task's branch. Git alone cannot tell a merge that failed from one since squashed."""
    from steroids_tui.system.writing import make_folder_for, replace_file

    path = _failed_merges_folder(root) / f"{record.id}.json"
    make_folder_for(path, 0o700)
    replace_file(path, json.dumps({"branch": record.text("branchName")}).encode(), expected=stamp_of(path))


def _failed_merges_folder(root: Path) -> Path:
    return global_folder() / "failed-merges" / project_key(main_checkout(root))


class Corrections:
    """For any thread. A project with neither kind of task costs one `stat` for each poll."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._notes = _failed_merges_folder(root)
        self._git_folder = main_checkout(root) / ".git"
        self._lock = threading.Lock()
        # By task id: the task as it was read, and as it is shown.
        self._shown: dict[str, tuple[Task, Task]] = {}
        # Iterations that no `rover` is starting any more, and so never will.
        self._given_up: set[tuple[str, object]] = set()
        self._left_out: tuple[Hashable, dict[str, str]] = (None, {})

    def stamp(self, running: Iterable[Task]) -> Hashable:
        return self._merges_stamp(), *(task.id for task in running if self.is_unstarted(task))

    def applied(self, tasks: dict[str, Task], running: Iterable[Task]) -> dict[str, Task]:
        statuses = {task.id: UNSTARTED for task in running if self.is_unstarted(task)}
        for key, branch in self._branches_left_out().items():
            if (task := tasks.get(key)) and task.status == "merged":
                statuses |= {key: UNMERGED} if record_of(task).text("branchName") == branch else {}
        return tasks | {
            key: self._corrected(tasks[key], one) for key, one in statuses.items() if key in tasks
        }

    def is_unstarted(self, task: Task) -> bool:
        record = record_of(task)
        if not record.lacks_container:
            return False
        iteration = record.iterations[-1].folder, record.iterations[-1].created_at
        if iteration not in self._given_up and not _is_being_started(task.id):
            self._given_up.add(iteration)
        return iteration in self._given_up

    def _corrected(self, task: Task, status: str) -> Task:
        with self._lock:
            read, shown = self._shown.get(task.id, (None, task))
            if read is not task:
                shown = task_of(record_of(task)._replace(status=status))
                self._shown[task.id] = task, shown
            return shown

    def _merges_stamp(self) -> Hashable:
        if notes := stamp_of(self._notes):
            refs = ("logs/HEAD", "refs/heads", "refs/heads/rover", "packed-refs")
            return notes, *(stamp_of(self._git_folder / name) for name in refs)
        return None

    def _branches_left_out(self) -> dict[str, str]:
        """By task id, the branches of failed merges that nobody has merged or deleted since."""
        if (stamp := self._merges_stamp()) != self._left_out[0]:
            from steroids_tui.formats.rover.checkouts import is_left_out  # It brings subprocess.

            found = {}
            for path in self._notes.glob("*.json"):
                with suppress(SteroidsError):
                    found[path.stem] = branch = str((read_object(path) or {}).get("branch"))
                    # If git cannot answer, the merge still counts as failed.
                    if not is_left_out(self._root, branch):
                        del found[path.stem]
            self._left_out = stamp, found
        return self._left_out[1]


def _is_being_started(task_id: str) -> bool:
    """Whether a `rover iterate` is at work on it. Its files look the same then as after a failure."""
    import psutil  # Slow to import, and seldom needed.

    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or ()
        is_rover = any("rover" in word for word in words[:3])
        if is_rover and task_id in words and ("iterate" in words or "iter" in words):
            return True
    return False
