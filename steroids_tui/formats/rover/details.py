"""What Rover records of a task beyond its title and status."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from steroids_tui.formats.rover.event_log import log_path, read_events
from steroids_tui.formats.rover.json_files import Fields, count_of, currency_of, fields_of, number_of, text_of
from steroids_tui.formats.rover.records import UNMERGED, UNSTARTED, Iteration, Record
from steroids_tui.formats.rover.views import agent_of, usage_of
from steroids_tui.model.calls import format_money
from steroids_tui.model.details import CallCost, Detail
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.model.times import format_exact_duration
from steroids_tui.system.confinement import Boundary

_SHORT_CONTAINER_ID = 12


def details_of(boundary: Boundary, record: Record) -> list[Detail]:
    return [detail for detail in _details(boundary, record) if detail.value]


def why_waiting(record: Record) -> str:
    status = record.status
    if record.is_stopped and status != "new":
        return f"It was stopped, though Rover still lists it as {status}."
    if status == UNSTARTED:
        return (
            "Rover started no container for its last iteration, and calls it iterating all the same. "
            f"To go back to the iteration before, delete {clean_line(record.iterations[-1].folder)}. "
            "A stop frees it too, but erases every iteration."
        )
    if status == UNMERGED:
        return (
            "Rover calls it merged, but the merge failed, and Rover will not try again. If the merge is half "
            "done, finish it, or take it back with `git merge --abort`. "
            f"To start afresh, run `git merge {clean_line(record.text('branchName'))}`."
        )
    if status == "failed" and record.stored_status == "new":
        return "Its restart started no container. See that Docker or Podman is running, and restart it again."
    if record.is_running:
        step = step_of(record)
        return (
            f"Its agent last reported from the step {quoted(step)}."
            if step
            else "Waiting for its container to report."
        )
    return {
        "new": "Nothing is working on it. A restart starts it.",
        "completed": "Waiting for you to merge it, or to iterate on it.",
        "failed": "Rover does not retry it. Restart it, or iterate with new instructions.",
    }.get(status, "")


def step_of(record: Record) -> str:
    current = record.current
    return text_of(current.run.get("currentStep")) if current and current.run else ""


def progress_of(record: Record) -> int:
    current = record.current
    return min(count_of(current.run.get("progress")), 100) if current and current.run else 0


def _details(boundary: Boundary, record: Record) -> Iterator[Detail]:
    yield Detail("Error", record.error, is_alarming=True)
    yield Detail("Failed step", _failed_step(boundary, record), is_alarming=True)
    if record.is_running and record.current:
        yield Detail("Step", f"{step_of(record)} ({progress_of(record)}%)")
    yield Detail("Agent", agent_of(record))
    yield Detail("Workflow", record.text("workflowName") or "swe")
    branch, source = record.text("branchName"), record.text("sourceBranch")
    yield Detail("Branch", f"{branch}, from {source}" if branch and source else branch)
    yield Detail("Iterations", str(len(record.iterations) or ""))
    yield Detail("Duration", _duration(record))
    yield Detail("Cost", _spent(usage_of(record)))
    yield Detail("Cost in the log", _spent(list(_logged_usage(boundary, record))))
    yield Detail("Restarts", str(record.restarts or ""))
    yield Detail("Container", record.text("containerId")[:_SHORT_CONTAINER_ID])
    exit_code = record.text("exitCode")
    yield Detail("Exit code", exit_code, is_alarming=exit_code != "0" and record.status == "failed")
    yield Detail("Source", text_of(fields_of(record.fields.get("source")).get("url")))
    for name, value in fields_of(record.fields.get("inputs")).items():
        if value != record.text("description"):
            yield Detail(f"Input {name}", text_of(value))
    if record.status in (UNMERGED, UNSTARTED):
        yield Detail("Stored status", record.stored_status)
    elif record.stored_status != record.status:
        yield Detail("Stored status", f"{record.stored_status}, until `rover list` runs")


def _duration(record: Record) -> str:
    """The time that agents worked, without the waits between iterations."""
    times = ((one.time("startedAt"), one.ended_at or one.time("updatedAt")) for one in record.iterations)
    spans = [(end - start).total_seconds() for start, end in times if start and end]
    return (
        f"{format_exact_duration(sum(spans))}{' up to this step' if record.is_running else ''}"
        if any(spans)
        else ""
    )


def _spent(usages: list[CallCost]) -> str:
    costs: defaultdict[str, float] = defaultdict(float)
    for usage in usages:
        if usage.cost is not None:
            costs[usage.currency] += usage.cost
    parts = [format_money(cost, currency) for currency, cost in costs.items()]
    tokens = sum(usage.tokens for usage in usages)
    return " · ".join([*parts, *([counted(tokens, "token")] if tokens else [])])


def _logged_usage(boundary: Boundary, record: Record) -> Iterator[CallCost]:
    """Usage from the logs of iterations that have no sum: a running one, or one from Rover 2.2 or 2.3."""
    unsummed = (one for one in record.iterations if "usage" not in (one.brief or {}))
    for event in (event for one in unsummed for event in _events(boundary, record, one)):
        if event.get("event") == "step_complete":
            tokens, cost = count_of(event.get("tokens")), number_of(event.get("cost"))
            yield CallCost(record.id, "", None, tokens, cost, currency_of(event))


def _failed_step(boundary: Boundary, record: Record) -> str:
    if record.status != "failed" or record.current is None:
        return ""
    for event in reversed(_events(boundary, record, record.current)):
        if event.get("event") in ("step_fail", "workflow_start"):
            return text_of(event.get("stepName"))
    return ""


def _events(boundary: Boundary, record: Record, iteration: Iteration) -> list[Fields]:
    with suppress(BrokenFile):
        if path := log_path(boundary, record, iteration):
            return read_events(path)
    return []
