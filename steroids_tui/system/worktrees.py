"""Linked git worktrees, told from git's files. Every start imports this, so it runs no git."""

import os
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.reading import read_text

_LARGEST_LINK = 1 << 16


def main_checkout(root: Path) -> Path:
    """The checkout that a linked worktree was made from. For any other folder, the folder itself."""
    with suppress(BrokenFile, ValueError):
        if file := read_text(root / ".git", limit=_LARGEST_LINK):
            folder = Path(os.path.realpath(root / file.text.removeprefix("gitdir:").strip()))
            # Git records the link at both ends, and only this end is the folder's own word.
            back = read_text(folder / "gitdir", limit=_LARGEST_LINK)
            is_linked = back and os.path.realpath(folder / back.text.strip()) == str(file.path)
            if is_linked and folder.parts[-3:-1] == (".git", "worktrees"):
                return folder.parents[2]
    return root


def folders_up_to_top(folder: Path) -> list[Path]:
    """The folder and those above it, as far as its checkout's top. Outside git, just the folder."""
    folders = [folder, *folder.parents]
    top = next((index for index, one in enumerate(folders) if os.path.lexists(one / ".git")), 0)
    return folders[: top + 1]


def in_main_checkout(path: Path) -> Path | None:
    """The same place in the main checkout, for a real path in a linked worktree. It need not exist."""
    for top in (path, *path.parents):
        if os.path.isdir(top / ".git"):
            break
        # A submodule has such a file too, and may itself be in a worktree.
        if os.path.isfile(top / ".git") and (main := main_checkout(top)) != top:
            return main / path.relative_to(top)
    return None
