"""One open project as the screen reads it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from steroids_tui.model.attention import SeenApprovals
from steroids_tui.model.changes import Change
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.runners import locked_by
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.project.last_look import read_seen_approvals, save_last_look
from steroids_tui.ui.state.jobs import StoreJob, result_or_error, start_thread
from steroids_tui.ui.state.runner_watch import RunnerWatch
from steroids_tui.ui.state.store import Cause, Store

if TYPE_CHECKING:
    from steroids_tui.model.health import Health

T = TypeVar("T")

_CLOCK_SECONDS = 30


class ProjectSession:
    """The project, its store and its runners, from opening it to leaving it. It changes no task."""

    def __init__(self, store: Store, last_look: datetime | None) -> None:
        self.store = store
        self.project = store.project
        self.last_look = last_look
        self.seen_approvals = read_seen_approvals(self.project.root) or SeenApprovals(last_look)
        self.runners = RunnerWatch(store)
        self.is_watched = False
        # The tasks that the person has sent to be merged, as they were then. `MergeWatch` keeps it.
        self.queued_merges: dict[str, Task] = {}
        self._ticked_at = self.now
        self._unfinished: list[Future[None]] = []

    @property
    def snapshot(self) -> Snapshot:
        return self.store.snapshot

    @property
    def now(self) -> datetime:
        return self.project.clock()

    @property
    def is_read_only(self) -> bool:
        return bool(self.project.read_only or self.snapshot.read_only_reason)

    @property
    def needs_setup(self) -> bool:
        """Whether a runner could work here, but no coder has been chosen."""
        project = self.project
        has_coder = project.config.get("ai.coder.provider") or project.config.get("ai.coder.command")
        return not (has_coder or project.why_no_runner())

    @property
    def lacks_runner(self) -> bool:
        """Whether a runner could be started here, and none that takes tasks is at work."""
        if self.is_read_only or self.needs_setup or self.project.why_no_runner():
            return False
        statuses = self.runners.statuses
        return not any(here and state.has_process and one.takes_slot for one, state, here in statuses)

    @cached_property
    def plan_names(self) -> list[str]:
        """The plans in the repository. The first call starts the search, which fills it in."""
        names: list[str] = []

        def search(_: object) -> list[str]:
            from steroids_tui.services.plans import locate_plans  # Not needed for the first frame.

            return list(locate_plans(self.project.root))

        def found(result: list[str] | SteroidsError) -> None:
            if isinstance(result, list) and result:
                names.extend(result)
                self.store.publish(Cause.CONFIG)

        self.store.run(StoreJob(search, found, no_progress, writes=False))
        return names

    def forbids(self, kind: type[Change], task: Task | None = None) -> SteroidsError | None:
        """Why no such change can be made now. With a task, the refusal may say what to do instead."""
        return self.project.forbids(kind, self.snapshot, task.id if task else "") or self.store.error

    def is_merging(self, task: Task) -> bool:
        """Whether a process has the task's merge in hand, or is about to."""
        return task.is_queued and (
            task.id in self.queued_merges
            or self.store.is_saving
            or any(
                is_here and state.is_working and runner.task_id == task.id
                for runner, state, is_here in self.runners.statuses
            )
        )

    def health_job(self) -> "Callable[[], Health]":
        """A job for a thread, which scores the project as it is on screen now."""
        from steroids_tui.model.health import health_of  # Not needed for the first frame.

        timeout, threshold = self.project.dispute_timeout, self.project.config.get("health.threshold")
        return partial(health_of, self.snapshot, self.runners.statuses, self.now, timeout, threshold)

    def in_background(
        self, job: Callable[[], T], on_done: Callable[[T | SteroidsError], None], *, must_finish: bool = True
    ) -> None:
        """Run a job that waits for another process, and so must not hold up the saves.

        `on_done` is called on the event loop. Leaving the project waits for a job that `must_finish`.
        """

        def run() -> None:
            try:
                self.store.from_thread(partial(on_done, result_or_error(job)()))
            except Exception as error:  # noqa: BLE001 - raised again on the event loop
                self.store.crash(error)

        running = start_thread(run)
        if must_finish:
            self._unfinished = [*(one for one in self._unfinished if not one.done()), running]

    def start(self, wake: Callable[[], object]) -> None:
        """Follow the files and the runners. `wake` is as for `Store.connect`."""
        self.is_watched = True
        self.store.connect(wake)
        self.runners.start()

    def tick(self) -> bool:
        """Publish that time has passed, if that shows. Ages grow and locks expire with no file changing."""
        now = self.now
        locks = (one.lock for held in locked_by(self.snapshot).values() for one in held)
        expired = any(lock and lock.is_live(self._ticked_at) != lock.is_live(now) for lock in locks)
        if is_due := expired or abs((now - self._ticked_at).total_seconds()) >= _CLOCK_SECONDS:
            self._ticked_at = now
            self.store.publish(Cause.CLOCK)
        return is_due

    def mark_seen(self) -> None:
        self.last_look = self.now
        self.tick_off(self.seen_approvals.unseen(self.snapshot))

    def tick_off(self, tasks: Sequence[Task]) -> Callable[[OnProgress], None]:
        """Takes models' approvals off their list. Returns a job that saves this, as quitting does."""
        seen = self.seen_approvals = self.seen_approvals.ticking(tasks, self.snapshot, self.now)
        self.store.publish(Cause.LAST_LOOK)
        return lambda _: save_last_look(self.project.root, None, seen)

    def stop(self) -> None:
        """Save what is left, and watch no longer."""
        self.is_watched = False
        self.runners.stop()
        self.store.close()
        with suppress(KeyboardInterrupt):
            wait(self._unfinished)

    def note_last_look(self) -> None:
        if self.store.has_loaded:
            with suppress(SteroidsError):  # A home that cannot be written only costs the "since" line.
                save_last_look(self.project.root, self.now, self.seen_approvals)
