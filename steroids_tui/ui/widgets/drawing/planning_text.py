"""How a task's priority, dependencies and hold are drawn, in its row and in its detail."""

from rich.style import Style
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.fields import PRIORITY, Priority
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.widgets.drawing.lines import Span, column, fit, paint, wrap
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

# In the style of a line that names a task: that task's id.
LINKED_TASK = "linked_task"

_PRIORITY_MARKS = {
    Priority.URGENT: ("⇈", "error"),
    Priority.HIGH: ("↑", "warning"),
    Priority.LOW: ("↓", "muted"),
}
_MOST_LINKS = 5
LABEL_WIDTH = 11


def planning_flags(task: Task, snapshot: Snapshot, *, in_words: bool) -> list[Span]:
    if task.stage is Stage.DONE:
        return []
    flags = (
        [(*_PRIORITY_MARKS[task.priority], task.priority.value)] if task.priority in _PRIORITY_MARKS else []
    )
    if task.hold:
        flags.append(("‖", "warning", "on hold"))
    elif snapshot.schedule.is_waiting(task):
        flags.append(("↳", "muted", "waiting"))
    return [(f" {mark} {words}" if in_words else f" {mark}", role) for mark, role, words in flags]


def linked_tasks(task: Task, snapshot: Snapshot) -> dict[str, list[Task]]:
    """The tasks next to it in the plan, by how they are related."""
    before = [snapshot.tasks[key] for key in task.depends_on if key in snapshot.tasks]
    return {
        "Waits for": [one for one in before if not snapshot.schedule.is_met(one)],
        "Builds on": [one for one in before if snapshot.schedule.is_met(one)],
        "Unblocks": snapshot.schedule.dependents(task.id),
    }


def planning_lines(task: Task, snapshot: Snapshot, styles: ThemeStyles, width: int) -> list[Strip]:
    def label(text: str) -> Span:
        return (column(text, LABEL_WIDTH), "muted")

    schedule, links, lines = snapshot.schedule, linked_tasks(task, snapshot), []
    if priority := schedule.priority_text(task):
        lines += wrap([(priority, "")], styles, width, [label(PRIORITY.label)])
    for name, others in links.items():
        for index, other in enumerate(others[:_MOST_LINKS]):
            spans = [
                label("" if index else name),
                (f"{GLYPHS[other.stage]} ", other.stage),
                (other.title, ""),
            ]
            line = paint(fit(spans, [(" on hold", "warning")] if other.hold else [], width), styles)
            lines.append(line.apply_style(Style(meta={LINKED_TASK: other.id})))
        if len(others) > _MOST_LINKS:
            more = f"and {len(others) - _MOST_LINKS:,} more; {key_of(act.GO_TO_LINKED)} lists them"
            lines += wrap([(more, "muted")], styles, width, [label("")])
    if (count := schedule.holding_up(task)) > len(links["Unblocks"]):
        lines += wrap([(f"{counted(count, 'task')} in all", "")], styles, width, [label("Holds up")])
    if task.origin:
        lines += wrap([(f"{task.origin.file}, {task.origin.id}", "")], styles, width, [label("Imported")])
    return lines
