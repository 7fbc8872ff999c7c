import os
import subprocess
import uuid
from collections import Counter
from datetime import timedelta
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from steroids_tui.demo.build import build_demo
from steroids_tui.demo.live import prepare
from steroids_tui.demo.repository import make_commits
from steroids_tui.demo.sandbox import demo_project
from steroids_tui.demo.story import read_story
from steroids_tui.model.comments import find_lines
from steroids_tui.model.diffs import DiffScope
from steroids_tui.model.lookup import find_task
from steroids_tui.model.tasks import ActorKind, Stage, Verdict
from steroids_tui.project import Project
from steroids_tui.services.review import load_review
from tests.builders import NOW
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo") / "shop"
    build_demo(root, NOW)
    return Project.open(root, clock=lambda: NOW)


@pytest.fixture(scope="module")
def snapshot(project):
    return project.load()


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=True).stdout


def commits_of(project, task):
    return git(project.root, "log", "--all", "--format=%H", f"--grep=^Task: {task.id}$").split()


def work_tree(root):
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {path: (root / path).read_bytes() for path in paths if ".git" not in path.parts}


def test_it_is_a_sound_project(snapshot):
    assert snapshot.problems == ()
    assert (len(snapshot.tasks), len(snapshot.sections), len(snapshot.tasks_in(None))) == (60, 6, 2)
    assert {uuid.UUID(key).version for key in (*snapshot.tasks, *snapshot.sections, *snapshot.disputes)} == {
        4
    }


def test_each_history_runs_forwards_to_the_present_status(project, snapshot):
    for task in snapshot.tasks.values():
        history = project.history(task)
        times = [task.created_at, *(entry.time for entry in history), NOW]
        assert times == sorted(times), task.title
        statuses = ["pending", *(entry.status for entry in history)]
        assert statuses == [*(entry.previous_status for entry in history), task.status]


def test_every_link_leads_to_its_own_part_of_a_spec(project, snapshot):
    for task in snapshot.tasks.values():
        if task.source_file:
            excerpt = project.document(task.source_file)
            assert not excerpt.problem, task.title
            assert "#" not in task.source_file or excerpt.text.startswith(f"## {task.title}\n")
    assert "Task: <id>" in project.document("AGENTS.md").text


def test_the_first_open_task_shows_the_most(project, snapshot):
    first = next(task for task in snapshot.tasks.values() if task.stage is not Stage.DONE)
    assert (first.stage, first.rejections, len(commits_of(project, first))) == (Stage.REVIEW, 2, 3)
    assert all(mark in project.document(first.source_file).text for mark in ("\n- ", "\n|", "```", "###"))


def test_the_first_review_has_comments_from_the_round_before(project, snapshot):
    first = next(task for task in snapshot.tasks.values() if task.stage is not Stage.DONE)
    review = load_review(project, first, DiffScope.SINCE_REVIEW)
    comments = [comment for comment, _ in review.account.comments]
    (file,) = (one for one in review.work.net if one.path == "shop/discounts.py")
    (new,) = (one for one in review.work.patches[0].files if one.path == file.path)

    found = [
        find_lines(comments[0], file),
        *(find_lines(one, new, among_removed=True) for one in comments[1:]),
    ]
    assert [one.lines[place[0]].number for one, place in zip((file, new, new), found, strict=True)] == [
        one.first for one in comments
    ]


def test_it_has_each_kind_of_lock_and_waiting_task(snapshot):
    tasks = snapshot.tasks.values()
    reviews = Counter(bool(snapshot.live_lock(task, NOW)) for task in tasks if task.stage is Stage.REVIEW)
    assert reviews == {False: 7, True: 1}
    assert {task.lock.is_live(NOW) for task in tasks if task.lock and task.stage is Stage.DOING} == {
        True,
        False,
    }
    assert [one.name for one in snapshot.sections.values() if one.lock and one.lock.is_live(NOW)] == [
        "Search"
    ]
    assert [task.status for task in tasks if task.stage is Stage.STUCK and not task.disputed] == ["blocked"]


def test_one_reviewer_repeats_itself_and_another_does_not(project, snapshot):
    repeats = []
    for task in snapshot.tasks.values():
        if task.rejections >= 3:
            notes = [entry.notes for entry in project.history(task) if entry.verdict is Verdict.REJECTED]
            repeats.append(SequenceMatcher(None, notes[0], notes[-1]).ratio() > 0.8)
    assert repeats == [True, False]


def test_reviews_disputes_and_last_nights_approvals_have_commits(project, snapshot):
    approved = [
        task
        for task in snapshot.tasks.values()
        if task.last_verdict is Verdict.APPROVED and NOW - task.changed_at < timedelta(hours=12)
    ]
    assert [task.last_entry_by.kind for task in approved] == [ActorKind.MODEL] * 5
    waiting = [task for task in snapshot.tasks.values() if task.status == "review" or task.disputed]
    assert [task.title for task in approved + waiting if not commits_of(project, task)] == [
        "Address book",
        "Download my data",
    ]
    assert git(project.root, "status", "--porcelain") == " M shop/addresses.py\n"
    [commit] = commits_of(project, find_task(snapshot, "Placeholder"))
    assert "-\t-\tstatic/placeholder.png" in git(project.root, "show", "--numstat", commit)


def test_the_sample_code_is_valid_python():
    for commit in make_commits(read_story(NOW)):
        for path in filter(lambda path: path.endswith(".py"), commit.files):
            compile(commit.files[path], path, "exec")


def test_completed_work_is_on_main_and_the_rest_on_branches(project, snapshot):
    on_main = git(project.root, "rev-list", "main").split()
    for task in (one for one in snapshot.tasks.values() if one.work):
        commits = commits_of(project, task)
        if task.stage is Stage.DONE:
            assert commits == [task.work.merged_as] and commits[0] in on_main, task.title
        else:
            assert git(project.root, "rev-list", f"main..{task.work.branch}").split() == commits
            assert task.work.head == commits[0] and task.work.base in on_main


def test_a_review_is_really_merged_and_a_merged_task_reverted(cli):  # noqa: F811
    with demo_project() as root:
        prepare(root, NOW, seconds_a_line=0)
        merged = cli.data("tasks", "approve", "Apply discount codes", "--project", root)["task"]
        cli.data("tasks", "revert", "Invoice numbers", "--yes", "--project", root)
        subjects = git(root, "log", "-2", "--format=%s").splitlines()
        assert (root / "shop/discounts.py").exists()
        told = cli.data("tasks", "transcript", "Apply discount codes", "--call", "2", "--project", root)
    assert told["call"]["costUsd"] and told["events"][-1]["text"].endswith("VERDICT: reject")
    assert subjects == ['Revert "Invoice numbers"', "Apply discount codes"]
    assert [(one["name"], one["passed"]) for one in merged["checks"]] == [("tests", True)]


def test_it_has_each_kind_of_dispute(project, snapshot):
    kinds = [
        (one.status, one.type, one.is_stale(NOW, project.dispute_timeout), bool(one.reviewer_position))
        for one in snapshot.disputes.values()
    ]
    assert sorted(kinds) == [
        ("open", "major", False, True),
        ("open", "major", True, False),
        ("open", "minor", False, True),
        ("open", "question", False, False),
        ("resolved", "major", False, True),
        ("resolved", "major", False, True),
    ]
    log = (project.root / "dispute.md").read_text()
    assert all(one.id in log and one.reason.split("\n")[0] in log for one in snapshot.disputes.values())


def test_it_is_the_same_whatever_git_is_set_to(project, tmp_path, home, monkeypatch):
    (home / ".gitconfig").write_text("[core]\nautocrlf = true\n[init]\ndefaultBranch = trunk\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        build_demo(tmp_path / "shop", NOW)
    assert work_tree(tmp_path / "shop") == work_tree(project.root)
    assert git(tmp_path / "shop", "rev-parse", "main") == git(project.root, "rev-parse", "HEAD")
    assert not (tmp_path / "elsewhere").exists()


def test_it_opens_without_git(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    build_demo(tmp_path / "shop", NOW)
    assert not (tmp_path / "shop/.git").exists()
    assert work_tree(tmp_path / "shop").keys() == work_tree(project.root).keys()
    assert not any(task.work for task in Project.open(tmp_path / "shop").load().tasks.values())


def test_the_sandbox_has_its_own_home_and_leaves_nothing_even_after_a_crash(home):
    with pytest.raises(ZeroDivisionError), demo_project() as root:
        assert (root.name, Path.home()) == ("shop", root.parent / "home")
        assert Project.open(root).actor.signature == "human:you"
        raise ZeroDivisionError
    assert Path.home() == home
    assert not root.parent.exists()
    assert list(home.iterdir()) == []


def test_an_unset_home_stays_unset(monkeypatch):
    monkeypatch.delenv("HOME")
    with demo_project():
        assert "HOME" in os.environ
    assert "HOME" not in os.environ
