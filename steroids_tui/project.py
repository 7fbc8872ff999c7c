"""One open project. Every change, from the app or the command line, is made through it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from steroids_tui.files.documents import locate_document, read_excerpt
from steroids_tui.formats.base import Format
from steroids_tui.formats.detection import open_format
from steroids_tui.model.changes import Change, Context
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Task, Workflow
from steroids_tui.model.times import Clock, utc_now


class Project:
    def __init__(
        self, storage: Format, *, actor: Actor | None = None, read_only: bool = False, clock: Clock = utc_now
    ) -> None:
        self._storage = storage
        self._named_actor = actor
        self.read_only = read_only
        self.clock = clock
        self.root: Path = storage.boundary.root
        self.format_name = storage.name
        self.format_title = storage.title
        self.workflow: Workflow = storage.workflow

    @classmethod
    def open(
        cls,
        start: Path,
        *,
        format_name: str | None = None,
        actor: Actor | None = None,
        read_only: bool = False,
        clock: Clock = utc_now,
    ) -> "Project":
        """The project at or above `start`. With no actor, the person at the keyboard acts."""
        return cls(open_format(start, format_name), actor=actor, read_only=read_only, clock=clock)

    @cached_property
    def actor(self) -> Actor:
        # Imported here: it runs git, which a command that only reads never needs.
        from steroids_tui.files.identity import human_name

        return self._named_actor or Actor(ActorKind.HUMAN, human_name(self.root))

    @property
    def dispute_timeout(self) -> timedelta:
        """A dispute that has been open for longer is stale."""
        return timedelta(days=7)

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
