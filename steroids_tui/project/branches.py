"""Naming a task's branch, finding its target, and committing in the task's name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, normalized, quoted, short_id
from steroids_tui.model.work import BRANCH_PREFIX, TaskWork, discarded_ref
from steroids_tui.project.checks import Watcher, complaint_of, run_watched
from steroids_tui.project.reader import ProjectReader
from steroids_tui.system.git import (
    GitError,
    NoRepository,
    find_commit,
)
from steroids_tui.system.home import PROJECT_LINK, worktrees_folder
from steroids_tui.system.repository import (
    Repository,
    current_branch,
)
from steroids_tui.system.writing import make_folder_for

_LONGEST_SLUG = 40


class SetUpFailed(SteroidsError):
    """No worktree can be made ready, through no fault of a coder's."""

    code = "SETUP_FAILED"


def repository_of(project: ProjectReader) -> Repository:
    try:
        return Repository(project.root)
    except NoRepository as error:
        raise SetUpFailed(
            f"Worktrees need a git repository, and {project.root} is in none.",
            "Run `git init` and commit, or set runners.isolation to shared.",
        ) from error


def target_of(project: ProjectReader, repository: Repository) -> tuple[str, str]:
    """The branch that new work is merged into, and its tip, or the commit that it would be made at."""
    target = project.config.get("runners.target") or current_branch(repository.top)
    if not target:
        raise SetUpFailed(
            f"{repository.top} is on no branch, so work has nowhere to be merged.",
            "Switch to a branch, or set runners.target.",
        )
    if target.startswith(BRANCH_PREFIX) or not repository.is_branch_name(target):
        raise SetUpFailed(f"{quoted(target)} cannot be the branch to merge into.", "Set runners.target.")
    if not (tip := repository.tip(target) or find_commit(repository.top, "HEAD")):
        raise SetUpFailed(f"{repository.top} has no commit to start from.", "Make the first commit.")
    return target, tip


def new_work(project: ProjectReader, task: Task) -> TaskWork:
    """Names a branch for a task, at the target's tip. A missing target is made."""
    repository = repository_of(project)
    target, tip = target_of(project, repository)
    if project.config.get("runners.target"):
        with suppress(GitError):  # It exists, or another runner is first.
            repository.set_ref(f"refs/heads/{target}", tip, expected="")
    parts = (short_id(task.id), task.title)
    words = (normalized("NFKD", one[:_LONGEST_SLUG]).encode("ascii", "ignore").decode() for one in parts)
    stem = BRANCH_PREFIX + ("-".join(re.findall("[a-z0-9]+", " ".join(words).lower())) or "task")
    return TaskWork(_free_branch(project, repository, stem), target, tip)


def _free_branch(project: ProjectReader, repository: Repository, stem: str) -> str:
    """A branch's name that no other work has or had. It is reserved before the branch exists."""
    folder = worktrees_folder(project.root)
    make_folder_for(folder / PROJECT_LINK, 0o700)
    for branch in (stem if number == 1 else f"{stem}-{number}" for number in count(1)):
        if not repository.refs(f"refs/heads/{branch}", discarded_ref(branch)):
            with suppress(FileExistsError):
                (folder / f".{branch.removeprefix(BRANCH_PREFIX)}.lock").touch(exist_ok=False)
                return branch
    raise AssertionError


def commit_with_hooks(
    project: ProjectReader,
    repository: Repository,
    folder: Path,
    message: str,
    watcher: Watcher,
    only: Sequence[str] = (),
) -> str:
    """Commits what is staged, or only some files, as a person would. Returns a hook's complaint, if any."""
    paths = ["--only", "--", *(f":(top,literal){name}" for name in only)] if only else []
    arguments = ["git", *repository.hooks_setting(folder), "commit", "--quiet", "--message", message, *paths]
    timeout = project.duration("runners.agentTimeout").total_seconds()
    reply = run_watched(arguments, folder, timeout, watcher, repository.identity)
    return complaint_of("Committing the work failed: `git commit`", reply) if reply.failure else ""


def commit_message(task: Task) -> str:
    return f"{commit_subject(task)}\n\n{task_trailer(task)}"


def commit_subject(task: Task) -> str:
    return clean_line(task.title).strip()[:200]


def task_trailer(task: Task) -> str:
    return f"Task: {clean_line(task.id)}"
