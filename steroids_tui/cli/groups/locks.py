"""`locks`: see and release what runners hold."""

from collections.abc import Sequence
from datetime import datetime

from steroids_tui.cli.commands import Argument, Command, Group, Json, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import lock_json
from steroids_tui.cli.screen import Style
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.task_text import lock_text
from steroids_tui.model.changes import Change
from steroids_tui.model.errors import BadArguments, BrokenFile, Locked
from steroids_tui.model.lookup import find_section, find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import format_local
from steroids_tui.services.locks import Held, all_locks

_COLUMNS = (
    Column("ID"),
    Column("ON"),
    Column("NAME", shrinks=True),
    Column("RUNNER"),
    Column("STATE"),
    Column("EXPIRES"),
)
_HELD = "held"


class _Judge:
    """Tells the locks that still protect something from those that do not."""

    def __init__(self, call: Invocation) -> None:
        self.now: datetime = call.project.clock()
        try:
            self._gone = {runner.id for runner in call.project.runners() if runner.is_gone}
        except BrokenFile as error:
            self._gone = set()
            call.warn(f"Dead runners cannot be told from others. {error.message}")

    def state(self, held: Held) -> str:
        if not held.lock.is_live(self.now):
            return "expired"
        return "abandoned" if held.lock.runner_id in self._gone else _HELD

    def json(self, held: Held) -> Json:
        fields = {"id": held.subject.id, "name": _name(held), "state": self.state(held)}
        return {**fields, **lock_json(held.lock, _scope(held))}


def _scope(held: Held) -> str:
    return "task" if isinstance(held.subject, Task) else "section"


def _name(held: Held) -> str:
    return held.subject.title if isinstance(held.subject, Task) else held.subject.name


def _list(call: Invocation) -> Result:
    snapshot, judge = call.load(), _Judge(call)
    locks = all_locks(snapshot)
    ids = call.shown_ids([*snapshot.tasks, *snapshot.sections])
    runner_ids = call.shown_ids({held.lock.runner_id for held in locks})

    def row(held: Held) -> Sequence[Cell]:
        state = judge.state(held)
        return (
            Cell(ids[held.subject.id], Style.DIM),
            Cell(_scope(held)),
            Cell(_name(held)),
            Cell(runner_ids[held.lock.runner_id]),
            Cell(state, Style.PLAIN if state == _HELD else Style.YELLOW),
            Cell(format_local(held.lock.expires_at, judge.now)),
        )

    remark = f"{counted(len(locks), 'lock')}." if locks else "Nothing is locked."
    return Result(
        lambda: {"locks": [judge.json(held) for held in locks]},
        lambda screen: table(screen, _COLUMNS, map(row, locks)),
        remark,
    )


def _release(call: Invocation) -> Result:
    given, judge = call.arguments, _Judge(call)
    if (given.task is None) == (given.section is None):
        raise BadArguments("Name either a task or a --section.")
    released: list[Held] = []

    def choose(snapshot: Snapshot) -> list[Change]:
        if given.task is None:
            subjects = [find_section(snapshot, given.section)]
            released[:] = [held for held in all_locks(snapshot) if held.subject in subjects]
        else:
            task = find_task(snapshot, given.task)
            released[:] = [Held(task, task.lock)] if task.lock else []
            if (section := snapshot.section_of(task)) and section.lock and section.lock.is_live(judge.now):
                call.warn(f"Its section {quoted(section.name)} stays locked; --section releases that.")
        for held in released:
            if held.lock.is_live(judge.now) and not given.force:
                raise Locked(
                    f"{quoted(_name(held))} is locked by {lock_text(held.lock, judge.now)}.",
                    "Add --force to release it.",
                )
        return [held.release for held in released]

    return _report(call, judge, call.change(choose), released, "It is not locked")


def _cleanup(call: Invocation) -> Result:
    judge = _Judge(call)
    released: list[Held] = []

    def choose(snapshot: Snapshot) -> list[Change]:
        released[:] = [held for held in all_locks(snapshot) if judge.state(held) != _HELD]
        return [held.release for held in released]

    return _report(call, judge, call.change(choose), released, "No lock has expired or been abandoned")


def _report(call: Invocation, judge: _Judge, plan: Plan, released: list[Held], if_none: str) -> Result:
    summaries = [step.summary for step in plan.steps] or [if_none]
    return call.outcome(summaries, {"locks": list(map(judge.json, released))}, changed=bool(released))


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
