"""Turning a spec's path, as it is typed in a shell, into the link that a task stores."""

import os
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import NotFound, OutsideProject
from steroids_tui.project import Project
from steroids_tui.project.documents import is_web_address, readings_of
from steroids_tui.system.worktrees import in_main_checkout


class SpecLink(NamedTuple):
    # From the project's root.
    link: str
    warnings: list[str]


def typed_link(project: Project, text: str) -> SpecLink:
    """The link for a path from the project's root, or else from the current folder.

    One that starts with `./` or `../` is tried from the current folder first.
    """
    if not text.strip() or is_web_address(text):
        return SpecLink(text, [])
    link, warnings = text, []
    if nearby := _from_current_folder(project.root, text):
        is_at_root = any(os.path.isfile(project.root / name) for name, _ in readings_of(text))
        if not is_at_root or text.strip().startswith(("./", "../")):
            link = nearby
        else:
            warnings.append(f"{text} is taken from the project's root. For the one here, give ./{text}")
    return SpecLink(link, [*warnings, *_problems(project, link)])


def _from_current_folder(root: Path, text: str) -> str | None:
    """The link to the file that the shell would open, if there is one and its link is spelled otherwise."""
    for name, anchor in readings_of(text):
        if Path(name).is_absolute() or not os.path.isfile(name):
            continue
        # Symbolic links stay as they are: following one would pass off its target as typed, and so trusted.
        path = Path(os.path.normpath(Path.cwd() / name))
        if (main := in_main_checkout(path)) and main.is_relative_to(root):
            path = main
        relative = os.path.relpath(path, root)
        if relative == os.path.normpath(name):
            return None
        return f"{relative}#{text.strip().rpartition('#')[2]}" if anchor else relative
    return None


def _problems(project: Project, link: str) -> list[str]:
    try:
        project.document_path(link)
    except NotFound as error:
        return [f"The spec cannot be shown: {error.message}"]
    except OutsideProject:  # Saving the link is what trusts it.
        return []
    problem = project.document(link).problem
    return [f"{link}: {problem}"] if problem else []
