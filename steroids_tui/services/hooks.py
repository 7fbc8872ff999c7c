"""Trying hooks out, and running them by hand."""

from collections.abc import Callable
from typing import NamedTuple

from steroids_tui.config.keys import locate
from steroids_tui.model.errors import BadArguments, NotFound
from steroids_tui.model.lookup import find_task
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import quoted
from steroids_tui.project import Project
from steroids_tui.project.hooks.calls import preview_lines
from steroids_tui.project.hooks.events import SECTION_COMPLETED, Event, payload_of, sample_payload
from steroids_tui.project.hooks.jobs import Job, Payload
from steroids_tui.project.hooks.registry import Entry


class HookPreview(NamedTuple):
    entry: Entry
    # What it would run or send.
    lines: list[str]


class HookRun(NamedTuple):
    """The calls that running an event's hooks would make."""

    jobs: list[Job]
    # Why other hooks of the event are passed over.
    warnings: list[str]


def event_payload(
    project: Project, name: str, task_name: str | None, load: Callable[[], Snapshot]
) -> Payload:
    """An event to try hooks on: about the named task, its section or its dispute, or else a sample."""
    events = locate(project.config.schema, ("hooks", 0, "event"))[1].options
    if name not in events:
        raise BadArguments(f"{quoted(name)} is not an event.", f"Choose from {', '.join(events)}.")
    if task_name is None:
        return sample_payload(name, project.root, project.clock())
    snapshot = load()
    task = find_task(snapshot, task_name)
    if name.startswith("task."):
        history = project.history(task)
        event = Event(name, task, history[-1].previous_status if history else None)
    elif name.startswith("dispute."):
        event = Event(name, next(reversed(snapshot.disputes_of(task.id)), None))
    elif name == SECTION_COMPLETED:
        event = Event(name, snapshot.section_of(task))
    else:
        raise BadArguments(f"{name} is about no task.", "Leave out --task.")
    if event.subject is None:
        raise NotFound(f"{quoted(task.title)} has no {name.partition('.')[0]}.")
    return payload_of(event, snapshot, project.root, project.clock())


def preview_hooks(project: Project, payload: Payload) -> list[HookPreview]:
    """What each enabled hook of the event would do, trusted or not."""
    return [
        HookPreview(entry, preview_lines(entry.hook, payload))
        for entry in project.hooks.entries
        if entry.hook["enabled"] and entry.hook["event"] == payload["event"]
    ]


def prepare_run(project: Project, payload: Payload) -> HookRun:
    """The jobs for an event that a person fires by hand. The caller waits for them or dispatches them."""
    project.require_writable()
    hooks = project.hooks
    off = ["Hooks are switched off by --no-hooks or STEROIDS_NO_HOOKS."] if hooks.switched_off else []
    return HookRun(hooks.jobs(payload), [*hooks.skipped(payload["event"]), *off])
