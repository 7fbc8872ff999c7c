"""The story as commits: one for each time that a coder sent a task to review."""

from base64 import b64decode
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from steroids_tui.demo.story import CONTENT, HUMAN, Story, Table, read_content, stable_id

_BEFORE_SUBMITTING = timedelta(seconds=40)


class Commit(NamedTuple):
    time: datetime
    author: str
    message: str
    # The whole new content of each file that it changes.
    files: Mapping[str, bytes]


def make_commits(story: Story) -> list[Commit]:
    """Oldest first."""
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
