"""A person's own edits to the work that they are reviewing."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steroids_tui.model.changes import RecordWork, SetStatus
from steroids_tui.model.diffs import Patch, Work, short_commit
from steroids_tui.model.errors import Busy, NotFound, OutsideProject, SteroidsError, WrongState
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, file_list, quoted
from steroids_tui.project import Project
from steroids_tui.project.branches import task_trailer
from steroids_tui.project.checks import Checks
from steroids_tui.project.git_diffs import Diffs
from steroids_tui.project.worktrees import Worktree
from steroids_tui.system.git import find_commit
from steroids_tui.system.repository import Repository, git_folder_of, operation_in


@contextmanager
def editing(project: Project, task: Task, work: Work) -> Iterator[Path]:
    """Gives the top of the checkout that has the work. No runner uses the task's own worktree meanwhile."""
    project.require_writable()
    if task.work and task.work.is_unmerged:
        worktree = Worktree(project, task.work)
        with _held(task, worktree):
            yield worktree.path
    elif work.folder:
        yield work.folder
    elif not work.head:
        yield project.root
    elif find_commit(project.root, "HEAD") == work.head:
        yield Repository(project.root).top
    else:
        raise WrongState("No checkout has this task's branch.", "Switch to it first.")


def make_worktree(project: Project, task: Task) -> None:
    """Makes the worktree of a task that has only its branch here, as after a clone."""
    assert task.work
    project.require_writable()
    worktree = Worktree(project, task.work)
    with worktree.held(wait=False):
        worktree.make_ready(Checks(project))


def with_own_edits(project: Project, task: Task, work: Work, context: int) -> Work:
    """The work that is handed in, with its worktree and what a person has left uncommitted there."""
    assert task.work
    folder = None
    try:
        worktree = Worktree(project, task.work)
        folder = worktree.path if worktree.exists else None
        # What a reviewer or a check changes in a folder that it has borrowed is nobody's work.
        if folder is None or worktree.is_lent:
            return work._replace(folder=folder)
        diffs = Diffs(project.root, context, project.own_files()).of_worktree(worktree.path)
        dirty = diffs.dirty_paths()
        extras = set(worktree.extras.among(dirty))
        files = (
            [one for one in diffs.uncommitted() if one.path not in extras] if len(dirty) > len(extras) else []
        )
    except SteroidsError as error:
        remark = f"{work.remark} Its worktree cannot be read. {error.explanation}".strip()
        return work._replace(remark=remark, folder=folder)
    patch = Patch("Not committed", files, remark="your verdict commits these edits")
    return work._replace(folder=worktree.path, uncommitted=patch if files else None)


def commit_own_edits(project: Project, task: Task, seen: str) -> Task:
    """Commits what the person has changed since the commit `seen`, under their name, and records that.

    The checks' results go, since they were about other code. The merge runs them again.
    """
    assert task.work
    project.require_writable()
    worktree, name = Worktree(project, task.work), clean_line(project.actor.name)
    with _held(task, worktree):
        if (folder := git_folder_of(worktree.path)) and (operation := operation_in(folder)):
            raise WrongState(f"The worktree is in the middle of {operation}.", "Finish or abort it.")
        worktree.repository.identity = {**worktree.repository.identity, "GIT_AUTHOR_NAME": name}
        worktree.commit_all(f"Edit in review\n\n{task_trailer(task)}")
        if (head := worktree.tip) == seen:
            return task
        files = file_list(worktree.repository.changed_files(seen, head))
        notes = f"Edited {files} in review, as {short_commit(head)}."
        changes = [
            RecordWork(task.id, task.work.reopened()._replace(head=head), ()),
            SetStatus(task.id, task.revision, task.status, notes),
        ]
        return project.apply(lambda _: changes).snapshot.tasks[task.id]


@contextmanager
def _held(task: Task, worktree: Worktree) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(worktree.held(wait=False))
        except Busy as error:
            raise Busy(
                f"A runner is at work in the worktree of {quoted(task.title)}.", "Wait for it."
            ) from error
        if not worktree.exists:
            raise NotFound(
                f"{quoted(task.title)} has no worktree on this machine.",
                f"Its branch is {worktree.work.branch}.",
            )
        yield


def file_in(folder: Path, name: str) -> Path:
    """A file of a diff. Raises if it is gone, or is a link that leads out of the checkout."""
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(os.path.realpath(folder)):
        raise OutsideProject(f"{clean_line(name)} leads outside {folder}.")
    if not os.path.isfile(path):
        raise NotFound(f"{folder} has no file {clean_line(name)}.")
    return path
