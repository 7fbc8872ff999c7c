"""What a worktree has besides its commits: the files that were copied into it, and those that set-up made."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.text import file_list
from steroids_tui.system.git import git_names
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.reading import read_bytes, stamp_of
from steroids_tui.system.repository import Repository
from steroids_tui.system.writing import replace_file, write_error

INCLUDE_FILE = ".worktreeinclude"


class Extras:
    """None is ever committed, even where git does not ignore it. Names are from the worktree's top."""

    def __init__(self, repository: Repository, worktree: Path) -> None:
        self._repository, self._worktree = repository, worktree
        # It exists once the worktree is set up.
        self.record = worktree.with_name(f".{worktree.name}.set-up")

    def copy_included(self) -> list[str]:
        """Copies the main checkout's ignored files that `.worktreeinclude` names, and returns their names."""
        names, inside = self._included(), os.path.realpath(self._worktree)
        for name in names:
            copy = self._worktree / name
            if os.path.lexists(copy) or not Path(os.path.realpath(copy)).is_relative_to(inside):
                continue
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._repository.top / name, copy, follow_symlinks=False)
            except OSError as error:
                cause = error.strerror or error
                raise SteroidsError(f"Cannot copy {name} into the worktree: {cause}.") from error
        return names

    def untracked(self) -> list[str]:
        """The new files that git does not ignore. A folder that is all new stands for all that it may get."""
        listing = ("ls-files", "-z", "--others", "--exclude-standard")
        names = git_names(self._worktree, *listing, "--directory", "--no-empty-directory")
        # The project's own folder is new too, if nothing in it is committed yet.
        has_project = any(map(self._repository.prefix.is_relative_to, names))
        return git_names(self._worktree, *listing) if has_project else names

    def note(self, copied: Iterable[str], made: list[str]) -> None:
        stamps = {name: self._stamp(name) for name in (*copied, *made)}
        text = json.dumps({"stamps": stamps, "made": made})
        replace_file(self.record, text.encode(), expected=stamp_of(self.record))

    @property
    def made(self) -> list[str]:
        return self._read()[1]

    def among(self, names: Iterable[str]) -> list[str]:
        stamps, made = self._read()
        folders = tuple(name for name in made if name.endswith("/"))
        return [name for name in names if name in stamps or f"{name}/".startswith(folders)]

    def keep_edited(self) -> list[str]:
        """Moves out the files that have been edited since, of which git has no copy. Returns warnings."""
        stamps, kept = self._read()[0], self._worktree.with_name(f".{self._worktree.name}.kept")
        edited = [name for name, stamp in stamps.items() if stamp and self._stamp(name) not in (None, stamp)]
        try:
            for name in edited:
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                (self._worktree / name).rename(kept / name)
        except OSError as error:
            raise write_error(kept, error) from error
        return [f"Edited, but never committed, and so kept in {kept}: {file_list(edited)}."] if edited else []

    def _read(self) -> tuple[dict[str, list[int] | None], list[str]]:
        found = read_bytes(self.record)
        try:
            record = json.loads(found[0]) if found else {}
        except ValueError as error:
            advice = "Remove it, and the worktree is set up again."
            raise BrokenFile(self.record, "it is not JSON", suggestion=advice) from error
        return record.get("stamps", {}), record.get("made", [])

    def _stamp(self, name: str) -> list[int] | None:
        if not name.endswith("/"):
            with suppress(OSError):
                status = (self._worktree / name).lstat()
                return [status.st_mtime_ns, status.st_size]
        return None

    def _included(self) -> list[str]:
        top, found = self._repository.top, set[str]()
        for folder in {top, top / self._repository.prefix}:
            if not (file := read_bytes(folder / INCLUDE_FILE)):
                continue
            if re.search(rb"\0|\r[^\n]", file[0]):
                raise SteroidsError(
                    f"git cannot read {folder / INCLUDE_FILE}.", "Save it as UTF-8, with LF or CRLF."
                )
            ignored = ("ls-files", "-z", "--full-name", "--others", "--ignored")
            named = git_names(folder, *ignored, f"--exclude-per-directory={INCLUDE_FILE}")
            found |= set(named) & set(git_names(folder, *ignored, "--exclude-standard"))
        return sorted(one for one in found if STATE_FOLDER not in Path(one).parts and not one.endswith("/"))
