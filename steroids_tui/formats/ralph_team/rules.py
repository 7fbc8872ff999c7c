"""The changes that a team's files can take, and what to do instead of the others.

Each change edits the text of one ticket, or adds to the journal.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from steroids_tui.formats.json_text.nodes import Layout
from steroids_tui.formats.json_text.splitting import split_object
from steroids_tui.formats.ralph_team.journal import note_text, parse_journal
from steroids_tui.formats.ralph_team.locations import MAIN_STATE
from steroids_tui.formats.ralph_team.tickets import (
    ASSIGNED,
    ASSIGNEE_KEYS,
    BLOCKED,
    DONE,
    PR_OPEN,
    Run,
    live_spelling,
    section_of,
    task_of,
    ticket_of,
)
from steroids_tui.formats.ralph_team.values import number_of
from steroids_tui.model import changes
from steroids_tui.model.changes import (
    AddNote,
    Assign,
    Change,
    SetBlockedReason,
    SetStatus,
    TaskChange,
    change_class,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.plans import OwnEdit
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder, required
from steroids_tui.model.rules.planner import Rules
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import clean, clean_line, quoted

_ADVICE_ONLY = (
    "This is only advice to the architect's next round: it stops no agent and changes nothing on GitHub."
)
_DISPATCH_ERASES = "When the ticket is next dispatched it is replaced whole, and this is lost."
# The scripts build paths and branch names from a role.
_ROLE = re.compile(r"\w[\w.-]{0,79}")
# Agents are given this many of the journal's last lines.
_LINES_AGENTS_SEE = 50
_ONE_LINE = Layout(margin="")

# Each key with its value as JSON text, or with None where it is absent.
Spelled = Mapping[str, str | None]


@change_class
class RestoreFields(TaskChange):
    """An undo, which puts values back as they were spelled."""

    ability = "undo a change to a ticket"
    reverts_status = True
    values: tuple[tuple[str, str | None], ...]
    notes: str = ""


def set_status(builder: PlanBuilder, change: SetStatus) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    ticket = ticket_of(task)
    status, notes = builder.workflow.status_of(change.status), clean(change.notes).strip()
    if status == task.status:
        if notes:
            return add_note(builder, AddNote(task.id, notes))
        return Outcome(f"{quoted(task.title)} is already {clean_line(status)}")
    if status not in builder.workflow.settable:
        raise BadArguments(
            f"{quoted(change.status)} is not a status that can be set.",
            f"Choose from {', '.join(builder.workflow.settable)}.",
        )
    if status == DONE:
        builder.refuse_coder("complete a ticket")
    if status == PR_OPEN and not number_of(ticket.fields.get("pr_number")):
        builder.warnings.append(
            f"{quoted(task.title)} has no pull request on record. Without one, the review loop fails on it."
        )
    if status == ASSIGNED and ticket.run.is_live:
        builder.warnings.append("The team's scripts do not use assigned, and may pass over the ticket.")
    builder.warnings.append(_ADVICE_ONLY)
    # The journal is never rewritten, so an undo takes a note back with another.
    retraction = f"Ignore my last note on this ticket. Its status is {task.status} again." if notes else ""
    values = {"status": _spelled(_spelling(builder.original, ticket.run, status))}
    undo = _edit(builder, task, values, notes, retraction)
    return Outcome(f"Set {quoted(task.title)} to {status}", undo)


def assign(builder: PlanBuilder, change: Assign) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    name, ticket = change.assignee.strip(), ticket_of(task)
    if name == task.assignee:
        return Outcome(f"{quoted(task.title)} is already with {quoted(name) if name else 'nobody'}")
    if name and not _ROLE.fullmatch(name):
        raise BadArguments(
            f"{quoted(name)} cannot be a role's name.",
            "Use letters, digits and hyphens, as in backend-engineer.",
        )
    filled = [key for key in ASSIGNEE_KEYS if ticket.fields.get(key)]
    present = [key for key in ASSIGNEE_KEYS if key in ticket.fields]
    # A name under `agent` would hide one under `agent_type`, so the first key that is there takes it.
    key = present[0] if present else "agent" if ticket.run.is_live else "assigned_to"
    builder.warnings.append(_ADVICE_ONLY)
    _warn_of_dispatch(builder, task)
    undo = _edit(builder, task, {key: _spelled(name)} if name else dict.fromkeys(filled, "null"))
    return Outcome(f"Assigned {quoted(task.title)} to {name or 'nobody'}", undo)


def set_blocked_reason(builder: PlanBuilder, change: SetBlockedReason) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    reason = change.reason.strip()
    if reason == task.blocked_reason:
        return Outcome(f"{quoted(task.title)} has {'that' if reason else 'no'} blocked reason already")
    if reason and task.status != BLOCKED:
        builder.warnings.append(
            f"{quoted(task.title)} stays {clean_line(task.status)}: a reason does not block it."
        )
    if reason:
        _warn_of_dispatch(builder, task)
    undo = _edit(builder, task, {"blocked_reason": _spelled(reason or None)})
    return Outcome(f"{'Set' if reason else 'Cleared'} the blocked reason of {quoted(task.title)}", undo)


def restore_fields(builder: PlanBuilder, change: RestoreFields) -> Outcome:
    task = builder.task(change.task_id, change.revision)
    undo = _edit(builder, task, dict(change.values), change.notes)
    return Outcome(f"Put {quoted(task.title)} back as it was", undo)


def add_note(builder: PlanBuilder, change: AddNote) -> Outcome:
    note = required(clean(change.text), "A note needs some text.")
    if change.task_id is None:
        _journal(builder, note)
        return Outcome("Added a note to the journal")
    task = builder.task(change.task_id)
    _edit(builder, task, {}, note)
    return Outcome(f"Added a note on {quoted(task.title)} to the journal")


RULES: Rules = {
    SetStatus: set_status,
    Assign: assign,
    SetBlockedReason: set_blocked_reason,
    AddNote: add_note,
    RestoreFields: restore_fields,
}


def _edit(
    builder: PlanBuilder, task: Task, values: Spelled, note: str = "", retraction: str = ""
) -> RestoreFields:
    ticket = ticket_of(task)
    node = split_object(ticket.text, 0, {})[0]
    earlier = tuple((key, old if isinstance(old := node.get(key), str) else None) for key in values)
    label = node.members[-1].label if node.members else '"": '
    layout = _ONE_LINE._replace(colon=label[label.rindex('"') + 1 :])
    for key, value in values.items():
        if value is None:
            node.remove(key)
        else:
            node.set(key, value, layout)
    ticket = ticket._replace(text=node.text(), fields=json.loads(node.text()))
    shown = None
    if note:
        state_file = "" if ticket.run.file == MAIN_STATE else ticket.run.file
        (entry,) = parse_journal(_journal(builder, note, ticket.number, state_file))
        ticket, shown = ticket._replace(entries=(*ticket.entries, entry)), entry.shown
    edited = builder.put_task(task_of(ticket), shown)
    if section := section_of(ticket.run, ticket.fields.get("wave"), edited.assignee):
        builder.sections.setdefault(section.id, section)
    return RestoreFields(task.id, edited.revision, earlier, retraction)


def _journal(builder: PlanBuilder, note: str, number: str = "", state_file: str = "") -> str:
    text = note_text(builder.context.actor, builder.context.now, note, number, state_file)
    if text.count("\n") > _LINES_AGENTS_SEE:
        builder.warnings.append(
            f"Agents are given only the journal's last {_LINES_AGENTS_SEE} lines, and this note is longer."
        )
    builder.edits.append(OwnEdit(text))
    return text


def _warn_of_dispatch(builder: PlanBuilder, task: Task) -> None:
    if ticket_of(task).run.is_live and task.stage is not Stage.DONE:
        builder.warnings.append(_DISPATCH_ERASES)


def _spelled(value: str | None) -> str:
    return _ONE_LINE.spell(value)


def _spelling(snapshot: Snapshot, run: Run, status: str) -> str:
    """How to write a status: as this file mostly does, or else as its own form does."""
    counts = _spelling_counts(snapshot)
    spellings = (live_spelling(status), status) if run.is_live else (status, live_spelling(status))
    return max(spellings, key=lambda spelling: counts[run.file, spelling])


@lru_cache(maxsize=1)
def _spelling_counts(snapshot: Snapshot) -> Counter[tuple[str, str]]:
    tickets = map(ticket_of, snapshot.tasks.values())
    return Counter((ticket.run.file, str(ticket.fields.get("status"))) for ticket in tickets)


_DISPUTES = "Set the ticket to blocked and give a reason, or add a note to the journal."
_LOCKS = "The team takes no locks."
_SECTIONS = "Sections are the planner's waves, or else the roles. Assign a ticket to change its role."
_ORDER = "The architect picks the order. Add a note to the journal to ask for another."

INSTEAD: dict[type[Change], str] = {
    changes.Approve: "Approve and merge its pull request on GitHub. If the ticket lags, set it to done.",
    changes.Reject: "Request changes on its pull request, or set it to changes_requested and add a note.",
    changes.AddTask: "Open an issue on GitHub, where the architect finds its work.",
    changes.EditTask: "Edit the issue on GitHub: the team's files only follow it.",
    changes.DeleteTask: "Close the issue on GitHub, then set the ticket to done or decomposed.",
    changes.Skip: "Set it to blocked and give a reason, or close the issue on GitHub.",
    changes.ResetRejections: "Rejections are counted from the journal, which is never rewritten.",
    changes.RestartTask: "Set it to todo, and the architect may dispatch it again.",
    changes.StopTask: "Stop the team's script where it runs: no edit to its files stops an agent.",
    **dict.fromkeys((changes.ReorderTask, changes.ReorderSection), _ORDER),
    **dict.fromkeys(
        (changes.MoveTask, changes.AddSection, changes.RenameSection, changes.DeleteSection), _SECTIONS
    ),
    **dict.fromkeys((changes.OpenDispute, changes.SetPosition, changes.ResolveDispute), _DISPUTES),
    **dict.fromkeys((changes.ReleaseLock, changes.ReleaseSectionLock), _LOCKS),
}
