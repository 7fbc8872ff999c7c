"""`projects`: how each of the person's projects stands."""

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import time_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Style
from steroids_tui.model.text import counted
from steroids_tui.services.discovery import Discovery, Entry, Place, State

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


def _list(call: Invocation) -> Result:
    project, given = call.project_if_any, call.arguments
    here = Place(project.root, project.format_name) if project else None
    discovery = Discovery(call.config, here, settings=given.set or (), count_large=given.count_large)
    discovery.start(only_here=given.demo)
    try:
        if not discovery.finished.wait(None if given.count_large else _LONGEST_WAIT):
            call.warn(f"Not everything was found and counted within {_LONGEST_WAIT} seconds.")
    finally:
        discovery.stop()
    entries = discovery.entries
    call.warn(*discovery.warnings)
    return Result(
        lambda: {"projects": [_json(entry, here) for entry in entries]},
        lambda screen: table(screen, _COLUMNS, map(_row, entries)),
        counted(len(entries), "project")
        if entries
        else "No projects. Those that you open in the app are listed, and those under projects.basePath.",
    )


def _json(entry: Entry, here: Place | None) -> Json:
    place, summary = entry.place, entry.summary
    numbers = {
        "done": summary.progress.done,
        "total": summary.progress.total,
        "runners": summary.working_runners,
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
    runners = ((summary.working_runners, "working"), (summary.lost_runners, "lost"))
    is_counted = summary.state is State.OK
    return [
        Cell(place.name),
        Cell(place.format_name, Style.DIM),
        Cell(f"{done:,}/{total:,}")
        if is_counted
        else Cell(summary.state, Style.RED if summary.state is State.BROKEN else Style.DIM),
        Cell(
            ", ".join(f"{count} {word}" for count, word in runners if count),
            Style.RED if summary.lost_runners else Style.GREEN,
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
    ),
)
