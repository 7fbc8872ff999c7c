"""Reads a Rover project, and has `rover` change it. None of Rover's files is ever written."""

import os
from collections.abc import Callable, Hashable, Sequence
from datetime import timedelta

from steroids_tui.formats.base import Format
from steroids_tui.formats.rover import details, locations, views
from steroids_tui.formats.rover.access import access_stamp, find_access
from steroids_tui.formats.rover.corrections import Corrections
from steroids_tui.formats.rover.event_log import log_path, render_log_line
from steroids_tui.formats.rover.records import WORKFLOW
from steroids_tui.formats.rover.rules import RULES, VERBS, is_unanswered, unanswered, why_not
from steroids_tui.formats.rover.task_index import TaskIndex
from steroids_tui.model.changes import Change
from steroids_tui.model.details import CallCost, Detail, Document
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Task
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim
from steroids_tui.system.reading import stamp_of

# An iteration reports only between steps, and one step can rightly take this long.
_LONG_SILENCE = timedelta(minutes=30)


class Rover(Format):
    name = locations.NAME
    title = locations.TITLE
    workflow = WORKFLOW
    rules = RULES
    verbs = VERBS
    delegates = True
    state_files = (locations.TASKS_FOLDER, locations.PROJECT_SETTINGS, locations.USER_SETTINGS)

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(boundary)
        self._index = TaskIndex(boundary)
        self._corrections = Corrections(boundary.root)
        self._settings = str(boundary.root / locations.PROJECT_SETTINGS)
        self._access = find_access(boundary)

    def stamp(self) -> Hashable:
        self._index.poll()
        return self._index.generation, stamp_of(self._settings), self._corrections.stamp(self._index.running)

    def load(self) -> Snapshot:
        self._access = find_access(self.boundary)
        tasks, problems = self._index.read_all()
        return Snapshot(tasks=self._corrections.applied(tasks, self._index.running), problems=problems)

    def meanwhile(self, plan: Plan) -> Plan:
        return unanswered(plan)

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return views.history_of(views.record_of(task))

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        return details.details_of(self.boundary, views.record_of(task))

    def why_waiting(self, task: Task, snapshot: Snapshot) -> str:
        if is_unanswered(task):
            return "Waiting for `rover` to answer."
        return details.why_waiting(views.record_of(task))

    def documents(self, task: Task | None) -> Sequence[Document]:
        from steroids_tui.formats.rover.documents import documents_of  # Listing tasks needs neither.
        from steroids_tui.formats.rover.settings import settings_documents

        if task is None:
            return list(settings_documents(self.boundary))
        return list(documents_of(self.boundary, views.record_of(task)))

    def usage(self) -> Sequence[CallCost]:
        tasks, _ = self._index.read_all()
        return [usage for task in tasks.values() for usage in views.usage_of(views.record_of(task))]

    def work_place(self, task: Task) -> WorkPlace:
        record = views.record_of(task)
        usual, recorded = record.usual_worktree, record.text("worktreePath")
        # The central store is the person's own. What a repository records must stay inside it.
        places = [self.boundary.root / recorded, usual] if recorded and recorded.isprintable() else [usual]
        allowed = (one for one in places if record.store or not self.boundary.claim(one))
        return WorkPlace(
            branch=record.text("branchName"),
            base=record.text("sourceBranch"),
            worktree=next((one for one in allowed if os.path.isdir(one)), None),
            start=record.text("baseCommit"),
            is_only_place=True,
        )

    def runners(self) -> Sequence[Runner]:
        self._index.poll(running_only=True)
        running = self._index.running
        if running and self._access.program and self._access.stamp != access_stamp(self.boundary.root):
            self._access = find_access(self.boundary)
        return [self._runner(task) for task in running if not self._corrections.is_unstarted(task)]

    def claims(self) -> Sequence[Claim]:
        access = self._access = find_access(self.boundary)
        return [access.claim] if access.claim else []

    def lacks(self, kind: type[Change], task_id: str = "") -> NotPermitted | None:
        return why_not(kind, task_id, self._access)

    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        """Has `rover` make the changes.

        No lock can keep Rover out, so each task is checked again just before its command.
        """
        from steroids_tui.formats.rover.delegation import carry_out

        return then(carry_out(decide(self.load()), self.boundary, self.load))

    def _runner(self, task: Task) -> Runner:
        record, access = views.record_of(task), self._access
        current = record.current
        log = log_path(self.boundary, record, record.iterations[-1]) if record.iterations else None
        heard = (task.changed_at, record.time("runningAt"), current.time("updatedAt") if current else None)
        can_stream = log is None and access.is_trusted
        return Runner(
            id=f"task-{task.id}",
            name=f"task {task.id}",
            reported=RunnerState.RUNNING,
            project_path=self.boundary.root,
            task_id=task.id,
            role=record.text("agent"),
            started_at=(current.time("startedAt") if current else None) or task.changed_at,
            heartbeat_at=max(filter(None, heard), default=None),
            step=details.step_of(record) or "Starting",
            progress=details.progress_of(record),
            has_heartbeat=False,
            stale_after=_LONG_SILENCE,
            log_path=log,
            render_log_line=render_log_line if log else None,
            log_command=(access.program, "logs", task.id, "--follow") if can_stream else (),
        )
