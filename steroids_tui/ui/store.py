"""What the screen shows: the last snapshot from disk, with the changes still being saved laid over it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from steroids_tui.model.errors import NotPermitted, SteroidsError, WriteFailed
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.system.grants import Claim
from steroids_tui.ui.disk_worker import (
    Call,
    Crashed,
    DiskWorker,
    Errand,
    Finished,
    GoodBackup,
    Loaded,
    Reconfigured,
    Report,
    Request,
    Saved,
)

if TYPE_CHECKING:
    from steroids_tui.project.backups import Backup


class Store:
    """Used from the event loop only. The disk worker's reports wait in a queue until `take_reports`."""

    def __init__(self, project: Project) -> None:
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
        self._errands: list[Errand] = []
        self._reports: deque[Report] = deque()
        self._reported = threading.Event()
        self._idle = asyncio.Event()
        self._wake: Callable[[], object] = lambda: None
        self._on_change: Callable[[], None] = lambda: None
        self._worker = DiskWorker(project, self._receive)
        self._worker.start()

    def wait_for_first_report(self, timeout: float | None) -> None:
        self._reported.wait(timeout)

    def connect(self, wake: Callable[[], object], on_change: Callable[[], None]) -> None:
        """`wake` is called from the worker's thread, and must get `take_reports` called on the loop."""
        self._wake, self._on_change = wake, on_change
        self.take_reports()

    async def idle(self) -> None:
        """Returns once the first load has ended and everything asked for has been saved, or has failed."""
        await self._idle.wait()

    def submit(self, request: Request, plan: Plan) -> None:
        """Show the plan at once and save its changes. If that fails, they are taken back."""
        self._pending.append(request)
        self._idle.clear()
        self._worker.put(request)
        self.before_our_change = self.snapshot
        self.snapshot, self.moved_by_us = plan.snapshot, True
        self._on_change()

    def run(self, errand: Errand) -> None:
        self._errands.append(errand)
        self._idle.clear()
        self._worker.put(errand)

    def from_thread(self, function: Callable[[], object]) -> None:
        """Have it called on the event loop or, if the app has just ended, by `close`. For any thread."""
        self._receive(Call(function))

    def crash(self, error: Exception) -> None:
        """End the app with another thread's error, since the screen would otherwise go stale."""
        self._receive(Crashed(error))

    def announce(self) -> None:
        """Have the screen drawn again, because something beside the snapshot has moved, such as the time."""
        self.moved_by_us = False
        self._on_change()

    def take_reports(self) -> None:
        reports = [self._reports.popleft() for _ in range(len(self._reports))]
        callbacks = list(filter(None, map(self._absorb, reports)))
        if not all(isinstance(report, Call) for report in reports):
            self.snapshot, self.moved_by_us = self._with_pending(self._saved), False
            self._on_change()
        for callback in callbacks:
            callback()
        for report in reports:
            if isinstance(report, Crashed):
                raise report.error
        if not (self._pending or self._errands) and (self.has_loaded or self.error):
            self._idle.set()

    @property
    def is_saving(self) -> bool:
        return bool(self._pending) or any(errand.writes for errand in self._errands)

    def close(self) -> None:
        """Finish saving. The callbacks still run, so no failure goes untold, even after a crash or Ctrl+C."""
        self._wake = self._on_change = lambda: None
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

    def _with_pending(self, snapshot: Snapshot) -> Snapshot:
        for request in self._pending:
            with suppress(NotPermitted):  # The worker is about to report the same refusal.
                snapshot = self.project.plan(snapshot, request.changes, force=request.force).snapshot
        return snapshot

    def _receive(self, report: Report) -> None:
        self._reports.append(report)
        if isinstance(report, Loaded | Crashed):
            self._reported.set()
        self._wake()

    def _absorb(self, report: Report) -> Callable[[], object] | None:
        """Returns whoever is to be told, once the screen is up to date."""
        match report:
            case Loaded(SteroidsError() as error):
                self.error = error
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
            case Finished(errand, result):
                self._errands.remove(errand)
                return partial(errand.on_done, result)
            case Call(function):
                return function
        return None
