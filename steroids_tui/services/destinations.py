"""Checking a file that the person names for Markdown to be written to."""

import os
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.errors import BadArguments, OutsideProject
from steroids_tui.project import Project
from steroids_tui.system.confinement import Boundary


def require_own_file(project: Project, path: Path, *, may_be_checklist: bool) -> Path:
    """Checks the file, and returns its real place. It may be anywhere, but no link may carry it out."""
    path = Path(os.path.abspath(project.root / os.path.expanduser(path)))  # noqa: PTH100
    real, boundary = Path(os.path.realpath(path)), Boundary(project.root)
    if not boundary.leaves_as_written(path) and boundary.claim(path):
        raise OutsideProject(f"{path} is a link to {real}.", "Name that file itself if you mean it.")
    taken = [Path(os.path.realpath(project.root / name)) for name in project.state_files]
    with suppress(OutsideProject):
        if not may_be_checklist and (checklist := project.trust.setting_path("tasks.file")):
            taken.append(checklist)
    if real in taken or os.path.isdir(real):
        what = "a folder" if os.path.isdir(real) else "one of the project's own files"
        raise BadArguments(f"{path} is {what}.", "Name another file.")
    return real
