"""Git conflicts in the state files: the merge driver, resolving from the index, and choosing in a clash."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.steroids_json.clashes import MERGED_FILES, find_clashes, merge_file, settle_clash
from steroids_tui.model.clashes import Clash, Version
from steroids_tui.model.errors import BadArguments, BrokenFile, NotFound, WrongState
from steroids_tui.model.runners import refuse_agent
from steroids_tui.project import Project
from steroids_tui.services.backups import create_backup
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.git import NoRepository, git_answer, git_names, git_output, git_write, is_repository
from steroids_tui.system.home import saved_folder
from steroids_tui.system.reading import Encoding, TextFile, read_bytes, read_text, stamp_of
from steroids_tui.system.repository import Repository
from steroids_tui.system.writing import make_folder_for, replace_file

OFFER = "Two clones that each add a task will conflict in git. Have this program merge the task files?"
_DRIVER = "steroids-tui"
_SETTING = f"merge.{_DRIVER}.driver"
_SIDES = ("the common ancestor", "our side", "their side")


class Resolved(NamedTuple):
    files: list[str]
    remarks: list[str]
    # Those that this merge has brought.
    clashes: list[Clash]


def run_driver(name: str, base: Path, ours: Path, theirs: Path) -> list[str]:
    """Merges into `ours`, as git asks of a driver. Raises BrokenFile with that file untouched."""
    versions = [_version(path, name, side) for path, side in zip((base, ours, theirs), _SIDES, strict=True)]
    data, remarks, clashes = merge_file(name, *versions)
    replace_file(ours, data, expected=versions[1].stamp)
    return [*remarks, *clash_remarks(clashes)]


def clash_remarks(clashes: Sequence[Clash]) -> list[str]:
    advice = ["`steroids-tui conflicts list` shows the versions to choose from."] if clashes else []
    return [*dict.fromkeys(f"{clash.summary}." for clash in clashes), *advice]


def is_installed(project: Project) -> bool:
    """Whether git would call this very program for the tasks. Raises GitError."""
    main_file = project.backup_support().main_file
    attribute = git_names(project.root, "check-attr", "-z", "merge", "--", main_file)[-1]
    return attribute == _DRIVER and git_answer(project.root, "config", _SETTING) == _driver_line()


def would_help(project: Project) -> bool:
    """Whether the driver is missing where the tasks are, or may come to be, shared through git."""
    if not (project.uses_our_runner and is_repository(project.root)):
        return False
    is_ignored = git_answer(project.root, "check-ignore", "--", project.backup_support().main_file)
    return not is_ignored and bool(git_output(project.root, "remote")) and not is_installed(project)


def install_driver(project: Project, *, dry_run: bool = False) -> bool:
    """Registers the driver in this clone alone. False if it was there already."""
    _require_allowed(project, "install a merge driver")
    try:
        repository = Repository(project.root)
    except NoRepository as error:
        raise WrongState(f"{project.root} is in no git repository.", "Run `git init` first.") from error
    if (was_installed := is_installed(project)) or dry_run:
        return not was_installed
    # Not .gitattributes, which a rebase does not see while it is on commits from before that file.
    path = repository.common_folder / "info" / "attributes"
    old, stamp = read_bytes(path) or (b"", None)
    # A glob's own characters are escaped, and "?" stands for what a pattern cannot hold.
    prefix = re.sub(r"[][*?\\]", r"\\\g<0>", repository.prefix.as_posix())
    prefix = "" if prefix == "." else re.sub(r"\s", "?", prefix) + "/"
    wanted = [os.fsencode(f"/{prefix}{name} merge={_DRIVER}") for name in MERGED_FILES]
    lines = [*(line for line in old.splitlines() if line not in wanted), *wanted]
    make_folder_for(path)
    replace_file(path, b"\n".join(lines) + b"\n", expected=stamp)
    settings = {
        # With several common ancestors git merges those first, and their clashes are no news to anybody.
        f"merge.{_DRIVER}-ancestors.driver": f"({_driver_line()}) >/dev/null 2>&1",
        _SETTING: _driver_line(),
        f"merge.{_DRIVER}.recursive": f"{_DRIVER}-ancestors",
        f"merge.{_DRIVER}.name": "steroids-tui's task files",
    }
    for key, value in settings.items():
        git_write(project.root, "config", "--local", key, value)
    return True


def conflicted_files(project: Project) -> dict[str, dict[int, str]]:
    """The state files that git's index has as unmerged, each with the blob of each stage."""
    if not is_repository(project.root):
        return {}
    files: dict[str, dict[int, str]] = {}
    for entry in git_names(project.root, "ls-files", "-z", "--unmerged", "--", *MERGED_FILES):
        facts, _, name = entry.partition("\t")
        _, blob, stage = facts.split()
        files.setdefault(name, {})[int(stage)] = blob
    return files


def resolve(project: Project, *, dry_run: bool = False, force: bool = False) -> Resolved:
    """Merges each conflicted state file from git's index, and stages it. All are merged, or none."""
    _require_allowed(project, "resolve a git conflict")

    def work() -> Resolved:
        stamps = {name: stamp_of(project.root / name) for name in MERGED_FILES}
        merged, remarks = {}, []
        clashes: list[Clash] = []
        for name, stages in conflicted_files(project).items():
            Boundary(project.root).resolve(name)
            present = read_text(project.root / name, lossy=True)
            if not stages.keys() >= {2, 3}:
                raise WrongState(f"One side has deleted {name}.", "Choose with `git add` or `git rm`.")
            if (
                present
                and "\n<<<<<<< " not in f"\n{present.text}"
                and not (force or _is_ours(project, name, stages))
            ):
                raise WrongState(
                    f"{name} has no conflict markers, so it may have been resolved by hand.",
                    "`git add` keeps that. With --force it is merged anew, and a copy is kept.",
                )
            merged[name], said, brought = merge_file(name, *_stages(project, name))
            remarks += said
            clashes += brought
        if not merged:
            project.load()  # Says so if there are markers all the same.
        elif not dry_run:
            kept = _keep_copies(project, list(merged))
            for name, data in merged.items():
                replace_file(project.root / name, data, expected=stamps[name])
            git_write(project.root, "add", "--force", "--", *merged)
            remarks += [f"The files as they were, with any edits of yours, are in {kept}."]
        return Resolved(list(merged), remarks, clashes)

    return project.backup_support().exclusively(work)


def list_clashes(project: Project) -> list[Clash]:
    project.backup_support()
    project.load()
    return find_clashes(project.root)


def find_choice(clashes: Sequence[Clash], number: int, version: int) -> tuple[Clash, Version]:
    """A clash and one of its versions by their numbers in the list, from 1."""
    if number > len(clashes):
        raise NotFound(f"There is no clash {number}.", "`steroids-tui conflicts list` numbers them.")
    if version > len(versions := clashes[number - 1].versions):
        raise BadArguments(f"A clash has {len(versions)} versions.")
    return clashes[number - 1], versions[version - 1]


def choose(project: Project, clash: Clash, version: Version, *, dry_run: bool = False) -> list[str]:
    """Settles a clash. A backup keeps the other version. Returns warnings."""
    _require_allowed(project, "choose between two versions")
    snapshot = project.load()
    project.require_writable(snapshot)
    task = snapshot.tasks.get(clash.id) if clash.kind == "task" else None
    if task and (lock := snapshot.live_lock(task, project.clock())):
        raise WrongState(f"The task is locked by {lock.holder}.", "Wait, or release the lock.")
    if dry_run:
        return []
    warnings = list(create_backup(project, reason="before a choice").warnings)
    project.exclusively(lambda: settle_clash(project.root, clash, version), warnings)
    if version is None and task and task.work and task.work.is_unmerged:
        warnings.append(f"Its unmerged work stays on the branch {task.work.branch}.")
    return warnings


def _driver_line() -> str:
    """If this program refuses a file, or has been removed, git's own merge leaves an ordinary conflict."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    ordinary = "git merge-file --marker-size %L -L ours -L base -L theirs %A %O %B"
    return f"{python} -P -m steroids_tui conflicts driver -- %O %A %B %P || {ordinary}"


def _require_allowed(project: Project, action: str) -> None:
    project.backup_support()
    project.require_writable()
    refuse_agent(project.assignment, action)


def _version(path: Path, name: str, side: str) -> TextFile:
    """One side's file, under the name that a message should give it."""
    if (file := read_text(path)) is None:
        raise BrokenFile(path, "there is no such file")
    return replace(file, path=Path(f"{name} ({side})"))


def _is_ours(project: Project, name: str, stages: dict[int, str]) -> bool:
    """Whether the file is still our side's, as git leaves one that it takes for binary."""
    return git_answer(project.root, "hash-object", "--no-filters", "--", name) == stages[2]


def _stages(project: Project, name: str) -> list[TextFile]:
    top = Repository(project.root).top
    listing = git_write(project.root, "checkout-index", "--stage=all", "--", name).partition("\t")[0].split()
    paths = [None if one == "." else top / one for one in listing]
    try:
        return [
            _version(path, name, side) if path else TextFile(Path(name), "", Encoding(), None)
            for path, side in zip(paths, _SIDES, strict=True)
        ]
    finally:
        for path in filter(None, paths):
            path.unlink(missing_ok=True)


def _keep_copies(project: Project, names: Sequence[str]) -> Path:
    place = saved_folder(project.root) / "conflict"
    make_folder_for(place, 0o700)
    folder = Path(tempfile.mkdtemp(prefix=f"conflict-{project.clock():%Y-%m-%d}-", dir=place.parent))
    for name in names:
        if found := read_bytes(project.root / name):
            replace_file(folder / Path(name).name, found[0], expected=None)
    return folder
