"""The places that a project has for runners. Each is a locked file, so a crash frees it."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from steroids_tui.model.text import counted
from steroids_tui.project.runner_registry import runners_folder
from steroids_tui.runner.errors import NoSlot
from steroids_tui.system.home import project_key
from steroids_tui.system.locking import folder_lock
from steroids_tui.system.writing import write_error


@contextmanager
def slot(root: Path, limit: int) -> Iterator[None]:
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
        "Stop one, or raise the limit if your agents keep their work apart.",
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
