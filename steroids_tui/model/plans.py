"""What a batch of changes would do, worked out before anything is written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from steroids_tui.model.changes import Change, RetryMerge
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Section, Task
from steroids_tui.model.work import APPROVED_NOT_MERGED


class TaskEdit(NamedTuple):
    """A task before and after a step.

    `before` is None for a new task and `after` for a deleted one; they are equal for a reordered one.
    """

    before: Task | None
    after: Task | None
    entry: AuditEntry | None = None


class SectionEdit(NamedTuple):
    before: Section | None
    after: Section | None


class DisputeEdit(NamedTuple):
    before: Dispute | None
    after: Dispute


class OwnEdit(NamedTuple):
    """Something to store that no snapshot shows. Only the format whose rule made it knows what it is."""

    content: object


Edit = TaskEdit | SectionEdit | DisputeEdit | OwnEdit
# A task before a whole batch and after it.
TaskChangePair = tuple[Task | None, Task | None]


class Step(NamedTuple):
    """A change that the rules accept. With no edits, the project is already as the change wants it."""

    change: Change
    summary: str
    edits: tuple[Edit, ...]
    undo: Change | None
    warnings: tuple[str, ...]
    # What a person should be told before agreeing, for a change that asks first.
    confirmation: str


class Refusal(NamedTuple):
    change: Change
    error: SteroidsError


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    refusals: tuple[Refusal, ...]
    # The project once the steps are taken.
    snapshot: Snapshot
    # What went wrong around a write that itself succeeded.
    notices: tuple[str, ...] = ()
    # The hooks that it would fire or, once it is saved, has fired.
    hooks: tuple[str, ...] = ()
    # A warning for each hook that would have fired but may not.
    skipped_hooks: tuple[str, ...] = ()
    # Set beforehand if a section or project hook would fire. The last step's confirmation ends with it.
    hook_question: str = ""

    @property
    def edits(self) -> Iterator[Edit]:
        return (edit for step in self.steps for edit in step.edits)

    @property
    def changes_anything(self) -> bool:
        return any(step.edits for step in self.steps)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return (*dict.fromkeys(warning for step in self.steps for warning in step.warnings), *self.notices)

    @property
    def all_warnings(self) -> tuple[str, ...]:
        """What to tell once it is saved, when it is also known which hooks were skipped."""
        return (*self.warnings, *self.skipped_hooks)

    def task_changes(self) -> list[TaskChangePair]:
        """One pair for each task that is touched, however many steps touch it."""
        first: dict[str, Task | None] = {}
        for edit in self.edits:
            if isinstance(edit, TaskEdit) and (task := edit.before or edit.after):
                first.setdefault(task.id, edit.before)
        return [(before, self.snapshot.tasks.get(key)) for key, before in first.items()]

    def queued_tasks(self) -> list[Task]:
        """The tasks that it has put in the merge queue."""
        ids = {
            edit.after.id: None
            for step in self.steps
            for edit in step.edits
            if isinstance(edit, TaskEdit) and edit.after
            if isinstance(step.change, RetryMerge)
            or (edit.entry and edit.entry.notes.startswith(APPROVED_NOT_MERGED))
        }
        return [task for key in ids if (task := self.snapshot.tasks.get(key)) and task.awaits_merge]

    def with_notices(self, notices: Iterable[str]) -> "Plan":
        added = tuple(notices)
        return replace(self, notices=(*self.notices, *added)) if added else self

    def whole(self) -> "Plan":
        """This plan if every change was accepted; otherwise raises the first refusal."""
        if self.refusals:
            raise self.refusals[0].error
        return self
