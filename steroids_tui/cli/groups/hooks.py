"""`hooks`: list, try and run hooks, and read their log."""

from collections.abc import Iterator, Sequence

from steroids_tui.cli.arguments import Argument, whole_number
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import Cell, Column, heading, paragraph, table
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import format_local, parse_time
from steroids_tui.project.hooks.jobs import HookFailed, HookResult, Payload, read_log
from steroids_tui.project.hooks.registry import Entry, run_now
from steroids_tui.services.hooks import event_payload, prepare_run, preview_hooks
from steroids_tui.system.grants import HOW_TO_TRUST

_USUAL_LOG_LENGTH = 20
_COLUMNS = (
    Column("NAME", shrinks=True),
    Column("EVENT"),
    Column("ORIGIN"),
    Column("STATE"),
    Column("CALLS", shrinks=True),
)


def _list(call: Invocation) -> Result:
    entries = call.project.hooks.entries
    shapes = [
        call.config.shown(("hooks", hook["name"])) | {"origin": origin, "trusted": is_trusted}
        for hook, origin, is_trusted in entries
    ]

    def row(entry: Entry) -> Sequence[Cell]:
        hook = entry.hook
        state = Cell("on", Style.GREEN) if entry.is_trusted else Cell("untrusted", Style.YELLOW)
        return (
            Cell(hook["name"]),
            Cell(hook["event"] or ""),
            Cell(entry.origin),
            state if hook["enabled"] else Cell("off", Style.DIM),
            Cell(hook.get("command") or hook.get("url") or ""),
        )

    _warn_of_untrusted(call, entries)
    return Result(
        lambda: {"hooks": shapes},
        lambda screen: table(screen, _COLUMNS, map(row, entries)),
        f"{counted(len(entries), 'hook')}."
        if entries
        else "No hooks. Add one with `steroids-tui config browse`.",
    )


def _test(call: Invocation) -> Result:
    payload = _payload(call)
    found = preview_hooks(call.project, payload)
    entries = [one.entry for one in found]
    previews = {one.entry.hook["name"]: one.lines for one in found}
    shapes = [
        {"name": one.hook["name"], "trusted": one.is_trusted, "preview": previews[one.hook["name"]]}
        for one in entries
    ]

    def lines(screen: Screen) -> Iterator[str]:
        for name, preview in previews.items():
            yield heading(screen, name)
            yield from paragraph(screen, "\n".join(preview))

    _warn_of_untrusted(call, entries)
    remark = "Nothing was run or sent." if entries else f"No hook is set for {payload['event']}."
    return Result(lambda: {"payload": payload, "hooks": shapes}, lines, remark)


def _run(call: Invocation) -> Result:
    if call.arguments.dry_run:
        return _test(call)
    jobs, warnings = prepare_run(call.project, _payload(call))
    call.warn(*warnings)
    results = run_now(jobs)
    if failures := [result.message for result in results if not result.ok]:
        raise HookFailed("\n".join(failures), "`steroids-tui hooks logs` has their output.")
    started = [job.hook["name"] for job in jobs if job.hook.get("async")]
    background = f", and started {len(started)} in the background" if started else ""
    return Result(
        lambda: {"hooks": [result._asdict() for result in results], "started": started},
        lambda screen: _result_lines(call, screen, results),
        f"Ran {counted(len(results), 'hook')}{background}.",
    )


def _logs(call: Invocation) -> Result:
    given = call.arguments
    results = [one for one in read_log(call.project.root, call.warn) if given.hook in (None, one.hook)]
    page = results[: _USUAL_LOG_LENGTH if given.limit is None else given.limit][::-1]
    return Result(
        lambda: {"logs": [result._asdict() for result in page], "total": len(results)},
        lambda screen: _result_lines(call, screen, page),
        f"{len(page):,} of {counted(len(results), 'call')}." if results else "No hook has run yet.",
    )


def _payload(call: Invocation) -> Payload:
    return event_payload(call.project, call.arguments.event, call.arguments.task, call.load)


def _warn_of_untrusted(call: Invocation, entries: Sequence[Entry]) -> None:
    names = [entry.hook["name"] for entry in entries if entry.hook["enabled"] and not entry.is_trusted]
    call.warn(*(f"The hook {quoted(name)} is not trusted. {HOW_TO_TRUST}" for name in names))


def _result_lines(call: Invocation, screen: Screen, results: Sequence[HookResult]) -> Iterator[str]:
    for result in results:
        time = format_local(parse_time(result.time), call.project.clock())
        message = result._replace(output="").message
        style = Style.PLAIN if result.ok else Style.RED
        yield f"{screen.paint(time, Style.DIM)}  {screen.paint(message, style)}"
        if result.output:
            yield from paragraph(screen, result.output)


_EVENT = (
    Argument("event", "such as task.completed"),
    Argument("--task", "use this task, its section or its dispute in place of a sample", "TASK"),
)

GROUP = Group(
    "List, try and run hooks, and read their log.",
    (
        Command("list", "List the hooks, with where each comes from. The default.", "hooks list", _list),
        Command(
            "test",
            "Show what an event's hooks would run or send.",
            "hooks test task.completed",
            _test,
            _EVENT,
        ),
        Command(
            "run",
            "Run an event's hooks now. Exits 6 if one fails.",
            "hooks run task.completed --task refund",
            _run,
            _EVENT,
        ),
        Command(
            "logs",
            "Show the latest calls of this project's hooks.",
            "hooks logs --hook announce --limit 5",
            _logs,
            (
                Argument("--hook", "only the hook of this name", "NAME"),
                Argument(
                    "--limit",
                    f"show at most this many (default: {_USUAL_LOG_LENGTH})",
                    "N",
                    convert=whole_number,
                ),
            ),
        ),
    ),
)
