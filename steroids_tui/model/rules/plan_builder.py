"""What rules edit a snapshot through, with the checks that several of them share."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

from steroids_tui.model.changes import Change, Context
from steroids_tui.model.disputes import Dispute, dispute_holding
from steroids_tui.model.errors import BadArguments, Conflict, Locked, NotFound, WrongState
from steroids_tui.model.plans import DisputeEdit, Edit, SectionEdit, TaskEdit
from steroids_tui.model.runners import refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import (
    Actor,
    ActorKind,
    AuditEntry,
    Lock,
    Revision,
    Section,
    Stage,
    Task,
    Verdict,
    Workflow,
)
from steroids_tui.model.text import clean_line, led_by, quoted
from steroids_tui.model.times import format_ago
from steroids_tui.model.work import APPROVED_BY_MODEL, APPROVED_NOT_MERGED, WorkState

T = TypeVar("T")


class Outcome(NamedTuple):
    summary: str
    undo: Change | None = None
    confirmation: str = ""


class PlanBuilder:
    """A snapshot being changed, and the edits made to it so far.

    A rule makes all its checks before its first edit, so a refusal leaves this as it was. A format whose own
    tool records more for every change does so in a subclass.
    """

    def __init__(self, snapshot: Snapshot, workflow: Workflow, context: Context) -> None:
        self.workflow = workflow
        self.context = context
        self.original = snapshot
        self.tasks = dict(snapshot.tasks)
        self.sections = dict(snapshot.sections)
        self.disputes = dict(snapshot.disputes)
        self.edits: list[Edit] = []
        self.warnings: list[str] = []
        # The ids of the tasks that the batch adds, which a dependency may name before they are there.
        self.arriving: Container[str] = ()
        # May name tasks that have dropped the dependency since. Made on first use.
        self._dependents: dict[str, dict[str, None]] | None = None
        self._previous_ids: Mapping[str, str | None] | None = None
        # Restored tasks, by the task that each follows. Placing them all at once keeps a bulk undo linear.
        self._restored_after: dict[str | None, list[str]] = {}

    def finish(self) -> Snapshot:
        self._place_restored()
        return replace(self.original, tasks=self.tasks, sections=self.sections, disputes=self.disputes)

    def task(self, task_id: str, revision: Revision | None = None) -> Task:
        """The task to change, provided that it is still what the person saw."""
        task = self.tasks.get(task_id)
        if task is None:
            name = quoted(revision.title) if revision else "The task"
            raise NotFound(f"{name} has been deleted meanwhile.")
        if task.defect:
            raise defect_error(quoted(task.title), task.defect)
        if revision is not None and task.revision != revision:
            raise Conflict(self._what_moved(task, revision), "Look at it again before you decide.")
        return task

    def dependents(self, task_id: str) -> list[Task]:
        """The tasks that depend on it directly."""
        if self._dependents is None:
            self._dependents = {}
            for task in filter(attrgetter("depends_on"), self.tasks.values()):
                self._note_dependencies(task)
        tasks = map(self.tasks.get, self._dependents.get(task_id, ()))
        return [task for task in tasks if task and task_id in task.depends_on]

    def section(self, section_id: str) -> Section:
        if section_id not in self.sections:
            raise NotFound("The section has been deleted meanwhile.")
        return self.sections[section_id]

    def section_to_change(self, section_id: str) -> Section:
        section = self.section(section_id)
        if section.defect:
            raise defect_error(f"Section {quoted(section.name)}", section.defect)
        return section

    def unlocked(self, task: Task) -> Task:
        """The task without the locks that cover it, if the person may have it. A rule's last check."""
        if self._is_own(task.lock):
            return task
        if self.context.assignment and self.context.assignment.task_id == task.id:
            raise Conflict(
                f"{quoted(task.title)} has been taken from your runner meanwhile.", "Stop work on it."
            )
        section = self.sections.get(task.section_id) if task.section_id is not None else None
        is_overridden = self._overrides(task.lock, quoted(task.title))
        if section:
            self.unlocked_section(section, f"{quoted(task.title)} is in {quoted(section.name)}, which")
        return self.put_task(task._replace(lock=None)) if is_overridden else task

    def unlocked_section(self, section: Section, subject: str) -> Section:
        if self._overrides(section.lock, subject):
            return self.put_section(self.section_to_change(section.id)._replace(lock=None))
        return section

    def staged(self, task: Task) -> Task:
        """The task with what follows from its status and its disputes."""
        return task._replace(stage=Stage.STUCK if task.disputed else self.workflow.stage_of(task.status))

    def put_task(self, task: Task, entry: AuditEntry | None = None) -> Task:
        task = self.staged(task)
        if task.id not in self.tasks:
            self._previous_ids = None
        self.edits.append(TaskEdit(self.tasks.get(task.id), task, entry))
        self.tasks[task.id] = task
        self._note_dependencies(task)
        return task

    def record(
        self, task: Task, status: str, notes: str = "", verdict: Verdict | None = None, commit: str = ""
    ) -> Task:
        """Gives the task a status, with the history entry that says so.

        Every way to complete a task passes here. One that must first be merged, or approved by a person, goes
        to review instead.
        """
        workflow, work, actor = self.workflow, task.work, self.context.actor
        if status == workflow.done and status != task.status:
            self.refuse_coder("approve or complete a task")
            if self.context.needs_person and actor.kind is not ActorKind.HUMAN:
                reviewed = task._replace(reviewed_by=actor.name)
                return self.append_entry(reviewed, workflow.review, led_by(APPROVED_BY_MODEL, notes))
            if work and work.is_unmerged:
                head = commit or (work.head if task.status == workflow.review else "")
                work = work._replace(
                    state=WorkState.APPROVED, reason="", head=head, approved_by=actor.signature
                )
                notes = led_by(APPROVED_NOT_MERGED, notes)
                return self.append_entry(task._replace(work=work), workflow.review, notes, commit=commit)
        elif status != task.status and status != workflow.review:
            task = self.unapproved(task)._replace(checks=(), reviewed_by="")
        if work and work.state is WorkState.MERGED and task.status == workflow.done != status:
            self.warnings.append(
                f"The code of {quoted(task.title)} stays in {clean_line(work.target)}; "
                "`steroids-tui tasks revert` takes it out."
            )
        return self.append_entry(task, status, notes, verdict, commit=commit)

    def unapproved(self, task: Task) -> Task:
        """The task out of the merge queue."""
        return task._replace(work=task.work.reopened()) if task.work and task.work.is_approved else task

    def append_entry(
        self,
        task: Task,
        status: str,
        notes: str,
        verdict: Verdict | None = None,
        actor: Actor | None = None,
        commit: str = "",
    ) -> Task:
        """Gives the task that very status, with its history entry. Rules call `record`."""
        actor, now = actor or self.context.actor, self.context.now
        is_sent_back = (task.status, status) == (self.workflow.review, self.workflow.working)
        if is_sent_back and task.work and task.work.is_unmerged:
            commit = commit or task.work.head
        moved = task._replace(
            status=status,
            changed_at=now,
            version=task.version + 1,
            rejections=task.rejections + (verdict is Verdict.REJECTED),
            actors=task.actors if actor in task.actors else (*task.actors, actor),
            last_entry_by=actor,
            last_verdict=verdict,
        )
        return self.put_task(
            moved, AuditEntry(status, task.status, now, actor, verdict, notes, commit=commit)
        )

    def place_task(self, task_id: str, anchor_id: str, *, before: bool) -> tuple[str, bool] | None:
        """Moves a task. Returns the anchor and side that would put it back, or None if it is there."""
        self._place_restored()
        tasks, self.tasks = self.tasks, placed(self.tasks, task_id, anchor_id, before=before)
        self._previous_ids = None
        return None if list(tasks) == list(self.tasks) else present_place(tasks, task_id)

    def place_tasks(self, places: Iterable[tuple[str, str | None]]) -> tuple[tuple[str, str | None], ...]:
        """Moves each task behind another, or with None to the start. Returns what would put them back."""
        self._place_restored()
        previous = dict(zip(self.tasks, chain([None], self.tasks), strict=False))
        moved = {key: after_id for key, after_id in places if key in self.tasks}
        for key, after_id in moved.items():
            self._restored_after.setdefault(after_id, []).append(key)
            if not self.tasks[key].defect:
                self.put_task(self.tasks[key])
        self._place_restored()
        self._previous_ids = None
        return tuple((key, previous[key]) for key in moved)

    def drop_task(self, task: Task) -> str | None:
        """Removes a task. Returns the one that it followed, which a run of deletions may have taken too."""
        self._place_restored()
        if self._previous_ids is None:
            self._previous_ids = dict(zip(self.tasks, chain([None], self.tasks), strict=False))
        self.edits.append(TaskEdit(self.tasks.pop(task.id), None))
        return self._previous_ids[task.id]

    def restore_task(self, task: Task, after_id: str | None) -> None:
        self.put_task(task._replace(disputed=self.holding_dispute(task.id) is not None))
        self._restored_after.setdefault(after_id, []).append(task.id)

    def put_section(self, section: Section) -> Section:
        self.edits.append(SectionEdit(self.sections.get(section.id), section))
        self.sections[section.id] = section
        return section

    def drop_section(self, section: Section) -> None:
        self.edits.append(SectionEdit(self.sections.pop(section.id), None))

    def put_dispute(self, dispute: Dispute) -> Dispute:
        self.edits.append(DisputeEdit(self.disputes.get(dispute.id), dispute))
        self.disputes[dispute.id] = dispute
        if task := self.tasks.get(dispute.task_id):
            held = self.holding_dispute(task.id) is not None
            self.tasks[task.id] = self.staged(task._replace(disputed=held))
        return dispute

    def holding_dispute(self, task_id: str) -> Dispute | None:
        return dispute_holding(task_id, self.disputes.values())

    def signature(self) -> str:
        """Whoever acts, as a dispute names them."""
        return self.context.actor.signature

    def refuse_coder(self, action: str) -> None:
        refuse_coder(self.context.assignment, action)

    def require_disputes(self) -> None:
        if self.original.disputes_error:
            raise self.original.disputes_error

    def _note_dependencies(self, task: Task) -> None:
        if self._dependents is not None:
            for key in task.depends_on:
                self._dependents.setdefault(key, {})[task.id] = None

    def _place_restored(self) -> None:
        followers, self._restored_after = self._restored_after, {}
        if not followers:
            return
        restored = set(chain.from_iterable(followers.values()))
        # Those whose neighbour has gone meanwhile come last, still in their own order.
        gone = [key for key in followers if key is not None and key not in self.tasks]
        waiting: list[str | None] = [task_id for key in gone for task_id in followers[key]]
        waiting += [key for key in reversed(self.tasks) if key not in restored]
        waiting.append(None)
        ordered: dict[str, Task] = {}
        while waiting:
            key = waiting.pop()
            if key is not None:
                ordered[key] = self.tasks[key]
            waiting.extend(followers.pop(key, ()))
        # Only tasks that claim to follow each other in a ring are still missing.
        self.tasks = ordered | self.tasks

    def _is_own(self, lock: Lock | None) -> bool:
        assignment = self.context.assignment
        return lock is not None and assignment is not None and lock.runner_id == assignment.runner_id

    def _overrides(self, lock: Lock | None, subject: str) -> bool:
        now = self.context.now
        if lock is None or not lock.is_live(now) or self._is_own(lock):
            return False
        if not self.context.force:
            raise Locked(
                f"{subject} is locked by {lock.holder} {lock.term(now)}.",
                "Wait, or override the lock with --force.",
            )
        self.warnings.append(f"Released the lock held by {lock.holder}.")
        return True

    def _what_moved(self, task: Task, seen: Revision) -> str:
        name = quoted(seen.title)
        if task.status == seen.status and task.version == seen.version:
            what = "moved to another section" if task.section_id != seen.section_id else "edited"
            return f"{name} has been {what} meanwhile."
        who = f" by {clean_line(task.last_entry_by.name)}" if task.last_entry_by else ""
        when = format_ago(task.changed_at, self.context.now)
        if task.status != seen.status:
            by_whom = f"{who} {when}" if task.version != seen.version else ""
            return f"{name} has changed meanwhile: it was moved to {clean_line(task.status)}{by_whom}."
        return f"{name} has changed meanwhile: it has new history, the latest{who} {when}."


def placed(items: Mapping[str, T], item_id: str, anchor_id: str, *, before: bool) -> dict[str, T]:
    """The same items, with one moved next to another."""
    if item_id == anchor_id:
        return dict(items)
    order = list(items)
    order.remove(item_id)
    order.insert(order.index(anchor_id) + (0 if before else 1), item_id)
    return {key: items[key] for key in order}


def present_place(items: Mapping[str, object], item_id: str) -> tuple[str, bool]:
    """The anchor and side that would put an item back where it now is."""
    order = list(items)
    index = order.index(item_id)
    return (order[index - 1], False) if index else (order[1], True)


def required(text: str, complaint: str) -> str:
    if not text.strip():
        raise BadArguments(complaint)
    return text.strip()


def defect_error(subject: str, defect: str) -> WrongState:
    return WrongState(f"{subject} cannot be changed: {defect}.", "Mend the file first.")
