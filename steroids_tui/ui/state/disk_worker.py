"""The one thread that loads and saves, so that the keyboard never waits for the disk."""

import math
import queue
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from steroids_tui.model.changes import Change
from steroids_tui.model.errors import BrokenFile, Busy, Conflict, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.system.grants import Claim
from steroids_tui.ui.state.jobs import PollInterval, StoreJob, start_thread

if TYPE_CHECKING:
    from steroids_tui.project.backups import Backup

_LONGEST_FRAME = 0.2
_LONGEST_FIRST_FRAME = 1.0
_RETRY_INTERVAL = 1.0

Result = Plan | SteroidsError


@dataclass(frozen=True, eq=False)
class Request:
    """Changes to save."""

    changes: list[Change]
    force: bool
    # What the person was asked about completion hooks. Saving must not fire any others.
    hook_question: str
    on_done: Callable[[Result], None]
    # Set once the change is on screen. Saving a large file holds the GIL, and would delay that frame.
    shown: threading.Event = field(default_factory=threading.Event)


class Loaded(NamedTuple):
    result: Snapshot | SteroidsError


class Started(NamedTuple):
    """The first tasks of a long first load."""

    snapshot: Snapshot


class GoodBackup(NamedTuple):
    """The way back from the broken file that was just reported."""

    backup: "Backup | None"


class Finished(NamedTuple):
    job: StoreJob
    result: Any


class Call(NamedTuple):
    """Something for the event loop to do, which changes no data."""

    function: Callable[[], object]


class Saved(NamedTuple):
    request: Request
    result: Result


class Reconfigured(NamedTuple):
    """The project's `config` or its trust is a new one."""

    untrusted: list[Claim]


class Crashed(NamedTuple):
    error: Exception


Report = Started | Loaded | GoodBackup | Saved | Finished | Call | Reconfigured | Crashed


class DiskWorker:
    """Saves requests in the order given, and between them watches for other people's changes.

    Polling `stat` notices a rename, a rewrite, a deletion and a replaced folder alike; file events do not.
    """

    def __init__(
        self, project: Project, report: Callable[[Report], None], start_shown: threading.Event | None
    ) -> None:
        """With `start_shown`, a long first load reports its first tasks, and rests until they are drawn."""
        self._project = project
        self._start_shown = start_shown
        self._report = report
        self._requests: queue.SimpleQueue[Request | StoreJob | None] = queue.SimpleQueue()
        self._stamp: Hashable = object()
        self._latest: Snapshot | None = None
        self._is_broken = self._is_stopping = False
        self._retry_at = math.inf
        self._interval = PollInterval()
        self._busy: Busy | None = None
        self._thread = threading.Thread(target=self._run, name="disk", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def put(self, request: Request | StoreJob) -> None:
        self._requests.put(request)

    def stop(self, *, wait: bool) -> None:
        """End the thread, once every request made so far is saved."""
        self._is_stopping = True
        self._requests.put(None)
        if wait and self._thread.is_alive():
            self._thread.join()

    def has_ended(self, patience: float | None) -> bool:
        self._thread.join(patience)
        return not self._thread.is_alive()

    def _run(self) -> None:
        try:
            self._report(Reconfigured(self._project.trust.waiting()))
            self._poll()
            _ = self._project.actor  # Asks git, which the first key press should not wait for.
            while True:
                try:
                    request = self._requests.get(timeout=self._interval.seconds)
                except queue.Empty:
                    self._poll()
                    continue
                if request is None:
                    return
                if isinstance(request, StoreJob):
                    self._do(request)
                else:
                    self._save(request)
        except Exception as error:  # noqa: BLE001 - handed to the main thread, which raises it
            self._report(Crashed(error))

    def _poll(self) -> None:
        if self._project.refresh_config():
            self._report(Reconfigured(self._project.trust.waiting()))
        # Stamped before reading: a write during the load is then seen by the next poll.
        stamp = self._project.stamp()
        if stamp == self._stamp and time.monotonic() < self._retry_at:
            return
        self._stamp, self._retry_at = stamp, math.inf
        self._interval.shorten()
        if self._project.delegates:  # What its own tool would run may have changed with the rest.
            self._report(Reconfigured(self._project.trust.waiting()))
        try:
            snapshot = self._load()
        except SteroidsError as error:
            self._latest = None
            if isinstance(error.__cause__, OSError):  # The disk may recover without the file changing.
                self._retry_at = time.monotonic() + _RETRY_INTERVAL
            self._report(Loaded(error))
            if isinstance(error, BrokenFile) and not self._is_broken:
                self._is_broken = True
                with suppress(SteroidsError):
                    self._report(GoodBackup(self._project.backups().latest_good()))
            return
        self._is_broken = False
        if not (self._latest and _same(self._latest, snapshot)):
            self._report(Loaded(self._prepared(snapshot)))

    def _load(self) -> Snapshot:
        shown, self._start_shown = self._start_shown, None
        if shown is None:
            return self._project.load()

        def show_start(snapshot: Snapshot) -> None:
            self._report(Started(snapshot))
            shown.wait(_LONGEST_FIRST_FRAME)  # Sharing the GIL would make that frame take twice as long.

        return self._project.first_load(show_start)

    def _save(self, request: Request) -> None:
        def choose(snapshot: Snapshot) -> list[Change]:
            if self._project.hooks.entries:
                question = self._project.plan(snapshot, request.changes, force=request.force).hook_question
                if question not in ("", request.hook_question):
                    raise Conflict(
                        "By now this would fire a hook that you were not asked about.", "Do it again."
                    )
            return request.changes

        result: Result
        request.shown.wait(_LONGEST_FRAME)
        try:
            if self._is_stopping and self._busy:
                raise self._busy  # Quitting waits out the lock once, and not once for each change.
            if self._project.delegates:
                result = self._apply_while_watching(choose, force=request.force)
            else:
                result = self._project.apply(choose, force=request.force, partly=True)
            self._prepared(result.snapshot)
        except SteroidsError as error:
            result = error
        self._busy = result if isinstance(result, Busy) else None
        self._report(Saved(request, result))

    def _apply_while_watching(self, choose: Callable[[Snapshot], list[Change]], *, force: bool) -> Plan:
        """Save on another thread, and go on polling.

        Another program may take minutes over a change, and other tasks move on meanwhile.
        """
        twin = self._project.reopened()
        twin.dispatch_hooks = self._project.dispatch_hooks
        saving = start_thread(partial(twin.apply, choose, force=force, partly=True))
        while not wait([saving], self._interval.seconds).done:
            self._poll()
        self._stamp = object()
        return saving.result()

    def _do(self, job: StoreJob) -> None:
        def progress(doing: str, done: int, total: int) -> None:
            self._report(Call(partial(job.on_progress, doing, done, total)))

        try:
            result = job.work(progress)
        except SteroidsError as error:
            result = error
        self._poll()  # So that the screen shows the outcome along with the word of it.
        self._report(Finished(job, result))

    def _prepared(self, snapshot: Snapshot) -> Snapshot:
        self._latest = snapshot
        _ = snapshot.section_progress  # Counted here, off the event loop.
        return snapshot


def _same(one: Snapshot, other: Snapshot) -> bool:
    """Whether two snapshots hold the same.

    Cheap, because a format hands back the very same objects for records that did not change.
    """
    return all(
        _comparable(getattr(one, part.name)) == _comparable(getattr(other, part.name)) for part in fields(one)
    )


def _comparable(part: object) -> object:
    if isinstance(part, Mapping):
        return list(part.values())  # The order counts too.
    return part.message if isinstance(part, SteroidsError) else part
