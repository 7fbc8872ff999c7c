"""The books that steroids-cli keeps for every change, and what it will do behind the person's back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from steroids_tui.formats.steroids_sqlite import views
from steroids_tui.formats.steroids_sqlite.schema import Schema
from steroids_tui.formats.steroids_sqlite.views import DISPUTED, FAILED, SKIPPED, Counters, Extras, extras_of
from steroids_tui.model.changes import Context
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.rules.plan_builder import PlanBuilder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Task, Verdict

MERGES_NOTHING = "This merges nothing: steroids-cli merges only what its own reviewer approves."
RUNNER_OVERWRITES = "A runner still at work on the task will overwrite this change; stop it first."
NEEDS_SECTION = "In parallel mode, steroids-cli never runs a task that has no section."


class Abilities(NamedTuple):
    """What the steroids-cli that made the database can do."""

    # The first releases have no skip, merge queue or wakeup, and keep the rejections of a finished task.
    is_early: bool = False
    has_descriptions: bool = True
    has_notes: bool = True
    has_dependencies: bool = True
    has_section_planning: bool = True

    @classmethod
    def of(cls, schema: Schema) -> "Abilities":
        is_early = not schema.has("tasks", "failure_count")
        return cls(
            is_early,
            schema.has("tasks", "description"),
            schema.has("task_feedback"),
            schema.has("task_dependencies"),
            schema.has("section_dependencies"),
        )


class Running(NamedTuple):
    """How steroids-cli runs the project, as it was last seen."""

    is_parallel: bool = True
    # The ids of the calls that are recorded as running, though their runner has gone.
    cut_off: frozenset[str] = frozenset()


class SqlitePlanBuilder(PlanBuilder):
    def __init__(self, snapshot: Snapshot, context: Context, abilities: Abilities, running: Running) -> None:
        super().__init__(snapshot, views.WORKFLOW, replace(context, now=context.now.replace(microsecond=0)))
        self.abilities = abilities
        self._running = running
        self._is_out_of_order = False
        self._dispute_ids: dict[str, list[str]] = {}
        for dispute in snapshot.disputes.values():
            self._dispute_ids.setdefault(dispute.task_id, []).append(dispute.id)

    def finish(self) -> Snapshot:
        if self._is_out_of_order:
            self.tasks = views.in_order(self.tasks.values(), self.sections)
        if self.sections != self.original.sections:
            self.sections = views.described(self.sections)
        # A dispute without a row lasts only as long as the status that implies it.
        implied = {key: one for key, one in self.disputes.items() if not one.stored}
        self.disputes = {key: one for key, one in self.disputes.items() if one.stored}
        self.disputes |= {key: one for key, one in implied.items() if self.tasks[one.task_id].disputed}
        return super().finish()

    def disputes_of(self, task_id: str) -> list[Dispute]:
        return [self.disputes[key] for key in self._dispute_ids.get(task_id, ())]

    def signature(self) -> str:
        return views.actor_text(self.context.actor)

    def staged(self, task: Task) -> Task:
        return task._replace(stage=self.workflow.stage_of(task.status), disputed=task.status == DISPUTED)

    def has_agent(self, task: Task) -> bool:
        return not self._running.cut_off.issuperset(extras_of(task).running_calls)

    def unlocked(self, task: Task) -> Task:
        free = super().unlocked(task)
        if free.lock != task.lock or self.has_agent(task):
            self.warnings.append(RUNNER_OVERWRITES)
        return free

    def put_task(self, task: Task, entry: AuditEntry | None = None) -> Task:
        before = self.tasks.get(task.id)
        if before is None:
            actor = self.context.actor
            task = task._replace(version=1, actors=(actor,), last_entry_by=actor)
            entry = AuditEntry(task.status, None, self.context.now, actor)
        if before is None or before.section_id != task.section_id:
            self._is_out_of_order = True
            is_parallel = self._running.is_parallel and not self.abilities.is_early
            if task.section_id is None and task.status in views.ACTIVE and is_parallel:
                self.warnings.append(NEEDS_SECTION)
        for dispute in self.disputes_of(task.id):
            self.disputes[dispute.id] = views.beside(dispute, task)
        return super().put_task(task._replace(depends_on=tuple(sorted(task.depends_on))), entry)

    def drop_task(self, task: Task) -> str | None:
        for key in self._dispute_ids.pop(task.id, ()):
            del self.disputes[key]
        return super().drop_task(task)

    def put_back(self, task: Task, disputes: Sequence[Dispute]) -> None:
        """Restores a deleted task. Its rows come back as they were, so nothing is recorded."""
        self._is_out_of_order = True
        self._dispute_ids[task.id] = [dispute.id for dispute in disputes]
        self.disputes |= {dispute.id: dispute for dispute in disputes}
        super().put_task(task)

    def put_dispute(self, dispute: Dispute) -> Dispute:
        """Adds or replaces a dispute. It has a row from here on, so `stored` is set."""
        if dispute.id not in self.disputes:
            self._dispute_ids.setdefault(dispute.task_id, []).append(dispute.id)
        placed = views.beside(dispute, self.tasks.get(dispute.task_id))
        return super().put_dispute(placed._replace(stored=dispute.stored or True))

    def record(
        self, task: Task, status: str, notes: str = "", verdict: Verdict | None = None, commit: str = ""
    ) -> Task:
        if status == self.workflow.done and status != task.status:
            self.refuse_coder("approve or complete a task")
        if status != task.status and not self.abilities.is_early:
            if status == self.workflow.done:
                task = with_extras(task, extras_of(task)._replace(counters=Counters()))._replace(rejections=0)
                self.warnings.append(MERGES_NOTHING)
            elif status in (DISPUTED, FAILED, SKIPPED):
                self.warnings.append(f"steroids-cli sets a {status} task back to pending after 30 minutes.")
        return self.record_as_is(
            task._replace(rejections=task.rejections + (verdict is Verdict.REJECTED)), status, notes
        )

    def record_as_is(self, task: Task, status: str, notes: str) -> Task:
        """Records a status, leaving the task's counts as they are.

        The entry has the verdict that its row will be read as.
        """
        verdict = views.verdict_of(task.status, status, notes)
        counted_again = verdict is Verdict.REJECTED
        return super().record(
            task._replace(rejections=task.rejections - counted_again), status, notes, verdict
        )


def with_extras(task: Task, extras: Extras) -> Task:
    return task._replace(stored=None if extras == Extras() else extras)
