"""`dispute`: open, read and settle disagreements between a coder and a reviewer."""

from collections.abc import Iterator, Sequence

from steroids_tui.cli.arguments import TASK, Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import dispute_json, entry_json, task_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, block, fields, heading, paragraph, table
from steroids_tui.cli.task_text import history_lines, time_text
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.changes import (
    OpenDispute,
)
from steroids_tui.model.disputes import DISPUTE_TYPES, MINOR, Decision, Dispute, Side
from steroids_tui.model.lookup import find_dispute
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted
from steroids_tui.model.times import format_age
from steroids_tui.services.disputes import (
    DisputeResult,
    is_stale,
    list_disputes,
    open_dispute,
    resolve_dispute,
    set_position,
)

_COLUMNS = (
    Column("ID"),
    Column("STATUS"),
    Column("TYPE"),
    Column("TASK", shrinks=True),
    Column("REASON", shrinks=True),
    Column("AGE", right=True),
)


def _list(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    status = call.arguments.status or "open"
    disputes = list_disputes(call.project, snapshot, status, only_stale=call.arguments.stale)
    ids = call.shown_ids(snapshot.disputes)

    def row(dispute: Dispute) -> Sequence[Cell]:
        return (
            Cell(ids[dispute.id], Style.DIM),
            _status_cell(call, dispute),
            Cell(dispute.type),
            Cell(_task_title(dispute, snapshot)),
            Cell(dispute.reason),
            Cell(format_age(dispute.created_at, now), Style.DIM),
        )

    return Result(
        lambda: {
            "disputes": [dispute_json(one, snapshot, stale=is_stale(call.project, one)) for one in disputes]
        },
        lambda screen: table(screen, _COLUMNS, map(row, disputes)),
        _list_remark(len(disputes), len(snapshot.disputes), status, stale=call.arguments.stale),
    )


def _list_remark(shown: int, total: int, status: str, *, stale: bool) -> str:
    if stale:
        return f"{counted(shown, 'stale dispute')}."
    count = counted(shown, "dispute" if status == "all" else f"{status} dispute")
    return f"{count}; --status all lists all {total:,}." if shown < total else f"{count}."


def _show(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    dispute = find_dispute(snapshot, call.arguments.id)
    task = snapshot.tasks.get(dispute.task_id)
    history = call.project.history(task) if task else []

    def lines(screen: Screen) -> Iterator[str]:
        yield heading(screen, f"Dispute on {_task_title(dispute, snapshot)}")
        yield from fields(
            screen,
            {
                "Id": dispute.id,
                "Status": _status_cell(call, dispute),
                "Type": dispute.type,
                "Task": f"{task.id} ({task.status})" if task else dispute.task_id,
                "Opened": time_text(dispute.created_at, now),
                "Opened by": dispute.created_by,
                "Decision": dispute.resolution,
                "Resolved": time_text(dispute.resolved_at, now),
                "Resolved by": dispute.resolved_by,
            },
        )
        yield from block(screen, "Reason", paragraph(screen, dispute.reason))
        for side in Side:
            position = dispute.position(side) or "None recorded."
            yield from block(screen, f"{side.capitalize()}'s position", paragraph(screen, position))
        yield from block(screen, "Resolution", paragraph(screen, dispute.resolution_notes))
        yield from block(screen, "The task's history", history_lines(screen, history, now))

    return Result(lambda: {**_data(call, dispute, snapshot), "audit": list(map(entry_json, history))}, lines)


def _create(call: Invocation) -> Result:
    given = call.arguments
    kind, side = given.type or OpenDispute.type, given.side and Side(given.side)
    return _opened(
        call, open_dispute(call.operation, given.task, given.reason, kind, given.position or "", side)
    )


def _log(call: Invocation) -> Result:
    return _opened(call, open_dispute(call.operation, call.arguments.task, call.arguments.notes, MINOR))


def _opened(call: Invocation, result: DisputeResult) -> Result:
    return _report(call, result, call.shown_ids(result.plan.snapshot.disputes)[result.dispute.id])


def _position(call: Invocation) -> Result:
    given = call.arguments
    return _report(call, set_position(call.operation, given.id, Side(given.side), given.position))


def _resolve(call: Invocation) -> Result:
    given = call.arguments
    return _report(
        call,
        resolve_dispute(
            call.operation, given.id, given.decision and Decision(given.decision), given.notes or ""
        ),
    )


def _report(call: Invocation, result: DisputeResult, new_id: str = "") -> Result:
    return call.report(result.plan, _data(call, result.dispute, result.plan.snapshot), new_id)


def _data(call: Invocation, dispute: Dispute, snapshot: Snapshot) -> Json:
    task = snapshot.tasks.get(dispute.task_id)
    return {
        "dispute": dispute_json(dispute, snapshot, stale=is_stale(call.project, dispute)),
        "task": task_json(task, snapshot, call.project.clock()) if task else None,
    }


def _status_cell(call: Invocation, dispute: Dispute) -> Cell:
    if is_stale(call.project, dispute):
        return Cell("stale", Style.RED)
    return Cell(dispute.status, Style.YELLOW if dispute.is_open else Style.GREEN)


def _task_title(dispute: Dispute, snapshot: Snapshot) -> str:
    task = snapshot.tasks.get(dispute.task_id)
    return task.title if task else "a deleted task"


_ID = Argument("id", "the dispute's id, the start of its id, or its task's title")
_SIDE = Argument(
    "--side", "whose position it is", choices=tuple(side.value for side in Side), convert=str.lower
)
_POSITION = Argument("--position", "that side's argument", "TEXT")

GROUP = Group(
    "Open, read and settle disputes.",
    (
        Command(
            "list",
            "List disputes: the open ones, unless told otherwise. The default.",
            "dispute list --stale",
            _list,
            (
                Argument("--status", "default: open", choices=("open", "resolved", "all"), convert=str.lower),
                Argument("--stale", "only those that have been open for too long"),
            ),
        ),
        Command("show", "Show both positions and the task's history.", "dispute show 3f2a", _show, (_ID,)),
        Command(
            "create",
            "Open a dispute, which holds its task until it is resolved.",
            'dispute create refund --reason scope --position "The spec has no partial refunds"',
            _create,
            (
                TASK,
                Argument("--reason", "what the disagreement is about", "TEXT", required=True),
                _POSITION._replace(help="one side's argument"),
                _SIDE._replace(help="whose it is (default: reviewer for that type, else coder)"),
                Argument(
                    "--type",
                    f"one of {', '.join(DISPUTE_TYPES)} (default: {OpenDispute.type})",
                    "TYPE",
                    choices=DISPUTE_TYPES,
                    convert=str.lower,
                ),
            ),
        ),
        Command(
            "log",
            "Record a minor disagreement, which does not hold its task.",
            'dispute log refund --notes "Would have named it credit"',
            _log,
            (TASK, Argument("--notes", "what the disagreement is about", "TEXT", required=True)),
        ),
        Command(
            "position",
            "Record or replace one side's position.",
            'dispute position 3f2a --side reviewer --position "Section 4 implies them"',
            _position,
            (_ID, _SIDE._replace(required=True), _POSITION._replace(required=True)),
        ),
        Command(
            "resolve",
            "Settle a dispute, and complete its task or send it back to work.",
            "dispute resolve 3f2a --decision coder",
            _resolve,
            (
                _ID,
                Argument(
                    "--decision",
                    "coder completes the task, retry leaves it to the runners as it is, "
                    "and the others send it back to work. A question needs none",
                    choices=tuple(decision.value for decision in Decision),
                    convert=str.lower,
                ),
                Argument("--notes", "why, or the answer to a question; a custom decision needs them", "TEXT"),
            ),
        ),
    ),
)
