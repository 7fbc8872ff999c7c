import os

import pytest

from steroids_tui.model.diffs import DiffScope, LastReview, WorkPlace, WorkQuery, names_task
from steroids_tui.project.task_work import task_work, working_tree
from tests.repository import Repository

POEM = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def repository(files):
    made = Repository(files.root)
    made.commit("Start task-0", {"poem.txt": POEM, "logo.png": b"\0\1"})
    return made


def changed(work):
    return [{file.path: file.remarks for file in patch.files} for patch in work.patches]


def edits(work):
    """Each changed line of the first patch, with its sign."""
    return [
        line.kind + line.text for file in work.patches[0].files for line in file.lines if line.kind in "+-"
    ]


def poem(**lines):
    return "".join(f"{lines.get(f'n{number}', f'line {number}')}\n" for number in range(20))


def since(commit):
    return WorkQuery(DiffScope.SINCE_REVIEW, LastReview(commit))


def test_commits_are_found_by_id_without_the_task_files(repository):
    repository.commit("First part\n\nTask: task-7", {"a b é.py": "x = 1\n", ".steroids/tasks.json": "{}"})
    repository.commit("Other work, task-70", {"other.py": "y\n"})
    repository.git("mv", "poem.txt", "verse.txt")
    repository.commit("TASK-7: second part", {"logo.png": b"\0\2"})

    work = task_work(repository.root, "task-7", WorkPlace(), WorkQuery(DiffScope.COMMITS))

    assert [patch.subject for patch in work.patches] == ["First part", "TASK-7: second part"]
    assert changed(work) == [{"a b é.py": ["new"]}, {"logo.png": ["binary"], "verse.txt": ["was poem.txt"]}]
    assert changed(task_work(repository.root, "task-7", WorkPlace())) == [changed(work)[0] | changed(work)[1]]
    assert "No commit names" in task_work(repository.root, "task-8", WorkPlace()).remark


def test_the_repositorys_display_settings_do_not_change_the_diff(repository):
    expected = task_work(repository.root, "task-0", WorkPlace())
    settings = "log.showRoot=false diff.noprefix=true color.ui=always diff.orderFile=gone"
    for setting in [*settings.split(), "i18n.logOutputEncoding=UTF-16"]:
        repository.git("config", *setting.split("="))

    assert changed(expected) == [{"logo.png": ["new", "binary"], "poem.txt": ["new"]}]
    assert task_work(repository.root, "task-0", WorkPlace()) == expected


def test_a_recorded_commit_branch_or_worktree_is_shown(repository, tmp_path):
    root = repository.root
    repository.git("checkout", "-q", "-b", "feature")
    commit = repository.commit("Nameless", {"branch.py": "1\n"})
    repository.git("checkout", "-q", "main")
    repository.commit("Later, on main", {"main.py": "1\n"})
    repository.git("worktree", "add", "-q", str(tmp_path / "tree"), "feature")
    (tmp_path / "tree" / "draft.py").write_text("2\n")
    repository.write({"leftover/stray.py": "3\n"})

    on_branch = {"branch.py": ["new"]}
    assert changed(task_work(root, "t-1", WorkPlace(commits=(commit[:9], "gone")))) == [on_branch]
    assert changed(task_work(root, "t-1", WorkPlace(branch="feature"))) == [on_branch]
    assert changed(task_work(root, "t-1", WorkPlace(worktree=tmp_path / "tree"))) == [
        on_branch | {"draft.py": ["untracked"]}
    ]
    for former in (root / "leftover", tmp_path / "gone"):
        assert changed(task_work(root, "t-1", WorkPlace(branch="feature", worktree=former))) == [on_branch]


def test_a_merged_or_only_fetched_branch_still_shows_its_own_work(repository):
    root, start = repository.root, repository.git("rev-parse", "HEAD")
    repository.git("checkout", "-q", "-b", "feature")
    tip = repository.commit("Nameless", {"branch.py": "1\n"})
    repository.git("update-ref", "refs/remotes/origin/far", tip)
    repository.git("checkout", "-q", "-b", "forwarded")
    repository.git("checkout", "-q", "main")
    repository.commit("Task 3: unrelated", {"main.py": "1\n"})
    on_branch = [{"branch.py": ["new"]}]

    assert changed(task_work(root, "3", WorkPlace(branch="far", base="gone"))) == on_branch
    assert (
        changed(task_work(root, "3", WorkPlace(branch="feature", base="forwarded", start=start))) == on_branch
    )
    repository.git("merge", "-q", "-m", "Merge", "feature")
    assert changed(task_work(root, "3", WorkPlace(branch="feature"))) == on_branch
    for place in (WorkPlace(branch="main"), WorkPlace(branch="gone"), WorkPlace(is_only_place=True)):
        assert not task_work(root, "3", place).patches


def test_a_short_id_is_not_found_by_accident():
    for short in ("3", "v2", "1-2", "2.1"):
        naming = [
            "Task {} adds tides",
            "Finish task {}",
            "Tides (task {})",
            "Tides\n\nTask: {}",
            "[{}] Tides",
        ]
        other = [
            "Move to {}",
            "Retry the task {} times",
            "Tides\n\n[{}] A footnote",
            "Tides (#{})",
            "sub-task {}",
        ]
        assert [one for one in (*naming, *other) if names_task(one.format(short), short)] == naming


def test_names_that_look_like_options_stay_names(repository, tmp_path):
    option = f"--output={tmp_path}/written"
    repository.commit(f"Work on {option}", {"--stat": "1\n"})

    for place in (WorkPlace((option,)), WorkPlace(branch=option), WorkPlace(branch="main", base=option)):
        assert not task_work(repository.root, "t-1", place).patches
    assert changed(task_work(repository.root, option, WorkPlace())) == [{"--stat": ["new"]}]
    assert not list(tmp_path.glob("written*"))


def test_the_working_tree_is_read_without_changing_a_byte(repository, files, tmp_path):
    assert "no uncommitted changes" in working_tree(files.root).remark
    (tmp_path / "secret").write_text("outside\n")
    (files.root / "link").symlink_to(tmp_path / "secret")
    repository.write({"poem.txt": POEM + "more\n", "new.py": "1\n", "new.bin": b"\0"})
    os.utime(files.root / "logo.png", (1, 1))
    before = files.every_byte()

    assert changed(working_tree(files.root)) == [
        {
            "poem.txt": [],
            "link": ["untracked", "link"],
            "new.bin": ["untracked", "binary"],
            "new.py": ["untracked"],
        }
    ]
    assert files.every_byte() == before


def test_no_repository_no_git_and_no_commit_yet(files, monkeypatch):
    assert not task_work(files.root, "t-1", WorkPlace()).has_working_tree
    Repository(files.root).write({"new.py": "1\n"})
    assert "No commit names" in task_work(files.root, "t-1", WorkPlace()).remark
    assert changed(working_tree(files.root)) == [{"new.py": ["untracked"]}]
    monkeypatch.setenv("PATH", str(files.root))
    assert "git 2.31 or later is missing" in working_tree(files.root).remark


def test_a_history_that_cannot_be_read_is_not_called_empty(repository):
    first = repository.git("rev-parse", "HEAD")
    repository.commit("Second")
    (repository.root / ".git/objects" / first[:2] / first[2:]).unlink()

    assert "cannot read the history" in task_work(repository.root, "task-0", WorkPlace()).remark


def lose(repository, name):
    """Removes an object from the repository, and returns its id."""
    found = repository.git("rev-parse", name)
    (repository.root / ".git/objects" / found[:2] / found[2:]).unlink()
    return found


@pytest.mark.parametrize("lost", ["feature:branch.py", "feature^{tree}", "feature~", "feature"])
def test_a_branch_that_lacks_an_object_is_not_called_unchanged(repository, lost):
    repository.git("checkout", "-q", "-b", "feature")
    repository.commit("One", {"first.py": "0\n"})
    repository.commit("Two", {"branch.py": "1\n"})
    repository.git("checkout", "-q", "main")
    missing = lose(repository, lost)

    work = task_work(repository.root, "3", WorkPlace(branch="feature"))

    assert not work.patches
    assert "work is not known. `git " in work.remark
    assert missing in work.remark


def test_a_commit_that_cannot_be_read_is_named_beside_those_that_can(repository):
    repository.commit("Damaged, task-7", {"a.py": "1\n"})
    repository.commit("Sound, task-7", {"b.py": "2\n"})
    missing = lose(repository, "HEAD:a.py")

    work = task_work(repository.root, "task-7", WorkPlace())

    assert [patch.subject for patch in work.patches] == ["Sound, task-7"]
    assert work.remark.startswith("Not shown: 1 more commit. `git show` failed: ")
    assert missing in work.remark


def test_a_damaged_repository_is_not_called_no_repository(repository):
    (repository.root / ".git/config").write_text("[broken")

    for work in (task_work(repository.root, "task-0", WorkPlace()), working_tree(repository.root)):
        assert "failed: bad config line" in work.remark


def test_a_worktree_with_a_broken_link_leaves_the_branch(repository, tmp_path):
    repository.git("checkout", "-q", "-b", "feature")
    repository.commit("Nameless", {"branch.py": "1\n"})
    repository.git("checkout", "-q", "main")
    (tree := tmp_path / "tree").mkdir()
    (tree / ".git").write_text(f"gitdir: {tmp_path}/gone\n")

    work = task_work(repository.root, "3", WorkPlace(branch="feature", worktree=tree))

    assert changed(work) == [{"branch.py": ["new"]}]
    assert (
        "cannot read the task's worktree" in task_work(repository.root, "3", WorkPlace(worktree=tree)).remark
    )


def test_the_net_change_leaves_out_what_others_committed_in_between(repository, files):
    first = repository.commit("Try, task-7", {"poem.txt": poem(n1="draft"), "gone.py": "1\n"})
    repository.commit("Somebody else", {"poem.txt": poem(n1="draft", n10="theirs"), "theirs.py": "1\n"})
    (files.root / "gone.py").unlink()
    head = repository.commit("Again, task-7", {"poem.txt": poem(n1="final", n10="theirs", n18="more")})
    before = files.every_byte()

    work = task_work(files.root, "task-7", WorkPlace())

    assert (changed(work), work.head) == ([{"poem.txt": []}], head)
    assert edits(work) == ["-line 1", "+final", "-line 18", "+more"]
    assert edits(task_work(files.root, "task-7", WorkPlace(), since(first))) == [
        *("-1", "-draft", "+final", "-line 18", "+more")
    ]
    assert (
        "No commit has changed anything" in task_work(files.root, "task-7", WorkPlace(), since(head)).remark
    )
    assert (
        "git no longer has 1234567" in task_work(files.root, "task-7", WorkPlace(), since("1234567")).remark
    )
    assert files.every_byte() == before

    repository.commit("Somebody else", {"poem.txt": poem(n1="overruled", n10="theirs", n18="more")})
    repository.commit("Last, task-7", {"poem.txt": poem(n1="overruled", n10="theirs", n18="most")})
    assert changed(task_work(files.root, "task-7", WorkPlace())) == [
        {"poem.txt": ["with other commits' edits"]}
    ]


def test_a_commit_that_was_pushed_and_then_amended_is_superseded(repository):
    root, old = repository.root, repository.commit("Work, task-7", {"a.py": "old\n", "b.py": "same\n"})
    repository.git("update-ref", "refs/remotes/origin/main", old)
    repository.write({"a.py": "new\n"})
    repository.git("commit", "-qa", "--amend", "-m", "Better work, task-7")
    new = repository.git("rev-parse", "HEAD")

    work = task_work(root, "task-7", WorkPlace())

    assert (edits(work), work.head) == (["+new", "+same"], new)
    assert work.remark == f"{old[:7]} is superseded by {new[:7]}, and left out."
    assert edits(task_work(root, "task-7", WorkPlace(), since(old))) == ["-old", "+new"]
    remarks = {
        one.commit: one.remark
        for one in task_work(root, "task-7", WorkPlace(), WorkQuery(DiffScope.COMMITS)).patches
    }
    assert remarks == {old: f"superseded by {new[:7]}", new: ""}

    repository.git("checkout", "-q", "-b", "later")
    later = repository.commit("Better work, task-7", {"c.py": "later\n"})
    repository.git("checkout", "-q", "main")
    work = task_work(root, "task-7", WorkPlace())
    assert f"{later[:7]} is not on the checked-out branch." in work.remark and "+later" in edits(work)


def test_a_shallow_clones_oldest_commit_is_not_said_to_add_every_file(repository, tmp_path):
    repository.commit("Work, task-7", {"poem.txt": poem(n1="fix")})
    repository.git("clone", "-q", "--depth", "1", f"file://{repository.root}", str(tmp_path / "shallow"))

    work = task_work(tmp_path / "shallow", "task-7", WorkPlace())

    assert (work.patches, work.is_unknown) == ((), True)
    assert "shallow clone's history ends" in work.remark
    assert "shallow clone" in task_work(tmp_path / "shallow", "task-0", WorkPlace()).remark


def test_uncommitted_edits_stand_apart_and_those_in_a_submodule_are_seen(repository, tmp_path):
    (tmp_path / "library").mkdir()
    Repository(tmp_path / "library").commit("Start", {"x": "1\n"})
    repository.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"), "lib"
    )
    repository.commit("Work, task-7", {"a.py": "v1\n"})
    repository.write({"a.py": "v2\n", "lib/x": "2\n", "stray.py": "3\n", "dispute.md": "4\n"})

    work = task_work(repository.root, "task-7", WorkPlace(), WorkQuery(with_uncommitted=True), ["dispute.md"])

    assert changed(work) == [{".gitmodules": ["new"], "a.py": ["new"], "lib": ["new", "submodule"]}]
    assert {file.path: file.remarks for file in work.uncommitted.files} == {
        "a.py": [],
        "lib/x": ["in the submodule lib"],
    }
    assert work.other_uncommitted == 1
    assert "lib/x" in changed(working_tree(repository.root))[0]


def test_a_branch_is_compared_without_what_it_has_taken_from_its_target(repository):
    root, place = repository.root, WorkPlace(branch="feature", base="main")
    repository.git("checkout", "-q", "-b", "feature")
    reviewed = repository.commit("One", {"poem.txt": poem(n1="draft")})
    repository.git("checkout", "-q", "main")
    repository.commit("On main", {"poem.txt": poem(n10="theirs"), "main.py": "1\n"})
    assert (task_work(root, "3", place).behind, edits(task_work(root, "3", place))) == (
        1,
        ["-line 1", "+draft"],
    )

    repository.git("checkout", "-q", "feature")
    repository.git("merge", "-q", "main", "-m", "Take main in")
    repository.commit(
        "Two", {"poem.txt": poem(n1="final", n10="theirs"), ".gitattributes": "poem.txt linguist-generated\n"}
    )

    work = task_work(root, "3", place, since(reviewed))
    assert (work.behind, edits(work)[1:]) == (0, ["-draft", "+final"])
    assert changed(work) == [{".gitattributes": ["new"], "poem.txt": ["generated"]}]
    one_by_one = task_work(root, "3", place, WorkQuery(DiffScope.COMMITS))
    assert ([patch.subject for patch in one_by_one.patches], one_by_one.remark[:18]) == (
        ["One", "Two"],
        "Not shown: 1 merge",
    )
