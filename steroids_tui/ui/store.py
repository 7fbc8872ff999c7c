"""What the screen shows: the last snapshot from disk, with the changes still being saved laid over it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from steroids_tui.model.errors import NotPermitted, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.ui.disk_worker import Crashed, DiskWorker, Loaded, Report, Request, Saved


class Store:
    """Used from the event loop only. The disk worker's reports wait in a queue until `take_reports`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.snapshot = Snapshot()
        # Why the files cannot be read just now. The snapshot is then the last good one.
        self.error: SteroidsError | None = None
        self.has_loaded = False
        # Whether the snapshot last moved because the person changed something, and not an agent.
        self.moved_by_us = False
        self._saved = self.snapshot
        self._pending: list[Request] = []
        self._reports: deque[Report] = deque()
        self._reported = threading.Event()
        self._idle = asyncio.Event()
        self._wake: Callable[[], object] = lambda: None
        self._on_change: Callable[[], None] = lambda: None
        self._worker = DiskWorker(project, self._receive)
        self._worker.start()

    def wait_for_first_report(self, timeout: float) -> None:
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
        self._worker.save(request)
        self.snapshot, self.moved_by_us = plan.snapshot, True
        self._on_change()

    def announce(self) -> None:
        """Have the screen drawn again, because something beside the snapshot has moved, such as the time."""
        self.moved_by_us = False
        self._on_change()

    def take_reports(self) -> None:
        if not self._reports:
            return
        finished = self._absorb_reports()
        self.snapshot, self.moved_by_us = self._saved, False
        for request in self._pending:
            with suppress(NotPermitted):  # The worker is about to report the same refusal.
                self.snapshot = self.project.plan(
                    self.snapshot, request.changes, force=request.force
                ).snapshot
        self._finish(finished)
        self._on_change()
        if not self._pending and (self.has_loaded or self.error):
            self._idle.set()

    def close(self) -> None:
        """Finish saving. The requests' callbacks still run, so no failure goes untold."""
        self._wake = lambda: None
        self._worker.stop(wait=bool(self._pending))
        self._finish(self._absorb_reports())

    def _receive(self, report: Report) -> None:
        self._reports.append(report)
        self._reported.set()
        self._wake()

    def _absorb_reports(self) -> list[Saved]:
        finished = []
        while self._reports:
            match report := self._reports.popleft():
                case Crashed(error):
                    raise error
                case Loaded(SteroidsError() as error):
                    self.error = error
                case Loaded(Snapshot() as snapshot):
                    self._saved, self.error, self.has_loaded = snapshot, None, True
                case Saved(request, result):
                    self._pending.remove(request)
                    finished.append(report)
                    if isinstance(result, Plan):
                        self._saved, self.error = result.snapshot, None
        return finished

    @staticmethod
    def _finish(finished: list[Saved]) -> None:
        for request, result in finished:
            request.on_done(result)
