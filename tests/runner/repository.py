"""A project in a git repository whose runners use worktrees."""

import subprocess

import pytest

from tests.builders import task
from tests.runner.conftest import APPROVE

# Writes a file that is named after its task, and commits nothing.
WRITE = 'echo "$STEROIDS_TASK_ID" > "$STEROIDS_TASK_ID.txt"'
NOT_BROKEN = {"name": "tests", "run": "test ! -e broken || { echo It is broken; exit 1; }"}


class Repo:
    def __init__(self, rig, files, cli):
        self.rig, self.files, self.cli, self.root = rig, files, cli, files.root

    def start(self, *ids, tracked=True, **contents):
        """Commits the tasks and some files on main."""
        self.files.write([task(key) for key in ids])
        contents = {"shared": "1\n", ".gitignore": "" if tracked else ".steroids\n"} | contents
        for name, text in contents.items():
            (self.root / name).write_text(text)
        self.git("init", "--initial-branch", "main")
        self.rig.commit_all()
        return self

    def agents(self, coder=WRITE, reviewer=APPROVE, hooks=(), **runners):
        runners = {"isolation": "worktree", "checks": [NOT_BROKEN]} | runners
        self.rig.agents(coder, reviewer, runners=runners, hooks=list(hooks))

    def run(self, *words):
        return self.cli.data("runners", "start", *words)

    def in_review(self, *ids, coder=WRITE, **contents):
        """Tasks whose work waits for a person."""
        self.start(*ids, **contents).agents(coder, approval="person")
        self.run()
        assert self.files.column("status") == ["review"] * len(ids)
        return self

    def git(self, *words, folder=None):
        ended = subprocess.run(["git", *words], cwd=folder or self.root, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    def commit(self, name, text, message="By the person"):
        (self.root / name).write_text(text)
        self.git("add", name)
        self.git("commit", "--message", message, name)

    def subjects(self, branch="main"):
        return self.git("log", "--reverse", "--format=%s", branch).splitlines()[1:]

    def files_of(self, commit):
        return self.git("show", "--name-only", "--format=", commit).split()

    def work(self, task_id):
        return self.files.task(task_id)["work"]

    def worktrees(self):
        return self.cli.data("worktrees", "list")["worktrees"]

    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split()


@pytest.fixture
def repo(rig, files, cli):
    return Repo(rig, files, cli)
