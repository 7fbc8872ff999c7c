"""The keys that hand the terminal to an editor or a shell, where the task's work is."""

from collections.abc import Callable
from pathlib import Path

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.services.own_edits import editing, file_in
from steroids_tui.ui.dialogs.editor import edit_file, open_shell
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.views.review.commands import GIT_PATIENCE, ReviewCommands


class _HandsOn(ReviewCommands):
    async def _work_in(self, work: Callable[[Path], None]) -> None:
        host = self._host
        if not (await host.loader.settled(GIT_PATIENCE) and host.loader.loaded):
            return
        try:
            with editing(host.session.project, self._task, host.loader.loaded.sheet.work) as folder:
                work(folder)
        except SteroidsError as error:
            host.notifier.complain(error)
        await host.loader.catch_up(GIT_PATIENCE)


class FileCommands(_HandsOn):
    """In reach while the cursor is in a file."""

    @handles(act.OPEN_FILE, offered=ReviewCommands.has_files)
    async def do_open_file(self) -> None:
        diff = self._host.diff
        if not ((section := diff.section) and (row := diff.current)):
            return
        lines, place = section.file.lines, max(row.line, row.left, 0)
        # A removed line is in the file no longer, so the editor goes to what follows it, or precedes it.
        near = (line.number for line in (*lines[place:], *reversed(lines[:place])) if line.kind != "-")
        number = next(near, None)
        await self._work_in(
            lambda folder: edit_file(diff.app, file_in(folder, section.file.path), number, folder)
        )


class ShellCommands(_HandsOn):
    @handles(act.OPEN_SHELL)
    async def do_open_shell(self) -> None:
        await self._work_in(lambda folder: open_shell(self._host.diff.app, folder))
