"""Undo and redo. Each is a new change, checked by the same rules as any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from steroids_tui.model.changes import (
    AddTask,
    Change,
    ReopenDispute,
    ResolveDispute,
    RestoreSection,
    RestoreTask,
    TaskChange,
)
from steroids_tui.model.plans import Plan, Step, TaskEdit
from steroids_tui.model.tasks import Revision


class _Lineage(NamedTuple):
    """A task as our last change left it. `era` counts how often somebody else got in between."""

    revision: Revision
    era: int


class _Move(NamedTuple):
    change: Change
    # What takes `change` back, when that is the person's original change and not a mere reversal.
    original: Change | None
    task_id: str | None
    era: int


@dataclass(frozen=True)
class Entry:
    """One key press worth of changes. It has no moves if it cannot be undone."""

    summary: str
    moves: tuple[_Move, ...]
    # The hooks that the change fired, which undoing it cannot call back.
    hooks: tuple[str, ...] = ()


class Replay(NamedTuple):
    entry: Entry
    changes: list[Change]
    is_undo: bool

    def planned(self, make_plan: Callable[[Sequence[Change]], Plan]) -> tuple["Replay", Plan]:
        """The replay and its plan. A task's second change is made to the revision that its first leaves."""
        plan = make_plan(self.changes)
        moved = (
            {
                before.id: (before.revision, after.revision)
                for before, after in plan.task_changes()
                if before and after
            }
            if plan.refusals
            else {}
        )
        later = {
            id(change): replace(change, revision=revisions[1])
            for change, _ in plan.refusals
            if isinstance(change, TaskChange) and (revisions := moved.get(change.task_id))
            if change.revision == revisions[0] != revisions[1]
        }
        if not later:
            return self, plan
        replay = self._replace(changes=[later.get(id(change), change) for change in self.changes])
        return replay, make_plan(replay.changes)


class UndoStack:
    """The saved changes that can be undone or redone.

    Our own later changes and their undoing move a task's revision too, so a stored revision goes out of
    date. It is brought up to date unless somebody else has touched the task, and then the rules refuse.
    """

    def __init__(self) -> None:
        self._done: list[Entry] = []
        self._undone: list[Entry] = []
        self._lineages: dict[str, _Lineage] = {}

    @property
    def can_undo(self) -> bool:
        return bool(self._done and self._done[-1].moves)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def record(self, plan: Plan, summary: str) -> None:
        self._follow(plan)
        if plan.changes_anything:
            self._undone.clear()
        if moves := self._reversals(plan.steps):
            self._done.append(Entry(summary, moves, plan.hooks))
        elif plan.changes_anything:
            self.record_irreversible(summary)

    def record_irreversible(self, summary: str, *, is_final: bool = False) -> None:
        """Records a write that cannot be undone, so that an undo meant for it reaches no older change.

        With `is_final` the older changes are forgotten: the tasks that they were made to may be gone.
        """
        if is_final:
            self._done.clear()
            self._undone.clear()
        self._done.append(Entry(summary, ()))

    def pass_irreversible(self) -> Entry | None:
        """Steps back to the last change that can be undone, and returns it. Stays if there is none."""
        if not any(entry.moves for entry in self._done):
            return None
        while not self._done[-1].moves:
            self._done.pop()
        return self._done[-1]

    def next_replay(self, *, undo: bool) -> Replay | None:
        stack = self._done if undo else self._undone
        return Replay(stack[-1], list(map(self._rebased, stack[-1].moves)), undo) if stack else None

    def record_replay(self, replay: Replay, plan: Plan) -> None:
        """Records an undo or a redo. What was refused is dropped: it will not apply later either."""
        self._follow(plan)
        source, target = (self._done, self._undone) if replay.is_undo else (self._undone, self._done)
        if replay.entry in source[-1:]:
            source.pop()
        moves = self._redoings(replay, plan) if replay.is_undo else self._reversals(plan.steps)
        if moves:
            target.append(Entry(replay.entry.summary, moves, () if replay.is_undo else plan.hooks))

    def _reversals(self, steps: Sequence[Step]) -> tuple[_Move, ...]:
        # Deleting a new task also undoes the status that it was given, and a redo brings both back.
        added = {step.change.task_id for step in steps if isinstance(step.change, AddTask)}
        return tuple(
            self._move(step.undo, step, step.change)
            for step in reversed(steps)
            if step.undo and not (isinstance(step.change, TaskChange) and step.change.task_id in added)
        )

    def _redoings(self, replay: Replay, plan: Plan) -> tuple[_Move, ...]:
        originals = {
            id(change): move.original for change, move in zip(replay.changes, replay.entry.moves, strict=True)
        }
        moves = []
        for step in reversed(plan.steps):
            # Adding a thing afresh would lose the history that it had gathered.
            restores = isinstance(step.undo, RestoreTask | RestoreSection)
            if again := step.undo if restores else originals[id(step.change)]:
                moves.append(self._move(again, step, None))
        return tuple(moves)

    def _move(self, change: Change, step: Step, original: Change | None) -> _Move:
        edited = (edit.after.id for edit in step.edits if isinstance(edit, TaskEdit) and edit.after)
        task_id = change.task_id if isinstance(change, TaskChange) else next(edited, None)
        lineage = self._lineages.get(task_id or "")
        return _Move(change, original, task_id, lineage.era if lineage else 0)

    def _rebased(self, move: _Move) -> Change:
        change, lineage = move.change, self._lineages.get(move.task_id or "")
        if (
            lineage
            and lineage.era == move.era
            and isinstance(change, TaskChange | ResolveDispute | ReopenDispute)
        ):
            return replace(change, revision=lineage.revision)
        return change

    def _follow(self, plan: Plan) -> None:
        for step in plan.steps:
            if isinstance(step.change, TaskChange):
                self._note(step.change.task_id, step.change.revision, step.change.revision)
            for edit in step.edits:
                if isinstance(edit, TaskEdit) and (task := edit.after or edit.before):
                    self._note(task.id, edit.before.revision if edit.before else None, task.revision)

    def _note(self, task_id: str, before: Revision | None, after: Revision) -> None:
        """Follows a task's revision.

        Nobody can have got in before a task that we add, even if it comes back with less history.
        """
        known = self._lineages.get(task_id, _Lineage(before or after, 0))
        self._lineages[task_id] = _Lineage(after, known.era + (before not in (None, known.revision)))
