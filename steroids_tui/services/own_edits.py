"""A person's own edits to the work that they are reviewing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steroids_tui.model.diffs import Work
from steroids_tui.model.errors import NotFound, OutsideProject, WrongState
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line
from steroids_tui.project import Project
from steroids_tui.project.checks import Watcher
from steroids_tui.project.worktrees import Worktree
from steroids_tui.system.git import find_commit
from steroids_tui.system.repository import Repository


@contextmanager
def editing(project: Project, task: Task, work: Work) -> Iterator[Path]:
    """Gives the top of the checkout that has the work. No runner uses the task's own worktree meanwhile."""
    project.require_writable()
    if task.work and task.work.is_unmerged:
        worktree = Worktree(project, task.work, Watcher())
        with worktree.held(wait=False):
            yield worktree.path
    elif work.folder:
        yield work.folder
    elif not work.head:
        yield project.root
    elif find_commit(project.root, "HEAD") == work.head:
        yield Repository(project.root).top
    else:
        raise WrongState("No checkout has this task's branch.", "Switch to it first.")


def file_in(folder: Path, name: str) -> Path:
    """A file of a diff. Raises if it is gone, or is a link that leads out of the checkout."""
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(os.path.realpath(folder)):
        raise OutsideProject(f"{clean_line(name)} leads outside {folder}.")
    if not os.path.isfile(path):
        raise NotFound(f"{folder} has no file {clean_line(name)}.")
    return path
