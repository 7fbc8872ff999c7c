"""A task's record as the rest of the program sees it."""

from collections.abc import Iterator

from steroids_tui.formats.rover.json_files import count_of, currency_of, fields_of, number_of, text_of
from steroids_tui.formats.rover.records import LANDED, WORKFLOW, Iteration, Record
from steroids_tui.model.details import CallCost
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Task, Verdict

# Rover does not record who gave a command.
_ROVER = Actor(ActorKind.SYSTEM, "rover")


def record_of(task: Task) -> Record:
    if not isinstance(task.stored, Record):
        raise TypeError(f"Task {task.id} is not one of Rover's.")
    return task.stored


def task_of(record: Record) -> Task:
    history, status = list(_entries(record)), record.status
    rounds = max(
        count_of(record.fields.get("iterations")), record.iterations[-1].number if record.iterations else 0
    )
    return Task(
        id=record.id,
        title=record.text("title"),
        status=status,
        stage=WORKFLOW.stage_of(status),
        description=record.text("description"),
        created_at=history[0].time,
        changed_at=max((entry.time for entry in history if entry.time), default=None),
        # Not the length of the history, which a stop cuts short. `rover list` must not move it either.
        version=rounds + record.restarts,
        rejections=sum(entry.verdict is Verdict.REJECTED for entry in history),
        actors=tuple(dict.fromkeys(entry.actor for entry in history)),
        last_entry_by=history[-1].actor,
        # No last verdict: nothing says who merged, so it must not pass for a model's approval.
        defect=record.defect,
        stored=record,
    )


def history_of(record: Record) -> list[AuditEntry]:
    history: list[AuditEntry] = []
    for entry in _entries(record):
        history.append(entry._replace(previous_status=history[-1].status) if history else entry)
    return history


def _entries(record: Record) -> Iterator[AuditEntry]:
    agent = Actor(ActorKind.MODEL, agent_of(record) or "agent")
    status, current, restart = record.status, record.current, _restart(record)
    yield AuditEntry("new", None, record.time("createdAt"), _ROVER, heading="Created")
    for iteration in record.iterations:
        name, created_at, ended_at = f"Iteration {iteration.number}", iteration.created_at, iteration.ended_at
        if restart and restart.time and created_at and restart.time <= created_at:
            yield restart
            restart = None
        if iteration.number > 1:
            notes = _instructions(iteration)
            yield AuditEntry("iterating", None, created_at, _ROVER, Verdict.REJECTED, notes, name)
        elif iteration.run or status != "new":
            yield AuditEntry("in_progress", None, created_at, _ROVER, heading=name)
        if restart and restart.time and ended_at and restart.time <= ended_at:
            yield restart
            restart = None
        if iteration.run and iteration.status in ("completed", "failed"):
            error = text_of(iteration.run.get("error")) if iteration.status == "failed" else ""
            yield AuditEntry(iteration.status, None, ended_at, agent, notes=error)
    if restart:
        yield restart
    # Neither a merge nor a stop has a time of its own, but each is the last thing to touch this one.
    touched_at = record.time("lastStatusCheck")
    if status in LANDED:
        verdict = Verdict.APPROVED if status == "merged" else None
        yield AuditEntry(status, None, touched_at or record.time("completedAt"), _ROVER, verdict)
    elif record.is_stopped or (status == "new" and not record.iterations and "runningAt" in record.fields):
        yield AuditEntry(status, None, touched_at, _ROVER, heading="Stopped")
    elif (
        current is None
        and status in ("completed", "failed")
        and not any(one.ended_at for one in record.iterations[-1:])
    ):
        yield AuditEntry(status, None, record.time(f"{status}At"), agent, notes=record.error)


def _restart(record: Record) -> AuditEntry | None:
    """The history entry for a restart. Only the latest is on record."""
    if not record.restarts:
        return None
    heading = "Restarted" if record.restarts == 1 else f"Restarted ({record.restarts:,} times in all)"
    return AuditEntry("in_progress", None, record.time("lastRestartAt"), _ROVER, heading=heading)


def _instructions(iteration: Iteration) -> str:
    brief = iteration.brief or {}
    return text_of(brief.get("description")) or text_of(brief.get("title"))


def agent_of(record: Record) -> str:
    return ":".join(filter(None, (record.text("agent"), record.text("agentModel"))))


def usage_of(record: Record) -> list[CallCost]:
    """What the task's agents consumed.

    The task's own sum lags behind its iterations, but outlasts them when a stop erases them.
    """
    found = [((one.brief or {}).get("usage"), one.created_at, one.ended_at) for one in record.iterations]
    if not any(fields_of(usage) for usage, _, _ in found):
        found = [
            (
                record.fields.get("usage"),
                record.time("startedAt") or record.time("createdAt"),
                record.time("completedAt"),
            )
        ]
    return [
        CallCost(
            record.id,
            text_of(usage.get("model")) or text_of(usage.get("agent")) or agent_of(record),
            end or start,
            count_of(usage.get("totalTokens"))
            or count_of(usage.get("inputTokens")) + count_of(usage.get("outputTokens")),
            number_of(usage.get("cost")),
            currency_of(usage),
            max((end - start).total_seconds(), 0) if start and end else 0,
        )
        for usage, start, end in found
        if usage and isinstance(usage, dict)
    ]
