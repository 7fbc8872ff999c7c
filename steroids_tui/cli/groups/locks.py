"""`locks`: see and release what runners hold."""

from collections.abc import Sequence

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import lock_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Style
from steroids_tui.model.text import counted
from steroids_tui.model.times import format_local
from steroids_tui.services.locks import (
    HeldLock,
    LockState,
    LockStates,
    Released,
    all_locks,
    clean_up_locks,
    release_lock,
)

_COLUMNS = (
    Column("ID"),
    Column("ON"),
    Column("NAME", shrinks=True),
    Column("RUNNER"),
    Column("STATE"),
    Column("EXPIRES"),
)


def _states(call: Invocation) -> LockStates:
    states = LockStates(call.project)
    call.warn(*states.warnings)
    return states


def _json(held: HeldLock, states: LockStates) -> Json:
    fields = {"id": held.subject.id, "name": held.name, "state": states.of(held.lock)}
    return {**fields, **lock_json(held.lock, held.scope)}


def _list(call: Invocation) -> Result:
    snapshot, states = call.load(), _states(call)
    locks = all_locks(snapshot)
    ids = call.shown_ids([*snapshot.tasks, *snapshot.sections])
    runner_ids = call.shown_ids({held.lock.runner_id for held in locks})

    def row(held: HeldLock) -> Sequence[Cell]:
        state = states.of(held.lock)
        return (
            Cell(ids[held.subject.id], Style.DIM),
            Cell(held.scope),
            Cell(held.name),
            Cell(runner_ids[held.lock.runner_id]),
            Cell(state, Style.PLAIN if state is LockState.HELD else Style.YELLOW),
            Cell(format_local(held.lock.expires_at, states.now)),
        )

    remark = f"{counted(len(locks), 'lock')}." if locks else "Nothing is locked."
    return Result(
        lambda: {"locks": [_json(held, states) for held in locks]},
        lambda screen: table(screen, _COLUMNS, map(row, locks)),
        remark,
    )


def _release(call: Invocation) -> Result:
    states = _states(call)
    released = release_lock(call.operation, task=call.arguments.task, section=call.arguments.section)
    return _report(call, states, released, "It is not locked")


def _cleanup(call: Invocation) -> Result:
    states = _states(call)
    return _report(
        call, states, clean_up_locks(call.operation, states), "No lock has expired or been abandoned"
    )


def _report(call: Invocation, states: LockStates, released: Released, if_none: str) -> Result:
    call.warn(*released.warnings)
    summaries = [step.summary for step in released.plan.steps] or [if_none]
    data = {"locks": [_json(held, states) for held in released.locks]}
    return call.outcome(summaries, data, changed=bool(released.locks))


GROUP = Group(
    "See and release the locks that runners hold.",
    (
        Command("list", "List the locks on tasks and sections. The default.", "locks list", _list),
        Command(
            "release",
            "Release one lock. Until it has expired, that takes --force.",
            'locks release "Card form" --force',
            _release,
            (
                Argument("task", "its title, a part of it, its id or the start of its id", optional=True),
                Argument("--section", "release this section's lock instead", "SECTION"),
            ),
        ),
        Command("cleanup", "Release expired locks, and those of dead runners.", "locks cleanup", _cleanup),
    ),
)
