"""The one thread that loads and saves, so that the keyboard never waits for the disk."""

import queue
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from steroids_tui.model.changes import Change
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project

# Polling `stat` notices a rename, a rewrite, a deletion and a replaced folder alike; file events do not.
POLL_INTERVAL = 0.1
_LONGEST_FRAME = 0.2

Result = Plan | SteroidsError


@dataclass(frozen=True, eq=False)
class Request:
    changes: list[Change]
    force: bool
    on_done: Callable[[Result], None]
    # Set once the change is on screen. Saving a large file holds the GIL, and would delay that frame.
    shown: threading.Event = field(default_factory=threading.Event)


class Loaded(NamedTuple):
    result: Snapshot | SteroidsError


class Saved(NamedTuple):
    request: Request
    result: Result


class Reconfigured(NamedTuple):
    """The project's `config` is a new one."""


class Crashed(NamedTuple):
    error: Exception


Report = Loaded | Saved | Reconfigured | Crashed


class DiskWorker:
    """Saves requests in the order given, and between them watches for other people's changes."""

    def __init__(self, project: Project, report: Callable[[Report], None]) -> None:
        self._project = project
        self._report = report
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._stamp: Hashable = object()
        self._latest: Snapshot | None = None
        self._thread = threading.Thread(target=self._run, name="disk", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def save(self, request: Request) -> None:
        self._requests.put(request)

    def stop(self, *, wait: bool) -> None:
        """Every request made so far is saved first."""
        self._requests.put(None)
        if wait and self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        try:
            self._poll()
            _ = self._project.actor  # Asks git, which the first key press should not wait for.
            while True:
                try:
                    request = self._requests.get(timeout=POLL_INTERVAL)
                except queue.Empty:
                    self._poll()
                    continue
                if request is None:
                    return
                self._save(request)
        except Exception as error:  # noqa: BLE001 - handed to the main thread, which raises it
            self._report(Crashed(error))

    def _poll(self) -> None:
        if self._project.refresh_config():
            self._report(Reconfigured())
        # Stamped before reading: a write during the load is then seen by the next poll.
        stamp = self._project.stamp()
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            snapshot = self._project.load()
        except SteroidsError as error:
            self._latest = None
            self._report(Loaded(error))
            return
        if not (self._latest and _same(self._latest, snapshot)):
            self._report(Loaded(self._prepared(snapshot)))

    def _save(self, request: Request) -> None:
        result: Result
        request.shown.wait(_LONGEST_FRAME)
        try:
            result = self._project.apply(lambda _: request.changes, force=request.force, partly=True)
            self._prepared(result.snapshot)
        except SteroidsError as error:
            result = error
        self._report(Saved(request, result))

    def _prepared(self, snapshot: Snapshot) -> Snapshot:
        self._latest = snapshot
        _ = snapshot.section_progress  # Counted here, off the event loop.
        return snapshot


def _same(one: Snapshot, other: Snapshot) -> bool:
    """Cheap, because a format hands back the very same objects for records that did not change."""
    pairs = ((one.tasks, other.tasks), (one.sections, other.sections), (one.disputes, other.disputes))
    return (one.problems, one.read_only_reason) == (other.problems, other.read_only_reason) and all(
        list(mine.values()) == list(theirs.values()) for mine, theirs in pairs
    )
