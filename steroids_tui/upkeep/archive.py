"""The Markdown archive of purged tasks."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from steroids_tui.checklist.rendering import one_line
from steroids_tui.files.reading import Encoding, TextFile, read_text
from steroids_tui.files.writing import replace_file, write_error
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, History, Task, Verdict, Workflow
from steroids_tui.model.text import counted


def completion(history: Sequence[AuditEntry], workflow: Workflow) -> AuditEntry | None:
    """The entry that completed the task. A note added afterwards does not make it younger."""
    return _last_move_to(workflow.done, history)


def archive_text(
    tasks: Sequence[Task], snapshot: Snapshot, history: History, workflow: Workflow, now: datetime
) -> str:
    groups: dict[str | None, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.section_id if task.section_id in snapshot.sections else None].append(task)
    lines = [f"# Archived Tasks - {_day(now)}"]
    for members in filter(None, (groups[key] for key in (*snapshot.sections, None))):
        lines += [
            "",
            f"## {one_line(snapshot.section_name(members[0]))} ({counted(len(members), 'task')})",
            "",
        ]
        for task in members:
            lines += [f"- [x] {one_line(task.title)}", *_facts(history(task), workflow)]
    return "\n".join(lines) + "\n"


def append_archive(path: Path, text: str) -> None:
    """Synced when it returns. A purge that is tried again does not add the same block twice."""
    file = read_text(path) or TextFile(path, "", Encoding(), None)
    line_end = "\r\n" if "\r\n" in file.text else "\n"
    block = text.replace("\n", line_end)
    if file.text.endswith(block):
        return
    if file.text:
        gap = line_end if file.text.endswith("\n") else line_end * 2
        block = gap + block
    try:
        Path(os.path.realpath(path)).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    replace_file(path, file.encoding.encode(file.text + block), expected=file.stamp)


def _facts(history: Sequence[AuditEntry], workflow: Workflow) -> Iterator[str]:
    completed = completion(history, workflow)
    if completed is None:
        yield "  - Completed: unknown"
        return
    completer = (_last_move_to(workflow.review, history) or completed).actor
    yield f"  - Completed: {_day(completed.time)} by {one_line(completer.signature)}"
    if completed.verdict is Verdict.APPROVED:
        yield f"  - Approved: {_day(completed.time)} by {one_line(completed.actor.signature)}"


def _last_move_to(status: str, history: Sequence[AuditEntry]) -> AuditEntry | None:
    return next(
        (entry for entry in reversed(history) if entry.status == status != entry.previous_status), None
    )


def _day(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d}" if time else "unknown"
