"""A request to stop, which the loop looks at between its steps. No write is ever interrupted."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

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

    def note(number: int, frame: object) -> None:
        stop.by = signal.Signals(number)

    # What nohup or a shell's & has ignored stays ignored.
    heeded = [one for one in (signal.SIGINT, signal.SIGHUP) if signal.getsignal(one) is not signal.SIG_IGN]
    earlier = {number: signal.signal(number, note) for number in (signal.SIGTERM, *heeded)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
