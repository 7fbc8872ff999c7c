"""Work on a thread of its own. A pool's threads are waited for, so a slow git would hold up quitting."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def start_thread(job: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except Exception as error:  # noqa: BLE001 - raised again for whoever takes the result
                outcome.set_exception(error)

    threading.Thread(target=run, name="job", daemon=True).start()
    return outcome


async def in_thread(job: Callable[[], T]) -> T:
    return await asyncio.wrap_future(start_thread(job))
