"""How each project stands, and the inbox: all that needs a person in any of them, in one order."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import NamedTuple

from steroids_tui.model.attention import Need, need_label, needs_of
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.fields import Priority
from steroids_tui.model.runners import RunAlert, RunnerState, RunnerStatus, run_alerts
from steroids_tui.model.schedule import PRIORITY_RANKS
from steroids_tui.model.snapshot import Progress, Snapshot
from steroids_tui.model.text import counted
from steroids_tui.model.times import Clock
from steroids_tui.project import Project
from steroids_tui.services.places import Place, Source, require_present

# Loading more takes seconds, and as much memory as having the project open.
LARGEST_COUNTED = 32 << 20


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
            need_label(need, task, snapshot, project.history(task) if is_loop else ()),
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


class State(StrEnum):
    COUNTING = "counting"
    OK = "ok"
    LARGE = "large"
    BROKEN = "broken"
    MISSING = "missing"


class Summary(NamedTuple):
    state: State = State.COUNTING
    # Why there are no numbers, or why they may be short.
    remark: str = ""
    progress: Progress = Progress()
    # How many tasks need a person for each reason, the most urgent first.
    needs: Mapping[Need, int] = {}
    working_runners: int = 0
    paused_runners: int = 0
    lost_runners: int = 0
    alerts: Sequence[RunAlert] = ()
    # An item for each of the alerts and the needs, the most urgent first.
    items: Sequence[Item] = ()

    @property
    def need_count(self) -> int:
        return sum(self.needs.values()) + len(self.alerts)


def summarise(place: Place, settings: Sequence[str], clock: Clock, *, count_large: bool = False) -> Summary:
    try:
        require_present(place)
        project = Project.open(
            place.root,
            format_name=place.format_name,
            read_only=True,
            no_hooks=True,
            settings=settings,
            clock=clock,
        )
        with closing(project):
            if not count_large and (size := _size_of(project)) > LARGEST_COUNTED:
                return Summary(State.LARGE, f"At {size >> 20:,} MiB it is too large to count in passing.")
            return summary_of(project, project.load())
    except NoProject as error:
        return Summary(State.MISSING, error.message)
    except SteroidsError as error:
        return Summary(State.BROKEN, error.message.replace(f"{place.root}{os.sep}", ""))


def summary_of(project: Project, snapshot: Snapshot) -> Summary:
    now = project.clock()
    remarks = [f"Its files have {counted(len(snapshot.problems), 'problem')}."] if snapshot.problems else []
    statuses: Sequence[RunnerStatus] = ()
    try:
        statuses = project.runner_statuses()
    except SteroidsError as error:
        remarks.append(f"Its runners are not known. {error.message}")
    states = [seen.state for seen in statuses if seen.is_here]
    needs, alerts = needs_of(snapshot, now, project.dispute_timeout, statuses), run_alerts(statuses, now)
    items = [*map(alert_item, alerts), *task_items(project, snapshot, statuses, needs)]
    return Summary(
        State.OK,
        " ".join(remarks),
        snapshot.progress,
        Counter(needs.values()),
        sum(state.is_working and state is not RunnerState.PAUSED for state in states),
        states.count(RunnerState.PAUSED),
        sum(state.is_lost for state in states),
        alerts,
        sorted(items, key=lambda item: item.rank),
    )


def _size_of(project: Project) -> int:
    size = 0
    for name in project.state_files:
        with suppress(OSError):
            size += (project.root / name).stat().st_size
    return size


class Entry(NamedTuple):
    place: Place
    sources: frozenset[Source] = frozenset()
    last_look: datetime | None = None
    summary: Summary = Summary()

    @property
    def rank(self) -> tuple[object, ...]:
        """The most needy first; then the broken, the latest looked at, and last the missing."""
        summary = self.summary
        return (
            -summary.need_count,
            -summary.lost_runners,
            {State.BROKEN: 0, State.MISSING: 2}.get(summary.state, 1),
            -self.last_look.timestamp() if self.last_look else 0,
            self.place.name.lower(),
            str(self.place.root),
            self.place.format_name,
        )


class InboxRow(NamedTuple):
    place: Place
    item: Item

    @property
    def key(self) -> tuple[Place, object]:
        return self.place, self.item.key


_UNCOUNTED = {
    State.COUNTING: (Trouble.NOT_COUNTED, "not counted yet"),
    State.LARGE: (Trouble.NOT_COUNTED, "large, not counted"),
    State.BROKEN: (Trouble.BROKEN, "cannot be read"),
    State.OK: (Trouble.NOT_COUNTED, "partly counted"),
}


def inbox_of(entries: Iterable[Entry]) -> list[InboxRow]:
    """What needs a person, the most urgent first. A project that may hide some has a row that says so."""
    rows: list[InboxRow] = []
    for place, _, _, summary in sorted(entries, key=lambda entry: entry.place):
        rows += (InboxRow(place, item) for item in summary.items)
        if summary.state in _UNCOUNTED and (summary.remark or summary.state is State.COUNTING):
            kind, label = _UNCOUNTED[summary.state]
            rows.append(InboxRow(place, Item(kind, label, summary.remark, summary.remark)))
    return sorted(rows, key=lambda row: row.item.rank)


def inbox_count(rows: Sequence[InboxRow]) -> str:
    unknown = sum(not row.item.is_known_need for row in rows)
    known = counted(len(rows) - unknown, "item")
    return f"{known}, and {counted(unknown, 'project')} not fully counted" if unknown else known
