"""Other programs: finding one, starting it, and ending it with all that it started."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def absolute_search_path() -> str:
    """PATH, less its relative entries.

    A relative entry would let the repository supply a program that is called by its bare name.
    """
    return os.pathsep.join(folder for folder in os.get_exec_path() if folder.startswith("/")) or os.defpath


def find_program(name: str, barred: Sequence[Path]) -> tuple[str, str]:
    """A program on the PATH, or "", and the PATH to give it. Neither leads into a barred folder."""

    def is_allowed(path: str) -> bool:
        spellings = (Path(os.path.normpath(path)), Path(os.path.realpath(path)))
        return not any(one.is_relative_to(place) for one in spellings for place in barred)

    folders = list(filter(is_allowed, absolute_search_path().split(os.pathsep)))
    found = (path for folder in folders if os.path.isfile(path := f"{folder.rstrip('/')}/{name}"))
    program = next((one for one in found if os.access(one, os.X_OK) and is_allowed(one)), "")
    return program, os.pathsep.join(folders)


@contextmanager
def started_detached(
    command: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> "Iterator[tuple[subprocess.Popen[bytes], IO[bytes], IO[bytes]]]":
    """Starts a program that can outlive this one. Yields it, with the files of its output and its errors.

    A pipe would end it half way once the reader is gone, and a child that it leaves behind can keep one open.
    """
    from tempfile import TemporaryFile  # Slow to import, and most commands do without.

    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        yield process, output, errors


def end_group(process: "subprocess.Popen[bytes]", grace: float) -> None:
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)


def program_environment() -> dict[str, str]:
    """Our environment, for a program that works in a folder of its own.

    Started from a git hook, this program inherits variables that would point git at that hook's repository.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _GIT_PLACES}
    return {**inherited, "PATH": absolute_search_path()}
