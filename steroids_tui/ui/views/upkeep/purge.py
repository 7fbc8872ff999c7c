"""The purge dialog: its switches, and under them what would go."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.tasks import NO_SECTION
from steroids_tui.model.text import counted
from steroids_tui.services.purge import (
    Purged,
    PurgePreview,
    PurgeScope,
    parse_age,
    preview_purge,
    purge,
    purge_options,
)
from steroids_tui.ui.dialogs.fields import NO_YES, Field, Form, KeptForms, Values
from steroids_tui.ui.dialogs.form import ChoiceControl, FormDialog
from steroids_tui.ui.state.jobs import JobRunner, LatestJob, result_or_error
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.upkeep.flow import Context
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs, remark

_LISTED = 300
_KINDS = {"tasks": "Completed tasks", "ids": "Orphaned ids", "logs": "Old logs", "all": "All"}
_EVERY_SECTION, _WITHOUT_SECTION = "", "-"


def ask_to_purge(context: Context) -> None:
    app, session, notifier, jobs, controller = context
    kept = controller.kept_forms

    def purged(result: Purged) -> None:
        kept.pop("purge", None)
        parts = [
            f"Purged {result.done.amounts}",
            f"backed up as {result.backup.name}" if result.backup else "",
            f"archived in {result.archive.name}" if result.archive else "",
        ]
        moved = len(dialog.shown.tasks) - len(result.done.tasks) if dialog.shown else 0
        spared = [f"Kept {counted(moved, 'task')} that changed meanwhile."] if moved else []
        notifier.report("; ".join(filter(None, parts)), [*spared, *result.warnings])

    def answered(values: Values | None) -> None:
        if values and (shown := dialog.shown):
            archive = Path(values["file"].strip()) if values["archive"] == "yes" else None
            backup, keep_audit = values["backup"] == "yes", values["audit"] == "yes"
            jobs.run_with_progress(
                "Purging",
                lambda progress: purge(
                    session.project,
                    shown,
                    purge_options(session.project, archive=archive, backup=backup, keep_audit=keep_audit),
                    progress,
                ),
                purged,
                writes=True,
                changes_tasks=True,
            )

    dialog = PurgeDialog(session, jobs, kept)
    app.push_screen(dialog, answered)


class PurgeDialog(FormDialog):
    """A purge's switches, and under them what would go."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pagedown", "scroll(1)", priority=True),
        Binding("pageup", "scroll(-1)", priority=True),
    ]

    def __init__(self, session: ProjectSession, jobs: JobRunner, kept: KeptForms) -> None:
        super().__init__(_form(session), kept, "purge", self._objection_to)
        # What is on screen, and so all that may be purged. None while that is being worked out.
        self.shown: PurgePreview | None = None
        self._session = session
        self._scope: PurgeScope | None = None
        self._fault = ""
        self._previews = LatestJob(self, jobs.read)
        self._pane = TextPane(" What goes ", id="preview")

    def body(self) -> Iterable[Widget]:
        *fields, error = super().body()
        return [*fields, self._pane, error]

    def on_mount(self) -> None:
        self._preview()

    def action_scroll(self, direction: int) -> None:
        self._pane.step(direction * self._pane.height)

    def on_input_changed(self, event: Input.Changed) -> None:
        """Switch the archive on for whoever names one."""
        switch = self.controls["archive"]
        if (
            event.input is self.controls["file"]
            and event.input.has_focus
            and isinstance(switch, ChoiceControl)
        ):
            switch.choose("yes")

    @on(Input.Changed)
    @on(ChoiceControl.Changed)
    def _preview(self) -> None:
        try:
            scope = _scope(self.values)
        except SteroidsError as error:
            self._scope = None
            self._previews.cancel()
            self._show(error)
            return
        if scope != self._scope:
            self._scope, self.shown, self._fault = scope, None, ""
            self._pane.show(remark("Working it out…"))
            self._previews.cancel()  # An older preview must never pass for this scope's.
            self._previews.run(
                result_or_error(lambda: preview_purge(self._session.project, scope)), self._show
            )

    def _show(self, result: PurgePreview | SteroidsError) -> None:
        if isinstance(result, SteroidsError):
            self.shown, self._fault = None, result.explanation
            self._pane.show(paragraphs(lambda: [[(result.explanation, "error")]]), result)
        else:
            self.shown = result
            self._pane.show(paragraphs(lambda: _lines(result)), result.scope)

    def _objection_to(self, values: Values) -> str:
        if self.shown is None:
            return self._fault or "Wait to see what goes."
        if values["archive"] == "yes" and not values["file"].strip():
            return "Name a file for the archive."
        return "There is nothing to purge." if self.shown.is_empty else ""


def _form(session: ProjectSession) -> Form:
    config = session.project.config
    sections = {f"={key}": section.name for key, section in session.snapshot.sections.items()}
    backs_up = purge_options(session.project).backup
    usual_age = config.get("retention.completedTasks")
    return Form(
        "Purge",
        "Purge",
        [
            Field("kind", "Remove", "tasks", options=_KINDS),
            Field(
                "age",
                "Older than",
                placeholder=f"{usual_age}, as configured" if usual_age else "Any age; or 30d, 3mo",
            ),
            Field(
                "section",
                "Section",
                options={_EVERY_SECTION: "All", **sections, _WITHOUT_SECTION: NO_SECTION},
            ),
            Field("backup", "Back up first", "yes" if backs_up else "no", options=NO_YES),
            Field("audit", "Keep history", "no", options=NO_YES),
            Field("archive", "Archive", "no", options=NO_YES),
            Field("file", "Archive file", "ARCHIVE.md", is_suggested=True),
        ],
    )


def _scope(values: Values) -> PurgeScope:
    kind, section = values["kind"], values["section"]
    section_id = None if section == _WITHOUT_SECTION else section.removeprefix("=")
    return PurgeScope(
        tasks=kind in ("tasks", "all"),
        ids=kind in ("ids", "all"),
        logs=kind in ("logs", "all"),
        older_than=parse_age(values["age"]) if values["age"].strip() else None,
        section_ids=() if section == _EVERY_SECTION else (section_id,),
    )


def _lines(preview: PurgePreview) -> Iterator[Line]:
    staying = f"; {counted(len(preview.kept), 'completed task')} will stay" if preview.kept else ""
    yield [(f"This removes {preview.amounts}{staying}.", "bold")]
    groups = (
        ([task.title for task in preview.tasks], "− ", "error"),
        ([orphan.description for orphan in preview.orphans], "− ", "error"),
        ([path.name for path in preview.logs], "− ", "error"),
        ([f"{kept.task.title}: {kept.reason}" for kept in preview.kept], "stays  ", "warning"),
    )
    for texts, mark, role in groups:
        yield from ([(mark, role), (text, "")] for text in texts[:_LISTED])
        if len(texts) > _LISTED:
            yield [(f"… and {len(texts) - _LISTED:,} more", "muted")]
