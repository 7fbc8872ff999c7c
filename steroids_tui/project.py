"""One open project. Every change, from the app or the command line, is made through it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.config.keys import Key, locate
from steroids_tui.config.layers import Config, config_stamp, load_config
from steroids_tui.files.assignment import inherited_assignment
from steroids_tui.files.confinement import Boundary
from steroids_tui.files.documents import locate_document, read_excerpt
from steroids_tui.files.grants import Claim, add_grants, grants_stamp, remove_grants
from steroids_tui.formats.base import Format
from steroids_tui.formats.detection import formats_in, open_format
from steroids_tui.formats.keeping import Keeper
from steroids_tui.hooks.jobs import Job
from steroids_tui.hooks.project_hooks import Hooks
from steroids_tui.model.changes import Change, Context, DeleteTask, TaskChange
from steroids_tui.model.details import Detail, Document, Usage
from steroids_tui.model.diffs import Work
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.runners import Assignment, Role, Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Task, Workflow
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.trust.claims import SPEC_USE
from steroids_tui.trust.project_trust import Trust
from steroids_tui.trust.typed_specs import trust_typed_specs

if TYPE_CHECKING:
    from steroids_tui.backups.project_backups import Backups
    from steroids_tui.config.draft import Draft
    from steroids_tui.config.rebasing import Choice
    from steroids_tui.model.sightings import Sighting


class Project:
    """What only some commands need is imported where it is used, so that listing tasks stays quick."""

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
        self._storage = storage
        # Set when an agent runs this program. It then acts as that agent, whoever is named.
        self.assignment = inherited_assignment()
        self._named_actor = Actor(ActorKind.MODEL, self.assignment.model) if self.assignment else actor
        self.read_only = read_only
        self.clock = clock
        self.root: Path = storage.boundary.root
        self.format_name = storage.name
        self.format_title = storage.title
        self.workflow: Workflow = storage.workflow
        self.settings = settings
        self._no_hooks = no_hooks
        self._documents = Boundary(self.root, SPEC_USE)
        self.state_files = storage.state_files
        self.uses_our_runner = storage.uses_our_runner
        self.has_documents = type(storage).documents is not Format.documents
        self.verbs, self.delegates = storage.verbs, storage.delegates
        # Takes the hooks of each saved change. Without it, `apply` runs them and waits.
        self.dispatch_hooks: Callable[[Iterable[Job]], None] | None = None
        self._config_stamp = config_stamp(self.root), grants_stamp(self.root)
        self._configure(load_config(self.root, flags=settings))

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

    def refresh_config(self) -> bool:
        """Read the configuration again if it or the project's trust has changed, and say whether one had."""
        stamp = config_stamp(self.root), grants_stamp(self.root)
        if stamp == self._config_stamp:
            return False
        config = load_config(self.root, flags=self.settings)
        for layer in config.layers:
            # A file that is half written keeps its last good values, and still reports its problem.
            if any(problem.kind == "broken" for problem in layer.problems):
                config = config.with_layer(replace(self.config.layer(layer.origin), problems=layer.problems))
        self._configure(config)
        self._config_stamp = stamp
        return True

    def _configure(self, config: Config) -> None:
        self.trust = Trust(
            self.root, config, self.state_files, self._storage.claims, runs_agents=self.uses_our_runner
        )
        self.hooks = Hooks(
            self.root, config, self.trust, switched_off=self._no_hooks, replayed=self._storage.replayed_events
        )
        self.config: Config = config

    def has_setting(self, key: Key) -> bool:
        """Whether the setting has an effect in this project's format."""
        return locate(self.config.schema, key)[1].applies_to(self.format_name)

    def save_config(
        self, draft: "Draft", choices: "Mapping[str, Choice] | None" = None, *, typed: Key | None = None
    ) -> list[str]:
        """`Draft.save`, and what a person's edits wrote is trusted. Returns warnings."""
        from steroids_tui.trust.as_written import save_trusted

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

    def keeper(self) -> Keeper:
        """Raises NotPermitted, with the reason, in a format without backups and purge. Touches no file."""
        return self._storage.keeper()

    def backups(self) -> "Backups":
        from steroids_tui.backups.project_backups import Backups

        return Backups(self._storage.boundary, self.keeper(), self.config, self.trust, self.clock())

    @property
    def _is_person(self) -> bool:
        return self._named_actor is None or self._named_actor.kind is ActorKind.HUMAN

    @cached_property
    def actor(self) -> Actor:
        # Imported here: it runs git, which a command that only reads never needs.
        from steroids_tui.files.identity import human_name

        return self._named_actor or Actor(ActorKind.HUMAN, human_name(self.root))

    @property
    def dispute_timeout(self) -> timedelta:
        """A dispute that has been open for longer is stale."""
        return timedelta(days=self.config.get("disputes.timeoutDays"))

    @cached_property
    def other_formats(self) -> list[str]:
        """The titles of the other formats that the folder held when this was first asked."""
        return [kind.title for kind in formats_in(self.root) if kind.name != self.format_name]

    def stamp(self) -> Hashable:
        # With trust, a linked file that could not be opened may now be.
        return self._storage.stamp(), self._config_stamp[1]

    def load(self) -> Snapshot:
        return self._storage.load()

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return self._storage.history(task)

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        """The task's own, then its section's."""
        section = snapshot.section_of(task)
        own = self._storage.details(task, snapshot)
        inherited = (one for one in (section.details if section else ()) if one not in own)
        return [*own, *(one._replace(label=f"Section {one.label.lower()}") for one in inherited)]

    def why_waiting(self, task: Task, snapshot: Snapshot, sightings: Sequence["Sighting"] = ()) -> str:
        from steroids_tui.model.attention import why_waiting

        return why_waiting(
            task,
            snapshot,
            self.clock(),
            self.dispute_timeout,
            sightings,
            formats_word=self._storage.why_waiting(task, snapshot),
            is_queued=self.uses_our_runner,
        )

    def documents(self, task: Task | None) -> Sequence[Document]:
        return self._storage.documents(task)

    def usage(self) -> Sequence[Usage]:
        return self._storage.usage()

    def close(self) -> None:
        self._storage.close()

    def document(self, link: str) -> Excerpt:
        """The part of a project file that a link such as a task's `source_file` names."""
        return read_excerpt(self._documents, link)

    def document_path(self, link: str) -> Path:
        return locate_document(self._documents, link)[0]

    def work(self, task: Task) -> Work:
        """What git holds of the work done for a task."""
        from steroids_tui.files.task_work import task_work  # Only the review screen needs git.

        return task_work(self.root, task.id, self._storage.work_place(task))

    def working_tree(self) -> Work:
        from steroids_tui.files.task_work import working_tree

        return working_tree(self.root)

    def runners(self) -> Sequence[Runner]:
        """Of all projects, with their processes checked now. For any thread. Raises BrokenFile."""
        return self._storage.runners()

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
        if self.assignment and self.assignment.role is Role.CODER:
            raise NotPermitted("A coder cannot use --force.", "Leave other runners' locks alone.")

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
            if refusal := self.forbids(
                kind, snapshot, change.task_id if isinstance(change, TaskChange) else ""
            ):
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
                from steroids_tui.checklist.following import follow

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
