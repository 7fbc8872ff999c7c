"""The palette's way to setup, the doctor, purge, backups and checklists. Each is imported on first use."""

from functools import partial
from typing import TYPE_CHECKING

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.views.upkeep.flow import Context

if TYPE_CHECKING:
    from steroids_tui.ui.views.upkeep.plans import ImportFlow


class UpkeepCommands(Commands):
    """The actions that lead to setup, the doctor, purge, backups, imports and exports."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @handles(act.SETUP)
    def do_setup(self) -> None:
        from steroids_tui.ui.views.upkeep.setup import SetupFlow

        SetupFlow(self._context, self.offer_plans).begin()

    @handles(act.DOCTOR)
    def do_doctor(self) -> None:
        from steroids_tui.runner.doctor import diagnose
        from steroids_tui.ui.views.upkeep.setup import show_diagnosis

        project, show = self._context.session.project, partial(show_diagnosis, self._context.app)
        self._context.jobs.run_with_progress("Doctor", lambda _: diagnose(project), show, writes=False)

    @handles(act.RESOLVE_CONFLICTS)
    def do_resolve_conflicts(self) -> None:
        from steroids_tui.ui.views.upkeep.conflicts import ConflictFlow

        ConflictFlow(self._context).begin()

    @handles(act.INSTALL_MERGE_DRIVER)
    def do_install_merge_driver(self) -> None:
        from steroids_tui.ui.views.upkeep.conflicts import ConflictFlow

        ConflictFlow(self._context).install()

    @handles(act.PURGE)
    def do_purge(self) -> None:
        from steroids_tui.ui.views.upkeep.purge import ask_to_purge

        if self._is_possible():
            ask_to_purge(self._context)

    @handles(act.BACKUPS)
    def do_backups(self) -> None:
        from steroids_tui.ui.views.upkeep.backups import BackupFlow

        if self._is_possible(writes=False):
            BackupFlow(self._context).show_backups()

    @handles(act.BACK_UP)
    def do_back_up(self) -> None:
        from steroids_tui.ui.views.upkeep.backups import BackupFlow

        if self._is_possible():
            BackupFlow(self._context).back_up()

    @handles(act.CLEAN_BACKUPS)
    def do_clean_backups(self) -> None:
        from steroids_tui.ui.views.upkeep.backups import BackupFlow

        if self._is_possible():
            BackupFlow(self._context).ask_to_clean()

    @handles(act.IMPORT_PLAN)
    def do_import_plan(self) -> None:
        self._importing("").begin()

    def offer_plans(self, next_step: str = "") -> None:
        """Offer the repository's plans, if it has any, to a project that has just been made."""
        self._importing(next_step).offer()

    def _importing(self, next_step: str) -> "ImportFlow":
        from steroids_tui.ui.views.upkeep.plans import ImportFlow

        return ImportFlow(self._context, next_step)

    @handles(act.IMPORT_CHECKLIST)
    def do_import_checklist(self) -> None:
        from steroids_tui.ui.views.upkeep.checklists import ChecklistFlow

        ChecklistFlow(self._context).ask_to_import()

    @handles(act.EXPORT_CHECKLIST)
    def do_export_checklist(self) -> None:
        from steroids_tui.ui.views.upkeep.checklists import ChecklistFlow

        ChecklistFlow(self._context).ask_to_export()

    @handles(act.REPORT)
    def do_report(self) -> None:
        from steroids_tui.ui.views.upkeep.report import ReportFlow

        ReportFlow(self._context).begin()

    def _is_possible(self, *, writes: bool = True) -> bool:
        """Whether the project has backups, and may be written. If not, the person is told why."""
        session = self._context.session
        try:
            session.project.backup_support()
            if writes:
                session.project.require_writable(session.snapshot)
        except SteroidsError as error:
            self._context.notifier.complain(error)
            return False
        return True
