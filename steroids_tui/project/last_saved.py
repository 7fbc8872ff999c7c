"""A copy of the state as it was last saved, kept in the person's home where no git command reaches.

Every writer looks here first. If the files have gone back behind the copy, it becomes a backup before
anything is built on the loss.
"""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from steroids_tui.model.errors import BrokenFile, SteroidsError
from steroids_tui.model.progress import no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project.backups import MANIFEST, Backups, read_bytes
from steroids_tui.system import reading
from steroids_tui.system.git import GitError, is_committed, is_staged
from steroids_tui.system.home import saved_folder
from steroids_tui.system.locking import waited_lock
from steroids_tui.system.reading import LARGEST_RECORD, Stamp, read_error, read_text, stamp_of
from steroids_tui.system.writing import Written, recorded_writes

_REASON = "rescued after a reset"
_RECORD = "record.json"
_KEPT_VERSIONS = 1000
_KEPT_RESCUES = 10


class Rescue(NamedTuple):
    # The backup's name.
    name: str
    # The files that had gone back.
    lost: list[str]

    @property
    def advice(self) -> str:
        return f"`steroids-tui backup restore {self.name}` brings back the state from just before."

    @property
    def warning(self) -> str:
        return f"{' and '.join(self.lost)} had gone back, as after `git reset`. {self.advice}"


@dataclass
class _Versions:
    """What is known of one file. Each version is a checksum."""

    stamp: list[int] = field(default_factory=list)
    # The one that is copied comes last. The others differ from it in nothing but locks.
    present: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)


class LastSaved:
    """One project's copy, for one operation. Whoever changes it holds the project's lock.

    Git takes no lock, so the copy of a state file is replaced only by bytes that this operation has written,
    or by a version that `lost_files` has judged.
    """

    def __init__(self, root: Path, backups: Backups, has_runner: Callable[[], bool]) -> None:
        self._root, self._backups, self._has_runner = root, backups, has_runner
        self._folder = saved_folder(root)
        self._copy = self._folder / "copy"
        self._files: dict[str, _Versions] = {}
        # What a backup's manifest says of the copy.
        self._manifest: dict[str, Any] = {}
        self.rescues: list[Rescue] = []
        # The state files as `lost_files` has last seen them.
        self._judged: dict[str, Stamp] = {}
        self._record_stamp: Stamp = None
        self._read_record()

    def update(
        self, written: Written | None = None, *, only_locks: bool = False, for_runner: bool = False
    ) -> None:
        """Copies what was written or judged. Outside git that is needed only once a runner has worked."""
        if not (for_runner or self._files or self._is_in_git):
            return
        known = self.rescues
        # The change itself is saved, and a home that cannot be written must not make it look failed.
        with suppress(OSError, SteroidsError), self._locked():
            self._copy.mkdir(exist_ok=True)
            if written and self.rescues != known:
                self._take_back(self.rescues[-1])
            self._update(written or {}, only_locks=only_locks)

    @contextmanager
    def following_writes(self, warnings: list[str]) -> Iterator[None]:
        """Catches up, and then copies what is written. Raises ChangedMeanwhile if git comes in between."""
        if rescue := self.catch_up():
            warnings.append(rescue.warning)
        places = self._places()
        judged = {places[name]: stamp for name, stamp in self._judged.items() if stamp}
        with recorded_writes(judged) as written:
            yield
        self.update(written)

    def lost_files(self) -> list[str]:
        """The state files that have gone, or have been put back to an older version. Writes nothing."""
        sources = self._backups.sources()
        names = [Path(name).name for name in self._backups.support.files]
        self._judged = {name: stamp_of(sources[name]) if name in sources else None for name in names}
        changed = {
            name: sources[name] if self._judged[name] else None
            for name in names
            if name in self._files and not (self._judged[name] and self._is_as_copied(name, sources[name]))
        }
        if not changed:
            return []
        has_runner = self._has_runner()
        if not (has_runner or self._is_in_git):
            return []
        lost = [name for name, path in changed.items() if self._went_back(name, path, has_runner)]
        # A person who switches branches loses nothing that is committed. A runner's work would be undone.
        return lost if has_runner else [name for name in lost if not self._is_committed(name)]

    def rescue(self, *, whatever_changed: bool = False) -> Rescue | None:
        """Makes a backup of the copy if something was lost, and starts again from the files as they are."""
        if not self._files:
            return None
        with self._locked():
            sources = self._backups.sources() if whatever_changed else {}
            lost = self.lost_files() or [
                name
                for name, path in sources.items()
                if name in self._files and not self._is_as_copied(name, path)
            ]
            if not lost:
                return None
            manifest = {**self._manifest, "reason": _REASON}
            rescue = Rescue(self._back_up(self._copy, manifest), lost)
            self.rescues = [*self.rescues, rescue][-_KEPT_RESCUES:]
            self._files = {}
            with suppress(OSError):
                self._keep_rescued(rescue.name, manifest)
        self.update(for_runner=True)
        return rescue

    def catch_up(self) -> Rescue | None:
        """What a writer does first: rescues the copy if need be, then takes in what others have written."""
        rescue = self.rescue()
        self.update()
        return rescue

    def still_there(self, rescue: Rescue) -> Rescue:
        """The rescue, with its backup made again if `git clean -x` has taken that too."""
        if os.path.isdir(self._backups.folder / rescue.name):
            return rescue
        folder = self._backups.rescued_folder / rescue.name
        try:
            manifest = json.loads(read_bytes(folder / MANIFEST))
        except ValueError as error:
            raise BrokenFile(folder / MANIFEST, "it is not JSON") from error
        return rescue._replace(name=self._back_up(folder, manifest))

    @property
    def _is_in_git(self) -> bool:
        return any(os.path.lexists(folder / ".git") for folder in (self._root, *self._root.parents))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """`git clean` can remove the folder that the project's lock is on, and so let a second writer in."""
        with ExitStack() as stack:
            # In a home that cannot be written there is nothing to guard.
            with suppress(SteroidsError):
                stack.enter_context(waited_lock(self._folder / "lock"))
            if stamp_of(self._folder / _RECORD) != self._record_stamp:
                self._read_record()
            yield

    def _places(self) -> dict[str, Path]:
        """The real path of each state file, there or not, by its name."""
        paths = (self._root / one for one in self._backups.support.files)
        return {path.name: Path(os.path.realpath(path)) for path in paths}

    def _take_back(self, rescue: Rescue) -> None:
        """A second writer has rescued the files that this write builds on. It is no state without them."""
        folder = self._backups.rescued_folder / rescue.name
        for name in self._places().keys() - self._files.keys():
            if found := reading.read_bytes(folder / name):
                self._copy_file(name, folder / name, found[0], None, only_locks=False)

    def _update(self, written: Written, *, only_locks: bool) -> None:
        (sources, manifest), places = self._backups.contents(), self._places()
        news = {name: written[place] for name, place in places.items() if place in written}
        for name in {*sources, *self._files} - news.keys():
            path, known = sources.get(name), self._files.get(name)
            if known and path and list(stamp_of(path) or ()) == known.stamp:
                continue
            found = reading.read_bytes(path) if path else None
            if not (known and name in places) or self._was_judged(name, found[1] if found else None):
                news[name] = found
        for name, found in news.items():
            if found:
                self._copy_file(name, (places | sources)[name], *found, only_locks=only_locks)
            elif self._files.pop(name, None):
                (self._copy / name).unlink(missing_ok=True)
        if news or manifest != self._manifest:
            self._manifest = manifest
            self._write_record()

    def _was_judged(self, name: str, stamp: Stamp) -> bool:
        return name in self._judged and self._judged[name] == stamp

    def _copy_file(self, name: str, path: Path, data: bytes, stamp: Stamp, *, only_locks: bool) -> None:
        versions, version = self._files.setdefault(name, _Versions()), _checksum(data)
        if version not in versions.present[-1:]:
            _replace(self._copy / name, data)
            with suppress(FileNotFoundError):
                shutil.copymode(path, self._copy / name)
            if not only_locks and version not in versions.present:
                versions.earlier, versions.present = (
                    [*versions.earlier, *versions.present][-_KEPT_VERSIONS:],
                    [],
                )
            versions.present = [*versions.present, version][-_KEPT_VERSIONS:]
        versions.stamp = list(stamp or ())

    def _is_as_copied(self, name: str, path: Path) -> bool:
        versions = self._files[name]
        with suppress(BrokenFile):
            return (
                list(stamp_of(path) or ()) == versions.stamp
                or _checksum(read_bytes(path)) in versions.present
            )
        return False

    def _went_back(self, name: str, path: Path | None, has_runner: bool) -> bool:
        if path is None:
            return True
        with suppress(BrokenFile, GitError):
            if _checksum(read_bytes(path)) in self._files[name].earlier:
                return True
            # A version that was never seen here. Other programs may delete, but none shortens a history.
            is_from_git = is_staged(path)
            support = self._backups.support
            if (is_from_git or has_runner) and name in {
                Path(one).name for one in (support.main_file, *support.absent_means_empty)
            }:
                saved, now = support.read_copy(self._copy), support.read_copy(path.parent)
                return _has_shorter_history(saved, now) or (is_from_git and any(_missing(saved, now)))
        return False

    def _is_committed(self, name: str) -> bool:
        place = next(one for one in self._backups.support.files if Path(one).name == name)
        with suppress(GitError):
            return is_committed(self._root, place, self._copy / name)
        return False

    def _back_up(self, folder: Path, manifest: dict[str, Any]) -> str:
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            raise read_error(folder, error) from error
        sources = {path.name: path for path in paths if path.name != MANIFEST and path.name[0] != "."}
        return self._backups.write(sources, manifest, no_progress).name

    def _keep_rescued(self, name: str, manifest: dict[str, Any]) -> None:
        """Keeps the copy beside those of earlier rescues: one slow `git clean` can cause several."""
        folder = self._backups.rescued_folder
        folder.mkdir(exist_ok=True)
        _replace(self._copy / MANIFEST, json.dumps(manifest).encode())
        self._copy.rename(folder / name)
        self._write_record()
        for old in set(folder.iterdir()) - {folder / one.name for one in self.rescues}:
            shutil.rmtree(old, ignore_errors=True)

    def _read_record(self) -> None:
        # A record that cannot be used is begun again: the project's own files are the truth.
        with suppress(BrokenFile, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            if file := read_text(self._folder / _RECORD, limit=LARGEST_RECORD):
                self._record_stamp, record = file.stamp, json.loads(file.text)
                self._files = {name: _Versions(**one) for name, one in record["files"].items()}
                self._manifest = dict(record["manifest"])
                self.rescues = [Rescue(*one) for one in record["rescues"]]

    def _write_record(self) -> None:
        files = {name: vars(versions) for name, versions in self._files.items()}
        record = {"version": 1, "files": files, "manifest": self._manifest, "rescues": self.rescues}
        _replace(self._folder / _RECORD, json.dumps(record).encode())
        self._record_stamp = stamp_of(self._folder / _RECORD)


def _replace(path: Path, data: bytes) -> None:
    """Replaces a file without syncing it: the copy guards against git, and the original against a crash."""
    temporary = path.with_name(f".{path.name}")
    temporary.write_bytes(data)
    temporary.replace(path)


def _checksum(data: bytes) -> str:
    return f"{len(data):x}-{zlib.crc32(data):x}"


def _has_shorter_history(saved: Snapshot, now: Snapshot) -> bool:
    return any(
        key in now.tasks and now.tasks[key].version < task.version for key, task in saved.tasks.items()
    )


def _missing(saved: Snapshot, now: Snapshot) -> Iterator[str]:
    """The ids of what was saved and is there no longer, a dispute's resolution included."""
    yield from saved.tasks.keys() - now.tasks.keys()
    yield from saved.sections.keys() - now.sections.keys()
    for key, dispute in saved.disputes.items():
        if key not in now.disputes or now.disputes[key].is_open > dispute.is_open:
            yield key
