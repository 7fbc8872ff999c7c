"""How often a watching thread looks."""

import time

# Waking up costs more than the look itself, so this is what an idle app's load comes down to.
_BUSY_INTERVAL, _QUIET_INTERVAL = 0.1, 0.25
_QUIET_AFTER = 2.0


class Pace:
    def __init__(self) -> None:
        self._stirred_at = time.monotonic()

    def stir(self) -> None:
        """Something has happened, and more is likely to follow."""
        self._stirred_at = time.monotonic()

    @property
    def interval(self) -> float:
        return _BUSY_INTERVAL if time.monotonic() - self._stirred_at < _QUIET_AFTER else _QUIET_INTERVAL
