"""What the person has allowed a project to run or reach. It is kept in their home, out of a pull's way."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.system.home import global_folder, project_key
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import LARGEST_RECORD, Stamp, TextFile, read_text, stamp_of
from steroids_tui.system.repeated_keys import refuse_repeats
from steroids_tui.system.writing import make_folder_for, replace_file, write_error

HOW_TO_TRUST = "Run `steroids-tui trust` to see it and allow it."
_FOLDER = "trust"


class Claim(NamedTuple):
    """One thing that needs trust. A grant holds for as long as the digest stays the same."""

    key: str
    digest: str
    # What would run or be reached, safe to show.
    lines: tuple[str, ...] = ()

    @classmethod
    def of(cls, key: str, value: object, lines: Iterable[str] = ()) -> "Claim":
        import hashlib  # Slow to import, and most projects claim nothing.

        text = json.dumps(value, sort_keys=True, default=str)
        return cls(key, hashlib.sha256(text.encode()).hexdigest(), tuple(lines))

    def is_among(self, grants: Mapping[str, object]) -> bool:
        return grants.get(self.key) == self.digest


def grants_path(root: Path) -> Path:
    return global_folder() / _FOLDER / f"{project_key(root)}.json"


def grants_stamp(root: Path) -> Stamp:
    return stamp_of(grants_path(root)) if os.path.isdir(global_folder() / _FOLDER) else None


def add_grants_or_warn(root: Path, claims: Iterable[Claim]) -> list[str]:
    """Adds grants, and returns a warning if it cannot.

    It is for what has been saved already, and must not be made to look failed.
    """
    try:
        add_grants(root, claims)
    except SteroidsError as error:
        return [f"It is saved, but not trusted yet. {error.explanation}"]
    return []


def read_grants(root: Path) -> dict[str, object]:
    """The digest of each claim that is trusted. A record that cannot be read allows nothing."""
    try:
        return _parse(read_text(grants_path(root), limit=LARGEST_RECORD))
    except BrokenFile:
        return {}


def trusted_folders() -> list[Path]:
    """Every project with a record of trust that can be read."""
    folders = []
    for path in (global_folder() / _FOLDER).glob("*.json"):
        with suppress(BrokenFile, ValueError, TypeError, KeyError, RecursionError):
            if file := read_text(path, limit=LARGEST_RECORD):
                folders.append(Path(json.loads(file.text)["project"]))
    return sorted(folders)


def add_grants(root: Path, claims: Iterable[Claim], *, even_if_none: bool = False) -> None:
    """Trusts the claims. A record with no grants still puts the project among the trusted folders."""
    path, added = grants_path(root), {claim.key: claim.digest for claim in claims}
    if not (added or even_if_none):
        return

    def write() -> None:
        file = read_text(path, limit=LARGEST_RECORD)
        record = {"version": 1, "project": str(root), "granted": _parse(file) | added}
        if file:
            refuse_repeats(file)
        replace_file(
            path, f"{json.dumps(record, indent=2)}\n".encode(), expected=file.stamp if file else None
        )

    make_folder_for(path, 0o700)
    write_under_lock(path.parent, write)


def remove_grants(root: Path) -> None:
    path = grants_path(root)
    try:
        if path.parent.is_dir():
            write_under_lock(path.parent, lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise write_error(path, error) from error


def _parse(file: TextFile | None) -> dict[str, object]:
    if file is None:
        return {}
    try:
        return {
            key: digest
            for key, digest in dict(json.loads(file.text)["granted"]).items()
            if isinstance(digest, str)
        }
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        advice = "Remove it with `steroids-tui trust --revoke`, then trust the project again."
        raise BrokenFile(file.path, "it is not a record of trust", None, advice) from error
