"""Keeping the paths that a repository names inside that repository."""

import os
from pathlib import Path

from steroids_tui.model.errors import OutsideProject
from steroids_tui.model.text import clean_line
from steroids_tui.system.grants import HOW_TO_TRUST, Claim, read_grants


class Boundary:
    """The edge of a project. Every path that its files name, or could redirect, passes through here.

    Trust is given for one `use` of a path, so that leave to read a spec is no leave to write over it.
    """

    def __init__(self, root: Path, use: str = "state file") -> None:
        self.root = Path(os.path.realpath(root))
        self._use = use

    def resolve(self, path: str | Path) -> Path:
        """The real place of a path given from the root. One outside the project or in `.git` needs trust."""
        real = self._real(path)
        if self._holds(real) or self._claim(path, real).is_among(read_grants(self.root)):
            return real
        way = "into .git" if real.is_relative_to(self.root) else f"outside the project, to {real}"
        raise OutsideProject(f"{path} leads {way}, so it is not opened without trust. {HOW_TO_TRUST}")

    def claim(self, path: str | Path) -> Claim | None:
        """What must be trusted for the path to be opened, if anything."""
        try:
            real = self._real(path)
        except OutsideProject:
            return None
        return None if self._holds(real) else self._claim(path, real)

    def leaves_as_written(self, path: str | Path) -> bool:
        """Whether its very spelling leads out. If not, only a link of the repository's can make it."""
        spelled = Path(os.path.normpath(self.root / os.path.expanduser(path)))
        return not self._holds(spelled)

    def _real(self, path: str | Path) -> Path:
        try:
            return Path(os.path.realpath(self.root / os.path.expanduser(path)))
        except ValueError as error:
            raise OutsideProject(f"{str(path)!r} is not a possible file name.") from error

    def _holds(self, path: Path) -> bool:
        # Folded, because macOS opens .GIT as .git.
        return path.is_relative_to(self.root) and not any(
            part.lower() == ".git" for part in path.relative_to(self.root).parts
        )

    def _claim(self, path: str | Path, real: Path) -> Claim:
        key = f"{self._use} {path}"
        return Claim.of(key, str(real), [clean_line(f"The {key} leads to {real}")])
