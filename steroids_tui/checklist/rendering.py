"""Writing tasks as a checklist."""

from collections import defaultdict

from steroids_tui.checklist.parsing import MARKS
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task, Workflow
from steroids_tui.model.text import clean_line


def one_line(text: str) -> str:
    """A line break in a title must not be able to start a task or a section of its own."""
    return clean_line(text).strip()


def mark_of(task: Task, workflow: Workflow) -> str:
    """By the stored status, which a dispute does not move."""
    return MARKS.get(workflow.stage_of(task.status), MARKS[Stage.TODO])


def render_checklist(snapshot: Snapshot, workflow: Workflow) -> str:
    groups: dict[str | None, list[str]] = defaultdict(list)
    for task in snapshot.tasks.values():
        key = task.section_id if task.section_id in snapshot.sections else None
        groups[key].append(f"- [{mark_of(task, workflow)}] {one_line(task.title)}\n")
    blocks = ["".join(groups[None])]
    for section in snapshot.sections.values():
        blocks += [f"## {one_line(section.name)}\n", "".join(groups[section.id])]
    return "\n".join(filter(None, blocks))
