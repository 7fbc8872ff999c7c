"""Asking git for diffs. Nothing that the repository's configuration names is run, and nothing changes."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.diffs import GENERATED, Commit, DiffLine, FileDiff, Patch, parse_diff, short_commit
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.git import SUBMODULE_MODE, GitError, filters_off, find_commit, git_names, git_output
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.reading import read_text, stamp_of

_MIXED = "with other commits' edits"

_MOST_NEW_FILES = 500
_LARGEST_NEW_FILE = 4 << 20
_SETTINGS = {
    "core.quotePath": "false",
    # A larger file is called binary, which bounds what one file can put on the screen.
    "core.bigFileThreshold": "16m",
    # Otherwise `git diff` rewrites the index, and looking must change nothing.
    "diff.autoRefreshIndex": "false",
    "core.splitIndex": "false",
    "diff.orderFile": os.devnull,
    "log.showRoot": "true",
    "i18n.logOutputEncoding": "UTF-8",
}
_DIFF_OPTIONS = (
    "--patch",
    "--full-index",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
    "--find-renames",
    "--submodule=short",
    # Looking into a submodule's working tree would run git there, under that repository's configuration.
    "--ignore-submodules=dirty",
)
# A tool's own state is no part of the work, and the Ralph team's may hold secrets.
_STATE_FOLDERS = (STATE_FOLDER, ".ralph-team")
_COMMIT_FORMAT = "--format=%H%x00%P%x00%an%x00%at%x00%ct%x00%B"
_RAW = ("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--root", "--stdin")


class Version(NamedTuple):
    """A file at one moment. One that does not exist has a mode of zeros."""

    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Edit(NamedTuple):
    old: Version
    new: Version
    # Other commits' edits could not be kept out of it.
    is_mixed: bool = False


class Diffs:
    """The diffs of the checkout around a project. Every method raises GitError."""

    def __init__(self, root: Path, context: int = 3, own_files: Sequence[str] = ()) -> None:
        """`own_files` are the project's, from its root. Uncommitted edits to them are nobody's work."""
        facts = ("--is-shallow-repository", "--show-toplevel", "--show-prefix")
        shallow, top, prefix = git_output(root, "rev-parse", *facts, names=True).split("\n")[:3]
        self.top, self.is_shallow = Path(top), shallow == "true"
        self._context = context
        self._left_out = [f"{prefix}{name}" for name in _STATE_FOLDERS]
        self._never_work = [f"{prefix}{name}" for name in own_files]
        # Where this checkout is in the outermost one, if it is a submodule.
        self._inside = ""

    def of_worktree(self, top: Path, never_work: Sequence[str] = ()) -> "Diffs":
        other = copy(self)
        other.top, other._never_work = top, [*self._never_work, *never_work]
        return other

    def ask(self, *arguments: str) -> str:
        return git_output(self.top, *arguments, settings=_SETTINGS)

    def log(self, *arguments: str) -> list[Commit]:
        """The commits that `git log` finds, the oldest first."""
        fields = self.ask("log", "-z", _COMMIT_FORMAT, *arguments, "--").split("\0")
        return [
            Commit(commit, tuple(parents.split()), author, _time(authored), _time(committed), message)
            for commit, parents, author, authored, committed, message in zip(
                *[iter(fields)] * 6, strict=False
            )
        ][::-1]

    def is_cut_off(self, commit: Commit) -> bool:
        """Whether a shallow clone lacks the commit's parent, so that git would call every file new."""
        if commit.parents or not self.is_shallow:
            return False
        return "\nparent " in self.ask("cat-file", "commit", commit.id).partition("\n\n")[0]

    def between(self, start: str, end: str) -> list[FileDiff]:
        return self._diff("diff", "--end-of-options", start, end, *self._paths())

    def of_commit(self, commit: Commit) -> Patch:
        # Not -m, which the configuration can turn into merging again, with its own merge drivers.
        files = self._diff("show", "--format=", "--diff-merges=first-parent", commit.id, *self._paths())
        name = short_commit(commit.id)
        return Patch(name, files, commit.subject, commit.author, commit.authored, commit.id, commit.remark)

    def of_commits(self, commits: Sequence[Commit]) -> list[FileDiff]:
        """What the commits change together, without what other commits changed between them."""
        with self._scratch() as scratch:
            return scratch.diff(scratch.combined(self._edits(steps_of(commits))))

    def between_rounds(
        self, earlier: Sequence[tuple[str, str]], later: Sequence[tuple[str, str]]
    ) -> list[FileDiff]:
        """How one version of some work differs from another, though each builds on different commits.

        Each is a list of steps, from a commit to a commit.
        """
        with self._scratch() as scratch:
            then, now = (scratch.combined(self._edits(steps)) for steps in (earlier, later))
            edits = {path: Edit(edit.new, edit.old) for path, edit in then.items()} | now
            for path in then.keys() & now.keys():
                moved = scratch.carried(then[path].new, then[path].old, now[path].old)
                edits[path] = Edit(moved or then[path].new, now[path].new, is_mixed=moved is None)
            return scratch.diff(edits)

    def uncommitted(self, start: str = "") -> list[FileDiff]:
        """The working tree against a commit, or else HEAD, with new files and the edits in submodules."""
        # Before the first commit, everything is compared with the empty tree.
        start = (
            start
            or find_commit(self.top, "HEAD")
            or self.ask("hash-object", "-t", "tree", os.devnull).strip()
        )
        paths = self._paths(self._never_work)
        files = self._diff("diff", "--end-of-options", start, *paths, settings=filters_off(self.top))
        untracked = git_names(self.top, "ls-files", "-z", "--others", "--exclude-standard", *paths)
        files += (self._new_file(path, read=index < _MOST_NEW_FILES) for index, path in enumerate(untracked))
        for inner in self._submodules():
            edited = inner.uncommitted()
            for file in edited:
                file.remarks.append(f"in the submodule {inner._inside.rstrip('/')}")
            files += edited
        return files

    def dirty_paths(self) -> list[str]:
        """The files that differ from HEAD, those in submodules too."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        paths = self._paths(self._never_work)
        entries = git_names(self.top, "status", *options, *paths, settings=filters_off(self.top))
        inner = (path for one in self._submodules() for path in one.dirty_paths())
        return [*(self._inside + entry[3:] for entry in entries), *inner]

    def mark_generated(self, files: Sequence[FileDiff]) -> None:
        """Notes the files that `.gitattributes` calls `linguist-generated`."""
        paths = "".join(f"{file.path}\0" for file in files)
        asking = ("check-attr", "-z", "--stdin", "linguist-generated")
        values = git_output(self.top, *asking, given=paths).split("\0")[2::3] if files else []
        for file, value in zip(files, values, strict=True):
            if value in ("set", "true") and GENERATED not in file.remarks:
                file.remarks.append(GENERATED)

    def _paths(self, also_without: Sequence[str] = ()) -> list[str]:
        return ["--", ":/", *(f":(top,exclude,literal){name}" for name in (*self._left_out, *also_without))]

    def _diff(
        self,
        command: str,
        *arguments: str,
        settings: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> list[FileDiff]:
        prefixes = (f"--src-prefix=a/{self._inside}", f"--dst-prefix=b/{self._inside}")
        options = (*_DIFF_OPTIONS, *prefixes, f"--unified={self._context}")
        settings = {**_SETTINGS, **(settings or {})}
        return parse_diff(
            git_output(self.top, command, *options, *arguments, settings=settings, variables=variables)
        )

    def _edits(self, steps: Sequence[tuple[str, str]]) -> Iterator[tuple[str, Edit]]:
        given = "".join(f"{end} {start}".strip() + "\n" for start, end in steps)
        raw = git_output(self.top, *_RAW, *self._paths(), settings=_SETTINGS, names=True, given=given)
        for facts, path in zip(*[iter(raw.split("\0"))] * 2, strict=False):
            old_mode, new_mode, old, new, _ = facts.lstrip(":").split()
            yield path, Edit(Version(old_mode, old), Version(new_mode, new))

    @contextmanager
    def _scratch(self) -> Iterator["_Scratch"]:
        try:
            with tempfile.TemporaryDirectory(prefix="steroids-tui-") as folder:
                yield _Scratch(self, Path(folder))
        except OSError as error:
            raise GitError("diff", f"it needs a temporary folder: {error.strerror or error}") from error

    def _submodules(self) -> Iterator["Diffs"]:
        """Those that are checked out. Each is asked as carefully as the repository itself."""
        if not os.path.exists(self.top / ".gitmodules"):
            return
        for entry in git_names(self.top, "ls-files", "-z", "--stage"):
            name = entry.partition("\t")[2]
            is_there = entry.startswith(SUBMODULE_MODE) and os.path.exists(self.top / name / ".git")
            # Where its .git leads nowhere, git would answer for the repository around it.
            if is_there and (inner := Diffs(self.top / name, self._context)).top == self.top / name:
                inner._inside = f"{self._inside}{name}/"
                yield inner

    def _new_file(self, name: str, *, read: bool) -> FileDiff:
        path, shown = self.top / name, self._inside + name
        if path.is_symlink():
            return FileDiff(shown, ["untracked", "link"])
        file = None
        with suppress(BrokenFile):
            file = read_text(path, limit=_LARGEST_NEW_FILE, lossy=True) if read else None
        if file is None or "\0" in file.text or "\ufffd" in file.text[:8000]:
            return FileDiff(
                shown, ["untracked", "binary" if file else "not shown"], version=str(stamp_of(path))
            )
        texts = file.text.removesuffix("\n").split("\n") if file.text else []
        lines = [DiffLine("+", number, text.removesuffix("\r")) for number, text in enumerate(texts, 1)]
        unified = [f"diff --git a/{shown} b/{shown}", "new file mode 100644"]
        if texts:
            unified += ["--- /dev/null", f"+++ b/{shown}", f"@@ -0,0 +1,{len(texts)} @@"]
            unified += [f"+{text}" for text in texts]
            unified += [] if file.text.endswith("\n") else ["\\ No newline at end of file"]
        version = hashlib.sha256(file.text.encode(errors="replace")).hexdigest()
        return FileDiff(
            shown, ["untracked"], lines, len(lines), version=version, text="\n".join([*unified, ""])
        )


class _Scratch:
    """A temporary store of git objects, for versions of files and trees that no commit has."""

    def __init__(self, diffs: Diffs, folder: Path) -> None:
        self._diffs, self._folder = diffs, folder
        self._writing = {"GIT_OBJECT_DIRECTORY": str(folder)}
        self._reading = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(folder)}

    def combined(self, edits: Iterator[tuple[str, Edit]]) -> dict[str, Edit]:
        """One edit to a file. What others did to it between two edits is put into its old version too."""
        net: dict[str, Edit] = {}
        for path, edit in edits:
            if before := net.get(path):
                old = self.carried(before.old, before.new, edit.old)
                edit = Edit(old or before.old, edit.new, before.is_mixed or old is None)
            net[path] = edit
        return net

    def carried(self, version: Version, start: Version, end: Version) -> Version | None:
        """The version, with the change from `start` to `end` made to it. None if the two collide."""
        if start == end or version == end:
            return version
        if version == start:
            return end
        if not all(one.is_file for one in (version, start, end)):
            return None
        copies = [self._folder / name for name in ("version", "start", "end")]
        for path, one in zip(copies, (version, start, end), strict=True):
            path.write_bytes(os.fsencode(self._git(self._reading, "cat-file", "blob", one.blob)))
        try:
            self._git({}, "merge-file", "--quiet", *map(str, copies))
        except GitError:
            return None
        blob = self._git(self._writing, "hash-object", "-w", "--no-filters", str(copies[0]))
        return Version(version.mode, blob.strip())

    def diff(self, edits: Mapping[str, Edit]) -> list[FileDiff]:
        old = self._tree("old", {path: edit.old for path, edit in edits.items()})
        new = self._tree("new", {path: edit.new for path, edit in edits.items()})
        files = self._diffs._diff("diff", old, new, "--", variables=self._reading)
        for file in files:
            if file.path in edits and edits[file.path].is_mixed:
                file.remarks.append(_MIXED)
        return files

    def _tree(self, name: str, versions: Mapping[str, Version]) -> str:
        variables = {**self._writing, "GIT_INDEX_FILE": str(self._folder / f"{name}.index")}
        entries = "".join(
            f"{one.mode} {one.blob}\t{path}\0" for path, one in versions.items() if int(one.mode)
        )
        self._git(variables, "update-index", "-z", "--index-info", given=entries)
        return self._git(variables, "write-tree", "--missing-ok").strip()

    def _git(self, variables: Mapping[str, str], *arguments: str, given: str = "") -> str:
        top = self._diffs.top
        return git_output(top, *arguments, settings=_SETTINGS, names=True, variables=variables, given=given)


def steps_of(commits: Sequence[Commit]) -> list[tuple[str, str]]:
    return [(commit.parents[0] if commit.parents else "", commit.id) for commit in commits]


def _time(seconds: str) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(int(seconds), UTC)
    return None
