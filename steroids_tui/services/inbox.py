"""One project's part of the inbox: each thing that needs a person, with what ranks it among all others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from steroids_tui.model.attention import Need, need_label, needs_of
from steroids_tui.model.fields import Priority
from steroids_tui.model.runners import RunAlert, RunnerStatus, run_alerts
from steroids_tui.model.schedule import PRIORITY_RANKS
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted
from steroids_tui.project import Project


class Trouble(IntEnum):
    """What concerns a whole project. It sorts with `Need`: before any task if all work has stopped."""

    RUN_FAILED = -3
    BROKEN = -2
    RUN_PAUSED = -1
    NOT_COUNTED = len(Need)


class Item(NamedTuple):
    kind: Need | Trouble
    # A few words, such as "needs review".
    label: str
    title: str
    reason: str = ""
    task_id: str = ""
    dispute_id: str = ""
    holds_up: int = 0
    priority: Priority = Priority.NORMAL
    since: datetime | None = None

    @property
    def rank(self) -> tuple[int, int, int, float]:
        waiting_since = self.since.timestamp() if self.since else float("inf")
        return self.kind, -self.holds_up, PRIORITY_RANKS[self.priority], waiting_since

    @property
    def key(self) -> str | tuple[str, str]:
        """What stays the same about it from one count to the next."""
        return self.task_id or (self.label, self.title)

    @property
    def is_known_need(self) -> bool:
        """False where it stands for a project whose needs could not be counted."""
        return self.kind not in (Trouble.BROKEN, Trouble.NOT_COUNTED)

    @property
    def is_pressing(self) -> bool:
        return self.kind < Need.REVIEW


def alert_item(alert: RunAlert) -> Item:
    kind = Trouble.RUN_FAILED if alert.has_ended else Trouble.RUN_PAUSED
    reason, since = " ".join(alert.reason.split()), alert.runners[0].completed_at
    label = alert.label if alert.has_ended else "run paused"
    return Item(kind, label, reason if alert.has_ended else alert.label, reason, since=since)


def task_items(
    project: Project, snapshot: Snapshot, statuses: Sequence[RunnerStatus], needs: Mapping[str, Need]
) -> Iterator[Item]:
    """An item for each of these needs, which `needs_of` has found."""
    schedule = snapshot.schedule
    # Of a task's open disputes, the one that its need stands for comes last.
    open_disputes = (one for one in snapshot.disputes.values() if one.is_open)
    disputes = {
        one.task_id: one for one in sorted(open_disputes, key=lambda one: (one.is_question, one.moves_task))
    }
    for task_id, need in needs.items():
        task, dispute = snapshot.tasks[task_id], disputes[task_id] if need.is_dispute else None
        is_loop = need is Need.REJECTION_LOOP
        if dispute:
            reason = dispute.reason
        elif is_loop:
            reason = f"It has been rejected {counted(task.rejections, 'time')}."
        else:
            reason = project.why_waiting(task, snapshot, statuses)
        yield Item(
            need,
            need_label(need, task, project.history(task) if is_loop else ()),
            task.title,
            reason,
            task_id,
            dispute.id if dispute else "",
            schedule.holding_up(task),
            schedule.priority(task),
            dispute.created_at if dispute else task.changed_at,
        )


def as_it_stands(
    item: Item, project: Project, snapshot: Snapshot, statuses: Sequence[RunnerStatus]
) -> Item | None:
    """An item of an earlier count, as it is now. None if it needs nobody any more."""
    now = project.clock()
    if not item.is_known_need:
        return item
    if not item.task_id:
        return next((one for one in map(alert_item, run_alerts(statuses, now)) if one.key == item.key), None)
    if item.task_id not in snapshot.tasks:
        return None
    alone = replace(snapshot, tasks={item.task_id: snapshot.tasks[item.task_id]})
    needs = needs_of(alone, now, project.dispute_timeout, statuses)
    return next(task_items(project, snapshot, statuses, needs), None)
