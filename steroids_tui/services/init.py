"""Starting a project."""

from pathlib import Path

from steroids_tui.formats.detection import (
    NATIVE_FORMAT,
    create_project,
    hidden_by_new_project,
    project_hidden_from,
)
from steroids_tui.model.errors import BadArguments, NotPermitted


def preview_init(folder: Path, *, format_name: str | None = None, read_only: bool = False) -> list[str]:
    """Checks that a project may be started here. Returns what a person should agree to first."""
    if format_name not in (None, NATIVE_FORMAT.name):
        raise BadArguments(f"Only a {NATIVE_FORMAT.name} project can be created.", "Leave out --format.")
    if read_only:
        raise NotPermitted("A project cannot be created with --read-only.")
    return [
        f"This folder is a {other.title} project, which needs no init. "
        f"A tasks.json beside it is opened in its place, unless you give --format {other.name}."
        for other in hidden_by_new_project(folder)
    ]


def hiding_warning(folder: Path) -> str:
    """What to say before a project is started in a folder that belongs to another. Empty for any other."""
    hidden = project_hidden_from(folder)
    if hidden is None:
        return ""
    return (
        f"This folder belongs to the project in {hidden}. A new one here hides it, unless you give --project."
    )


def init_project(folder: Path, *, read_only: bool = False, dry_run: bool = False) -> bool:
    """Starts a project in this very folder. False if it is one already."""
    preview_init(folder, read_only=read_only)
    return create_project(folder, dry_run=dry_run)
