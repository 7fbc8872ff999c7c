"""Who acts in a project, what they may do, and all that goes with a saved change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.config.keys import Key
from steroids_tui.config.layers import Config
from steroids_tui.formats.base import Format
from steroids_tui.formats.detection import open_format
from steroids_tui.model.changes import Change, Context, DeleteTask, TaskChange
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Actor, ActorKind
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.project.assignment import inherited_assignment
from steroids_tui.project.hooks.jobs import Job
from steroids_tui.project.hooks.registry import Hooks
from steroids_tui.project.reader import ProjectReader
from steroids_tui.project.trust import trust_typed_specs
from steroids_tui.system.grants import Claim, add_grants, remove_grants

if TYPE_CHECKING:
    from steroids_tui.config.draft import ConfigDraft
    from steroids_tui.config.rebasing import Choice


class Project(ProjectReader):
    def __init__(
        self,
        storage: Format,
        *,
        actor: Actor | None = None,
        read_only: bool = False,
        clock: Clock = utc_now,
        settings: Sequence[str] = (),
        no_hooks: bool = False,
    ) -> None:
        # Set when an agent runs this program. It then acts as that agent, whoever is named.
        self.assignment = inherited_assignment()
        self._named_actor = Actor(ActorKind.MODEL, self.assignment.model) if self.assignment else actor
        self.read_only = read_only
        self._no_hooks = no_hooks
        # Takes the hooks of each saved change. Without it, `apply` runs them and waits.
        self.dispatch_hooks: Callable[[Iterable[Job]], None] | None = None
        super().__init__(storage, clock, settings)

    @classmethod
    def open(
        cls,
        start: Path,
        *,
        format_name: str | None = None,
        actor: Actor | None = None,
        read_only: bool = False,
        clock: Clock = utc_now,
        settings: Sequence[str] = (),
        no_hooks: bool = False,
    ) -> "Project":
        """The project at or above `start`. With no actor, the person at the keyboard acts.

        `settings` are `KEY=VALUE` texts that override the configuration.
        """
        storage = open_format(start, format_name)
        return cls(
            storage, actor=actor, read_only=read_only, clock=clock, settings=settings, no_hooks=no_hooks
        )

    def reopened(self) -> "Project":
        """The same project with a state of its own, for another thread to load and change."""
        return Project(
            type(self._storage)(self._storage.boundary),
            actor=self._named_actor,
            read_only=self.read_only,
            clock=self.clock,
            settings=self.settings,
            no_hooks=self._no_hooks,
        )

    def acting_for(self, assignment: Assignment) -> "Project":
        """The same project, in the same thread, as a runner changes it in an agent's name."""
        other = copy(self)
        other.assignment = assignment
        other.actor = other._named_actor = Actor(ActorKind.MODEL, assignment.model)
        return other

    def _configure(self, config: Config) -> None:
        super()._configure(config)
        self.hooks = Hooks(
            self.root, config, self.trust, switched_off=self._no_hooks, replayed=self._storage.replayed_events
        )

    def save_config(
        self, draft: "ConfigDraft", choices: "Mapping[str, Choice] | None" = None, *, typed: Key | None = None
    ) -> list[str]:
        """`ConfigDraft.save`, and what a person's edits wrote is trusted. Returns warnings."""
        from steroids_tui.project.trusted_saving import save_trusted

        self.require_writable()
        if self.assignment and draft.scope == "global":
            # They need no trust, so this would be a way round it.
            raise NotPermitted("An agent cannot change the person's global settings.")
        if self._is_person:
            return save_trusted(draft, self.root, choices, typed)
        draft.save(choices)
        return []

    def grant(self, shown: Iterable[Claim]) -> None:
        """Trust just these. One whose setting has changed since it was shown goes on waiting."""
        self.require_writable()
        if not self._is_person:
            raise NotPermitted("Only a person can trust a project.", "Ask them to run `steroids-tui trust`.")
        add_grants(self.root, shown, even_if_none=True)

    def revoke(self) -> None:
        self.require_writable()
        remove_grants(self.root)

    @property
    def _is_person(self) -> bool:
        return self._named_actor is None or self._named_actor.kind is ActorKind.HUMAN

    @cached_property
    def actor(self) -> Actor:
        # Imported here: it runs git, which a command that only reads never needs.
        from steroids_tui.system.identity import human_name

        return self._named_actor or Actor(ActorKind.HUMAN, human_name(self.root))

    def why_no_runner(self) -> NotPermitted | None:
        """Why runners cannot be started or stopped from here, if they cannot. Touches no file."""
        if not self.uses_our_runner:
            return NotPermitted(
                f"A {self.format_title} project's agents are started and stopped by its own tool."
            )
        if self.assignment:
            return NotPermitted("An agent cannot start or stop runners.")
        return self._why_read_only(None)

    def require_may_force(self) -> None:
        refuse_coder(self.assignment, "use --force", "Leave other runners' locks alone.")

    def can(self, kind: type[Change]) -> bool:
        """Whether the format has this change at all."""
        return kind in self._storage.rules

    def forbids(self, kind: type[Change], snapshot: Snapshot, task_id: str = "") -> NotPermitted | None:
        """Why no change of this kind can be made here, if none can."""
        return self._why_read_only(snapshot) or self._storage.lacks(kind, task_id)

    def require_writable(self, snapshot: Snapshot | None = None) -> None:
        if refusal := self._why_read_only(snapshot):
            raise refusal

    def _why_read_only(self, snapshot: Snapshot | None) -> NotPermitted | None:
        if self.read_only:
            return NotPermitted("The project is open read-only.", "Start without --read-only to change it.")
        if snapshot and snapshot.read_only_reason:
            return NotPermitted(
                f"The project is read-only: {snapshot.read_only_reason}", "Update steroids-tui."
            )
        return None

    def plan(self, snapshot: Snapshot, changes: Iterable[Change], *, force: bool = False) -> Plan:
        """`rehearse`, with the snapshot that may be shown while the changes are being saved."""
        return self._storage.meanwhile(self.rehearse(snapshot, changes, force=force))

    def rehearse(self, snapshot: Snapshot, changes: Iterable[Change], *, force: bool = False) -> Plan:
        """What the changes would do, and which hooks they would fire. Touches no file."""
        return self.hooks.foresee(self._plan(snapshot, changes, force), self.workflow)

    def _plan(self, snapshot: Snapshot, changes: Iterable[Change], force: bool) -> Plan:
        if force:
            self.require_may_force()
        batch = list(changes)
        for kind, change in {type(change): change for change in batch}.items():
            task_id = change.task_id if isinstance(change, TaskChange) else ""
            if refusal := self.forbids(kind, snapshot, task_id):
                raise refusal
        return self._storage.plan(snapshot, batch, Context(self.actor, self.clock(), force, self.assignment))

    def apply(
        self, choose: Callable[[Snapshot], Iterable[Change]], *, force: bool = False, partly: bool = False
    ) -> Plan:
        """Make, in one write, the changes that `choose` picks from the state as it is under the lock.

        A refusal is raised and nothing is written, unless `partly` lets the other changes go ahead.
        Hooks fire afterwards, with the lock released.
        """
        before, backups = Snapshot(), None

        def decide(snapshot: Snapshot) -> Plan:
            nonlocal before, backups
            before, plan = snapshot, self._plan(snapshot, choose(snapshot), force)
            plan = plan if partly else plan.whole()
            if self._needs_backup(plan):
                backups = self.backups()
                backups.take("before a deletion")
            return plan

        def then(plan: Plan) -> Plan:
            if backups:
                backups.tidy()
                plan = plan.with_notices(backups.warnings)
            if plan.changes_anything and self.config.get("tasks.file") and self.has_setting("tasks.file"):
                from steroids_tui.project.checklist.sync import follow

                return plan.with_notices(
                    follow(self.trust, self.workflow, before, plan.snapshot, plan.task_changes())
                )
            return plan

        plan = self._storage.apply(decide, then)
        if self._is_person:
            plan = plan.with_notices(trust_typed_specs(self.root, plan))
        return self.hooks.fire(plan, self.workflow, self.clock(), self.dispatch_hooks)

    def _needs_backup(self, plan: Plan) -> bool:
        deletes = any(isinstance(step.change, DeleteTask) for step in plan.steps)
        return deletes and self.has_setting("backup.beforePurge") and self.backups().is_due_before_purge
