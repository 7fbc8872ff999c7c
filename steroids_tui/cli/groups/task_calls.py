"""`tasks note` and `tasks transcript`: talking to a task's agents, and reading what they did."""

from collections.abc import Iterator
from itertools import chain

from steroids_tui.cli.arguments import TASK, Argument, positive_number
from steroids_tui.cli.commands import Command
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import heading
from steroids_tui.cli.terminal import Screen
from steroids_tui.model.calls import call_summary
from steroids_tui.model.lookup import find_task
from steroids_tui.model.transcript import event_text
from steroids_tui.services import tasks


def _note(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    if given.interrupt and (refusal := project.why_no_runner()):
        raise refusal
    plan, task = tasks.add_note(call.operation, given.task, given.text)
    result = call.report(plan, {"task": task_json(task, plan.snapshot, project.clock())})
    if not given.interrupt or given.dry_run:
        return result
    from steroids_tui.runner.control import interrupt_call  # Most notes need no runner.

    return result._replace(remark=f"{result.remark} {interrupt_call(project, task)}")


def _transcript(call: Invocation) -> Result:
    from steroids_tui.project.transcripts import find_call, read_transcript

    snapshot, now = call.load(), call.project.clock()
    task = find_task(snapshot, call.arguments.task)
    number, found = find_call(task, call.arguments.call)
    events = read_transcript(call.project.root, task.id, number, found)

    def lines(screen: Screen) -> Iterator[str]:
        title = heading(
            screen, f"{task.title}: call {number} of {len(task.calls)}, {call_summary(found, now)}"
        )
        texts = (event_text(event, folded=not call.arguments.verbose).split("\n") for event in events)
        return chain([title], *texts)

    return Result(
        lambda: {
            "task": task_json(task, snapshot, now),
            "number": number,
            "call": found.json_fields(),
            "events": [
                {"kind": one.kind, "text": one.text, "toolId": one.tool_id or None, "failed": one.failed}
                for one in events
            ],
        },
        lines,
        "" if events else "The agent has given no output.",
    )


CALL_COMMANDS = (
    Command(
        "note",
        "Leave a note that the agents will read, even while they work on the task.",
        'tasks note refund "Use the existing ledger"',
        _note,
        (
            TASK,
            Argument("text", "the note"),
            Argument("--interrupt", "start a running call again with the note, keeping its work"),
        ),
    ),
    Command(
        "transcript",
        "Show what an agent said and did in a call. --verbose unfolds the tools' results.",
        "tasks transcript refund --call 1",
        _transcript,
        (TASK, Argument("--call", "which call, from 1 (default: the latest)", "N", convert=positive_number)),
    ),
)
