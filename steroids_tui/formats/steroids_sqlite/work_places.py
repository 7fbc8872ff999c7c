"""Where a task's commits are. In parallel mode they are made in a clone, and pushed from there."""

from collections.abc import Callable, Sequence
from pathlib import Path

from steroids_tui.formats.steroids_sqlite.global_database import Clone
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.system.git import find_commit, is_repository


def find_work(
    root: Path, task: Task, commits: tuple[str, ...], base: str, clones: Callable[[], Sequence[Clone]]
) -> WorkPlace:
    """The first repository that has the latest of the task's commits. Raises GitError.

    Only the last commit of each round is recorded, so the branch is taken while it still ends there.
    """
    if not (commits and is_repository(root)):
        return WorkPlace(commits)
    branch = f"steroids/task-{task.id}"

    def in_clone(clone: Clone) -> WorkPlace | None:
        if not (is_repository(clone.path) and (latest := find_commit(clone.path, commits[0]))):
            return None
        place = WorkPlace(commits, clone=None if clone.path == root else clone.path)
        tip = find_commit(clone.path, branch) or find_commit(clone.path, f"refs/remotes/origin/{branch}")
        return place._replace(branch=branch, base=f"origin/{clone.base or base}") if tip == latest else place

    if place := in_clone(Clone(root)) or next(filter(None, map(in_clone, clones())), None):
        return place
    if task.stage is Stage.DONE:
        return WorkPlace(commits)
    # An earlier round's commits would pass for the work, so the missing branch is named instead.
    return WorkPlace(branch=branch, base=f"origin/{base}", is_only_place=True)
