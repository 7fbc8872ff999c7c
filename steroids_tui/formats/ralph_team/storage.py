"""Loads and saves a Ralph team's project."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from steroids_tui.formats.base import Format
from steroids_tui.formats.common import problem_of
from steroids_tui.formats.ralph_team import details, documents, locations, repository
from steroids_tui.formats.ralph_team.agents import Agents
from steroids_tui.formats.ralph_team.folder import TeamFolder
from steroids_tui.formats.ralph_team.rules import INSTEAD, RULES
from steroids_tui.formats.ralph_team.saving import require_kept, save
from steroids_tui.formats.ralph_team.snapshots import build_snapshot
from steroids_tui.formats.ralph_team.team import RunState, Team
from steroids_tui.formats.ralph_team.tickets import WORKFLOW, ticket_of
from steroids_tui.model.details import Detail, Document
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Task
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim
from steroids_tui.system.locking import write_under_lock

_FIXED_NAMES = (
    locations.MAIN_STATE,
    locations.CONFIG,
    locations.JOURNAL,
    locations.DECISIONS,
    locations.DESIGN_SYSTEM,
    locations.API_CONTRACT,
)


class RalphTeam(Format):
    name = locations.NAME
    title = locations.TITLE
    workflow = WORKFLOW
    rules = RULES
    alternatives = INSTEAD
    state_files = tuple(f"{locations.TEAM_FOLDER}/{name}" for name in _FIXED_NAMES)

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(boundary)
        self._folder = TeamFolder(boundary)
        self._team = Team(self._folder)
        self._agents = Agents(self._folder)
        self._snapshot = Snapshot()

    def stamp(self) -> Hashable:
        return self._team.stamp()

    def load(self) -> Snapshot:
        return self._assemble(self._team.runs(afresh=True))

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return [entry.shown for entry in ticket_of(task).entries]

    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        if not os.path.isdir(self._folder.path):
            self.load()  # Says that the file is gone, which is clearer than failing to lock.
        # The team's scripts take no lock. Against them there is only the check of the stamp.
        return write_under_lock(self._folder.path, lambda: then(self._decide_and_save(decide)))

    def work_place(self, task: Task) -> WorkPlace:
        return repository.work_place(self.boundary.root, ticket_of(task))

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        config = self._team.config.read().value
        address = repository.repository_address(self.boundary.root, config, task.assignee)
        return details.details_of(task, snapshot, address)

    def why_waiting(self, task: Task, snapshot: Snapshot) -> str:
        return details.why_waiting(task, snapshot)

    def documents(self, task: Task | None) -> Sequence[Document]:
        return list(
            documents.task_documents(self._folder, task) if task else documents.project_documents(self._team)
        )

    def claims(self) -> Sequence[Claim]:
        """What must be trusted: links among the files whose names are the team's own choice."""
        names = self._folder.names
        found = (
            *(name for name in self._folder.state_names() if name != locations.MAIN_STATE),
            *names(locations.BRIEFS, ".json"),
            *names(locations.ROLE_NOTES, ".md"),
            *names(locations.LOGS, ".log"),
        )
        return list(filter(None, (self.boundary.claim(f"{locations.TEAM_FOLDER}/{name}") for name in found)))

    def runners(self) -> Sequence[Runner]:
        return self._agents.runners(self._team.runs())

    def _assemble(self, runs: Sequence[RunState]) -> Snapshot:
        team = self._team
        journal, journal_error = team.journal.read()
        briefs, brief_problems = team.briefs()
        errors = {
            **{one.run.file: one.error for one in runs},
            locations.JOURNAL: journal_error,
            locations.CONFIG: team.config.read().error,
        }
        problems = [problem_of(error, self._folder.path / name) for name, error in errors.items() if error]
        self._snapshot = build_snapshot(
            runs, journal.entries, briefs, problems + brief_problems, self._snapshot
        )
        return self._snapshot

    def _decide_and_save(self, decide: Callable[[Snapshot], Plan]) -> Plan:
        runs = self._team.runs(afresh=True)
        plan = decide(self._assemble(runs))
        if not plan.changes_anything:
            return plan
        save(plan, runs, self._team)
        try:
            stored = self.load()
        except SteroidsError:
            return plan  # It is saved. That an agent has broken the file since is for the next load to say.
        require_kept(plan, stored)
        return replace(plan, snapshot=stored)
