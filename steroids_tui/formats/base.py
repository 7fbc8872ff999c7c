"""The interface between a way of storing projects and the rest of the program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar

from steroids_tui.model.changes import Change, Context
from steroids_tui.model.details import CallCost, Detail, Document
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.fields import Origin
from steroids_tui.model.plans import Plan
from steroids_tui.model.rules.planner import Rules, make_plan
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Task, Workflow
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim

T = TypeVar("T")


class Orphan(NamedTuple):
    """A record or a reference that leads nowhere."""

    kind: Literal["dispute", "sectionId", "idEntry"]
    id: str
    description: str
    # None where it has no age of its own.
    time: datetime | None = None


class BackupSupport(ABC):
    """What a format adds to have backups and purges. Called by the thread that loads and saves."""

    # From the project's root. No two have the same last part, which is their name in a backup.
    files: tuple[str, ...]
    # The one of them without which a backup holds no state.
    main_file: str
    # Those whose absence is a state too, so that restoring a backup without them removes them.
    absent_means_empty: tuple[str, ...]

    @abstractmethod
    def exclusively(self, work: Callable[[], T]) -> T:
        """Run it with other writers kept out, and again if one without the lock gets in its way."""

    @abstractmethod
    def read_copy(self, folder: Path) -> Snapshot:
        """The state in a backup. Raises BrokenFile."""

    @abstractmethod
    def empty_state(self) -> Mapping[str, bytes]:
        """The files of a project with no tasks."""

    @abstractmethod
    def orphans(self, snapshot: Snapshot, leaving: Sequence[Task]) -> list[Orphan]:
        """The records that lead nowhere in the latest snapshot, once those tasks have gone."""

    @abstractmethod
    def remove(self, tasks: Sequence[Task], orphans: Sequence[Orphan], *, trails_at: datetime | None) -> None:
        """Removes tasks and orphans from the latest snapshot. Call it inside `exclusively`.

        With `trails_at`, the tasks' histories are kept.
        """

    @abstractmethod
    def purged_origins(self) -> list[tuple[Origin, str]]:
        """The origin and title of each imported task that has been purged, as of the latest snapshot."""

    @abstractmethod
    def refresh_reports(self, snapshot: Snapshot) -> None:
        """Bring what is derived from the state up to date with it."""


class RunnerControl(ABC):
    """Starts and stops runners through the format's own tool. Each call blocks, and raises SteroidsError."""

    @abstractmethod
    def require(self) -> None:
        """Raises unless the tool is there, and trusted."""

    @abstractmethod
    def start(self, section_id: str | None) -> str:
        """Returns the id of a runner that it has started, once that has registered."""

    @abstractmethod
    def stop(self, runner: Runner) -> None:
        """Returns once the runner and its agent have ended."""


class Format(ABC):
    """One open project in one format.

    `stamp`, `load` and `apply` are called by one thread at a time; the other methods by any.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    workflow: ClassVar[Workflow]
    # The changes that the format can make, each with its rule.
    rules: ClassVar[Rules]
    # What it opens by a fixed name from the root. A link in such a place needs trust.
    state_files: ClassVar[tuple[str, ...]] = ()
    # Whether this program's runner may work on it. Other tools have runners of their own.
    uses_our_runner: ClassVar[bool] = False
    # Its own tool's word for a change, where that differs from ours: "Merge" for an approval, say.
    verbs: ClassVar[Mapping[type[Change], str]] = {}
    # What to do instead of a change that it lacks.
    alternatives: ClassVar[Mapping[type[Change], str]] = {}
    # The hook events that its own tool fires for our changes, so that we must not.
    replayed_events: ClassVar[frozenset[str]] = frozenset()
    # Whether a change is made by running another program. Then a command asks first, as the app does.
    delegates: ClassVar[bool] = False

    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary

    @abstractmethod
    def stamp(self) -> Hashable:
        """A cheap value that moves whenever the stored state does."""

    @abstractmethod
    def load(self) -> Snapshot:
        """Reads the stored state, or raises BrokenFile. Never writes.

        A task is the very same object as last time while neither it nor its history has changed.
        """

    def first_load(self, show_start: Callable[[Snapshot], None]) -> Snapshot:
        """As `load`. One that takes long may call `show_start` once on the way.

        That gets the first tasks, up to well past the first that is not done. They are only for showing.
        """
        return self.load()

    @abstractmethod
    def history(self, task: Task) -> Sequence[AuditEntry]:
        """The task's history, oldest first."""

    @abstractmethod
    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        """With other writers kept out: load afresh, call `decide`, and store its plan in one write.

        `decide` may be called again if the state moves meanwhile. The result has the snapshot as stored.
        It passes through `then` before other writers are let in again.
        """

    def plan(self, snapshot: Snapshot, changes: Iterable[Change], context: Context) -> Plan:
        """Works out what the changes would do.

        Reads and writes nothing, so the app can show the result at once.
        """
        return make_plan(snapshot, changes, context, self.workflow, self.rules)

    def meanwhile(self, plan: Plan) -> Plan:
        """What to show while the plan is being stored. Where that is quick and sure, it is the result."""
        return plan

    def work_place(self, task: Task) -> WorkPlace:
        """The commits, branch or worktree that the format records for a task. Raises GitError."""
        return WorkPlace()

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        """What else the format records of a task. Called off the event loop, for each cursor move."""
        return ()

    def why_waiting(self, task: Task, snapshot: Snapshot) -> str:
        """A sentence on what holds the task up, where the format knows better than its status says."""
        return ""

    def documents(self, task: Task | None) -> Sequence[Document]:
        """Lists a task's documents, or with None the project's. Listing them reads none."""
        return ()

    def usage(self) -> Sequence[CallCost]:
        """Every call of an agent that has tokens or a cost on record."""
        return ()

    def claims(self) -> Sequence[Claim]:
        """What the format would run, and so needs trust for."""
        return ()

    def close(self) -> None:  # noqa: B027 - most formats hold nothing
        """Let go of what it holds open."""

    def runners(self) -> Sequence[Runner]:
        """The runners of the format's own tool; other projects' too, where they are recorded together.

        Cheap, and never writes. Raises BrokenFile.
        """
        return ()

    def runner_control(self) -> RunnerControl | None:
        """What starts and stops its own tool's runners, if anything here can. Touches no file."""
        return None

    def backup_support(self) -> BackupSupport:
        """What backups and purges need. Raises NotPermitted, with the reason, if the format has none."""
        raise NotPermitted(f"A {self.title} project cannot be backed up, restored or purged from here.")

    def lacks(self, kind: type[Change], task_id: str = "") -> NotPermitted | None:
        """Why the format cannot make this kind of change, if it cannot.

        Touches no file. `task_id` lets the refusal give the command that does it instead.
        """
        if kind in self.rules:
            return None
        return NotPermitted(f"A {self.title} project cannot {kind.ability}.", self.alternatives.get(kind, ""))
