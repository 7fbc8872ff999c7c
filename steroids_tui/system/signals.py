"""Handling signals for a while."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def signals_to(receive: Callable[[int], object], *numbers: int) -> Iterator[None]:
    """Passes these signals to `receive` for a while. Call it from the main thread.

    What nohup or a shell's & has ignored stays ignored.
    """
    heeded = [one for one in numbers if one == signal.SIGTERM or signal.getsignal(one) is not signal.SIG_IGN]
    earlier = {one: signal.signal(one, lambda number, frame: receive(number)) for one in heeded}
    try:
        yield
    finally:
        for one, handler in earlier.items():
            signal.signal(one, handler)
