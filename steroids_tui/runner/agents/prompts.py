"""What an agent is told, and how a reviewer's verdict is read from its reply."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.model.undone import standing
from steroids_tui.project import Project
from steroids_tui.runner.log import plain_text

_GUIDELINES = "AGENTS.md"

_OPENINGS = {
    Role.CODER: "You are the coder. Carry out the task below in this project, and only that task.",
    Role.REVIEWER: "You are the reviewer. Judge whether the work in this project fulfils the task below.",
}
_LEAVE_STATE = """\
- Leave `.steroids/` and `dispute.md` alone: do not edit, commit, stash, reset or clean them. They hold the
  state of all tasks, which changes while you work.
- The runner sets the task's status. You need not."""
_INSTRUCTIONS = {
    Role.CODER: """\
- Deal with every note above that still applies. A decision on a dispute is final.
- Commit your work, and end each commit message with the line `Task: {id}`.
- If the task cannot be done as it is written, say why with
  `steroids-tui dispute create {id} --type coder --reason TEXT`, and stop.
- When you exit, the task goes to review. You cannot approve or complete it.""",
    Role.REVIEWER: """\
- The work is in the commits whose message has the line `Task: {id}`, and in any uncommitted changes.
- Change no file. A decision on a dispute is final.
- Write your notes first. The coder works from them, so say what is wrong and how to see it.
- Then end your reply with one line: `VERDICT: approve` if the task is done, `VERDICT: reject` if the coder
  must go on, or `VERDICT: dispute` if a person must decide. Write nothing after that line.""",
}


def prompt_for(project: Project, snapshot: Snapshot, task: Task, role: Role) -> str:
    parts = {
        "Task": _task(snapshot, task),
        f"Spec: {task.source_file}": _document(project, task.source_file) if task.source_file else "",
        _GUIDELINES: _document(project, _GUIDELINES) if os.path.lexists(project.root / _GUIDELINES) else "",
        "Earlier rejections and notes, oldest first": "\n\n".join(_notes(project, task)),
        "Decisions on disputes": "\n\n".join(_decisions(snapshot, task)),
        "Instructions": f"{_LEAVE_STATE}\n{_INSTRUCTIONS[role].format(id=task.id)}",
    }
    sections = (f"# {heading}\n\n{text.strip()}" for heading, text in parts.items() if text.strip())
    return without_verdicts("\n\n".join([_OPENINGS[role], *sections])) + "\n"


def _task(snapshot: Snapshot, task: Task) -> str:
    return f"Title: {task.title}\nId: {task.id}\nSection: {snapshot.section_name(task)}\n\n{task.description}"


def _document(project: Project, link: str) -> str:
    excerpt = project.document(link)
    return f"({excerpt.problem})\n\n{excerpt.text}" if excerpt.problem else excerpt.text


def _notes(project: Project, task: Task) -> Iterator[str]:
    for entry in standing(project.history(task)):
        if entry.notes:
            kind = "Rejected by" if entry.verdict is Verdict.REJECTED else "Note from"
            yield f"{kind} {entry.actor.signature}:\n{entry.notes}"


def _decisions(snapshot: Snapshot, task: Task) -> Iterator[str]:
    for dispute in snapshot.disputes_of(task.id):
        if not dispute.is_open:
            fields = {
                "Dispute": dispute.reason,
                "The coder's position": dispute.coder_position,
                "The reviewer's position": dispute.reviewer_position,
                "Decided": f"for the {dispute.resolution}" if dispute.resolution in tuple(Role) else "",
                "Decision": dispute.resolution_notes,
            }
            yield "\n".join(f"{label}: {text}" for label, text in fields.items() if text)


_LONGEST_NOTES = 8000
# Models add emphasis, a heading mark, a full stop or the past tense, whatever they are told.
_VERDICT_LINE = re.compile(
    r"[\s\ufeff*_`#]*+verdict[\s*_`]*+:[\s*_`]*+(approve|reject|dispute)(?:e?d)?[\s*_`.!]*+", re.IGNORECASE
)


class ReviewDecision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    DISPUTE = "dispute"


class Review(NamedTuple):
    decision: ReviewDecision
    notes: str


def read_review(reply: str, prompt: str) -> Review | None:
    """Reads a reviewer's reply: None unless its last line is a verdict.

    An echo of the prompt is no part of the reply.
    """
    text = plain_text(reply).rpartition(plain_text(prompt).strip())[2].strip()
    notes, _, last = text.removesuffix("\n```").rstrip().rpartition("\n")
    if not (match := _VERDICT_LINE.fullmatch(last)):
        return None
    if text.endswith("\n```"):
        notes = re.sub(r"(?:^|\n)```\w*\Z", "", notes)
    notes = notes.strip()
    shortened = notes if len(notes) <= _LONGEST_NOTES else f"…{notes[-_LONGEST_NOTES:]}"
    return Review(ReviewDecision(match[1].lower()), shortened)


def without_verdicts(text: str) -> str:
    """Marks each line that could pass for a verdict, so that an echo of the text is not taken for one."""
    return "\n".join(
        f"(quoted) {plain}" if _VERDICT_LINE.fullmatch(plain := plain_text(line)) else line
        for line in text.split("\n")
    )
