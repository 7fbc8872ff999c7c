"""`kill -9` at each step of a merge, a revert and a clean-up loses nothing, and merges nothing twice."""

import os
import shutil
import signal
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from steroids_tui.system.git import git_write
from tests.cli.conftest import cli  # noqa: F401
from tests.effort import by_effort
from tests.faults.children import in_child
from tests.runner.conftest import rig, wait_for  # noqa: F401
from tests.runner.repository import repo  # noqa: F401

pytestmark = pytest.mark.slow

# ruff: noqa: F811

_WRITING_WORDS = {"sh", "add", "checkout", "commit", "merge", "remove", "update-index", "update-ref"}
_STRIDE = by_effort(5, 1)


def killed_at_git_step(step):
    """SIGKILL just before that one among the checks, the git commands that write, and the changes to files.

    A safe write counts as one step, since `killed_at` covers those inside it.
    """
    steps = count()

    def hear(event, arguments):
        if event == "subprocess.Popen":
            is_step = not _WRITING_WORDS.isdisjoint(arguments[1])
        elif event == "os.remove":
            # A folder's files are removed by their bare names. Two of them stand for the rest.
            is_step = arguments[0] in (".git", "a.txt") or (
                "/" in str(arguments[0]) and os.path.lexists(arguments[0])
            )
        elif event == "open":
            is_step = arguments[2] & os.O_TRUNC and "/worktrees/" in str(arguments[0])
        else:
            is_step = event in ("os.rename", "os.rmdir", "os.utime") and "/saved/" not in str(arguments[0])
        if is_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hear)
    return steps


@pytest.fixture
def after_each_kill(repo, home, tmp_path):
    """Yields for each step that is tried, with the command killed there, each time from the same start."""

    def kills(*words):
        (repo.root / "shared").write_text("The person's edit\n")
        copies = {folder: tmp_path / f"copy-{index}" for index, folder in enumerate((repo.root, home))}
        shutil.rmtree(repo.root / ".git/hooks")
        for folder, copy in copies.items():
            shutil.copytree(folder, copy, symlinks=True)
        for step in count(_STRIDE // 2, _STRIDE):
            ending = in_child(partial(killed_at_git_step, step), lambda: repo.cli.data(*words))
            if ending is not signal.SIGKILL:
                assert step - _STRIDE < ending <= step and ending > 8
                return
            yield
            assert (repo.root / "shared").read_text() == "The person's edit\n"
            assert repo.git("status", "--porcelain") == "M shared"
            assert (repo.git("worktree", "list").count("\n"), repo.worktrees()) == (0, [])
            for folder, copy in copies.items():
                for path in folder.iterdir():
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                shutil.copytree(copy, folder, symlinks=True, dirs_exist_ok=True)

    return kills


def check_states(seen, possible):
    """A sample of the steps may miss a state, but it meets no other, and more than one."""
    assert seen <= possible and len(seen) >= by_effort(2, len(possible))


@pytest.mark.sampled
def test_a_merge(repo, after_each_kill):
    repo.in_review("a", tracked=False).commit("later", "")
    seen = set()
    for _ in after_each_kill("tasks", "approve", "a"):
        state = repo.work("a")["state"]
        seen.add((state, (repo.root / "a.txt").exists()))
        repo.cli.data(*(("worktrees", "clean") if state == "merged" else ("tasks", "approve", "a")))
        assert (repo.subjects(), repo.files_of("main")) == (["By the person", "Task a"], ["a.txt"])
        assert repo.files.column("status") == ["completed"]
        assert repo.git("for-each-ref") == f"{repo.work('a')['mergedAs']} commit\trefs/heads/main"
    check_states(seen, {("open", False), ("approved", False), ("approved", True), ("merged", True)})


@pytest.mark.sampled
def test_a_revert(repo, after_each_kill):
    repo.in_review("a", tracked=False).cli.data("tasks", "approve", "a")
    seen = set()
    for _ in after_each_kill("tasks", "revert", "a", "--yes"):
        state = repo.work("a")["state"]
        seen.add((state, (repo.root / "a.txt").exists()))
        repo.cli.data(*(("worktrees", "clean") if state == "reverted" else ("tasks", "revert", "a", "--yes")))
        assert (repo.subjects(), (repo.root / "a.txt").exists()) == (["Task a", 'Revert "Task a"'], False)
        assert repo.files.column("status") == ["pending"]
        assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    check_states(seen, {("merged", True), ("merged", False), ("reverted", False)})


@pytest.mark.sampled
def test_the_clean_up_of_discarded_work(repo, after_each_kill):
    repo.in_review("a", tracked=False)
    Path(repo.worktrees()[0]["path"], "uncommitted").write_text("1")
    for _ in after_each_kill("tasks", "discard", "a", "--yes"):
        is_open = repo.work("a")["state"] == "open"
        repo.cli.data(*(("tasks", "discard", "a", "--yes") if is_open else ("worktrees", "clean")))
        kept = repo.git("diff", "--name-only", "main", "refs/steroids/discarded/a-task-a")
        assert (kept.split(), repo.subjects()) == (["a.txt", "uncommitted"], [])


def test_a_killed_processes_git_that_moves_the_target_late(repo):
    repo.in_review("a")
    # Another commit than this process has made, of the same work.
    twin = "$(git commit-tree -p main -m Earlier -m 'Task: a' HEAD^{tree})"
    repo.agents(checks=[{"name": "c", "run": f'git -C "{repo.root}" merge --ff-only {twin}'}])
    repo.cli.data("tasks", "approve", "a")
    assert (repo.subjects(), repo.work("a")["mergedAs"]) == (["Earlier"], repo.git("rev-parse", "main"))


def test_a_merge_that_the_state_has_lost_is_found_and_named(repo, monkeypatch):
    for who in ("AUTHOR", "COMMITTER"):  # The first merge is then the branch's own commit.
        monkeypatch.setenv(f"GIT_{who}_DATE", "2026-01-15T10:00:00Z")
    before = repo.in_review("a", "b", tracked=False).files.read()
    for key in "ab":
        repo.cli.data("tasks", "approve", key)
    repo.commit("a.txt", "Changed since\n")
    repo.files.save(before)
    repo.cli.data("tasks", "approve", "a")
    assert "has this work already" in repo.cli("tasks", "discard", "b", "--yes").err
    assert repo.subjects() == ["Task a", "Task b", "By the person"]


def before_git_writes(repo, name, action):
    """The next git that writes this file runs `action` first. Returns a file that is gone by then."""
    sign = repo.rig.folder / "armed"
    sign.touch()
    (repo.root / ".git/info/attributes").write_text(f"{name} filter=stop\n")
    parent = f'parent() {{ "{sys.executable}" -c "import psutil; print(psutil.Process($git).ppid())"; }}'
    script = f'git=$PPID; {parent}; if rm "{sign}" 2>&-; then caller=$(parent); {action}; fi; cat'
    repo.git("config", "filter.stop.smudge", script)
    return sign


def test_git_finishes_a_write_that_prints_after_its_caller_is_killed(repo):
    repo.start("a").git("switch", "-c", "other")
    repo.commit("shared", "theirs\n")
    repo.git("switch", "main")
    repo.commit("shared", "mine\n")
    before_git_writes(repo, "shared", 'kill -9 $caller; while [ "$(parent)" = "$caller" ]; do :; done')
    merge = partial(git_write, repo.root, "merge", "other", may_conflict=True)
    assert in_child(lambda: None, merge) is signal.SIGKILL
    wait_for((repo.root / ".git/MERGE_HEAD").exists)


@pytest.mark.parametrize("killed", ["$git", "$caller $git"], ids=["git", "both"])
@pytest.mark.parametrize(("step", "sides"), [("merge", ["mine", "theirs"]), ("checkout", ["theirs"])])
def test_what_a_killed_git_has_half_brought_in_is_not_the_tasks_work(repo, step, sides, killed):
    if step == "merge":
        repo.in_review("a", coder="echo mine > shared").commit("shared", "theirs\n")
        assert repo.cli.failure("tasks", "approve", "a") == (1, "NOT_MERGED")
    else:  # A failed set-up leaves a worktree that has no work yet.
        repo.start("a").agents(setup="false")
        repo.cli("runners", "start")
        repo.commit("shared", "theirs\n")
    repo.commit("taken-back", "")
    repo.commit("written-last", "")
    repo.agents('cat shared > "$RIG/seen"; echo both > shared', approval="person")
    sign = before_git_writes(repo, "written-last", f"kill -9 {killed}")
    in_child(lambda: None, lambda: repo.cli("runners", "start"))
    assert not sign.exists()
    repo.git("rm", "taken-back")
    repo.git("commit", "--message", "Take it back", "taken-back")
    repo.cli("runners", "stop", "--all")
    repo.run()
    assert [line for line in (repo.rig.folder / "seen").read_text().splitlines() if line.isalpha()] == sides
    repo.cli.data("tasks", "approve", "a")
    assert repo.files_of(repo.work("a")["mergedAs"]) == ["shared"]
