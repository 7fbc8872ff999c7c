"""Changing a project: who acts, what they may do, and all that goes with a saved change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from steroids_tui.config.layers import Config
from steroids_tui.formats.base import Format, Orphan, RunnerControl
from steroids_tui.formats.detection import open_format
from steroids_tui.model.changes import Approve, Change, Context, DeleteTask, LockChange, TaskChange
from steroids_tui.model.errors import BrokenFile, NotPermitted, SteroidsError
from steroids_tui.model.plans import Plan, TaskChangePair
from steroids_tui.model.progress import OnProgress
from steroids_tui.model.runners import Assignment, refuse_coder
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Actor, ActorKind, Task
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.project.assignment import inherited_assignment
from steroids_tui.project.hooks.events import AwaitsPerson
from steroids_tui.project.hooks.jobs import Job
from steroids_tui.project.hooks.registry import Hooks
from steroids_tui.project.reader import ProjectReader
from steroids_tui.project.trust import trust_typed_specs
from steroids_tui.system.writing import recorded_writes

if TYPE_CHECKING:
    from steroids_tui.project.backups import Backup, Backups
    from steroids_tui.project.last_saved import LastSaved

T = TypeVar("T")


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
        self._is_in_run = False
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

    def for_a_run(self) -> "Project":
        """The same project, in the same thread, for a runner: no person sees what its changes leave."""
        other = copy(self)
        other._is_in_run = True
        return other

    def _configure(self, config: Config) -> None:
        super()._configure(config)
        self.hooks = Hooks(
            self.root, config, self.trust, switched_off=self._no_hooks, replayed=self._storage.replayed_events
        )

    @property
    def is_person(self) -> bool:
        return self._named_actor is None or self._named_actor.kind is ActorKind.HUMAN

    @cached_property
    def actor(self) -> Actor:
        # Imported here: it runs git, which a command that only reads never needs.
        from steroids_tui.system.git import human_name

        return self._named_actor or Actor(ActorKind.HUMAN, human_name(self.root))

    def why_no_runner(self) -> NotPermitted | None:
        """Why our own runners cannot work here, or be steered from here, if they cannot. Touches no file."""
        if self.runner_control():
            return NotPermitted(f"{self.format_title}'s runners can only be started and stopped from here.")
        if not self.uses_our_runner:
            return NotPermitted(
                f"A {self.format_title} project's agents are started and stopped by its own tool."
            )
        return self.why_no_start_or_stop()

    def runner_control(self) -> RunnerControl | None:
        """What starts and stops the runners of the format's own tool, if it has that."""
        return self._storage.runner_control()

    def why_no_start_or_stop(self) -> NotPermitted | None:
        """As `why_no_runner`, but another tool's runners pass where we can have it start and stop them."""
        if not (self.uses_our_runner or self.runner_control()):
            return self.why_no_runner()
        if self.assignment:
            return NotPermitted("An agent cannot start or stop runners.")
        return self._why_read_only(None)

    def is_paused(self) -> bool:
        """Whether a person has paused the project's runners."""
        from steroids_tui.project.runner_registry import read_pause

        return self.uses_our_runner and read_pause(self.root) is not None

    def copy_warning(self) -> str:
        warning = super().copy_warning()
        if warning and self.assignment:
            # An agent whose runner works on this copy must not be sent to another.
            with suppress(SteroidsError):
                if any(one.id == self.assignment.runner_id for one in self.own_runners()):
                    return ""
        return warning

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
        return self.hooks.foresee(self._plan(snapshot, changes, force), self.workflow, self._awaiting)

    @property
    def _awaiting(self) -> AwaitsPerson | None:
        """None for a person's own change: they need not be told that it needs them."""
        return self.awaits_person if self._is_in_run or not self.is_person else None

    def _plan(self, snapshot: Snapshot, changes: Iterable[Change], force: bool) -> Plan:
        if force:
            self.require_may_force()
        batch = list(changes)
        for kind, change in {kind: one for one in batch for kind in one.kinds}.items():
            task_id = change.task_id if isinstance(change, TaskChange) else ""
            if refusal := self.forbids(kind, snapshot, task_id):
                raise refusal
        needs_person = self.uses_our_runner and self.config.get("runners.approval") != "model"
        context = Context(self.actor, self.clock(), force, self.assignment, needs_person)
        return self._storage.plan(snapshot, batch, context)

    def apply(
        self, choose: Callable[[Snapshot], Iterable[Change]], *, force: bool = False, partly: bool = False
    ) -> Plan:
        """Make, in one write, the changes that `choose` picks from the state as it is under the lock.

        A refusal is raised and nothing is written, unless `partly` lets the other changes go ahead.
        Hooks fire afterwards, with the lock released.
        """
        before, backups, last_saved = Snapshot(), None, None
        rescued: list[str] = []

        def decide(snapshot: Snapshot) -> Plan:
            nonlocal before, backups, last_saved
            # Others may have written since an attempt that had to be given up.
            before, backups, last_saved = snapshot, None, None
            plan = self._plan(snapshot, choose(snapshot), force)
            plan = plan if partly else plan.whole()
            for change in (step.change for step in plan.steps):
                if isinstance(change, Approve) and change.commit:
                    self.require_newest(snapshot.tasks[change.task_id], change.commit)
            if plan.changes_anything and self.uses_our_runner:
                last_saved = self.last_saved()
                if rescue := last_saved.catch_up():
                    rescued.append(rescue.warning)
            if self._needs_backup(plan):
                backups = self.backups()
                backups.take("before a deletion")
            return plan

        def then(plan: Plan) -> Plan:
            if backups:
                backups.tidy()
                plan = plan.with_notices(backups.warnings)
            if plan.changes_anything:
                plan = plan.with_notices(self._update_checklist(before, plan.snapshot, plan.task_changes))
            if last_saved:
                only_locks = all(isinstance(step.change, LockChange) for step in plan.steps)
                last_saved.update(written, only_locks=only_locks)
            return plan.with_notices(rescued)

        with recorded_writes() as written:
            plan = self._storage.apply(decide, then)
        if self.is_person:
            plan = plan.with_notices(trust_typed_specs(self.root, plan))
        return self.hooks.fire(plan, self.workflow, self._awaiting, self.clock(), self.dispatch_hooks)

    def exclusively(self, work: Callable[[], T], warnings: list[str] | None = None) -> T:
        """Runs a purge, a backup or a restore with other writers kept out. It may be run again."""
        self.require_writable()

        def remembered() -> T:
            with self.last_saved().following_writes([] if warnings is None else warnings):
                return work()

        return self.backup_support().exclusively(remembered)

    def last_saved(self) -> "LastSaved":
        """The copy of the state that outlasts a reset of the working tree. For a format with backups."""
        from steroids_tui.project.last_saved import LastSaved

        def has_runner() -> bool:
            with suppress(BrokenFile):
                return any(one.reported.is_working and not one.is_gone for one in self.own_runners())
            return False

        return LastSaved(self.root, self.backups(), has_runner)

    def remove(
        self, snapshot: Snapshot, tasks: Sequence[Task], orphans: Sequence[Orphan], *, keep_audit: bool
    ) -> list[str]:
        """Purges from the latest snapshot, inside `exclusively`. Returns warnings.

        What follows the removal cannot fail it: the purge is done by then.
        """
        self.require_writable(snapshot)
        support = self.backup_support()
        support.remove(tasks, orphans, trails_at=self.clock() if keep_audit else None)
        try:
            after = self.load()
        except SteroidsError as error:
            return [f"The purge is done, but the checklist does not show it. {error.message}"]
        warnings = (
            self._update_checklist(snapshot, after, lambda: [(task, None) for task in tasks]) if tasks else []
        )
        try:
            if any(one.kind == "dispute" for one in orphans):
                support.refresh_reports(after)
        except SteroidsError as error:
            warnings.append(f"The purge is done, but the dispute log does not show it. {error.message}")
        return warnings

    def restore(
        self, backups: "Backups", contents: Mapping[Path, bytes | None], progress: OnProgress
    ) -> "Backup":
        """Replaces state files, inside `exclusively`. Returns the backup of the state from before."""
        self.require_writable()
        safety = backups.replace_state(contents, progress)
        try:
            self.backup_support().refresh_reports(self.load())
        except SteroidsError as error:
            backups.warnings.append(f"The dispute log does not show the restored state. {error.message}")
        return safety

    def _update_checklist(
        self, before: Snapshot, after: Snapshot, changes: Callable[[], Sequence[TaskChangePair]]
    ) -> list[str]:
        if not (self.config.get("tasks.file") and self.has_setting("tasks.file")):
            return []
        from steroids_tui.project.checklist.sync import follow

        return follow(self.trust, self.workflow, before, after, changes())

    def _needs_backup(self, plan: Plan) -> bool:
        deletes = any(isinstance(step.change, DeleteTask) for step in plan.steps)
        if not (deletes and self.has_setting("backup.beforePurge")):
            return False
        from steroids_tui.project.backups import backs_up_before_deleting

        return backs_up_before_deleting(self.config)
