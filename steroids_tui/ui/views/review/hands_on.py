"""The keys that hand the terminal to an editor or a shell, where the task's work is."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.services.own_edits import editing, file_in, make_worktree
from steroids_tui.ui.dialogs.editor import edit_file, open_shell
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.views.review.commands import GIT_PATIENCE, ReviewCommands


class _HandsOn(ReviewCommands):
    def _then(self, job: Callable[[], Awaitable[None]]) -> None:
        self._host.diff.run_worker(job())

    async def _work_in(self, work: Callable[[Path], None], *, is_made: bool = False) -> None:
        host = self._host
        if not (await host.loader.settled(GIT_PATIENCE) and (before := host.loader.loaded)):
            return
        task, project, seen = self._task, host.session.project, self._commit
        # The working tree that is shown is the project's own, whatever worktree the task has.
        subject = task._replace(work=None) if before.wish.of_working_tree else task
        if subject.has_unmerged_work and not before.review.work.folder and not is_made:
            host.jobs.run_with_progress(
                "Making its worktree",
                lambda _: make_worktree(project, task),
                lambda _: self._then(partial(self._work_in, work, is_made=True)),
                writes=False,
            )
            return
        try:
            with editing(project, subject, before.sheet.work) as folder:
                work(folder)
        except SteroidsError as error:
            host.notifier.complain(error)
            return
        await host.loader.catch_up(GIT_PATIENCE)
        now = host.loader.loaded
        is_handed_in = subject.has_unmerged_work and task.status == project.workflow.review
        if is_handed_in and now and (now.review.has_own_edits or now.review.judged != before.review.judged):
            await self._commit_own_edits(seen)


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
