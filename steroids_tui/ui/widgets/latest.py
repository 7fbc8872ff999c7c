"""Background work of which only the newest request matters."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from textual.widget import Widget
from textual.worker import WorkType

from steroids_tui.ui.threads import in_thread

T = TypeVar("T")

BACKGROUND_GROUP = "latest"


class Latest:
    """Runs one job at a time in a thread. Requests that pile up meanwhile are replaced by the newest."""

    def __init__(self, owner: Widget) -> None:
        self._owner = owner
        self._next: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._is_wanted = False
        self._idle = asyncio.Event()
        self._idle.set()

    def run(self, job: Callable[[], T], deliver: Callable[[T], None]) -> None:
        """`deliver` gets the result on the event loop."""
        self._next = (job, deliver)
        if self._idle.is_set():
            self._idle.clear()
            work: WorkType[None] = self._work
            self._owner.run_worker(work, group=BACKGROUND_GROUP)

    def cancel(self) -> None:
        """Nothing that has been asked for so far is delivered."""
        self._next, self._is_wanted = None, False

    async def finished(self) -> None:
        await self._idle.wait()

    async def _work(self) -> None:
        try:
            while self._next:
                (job, deliver), self._next = self._next, None
                self._is_wanted = True
                result = await in_thread(job)
                if self._is_wanted:
                    deliver(result)
        finally:
            self._idle.set()
