"""One open project. Every change, from the app or the command line, is made through it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from steroids_tui.config.layers import Config, config_stamp, load_config
from steroids_tui.files.documents import locate_document, read_excerpt
from steroids_tui.formats.base import Format
from steroids_tui.formats.detection import open_format
from steroids_tui.model.changes import Change, Context
from steroids_tui.model.diffs import Work
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Task, Workflow
from steroids_tui.model.times import Clock, utc_now


class Project:
    def __init__(
        self,
        storage: Format,
        *,
        actor: Actor | None = None,
        read_only: bool = False,
        clock: Clock = utc_now,
        settings: Sequence[str] = (),
    ) -> None:
        self._storage = storage
        self._named_actor = actor
        self.read_only = read_only
        self.clock = clock
        self.root: Path = storage.boundary.root
        self.format_name = storage.name
        self.format_title = storage.title
        self.workflow: Workflow = storage.workflow
        self._settings = settings
        self._config_stamp = config_stamp(self.root)
        self.config: Config = load_config(self.root, flags=settings)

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
    ) -> "Project":
        """The project at or above `start`. With no actor, the person at the keyboard acts.

        `settings` are `KEY=VALUE` texts that override the configuration.
        """
        storage = open_format(start, format_name)
        return cls(storage, actor=actor, read_only=read_only, clock=clock, settings=settings)

    def refresh_config(self) -> bool:
        """Read the configuration again if a file of it has changed, and say whether one had."""
        stamp = config_stamp(self.root)
        if stamp == self._config_stamp:
            return False
        config = load_config(self.root, flags=self._settings)
        for layer in config.layers:
            # A file that is half written keeps its last good values, and still reports its problem.
            if any(problem.kind == "broken" for problem in layer.problems):
                config = config.with_layer(replace(self.config.layer(layer.origin), problems=layer.problems))
        self.config, self._config_stamp = config, stamp
        return True

    @cached_property
    def actor(self) -> Actor:
        # Imported here: it runs git, which a command that only reads never needs.
        from steroids_tui.files.identity import human_name

        return self._named_actor or Actor(ActorKind.HUMAN, human_name(self.root))

    @property
    def dispute_timeout(self) -> timedelta:
        """A dispute that has been open for longer is stale."""
        return timedelta(days=self.config.get("disputes.timeoutDays"))

    def stamp(self) -> Hashable:
        return self._storage.stamp()

    def load(self) -> Snapshot:
        return self._storage.load()

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return self._storage.history(task)

    def document(self, link: str) -> Excerpt:
        """The part of a project file that a link such as a task's `source_file` names."""
        return read_excerpt(self._storage.boundary, link)

    def document_path(self, link: str) -> Path:
        return locate_document(self._storage.boundary, link)[0]

    def work(self, task: Task) -> Work:
        """What git holds of the work done for a task."""
        from steroids_tui.files.task_work import task_work  # Only the review screen needs git.

        return task_work(self.root, task.id, self._storage.work_place(task))

    def working_tree(self) -> Work:
        from steroids_tui.files.task_work import working_tree

        return working_tree(self.root)

    def forbids(self, kind: type[Change], snapshot: Snapshot) -> NotPermitted | None:
        """Why no change of this kind can be made here, if none can."""
        if self.read_only:
            return NotPermitted("The project is open read-only.", "Start without --read-only to change it.")
        if snapshot.read_only_reason:
            return NotPermitted(
                f"The project is read-only: {snapshot.read_only_reason}", "Update steroids-tui."
            )
        return self._storage.lacks(kind)

    def plan(self, snapshot: Snapshot, changes: Iterable[Change], *, force: bool = False) -> Plan:
        """What the changes would do. Touches no file."""
        batch = list(changes)
        for kind in dict.fromkeys(map(type, batch)):
            if refusal := self.forbids(kind, snapshot):
                raise refusal
        return self._storage.plan(snapshot, batch, Context(self.actor, self.clock(), force))

    def apply(
        self, choose: Callable[[Snapshot], Iterable[Change]], *, force: bool = False, partly: bool = False
    ) -> Plan:
        """Make, in one write, the changes that `choose` picks from the state as it is under the lock.

        A refusal is raised and nothing is written, unless `partly` lets the other changes go ahead.
        """

        def decide(snapshot: Snapshot) -> Plan:
            plan = self.plan(snapshot, choose(snapshot), force=force)
            return plan if partly else plan.whole()

        return self._storage.apply(decide)
