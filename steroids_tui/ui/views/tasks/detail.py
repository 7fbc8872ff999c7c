"""The detail and audit panes. The next task's pages are laid out ahead, so that a cursor key only draws."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple
from weakref import ref

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.attention import REJECTION_LOOP, repeats_itself
from steroids_tui.model.calls import CALLS_LABEL, CallOutcome, format_money
from steroids_tui.model.changes import EditTask
from steroids_tui.model.details import Detail
from steroids_tui.model.runners import runner_calling
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt, split_source
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import format_age, format_ago
from steroids_tui.model.work import WorkState, files_in_the_way
from steroids_tui.system.reading import Stamp, stamp_of
from steroids_tui.ui.input.keys import how_to_start, key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.intents import shortened
from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, fit, paint, width_of, wrap
from steroids_tui.ui.widgets.drawing.planning_text import LABEL_WIDTH, planning_lines
from steroids_tui.ui.widgets.drawing.task_text import (
    detail_lines,
    document_lines,
    excerpt_lines,
    facts,
    history_lines,
    work_details,
)
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.text_pane import Page, TextPane, remark

# The detail pane follows the cursor, so it lays out little; the review screen shows much more.
_SPEC_LINES = 200
# A longer one would push the status and the spec out of sight.
_LONGEST_TITLE = 300

# Older lines are still shown at once, and then made again: the spec or a runner may have moved on.
_FRESH_SECONDS = 1.0
_KEPT = 4
_LATEST_CALLS = 20


def heading(text: str, styles: ThemeStyles, width: int) -> Strip:
    """A label that runs on into a rule."""
    label = [(text, "secondary"), (" ", "")]
    return paint(fit([*label, ("─" * max(width - width_of(label), 0), "faint")], [], width), styles)


def call_lines(task: Task, has_runner: bool, now: datetime, styles: ThemeStyles, width: int) -> list[Strip]:
    """The task's latest calls, newest first."""
    lines, count = [], len(task.calls)
    for number in range(count, max(count - _LATEST_CALLS, 0), -1):
        call = task.calls[number - 1]
        is_running = has_runner and number == count
        outcome = call.outcome or ("running" if is_running else "no end on record")
        role = "error" if outcome == CallOutcome.FAILED else "secondary" if is_running else ""
        left = [(f"{number:>2}  ", "muted"), (f"{call.role} {outcome}", role), (f"  {call.model}", "muted")]
        cost = "" if call.usage.cost_usd is None else format_money(call.usage.cost_usd)
        right = [(f" {cost} {format_age(call.started_at, now):>4}", "muted")]
        lines.append(paint(fit(left, right, width), styles))
    title = f"Calls · {key_of(act.TRANSCRIPT)} opens their transcripts"
    return [BLANK, heading(title, styles, width), *lines] if lines else []


def _awaits_coder(task: Task, snapshot: Snapshot, now: datetime) -> bool:
    is_free = not (task.disputed or snapshot.live_lock(task, now))
    return is_free and task.stage in (Stage.TODO, Stage.DOING) and snapshot.schedule.is_ready(task)


def _is_body_of(excerpt: Excerpt, description: str, most_lines: int) -> bool:
    body = excerpt.text.strip().partition("\n")[2]
    return body.strip() == description.strip() and excerpt.text.count("\n") < most_lines


def detail_page(
    session: ProjectSession,
    task: Task,
    *,
    between: Page | None = None,
    spec_lines: int = _SPEC_LINES,
    says_why: bool = True,
) -> Page:
    """A task's facts, description and spec. `between` is the review's, and comes before the spec.

    Without `says_why`, what the task waits for is left to the caller.
    """
    project, snapshot, now = session.project, session.snapshot, session.now
    statuses, has_specs = session.runners.statuses, project.can(EditTask)
    is_merging = session.is_merging(task)
    dispute = snapshot.holding_dispute(task.id) if task.disputed else None

    def why(waiting: str) -> Iterator[Line]:
        is_blocked = task.work and task.work.state is WorkState.BLOCKED
        urgent = "error" if task.stage is Stage.STUCK or is_blocked else "muted"
        yield [(waiting, "secondary" if snapshot.live_lock(task, now) and not task.disputed else urgent)]
        if dispute and not session.is_read_only:
            action, aim = (act.ANSWER, "answer") if dispute.is_question else (act.DISPUTE, "decide")
            yield [(f"Press {key_of(action)} to {aim}.", "warning")]
        elif task.awaits_merge and not session.is_read_only:
            press = "Then press" if task.work and files_in_the_way(task.work) else "Press"
            yield [(f"{press} {key_of(act.APPROVE)} to merge it.", "warning")]
        elif _awaits_coder(task, snapshot, now) and session.lacks_runner:
            yield [(f"No runner is at work. {how_to_start()}", "warning")]

    def remarks(width: int) -> Iterator[Line]:
        if width_of([(task.title, "")]) > width - 4:  # The pane's border could not hold it all.
            yield [(shortened(task.title, _LONGEST_TITLE), "bold")]
        yield facts(task, snapshot)
        if task.defect:
            yield [(f"It cannot be changed: {task.defect}.", "error")]
        if is_merging:
            steps = (
                one.runner.step for one in statuses if one.state.is_working and one.runner.task_id == task.id
            )
            yield [(f"Approved, not merged. {next(steps, '') or 'Waiting for its turn'}.", "secondary")]
        elif waiting := project.why_waiting(task, snapshot, statuses):
            yield from why(waiting) if says_why else ()
        elif task.last_entry_by:
            what = task.last_verdict.capitalize() if task.last_verdict else "Last touched"
            yield [(f"{what} by {task.last_entry_by.name} {format_ago(task.changed_at, now)}.", "muted")]
        if task.rejections >= REJECTION_LOOP and task.stage is not Stage.DONE:
            same = repeats_itself(project.history(task))
            habit = "keeps saying the same thing" if same else "objects to something new each time"
            yield [(f"The reviewer {habit}.", "warning")]

    def with_key(detail: Detail) -> Detail:
        is_sum = task.calls and detail.label == CALLS_LABEL
        return detail._replace(value=f"{detail.value} · press {key_of(act.TRANSCRIPT)}") if is_sum else detail

    def up_to_the_spec(styles: ThemeStyles, width: int) -> list[Strip]:
        lines = [line for remark in remarks(width) for line in wrap(remark, styles, width)]
        lines += (planning := planning_lines(task, snapshot, styles, width))
        # The review has the checks at its top.
        if work := work_details(task._replace(checks=()) if between else task):
            lines += detail_lines(work, styles, width, LABEL_WIDTH if planning else 0)
        excerpt = project.document(task.source_file) if task.source_file else None
        # An import copies the text under a spec's heading, which is shown below.
        if task.description and not (excerpt and _is_body_of(excerpt, task.description, spec_lines)):
            lines += [BLANK, *wrap([(task.description, "")], styles, width)]
        if details := project.details(task, snapshot):
            lines += [BLANK, *detail_lines([*map(with_key, details)], styles, width)]
        if between:
            lines += between(styles, width)
        for document in project.documents(task):
            if document.is_inline:
                text = document_lines(document, styles, width, most_lines=spec_lines)
                lines += [BLANK, heading(document.title, styles, width), *text]
        if excerpt is None:
            # In the review's diff, the same key opens a file.
            advice = f"No spec is linked. Press {key_of(act.EDIT)}{' here' if between else ''} to link one."
            return [*lines, BLANK, *wrap([(advice, "muted")], styles, width)] if has_specs else lines
        spec = excerpt_lines(task.source_file, excerpt, styles, width, most_lines=spec_lines)
        return [*lines, BLANK, heading(task.source_file, styles, width), *spec]

    def page(styles: ThemeStyles, width: int) -> list[Strip]:
        # Last, so that they do not push the spec out of sight.
        calls = call_lines(task, runner_calling(task.id, statuses) is not None, now, styles, width)
        return [*up_to_the_spec(styles, width), *calls]

    return page


def audit_page(session: ProjectSession, task: Task) -> Page:
    project, now = session.project, session.now

    def page(styles: ThemeStyles, width: int) -> list[Strip]:
        if history := project.history(task):
            return history_lines(history, project.workflow, now, styles, width)
        created = f"Created {format_ago(task.created_at, now)}. " if task.created_at else ""
        return wrap([(f"{created}Status changes and verdicts will be listed here.", "muted")], styles, width)

    return page


class _Ahead(NamedTuple):
    task: Task
    # Weakly held: an old one may be a hundred megabytes.
    snapshot: ref[Snapshot]
    # What each pane's lines were made for, and the lines.
    shapes: Sequence[object]
    lines: Sequence[Sequence[Strip]]
    made_at: float


class TaskPages:
    """Fills the detail and audit panes, and lays out the next task's pages ahead of the cursor."""

    def __init__(
        self, session: ProjectSession, typeahead: Typeahead, detail: TextPane, audit: TextPane
    ) -> None:
        self._session = session
        self._typeahead = typeahead
        self._panes = (detail, audit)
        self._looking_ahead = LatestJob(detail)
        # By their task's id: the one ahead, and the last few, for a cursor that turns back.
        self._ready: dict[str, _Ahead] = {}
        self._shown_id: str | None = None
        self._spec: tuple[str, Stamp] | None = None

    def show(self, task: Task | None) -> None:
        detail, audit = self._panes
        previous_id, self._shown_id = self._shown_id, task.id if task else None
        detail.set_title(task.title if task else "Detail")
        if task is None:
            detail.show(remark("The task under the cursor and its spec appear here."))
            audit.show(remark("Its history appears here."))
            return
        ahead = self._ready.get(task.id) if task.id != previous_id else None
        if ahead and ahead.task is task and ahead.shapes == self._shapes():
            # The spec may have changed since the lines were made, so the next `reread` must not trust it.
            self._spec = None
            is_old = (
                ahead.snapshot() is not self._session.snapshot
                or time.monotonic() - ahead.made_at > _FRESH_SECONDS
            )
            for pane, page, lines in zip(self._panes, self._pages(task), ahead.lines, strict=True):
                pane.show_laid_out(page, task.id, lines)
                if is_old:
                    self._typeahead.after_frame(pane.redraw)
        else:
            for pane, page in zip(self._panes, self._pages(task), strict=True):
                pane.show(page, task.id)

    def reread(self, task: Task | None) -> None:
        """Draw the detail again if its spec may have changed.

        Laying the page out again each time would be a good part of an idle app's load.
        """
        name = split_source(task.source_file)[0] if task else ""
        spec = (name, stamp_of(self._session.project.root / name) if name.isprintable() else None)
        # An agent at work may write a plan, which is shown here and changes no task.
        may_gain_documents = task and task.stage is Stage.DOING and self._session.project.has_documents
        if may_gain_documents or (name and spec != self._spec):
            self._spec = spec
            self._panes[0].redraw()

    def expect(self, task: Task) -> None:
        """Lay out the pages of the task that the cursor is likely to come to next."""
        self._typeahead.after_frame(partial(self._lay_out, task))

    def _lay_out(self, task: Task) -> None:
        if not self._panes[0].is_running:
            return
        snapshot, shapes = self._session.snapshot, self._shapes()
        jobs = [pane.layout_job(page) for pane, page in zip(self._panes, self._pages(task), strict=True)]
        self._looking_ahead.run(lambda: [job() for job in jobs], partial(self._keep, task, snapshot, shapes))

    def _keep(
        self, task: Task, snapshot: Snapshot, shapes: Sequence[object], lines: list[Sequence[Strip]]
    ) -> None:
        self._ready.pop(task.id, None)
        self._ready[task.id] = _Ahead(task, ref(snapshot), shapes, lines, time.monotonic())
        if len(self._ready) > _KEPT:
            del self._ready[next(iter(self._ready))]

    def _pages(self, task: Task) -> tuple[Page, Page]:
        return detail_page(self._session, task), audit_page(self._session, task)

    def _shapes(self) -> list[object]:
        return [(pane.theme_styles, pane.line_width) for pane in self._panes]
