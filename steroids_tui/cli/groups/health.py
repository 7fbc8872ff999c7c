"""`health`: the score and its causes, for a person or for cron."""

from collections.abc import Iterable, Iterator

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, heading, table
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.health import PERFECT, Cause, Health
from steroids_tui.model.text import quoted
from steroids_tui.services.health import Alarm, examine, sound_alarm

_BELOW_THRESHOLD = 7
_LISTED = 10
_COLUMNS = (Column("ID"), Column("TITLE", shrinks=True), Column("WHY", shrinks=True))


def _health(call: Invocation) -> Result:
    report = examine(call.project, call.load)
    health = report.health
    alarm = Alarm() if call.arguments.dry_run else sound_alarm(call.project, report)
    call.warn(*report.doubts, *alarm.warnings)
    return Result(
        lambda: {
            "score": health.score,
            "threshold": health.threshold,
            "status": health.status,
            "failedChecks": health.failed_checks,
            "causes": [_cause_json(cause) for cause in health.causes],
            "hooks": alarm.hooks,
        },
        lambda screen: _lines(call, screen, health, report.snapshot.tasks),
        f"Fired {', '.join(map(quoted, alarm.hooks))}." if alarm.hooks else "",
        _BELOW_THRESHOLD if health.is_critical else 0,
    )


def _cause_json(cause: Cause) -> Json:
    items = [
        {
            "taskId": one.task_id or None,
            "runnerId": one.runner_id or None,
            "title": one.title,
            "reason": one.reason,
        }
        for one in cause.culprits
    ]
    return {"check": cause.check.name, "count": len(items), "points": cause.points, "items": items}


def _style(health: Health) -> Style:
    if health.is_critical:
        return Style.RED
    return Style.YELLOW if health.causes else Style.GREEN


def _lines(call: Invocation, screen: Screen, health: Health, task_ids: Iterable[str]) -> Iterator[str]:
    score = heading(screen, f"Health {health.score}/{PERFECT}")
    yield f"{score}: {screen.paint(health.status, _style(health))} (threshold {health.threshold})"
    ids = call.shown_ids(task_ids) if health.causes else {}
    for cause in health.causes:
        listed = cause.culprits if call.arguments.verbose else cause.culprits[:_LISTED]
        rows = ((Cell(ids.get(one.task_id, "")), Cell(one.title), Cell(one.reason)) for one in listed)
        yield from ("", heading(screen, f"{cause.summary}: -{cause.points}"), *table(screen, _COLUMNS, rows))
        if unlisted := len(cause.culprits) - len(listed):
            yield screen.paint(f"And {unlisted:,} more; --verbose lists them all.", Style.DIM)


_SUMMARY = "Score the project from 0 to 100, with the causes. Exits 7 below health.threshold."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "health --json", _health),))
