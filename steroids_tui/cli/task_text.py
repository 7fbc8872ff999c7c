"""Tasks and their history, as a person reads them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from steroids_tui.cli.tables import Cell, Column, block, fields, heading, paragraph, table
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.details import Detail
from steroids_tui.model.fields import Priority
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import AuditEntry, Lock, Stage, Task, Verdict
from steroids_tui.model.text import listed
from steroids_tui.model.times import format_age, format_ago, format_local
from steroids_tui.model.work import checks_summary

_STAGE_STYLES = {
    Stage.TODO: Style.PLAIN,
    Stage.DOING: Style.CYAN,
    Stage.REVIEW: Style.YELLOW,
    Stage.STUCK: Style.RED,
    Stage.DONE: Style.GREEN,
}
_TASK_COLUMNS = (
    Column("ID"),
    Column("STATUS"),
    Column("TITLE", shrinks=True),
    Column("SECTION", shrinks=True),
    Column("AGE", right=True),
    Column("FLAGS"),
)
_HISTORY_COLUMNS = (
    Column("TIME"),
    Column("STATUS", shrinks=True),
    Column("VERDICT"),
    Column("BY", shrinks=True),
)


def task_table(
    screen: Screen, tasks: Iterable[Task], snapshot: Snapshot, ids: Mapping[str, str], now: datetime
) -> Iterator[str]:
    def row(task: Task) -> Sequence[Cell]:
        section = snapshot.section_of(task)
        flags = (
            task.priority if task.priority is not Priority.NORMAL else "",
            "held" if task.hold else "",
            "waiting" if snapshot.schedule.is_waiting(task) else "",
            f"rejected:{task.rejections}" if task.rejections else "",
            task.work.summary if task.work else "",
            "checks failed" if not all(one.passed for one in task.checks) else "",
            "locked" if snapshot.live_lock(task, now) else "",
        )
        return (
            Cell(ids[task.id], Style.DIM),
            Cell(task.shown_status, _STAGE_STYLES[task.stage]),
            Cell(task.title),
            Cell(section.name if section else ""),
            Cell(format_age(task.changed_at, now), Style.DIM),
            Cell(" ".join(filter(None, flags))),
        )

    return table(screen, _TASK_COLUMNS, map(row, tasks))


def task_detail(
    screen: Screen,
    task: Task,
    snapshot: Snapshot,
    now: datetime,
    details: Sequence[Detail],
    waiting: str,
) -> Iterator[str]:
    dispute, lock = snapshot.holding_dispute(task.id), snapshot.live_lock(task, now)
    yield heading(screen, task.title)
    yield from fields(
        screen,
        {
            "Id": task.id,
            "Status": Cell(task.status, _STAGE_STYLES[task.stage]),
            "Held by": f"dispute {dispute.id}: {dispute.reason}" if dispute else "",
            "Locked by": lock_text(lock, now),
            "Waiting": "" if dispute or lock else waiting,
            "Priority": snapshot.schedule.priority_text(task),
            "Depends on": _named(task.depends_on, snapshot),
            "Unblocks": _named((one.id for one in snapshot.schedule.dependents(task.id)), snapshot),
            "Assignee": task.assignee,
            "Section": snapshot.section_name(task),
            "Spec": task.source_file,
            "Branch": f"{task.work.branch} → {task.work.target} ({task.work.summary})" if task.work else "",
            "Checks": checks_summary(task.checks),
            "Rejections": str(task.rejections or ""),
            "Created": time_text(task.created_at, now),
            "Updated": time_text(task.changed_at, now) if task.changed_at != task.created_at else "",
        },
    )
    yield from block(screen, "Description", paragraph(screen, task.description))
    yield from block(
        screen,
        "Details",
        (line for one in details for line in paragraph(screen, f"{one.label}: {one.value}")),
    )


def spec_lines(screen: Screen, excerpt: Excerpt) -> Iterator[str]:
    if excerpt.problem:
        yield from (screen.paint(line, Style.YELLOW) for line in paragraph(screen, excerpt.problem))
    if excerpt.text:
        yield from paragraph(screen, excerpt.text)


def history_lines(screen: Screen, history: Sequence[AuditEntry], now: datetime) -> Iterator[str]:
    """A table, with each entry's notes whole beneath its row."""
    lines = table(screen, _HISTORY_COLUMNS, (_history_row(entry, now) for entry in history))
    for notes, line in zip(["", *(entry.notes for entry in history)], lines, strict=False):
        yield line
        if notes:
            yield from paragraph(screen, notes, indent="    ")


def lock_text(lock: Lock | None, now: datetime) -> str:
    return f"runner {lock.runner_id} {lock.term(now)}" if lock else ""


def time_text(time: datetime | None, now: datetime) -> str:
    return f"{format_local(time, now)} ({format_ago(time, now)})" if time else ""


def _named(ids: Iterable[str], snapshot: Snapshot) -> str:
    statuses = (
        (key, snapshot.tasks[key].shown_status if key in snapshot.tasks else "unknown") for key in ids
    )
    return listed([f"{snapshot.schedule.name(key)} ({status})" for key, status in statuses], most=20)


def _history_row(entry: AuditEntry, now: datetime) -> Sequence[Cell]:
    moved = entry.previous_status not in (None, entry.status)
    return (
        Cell(format_local(entry.time, now), Style.DIM),
        Cell(entry.heading or (f"{entry.previous_status} → {entry.status}" if moved else entry.status)),
        Cell(entry.verdict or "", Style.GREEN if entry.verdict is Verdict.APPROVED else Style.RED),
        Cell(entry.actor.signature),
    )
