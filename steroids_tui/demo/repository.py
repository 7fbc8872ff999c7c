"""The demo's git repository, with a commit for each time that a coder sent a task to review."""

import shutil
import subprocess
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from steroids_tui.demo.story import CONTENT, HUMAN, Story, Table, read_content, slug, stable_id
from steroids_tui.model.text import short_id
from steroids_tui.model.work import BRANCH_PREFIX, TaskWork, WorkState
from steroids_tui.system.programs import absolute_search_path

TARGET = "main"
_BEFORE_SUBMITTING = timedelta(seconds=40)
# The runners and the merges use git as it is set up on the machine, which must not sign or run hooks here.
_GIT_SETTINGS = """\
[user]
\tname = {name}
\temail = {email}
[commit]
\tgpgSign = false
[core]
\thooksPath = /dev/null
\tautocrlf = false
"""


class Commit(NamedTuple):
    time: datetime
    author: str
    message: str
    # The whole new content of each file that it changes.
    files: Mapping[str, bytes]
    # The title of its task.
    task: str = ""
    branch: str = TARGET
    # Its parent's place among the commits.
    parent: int | None = None


def make_commits(story: Story) -> list[Commit]:
    """The story's commits, oldest first. Those of a task that is not completed are on its own branch."""
    submissions = {
        title: (event for event in events if event.verb == "submit") for title, events in story.events.items()
    }
    work = [(next(submissions[change["task"]]), change) for change in _content()["commit"]]
    tree = {path.relative_to(CONTENT).as_posix(): path.read_bytes() for path in CONTENT.glob("docs/*.md")}
    tree |= _changed_files(_content()["first"], tree)
    commits = [Commit(story.began, HUMAN, "Write the specs\n", dict(sorted(tree.items())))]
    trees, tips = {TARGET: tree}, {TARGET: 0}
    for event, change in sorted(work, key=lambda pair: pair[0].time):
        title = change["task"]
        branch = TARGET if story.events[title][-1].verb in ("approve", "complete") else _branch_of(title)
        if branch not in trees:
            trees[branch], tips[branch] = dict(tree), tips[TARGET]
        files = _changed_files(change, trees[branch])
        trees[branch] |= files
        message = f"{change['message']}\n\nTask: {stable_id('task', title)}\n"
        time = event.time - _BEFORE_SUBMITTING
        commits.append(Commit(time, event.actor, message, files, title, branch, tips[branch]))
        tips[branch] = len(commits) - 1
    return commits


def work_of(commits: Sequence[Commit], hashes: Sequence[str]) -> dict[str, TaskWork]:
    """The work of each task that has commits, by its title."""
    works: dict[str, TaskWork] = {}
    for commit, head in zip(commits, hashes, strict=False):
        if commit.parent is not None:
            work = works.get(commit.task) or TaskWork(_branch_of(commit.task), TARGET, hashes[commit.parent])
            if commit.branch == TARGET:
                work = work._replace(state=WorkState.MERGED, merged_as=head)
            works[commit.task] = work._replace(head=head)
    return works


def _branch_of(title: str) -> str:
    return f"{BRANCH_PREFIX}{short_id(stable_id('task', title))}-{slug(title)}"


def uncommitted_files(tree: Mapping[str, bytes]) -> dict[str, bytes]:
    return _changed_files(_content()["uncommitted"], tree)


@cache
def _content() -> Table:
    return read_content("commits.toml")


def _changed_files(change: Table, tree: Mapping[str, bytes]) -> dict[str, bytes]:
    files = {path: text.encode() for path, text in change.get("write", {}).items()}
    files |= {path: b64decode(text) for path, text in change.get("binary", {}).items()}
    files |= {path: tree[path] + text.encode() for path, text in change.get("append", {}).items()}
    for path, old, new in change.get("replace", ()):
        data = files.get(path) or tree[path]
        assert data.count(old.encode()) == 1, f"{old!r} must stand once in {path}"
        files[path] = data.replace(old.encode(), new.encode())
    return files


def write_repository(root: Path, commits: Sequence[Commit]) -> list[str]:
    """Makes a git repository with these commits, and returns their hashes.

    `root` holds the target's files already. Without a working git they stay a plain folder, with no hashes.
    """
    try:
        _git(root, "init", "--template=", f"--initial-branch={TARGET}")
        with (root / ".git/config").open("a") as config:
            config.write(_GIT_SETTINGS.format(name=HUMAN, email=_email(HUMAN)))
        stream = b"".join(piece for pair in enumerate(commits) for piece in _import_commands(*pair))
        # One pack, where unpacking would write a file for every object.
        hashes = _git(
            root, "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", feed=stream
        )
        _git(root, "add", "--all")
    except (OSError, subprocess.SubprocessError):
        shutil.rmtree(root / ".git", ignore_errors=True)
        return []
    return hashes.split()


def _git(root: Path, *arguments: str, feed: bytes = b"") -> str:
    # With no HOME and no GIT_* variables, nothing that the person has set can change a hash or run a hook.
    environment = {"PATH": absolute_search_path(), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *arguments],
        cwd=root,
        env=environment,
        input=feed,
        capture_output=True,
        check=True,
        timeout=30,
    ).stdout.decode(errors="replace")


def _import_commands(place: int, commit: Commit) -> Iterator[bytes]:
    signature = f"{commit.author} <{_email(commit.author)}> {int(commit.time.timestamp())} +0000"
    yield f"commit refs/heads/{commit.branch}\nmark :{place + 1}\ncommitter {signature}\n".encode()
    yield _data(commit.message.encode())
    if commit.parent is not None:
        yield f"from :{commit.parent + 1}\n".encode()
    for path, data in commit.files.items():
        yield f"M 100644 inline {path}\n".encode() + _data(data)
    yield f"\nget-mark :{place + 1}\n".encode()


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _email(name: str) -> str:
    return f"{name}@shop.example"
