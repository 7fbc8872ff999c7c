"""What a format adds to have backups and purges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task

T = TypeVar("T")


class Orphan(NamedTuple):
    """A record or a reference that leads nowhere."""

    kind: Literal["dispute", "sectionId", "idEntry"]
    id: str
    description: str
    # None where it has no age of its own.
    time: datetime | None = None


class Keeper(ABC):
    """Called by the thread that loads and saves."""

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
        """In the latest snapshot, once those tasks have gone."""

    @abstractmethod
    def remove(self, tasks: Sequence[Task], orphans: Sequence[Orphan], *, trails_at: datetime | None) -> None:
        """Inside `exclusively`, from the latest snapshot. With `trails_at`, the tasks' trails are kept."""

    @abstractmethod
    def refresh_reports(self, snapshot: Snapshot) -> None:
        """Bring what is derived from the state up to date with it."""
