"""`projects`: how each of the person's projects stands, and what needs the person in them all."""

from datetime import datetime

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Style
from steroids_tui.model.text import counted, short_id
from steroids_tui.model.times import format_age, utc_now
from steroids_tui.services.discovery import Discovery
from steroids_tui.services.inbox import Entry, InboxRow, State, inbox_count, inbox_of
from steroids_tui.services.places import Place

_LONGEST_WAIT = 30
_COLUMNS = (
    Column("PROJECT", shrinks=True),
    Column("FORMAT"),
    Column("DONE", right=True),
    Column("RUNNERS"),
    Column("NEEDS YOU", right=True),
    Column("PATH", shrinks=True),
    Column("NOTE", shrinks=True),
)


_INBOX_COLUMNS = (
    Column("PROJECT", shrinks=True),
    Column("NEEDS"),
    Column("TASK"),
    Column("WHAT", shrinks=True),
    Column("HOLDS UP", right=True),
    Column("AGE", right=True),
)
_NO_PROJECTS = "No projects. Those that you open in the app are listed, and those under projects.basePath."


def _discover(call: Invocation) -> tuple[list[Entry], Place | None]:
    """All the projects, and which is the one here."""
    project, given = call.project_if_any, call.arguments
    here = Place(project.root, project.format_name) if project else None
    discovery = Discovery(call.config, here, settings=given.set or (), count_large=given.count_large)
    discovery.start(only_here=given.demo)
    try:
        if not discovery.finished.wait(None if given.count_large else _LONGEST_WAIT):
            call.warn(f"Not everything was found and counted within {_LONGEST_WAIT} seconds.")
    finally:
        discovery.stop()
    call.warn(*discovery.warnings)
    return discovery.entries, here


def _list(call: Invocation) -> Result:
    entries, here = _discover(call)
    return Result(
        lambda: {"projects": [_json(entry, here) for entry in entries]},
        lambda screen: table(screen, _COLUMNS, map(_row, entries)),
        counted(len(entries), "project") if entries else _NO_PROJECTS,
    )


def _inbox(call: Invocation) -> Result:
    entries, _ = _discover(call)
    rows, now = inbox_of(entries), utc_now()
    present = sum(entry.summary.state is not State.MISSING for entry in entries)
    nothing = f"Nothing needs you in {counted(present, 'project')}." if present else _NO_PROJECTS
    return Result(
        lambda: {"items": [_item_json(row) for row in rows]},
        lambda screen: table(screen, _INBOX_COLUMNS, (_item_row(row, now) for row in rows)),
        inbox_count(rows) if rows else nothing,
    )


def _item_json(row: InboxRow) -> Json:
    place, item = row
    return {
        "project": place.name,
        "path": str(place.root),
        "format": place.format_name or None,
        "kind": item.kind.name.lower(),
        "label": item.label,
        "title": item.title,
        "reason": item.reason or None,
        "taskId": item.task_id or None,
        "disputeId": item.dispute_id or None,
        "holdsUp": item.holds_up,
        "since": time_json(item.since),
    }


def _item_row(row: InboxRow, now: datetime) -> list[Cell]:
    place, item = row
    return [
        Cell(place.name),
        Cell(item.label, Style.RED if item.is_pressing else Style.YELLOW),
        Cell(short_id(item.task_id), Style.DIM),
        Cell(f"{item.title}: {item.reason}" if item.dispute_id and item.reason else item.title),
        Cell(f"{item.holds_up:,}" if item.holds_up else "", Style.YELLOW),
        Cell(format_age(item.since, now) if item.since else "", Style.DIM),
    ]


def _json(entry: Entry, here: Place | None) -> Json:
    place, summary = entry.place, entry.summary
    numbers = {
        "done": summary.progress.done,
        "total": summary.progress.total,
        "runners": summary.working_runners + summary.paused_runners,
        "pausedRunners": summary.paused_runners,
        "lostRunners": summary.lost_runners,
        "needsYou": summary.need_count,
    }
    return {
        "name": place.name,
        "path": str(place.root),
        "format": place.format_name or None,
        "current": place == here,
        "sources": sorted(entry.sources),
        "lastLookedAt": time_json(entry.last_look),
        "state": summary.state,
        "note": summary.remark or None,
        **(numbers if summary.state is State.OK else dict.fromkeys(numbers)),
    }


def _row(entry: Entry) -> list[Cell]:
    place, summary = entry.place, entry.summary
    done, total = summary.progress
    runners = (
        (summary.working_runners, "working"),
        (summary.paused_runners, "paused"),
        (summary.lost_runners, "lost"),
    )
    is_counted = summary.state is State.OK
    return [
        Cell(place.name),
        Cell(place.format_name, Style.DIM),
        Cell(f"{done:,}/{total:,}")
        if is_counted
        else Cell(summary.state, Style.RED if summary.state is State.BROKEN else Style.DIM),
        Cell(
            ", ".join(f"{count} {word}" for count, word in runners if count),
            Style.RED if summary.lost_runners else Style.YELLOW if summary.paused_runners else Style.GREEN,
        ),
        Cell(f"{summary.need_count:,}" if is_counted else "", Style.YELLOW if summary.needs else Style.DIM),
        Cell(place.short_path, Style.DIM),
        Cell("" if summary.state is State.MISSING else summary.remark, Style.DIM),
    ]


_COUNT_LARGE = Argument("--count-large", "count very large projects too, however long that takes")

GROUP = Group(
    "See how all your projects stand.",
    (
        Command(
            "list",
            "List recent and registered projects and those under projects.basePath, the most needy first.",
            "projects list --set projects.basePath=~/code",
            _list,
            (_COUNT_LARGE,),
        ),
        Command(
            "inbox",
            "List what needs you in all those projects, the most urgent first.",
            "projects inbox --json",
            _inbox,
            (_COUNT_LARGE,),
        ),
    ),
)
