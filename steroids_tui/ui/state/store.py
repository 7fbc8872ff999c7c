"""What the screen shows: the last snapshot from disk, with the changes still being saved laid over it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import Flag, auto
from functools import partial, reduce
from operator import or_
from typing import TYPE_CHECKING

from textual.dom import DOMNode
from textual.signal import Signal

from steroids_tui.model.errors import NotPermitted, SteroidsError, WriteFailed
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.system.grants import Claim
from steroids_tui.ui.state.disk_worker import (
    Call,
    Crashed,
    DiskWorker,
    Finished,
    GoodBackup,
    Loaded,
    Reconfigured,
    Report,
    Request,
    Saved,
    Started,
)
from steroids_tui.ui.state.jobs import StoreJob

if TYPE_CHECKING:
    from steroids_tui.project.backups import Backup


class Cause(Flag):
    """Why the store has published. A subscriber names the causes that concern it."""

    # The files were read anew, or could not be.
    LOADED = auto()
    # The person's own change is shown, ahead of its save.
    OWN_CHANGE = auto()
    # A save, or a job that writes, has ended, well or badly.
    SAVED = auto()
    # The settings, the keys or the trust.
    CONFIG = auto()
    # Ages have grown, or a lock has expired.
    CLOCK = auto()
    # The runners that are not at work have changed, which bears on what needs a person.
    RUNNER_STATE = auto()
    # Any other news of the runners.
    HEARTBEAT = auto()
    # The person has counted everything so far as seen.
    LAST_LOOK = auto()
    # A spec has been in the editor.
    DOCUMENT = auto()

    SNAPSHOT = LOADED | OWN_CHANGE | SAVED
    RUNNERS = RUNNER_STATE | HEARTBEAT


class Store:
    """Holds the snapshot, and tells its subscribers of each change and its cause.

    Used from the event loop only. The disk worker's reports wait in a queue until `take_reports`.
    """

    def __init__(self, project: Project, *, shows_start: bool = False) -> None:
        """With `shows_start`, the first tasks of a large project are the snapshot until it has loaded."""
        self.project = project
        self.snapshot = Snapshot()
        # Why the files cannot be read just now. The snapshot is then the last good one.
        self.error: SteroidsError | None = None
        self.has_loaded = False
        self.good_backup: Backup | None = None
        self.untrusted: list[Claim] = []
        # Whether the snapshot last moved because the person changed something, and not an agent.
        self.moved_by_us = False
        self.before_our_change = self._saved = self.snapshot
        self._pending: list[Request] = []
        self._jobs: list[StoreJob] = []
        self._reports: deque[Report] = deque()
        self._reported = threading.Event()
        self._idle = asyncio.Event()
        self._wake: Callable[[], object] = lambda: None
        self._signal: Signal[Cause] | None = None
        self._subscriber_errors: list[Exception] = []
        self._config = project.config
        self.start_shown = threading.Event()
        self._worker = DiskWorker(project, self._receive, self.start_shown if shows_start else None)
        self._worker.start()

    def wait_for_first_report(self, timeout: float | None) -> None:
        self._reported.wait(timeout)

    def connect(self, wake: Callable[[], object]) -> None:
        """Start taking reports. `wake` is called from other threads, and must get `take_reports` called."""
        self._wake = wake
        self.take_reports()

    def subscribe(
        self, node: DOMNode, causes: Cause, callback: Callable[[], object], *, last: bool = False
    ) -> None:
        """Call back on any of these causes, for as long as the node is mounted.

        That happens at once, in the order of subscribing. With `last` it happens after all those.
        """

        def deliver(cause: Cause) -> None:
            if not cause & causes:
                return
            if last:
                node.call_next(callback)
                return
            try:
                callback()
            except Exception as error:  # noqa: BLE001 - the signal would swallow it, so `publish` raises it
                self._subscriber_errors.append(error)

        self._signal = self._signal or Signal(node.app, "store")
        self._signal.subscribe(node, deliver, immediate=True)

    def publish(self, cause: Cause) -> None:
        """Tell the subscribers that this cause concerns."""
        if cause is not Cause.HEARTBEAT:
            self.moved_by_us = cause is Cause.OWN_CHANGE
        if self._signal:
            self._signal.publish(cause)
        if self._subscriber_errors:
            errors, self._subscriber_errors = self._subscriber_errors, []
            raise errors[0]

    async def idle(self) -> None:
        """Returns once the first load has ended and everything asked for has been saved, or has failed."""
        await self._idle.wait()

    def submit(self, request: Request, plan: Plan) -> None:
        """Show the plan at once and save its changes. If that fails, they are taken back."""
        self._pending.append(request)
        self._idle.clear()
        self._worker.put(request)
        self.before_our_change = self.snapshot
        self.snapshot = plan.snapshot
        self.publish(Cause.OWN_CHANGE)

    def run(self, job: StoreJob) -> None:
        self._jobs.append(job)
        self._idle.clear()
        self._worker.put(job)

    def from_thread(self, function: Callable[[], object]) -> None:
        """From any thread, have a call made on the event loop or, if the app has ended, by `close`."""
        self._receive(Call(function))

    def crash(self, error: Exception) -> None:
        """End the app with another thread's error, since the screen would otherwise go stale."""
        self._receive(Crashed(error))

    def take_reports(self) -> None:
        reports = [self._reports.popleft() for _ in range(len(self._reports))]
        callbacks = list(filter(None, map(self._absorb, reports)))
        cause = reduce(or_, map(_cause_of, reports), Cause(0))
        if self._config is not self.project.config:  # A job may have saved it.
            self._config, cause = self.project.config, cause | Cause.CONFIG
        if cause & Cause.SNAPSHOT:
            self.snapshot = self._with_pending(self._saved)
        if cause:
            self.publish(cause)
        for callback in callbacks:
            callback()
        for report in reports:
            if isinstance(report, Crashed):
                raise report.error
        if not (self._pending or self._jobs) and (self.has_loaded or self.error):
            self._idle.set()

    @property
    def is_saving(self) -> bool:
        return bool(self._pending) or any(job.writes for job in self._jobs)

    def close(self) -> None:
        """Finish saving. The callbacks still run, so no failure goes untold, even after a crash or Ctrl+C."""
        self._wake, self._signal = lambda: None, None
        try:
            with suppress(KeyboardInterrupt):
                self._worker.stop(wait=self.is_saving)
            self.take_reports()
        finally:
            while self._pending:
                self._pending.pop(0).on_done(
                    WriteFailed("The app ended before this change was known to be saved.")
                )

    def release(self, patience: float | None) -> None:
        """Close the project once the worker has ended, unless that takes too long. For any thread."""
        self._worker.stop(wait=False)
        if self._worker.has_ended(patience):
            self.project.close()

    def release_in_background(self) -> None:
        threading.Thread(target=self.release, args=[None], name="release", daemon=True).start()

    def _with_pending(self, snapshot: Snapshot) -> Snapshot:
        for request in self._pending:
            with suppress(NotPermitted):  # The worker is about to report the same refusal.
                snapshot = self.project.plan(snapshot, request.changes, force=request.force).snapshot
        return snapshot

    def _receive(self, report: Report) -> None:
        self._reports.append(report)
        if isinstance(report, Started | Loaded | Crashed):
            self._reported.set()
        self._wake()

    def _absorb(self, report: Report) -> Callable[[], object] | None:
        """Take a report in. Returns whoever is to be told, once the screen is up to date."""
        match report:
            case Started(snapshot):
                self._saved = snapshot
            case Loaded(SteroidsError() as error):
                self._saved, self.error = self._saved if self.has_loaded else Snapshot(), error
            case Loaded(Snapshot() as snapshot):
                self._saved, self.error, self.has_loaded, self.good_backup = snapshot, None, True, None
            case GoodBackup(backup):
                self.good_backup = backup
            case Reconfigured(untrusted):
                self.untrusted = untrusted
            case Saved(request, result):
                self._pending.remove(request)
                if isinstance(result, Plan):
                    self._saved, self.error = result.snapshot, None
                return partial(request.on_done, result)
            case Finished(job, result):
                self._jobs.remove(job)
                return partial(job.on_done, result)
            case Call(function):
                return function
        return None


def _cause_of(report: Report) -> Cause:
    match report:
        case Started() | Loaded() | GoodBackup():
            return Cause.LOADED
        case Saved() | Finished(StoreJob(writes=True)):
            return Cause.SAVED
        case Reconfigured():
            return Cause.CONFIG
    return Cause(0)
