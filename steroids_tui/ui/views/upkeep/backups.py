"""The list of backups, with what restoring each would change."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import ClassVar, NamedTuple

from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted
from steroids_tui.model.times import format_local
from steroids_tui.project.backups import Backup
from steroids_tui.services.backups import (
    SETTINGS_FILE,
    Restored,
    RestorePreview,
    Taken,
    clean_backups,
    create_backup,
    list_backups,
    preview_clean,
    preview_restore,
    restore,
)
from steroids_tui.ui.dialogs.base import Dialog
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.state.jobs import JobRunner, LatestJob, result_or_error
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.upkeep.flow import Flow
from steroids_tui.ui.widgets.drawing.lines import Line, column, fit
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.line_list import CursorMoved, LineList
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs, remark

_LISTED = 500
_TALLEST_LIST = 6


class _Choice(NamedTuple):
    backup: Backup
    keep_config: bool


class BackupFlow(Flow):
    """Takes, lists, restores and removes backups."""

    def back_up(self) -> None:
        def taken(result: Taken) -> None:
            removed = f", and removed {counted(len(result.removed), 'expired one')}" if result.removed else ""
            self._notifier.report(f"Backed up as {result.backup.name}{removed}", result.warnings)

        self._jobs.run_with_progress(
            "Backing up", lambda progress: create_backup(self._project, progress), taken, writes=True
        )

    def ask_to_clean(self) -> None:
        def ask(expired: list[Backup]) -> None:
            def clean(agreed: object) -> None:
                if agreed:
                    self._jobs.run_with_progress(
                        "Removing backups",
                        lambda progress: clean_backups(self._project, expired, progress),
                        lambda removed: self._notifier.report(f"Removed {counted(len(removed), 'backup')}"),
                        writes=True,
                    )

            if expired:
                question = f"Remove {counted(len(expired), 'expired backup')}?"
                self._app.push_screen(
                    Confirm("Remove", question, warnings=[one.name for one in expired]), clean
                )
            else:
                self._notifier.say("No backup has expired.")

        self._jobs.run_with_progress(
            "Listing backups", lambda _: preview_clean(self._project).backups, ask, writes=False
        )

    def show_backups(self) -> None:
        def answered(answer: _Choice | bool | None) -> None:
            if isinstance(answer, _Choice):
                self._jobs.run_with_progress(
                    "Checking the backup",
                    lambda _: preview_restore(self._project, answer.backup, keep_config=answer.keep_config),
                    self._ask_to_restore,
                    writes=False,
                )
            elif answer:
                self.back_up()

        def show(backups: list[Backup]) -> None:
            self._app.push_screen(BackupsDialog(self._session, self._jobs, backups), answered)

        self._jobs.run_with_progress(
            "Listing backups", lambda _: list_backups(self._project).backups, show, writes=False
        )

    def _ask_to_restore(self, preview: RestorePreview) -> None:
        def restored(result: Restored) -> None:
            before = (
                f"; the state from before is backup {result.safety_backup.name}"
                if result.safety_backup
                else ""
            )
            self._notifier.report(f"Restored {preview.backup.name}{before}", result.warnings)

        def answered(agreed: object) -> None:
            if agreed:
                force = bool(preview.lock_holders)
                self._jobs.run_with_progress(
                    "Restoring",
                    lambda progress: restore(
                        self._project,
                        preview.backup,
                        shown=preview,
                        force=force,
                        keep_config=preview.keep_config,
                        progress=progress,
                    ),
                    restored,
                    writes=True,
                    changes_tasks=True,
                )

        if not preview.changes_anything:
            self._notifier.say("The project is as that backup has it already.")
            return
        question = (
            f"Restore {preview.backup.name}? That {_effect(preview)} The present state is backed up first."
        )
        self._app.push_screen(Confirm("Restore", question, warnings=_warnings(preview)), answered)


def _effect(preview: RestorePreview) -> str:
    return (
        f"{preview.summary}. {SETTINGS_FILE} stays as it is."
        if preview.keep_config
        else f"{preview.summary}."
    )


def _warnings(preview: RestorePreview) -> list[str]:
    holders = ", ".join(runner[:8] for runner in preview.lock_holders)
    runners = f"Runners are at work here, and a restore sets their tasks back too: {holders}."
    return [runners, *preview.warnings] if holders else preview.warnings


class _BackupList(LineList[Backup]):
    def __init__(self, now: datetime) -> None:
        super().__init__(id="backups")
        self._now = now
        self.empty_text = "No backups yet. Press n to take one."

    def key_of(self, row: Backup) -> Hashable:
        return row.path

    def draw_row(self, row: Backup, index: int, width: int) -> Line:
        left = [(f" {column(format_local(row.time, self._now), 17)}", ""), (row.reason, "muted")]
        return fit(left, [(f" {row.age(self._now)} ", "muted")], width)


class BackupsDialog(Dialog[_Choice | bool]):
    """Lists the backups. It answers with the one to restore, or True for a new one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "restore"),
        Binding("c", "keep_config"),
        Binding("n", "back_up"),
    ]

    def __init__(self, session: ProjectSession, jobs: JobRunner, backups: Sequence[Backup]) -> None:
        restoring = (
            [Hint("enter", "Restore"), Hint("c", "Keep config"), Hint("tab", "Scroll")] if backups else []
        )
        super().__init__(
            "Backups", [*restoring, Hint("n", "Back up now"), Hint("escape", "Close", pinned=True)]
        )
        self._session = session
        self._keep_config = False
        self._list = _BackupList(session.now)
        self._list.reset_rows(
            backups, backups.index(good) if (good := session.store.good_backup) in backups else 0
        )
        self._list.styles.height = min(max(len(backups), 1), _TALLEST_LIST)
        self._pane = TextPane(" What a restore would change ", id="preview")
        self._pane.display = bool(backups)
        self._previews = LatestJob(self, jobs.read)

    def body(self) -> Iterable[Widget]:
        return [self._list, self._pane]

    def on_mount(self) -> None:
        self._preview()

    def action_restore(self) -> None:
        if self._list.current:
            self.answer(_Choice(self._list.current, self._keep_config))

    def action_keep_config(self) -> None:
        self._keep_config = not self._keep_config
        self._preview()

    def action_back_up(self) -> None:
        self.answer(True)

    @on(CursorMoved)
    def _preview(self) -> None:
        if backup := self._list.current:
            self._pane.show(remark("Working it out…"))
            self._previews.cancel()
            self._previews.run(
                result_or_error(
                    lambda: preview_restore(self._session.project, backup, keep_config=self._keep_config)
                ),
                lambda result: self._pane.show(paragraphs(lambda: _lines(result)), backup),
            )


def _lines(preview: RestorePreview | SteroidsError) -> Iterator[Line]:
    if isinstance(preview, SteroidsError):
        yield [(f"It cannot be restored. {preview.message}", "error")]
        return
    yield [(f"Restoring it {_effect(preview)}", "bold")]
    if preview.files:
        yield [(f"Files replaced: {', '.join(preview.files)}", "muted")]
    yield from ([(warning, "warning")] for warning in _warnings(preview))
    roles = {"+": "success", "-": "error"}
    yield from ([(line, roles.get(line[:1], ""))] for line in preview.lines[:_LISTED])
    if len(preview.lines) > _LISTED:
        yield [(f"… and {len(preview.lines) - _LISTED:,} more", "muted")]
