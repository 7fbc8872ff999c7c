"""A ticket, its statuses as the state files spell them, and the task that shows it."""

from collections.abc import Mapping
from typing import NamedTuple

from steroids_tui.formats.ralph_team.journal import Entry
from steroids_tui.formats.ralph_team.values import Fields, line_of, text_of
from steroids_tui.model.tasks import Actor, ActorKind, Section, Stage, Task, Verdict, Workflow
from steroids_tui.model.text import shortened
from steroids_tui.model.times import parse_time

TODO = "todo"
ASSIGNED = "assigned"
WORKING = "in_progress"
PR_OPEN = "pr_open"
BLOCKED = "blocked"
DONE = "done"

_STAGES = {
    TODO: Stage.TODO,
    ASSIGNED: Stage.TODO,
    WORKING: Stage.DOING,
    PR_OPEN: Stage.REVIEW,
    "changes_requested": Stage.DOING,
    BLOCKED: Stage.STUCK,
    DONE: Stage.DONE,
    "decomposed": Stage.DONE,
}
_SYNONYMS = {
    **dict.fromkeys(("ready", "pending", "not_started"), TODO),
    "working": WORKING,
    **dict.fromkeys(("in_review", "review"), PR_OPEN),
    **dict.fromkeys(("completed", "closed", "merged"), DONE),
}


class _TeamWorkflow(Workflow):
    def status_of(self, spelling: str) -> str:
        status = spelling if spelling in _STAGES else super().status_of(spelling)
        return _SYNONYMS.get(status, status)


WORKFLOW = _TeamWorkflow(_STAGES, tuple(_STAGES), initial=TODO, working=WORKING, review=PR_OPEN, done=DONE)


def live_spelling(status: str) -> str:
    """A status as the scripts write it. The documented form spells a status as we do."""
    return "ready" if status == TODO else status.replace("_", "-")


# The first that holds a name counts. `agent_type` is only the role that the planner had in mind.
ASSIGNEE_KEYS = ("assigned_to", "agent", "agent_type")
_TIME_KEYS = ("started_at", "reviewed_at", "completed_at")
_LONGEST_MADE_TITLE = 100


class Run(NamedTuple):
    """One state file. Each is an independent run of the team."""

    file: str
    # Empty for the main file, and for any that is the only one.
    label: str
    is_live: bool

    def id_of(self, name: str) -> str:
        """The id of a ticket or a section of this run.

        The name comes first, so that it alone finds the thing where no other run has it.
        """
        return f"{name}@{self.label}" if self.label else name

    def titled(self, name: str) -> str:
        return f"{self.label} · {name}" if self.label else name


class Ticket(NamedTuple):
    """All that a task is made from. Rules and reloads both go through `task_of`, so they agree."""

    run: Run
    slot: str
    number: str
    text: str
    fields: Fields
    entries: tuple[Entry, ...]
    # What the architect last wrote for the role that got this ticket, if that is still there.
    brief: Fields
    defect: str = ""

    @property
    def branch(self) -> str:
        recorded = line_of(self.fields.get("branch") or self.brief.get("branch"))
        return recorded or next((entry.branch for entry in reversed(self.entries) if entry.branch), "")


def assignee_in(fields: Fields) -> str:
    return next(filter(None, (line_of(fields[key]) for key in ASSIGNEE_KEYS if fields.get(key))), "")


def status_in(fields: Fields) -> str:
    return WORKFLOW.status_of(line_of(fields.get("status"))) or "unknown"


def ticket_of(task: Task) -> Ticket:
    assert isinstance(task.stored, Ticket)
    return task.stored


def task_of(ticket: Ticket) -> Task:
    fields, assignee, status = ticket.fields, assignee_in(ticket.fields), status_in(ticket.fields)
    history = [entry.shown for entry in ticket.entries]
    times = [parse_time(fields[key]) for key in _TIME_KEYS if fields.get(key)]
    actors = [Actor(ActorKind.MODEL, assignee)] if assignee else []
    notes = text_of(fields.get("notes"))
    section = section_of(ticket.run, fields.get("wave"), assignee)
    return Task(
        id=ticket.run.id_of(ticket.slot),
        title=line_of(fields.get("title") or ticket.brief.get("ticket_title")) or _made_title(ticket, notes),
        status=status,
        stage=WORKFLOW.stage_of(status),
        section_id=section.id if section else None,
        description=notes,
        changed_at=max(filter(None, (*times, *(entry.time for entry in history))), default=None),
        version=len(history),
        rejections=sum(entry.verdict is Verdict.REJECTED for entry in history),
        actors=tuple(dict.fromkeys((*actors, *(entry.actor for entry in history)))),
        last_entry_by=history[-1].actor if history else None,
        last_verdict=history[-1].verdict if history else None,
        defect=ticket.defect,
        stored=ticket,
        assignee=assignee,
        blocked_reason=text_of(fields.get("blocked_reason")),
    )


def section_of(run: Run, wave: object, assignee: str) -> Section | None:
    """The section for a wave, or else for a role.

    Dispatch erases a ticket's wave, so a sprint of waves has tickets under their roles too.
    """
    if wave is not None and (name := line_of(wave)):
        return Section(run.id_of(f"wave:{name}"), run.titled(f"Wave {name}"))
    if assignee:
        return Section(run.id_of(f"role:{assignee}"), run.titled(assignee))
    return Section(run.id_of("unassigned"), run.titled("unassigned")) if run.label else None


def sibling(tasks: Mapping[str, Task], ticket: Ticket, number: str) -> Task | None:
    """Another ticket of the same run."""
    return tasks.get(ticket.run.id_of(number))


def _made_title(ticket: Ticket, notes: str) -> str:
    titles = (entry.pull_request_title for entry in reversed(ticket.entries) if entry.pull_request_title)
    words = line_of(notes.partition("\n")[0] or next((f"PR: {title}" for title in titles), ""))
    return shortened(f"#{ticket.number} {words}".rstrip(), _LONGEST_MADE_TITLE)
