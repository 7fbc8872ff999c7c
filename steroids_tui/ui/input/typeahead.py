"""Makes keys that are typed quickly act in order.

Textual hands a key to whatever has the focus when it arrives, even if the key before it is about to open a
dialog. The rest of `x`, `needs tests`, `enter` would then run as commands. Here each key waits its turn.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.events import Callback
from textual.message_pump import MessagePump

Job = Callable[[], Awaitable[None]]

# The group of the workers that a key's frame waits a moment for.
HOLDS_FRAME = "latest"

# A message can cause another, as a dialog's answer opens the next one; but not without end.
_MOST_ROUNDS = 8
_LONGEST_HOLD = 0.025
# For the frame, over the rest of the settling.
_HEAD_START = 0.002


class Typeahead:
    """Runs keys, and whatever must keep in order with them, one at a time."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._jobs: deque[Job] = deque()
        self._after_frame: deque[Callable[[], object]] = deque()
        self._running = False

    @property
    def has_waiting(self) -> bool:
        return bool(self._jobs)

    def put(self, job: Job, *, first: bool = False) -> None:
        (self._jobs.appendleft if first else self._jobs.append)(job)
        if not self._running:
            self._running = True
            self._app.run_worker(self._run(), group="keys")

    def after_frame(self, callback: Callable[[], object]) -> None:
        """Call back once the frame is drawn. `call_after_refresh` does not wait for a held one."""
        if self._running:
            self._after_frame.append(callback)
        else:
            self._app.call_after_refresh(callback)

    async def _run(self) -> None:
        try:
            while self._jobs:
                await self._jobs.popleft()()
                await (self._settle() if self._jobs else self._settle_in_one_frame())
                while self._after_frame:
                    self._after_frame.popleft()()
        finally:
            self._running = False

    async def _settle_in_one_frame(self) -> None:
        """Hold the frame for a moment, so that a cursor and the panes that follow it move together.

        One quiet round is sure enough for drawing. The second, which the next key needs, comes after that.
        """
        is_quiet = False
        with self._app.batch_update(), suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD):
                await self._settle(1)
                is_quiet = True
                while any(worker.group == HOLDS_FRAME for worker in self._app.workers):
                    await asyncio.sleep(0.001)
        for screen in self._app.screen_stack:
            screen.check_idle()  # The end of a batch wakes no screen, not even one seen behind a dialog.
        await asyncio.sleep(_HEAD_START)
        await self._settle(1 if is_quiet else 2)

    async def _settle(self, wanted_rounds: int = 2) -> None:
        """Wait until every message that the job caused has bubbled up and been handled."""
        quiet_rounds = 0
        for _ in range(_MOST_ROUNDS):
            path = self._focus_path()
            for pump in path:
                await _drained(pump)
            is_quiet = path == self._focus_path() and not any(pump.message_queue_size for pump in path)
            quiet_rounds = quiet_rounds + 1 if is_quiet else 0
            if quiet_rounds == wanted_rounds or not self._app.screen_stack:
                return

    def _focus_path(self) -> list[MessagePump]:
        if not self._app.screen_stack:
            return []
        screen = self._app.screen
        return list((screen.focused or screen).ancestors_with_self)


class _Marker:
    """Tells when a message queue has come to it.

    Its method is the callback, because Textual inspects any other callable anew on each call.
    """

    def __init__(self) -> None:
        self.reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def reach(self) -> None:
        self.reached.set_result(None)


async def _drained(pump: MessagePump) -> None:
    marker = _Marker()
    if pump.post_message(Callback(marker.reach)):
        # A widget that is being removed never gets to the callback.
        ended = [] if isinstance(pump, App) else [pump.task]
        await asyncio.wait([marker.reached, *ended], return_when=asyncio.FIRST_COMPLETED)
