"""One runner from start to end: its slot, its record, a backup, the loop, and the closing hook."""

import signal
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import NamedTuple

from steroids_tui.model.changes import new_id
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.markup import markdown_text
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage
from steroids_tui.model.times import parse_time
from steroids_tui.project import Project
from steroids_tui.project.backups import read_bytes
from steroids_tui.project.hooks.events import runner_payload
from steroids_tui.project.hooks.registry import run_now
from steroids_tui.runner.budgets import budget_warnings
from steroids_tui.runner.errors import NeedsPerson, RunnerFailed
from steroids_tui.runner.failures import FailureCounter
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import Echo, RunLog
from steroids_tui.runner.loop import Loop, stop_on_signals
from steroids_tui.runner.readiness import require_ready, slot
from steroids_tui.runner.reset_guard import StateWatch
from steroids_tui.services.backlog import RunOptions, open_tasks
from steroids_tui.services.backups import create_backup
from steroids_tui.services.locks import ended_runners, release_locks
from steroids_tui.services.report import make_report
from steroids_tui.services.work import clean_worktrees
from steroids_tui.system.crashes import report_crash


class RunResult(NamedTuple):
    runner_id: str
    reason: str
    # Of tasks: completed, disputed and left.
    summary: Mapping[str, int]
    stopped_by: signal.Signals | None

    @property
    def message(self) -> str:
        return f"{self.reason} Tasks: {', '.join(f'{count:,} {how}' for how, count in self.summary.items())}."


def run_runner(
    project: Project,
    options: RunOptions,
    *,
    runner_id: str = "",
    on_start: Callable[[str], object] = lambda runner_id: None,
    echo: Echo | None = None,
) -> RunResult:
    """Runs a runner in this process, from its main thread.

    Raises the reason why it did not start, or RunnerFailed.
    """
    project = project.for_a_run()
    snapshot, runner_id = project.load(), runner_id or new_id()
    require_ready(project, snapshot, options)
    has_work = bool(open_tasks(project, snapshot, options)) and not options.only_merges
    _ = project.actor  # Finding the name runs git, which other writers should not wait for.
    with stop_on_signals() as stop:
        with (
            nullcontext()
            if options.only_merges
            else slot(project.root, project.config.get("runners.maxConcurrent"))
        ):
            watch = StateWatch(project)
            log = RunLog(runner_id, echo)
            heartbeat = Heartbeat(project, runner_id, log)
            heartbeat.register(only_merges=options.only_merges)
            failures = FailureCounter(project)
            on_start(runner_id)
            log.say(f"Runner {runner_id} has started in {project.root}.")
            loop = Loop(project, options, heartbeat, failures, log, stop, watch)
            reason, failure = "It has failed.", None
            try:
                with heartbeat.running(), watch.explaining():
                    if has_work:
                        _prepare(project, log)
                    reason = loop.run()
            except Exception as error:  # noqa: BLE001
                failure = _failure(error, log)
            try:
                snapshot = release_locks(project, lambda lock: lock.runner_id == runner_id).snapshot
            except SteroidsError as error:
                log.warn(f"Its locks, if any, are left to expire. {error.message}")
            result = RunResult(runner_id, reason, _summary(loop, snapshot), stop.by)
            log.say(result.message)
            heartbeat.keep_unfinished(failures.record())
            record = heartbeat.end(
                failure.explanation if failure else "", holds_wakeup=isinstance(failure, NeedsPerson)
            )
        # With the slot free, so that a hook can start the next runner.
        if not options.only_merges:
            _fire_end_hooks(project, record, result, log)
    if failure:
        raise failure
    return result


def _prepare(project: Project, log: RunLog) -> None:
    if project.config.get("backup.enabled") and not _is_backed_up(project):
        log.warn(*create_backup(project, reason="before a run").warnings)
    log.warn(*budget_warnings(project))
    ended = ended_runners(project)
    release_locks(project, lambda lock: lock.runner_id in ended)
    # A process that was killed after a merge has left its worktree.
    log.warn(*clean_worktrees(project, only_merged=True).warnings)


def _is_backed_up(project: Project) -> bool:
    """Whether the newest backup has the present state.

    While an agent is out of quota, cron would otherwise copy the same state every few minutes.
    """
    backups = project.backups()
    newest, sources = next(iter(backups.all()), None), backups.sources()
    if newest is None or not sources.keys() <= set(newest.files):
        return False
    try:
        return all(read_bytes(path) == read_bytes(newest.path / name) for name, path in sources.items())
    except SteroidsError:
        return False


def _failure(error: Exception, log: RunLog) -> RunnerFailed:
    if isinstance(error, RunnerFailed):
        failure = error
    elif isinstance(error, SteroidsError):
        failure = RunnerFailed(error.message, error.suggestion)
    else:
        failure = RunnerFailed(*report_crash(error, "a runner"))
    log.warn(failure.explanation)
    return failure


def _summary(loop: Loop, snapshot: Snapshot) -> dict[str, int]:
    return {
        "completed": sum(task.stage is Stage.DONE for task in loop.worked.values()),
        "disputed": sum(task.disputed for task in loop.worked.values()),
        "left": sum(task.stage is not Stage.DONE and not task.disputed for task in snapshot.tasks.values()),
    }


def _fire_end_hooks(project: Project, record: Mapping[str, object], result: RunResult, log: RunLog) -> None:
    payload = runner_payload(record, result.summary, project.root, project.clock())
    log.warn(*project.hooks.skipped(payload["event"]))
    if project.hooks.jobs(payload):
        jobs = project.hooks.jobs({**payload, "report": _report(project, record)})
        log.warn(*(hook.message for hook in run_now(jobs) if not hook.ok))


def _report(project: Project, record: Mapping[str, object]) -> str:
    """The report of the run. A broken file may be why it has ended, and must not cost the hook."""
    try:
        return make_report(project, project.load(), parse_time(record["startedAt"]) or project.clock())
    except SteroidsError as error:
        causes = [str(record.get("error") or ""), "There is no report.", error.message]
        return markdown_text(" ".join(causes))
