"""Background work of which only the newest request matters."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from textual.widget import Widget
from textual.worker import WorkType

T = TypeVar("T")

BACKGROUND_GROUP = "latest"


class Latest:
    """Runs one job at a time in a thread. Requests that pile up meanwhile are replaced by the newest."""

    def __init__(self, owner: Widget) -> None:
        self._owner = owner
        self._next: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._idle = asyncio.Event()
        self._idle.set()

    def run(self, job: Callable[[], T], deliver: Callable[[T], None]) -> None:
        """`deliver` gets the result on the event loop."""
        self._next = (job, deliver)
        if self._idle.is_set():
            self._idle.clear()
            work: WorkType[None] = self._work
            self._owner.run_worker(work, group=BACKGROUND_GROUP)

    async def finished(self) -> None:
        await self._idle.wait()

    async def _work(self) -> None:
        try:
            while self._next:
                (job, deliver), self._next = self._next, None
                deliver(await in_thread(job))
        finally:
            self._idle.set()


async def in_thread(job: Callable[[], T]) -> T:
    """Not in the loop's own pool, whose threads are waited for: a slow git would then hold up quitting."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except Exception as error:  # noqa: BLE001 - raised again on the event loop
                outcome.set_exception(error)

    threading.Thread(target=run, name="latest", daemon=True).start()
    return await asyncio.wrap_future(outcome)
