"""What the database knows of a task beyond its row in a list."""

import sqlite3
from collections.abc import Iterator, Sequence

from steroids_tui.formats.common import money, span
from steroids_tui.formats.steroids_sqlite.invocations import Invocation, read_invocations
from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.formats.steroids_sqlite.views import BLOCKED, extras_of, read_actor
from steroids_tui.formats.steroids_sqlite.waiting import MEETS_A_NEED
from steroids_tui.model.details import Detail
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted

_MOST_LINES = 10
_OF_TASK = "WHERE task_id = ? ORDER BY rowid"


def read_details(
    connection: sqlite3.Connection, schema: Schema, task: Task, snapshot: Snapshot
) -> list[Detail]:
    calls = read_invocations(connection, schema, task.id)
    notes = schema.select(connection, "task_feedback", "feedback created_by", "", _OF_TASK, [task.id])
    incidents = schema.select(connection, "incidents", "failure_mode resolved_at", "", _OF_TASK, [task.id])
    needed_by = schema.select(
        connection, "task_dependencies", "task_id", "", "WHERE depends_on_task_id = ?", [task.id]
    )
    is_blocked = task.status in BLOCKED
    details = [
        # steroids-cli leaves the reason behind when the task goes on.
        Detail("Blocked" if is_blocked else "Was blocked", task.blocked_reason, is_alarming=is_blocked),
        Detail("Depends on", _tasks(extras_of(task).needs, snapshot)),
        Detail("Needed by", _tasks([key for (key,) in needed_by], snapshot)),
        *_own_columns(connection, schema, task, snapshot),
        Detail("Incidents", ", ".join(mode.replace("_", " ") for mode, over in incidents if not over), True),
        *(Detail("Note", f"{text} ({read_actor(who).name})" if who else text) for text, who in notes),
        Detail(
            "Calls", _latest(list(map(_call_line, calls))), is_alarming=bool(calls) and calls[-1].went_wrong
        ),
        Detail("In all", " · ".join([counted(len(calls), "call"), *_spent(calls)]) if len(calls) > 1 else ""),
    ]
    return [detail for detail in details if detail.value]


def read_work_place(connection: sqlite3.Connection, schema: Schema, task: Task) -> WorkPlace:
    rows = schema.select(connection, "audit", "commit_sha", "", f"{_OF_TASK} DESC", [task.id])
    commits = (extras_of(task).counters.approved_sha, *(commit for (commit,) in rows))
    return WorkPlace(tuple(dict.fromkeys(filter(None, commits))))


def _own_columns(
    connection: sqlite3.Connection, schema: Schema, task: Task, snapshot: Snapshot
) -> Iterator[Detail]:
    texts, counters = "file_path file_line reference_task_id", extras_of(task).counters
    for path, line, origin, conflicts in schema.select(
        connection, "tasks", texts, "conflict_count", "WHERE id = ?", [task.id]
    ):
        yield Detail("File", f"{path}:{line}" if path and line else path)
        yield Detail("Follows up", _tasks([origin], snapshot))
        troubles = {
            "failure": counters.failure_count,
            "merge failure": counters.merge_failure_count,
            "conflict": conflicts,
            "rebase attempt": counters.rebase_attempts,
        }
        yield Detail("Trouble", ", ".join(counted(count, noun) for noun, count in troubles.items() if count))
    yield Detail("Merge", " · ".join(filter(None, (counters.merge_phase, counters.approved_sha[:8]))))


def _tasks(task_ids: Sequence[str], snapshot: Snapshot) -> str:
    tasks = sorted(
        filter(None, map(snapshot.tasks.get, task_ids)), key=lambda one: one.status not in MEETS_A_NEED
    )
    return _latest([f"{task.title} ({task.status})" for task in tasks])


def _latest(lines: list[str]) -> str:
    hidden = len(lines) - _MOST_LINES
    return "\n".join([f"({hidden:,} more)", *lines[hidden:]] if hidden > 1 else lines)


def _call_line(call: Invocation) -> str:
    status = [] if call.status == "completed" else [call.status]
    return " · ".join([f"{call.role} {call.model}", *status, *_spent([call])])


def _spent(calls: Sequence[Invocation]) -> Iterator[str]:
    if milliseconds := sum(call.milliseconds for call in calls):
        yield span(milliseconds / 1000)
    if tokens := sum(call.tokens for call in calls):
        yield counted(tokens, "token")
    if cost := sum(call.cost or 0 for call in calls):
        yield money(cost)
