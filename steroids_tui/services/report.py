"""The report of a night or a day: what waits for whom, what was merged, what failed, and what it took."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from steroids_tui.model.attention import Need, need_label, needs_of
from steroids_tui.model.calls import Call, CallOutcome, format_money
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.markup import markdown_text
from steroids_tui.model.runners import PauseKind, RunnerState, RunnerStatus, run_alerts
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.statistics import completion_time, costs_of
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, listed, quoted, shortened
from steroids_tui.model.times import LONG_AGO, format_duration, parse_duration
from steroids_tui.model.undone import standing
from steroids_tui.model.work import WorkState
from steroids_tui.project import Project
from steroids_tui.services.backlog import RunOptions, what_blocks
from steroids_tui.services.destinations import require_own_file
from steroids_tui.system.locking import retrying
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.writing import replace_file

USUAL_PERIOD = "24h"
_MOST_LINES = 10
_MOST_COMPLETED = 25
_LONGEST_TITLE = 100
_LONGEST_REASON = 200

# Makes one line of a list. Most lines of a long list are only counted, and some take git to make.
_Line = Callable[[], str]


def period_start(project: Project, period: str) -> datetime:
    """When a period such as `12h` began, if it ends now."""
    return project.clock() - parse_duration(period)


def make_report(project: Project, snapshot: Snapshot, since: datetime, *, whole: bool = False) -> str:
    """The report as Markdown. Long lists are cut short, unless it is to be `whole`."""
    return _Report(project, snapshot, since, whole).markdown()


def report_path(project: Project, path: Path) -> Path:
    """The real place of a file that a report may be written to. A relative path starts at the root."""
    project.require_writable()
    return require_own_file(project, path, may_be_checklist=False)


def save_report(project: Project, path: Path, markdown: str) -> Path:
    """Writes the report over the file, so ask first if it exists."""
    path = report_path(project, path)
    retrying(path, lambda: replace_file(path, markdown.encode(), expected=stamp_of(path)))
    return path


class _Report:
    def __init__(self, project: Project, snapshot: Snapshot, since: datetime, whole: bool) -> None:
        self._project, self._snapshot, self._since, self._whole = project, snapshot, since, whole
        self._now = project.clock()
        self._doubts = [f"The disputes cannot be read. {e.message}" for e in [snapshot.disputes_error] if e]
        if problems := snapshot.problems:
            self._doubts.append(f"The files have {counted(len(problems), 'flaw')}. {problems[0].message}")
        self._statuses: Sequence[RunnerStatus] = ()
        try:
            self._statuses = project.runner_statuses()
        except SteroidsError as error:
            self._doubts.append(f"The runners cannot be read. {error.message}")
        self._needs = needs_of(snapshot, self._now, project.dispute_timeout, self._statuses)
        self._alerts = run_alerts(self._statuses, self._now)
        self._calls = {
            task.id: calls
            for task in snapshot.tasks.values()
            if (calls := [call for call in task.calls if self._is_recent(call.started_at)])
        }

    def markdown(self) -> str:
        completed = self._completed()
        merged, unmerged = ([one for one in completed if one.is_merged is flag] for flag in (True, False))
        waiting, failed = self._waiting(), list(self._failed())
        done, total = self._snapshot.progress
        counts = [
            f"{len(completed):,} completed",
            f"{len(waiting['a person']):,} waiting for a person",
            counted(len(failed), "failure"),
        ]
        start, end = (f"{time.astimezone():%Y-%m-%d %H:%M}" for time in (self._since, self._now))
        parts = [
            f"# {markdown_text(self._project.root.name)}: {start} to {end} {self._now.astimezone():%Z}",
            f"{', '.join(counts)}. Done in all: {done:,} of {counted(total, 'task')}.",
            *(markdown_text(f"This report may be incomplete. {doubt}") for doubt in self._doubts),
            *(self._list(f"Waiting for {whom}", lines) for whom, lines in waiting.items()),
            _paragraph("Held up", self._held_up()),
            self._list("Merged", [partial(self._merged, task) for task in merged], _MOST_COMPLETED),
            self._list("Completed", [partial(self._unmerged, task) for task in unmerged], _MOST_COMPLETED),
            self._list("Failed", failed),
            _paragraph("Time and cost", self._spending()),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _list(self, heading: str, lines: Sequence[_Line], most: int = _MOST_LINES) -> str:
        shown = lines if self._whole else lines[:most]
        items = [f"- {markdown_text(line())}" for line in shown]
        if more := len(lines) - len(shown):
            items.append(f"- and {more:,} more")
        return "\n".join([f"## {heading} ({len(lines):,})", "", *items]) if items else ""

    def _is_recent(self, time: datetime | None) -> bool:
        return time is not None and time >= self._since

    def _completed(self) -> list[Task]:
        """The tasks that became done in the period, in that order."""
        project = self._project
        timed = [
            (completion_time(task, standing(project.history(task)), project.workflow) or LONG_AGO, task)
            for task in self._snapshot.tasks.values()
            if task.stage is Stage.DONE and (task.changed_at is None or task.changed_at >= self._since)
        ]
        return [task for time, task in sorted(timed, key=lambda pair: pair[0]) if time >= self._since]

    def _merged(self, task: Task) -> str:
        assert task.work
        return f"{_title(task)} ({task.work.merged_as[:7]} on {task.work.target})"

    def _unmerged(self, task: Task) -> str:
        """A task that our queue has not merged. Its commits are those that its review shows."""
        if task.has_unmerged_work and task.work:
            return f"{_title(task)} (not merged: its work is on {task.work.branch})"
        commits = [patch.name for patch in reversed(self._project.work(task).patches) if patch.time]
        status = "" if task.status == self._project.workflow.done else task.status
        facts = "; ".join(filter(None, [status, listed(commits)]))
        return f"{_title(task)} ({facts})" if facts else _title(task)

    def _waiting(self) -> dict[str, list[_Line]]:
        """The lines of what waits now, by whom it waits for."""
        waiting: defaultdict[str, list[_Line]] = defaultdict(list, {"a person": []})
        for alert in self._alerts:
            if not alert.has_ended and (pause := alert.runners[0].pause):
                whom = "a person" if pause.kind == PauseKind.PERSON else "a runner"
                waiting[whom].append(partial(_explained, f"Runners: {alert.label}", alert.reason))
        for key, need in self._needs.items():
            task = self._snapshot.tasks[key]
            waiting[self._awaited(task, need)].append(partial(self._need, task, need))
        return waiting

    def _awaited(self, task: Task, need: Need) -> str:
        project = self._project
        if need is Need.NOT_MERGED:
            return "a runner"
        is_for_agent = need is Need.REVIEW and project.uses_our_runner and not project.awaits_person(task)
        return "the reviewer agent" if is_for_agent else "a person"

    def _need(self, task: Task, need: Need) -> str:
        project, snapshot = self._project, self._snapshot
        history = project.history(task)
        if disputes := [one for one in snapshot.disputes_of(task.id) if one.is_open]:
            reason = (snapshot.holding_dispute(task.id) or disputes[-1]).reason
        elif need is Need.MERGE_BLOCKED and task.work:
            return _explained(f"{_title(task)}: merge blocked", task.work.reason)
        elif need is Need.REJECTION_LOOP:
            reason = next((one.notes for one in reversed(standing(history)) if one.verdict), "")
        elif need in (Need.REVIEW, Need.NOT_MERGED):
            reason = f"{task.reviewed_by} has approved it." if task.reviewed_by else ""
        else:
            reason = task.blocked_reason or project.why_waiting(task, snapshot, self._statuses)
        waiting = snapshot.schedule.holding_up(task)
        behind = f", and holds up {counted(waiting, 'task')}" if waiting else ""
        return _explained(f"{_title(task)}: {need_label(need, task, snapshot, history)}{behind}", reason)

    def _held_up(self) -> str:
        return what_blocks(self._project, self._snapshot, RunOptions())

    def _failed(self) -> Iterator[_Line]:
        """Runs that failed in the period or still stand as failed, then the tasks on which something did."""
        runs = dict.fromkeys((alert.label, alert.reason) for alert in self._alerts if alert.has_ended)
        for runner, state, is_here in self._statuses:
            if is_here and state is RunnerState.FAILED and self._is_recent(runner.completed_at):
                runs["run failed", runner.error] = None
        yield from (partial(_explained, label.capitalize(), reason) for label, reason in runs)
        for task in self._snapshot.tasks.values():
            calls, is_recent = self._calls.get(task.id, ()), self._is_recent(task.changed_at)
            if (calls or is_recent) and (failures := list(_failures(task, calls, is_recent))):
                outcome = "; it is completed now" if task.stage is Stage.DONE else ""
                yield partial(str, f"{_title(task)}: {listed(failures, len(failures))}{outcome}")

    def _spending(self) -> str:
        """Our runner records every call, and other tools only those with tokens or a price."""
        own = [call for calls in self._calls.values() for call in calls]
        usage = [call for call in self._project.usage() if self._is_recent(call.time)]
        if not (count := len(own) or len(usage)):
            return "No call of an agent is on record for this period."
        seconds = sum(call.seconds or 0 for call in own) or sum(call.seconds for call in usage)
        costs = costs_of(usage, self._snapshot)
        tokens = sum(model.tokens for model in costs.models)
        price = " + ".join(format_money(cost, currency) for currency, cost in costs.totals.items())
        unpriced = count - sum(model.calls for model in costs.models if model.currency)
        facts = [
            format_duration(seconds) if seconds else "",
            counted(tokens, "token") if tokens else "",
            price or "no price on record",
            f"with no price for {counted(unpriced, 'call')}" if price and unpriced else "",
        ]
        return f"{counted(count, 'call')} of agents: {', '.join(filter(None, facts))}."


def _failures(task: Task, calls: Sequence[Call], has_changed: bool) -> Iterator[str]:
    roles = Counter(call.role for call in calls if call.outcome == CallOutcome.FAILED)
    yield from (f"{counted(count, 'call')} of the {role} failed" for role, count in roles.items())
    if not has_changed:
        return
    if task.status == "failed":
        yield "its agent failed"
    yield from (f"the check {quoted(check.name)} fails" for check in task.checks if not check.passed)
    if task.work and task.work.failed_merges:
        yield f"{counted(task.work.failed_merges, 'merge')} failed"
    if task.work and task.work.state is WorkState.REVERTED:
        yield f"its commit {task.work.merged_as[:7]} was reverted"


def _title(task: Task) -> str:
    return shortened(task.title, _LONGEST_TITLE)


def _explained(subject: str, reason: str) -> str:
    return f"{subject}. {shortened(reason, _LONGEST_REASON)}" if reason else subject


def _paragraph(heading: str, text: str) -> str:
    return f"## {heading}\n\n{markdown_text(text)}" if text else ""
