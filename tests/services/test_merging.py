"""Merging beside a person's checkout, and taking work out again."""

import json
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from steroids_tui.model.attention import need_label, needs_of
from steroids_tui.model.changes import Approve, HoldLock
from steroids_tui.model.undo import UndoStack
from tests.runner.conftest import HOLD, rig  # noqa: F401
from tests.runner.repository import WRITE, repo  # noqa: F401
from tests.ui.runner_records import own_runner, record

# ruff: noqa: F811


@pytest.mark.parametrize(
    "lines",
    [
        ["tasks approve a"],
        ["tasks update a --status completed"],
        ["tasks update a --status in_progress", "tasks update a --status completed"],
        ["dispute create a --reason Why", "dispute resolve a --decision coder"],
    ],
)
def test_every_way_to_complete_a_task_merges_it(repo, lines):
    repo.in_review("a")
    *_, data = [repo.cli.data(*line.split()) for line in lines]
    assert (data["task"]["status"], data["task"]["work"]["state"]) == ("completed", "merged")
    assert (repo.subjects(), repo.worktrees()) == (["Task a"], [])


def test_hooks_wait_for_the_merge(repo):
    repo.in_review("a")
    (repo.root / "a.txt").write_text("In the way")
    script = {"type": "script", "command": "sh", "args": ["-c", 'cat >> "$RIG/events"']}
    repo.agents(hooks=[script | {"name": one, "event": one} for one in ("task.completed", "task.merged")])
    repo.cli("tasks", "approve", "a")
    assert not (repo.rig.folder / "events").exists()
    (repo.root / "a.txt").unlink()
    repo.cli.data("tasks", "merge", "a")
    completed, merged = map(json.loads, (repo.rig.folder / "events").read_text().splitlines())
    assert (completed["event"], merged["work"]["mergedAs"]) == (
        "task.completed",
        repo.git("rev-parse", "main"),
    )


def test_the_persons_other_edits_stay_as_they_are(repo):
    repo.in_review("a", staged="1\n")
    for name in ("shared", "staged", "new"):
        (repo.root / name).write_text("mine\n")
    repo.git("add", "staged")
    before = repo.git("status", "--porcelain")
    repo.cli.data("tasks", "approve", "a")
    assert (repo.git("status", "--porcelain"), repo.subjects()) == (before, ["Task a"])


@pytest.mark.parametrize("name", ["shared", "untracked", "ignored"])
def test_edits_in_the_way_block_the_merge_and_are_named(repo, name):
    repo.in_review("a", coder=f"echo task > {name}; git add -f {name}", **{".gitignore": "ignored\n"})
    repo.git("config", "merge.autoStash", "true")
    (repo.root / name).write_text("mine\n")
    assert repo.cli.failure("tasks", "approve", "a") == (1, "NOT_MERGED")
    assert ((repo.root / name).read_text(), repo.subjects(), repo.git("stash", "list")) == ("mine\n", [], "")
    project = repo.rig.project()
    snapshot = project.load()
    [need] = needs_of(snapshot, project.clock(), project.dispute_timeout).values()
    assert need_label(need, snapshot.tasks["a"], snapshot) == f"blocked by {name}"
    assert (repo.files.task("a")["status"], repo.work("a")["state"]) == ("review", "blocked")
    (repo.root / name).unlink()
    repo.git("checkout", "--", "shared")
    assert repo.cli.data("tasks", "merge", "a")["task"]["status"] == "completed"


def test_a_merge_is_taken_up_from_a_dead_runner_but_not_from_a_live_one(repo):
    repo.in_review("a")
    project = repo.rig.project()
    project.apply(lambda now: [Approve("a", now.tasks["a"].revision), HoldLock("a", "r", timedelta(hours=1))])
    record(merger := own_runner("r", repo.root))
    assert repo.cli.failure("tasks", "merge", "a")[1] == "LOCKED"
    record(merger | {"processMark": "of an earlier process"})
    assert repo.cli.data("tasks", "merge", "a")["task"]["status"] == "completed"


def test_a_file_that_the_person_has_deleted_is_not_brought_back(repo):
    repo.in_review("a", coder="echo task > shared")
    (repo.root / "shared").unlink()
    assert "are in the way: shared" in repo.cli("tasks", "approve", "a").err
    assert not (repo.root / "shared").exists()


def test_the_target_moves_in_whichever_checkout_has_it(repo, tmp_path):
    repo.in_review("a", "b")
    repo.git("switch", "--create", "side")
    repo.cli.data("tasks", "approve", "a")
    repo.git("worktree", "add", str(tmp_path / "other"), "main")
    repo.cli.data("tasks", "approve", "b")
    assert (repo.subjects(), repo.subjects("side")) == (["Task a", "Task b"], [])
    assert repo.git("status", "--porcelain", folder=tmp_path / "other") == ""


def test_a_checkout_with_a_separate_git_folder_gets_the_merged_files(repo, tmp_path):
    repo.start("a", tracked=False).agents()
    repo.git("init", "--separate-git-dir", str(tmp_path / "elsewhere"))
    repo.run()
    assert (repo.subjects(), repo.git("status", "--porcelain")) == (["Task a"], "")


def test_a_project_that_was_copied_and_moved_merges_its_own_work(repo, tmp_path, monkeypatch):
    repo.in_review("a")
    repo.git("switch", "--create", "side")
    repo.git("worktree", "add", str(tmp_path / "other"), "main")
    shutil.copytree(repo.root, tmp_path / "copy")
    for name in ("copy", "moved"):
        if name == "moved":
            assert (repo.subjects(), (tmp_path / "other/a.txt").exists()) == ([], False)
            repo.root.rename(tmp_path / name)
        monkeypatch.chdir(tmp_path / name)
        repo.cli.data("tasks", "approve", "a")
        assert (repo.git("show", "main:a.txt", folder=tmp_path / name), repo.worktrees()) == ("a", [])


def test_a_target_in_the_middle_of_a_rebase_is_left_alone(repo):
    repo.in_review("a", tracked=False)
    repo.commit("shared", "2\n")
    repo.git("-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "--interactive", "HEAD~")
    assert "in the middle of a rebase" in repo.cli("tasks", "approve", "a").err
    repo.git("rebase", "--continue")
    repo.cli.data("tasks", "merge", "a")
    assert repo.subjects() == ["By the person", "Task a"]


def test_a_target_in_the_middle_of_a_merge_is_left_alone(repo):
    repo.in_review("a", tracked=False)
    repo.git("merge", "--no-ff", "--no-commit", repo.git("commit-tree", "-pHEAD", "-mSide", "HEAD^{tree}"))
    assert "in the middle of a merge" in repo.cli("tasks", "approve", "a").err
    assert (repo.subjects(), (repo.root / ".git/MERGE_HEAD").exists()) == ([], True)


def test_work_that_passes_alone_and_fails_together_is_not_merged(repo):
    repo.in_review("a", "b")
    repo.agents(checks=[{"name": "one", "run": "test ! -e a.txt || test ! -e b.txt"}])
    repo.cli.data("tasks", "approve", "a")
    assert "Together with main, it fails the check “one”" in repo.cli("tasks", "approve", "b").err
    assert (repo.subjects(), repo.files.column("status")) == (["Task a"], ["completed", "in_progress"])


def test_a_red_target_blocks_the_merge_and_blames_no_coder(repo):
    repo.in_review("a")
    repo.commit("broken", "")
    assert "even without this work" in repo.cli("tasks", "approve", "a").err
    assert (repo.files.task("a")["status"], repo.work("a")["failedMerges"]) == ("review", 0)


def test_a_target_that_moves_during_the_checks_is_checked_again(repo):
    repo.in_review("a")
    once = f'cd "{repo.root}"; test -e late || (touch late; git add late; git commit -qm Late late)'
    repo.agents(checks=[{"name": "c", "run": f'ls >> "$RIG/checked"; {once}'}])
    repo.cli.data("tasks", "approve", "a")
    assert repo.subjects() == ["Late", "Task a"] and "late" in (repo.rig.folder / "checked").read_text()


def test_a_commit_on_the_branch_during_the_checks_is_kept_and_not_merged(repo):
    repo.in_review("a")
    late = "git branch -f steroids/a-task-a $(git commit-tree -p steroids/a-task-a -m Late main^{tree})"
    repo.agents(checks=[{"name": "c", "run": late}])
    repo.cli.data("tasks", "approve", "a")
    assert (repo.files_of("main"), "Late" in repo.subjects("refs/steroids/set-aside/a-task-a")) == (
        ["a.txt"],
        True,
    )


def test_an_approval_covers_no_newer_commit(repo):
    repo.in_review("a")
    (Path(repo.worktrees()[0]["path"]) / "later").write_text("1")
    assert "needs another review" in repo.cli("tasks", "approve", "a").err
    repo.cli.data("tasks", "approve", "a")
    assert repo.files_of("main") == ["a.txt", "later"]


def test_work_that_the_target_has_already_completes_nothing_by_itself(repo):
    repo.in_review("a")
    repo.commit("a.txt", "a\n")
    assert "would change nothing" in repo.cli("tasks", "approve", "a").err
    repo.cli.data("tasks", "discard", "a", "--yes")
    assert repo.cli.data("tasks", "update", "a", "--status", "completed")["task"]["status"] == "completed"


def test_an_approval_that_is_undone_in_time_is_not_merged(repo):
    project, stack = repo.in_review("a").rig.project(), UndoStack()
    stack.record(project.apply(lambda snapshot: [Approve("a", snapshot.tasks["a"].revision)]), "Approved")
    assert repo.cli.data("tasks", "show", "a")["waiting"].startswith("Approved, not merged")
    project.apply(lambda _: stack.next_replay(undo=True).changes)
    repo.run()
    assert (repo.subjects(), repo.work("a")["state"]) == ([], "open")


def test_discarded_work_starts_afresh_and_can_be_brought_back(repo):
    repo.in_review("a")
    (Path(repo.worktrees()[0]["path"]) / "uncommitted").write_text("1")
    assert repo.cli.failure("tasks", "discard", "a") == (2, "CONFIRMATION_REQUIRED")
    said = repo.cli("tasks", "discard", "a", "--yes").out
    assert (repo.files.task("a")["status"], repo.worktrees(), repo.branches()) == ("pending", [], ["main"])
    repo.agents("echo 2 > other")
    repo.run()
    assert repo.files_of("main") == ["other"]
    _, *way_back = said.split("`")[1].split()
    repo.git(*way_back)
    assert {"a.txt", "uncommitted"} <= set(repo.git("ls-tree", "--name-only", way_back[1]).split())
    assert not way_back[1].startswith("steroids/")


@pytest.mark.parametrize("harm", ["rm .git", "rm .git; git init", "rm -r $(git rev-parse --git-dir)"])
def test_a_worktree_that_has_lost_its_repository_keeps_its_files(repo, harm):
    repo.in_review("a")
    folder = Path(repo.worktrees()[0]["path"])
    subprocess.run(f"echo 1 > uncommitted; {harm}", shell=True, cwd=folder, check=True, capture_output=True)
    said = repo.cli("tasks", "discard", "a", "--yes").err
    [kept] = folder.parent.glob(".*.broken-*/uncommitted")
    assert (str(kept.parent) in said, repo.worktrees()) == (True, [])


def test_discarding_ends_the_agent_and_keeps_what_it_had_written(repo):
    repo.start("a").agents(f"{WRITE}; {HOLD}")
    repo.rig.start("--once")
    repo.rig.held_agent()
    assert repo.cli.failure("tasks", "discard", "a", "--yes") == (6, "LOCKED")
    repo.cli.data("tasks", "discard", "a", "--yes", "--force")
    assert repo.git("show", "refs/steroids/discarded/a-task-a:a.txt") == "a"


def test_a_revert_is_a_new_commit_and_warns_of_later_work_in_the_same_files(repo):
    coder = "sed -i s/^$STEROIDS_TASK_ID$/done/ shared; [ $STEROIDS_TASK_ID != c ] || touch c.txt"
    repo.start("a", "b", "c", shared="a\n\n\n\nb\n").agents(coder)
    repo.run()
    assert "tasks revert" in repo.cli("tasks", "reject", "a", "--notes", "No", "--dry-run").err
    envelope = repo.cli("--json", "tasks", "revert", "a", "--yes").envelope
    assert envelope["warnings"] == ["Completed after it, in the same files: “Task b”."]
    assert (
        repo.subjects()[-1] == 'Revert "Task a"' and (repo.root / "shared").read_text() == "a\n\n\n\ndone\n"
    )
    assert (repo.files.task("a")["status"], repo.work("a")["state"]) == ("pending", "reverted")
    assert (repo.worktrees(), repo.branches()) == ([], ["main"])
    assert repo.cli.failure("tasks", "revert", "a", "--yes") == (1, "INVALID_STATE")


def test_a_revert_that_fails_the_checks_changes_nothing(repo):
    repo.start("a").agents()
    repo.run()
    repo.agents(checks=[{"name": "needs it", "run": "test -e a.txt"}])
    assert repo.cli.failure("tasks", "revert", "a", "--yes") == (1, "NOT_MERGED")
    assert (repo.subjects(), repo.files.column("status"), repo.branches()) == (
        ["Task a"],
        ["completed"],
        ["main"],
    )


def test_a_revert_by_hand_is_recorded_unless_it_was_taken_back(repo):
    repo.start("a", "b").agents(checks=[])
    repo.run()
    for commit in (repo.work("a")["mergedAs"], repo.work("b")["mergedAs"], "HEAD"):
        repo.git("revert", "--no-edit", commit)
    for key in "ab":
        assert repo.cli.data("tasks", "revert", key, "--yes")["task"]["status"] == "pending"
    assert (repo.subjects()[5:], list(repo.root.glob("*.txt"))) == (['Revert "Task b"'], [])


def test_deleting_and_purging_destroy_no_unmerged_work(repo):
    repo.in_review("a", "b", "c")
    repo.files.update("b", status="completed")  # As the first release would.
    assert "unmerged work" in repo.cli.data("purge", "tasks", "--yes")["kept"][0]["reason"]
    folder = Path(repo.worktrees()[0]["path"])
    (folder / "uncommitted").write_text("1")
    (stranger := folder.with_name("not-ours")).mkdir()
    assert "stays on the branch" in repo.cli("tasks", "delete", "a", "--yes").err
    assert [one["branch"] for one in repo.cli.data("worktrees", "clean")["removed"]] == ["steroids/a-task-a"]
    assert repo.git("show", "steroids/a-task-a:uncommitted") == "1"
    assert stranger.exists() and [one["taskId"] for one in repo.worktrees()] == ["b", "c", None]


def test_a_worktree_stays_while_only_its_submodule_has_some_work(repo, tmp_path):
    (library := tmp_path / "library").mkdir()
    repo.start("a", "b")
    repo.git("clone", str(repo.root), str(library))
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "library")
    repo.git("commit", "--message", "Add a library")
    commit = "git -C library -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m Work"
    coder = f"{WRITE}; [ $STEROIDS_TASK_ID = a ] || {commit}"
    repo.agents(coder, setup="git -c protocol.file.allow=always submodule update --init")
    repo.run()
    [kept] = repo.worktrees()
    assert (kept["taskId"], repo.files.column("status")) == ("b", ["completed"] * 2)
    assert repo.git("log", "-1", "--format=%s", folder=Path(kept["path"], "library")) == "Work"


def test_an_agent_cannot_take_work_in_or_out_or_turn_a_safeguard_off(repo, monkeypatch):
    repo.in_review("a").cli.data("config", "set", "runners.approval", "both")
    monkeypatch.setenv("STEROIDS_RUNNER_ID", "runner")
    monkeypatch.setenv("STEROIDS_ROLE", "reviewer")
    lines = ("tasks merge a", "tasks discard a --yes", "worktrees clean", "config set runners.checks []")
    for line in (*lines, "config unset runners"):
        assert repo.cli.failure(*line.split()) == (5, "PERMISSION_DENIED"), line
    repo.cli.data("config", "set", "runners.agentTimeout", "1h")


def test_a_branch_that_the_file_names_must_be_one_of_ours(repo):
    repo.in_review("a")
    repo.files.update("a", work=repo.work("a") | {"branch": "main", "note": "kept"})
    repo.cli.data("tasks", "discard", "a", "--yes")
    assert "main" in repo.branches() and repo.work("a")["note"] == "kept"
