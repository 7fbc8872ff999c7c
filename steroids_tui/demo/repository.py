"""Makes the demo's git repository."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from steroids_tui.demo.commits import Commit
from steroids_tui.demo.story import HUMAN

_BRANCH = "main"


def write_repository(root: Path, commits: Sequence[Commit]) -> None:
    """`root` holds the last commit's files already. Without a working git they stay a plain folder."""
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
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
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
