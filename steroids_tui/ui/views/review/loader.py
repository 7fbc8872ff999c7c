"""Keeps the review on screen in step with git."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from steroids_tui.model.diffs import DiffScope
from steroids_tui.model.tasks import Task
from steroids_tui.project import Project
from steroids_tui.project.task_work import work_stamp
from steroids_tui.services.review import Review, load_review
from steroids_tui.ui.state.jobs import LatestJob, start_thread
from steroids_tui.ui.views.review.diff import DiffPane
from steroids_tui.ui.views.review.layout import Sheet

# Looking for changes may take up one part in this many of the time, however slow git is.
_IDLE_SHARE = 20
_QUICKEST_LOOK = 1.0


class Wish(NamedTuple):
    """What is to be shown."""

    task: Task
    scope: DiffScope = DiffScope.NET
    context: int = 3
    of_working_tree: bool = False


class Loaded(NamedTuple):
    wish: Wish
    review: Review
    sheet: Sheet
    # Of git, from before the rest was read. None if it was not taken.
    stamp: object = None


class ReviewLoader:
    """Asks git off the event loop. `arrived` is given what was there before, and what is now."""

    def __init__(
        self, project: Project, pane: DiffPane, arrived: Callable[[Loaded | None, Loaded], None]
    ) -> None:
        self._project, self._pane, self._arrived = project, pane, arrived
        self.wish: Wish | None = None
        self.loaded: Loaded | None = None
        self._latest = LatestJob(pane)
        self._colouring = LatestJob(pane)
        self._next_look = 0.0
        self._is_looking = False

    def open(self, task: Task) -> None:
        # The last task's job may be waiting for a slow git.
        self._latest.cancel()
        self._latest, self.loaded = LatestJob(self._pane), None
        self.load(Wish(task))

    def load(self, wish: Wish) -> None:
        self.wish = wish
        self._latest.run(self._job(wish, self.loaded), self._take)

    async def settled(self, patience: float) -> bool:
        """Waits for what has been asked for. False if git takes longer."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._latest.finished(), patience)
            return True
        return False

    async def catch_up(self, patience: float) -> bool:
        """Brings the screen up to date with git as it is now. False if git takes too long."""
        if not await self.settled(patience) or not (self.wish and self.loaded):
            return False
        self._latest.run(self._job(self.wish, self.loaded), self._take)
        return await self.settled(patience)

    def poll(self) -> None:
        """Look whether git has anything new. It is no worker, since nothing ever waits for it."""
        loaded, loop, started = self.loaded, asyncio.get_running_loop(), time.monotonic()
        if loaded is None or loaded.wish is not self.wish or self._is_looking or started < self._next_look:
            return

        def looked(stamp: object) -> None:
            now = time.monotonic()
            self._is_looking, self._next_look = (
                False,
                now + max((now - started) * _IDLE_SHARE, _QUICKEST_LOOK),
            )
            if (
                self.loaded is loaded
                and loaded.wish is self.wish
                and stamp != loaded.stamp
                and self._pane.is_running
            ):
                self._latest.run(self._job(loaded.wish, loaded), self._take)

        self._is_looking = True
        looking = asyncio.wrap_future(start_thread(partial(self._stamp, loaded)), loop=loop)
        looking.add_done_callback(lambda done: looked(done.result()))

    def _stamp(self, loaded: Loaded) -> object:
        return work_stamp(self._project.root, loaded.sheet.work.folder)

    def _job(self, wish: Wish, known: Loaded | None) -> Callable[[], Loaded]:
        """It reads the diff only if git has moved since `known`, or something else is wanted."""
        project, pane = self._project, self._pane
        width, has_sides = pane.line_width, pane.has_sides

        def job() -> Loaded:
            stamp = self._stamp(known) if known and known.wish is wish else None
            if known and stamp and stamp == known.stamp:
                return known
            review = load_review(project, wish.task, wish.scope, wish.context)
            work = project.working_tree(wish.context) if wish.of_working_tree else review.work
            if known and (wish[1:], review, work) == (known.wish[1:], known.review, known.sheet.work):
                return known._replace(wish=wish, stamp=stamp)
            sheet = Sheet(work, () if wish.of_working_tree else review.concerns)
            for section in sheet.sections:
                if width and not section.is_noise:
                    section.code_rows(sheet.shape(width, has_sides=has_sides))
            return Loaded(wish, review, sheet, stamp)

        return job

    def _take(self, loaded: Loaded) -> None:
        before, self.loaded = self.loaded, loaded
        if before is None or before.sheet is not loaded.sheet:
            self._arrived(before, loaded)
            self._colouring.run(loaded.sheet.load_languages, self._redraw)

    def _redraw(self, _: None) -> None:
        self._pane.refresh()
