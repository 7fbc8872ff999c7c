"""Fills the detail and audit panes. The next task's are laid out ahead, so that a cursor key only draws."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import ref

from textual.strip import Strip

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import split_source
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.system.reading import Stamp, stamp_of
from steroids_tui.ui.jobs import LatestJob
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.tasks.detail import audit_page, detail_page
from steroids_tui.ui.typeahead import Typeahead
from steroids_tui.ui.widgets.text_pane import Page, TextPane, remark

# Older lines are still shown at once, and then made again: the spec or a runner may have moved on.
_FRESH_SECONDS = 1.0
_KEPT = 4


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
        return [(pane.ink, pane.line_width) for pane in self._panes]
