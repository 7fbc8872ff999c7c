"""The log of a project's hooks: one JSON object to a line, in the person's home."""

import errno
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from steroids_tui.files.home import global_folder, project_key
from steroids_tui.files.limits import LARGEST_RECORD
from steroids_tui.files.locking import folder_lock
from steroids_tui.files.reading import read_text
from steroids_tui.hooks.jobs import HookResult
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted

_LARGEST_LOG = 1 << 20


def log_path(root: Path) -> Path:
    return global_folder() / "hooks" / f"{project_key(root)}.jsonl"


def append_result(root: Path, result: HookResult) -> None:
    """One write in append mode, so that several processes need no lock."""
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
    """Newest first. Lines that are damaged, as by a crash, are passed over with a warning."""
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
    """Fields that a later version adds are passed over."""
    return HookResult(*(kind(record[name]) for name, kind in HookResult.__annotations__.items()))


def _rotate_if_full(path: Path) -> None:
    if path.stat().st_size > _LARGEST_LOG:
        with folder_lock(path.parent):
            # If another process was first, a second rotation would replace the full log with a new one.
            if path.stat().st_size > _LARGEST_LOG:
                path.replace(_older(path))


def _older(path: Path) -> Path:
    return path.with_suffix(".old.jsonl")
