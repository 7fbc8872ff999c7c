"""What a runner needs before it starts: permission, sound settings, and a free slot in its project."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from steroids_tui.model.errors import BadArguments, BadConfig
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted
from steroids_tui.project import Project
from steroids_tui.project.branches import repository_of, target_of
from steroids_tui.project.checks import require_sound_commands
from steroids_tui.project.runner_registry import runners_folder
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.errors import NoSlot
from steroids_tui.services.backlog import RunOptions
from steroids_tui.system.home import project_key
from steroids_tui.system.locking import folder_lock
from steroids_tui.system.writing import write_error


def require_control(project: Project) -> None:
    if refusal := project.why_no_runner():
        raise refusal


def require_start_and_stop(project: Project) -> None:
    """As `require_control`, but passes where the format's own tool is there to do it, and is trusted."""
    if refusal := project.why_no_start_or_stop():
        raise refusal
    if tool := project.runner_control():
        tool.require()


def require_ready(project: Project, snapshot: Snapshot, options: RunOptions | None = None) -> None:
    require_start_and_stop(project)
    project.require_writable(snapshot)
    if project.runner_control():
        if options and options != RunOptions(options.section_id):
            raise BadArguments(f"A runner of {project.format_title} can be limited only to a section.")
        return
    for problem in project.config.problems:
        # Passing over the file could start another agent than the one that it names.
        if problem.kind == "broken":
            raise BadConfig(problem.message, "No runner starts until then.")
    if options and options.only_merges:
        return
    configured_agents(project)
    require_sound_commands(project)
    if project.uses_worktrees:
        target_of(project, repository_of(project))


@contextmanager
def slot(root: Path, limit: int) -> Iterator[None]:
    """Holds one of the project's places for a runner. Each is a locked file, so a crash frees it."""
    folder = runners_folder() / "lock" / project_key(root)
    with ExitStack() as stack:
        try:
            runners_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(parents=True, exist_ok=True)
            with folder_lock(folder):
                # All are counted, since the limit may have been lowered while higher ones are taken.
                taken = {path.name for path in folder.iterdir() if _is_taken(path)}
                if len(taken) >= limit:
                    raise no_slot(len(taken), limit)
                name = next(name for name in map(str, count(1)) if name not in taken)
                _take(stack.enter_context((folder / name).open("ab")))
        except OSError as error:
            raise write_error(folder, error) from error
        yield


def no_slot(working: int, limit: int) -> NoSlot:
    return NoSlot(
        f"This project has {counted(working, 'runner')} at work, and runners.maxConcurrent is {limit}.",
        "Stop one, or raise the limit with runners.isolation: worktree.",
    )


def _take(file: BinaryIO) -> None:
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_taken(path: Path) -> bool:
    with path.open("ab") as file:
        try:
            _take(file)
        except BlockingIOError:
            return True
    return False
