"""The palette's way to purge, backups and checklists. Each is imported when it is first asked for."""

from collections.abc import Callable

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dispatch import Commands, handles


class UpkeepCommands(Commands):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    @handles(act.PURGE)
    def do_purge(self) -> None:
        from steroids_tui.ui.upkeep.purge import ask_to_purge

        self._if_possible(ask_to_purge)

    @handles(act.BACKUPS)
    def do_backups(self) -> None:
        from steroids_tui.ui.upkeep.backups import show_backups

        self._if_possible(show_backups, writes=False)

    @handles(act.BACK_UP)
    def do_back_up(self) -> None:
        from steroids_tui.ui.upkeep.backups import back_up

        self._if_possible(back_up)

    @handles(act.CLEAN_BACKUPS)
    def do_clean_backups(self) -> None:
        from steroids_tui.ui.upkeep.backups import ask_to_clean

        self._if_possible(ask_to_clean)

    @handles(act.IMPORT_CHECKLIST)
    def do_import_checklist(self) -> None:
        from steroids_tui.ui.upkeep.checklists import ask_to_import

        ask_to_import(self._desk)

    @handles(act.EXPORT_CHECKLIST)
    def do_export_checklist(self) -> None:
        from steroids_tui.ui.upkeep.checklists import ask_to_export

        ask_to_export(self._desk)

    def _if_possible(self, begin: Callable[[Desk], None], *, writes: bool = True) -> None:
        try:
            self._desk.project.keeper()
            if writes:
                self._desk.project.require_writable(self._desk.snapshot)
        except SteroidsError as error:
            self._desk.complain(error)
        else:
            begin(self._desk)
