"""What the list and the board both say about a task."""

from collections.abc import Callable, Mapping
from functools import partial

from textual.widget import Widget

from steroids_tui.model.attention import Need, need_label
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.ui.drawing.lines import Span
from steroids_tui.ui.jobs import LatestJob
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.tasks.marks import Marks

_MOST_LABELS = 2000


class Look:
    """Makes the parts of a task's row that the list and the board share."""

    def __init__(self, session: ProjectSession, owner: Widget, redraw: Callable[[], object]) -> None:
        self.session = session
        self.marks = Marks()
        self.shows_sections = True
        # In the Needs me list: why each task is there, shown in place of its status.
        self.needs: Mapping[str, Need] | None = None
        self._redraw = redraw
        self._latest = LatestJob(owner)
        # By a task's id and version.
        self._loop_labels: dict[tuple[str, int], str] = {}
        self._unread: dict[tuple[str, int], Task] = {}

    def mark(self, task: Task) -> Span:
        return ("▌" if task.id in self.marks.tasks else " ", "accent")

    def title_role(self, task: Task) -> str:
        if task.id in self.marks.tasks:
            return "accent bold"
        return "muted" if task.stage is Stage.DONE else ""

    def flags(self, task: Task, *, in_words: bool) -> list[Span]:
        flags: list[Span] = []
        if self.session.snapshot.live_lock(task, self.session.now):
            flags.append((" ⊘ locked" if in_words else " ⊘", "secondary"))
        if task.rejections:
            flags.append((f" ↩{task.rejections}", "muted" if task.stage is Stage.DONE else "error"))
        return flags

    def need(self, task: Task) -> Span | None:
        need = self.needs.get(task.id) if self.needs else None
        if need is None:
            return None
        known = self._loop_label(task) if need is Need.REJECTION_LOOP else None
        return (known or need_label(need, task, ()), "error" if need < Need.REVIEW else "warning")

    def _loop_label(self, task: Task) -> str | None:
        """A rejection loop's label, or None until the task's history has been read in the background."""
        key = (task.id, task.version)
        if key not in self._loop_labels and key not in self._unread:
            self._unread[key] = task
            self._latest.run(partial(self._read_labels, dict(self._unread)), self._take_labels)
        return self._loop_labels.get(key)

    def _read_labels(self, tasks: Mapping[tuple[str, int], Task]) -> dict[tuple[str, int], str]:
        history = self.session.project.history
        return {key: need_label(Need.REJECTION_LOOP, task, history(task)) for key, task in tasks.items()}

    def _take_labels(self, labels: dict[tuple[str, int], str]) -> None:
        self._loop_labels = labels | (self._loop_labels if len(self._loop_labels) < _MOST_LABELS else {})
        self._unread = {key: task for key, task in self._unread.items() if key not in labels}
        self._redraw()
