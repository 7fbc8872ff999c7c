"""One call of one hook, how it ended, and the log of those endings in the person's home.

Jobs and results pass between processes as JSON.
"""

import errno
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted, quoted
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.locking import folder_lock
from steroids_tui.system.reading import LARGEST_RECORD, read_text

# A hook's fields as the configuration gives them, defaults included.
Hook = Mapping[str, Any]
Payload = Mapping[str, Any]

# The hooks that led to this process, as a JSON list.
CHAIN_VARIABLE = "STEROIDS_HOOK_CHAIN"


class HookFailed(SteroidsError):
    code = "HOOK_FAILED"
    exit_code = 6


class Job(NamedTuple):
    hook: Hook
    payload: Payload
    chain: list[str]


class Ending(NamedTuple):
    ok: bool
    # Reads on from the hook's name: "exited with 3".
    outcome: str
    output: str = ""
    attempts: int = 1


class HookResult(NamedTuple):
    """How a call ended. It holds no secret, and nothing that a terminal would obey."""

    hook: str
    event: str
    # The task or section that the event was about, if any.
    subject: str
    time: str
    seconds: float
    ok: bool
    outcome: str
    output: str
    attempts: int

    @property
    def message(self) -> str:
        about = f" for {quoted(self.subject)}" if self.subject else ""
        tries = f" after {self.attempts} tries" if self.attempts > 1 else ""
        last_line = "" if self.ok else self.output.rpartition("\n")[2][:200]
        ending = f": {last_line}" if last_line else "."
        return f"The hook {quoted(self.hook)} on {self.event}{about} {self.outcome}{tries}{ending}"


_LARGEST_LOG = 1 << 20


def log_path(root: Path) -> Path:
    return global_folder() / "hooks" / f"{project_key(root)}.jsonl"


def append_result(root: Path, result: HookResult) -> None:
    """Logs a result by one write in append mode, so that several processes need no lock."""
    path = log_path(root)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileNotFoundError, SteroidsError):
        _rotate_if_full(path)
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
    try:
        size = os.fstat(descriptor).st_size
        # A line that was cut short must not swallow this one.
        is_cut = size and os.pread(descriptor, 1, size - 1) != b"\n"
        data = (b"\n" if is_cut else b"") + f"{json.dumps(result._asdict())}\n".encode()
        if os.write(descriptor, data) < len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    finally:
        os.close(descriptor)


def read_log(root: Path, warn: Callable[[str], object] = str) -> list[HookResult]:
    """The results, newest first. A line that is damaged, as by a crash, is passed over with a warning."""
    results = []
    for path in (_older(log_path(root)), log_path(root)):
        file, damaged = read_text(path, limit=LARGEST_RECORD, lossy=True), 0
        for line in filter(str.strip, file.text.splitlines()) if file else ():
            try:
                results.append(_result_of(json.loads(line)))
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
                damaged += 1
        if damaged:
            warn(f"{path} has {counted(damaged, 'damaged line')}, left out here.")
    return results[::-1]


def _result_of(record: Mapping[str, object]) -> HookResult:
    """Reads a logged result. Fields that a later version adds are passed over."""
    return HookResult(*(kind(record[name]) for name, kind in HookResult.__annotations__.items()))


def _rotate_if_full(path: Path) -> None:
    if path.stat().st_size > _LARGEST_LOG:
        with folder_lock(path.parent):
            # If another process was first, a second rotation would replace the full log with a new one.
            if path.stat().st_size > _LARGEST_LOG:
                path.replace(_older(path))


def _older(path: Path) -> Path:
    return path.with_suffix(".old.jsonl")
