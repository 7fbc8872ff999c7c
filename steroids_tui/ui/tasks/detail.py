"""The pages of the detail and audit panes."""

from collections.abc import Iterator

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.attention import REJECTION_LOOP, repeats_itself
from steroids_tui.model.changes import EditTask
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import format_ago
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.drawing.ink import Ink
from steroids_tui.ui.drawing.lines import BLANK, Line, fit, paint, width_of, wrap
from steroids_tui.ui.drawing.task_text import (
    detail_lines,
    document_lines,
    excerpt_lines,
    facts,
    history_lines,
)
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.widgets.text_pane import Page
from steroids_tui.ui.wording import shortened

# The detail pane follows the cursor, so it lays out little; the review screen shows much more.
_SPEC_LINES = 200
# A longer one would push the status and the spec out of sight.
_LONGEST_TITLE = 300


def heading(text: str, ink: Ink, width: int) -> Strip:
    """A label that runs on into a rule."""
    label = [(text, "secondary"), (" ", "")]
    return paint(fit([*label, ("─" * max(width - width_of(label), 0), "faint")], [], width), ink)


def detail_page(
    session: ProjectSession, task: Task, *, between: Page | None = None, spec_lines: int = _SPEC_LINES
) -> Page:
    """A task's facts, description and spec. `between` comes before the spec."""
    project, snapshot, now = session.project, session.snapshot, session.now
    sightings, has_specs = session.runners.sightings, project.can(EditTask)

    def remarks(width: int) -> Iterator[Line]:
        if width_of([(task.title, "")]) > width - 4:  # The pane's border could not hold it all.
            yield [(shortened(task.title, _LONGEST_TITLE), "bold")]
        yield facts(task, snapshot)
        if task.defect:
            yield [(f"It cannot be changed: {task.defect}.", "error")]
        if waiting := project.why_waiting(task, snapshot, sightings):
            urgent = "error" if task.stage is Stage.STUCK else "muted"
            yield [(waiting, "secondary" if snapshot.live_lock(task, now) and not task.disputed else urgent)]
        elif task.last_entry_by:
            what = task.last_verdict.capitalize() if task.last_verdict else "Last touched"
            yield [(f"{what} by {task.last_entry_by.name} {format_ago(task.changed_at, now)}.", "muted")]
        if task.rejections >= REJECTION_LOOP and task.stage is not Stage.DONE:
            same = repeats_itself(project.history(task))
            habit = "keeps saying the same thing" if same else "objects to something new each time"
            yield [(f"The reviewer {habit}.", "warning")]

    def page(ink: Ink, width: int) -> list[Strip]:
        lines = [line for remark in remarks(width) for line in wrap(remark, ink, width)]
        if task.description:
            lines += [BLANK, *wrap([(task.description, "")], ink, width)]
        if details := project.details(task, snapshot):
            lines += [BLANK, *detail_lines(details, ink, width)]
        if between:
            lines += between(ink, width)
        for document in project.documents(task):
            if document.is_inline:
                text = document_lines(document, ink, width, most_lines=spec_lines)
                lines += [BLANK, heading(document.title, ink, width), *text]
        if not task.source_file:
            advice = f"No spec is linked. Press {key_of(act.EDIT)} to link one."
            return [*lines, BLANK, *wrap([(advice, "muted")], ink, width)] if has_specs else lines
        spec = excerpt_lines(
            task.source_file, project.document(task.source_file), ink, width, most_lines=spec_lines
        )
        return [*lines, BLANK, heading(task.source_file, ink, width), *spec]

    return page


def audit_page(session: ProjectSession, task: Task) -> Page:
    project, now = session.project, session.now

    def page(ink: Ink, width: int) -> list[Strip]:
        if history := project.history(task):
            return history_lines(history, project.workflow, now, ink, width)
        created = f"Created {format_ago(task.created_at, now)}. " if task.created_at else ""
        return wrap([(f"{created}Status changes and verdicts will be listed here.", "muted")], ink, width)

    return page
