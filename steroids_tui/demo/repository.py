"""The demo's git repository, with a commit for each time that a coder sent a task to review."""

import shutil
import subprocess
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from steroids_tui.demo.story import CONTENT, HUMAN, Story, Table, read_content, stable_id
from steroids_tui.system.programs import absolute_search_path

_BEFORE_SUBMITTING = timedelta(seconds=40)


class Commit(NamedTuple):
    time: datetime
    author: str
    message: str
    # The whole new content of each file that it changes.
    files: Mapping[str, bytes]


def make_commits(story: Story) -> list[Commit]:
    """The story's commits, oldest first."""
    submissions = {
        title: (event for event in events if event.verb == "submit") for title, events in story.events.items()
    }
    work = [(next(submissions[change["task"]]), change) for change in _content()["commit"]]
    tree = {path.relative_to(CONTENT).as_posix(): path.read_bytes() for path in CONTENT.glob("docs/*.md")}
    tree |= _changed_files(_content()["first"], tree)
    commits = [Commit(story.began, HUMAN, "Write the specs\n", dict(sorted(tree.items())))]
    for event, change in sorted(work, key=lambda pair: pair[0].time):
        files = _changed_files(change, tree)
        tree |= files
        message = f"{change['message']}\n\nTask: {stable_id('task', change['task'])}\n"
        commits.append(Commit(event.time - _BEFORE_SUBMITTING, event.actor, message, files))
    return commits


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


_BRANCH = "main"


def write_repository(root: Path, commits: Sequence[Commit]) -> None:
    """Makes a git repository with these commits.

    `root` holds the last commit's files already. Without a working git they stay a plain folder.
    """
    try:
        run_git(root, "init", "--template=", f"--initial-branch={_BRANCH}")
        with (root / ".git/config").open("a") as config:
            config.write(f"[user]\n\tname = {HUMAN}\n\temail = {_email(HUMAN)}\n")
        # One pack, where unpacking would write a file for every object.
        stream = b"".join(piece for commit in commits for piece in _import_commands(commit))
        run_git(root, "-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "fast-import", feed=stream)
        run_git(root, "add", "--all")
    except (OSError, subprocess.SubprocessError):
        shutil.rmtree(root / ".git", ignore_errors=True)


def run_git(root: Path, *arguments: str, feed: bytes = b"") -> None:
    # With no HOME and no GIT_* variables, nothing that the person has set can change a hash or run a hook.
    environment = {"PATH": absolute_search_path(), "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(
        ["git", *arguments],
        cwd=root,
        env=environment,
        input=feed,
        capture_output=True,
        check=True,
        timeout=30,
    )


def _import_commands(commit: Commit) -> Iterator[bytes]:
    signature = f"{commit.author} <{_email(commit.author)}> {int(commit.time.timestamp())} +0000"
    yield f"commit refs/heads/{_BRANCH}\ncommitter {signature}\n".encode()
    yield _data(commit.message.encode())
    for path, data in commit.files.items():
        yield f"M 100644 inline {path}\n".encode() + _data(data)


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _email(name: str) -> str:
    return f"{name}@shop.example"
