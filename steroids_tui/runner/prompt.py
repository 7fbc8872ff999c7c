"""What an agent is told."""

import os
from collections.abc import Iterator

from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.project import Project
from steroids_tui.runner.verdicts import without_verdicts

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
    for entry in project.history(task):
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
