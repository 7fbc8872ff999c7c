"""What an agent is told."""

import os
from collections.abc import Iterator, Sequence

from steroids_tui.model.calls import PUT_BACK
from steroids_tui.model.diffs import FileDiff, Patch
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task, Verdict
from steroids_tui.model.text import clean_line, counted
from steroids_tui.model.undone import standing
from steroids_tui.model.work import checks_summary
from steroids_tui.project import Project
from steroids_tui.runner.agents.replies import without_verdicts

_GUIDELINES = "AGENTS.md"
_LONGEST_DIFF = 60_000
_LONGEST_DIFF_LINE = 500
_MOST_FILES = 300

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
- End with a few sentences on what you did, and on anything that you could not do. A person reads them.
- If you cannot go on without a person's decision, or the task cannot be done as it is written, end instead
  with a line that begins `QUESTION:` and asks it. Your work is kept, and your next call has the answer.
- Otherwise the task goes to review when you exit. You cannot approve or complete it.""",
    Role.REVIEWER: """\
- Change no file. A decision on a dispute is final.
- Write your notes first. The coder works from them, so say what is wrong and how to see it.
- Then end your reply with one line: `VERDICT: approve` if the task is done, `VERDICT: reject` if the coder
  must go on, or `VERDICT: dispute` if a person must decide. Write nothing after that line.""",
}


def prompt_for(project: Project, snapshot: Snapshot, task: Task, role: Role, told: Sequence[str] = ()) -> str:
    """`told` is what the agent must know of the place that it works in."""
    is_review = role is Role.REVIEWER
    place = [_where_the_work_is(task)] if is_review else told
    parts = {
        "Task": _task(snapshot, task),
        f"Spec: {task.source_file}": _document(project, task.source_file) if task.source_file else "",
        "Finished tasks that this one builds on": "" if is_review else _dependencies(snapshot, task),
        _GUIDELINES: _document(project, _GUIDELINES) if os.path.lexists(project.root / _GUIDELINES) else "",
        "Earlier rejections and notes, oldest first": "\n\n".join(_notes(project, task)),
        "Decisions on disputes, and answers": "\n\n".join(_decisions(snapshot, task)),
        "Checks, as the runner ran them": checks_summary(task.checks) if is_review else "",
        "The change": _change(project, task) if is_review else "",
        "Instructions": "\n".join([_LEAVE_STATE, *(f"- {line}" for line in place), _INSTRUCTIONS[role]]),
    }
    sections = (f"# {heading}\n\n{text.strip()}" for heading, text in parts.items() if text.strip())
    return without_verdicts("\n\n".join([_OPENINGS[role], *sections])) + "\n"


def _task(snapshot: Snapshot, task: Task) -> str:
    return f"Title: {task.title}\nId: {task.id}\nSection: {snapshot.section_name(task)}\n\n{task.description}"


def _dependencies(snapshot: Snapshot, task: Task) -> str:
    finished = (one for one in map(snapshot.tasks.get, task.depends_on) if one and one.is_finished)
    return "\n".join(
        f"- {clean_line(one.title)} (id {one.id}"
        + (f", commit {one.work.merged_as})" if one.work and one.work.merged_as else ")")
        for one in finished
    )


def _where_the_work_is(task: Task) -> str:
    if task.work and task.work.is_unmerged:
        return f"The work is this worktree's branch: `git diff {task.work.base} HEAD` shows all of it."
    commits = f"the commits whose message has the line `Task: {task.id}`"
    return f"The work is in {commits}, and in any uncommitted changes."


def _change(project: Project, task: Task) -> str:
    """The task's diff. Small files are whole, and the large ones share what room is left."""
    works = [project.work(task), *([] if task.has_unmerged_work else [project.working_tree()])]
    files = [(patch, file) for work in works for patch in reversed(work.patches) for file in patch.files]
    texts = [
        "\n".join(
            f"{'@@ ' if line.kind == '@' else line.kind}{line.text[:_LONGEST_DIFF_LINE]}"
            for line in file.lines
        )
        for _, file in files
    ]
    room, left = _LONGEST_DIFF, len(texts)
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        if len(text := texts[index]) > (share := room // left):
            shown = text[:share].rpartition("\n")[0]
            rest = counted(text.count("\n") - shown.count("\n"), "more line")
            texts[index] = f"{shown}\n… and {rest}; read the file for those"
        room, left = max(room - len(texts[index]), 0), left - 1
    blocks = [
        f"## {clean_line(file.path)} ({_facts(patch, file)})\n\n{text}"
        for (patch, file), text in zip(files[:_MOST_FILES], texts, strict=False)
    ]
    unnamed = [f"And {counted(len(files) - _MOST_FILES, 'more file')}."] if len(files) > _MOST_FILES else []
    return "\n\n".join(
        [*(work.remark for work in works if work.remark and work.has_working_tree), *blocks, *unnamed]
    )


def _facts(patch: Patch, file: FileDiff) -> str:
    return ", ".join([patch.name, f"+{file.added} -{file.removed}", *file.remarks])


def _document(project: Project, link: str) -> str:
    excerpt = project.document(link)
    return f"({excerpt.problem})\n\n{excerpt.text}" if excerpt.problem else excerpt.text


def _notes(project: Project, task: Task) -> Iterator[str]:
    for entry in standing(project.history(task)):
        if entry.notes and not entry.notes.startswith(PUT_BACK):
            kind = "Rejected by" if entry.verdict is Verdict.REJECTED else "Note from"
            yield f"{kind} {entry.actor.signature}:\n{entry.notes}"


def _decisions(snapshot: Snapshot, task: Task) -> Iterator[str]:
    for dispute in snapshot.disputes_of(task.id):
        if dispute.is_open or dispute.is_withdrawn:
            continue
        if dispute.is_question:
            yield f"The coder asked: {dispute.reason}\nThe answer: {dispute.resolution_notes}"
        else:
            fields = {
                "Dispute": dispute.reason,
                "The coder's position": dispute.coder_position,
                "The reviewer's position": dispute.reviewer_position,
                "Decided": f"for the {dispute.resolution}" if dispute.resolution in tuple(Role) else "",
                "Decision": dispute.resolution_notes,
            }
            yield "\n".join(f"{label}: {text}" for label, text in fields.items() if text)
