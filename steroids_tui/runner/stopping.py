"""A request to stop, which the loop looks at between its steps. No write is ever interrupted."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from steroids_tui.system.signals import signals_to

_LOOK_INTERVAL = 0.05


class Stop:
    def __init__(self) -> None:
        self.by: signal.Signals | None = None

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.by and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, _LOOK_INTERVAL))


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    stop = Stop()

    def note(number: int) -> None:
        stop.by = signal.Signals(number)

    with signals_to(note, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        yield stop
