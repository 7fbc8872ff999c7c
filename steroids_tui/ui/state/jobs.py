"""Background work, in two ways.

`JobRunner` runs a job on the store's thread, in order with the saves, and its result is awaited. `LatestJob`
is for what a pane shows, where only the newest request matters.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from textual.widget import Widget
from textual.worker import WorkType

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.ui.input.typeahead import HOLDS_FRAME, Typeahead
from steroids_tui.ui.state.notifier import Notifier

T = TypeVar("T")

# Work that ends within this needs no dialog, and the keys typed meanwhile go to whatever it opens.
PATIENCE = 0.4
# Waking up costs more than the look itself, so this is what an idle app's load comes down to.
_BUSY_INTERVAL, _QUIET_INTERVAL = 0.1, 0.25
_QUIET_AFTER = 2.0


def start_thread(job: Callable[[], T]) -> Future[T]:
    """Run on a thread of its own. A pool's threads are waited for, so a slow git would hold up quitting."""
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
    """Await work that has no store's thread to run on, or must not queue there behind a save."""
    return await asyncio.wrap_future(start_thread(job))


def result_or_error(job: Callable[[], T]) -> Callable[[], T | SteroidsError]:
    """The same job, returning its refusal where it would raise it."""

    def attempt() -> T | SteroidsError:
        try:
            return job()
        except SteroidsError as error:
            return error

    return attempt


@dataclass(frozen=True, eq=False)
class StoreJob:
    """Work for the store's thread other than saving a change, such as a purge."""

    work: Callable[[OnProgress], Any]
    # These two are called on the event loop; `on_done` with the result, or with a SteroidsError.
    on_done: Callable[[Any], None]
    on_progress: OnProgress
    writes: bool


class Write(NamedTuple):
    """A job that the person asked for, which writes and cannot be undone."""

    title: str
    changes_tasks: bool = False


class ProgressDisplay(Protocol):
    """The dialog that shows how far a slow job has come."""

    @property
    def is_active(self) -> bool: ...

    async def show(self) -> None: ...

    def advance(self, doing: str, done: int, total: int) -> None: ...

    def answer(self, answer: None) -> None: ...


class JobRunner:
    """Runs jobs on the store's thread. Quitting waits for those that write."""

    def __init__(
        self,
        submit: Callable[[StoreJob], None],
        notifier: Notifier,
        typeahead: Typeahead,
        make_display: Callable[[str, str], ProgressDisplay],
        before_writing: Callable[[], None] = lambda: None,
        after_writing: Callable[[Write], None] = lambda _: None,
    ) -> None:
        self._submit = submit
        self._notifier = notifier
        self._typeahead = typeahead
        self._make_display = make_display
        self._before_writing = before_writing
        self._after_writing = after_writing

    def run(
        self,
        work: Callable[[OnProgress], T],
        *,
        writes: bool | Write,
        on_progress: OnProgress = no_progress,
        after_exit: Callable[[T | SteroidsError], None] = lambda _: None,
    ) -> asyncio.Future[T]:
        """Queue the job. Awaiting it gives its result, or raises its SteroidsError.

        Nothing can be awaited once the screen has gone, so the outcome then goes to `after_exit`.
        """
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def done(result: T | SteroidsError) -> None:
            if isinstance(writes, Write) and not isinstance(result, SteroidsError):
                self._after_writing(writes)
            if not self._notifier.is_on_screen:
                after_exit(result)
            elif outcome.cancelled():
                return
            elif isinstance(result, SteroidsError):
                outcome.set_exception(result)
            else:
                outcome.set_result(result)

        self._submit(StoreJob(work, done, on_progress, bool(writes)))
        return outcome

    def read(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """`run`, for a job that only reads and tells of no progress."""
        return self.run(lambda _: work(), writes=False)

    def run_with_progress(
        self,
        title: str,
        work: Callable[[OnProgress], T],
        then: Callable[[T], None],
        *,
        writes: bool,
        changes_tasks: bool = False,
        is_undoable: bool = False,
    ) -> None:
        """`run`, for a key: later keys wait a moment, a slow job gets a dialog, and a failure is told.

        Escape leaves work that writes to finish unwatched. For other work it cancels `then`.
        Undo goes no further back than work that `changes_tasks`. If it `is_undoable`, `then` records it.
        """
        display = self._make_display(title, "Hide" if writes else "Cancel")

        def tell_failure(result: T | SteroidsError) -> None:
            if isinstance(result, SteroidsError):
                self._notifier.lost_a_change |= writes and not self._notifier.is_on_screen
                self._notifier.alert(f"{title} failed", result.explanation)

        def conclude(outcome: asyncio.Future[T], *, was_shown: bool) -> None:
            was_left = was_shown and not (self._notifier.is_on_screen and display.is_active)
            if was_shown and not was_left:
                display.answer(None)
            result = result_or_error(outcome.result)()
            if isinstance(result, SteroidsError):
                tell_failure(result)
            elif (writes or not was_left) and self._notifier.is_on_screen:
                then(result)

        async def begin() -> None:
            if writes:
                self._before_writing()
            outcome = self.run(
                work,
                writes=writes and (is_undoable or Write(title, changes_tasks)),
                on_progress=display.advance,
                after_exit=tell_failure,
            )
            await asyncio.wait([outcome], timeout=PATIENCE)
            if outcome.done():
                conclude(outcome, was_shown=False)
            else:
                outcome.add_done_callback(partial(conclude, was_shown=True))
                await display.show()

        self._typeahead.put(begin, first=True)


class LatestJob:
    """Runs one job at a time, for as long as its owner is mounted. Waiting ones give way to the newest.

    The job under way is still delivered, unless it is cancelled. `run_on` may be `JobRunner.read`.
    """

    def __init__(
        self, owner: Widget, run_on: Callable[[Callable[[], Any]], Awaitable[Any]] = in_thread
    ) -> None:
        self._owner = owner
        self._run_on = run_on
        self._next: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self._is_wanted = False
        self._idle = asyncio.Event()
        self._idle.set()

    def run(self, job: Callable[[], T], deliver: Callable[[T], None]) -> None:
        """Ask for the job. `deliver` gets its result on the event loop."""
        self._next = (job, deliver)
        if self._idle.is_set():
            self._idle.clear()
            work: WorkType[None] = self._work
            self._owner.run_worker(work, group=HOLDS_FRAME)

    def cancel(self) -> None:
        """Drop every job asked for so far, so that none is delivered."""
        self._next, self._is_wanted = None, False

    async def finished(self) -> None:
        await self._idle.wait()

    async def _work(self) -> None:
        try:
            while self._next:
                (job, deliver), self._next = self._next, None
                self._is_wanted = True
                result = await self._run_on(job)
                if self._is_wanted:
                    deliver(result)
        finally:
            self._idle.set()


class PollInterval:
    """How long a watching thread sleeps between looks: briefly while things happen, then longer."""

    def __init__(self) -> None:
        self._shortened_at = time.monotonic()

    def shorten(self) -> None:
        """Note that something has happened, and that more is likely to follow."""
        self._shortened_at = time.monotonic()

    @property
    def seconds(self) -> float:
        return _BUSY_INTERVAL if time.monotonic() - self._shortened_at < _QUIET_AFTER else _QUIET_INTERVAL
