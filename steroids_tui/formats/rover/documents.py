"""The texts in a task's folder: what each iteration wrote, its event log, and the workflow."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from steroids_tui.formats.rover.event_log import log_path, log_text
from steroids_tui.formats.rover.folders import refuse_link_out
from steroids_tui.formats.rover.locations import LARGEST_FILE
from steroids_tui.formats.rover.records import Record
from steroids_tui.model.details import Document
from steroids_tui.model.errors import NotFound
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import read_text

_INLINE = ("summary.md", "plan.md")
_ORDER = (*_INLINE, "changes.md", "review.md", "review_fixes.md", "context.md")


def documents_of(boundary: Boundary, record: Record) -> Iterator[Document]:
    """A task's documents, the latest iteration's first."""

    def reader(path: Path) -> partial[str]:
        return partial(_read, boundary, Path(record.folder), path)

    for iteration in reversed(record.iterations):
        folder, name = Path(iteration.folder), f"Iteration {iteration.number}"
        is_latest = iteration is record.iterations[-1]
        for path in sorted(_files(folder, ".md"), key=_rank):
            yield Document(
                f"{name} · {path.name}", reader(path), is_inline=is_latest and path.name in _INLINE
            )
        for path in _files(folder / "context", ".md"):
            yield Document(f"{name} · context/{path.name}", reader(path))
        if log := log_path(boundary, record, iteration):
            yield Document(f"{name} · event log", partial(log_text, log), "text")
    for folder in (Path(record.folder), Path(record.folder, "workflows")):
        for path in _files(folder, ".yml", ".yaml"):
            yield Document(f"Workflow · {path.name}", reader(path), "yaml")


def _files(folder: Path, *endings: str) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        return []
    return [path for path in paths if path.suffix.lower() in endings and not os.path.isdir(path)]


def _rank(path: Path) -> int:
    return _ORDER.index(path.name) if path.name in _ORDER else len(_ORDER)


def _read(boundary: Boundary, task_folder: Path, path: Path) -> str:
    for part in (path, *path.parents):
        if part.is_relative_to(task_folder):
            refuse_link_out(boundary, part)
    file = read_text(path, limit=LARGEST_FILE, lossy=True)
    if file is None:
        raise NotFound(f"{path.name} is no longer there.")
    return file.text
