"""Keeping the paths that a repository names inside that repository."""

import os
from pathlib import Path

from steroids_tui.model.errors import OutsideProject


class Boundary:
    """The edge of a project. Every path that its files name, or could redirect, passes through here."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))

    def resolve(self, path: str | Path) -> Path:
        """The real place of a path given from the root, unless it is outside the project or in `.git`."""
        try:
            real = Path(os.path.realpath(self.root / os.path.expanduser(path)))
        except ValueError as error:
            raise OutsideProject(f"{str(path)!r} is not a possible file name.") from error
        if not real.is_relative_to(self.root):
            raise OutsideProject(f"{path} leads outside the project, to {real}, so it is not opened.")
        # Folded, because macOS opens .GIT as .git.
        if any(part.lower() == ".git" for part in real.relative_to(self.root).parts):
            raise OutsideProject(f"{path} leads into .git, so it is not opened.")
        return real
