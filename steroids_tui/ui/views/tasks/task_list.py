"""The task list, with the marks and the parts of a row that the board shows too."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial

from textual.widget import Widget

from steroids_tui.model.attention import Need, need_label
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import format_age
from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.tasks.filter_index import task_id
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, section_label, width_of
from steroids_tui.ui.widgets.drawing.planning_text import planning_flags
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS, merge_state, work_flag
from steroids_tui.ui.widgets.line_list import LineList, index_near

_MOST_LABELS = 2000

_BRIEF_STATUS = 11
_NEED_WIDTH = 14
_SECTION_WIDTH = 14
_SECTION_COLUMN_FROM = 76
# In a narrower list, the words of more flags than these would leave nothing of the title.
_ALL_WORDS_FROM, _MOST_FLAGS_IN_WORDS = 100, 3
_LONGEST_ASSIGNEE = 16
# An assignee or a merge's state may cut a title down to this, and no further.
_ENOUGH_TITLE = 40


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


class TaskRowRenderer:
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
        flags = planning_flags(task, self.session.snapshot, in_words=in_words)
        flags += work_flag(task, in_words=in_words)
        if self.session.snapshot.live_lock(task, self.session.now):
            flags.append((" ⊘ locked" if in_words else " ⊘", "secondary"))
        if task.rejections:
            flags.append((f" ↩{task.rejections}", "muted" if task.stage is Stage.DONE else "error"))
        return flags

    def holding_up(self, task: Task) -> int:
        """How many tasks wait for it. Only Needs me shows that."""
        return self.session.snapshot.schedule.holding_up(task) if self.needs else 0

    def need(self, task: Task) -> Span | None:
        need = self.needs.get(task.id) if self.needs else None
        if need is None:
            return None
        known = self._loop_label(task) if need is Need.REJECTION_LOOP else None
        label = known or need_label(need, task, self.session.snapshot)
        return (label, "error" if need < Need.REVIEW else "warning")

    def _loop_label(self, task: Task) -> str | None:
        """A rejection loop's label, or None until the task's history has been read in the background."""
        key = (task.id, task.version)
        if key not in self._loop_labels and key not in self._unread:
            self._unread[key] = task
            self._latest.run(partial(self._read_labels, dict(self._unread)), self._take_labels)
        return self._loop_labels.get(key)

    def _read_labels(self, tasks: Mapping[tuple[str, int], Task]) -> dict[tuple[str, int], str]:
        history, snapshot = self.session.project.history, self.session.snapshot
        return {
            key: need_label(Need.REJECTION_LOOP, task, snapshot, history(task)) for key, task in tasks.items()
        }

    def _take_labels(self, labels: dict[tuple[str, int], str]) -> None:
        self._loop_labels = labels | (self._loop_labels if len(self._loop_labels) < _MOST_LABELS else {})
        self._unread = {key: task for key, task in self._unread.items() if key not in labels}
        self._redraw()


def place_left_behind(
    old_rows: Sequence[Task], cursor: int, rows: Sequence[Task], place: int, is_same: Callable[[Task], bool]
) -> int | None:
    """Where to go on working, if a change has moved the task at `cursor` past others, to `place`.

    That is the next task that `is_same` as before, or else the previous one.
    """

    def nearest(tasks: Sequence[Task], indexes: range) -> Task | None:
        return next(filter(is_same, map(tasks.__getitem__, indexes)), None)

    following = nearest(old_rows, range(cursor + 1, len(old_rows)))
    if following is nearest(rows, range(place + 1, len(rows))):
        return None
    neighbour = following or nearest(old_rows, range(cursor - 1, -1, -1))
    return index_near(rows, neighbour.id, cursor, task_id) if neighbour else None


class TaskList(LineList[Task]):
    """The tasks, one to a row."""

    def __init__(self, renderer: TaskRowRenderer) -> None:
        super().__init__("Tasks", id="tasks")
        self._renderer = renderer
        self._status_width = max(map(len, renderer.session.project.workflow.stages))

    def key_of(self, row: Task) -> Hashable:
        return row.id

    def draw_row(self, row: Task, index: int, width: int) -> Line:
        renderer, is_wide = self._renderer, width >= _SECTION_COLUMN_FROM
        left = [
            renderer.mark(row),
            (f"{GLYPHS[row.stage]} ", row.stage),
            (row.title, renderer.title_role(row)),
        ]
        right = renderer.flags(row, in_words=is_wide)
        if is_wide and len(right) > _MOST_FLAGS_IN_WORDS and width < _ALL_WORDS_FROM:
            right = renderer.flags(row, in_words=False)
        if count := renderer.holding_up(row):
            right.insert(0, (f" holds up {count:,}", "warning"))
        section = renderer.session.snapshot.section_of(row)
        need, merge = renderer.need(row), merge_state(row)
        status_width = _NEED_WIDTH if need else self._status_width if is_wide else _BRIEF_STATUS
        has_section = renderer.shows_sections and is_wide
        if row.awaits_merge and (state := need or merge):
            # It may name files, so it takes the section's place too, and up to half of the row.
            least = status_width + (_SECTION_WIDTH + 2) * has_section
            right.append((f"  {column(state[0], max(min(width_of([state]), width // 2), least))}", state[1]))
        else:
            if has_section:
                name = section_label(section.name, _SECTION_WIDTH) if section else ""
                right.append((f"  {column(name, _SECTION_WIDTH)}", "muted"))
            if need or width >= 32:
                status, role = need or (row.shown_status, row.stage)
                right.append((f"  {column(status, status_width)}", role))
        if width >= 40:
            right.append((f" {format_age(row.changed_at, renderer.session.now):>4}", "muted"))
        extras = []
        if merge and not row.awaits_merge:
            # Without its commit, if that would cut the title.
            fits = width_of([*left, (f" {merge[0]}", ""), *right]) <= width
            extras.append((f" {merge[0] if fits else merge[0].partition(' as ')[0]}", merge[1]))
        if row.assignee and row.assignee != (section and section.name):
            extras.append((f" @{column(row.assignee, _LONGEST_ASSIGNEE).rstrip()}", "muted"))
        for extra in extras:
            if width - width_of([extra, *right]) >= min(width_of(left), _ENOUGH_TITLE):
                right = [extra, *right]
        return fit(left, right, width)
