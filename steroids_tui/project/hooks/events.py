"""The events that a plan amounts to, and what a hook is told about each.

A batch counts as a whole, so nothing is announced twice. The payloads are a public contract.
"""

from collections.abc import Callable, Container, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from steroids_tui.model.changes import RestoreTask
from steroids_tui.model.disputes import QUESTION, Dispute
from steroids_tui.model.plans import DisputeEdit, Plan, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task, Workflow
from steroids_tui.model.times import format_time
from steroids_tui.model.work import TaskWork, WorkState
from steroids_tui.project.hooks.jobs import Payload

if TYPE_CHECKING:
    from steroids_tui.model.health import Health


TASK_MERGED = "task.merged"
NEEDS_PERSON = "task.needs_person"
SECTION_COMPLETED = "section.completed"
PROJECT_COMPLETED = "project.completed"

# Whether a task is in a review that only a person can give.
AwaitsPerson = Callable[[Task], bool]


class Event(NamedTuple):
    name: str
    subject: Task | Section | Dispute | None = None
    previous_status: str | None = None


def events_of(
    plan: Plan, workflow: Workflow, wanted: Container[str], awaits_person: AwaitsPerson | None = None
) -> list[Event]:
    """The wanted events of a plan.

    Only a wanted completion costs a look at tasks that the plan leaves alone. Without `awaits_person`,
    nothing counts as needing a person.
    """
    restored = {step.change.task.id for step in plan.steps if isinstance(step.change, RestoreTask)}
    undos = (edit for step in plan.steps if step.change.reverts_status for edit in step.edits)
    reverted = {edit.after.id for edit in undos if isinstance(edit, TaskEdit) and edit.after}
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
        if after.id in reverted:
            continue  # If it is done again, that was announced the first time.
        if before.status != after.status and after.status == workflow.done:
            events.append(Event("task.completed", after, before.status))
        if after.is_merged and not before.is_merged:
            events.append(Event(TASK_MERGED, after, before.status))
        if before.stage is not Stage.DONE and after.stage is Stage.DONE:
            finished[after.section_id] = None
    events += _dispute_events(plan)
    if awaits_person and NEEDS_PERSON in wanted:
        events += _new_needs(plan, awaits_person)
    if finished and (SECTION_COMPLETED in wanted or PROJECT_COMPLETED in wanted):
        events += _completions(plan.snapshot, list(finished))
    return [event for event in events if event.name in wanted]


def _texts(task: Task) -> tuple[object, ...]:
    return task.section_id, *task.editable_values.values(), *task.planning_values


def _dispute_events(plan: Plan) -> Iterator[Event]:
    for edit in plan.edits:
        if isinstance(edit, DisputeEdit) and edit.after.is_open != bool(edit.before and edit.before.is_open):
            yield Event("dispute.created" if edit.after.is_open else "dispute.resolved", edit.after)


def _new_needs(plan: Plan, awaits_person: AwaitsPerson) -> Iterator[Event]:
    def is_in_review(task: Task) -> bool:
        # While its runner holds it, the checks may yet send it back.
        return task.lock is None and awaits_person(task)

    changes = {after.id: (before, after) for before, after in plan.task_changes() if before and after}
    needy = {
        key: None
        for key, (before, after) in changes.items()
        if any(test(after) and not test(before) for test in (_is_blocked, is_in_review))
    }
    for event in _dispute_events(plan):
        if isinstance(event.subject, Dispute) and event.subject.holds_task:
            needy[event.subject.task_id] = None
    for task in filter(None, map(plan.snapshot.tasks.get, needy)):
        yield Event(NEEDS_PERSON, task, changes[task.id][0].status if task.id in changes else task.status)


def _is_blocked(task: Task) -> bool:
    return task.awaits_merge and not task.is_queued


def _completions(snapshot: Snapshot, section_ids: list[str | None]) -> Iterator[Event]:
    done = Stage.DONE
    unfinished = {task.section_id for task in snapshot.tasks.values() if task.stage is not done}
    for section_id in section_ids:
        if section_id is not None and section_id in snapshot.sections and section_id not in unfinished:
            yield Event(SECTION_COMPLETED, snapshot.sections[section_id])
    if not unfinished:
        yield Event(PROJECT_COMPLETED)


HEALTH_CRITICAL = "health.critical"

_SAMPLE_SECTION = Section("sample-section", "Sample section")
_SAMPLE_TASK = Task("sample-task", "Sample task", "completed", Stage.DONE, "sample-section", "SPEC.md#sample")
_SAMPLE_STATUSES = {
    "task.created": "pending",
    "task.updated": "in_progress",
    "dispute.created": "review",
    NEEDS_PERSON: "review",
}
_SAMPLE_REPORT = "# Sample report\n\n## Merged (1)\n\n- Sample task (0000000 on main)\n"


def payload_of(event: Event, snapshot: Snapshot, root: Path, now: datetime) -> Payload:
    project = {"name": root.name, "path": str(root)}
    return {
        "event": event.name,
        "timestamp": format_time(now),
        "project": project,
        **_details(event, snapshot),
    }


def runner_payload(
    record: Mapping[str, object], summary: Mapping[str, int], root: Path, now: datetime
) -> Payload:
    """The payload for a runner that has ended. `record` is the runner's last one in `state.json`."""
    name = "runner.failed" if record["status"] == "failed" else "runner.finished"
    runner = {key: record.get(key) for key in ("id", "status", "startedAt", "completedAt", "error")}
    return {**payload_of(Event(name), Snapshot(), root, now), "runner": runner, "summary": dict(summary)}


def health_payload(
    name: str, health: "Health", previous_score: int | None, root: Path, now: datetime
) -> Payload:
    fields = {
        "score": health.score,
        "previousScore": previous_score,
        "status": health.status,
        "failedChecks": health.failed_checks,
    }
    threshold = {"threshold": health.threshold} if name == HEALTH_CRITICAL else {}
    return {**payload_of(Event(name), Snapshot(), root, now), "health": fields, **threshold}


def sample_payload(name: str, root: Path, now: datetime) -> Payload:
    """A made-up event of that name, to try a hook on."""
    if name.startswith("health."):
        return health_payload(name, _sample_health(), 80, root, now)
    if name.startswith("runner."):
        times = dict.fromkeys(("startedAt", "completedAt"), format_time(now))
        ending = {"status": "failed", "error": "Sample error"} if name == "runner.failed" else {}
        record = {"id": "sample-runner", "status": "completed", **times, **ending}
        summary = {"completed": 3, "disputed": 1, "left": 2}
        return {**runner_payload(record, summary, root, now), "report": _SAMPLE_REPORT}
    task = _SAMPLE_TASK._replace(status=_SAMPLE_STATUSES.get(name, _SAMPLE_TASK.status))
    if name == TASK_MERGED:
        task = task._replace(
            work=TaskWork("steroids/sample-task", "main", state=WorkState.MERGED, merged_as="0" * 40)
        )
    event = Event(name)
    if name.startswith("task."):
        event = Event(name, task, None if name == "task.created" else "review")
    elif name.startswith("dispute."):
        dispute = Dispute("sample-dispute", task.id, "major", True, "Sample reason", created_at=now)
        resolved = dispute._replace(is_open=False, resolution="coder", resolved_at=now)
        event = Event(name, dispute if name == "dispute.created" else resolved)
    elif name == SECTION_COMPLETED:
        event = Event(name, _SAMPLE_SECTION)
    return payload_of(event, Snapshot({task.id: task}, {_SAMPLE_SECTION.id: _SAMPLE_SECTION}), root, now)


def _sample_health() -> "Health":
    # Imported here because every command loads this module, and few need a score.
    from steroids_tui.model.health import DEAD_RUNNERS, STALE_DISPUTES, Cause, Culprit, Health

    culprit = Culprit(_SAMPLE_TASK.title, "sample", _SAMPLE_TASK.id)
    return Health([Cause(STALE_DISPUTES, [culprit] * 2), Cause(DEAD_RUNNERS, [culprit])], 70)


def _details(event: Event, snapshot: Snapshot) -> dict[str, Any]:
    match event.subject:
        case Task() as task if event.name == NEEDS_PERSON:
            return {"task": _task(task, snapshot, event.previous_status), **_need(task, snapshot)}
        case Task() as task:
            work = {"work": task.work and task.work.json_fields()} if event.name == TASK_MERGED else {}
            return {"task": _task(task, snapshot, event.previous_status), **work}
        case Section() as section:
            tasks = [{"id": task.id, "title": task.title} for task in snapshot.tasks_in(section.id)]
            return {
                "section": {"id": section.id, "name": section.name, "taskCount": len(tasks)},
                "tasks": tasks,
            }
        case Dispute() as dispute:
            held = snapshot.tasks.get(dispute.task_id)
            return {"task": held and _task(held, snapshot, None), "dispute": _dispute(dispute)}
    return {"summary": {"totalTasks": len(snapshot.tasks)}} if event.name == PROJECT_COMPLETED else {}


def _need(task: Task, snapshot: Snapshot) -> Payload:
    if dispute := snapshot.holding_dispute(task.id):
        kind, reason = QUESTION if dispute.is_question else "dispute", dispute.reason
    elif task.work and _is_blocked(task):
        kind, reason = "merge_blocked", task.work.reason
    else:
        kind, reason = "review", task.reviewed_by and f"{task.reviewed_by} has approved it."
    return {"need": {"kind": kind, "reason": reason or None}, "dispute": dispute and _dispute(dispute)}


def _task(task: Task, snapshot: Snapshot, previous_status: str | None) -> Payload:
    section = snapshot.section_of(task)
    return {
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "previousStatus": previous_status,
        "section": section.name if section else None,
        "sectionId": task.section_id,
        "sourceFile": task.source_file or None,
    }


def _dispute(dispute: Dispute) -> Payload:
    return {"id": dispute.id, "taskId": dispute.task_id, **dispute.json_fields()}
