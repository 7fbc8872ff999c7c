"""Finding a task's work in git. Nothing that the repository's configuration names is ever run."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from steroids_tui.model.diffs import (
    DiffLine,
    FileDiff,
    Patch,
    Work,
    WorkPlace,
    id_search_text,
    is_everyday_id,
    names_task,
    parse_diff,
)
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import counted
from steroids_tui.model.times import parse_time
from steroids_tui.system.git import (
    GitError,
    NoRepository,
    filters_off,
    find_commit,
    git_answer,
    git_names,
    git_output,
    is_repository,
)
from steroids_tui.system.home import STATE_FOLDER
from steroids_tui.system.reading import read_text

_MOST_COMMITS = 30
_MOST_NEW_FILES = 500
_LARGEST_NEW_FILE = 4 << 20
_SETTINGS = {
    "core.quotePath": "false",
    # A larger file is called binary, which bounds what one file can put on the screen.
    "core.bigFileThreshold": "16m",
    # Otherwise `git diff` rewrites the index, and looking must change nothing.
    "diff.autoRefreshIndex": "false",
    "diff.orderFile": os.devnull,
    "log.showRoot": "true",
    "i18n.logOutputEncoding": "UTF-8",
}
_DIFF_OPTIONS = (
    "--patch",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
    "--find-renames",
    "--submodule=short",
    # Looking into a submodule's working tree would run git there, under that repository's configuration.
    "--ignore-submodules=dirty",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
# A tool's own state is no part of the work, and the Ralph team's may hold secrets.
_LEFT_OUT = tuple(f":(exclude){folder}" for folder in (STATE_FOLDER, ".ralph-team"))
_PATHS = ("--", ":/", *_LEFT_OUT)
_NO_GIT = Work((), "There is no diff: this is not a git repository, or git 2.31 or later is missing.", False)


def task_work(root: Path, task_id: str, place: WorkPlace) -> Work:
    """The task's worktree or branch if it has one, else its commits, the newest first.

    If git fails, the remark says so.
    """
    try:
        return _task_work(root, task_id, place) if is_repository(root) else _NO_GIT
    except GitError as error:
        return unknown_work(error)


def working_tree(root: Path) -> Work:
    """The uncommitted changes. If git fails, the remark says so."""
    try:
        # Before the first commit, everything is compared with the empty tree.
        start = find_commit(root, "HEAD") or _git(root, "hash-object", "-t", "tree", os.devnull).strip()
        patch = _uncommitted(root, start, "Uncommitted changes")
    except NoRepository:
        return _NO_GIT
    except GitError as error:
        return Work((), f"git cannot compare the working tree. {error.message}")
    if not patch.files:
        return Work((), "The working tree has no uncommitted changes.")
    return Work((patch,), "This is the working tree. These changes may belong to any task, or to none.")


def unknown_work(error: GitError) -> Work:
    """What to show in place of a task's work when git has failed."""
    if isinstance(error, NoRepository):
        return _NO_GIT
    return Work((), f"git cannot read the history, so this task's work is not known. {error.message}")


def _task_work(root: Path, task_id: str, place: WorkPlace) -> Work:
    # In a folder that is a worktree no longer, git would answer for the project around it.
    worktree = place.worktree if place.worktree and os.path.exists(place.worktree / ".git") else None
    # A branch that was made elsewhere may only have been fetched.
    tips = _resolved(root, [place.branch, f"refs/remotes/origin/{place.branch}"]) if place.branch else []
    if (worktree or tips) and (patch := _recorded_work(root, place, worktree, tips[0] if tips else "")):
        return Work((patch,))
    # Where a format records a branch, a message with the same small number is about something else.
    by_message = not (place.is_only_place or ((place.branch or place.worktree) and is_everyday_id(task_id)))
    if not by_message and not place.commits:
        return Work((), _why_no_work(place, worktree, has_branch=bool(tips)))
    naming = _commits_naming(root, task_id) if by_message else []
    commits = list(dict.fromkeys([*naming, *_resolved(root, place.commits)]))
    if not commits:
        return Work((), "No commit names this task's id in its message.")
    patches, failure = [], None
    for commit in commits[:_MOST_COMMITS]:
        try:
            patches.append(_commit(root, commit))
        except GitError as error:
            failure = failure or error
    if failure and not patches:
        raise failure
    older = len(commits) - len(patches)
    remark = f"Not shown: {counted(older, 'more commit')}." if older else ""
    return Work(tuple(patches), f"{remark} {failure.message}" if failure else remark)


def _recorded_work(root: Path, place: WorkPlace, worktree: Path | None, tip: str) -> Patch | None:
    base = next(iter(_resolved(root, [place.base] if place.base else [])), "")
    bases = [*filter(None, [base]), *_resolved(root, [place.start] if place.start else [])] or _resolved(
        root, ["HEAD"]
    )
    # A worktree whose link to the repository is broken leaves the branch to go by.
    worktree = worktree if worktree and _has_head(worktree) else None
    for one in bases:
        if worktree and (start := _merge_base(worktree, one, "HEAD")):
            patch = _uncommitted(worktree, start, "The task's worktree")
            if patch.files:
                return patch
        if tip and (start := _merge_base(root, one, tip)):
            text = _git(root, "diff", *_DIFF_OPTIONS, "--end-of-options", start, tip, *_PATHS)
            if files := parse_diff(text):
                return Patch(f"Branch {place.branch}", files)
    return _merge_of(root, tip, target) if tip and (target := base or find_commit(root, "HEAD")) else None


def _merge_of(root: Path, tip: str, base: str) -> Patch | None:
    """The merge that took a branch in. It shows the work of a branch that differs from its base no longer."""
    merges = _git(root, "rev-list", "--merges", "--parents", "--ancestry-path", f"{tip}..{base}", "--")
    for commit, _, *merged in map(str.split, reversed(merges.splitlines())):
        if tip in merged:
            return _commit(root, commit)
    return None


def _why_no_work(place: WorkPlace, worktree: Path | None, *, has_branch: bool) -> str:
    if worktree and not _has_head(worktree):
        return f"git cannot read the task's worktree, {worktree}."
    if worktree or has_branch:
        return f"The task's {'worktree' if worktree else 'branch'} has no changes of its own."
    if place.branch:
        return f"The task's branch, {place.branch}, is not in this repository."
    return "The task has no worktree and no branch."


def _git(folder: Path, *arguments: str, settings: Mapping[str, str] | None = None) -> str:
    return git_output(folder, *arguments, settings={**_SETTINGS, **(settings or {})})


def _has_head(folder: Path) -> bool:
    return is_repository(folder) and find_commit(folder, "HEAD") is not None


def _resolved(folder: Path, names: Sequence[str]) -> list[str]:
    return [commit for name in names if (commit := find_commit(folder, name))]


def _merge_base(folder: Path, one: str, other: str) -> str | None:
    return git_answer(folder, "merge-base", "--end-of-options", one, other)


def _commits_naming(root: Path, task_id: str) -> list[str]:
    search = ("--fixed-strings", "--regexp-ignore-case", f"--grep={id_search_text(task_id)}")
    log = _git(root, "log", "--exclude=refs/stash", "--all", "--no-merges", *search, "-z", "--format=%H %B")
    entries = (entry.partition(" ") for entry in log.split("\0"))
    return [commit for commit, _, message in entries if names_task(message, task_id)]


def _commit(root: Path, commit: str) -> Patch:
    facts = _git(root, "show", "--no-patch", "--format=%h%n%an%n%aI%n%s", "--end-of-options", commit)
    # Not -m, which the configuration can turn into merging again, with its own merge drivers.
    text = _git(
        root,
        "show",
        "--format=",
        "--diff-merges=first-parent",
        *_DIFF_OPTIONS,
        "--end-of-options",
        commit,
        *_PATHS,
    )
    name, author, time, subject = facts.split("\n")[:4]
    return Patch(name, parse_diff(text), subject, author, parse_time(time))


def _uncommitted(folder: Path, start: str, name: str) -> Patch:
    text = _git(
        folder, "diff", *_DIFF_OPTIONS, "--end-of-options", start, *_PATHS, settings=filters_off(folder)
    )
    untracked = git_names(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", ".", *_LEFT_OUT)
    new_files = [
        _new_file(folder, path, read=index < _MOST_NEW_FILES) for index, path in enumerate(untracked)
    ]
    return Patch(name, [*parse_diff(text), *new_files])


def _new_file(folder: Path, path: str, *, read: bool) -> FileDiff:
    if (folder / path).is_symlink():
        return FileDiff(path, ["untracked", "link"])
    try:
        file = read_text(folder / path, limit=_LARGEST_NEW_FILE, lossy=True) if read else None
    except BrokenFile:
        file = None
    if file is None or "\0" in file.text or "\ufffd" in file.text[:8000]:
        return FileDiff(path, ["untracked", "binary" if file else "not shown"])
    lines = [DiffLine("+", number, text) for number, text in enumerate(file.text.splitlines(), 1)]
    return FileDiff(path, ["untracked"], lines, added=len(lines))
