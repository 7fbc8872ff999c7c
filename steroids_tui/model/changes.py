"""The changes that can be asked of a project. The app and the command line build the same ones."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar, TypeVar, dataclass_transform

from steroids_tui.model.calls import Call
from steroids_tui.model.disputes import Decision, Side
from steroids_tui.model.fields import Hold, Origin, Priority
from steroids_tui.model.runners import Assignment
from steroids_tui.model.tasks import Actor, Revision, Section, Task
from steroids_tui.model.work import CheckResult, TaskWork

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def change_class(kind: type[T]) -> type[T]:
    """Makes a change a dataclass. It is frozen for the type checker alone, since that slows each start."""
    return dataclass(eq=False, repr=False)(kind)


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(frozen=True)
class Context:
    """Who acts, when, and whether they have agreed to override locks."""

    actor: Actor
    now: datetime
    force: bool = False
    assignment: Assignment | None = None
    # Whether a model's approval is only advice.
    needs_person: bool = False


@change_class
class Change:
    # Completes the sentence "This format cannot ...".
    ability: ClassVar[str]
    # An undo that may make a task done again, which is no news.
    reverts_status: ClassVar[bool] = False

    @property
    def kinds(self) -> tuple[type["Change"], ...]:
        """The kinds of change that a format must take in order to take this one."""
        return (type(self),)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


@change_class
class TaskChange(Change):
    """A change to a task at the `revision` that the person saw. If it has moved since, it is refused."""

    task_id: str
    revision: Revision


@change_class
class AddTask(Change):
    ability = "add tasks"
    title: str
    section_id: str | None = None
    # The other editable fields, by name.
    values: Mapping[str, str] = field(default_factory=dict)
    after_id: str | None = None
    # Chosen up front, so that the task on screen and the task that is saved are the same one.
    task_id: str = field(default_factory=new_id)
    priority: Priority = Priority.NORMAL
    # These may be tasks that the same batch adds, earlier or later.
    depends_on: tuple[str, ...] = ()
    hold: Hold | None = None
    origin: Origin | None = None
    # Whether a person asked for this one task, as opposed to importing it. Only then may it start an agent.
    is_typed: bool = False

    @property
    def kinds(self) -> tuple[type[Change], ...]:
        parts = {
            SetPriority: self.priority is not Priority.NORMAL,
            SetDependencies: self.depends_on,
            SetHold: self.hold,
            SetOrigin: self.origin,
        }
        return (type(self), *(kind for kind, is_used in parts.items() if is_used))


@change_class
class PlanningChange(Change):
    """Sets one of the `PLANNING_FIELDS`. If it no longer has the value that was `seen`, it is refused."""

    task_id: str


@change_class
class SetPriority(PlanningChange):
    ability = "give a task a priority"
    seen: Priority
    priority: Priority


@change_class
class SetDependencies(PlanningChange):
    ability = "make a task depend on another"
    seen: tuple[str, ...]
    depends_on: tuple[str, ...]
    # For an undo, which may put back an unknown id or a cycle that the file had.
    verbatim: bool = False


@change_class
class SetHold(PlanningChange):
    ability = "put tasks on hold"
    seen: Hold | None
    hold: Hold | None


@change_class
class SetOrigin(PlanningChange):
    ability = "record where a task was imported from"
    seen: Origin | None
    origin: Origin | None


@change_class
class EditTask(TaskChange):
    """Sets the editable fields that `values` names. An empty text clears one."""

    ability = "edit tasks"
    values: Mapping[str, str]
    # For an undo, which puts texts back with the space that stood around them.
    verbatim: bool = False


@change_class
class SetStatus(TaskChange):
    """Sets a status. With the one that the task already has, this records the notes alone."""

    ability = "set a task's status"
    status: str
    notes: str = ""


@change_class
class RevertStatus(SetStatus):
    """An undo, which may also go back to a status that this program would never choose."""

    reverts_status = True


@change_class
class Approve(TaskChange):
    ability = "approve tasks"
    notes: str = ""
    # The commit that the person saw. A branch that has moved on from it is not merged.
    commit: str = ""


@change_class
class Reject(TaskChange):
    ability = "reject tasks"
    notes: str
    # The commit that the person saw, which the next round is compared with.
    commit: str = ""


@change_class
class Skip(TaskChange):
    """Passes over a task. `partly` says that some of the work is done."""

    ability = "skip tasks"
    notes: str = ""
    partly: bool = False


@change_class
class ResetRejections(TaskChange):
    """Starts the count of rejections again. An undo gives the count that it had."""

    ability = "reset a rejection count"
    notes: str = ""
    count: int = 0


@change_class
class AddNote(Change):
    """A note for the agents to read. It decides nothing, so no revision is needed."""

    ability = "take notes for the agents"
    task_id: str | None
    text: str
    note_id: str = field(default_factory=new_id)


@change_class
class Assign(TaskChange):
    """Gives a task to an agent. An empty name leaves the task with nobody."""

    ability = "assign tasks"
    assignee: str


@change_class
class SetBlockedReason(TaskChange):
    ability = "record why a task is blocked"
    reason: str


@change_class
class RestartTask(TaskChange):
    ability = "restart tasks"


@change_class
class StopTask(TaskChange):
    ability = "stop tasks"


@change_class
class PushTask(TaskChange):
    ability = "push a task's branch"
    # For the commit of what is not yet committed. With none, the format's own tool words it.
    message: str = ""


@change_class
class RebaseTask(TaskChange):
    ability = "rebase a task's branch"


@change_class
class MoveTask(TaskChange):
    ability = "move tasks between sections"
    section_id: str | None


@change_class
class ReorderTask(Change):
    """Puts the task next to another. Its place decides nothing about it, so no revision is needed."""

    ability = "reorder tasks"
    task_id: str
    anchor_id: str
    before: bool


@change_class
class DeleteTask(TaskChange):
    ability = "delete tasks"


@change_class
class RestoreTask(Change):
    ability = "restore deleted tasks"
    task: Task
    after_id: str | None
    # The tasks that depended on it, each with the place that it had among their dependencies.
    dependents: tuple[tuple[str, int], ...] = ()


@change_class
class RecordWork(Change):
    """Notes a task's branch and its checks, for a runner that holds it. It makes no history."""

    ability = "record a task's work"
    task_id: str
    work: TaskWork | None
    checks: tuple[CheckResult, ...]


@change_class
class RecordCall(Change):
    """Adds a call that has begun. With the `number` that it got then, from 1, says how it has ended."""

    ability = "record calls of agents"
    task_id: str
    call: Call
    number: int | None = None


@change_class
class SendBack(TaskChange):
    """A rejection by the checks or a commit hook, which needs no review first."""

    ability = "send work back to the coder"
    notes: str


@change_class
class RecordMerge(TaskChange):
    """How an attempt at merging has ended. The task's status follows from the work's state."""

    ability = "merge tasks"
    work: TaskWork
    notes: str
    checks: tuple[CheckResult, ...] | None = None
    # For work that is open again: whether it goes to the coder, rather than to another review.
    needs_coder: bool = False


@change_class
class RetryMerge(TaskChange):
    """Puts approved work back in the queue."""

    ability = "merge tasks"


@change_class
class DiscardWork(TaskChange):
    ability = "discard a task's work"


@change_class
class RevertWork(TaskChange):
    """Records that `commit` has taken a merged task out again. With none, it is a preview."""

    ability = "revert tasks"
    commit: str = ""


@change_class
class AddSection(Change):
    ability = "add sections"
    name: str
    section_id: str = field(default_factory=new_id)


@change_class
class RenameSection(Change):
    ability = "rename sections"
    section_id: str
    seen_name: str
    name: str


@change_class
class SetSectionPriority(Change):
    ability = "give a section a priority"
    section_id: str
    seen: int | None
    priority: int


@change_class
class SetSectionDependencies(Change):
    ability = "make a section depend on another"
    section_id: str
    seen: tuple[str, ...]
    depends_on: tuple[str, ...]


@change_class
class ReorderSection(Change):
    """Moves a section, and its tasks past those of the sections that it passes."""

    ability = "reorder sections"
    section_id: str
    anchor_id: str
    before: bool
    # For an undo: each task that was taken along, with the one that it followed.
    task_places: tuple[tuple[str, str | None], ...] | None = None


@change_class
class DeleteSection(Change):
    """Deletes a section, and keeps its tasks. `only_if_empty` spares one that others have filled since."""

    ability = "delete sections"
    section_id: str
    seen_name: str
    only_if_empty: bool = False


@change_class
class RestoreSection(Change):
    ability = "restore deleted sections"
    section: Section
    after_id: str | None
    task_ids: tuple[str, ...]


@change_class
class OpenDispute(TaskChange):
    ability = "open disputes"
    reason: str
    type: str = "major"
    coder_position: str = ""
    reviewer_position: str = ""
    dispute_id: str = field(default_factory=new_id)


@change_class
class DisputeChange(Change):
    dispute_id: str
    seen: tuple[object, ...]


@change_class
class SetPosition(DisputeChange):
    ability = "record a position in a dispute"
    side: Side
    position: str


@change_class
class ResolveDispute(DisputeChange):
    """Settles a dispute. `revision` is that of the dispute's task, or None if the task is gone."""

    ability = "resolve disputes"
    revision: Revision | None
    decision: Decision
    notes: str = ""


@change_class
class WithdrawDispute(DisputeChange):
    """Undoes the opening of a dispute: it is closed, and its task does not move."""

    ability = "withdraw disputes"


@change_class
class ReopenDispute(DisputeChange):
    """Undoes a resolution. `status` is what the task had before it."""

    ability = "reopen disputes"
    reverts_status = True
    revision: Revision | None
    status: str


@change_class
class HoldLock(Change):
    """Takes the lock for a runner, or renews the one that it has."""

    ability = "lock tasks"
    task_id: str
    runner_id: str
    duration: timedelta


@change_class
class HoldSectionLock(Change):
    ability = "lock sections"
    section_id: str
    runner_id: str
    duration: timedelta


@change_class
class ReleaseLock(Change):
    """Releases the lock of the runner that was seen to hold it. If another holds it by now, it is refused."""

    ability = "release locks"
    task_id: str
    runner_id: str


@change_class
class ReleaseSectionLock(Change):
    ability = "release section locks"
    section_id: str
    runner_id: str


LockChange = HoldLock | HoldSectionLock | ReleaseLock | ReleaseSectionLock
