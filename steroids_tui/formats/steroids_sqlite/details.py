"""What is known of a task beyond its row in a list, and why steroids-cli's runners leave it alone."""

import sqlite3
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

from steroids_tui.formats.steroids_sqlite.invocations import Invocation, read_invocations
from steroids_tui.formats.steroids_sqlite.plan_builder import NEEDS_SECTION
from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.formats.steroids_sqlite.views import (
    ACTIVE,
    BLOCKED,
    MEETS_A_NEED,
    MERGING,
    PARTIAL,
    SKIPPED,
    WORKFLOW,
    extras_of,
    read_actor,
    section_extras_of,
)
from steroids_tui.model.calls import format_money
from steroids_tui.model.details import Detail
from steroids_tui.model.runners import Role
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task
from steroids_tui.model.text import counted, quoted, short_id
from steroids_tui.model.times import format_exact_duration

SKIPS_THE_CODER = (
    "Its coder has succeeded before, so steroids-cli goes straight to review. "
    "To have it coded again, set it to in_progress, or restart it with `steroids-tui tasks reset`."
)
_MOST_LINES = 10
_OF_TASK = "WHERE task_id = ? ORDER BY rowid"


def read_details(
    connection: sqlite3.Connection, schema: Schema, task: Task, snapshot: Snapshot, cut_off: Container[str]
) -> list[Detail]:
    calls = read_invocations(connection, schema, task.id, cut_off)
    notes = schema.select(connection, "task_feedback", "feedback created_by", "", _OF_TASK, [task.id])
    incidents = schema.select(connection, "incidents", "failure_mode resolved_at", "", _OF_TASK, [task.id])
    is_blocked = task.status in BLOCKED
    details = [
        # steroids-cli leaves the reason behind when the task goes on.
        Detail("Blocked" if is_blocked else "Was blocked", task.blocked_reason, is_alarming=is_blocked),
        Detail("Depends on", _tasks(task.depends_on, snapshot), is_shown=False),
        Detail(
            "Needed by",
            _tasks([one.id for one in snapshot.schedule.dependents(task.id)], snapshot),
            is_shown=False,
        ),
        Detail("Next", SKIPS_THE_CODER if skips_the_coder(connection, schema, task) else ""),
        *_own_columns(connection, schema, task, snapshot),
        Detail("Incidents", ", ".join(mode.replace("_", " ") for mode, over in incidents if not over), True),
        *(Detail("Note", f"{text} ({read_actor(who).name})" if who else text) for text, who in notes),
        Detail(
            "Calls", _latest(list(map(_call_line, calls))), is_alarming=bool(calls) and calls[-1].went_wrong
        ),
        Detail("In all", " · ".join([counted(len(calls), "call"), *_spent(calls)]) if len(calls) > 1 else ""),
    ]
    return [detail for detail in details if detail.value]


def skips_the_coder(connection: sqlite3.Connection, schema: Schema, task: Task) -> bool:
    if task.status != WORKFLOW.initial:
        return False
    calls = read_invocations(connection, schema, task.id)
    return any(call.role == Role.CODER and call.status == "completed" for call in calls)


def read_commits(connection: sqlite3.Connection, schema: Schema, task: Task) -> tuple[str, ...]:
    """The commits that are recorded for a task, the latest first."""
    rows = schema.select(connection, "audit", "commit_sha", "", f"{_OF_TASK} DESC", [task.id])
    commits = (extras_of(task).counters.approved_sha, *(commit for (commit,) in rows))
    return tuple(dict.fromkeys(filter(None, commits)))


def _own_columns(
    connection: sqlite3.Connection, schema: Schema, task: Task, snapshot: Snapshot
) -> Iterator[Detail]:
    texts, counters = "file_path file_line reference_task_id", extras_of(task).counters
    for path, line, origin in schema.select(connection, "tasks", texts, "", "WHERE id = ?", [task.id]):
        yield Detail("File", f"{path}:{line}" if path and line else path)
        if earlier := snapshot.tasks.get(origin):
            yield Detail("Follows up", f"{earlier.title} ({earlier.status})")
        troubles = {
            "failure": counters.failure_count,
            "merge failure": counters.merge_failure_count,
            "conflict": extras_of(task).conflicts,
            "rebase attempt": counters.rebase_attempts,
        }
        yield Detail("Trouble", ", ".join(counted(count, noun) for noun, count in troubles.items() if count))
    yield Detail("Merge", " · ".join(filter(None, (counters.merge_phase, short_id(counters.approved_sha)))))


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
        yield format_exact_duration(milliseconds / 1000)
    if tokens := sum(call.tokens for call in calls):
        yield counted(tokens, "token")
    if cost := sum(call.cost or 0 for call in calls):
        yield format_money(cost)


_FREES_A_SECTION = MEETS_A_NEED | {*BLOCKED}
_ACTIVE = (Stage.TODO, Stage.DOING, Stage.REVIEW)
_MOST_NAMED = 3


def why_waiting(task: Task, snapshot: Snapshot, *, is_parallel: bool) -> str:
    if task.status in BLOCKED:
        return (
            f"Blocked: {task.blocked_reason.rstrip('.') or 'no reason is recorded'}. Set its status to go on."
        )
    if task.status == PARTIAL:
        return "Partly done, and the rest is left to a person. No runner picks it up."
    if task.status == SKIPPED:
        return "steroids-cli undoes a skip after 30 minutes, unless health.sanitiseEnabled is off."
    if task.status not in ACTIVE:
        return ""
    obstacle = _obstacle(task, snapshot, is_parallel=is_parallel)
    if task.status == MERGING:
        return f"Approved. {obstacle}" if obstacle else "Approved, and waiting for a runner to merge it."
    return obstacle


def _obstacle(task: Task, snapshot: Snapshot, *, is_parallel: bool) -> str:
    section = snapshot.section_of(task)
    if section is None and is_parallel and not extras_of(task).running_calls:
        return NEEDS_SECTION
    if section and section_extras_of(section).is_skipped:
        return f"Runners pass over its section, {quoted(section.name)}."
    needed = filter(None, map(snapshot.tasks.get, task.depends_on))
    names = [f"{quoted(one.title)} ({one.status})" for one in needed if one.status not in MEETS_A_NEED]
    for other, count in awaited_sections(section, snapshot) if section else ():
        names.append(f"section {quoted(other.name)} ({counted(count, 'task')} left)")
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        return f"Waiting for {', '.join(names[:_MOST_NAMED])}{more}."
    if extras_of(task).is_follow_up and (count := _active_in(snapshot)[task.section_id]):
        return f"A follow-up: it waits for {counted(count, 'other task')} in its section."
    return ""


def awaited_sections(section: Section, snapshot: Snapshot) -> list[tuple[Section, int]]:
    """The sections that this one waits for, each with the number of its tasks that are in the way."""
    needed = filter(None, map(snapshot.sections.get, section.depends_on))
    return [(other, count) for other in needed if (count := _unfinished_in(snapshot)[other.id])]


@lru_cache(maxsize=1)
def _unfinished_in(snapshot: Snapshot) -> Counter[str | None]:
    return Counter(task.section_id for task in snapshot.tasks.values() if task.status not in _FREES_A_SECTION)


@lru_cache(maxsize=1)
def _active_in(snapshot: Snapshot) -> Counter[str | None]:
    active = (task for task in snapshot.tasks.values() if task.stage in _ACTIVE)
    return Counter(task.section_id for task in active if not (task.stored and extras_of(task).is_follow_up))
