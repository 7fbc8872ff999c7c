"""The thread that looks at the runners, and at the log that is on screen."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import RunAlert, RunnerStatus, run_alerts
from steroids_tui.system.logs import LogEnd, LogTail
from steroids_tui.ui.state.jobs import PollInterval
from steroids_tui.ui.state.store import Cause, Store

# The runners are looked at once for this many looks at the log.
_RUNNER_TURN = 5
_PATIENCE = 1.0

# Opens a log, on the thread that will read it.
LogSource = Callable[[], LogTail]


class RunnerWatch:
    """Looks at the runners, and at the log on screen, on a thread of its own.

    The disk worker may wait long for a lock, and a dead runner must show at once.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        # `is_paused` is a person's pause, which also holds for runners that have yet to start.
        self.statuses, self.problem, self.is_paused = self._look()
        self._next_look = 0.0
        self._followed: tuple[LogSource, Callable[[LogEnd], None]] | None = None
        self._nudge = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="runners", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped, self._followed = True, None
        self._nudge.set()
        if self._thread.is_alive():
            self._thread.join(_PATIENCE)  # It may have a program to end.

    def follow(self, source: LogSource | None, on_log: Callable[[LogEnd], None]) -> None:
        """Follow this log, or none.

        One log at a time. `on_log` is called on the event loop, at most ten times a second.
        """
        self._followed = (source, on_log) if source else None
        self._nudge.set()

    @property
    def alerts(self) -> list[RunAlert]:
        return run_alerts(self.statuses, self._store.project.clock())

    def look_now(self) -> None:
        """Look at the runners without waiting for their turn, since the person has just acted on them."""
        self._next_look = 0.0
        self._nudge.set()

    def _run(self) -> None:
        tail: LogTail | None = None
        followed, seen = None, (self.statuses, self.problem, self.is_paused)
        interval = PollInterval()
        try:
            while not self._stopped:
                if followed is not self._followed:
                    if tail:
                        tail.close()
                    followed = self._followed
                    tail = followed[0]() if followed else None
                if tail and (end := tail.read()):
                    interval.shorten()
                    self._store.from_thread(partial(self._take_log, followed, end))
                if time.monotonic() >= self._next_look:
                    self._next_look = time.monotonic() + interval.seconds * _RUNNER_TURN
                    if seen != (seen := self._look()):
                        interval.shorten()
                        self._store.from_thread(partial(self._take, *seen))
                if self._nudge.wait(interval.seconds * (1 if tail else _RUNNER_TURN)):
                    self._nudge.clear()
        except Exception as error:  # noqa: BLE001 - raised again on the event loop
            self._store.crash(error)
        finally:
            if tail:
                tail.close()

    def _look(self) -> tuple[Sequence[RunnerStatus], str, bool]:
        """The runners, or why they cannot be read. None is then shown as running."""
        project = self._store.project
        try:
            return project.runner_statuses(), "", project.is_paused()
        except SteroidsError as error:
            return (), error.message, False

    def _take(self, statuses: Sequence[RunnerStatus], problem: str, is_paused: bool) -> None:
        if self._stopped:
            return
        before = self._troubles()
        self.statuses, self.problem, self.is_paused = statuses, problem, is_paused
        self._store.publish(Cause.HEARTBEAT if before == self._troubles() else Cause.RUNNER_STATE)

    def _troubles(self) -> list[object]:
        """What bears on Needs me, which a mere heartbeat should not have worked out again."""
        idle = [one for one in self.statuses if not one.state.is_working]
        return [*idle, *((alert.label, alert.reason) for alert in self.alerts)]

    def _take_log(self, followed: tuple[LogSource, Callable[[LogEnd], None]] | None, end: LogEnd) -> None:
        if followed and followed is self._followed:
            followed[1](end)
