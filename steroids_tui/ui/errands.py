"""Long work on the disk thread, with its progress on screen."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.progress import ProgressDialog
from steroids_tui.ui.disk_worker import Errand

T = TypeVar("T")

# Work that ends within this needs no dialog, and the keys typed meanwhile go to whatever it opens.
PATIENCE = 0.4


def run_errand(
    desk: Desk, title: str, work: Callable[[OnProgress], T], then: Callable[[T], None], *, writes: bool
) -> None:
    """Escape leaves work that writes to finish unwatched. For other work it cancels `then`."""
    dialog = ProgressDialog(title, "Hide" if writes else "Cancel")
    ended = asyncio.Event()
    is_shown = False

    def done(result: T | SteroidsError) -> None:
        ended.set()
        was_left = is_shown and not (desk.is_on_screen and dialog.is_active)
        if is_shown and desk.is_on_screen:
            dialog.answer(None)
        if isinstance(result, SteroidsError):
            desk.lost_a_change |= writes and not desk.is_on_screen
            desk.alert(f"{title} failed", result.explanation)
        elif (writes or not was_left) and desk.is_on_screen:
            then(result)

    async def begin() -> None:
        nonlocal is_shown
        if writes:
            desk.own_changes.forget()  # A restore or a purge takes them back on purpose.
        desk.store.run(Errand(work, done, dialog.advance, writes))
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), PATIENCE)
        if not ended.is_set():
            is_shown = True
            await desk.app.push_screen(dialog)

    desk.app.typeahead.put(begin, first=True)


class LatestErrand:
    """Looks something up on the disk thread. A request that a newer one has replaced is not even begun."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._wanted: object = None

    def cancel(self) -> None:
        self._wanted = None

    def run(self, work: Callable[[], T], then: Callable[[T | SteroidsError], None]) -> None:
        self._wanted = work

        def done(result: T | SteroidsError) -> None:
            if self._wanted is work and self._desk.is_on_screen:
                then(result)

        self._desk.store.run(
            Errand(lambda _: work() if self._wanted is work else None, done, no_progress, writes=False)
        )
