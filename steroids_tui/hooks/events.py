"""The events that a plan amounts to. A batch counts as a whole, so nothing is announced twice."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from steroids_tui.model.changes import RestoreTask
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.plans import DisputeEdit, Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task, Workflow

SECTION_COMPLETED = "section.completed"
PROJECT_COMPLETED = "project.completed"


class Event(NamedTuple):
    name: str
    subject: Task | Section | Dispute | None = None
    previous_status: str | None = None


def events_of(plan: Plan, workflow: Workflow, wanted: Container[str]) -> list[Event]:
    """Only a wanted completion costs a look at tasks that the plan leaves alone."""
    restored = {step.change.task.id for step in plan.steps if isinstance(step.change, RestoreTask)}
    events: list[Event] = []
    finished: dict[str | None, None] = {}
    for before, after in plan.task_changes():
        if after is None or after.id in restored:
            continue
        if before is None:
            events.append(Event("task.created", after))
            continue
        if before.status != after.status or _texts(before) != _texts(after):
            events.append(Event("task.updated", after, before.status))
        if before.status != after.status and after.status == workflow.done:
            events.append(Event("task.completed", after, before.status))
        if before.stage is not Stage.DONE and after.stage is Stage.DONE:
            finished[after.section_id] = None
    events += _dispute_events(plan)
    if finished and (SECTION_COMPLETED in wanted or PROJECT_COMPLETED in wanted):
        events += _completions(plan.snapshot, list(finished))
    return [event for event in events if event.name in wanted]


def _texts(task: Task) -> tuple[str | None, ...]:
    return task.title, task.section_id, task.source_file, task.description


def _dispute_events(plan: Plan) -> Iterator[Event]:
    for edit in plan.edits:
        if isinstance(edit, DisputeEdit) and edit.after.is_open != bool(edit.before and edit.before.is_open):
            yield Event("dispute.created" if edit.after.is_open else "dispute.resolved", edit.after)


def _completions(snapshot: Snapshot, section_ids: list[str | None]) -> Iterator[Event]:
    done = Stage.DONE
    unfinished = {task.section_id for task in snapshot.tasks.values() if task.stage is not done}
    for section_id in section_ids:
        if section_id is not None and section_id in snapshot.sections and section_id not in unfinished:
            yield Event(SECTION_COMPLETED, snapshot.sections[section_id])
    if not unfinished:
        yield Event(PROJECT_COMPLETED)
