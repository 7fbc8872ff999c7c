"""Starts the merges and reverts that the person asks for, and tells how each goes and ends."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import DiscardWork
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.progress import no_progress
from steroids_tui.model.rules.work_rules import MERGER
from steroids_tui.model.runners import Runner, locked_by
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.model.work import WorkState
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.intents import reason, shortened
from steroids_tui.ui.state.jobs import StoreJob
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause

_LONGEST_CAUSE = 400
_LONGEST_TITLE = 30


class MergeWatch:
    """Hands merges and reverts to processes that outlive the app, and follows them while it is open.

    The runner and git are imported on first use, and off the event loop.
    """

    def __init__(self, session: ProjectSession, notifier: Notifier) -> None:
        self._session = session
        self._notifier = notifier
        # The tasks whose end is still to be told, as they were when the person asked.
        self._queued = session.queued_merges
        self._reverting: dict[str, Task] = {}
        self._starting = threading.Lock()
        # When the latest merging process was started, and its runner's id.
        self._latest = (0.0, "")

    def follow_up(self, saved: Plan) -> None:
        """Do what a saved change leaves to git: merge what it has approved, remove what it has discarded."""
        if tasks := saved.queued_tasks():
            self._queued |= {task.id: task for task in tasks}
            start = partial(self._merger, saved.snapshot, time.monotonic())
            self._run(start, partial(self._merger_ended, tasks))
        for step in saved.steps:
            if isinstance(step.change, DiscardWork):
                task = saved.snapshot.tasks[step.change.task_id]
                self._session.in_background(partial(self._remove_discarded, task), self._tell_leftovers)
        if tasks:
            self.check()

    def revert(self, task: Task) -> None:
        def start() -> str:
            from steroids_tui.runner.control import start_reverting

            return start_reverting(self._session.project, task)

        if task.id not in self._reverting:
            self._reverting[task.id] = task
            self._run(start, partial(self._revert_ended, task))
            self.check()

    def check(self) -> None:
        """Tell of the merges that have ended, and show how far the others are."""
        if not self._notifier.is_on_screen:
            return
        tasks = self._session.snapshot.tasks
        for task_id in [key for key in self._queued if not _is_queued(tasks.get(key))]:
            self._tell_end(self._queued.pop(task_id), tasks.get(task_id))
        self._notifier.notice.show_progress(self._progress())

    def _run(self, start: Callable[[], str], on_end: Callable[[str, str], None]) -> None:
        """Start a runner. `on_end` gets its id and its error, once the screen shows what it has left."""
        session = self._session

        def started(result: str | SteroidsError) -> None:
            if isinstance(result, SteroidsError):
                on_end("", reason(result))
            elif session.is_watched:
                session.in_background(
                    partial(self._error_of, result), partial(ended, result), must_finish=False
                )

        def ended(runner_id: str, result: str | SteroidsError) -> None:
            error = result if isinstance(result, str) else reason(result)
            if session.is_watched:  # The store looks at the files after every job.
                session.store.run(
                    StoreJob(lambda _: None, lambda _: on_end(runner_id, error), no_progress, False)
                )

        session.in_background(start, started)

    def _merger(self, saved: Snapshot, saved_at: float) -> str:
        """The id of a runner that will see what was saved. One is started only if there is none."""
        from steroids_tui.runner.control import clear_runner, start_merging

        with self._starting:
            if self._latest[0] > saved_at:
                return self._latest[1]
            project = self._session.project.reopened()
            for runner in project.runners():
                if runner.project_path == project.root and _is_merger(runner):
                    if runner.is_gone:
                        clear_runner(project, runner)
                    elif runner.id in locked_by(saved):  # It looks for more after the task that it holds.
                        return runner.id
            self._latest = (time.monotonic(), start_merging(project))
            return self._latest[1]

    def _error_of(self, runner_id: str) -> str:
        from steroids_tui.runner.control import wait_for_runners

        records = wait_for_runners(self._session.project.reopened(), [runner_id])
        return next((one.error for one in records if one.error), "")

    def _remove_discarded(self, task: Task) -> list[str]:
        from steroids_tui.services.work import remove_discarded

        return remove_discarded(self._session.project.reopened(), task)

    def _tell_leftovers(self, result: list[str] | SteroidsError) -> None:
        for warning in [reason(result)] if isinstance(result, SteroidsError) else result:
            self._notifier.alert("Discarded, with a problem", warning)

    def _merger_ended(self, tasks: Sequence[Task], runner_id: str, error: str) -> None:
        """Tell of the tasks that it has left in the queue, unless another runner has taken them."""
        snapshot, now = self._session.snapshot, self._session.now
        lost = {runner_id, *(one.runner.id for one in self._session.runners.statuses if one.state.is_lost)}
        left = [
            task
            for asked in tasks
            if self._queued.get(asked.id) is asked and (task := snapshot.tasks.get(asked.id))
            if _is_queued(task)
            and not (task.lock and task.lock.is_live(now) and task.lock.runner_id not in lost)
        ]
        for task in left:
            del self._queued[task.id]
        if left:
            lock = snapshot.live_lock(left[0], now)
            cause = shortened(error, _LONGEST_CAUSE) or (
                f"It is locked by {lock.holder}."
                if lock and lock.runner_id != runner_id
                else "The merge was cut short."
            )
            subject = quoted(left[0].title) + (f" and {len(left) - 1:,} more" if len(left) > 1 else "")
            self._alert("Approved, not merged", f"{subject}: {cause} {_how_to_retry()}")
            self._session.store.publish(Cause.HEARTBEAT)
        self.check()

    def _revert_ended(self, task: Task, _runner_id: str, error: str) -> None:
        del self._reverting[task.id]
        self.check()
        present = self._session.snapshot.tasks.get(task.id, task)
        if error or present.is_merged:
            cause = shortened(error, _LONGEST_CAUSE) or f"The revert of {quoted(task.title)} was cut short."
            self._alert("Not reverted", cause)
        elif task.work and self._notifier.is_on_screen:
            self._notifier.report(f"Reverted {quoted(task.title)} on {task.work.target}")

    def _tell_end(self, queued: Task, task: Task | None) -> None:
        """Say nothing of a task that a person has taken out of the queue."""
        if task is None or task.work is None:
            return
        name, work = quoted(task.title), task.work
        if work.state is WorkState.MERGED:
            self._notifier.report(f"Merged {name} into {work.target} as {work.merged_as[:7]}")
        elif work.state is WorkState.BLOCKED:
            advice = _how_to_retry() if work.failed_merges == (queued.work or work).failed_merges else ""
            cause = shortened(work.reason, _LONGEST_CAUSE)
            self._alert("Merge blocked", f"{name}: {cause} {advice}".strip())
        elif task.last_entry_by == MERGER and task.version != queued.version:
            notes = self._session.project.history(task)[-1].notes.partition("\n")[0]
            is_with_coder = task.status == self._session.project.workflow.working
            heading = "Sent back to the coder" if is_with_coder else "Back in review"
            self._alert(heading, f"{name}: {shortened(notes, _LONGEST_CAUSE)}")

    def _alert(self, heading: str, text: str) -> None:
        if self._notifier.is_on_screen:
            self._notifier.notice.hide()  # It may still say that the task is queued.
        self._notifier.alert(heading, text)

    def _progress(self) -> str:
        tasks, ours = self._session.snapshot.tasks, self._reverting | self._queued
        steps = {
            runner.task_id: runner.step
            for runner, state, is_here in reversed(self._session.runners.statuses)
            if is_here and state.is_working and runner.task_id and runner.step
            if runner.task_id in ours or (_is_merger(runner) and _is_queued(tasks.get(runner.task_id)))
        }
        waiting = [*steps, *(key for key in ours if key not in steps)]
        if not waiting:
            return ""
        first = waiting[0]
        verb = "Reverting" if first in self._reverting else "Merging"
        name = quoted((tasks.get(first) or ours[first]).title, _LONGEST_TITLE)
        step = f": {steps[first]}" if first in steps else ""
        more = f" ({len(waiting) - 1:,} more to come)" if len(waiting) > 1 else ""
        return f"{verb} {name}{step}…{more}"


def _is_queued(task: Task | None) -> bool:
    return task is not None and task.is_queued


def _is_merger(runner: Runner) -> bool:
    return runner.reported.is_working and not runner.takes_slot


def _how_to_retry() -> str:
    return f"To try again, go back to it in Needs me and press {key_of(act.APPROVE)}."
