"""Noticing that the project's state has gone backwards during a call, and rescuing what it was."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.project import Project
from steroids_tui.project.backups import Backup, read_bytes, write_backup
from steroids_tui.runner.log import RunLog
from steroids_tui.services.locks import holds
from steroids_tui.system.git import GitError, TrackedFile
from steroids_tui.system.writing import write_error


class ResetGuard:
    """Watches the state over one call, from when the task was locked. Each thread passes its own project."""

    def __init__(self, project: Project, runner_id: str, task: Task, snapshot: Snapshot, log: RunLog) -> None:
        self.task, self.snapshot = task, snapshot
        self._runner_id = runner_id
        self._log = log
        self._history = list(project.history(task))
        self._main_file = project.backup_support().main_file
        self._tracked: TrackedFile | None = None
        with self._git_failure_logged():
            self._tracked = TrackedFile(project.root, self._main_file)
        self._copies: dict[str, tuple[bytes, int]] = {}
        self.copy_state(project)

    def is_held(self, now: Snapshot) -> bool:
        task = now.tasks.get(self.task.id)
        return task is not None and holds(self._runner_id, task)

    def what_went_backwards(self, project: Project, now: Snapshot) -> str:
        """What has gone backwards, if anything has."""
        own = now.tasks.get(self.task.id)
        if own and list(project.history(own)[: len(self._history)]) != self._history:
            return f"The history of {quoted(own.title)}"
        for before in self.snapshot.tasks.values():
            if (after := now.tasks.get(before.id)) and after.version < before.version:
                return f"The history of {quoted(before.title)}"
        # No history shows it if only new tasks, edits and locks were lost.
        with self._git_failure_logged():
            if self._tracked and not self.is_held(now) and self._tracked.was_put_back():
                return self._main_file
        return ""

    def copy_state(self, project: Project) -> None:
        """Copies the state into memory, where no git command reaches. A failure leaves the earlier copy."""
        with suppress(SteroidsError, OSError):
            self._copies = {
                name: (read_bytes(path), path.stat().st_mode)
                for name, path in project.backups().sources().items()
            }

    def rescue(self, project: Project) -> str:
        """Makes a backup of the last copy, and says how to go back to it."""
        try:
            name = self._write_backup(project).name
        except SteroidsError as error:
            return f"{error.message} `steroids-tui backup list` shows the states that you can restore."
        return f"`steroids-tui backup restore {name}` brings back the state from just before."

    @contextmanager
    def _git_failure_logged(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            self._log.warn(f"A reset of {self._main_file} may go unnoticed. {error.message}")

    def _write_backup(self, project: Project) -> Backup:
        backups = project.backups()
        manifest = {"version": 1, "project": str(project.root), "reason": "rescued by a runner"}
        try:
            (project.root / self._main_file).parent.mkdir(exist_ok=True)  # `git clean` removes it whole.
            with tempfile.TemporaryDirectory() as folder:
                sources = {name: Path(folder, name) for name in self._copies}
                for name, (data, mode) in self._copies.items():
                    sources[name].write_bytes(data)
                    sources[name].chmod(mode)
                return project.exclusively(
                    lambda: write_backup(backups.folder, sources, manifest, project.clock(), no_progress)
                )
        except OSError as error:
            raise write_error(backups.folder, error) from error
