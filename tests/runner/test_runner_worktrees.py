"""A runner that gives each task a worktree, runs the checks, and merges."""

import json
import shutil

import pytest

from tests.builders import task
from tests.cli.processes import PATIENCE
from tests.effort import by_effort
from tests.runner.conftest import APPROVE, HOLD
from tests.runner.repository import NOT_BROKEN, WRITE, repo  # noqa: F401

pytestmark = pytest.mark.slow

# ruff: noqa: F811

SAVE_PROMPT = 'cat > "$RIG/$STEROIDS_ROLE-prompt"'
CODERS = {
    "commits-nothing": WRITE,
    "commits-half": f"touch x; git add x; git commit -qm 1; mv x $STEROIDS_TASK_ID.txt; {WRITE}",
    "edits-the-state": f"{WRITE}; mkdir -p .steroids; ls > .steroids/tasks.json; git add -Af; git commit -m1",
    "leaves-its-branch": f"git switch -qc mine-$STEROIDS_TASK_ID; {WRITE}; git add -A; git commit -qm 1",
    "starts-a-history": f"git checkout -q --orphan new; {WRITE}",
    "hands-in-itself": f"{WRITE}; tui tasks update $STEROIDS_TASK_ID --status review",
}


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("tracked", "coders"), [(True, [*CODERS]), (False, by_effort(["edits-the-state"], [*CODERS]))]
)
def test_a_task_becomes_one_commit_with_only_its_own_work(repo, tracked, coders):
    cases = " ".join(f"{key}) {script};;" for key, script in CODERS.items())
    repo.start(*coders, tracked=tracked).agents(f"case $STEROIDS_TASK_ID in {cases} esac")
    assert repo.run()["summary"]["completed"] == len(coders)
    assert repo.subjects() == [f"Task {key}" for key in coders]
    for key in coders:
        commit = repo.work(key)["mergedAs"]
        assert repo.files_of(commit) == [f"{key}.txt"]
        assert repo.git("log", "-1", "--format=%(trailers:key=Task,valueonly)", commit) == key
        assert (repo.root / f"{key}.txt").read_text() == f"{key}\n"
        assert repo.files.task(key)["audit"][-1]["approval"]["approvedBy"] == "reviewer-model"
    assert repo.worktrees() == [] and not [one for one in repo.branches() if one.startswith("steroids/")]


@pytest.mark.parametrize("ignored", ["", ".steroids"])
def test_a_project_in_a_subfolder(repo, tmp_path, ignored):
    repo.files.write([task("a")])
    (tmp_path / ".gitignore").write_text(f"rig\n{ignored}\n")
    repo.git("init", "--initial-branch", "main", folder=tmp_path)
    repo.git("add", "--all", folder=tmp_path)
    repo.git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--message", "Start")
    repo.agents(
        f"{WRITE}; echo 1 > ../beside; tui tasks add Found",
        checks=[{"name": "here", "run": "test -d ../shop"}],
        setup="touch made",
    )
    repo.run("--max-tasks", "1")
    assert repo.files_of("main") == ["beside", "shop/a.txt"]
    assert repo.files.column("title") == ["Task a", "Found"]


def test_set_up_gets_the_included_ignored_files_and_leaves_nothing_in_the_commit(repo, home):
    repo.start("a", **{".gitignore": ".env\nsecret\n", ".worktreeinclude": ".env\nplain\n"})
    for name in (".env", "secret", "plain"):
        (repo.root / name).write_text("mine\n")
    coder = f'ls -A > "$RIG/seen"; {WRITE}; echo edited > .env; git add -A; git commit -qm All'
    repo.agents(coder, setup='cp .env made; echo once >> "$RIG/set-up"')
    repo.run()
    seen = set((repo.rig.folder / "seen").read_text().split())
    assert {".env", "made"} <= seen and not {"secret", "plain"} & seen
    assert (repo.files_of("main"), (repo.rig.folder / "set-up").read_text()) == (["a.txt"], "once\n")
    assert (repo.root / ".env").read_text() == "mine\n"
    assert [path.read_text() for path in home.glob(".steroids/worktrees/*/.*.kept/.env")] == ["edited\n"]


def test_included_files_are_copies_and_stay_out_even_if_the_coder_stops_ignoring_them(repo):
    repo.start("a", **{".gitignore": ".env\nmodules/\n", ".worktreeinclude": "\ufeff.env\r\nmodules/\r\n"})
    (repo.root / "modules").mkdir()
    for name in (".env", "modules/one"):
        (repo.root / name).write_text("mine\n")
    repo.agents('cat .env modules/one > "$RIG/seen"; echo 2 > modules/one; echo build > .gitignore')
    repo.run()
    assert (repo.files_of("main"), (repo.rig.folder / "seen").read_text()) == ([".gitignore"], "mine\n" * 2)
    assert (repo.root / "modules/one").read_text() == "mine\n"


def test_an_include_file_that_git_cannot_read_is_reported(repo):
    repo.start("a").agents()
    for data in (".env\n".encode("utf-16"), b".env\rmore\r"):
        (repo.root / ".worktreeinclude").write_bytes(data)
        assert "Save it as UTF-8" in repo.cli("runners", "start", "--quiet").err


def test_what_the_set_up_makes_hides_no_work_and_takes_no_file_off_the_target(repo):
    setup = "mkdir data modules; touch lock modules/one; ln -s /nowhere link"
    coder = "echo 1 > data/seed; touch modules/two; echo modules > .gitignore; echo mine > shared"
    repo.start("a").agents(coder, setup=setup, approval="person")
    repo.run()
    repo.commit("lock", "theirs\n")
    repo.commit("shared", "theirs\n")
    repo.cli("tasks", "approve", "a")
    repo.agents("echo both > shared", setup=setup)
    repo.run()
    assert (repo.subjects()[-1], repo.files_of("main")) == ("Task a", [".gitignore", "data/seed", "shared"])


def test_a_repository_that_the_coder_has_cloned_is_not_merged_as_an_empty_folder(repo):
    repo.start("a", tracked=False)
    repo.agents("if grep -q 'of its own'; then rm -rf vendor/.git; else git clone -q . vendor; fi")
    repo.run()
    assert repo.files_of("main") == ["vendor/.gitignore", "vendor/shared"]


@pytest.mark.parametrize("isolation", ["worktree", "shared"])
def test_red_checks_go_back_to_the_coder_and_cost_no_review(repo, isolation):
    coder = f'{SAVE_PROMPT}; {WRITE}; grep "is broken" "$RIG/coder-prompt" && rm broken || touch broken'
    repo.start("a").agents(coder, f"{SAVE_PROMPT}; {APPROVE}", isolation=isolation)
    repo.run()
    assert repo.rig.calls() == ["coder a", "coder a", "reviewer a"]
    shown = repo.cli.data("tasks", "show", "a")["task"]
    assert (shown["status"], shown["rejections"], shown["checks"][0]["passed"]) == ("completed", 1, True)
    prompt = (repo.rig.folder / "reviewer-prompt").read_text()
    assert "tests passed" in prompt and "a.txt" in prompt and "\n+a\n" in prompt


def test_checks_that_hang_count_towards_the_limit_of_rejections(repo):
    check = {"name": "slow", "run": "test ! -e a.txt || sleep 600", "timeout": "0.2s"}
    repo.start("a").agents("echo $$ > a.txt", checks=[check], maxRejections=2)
    repo.run()
    [dispute] = repo.files.disputes()
    assert (repo.rig.calls(), "timed out" in dispute["reviewerPosition"]) == (["coder a"] * 2, True)
    assert repo.subjects() == []


def test_a_large_diff_is_cut_and_leaves_room_for_the_small_files(repo):
    repo.start("a").agents("seq 200000 > a-large; echo small > z-small", f"{SAVE_PROMPT}; {APPROVE}")
    repo.run()
    prompt = (repo.rig.folder / "reviewer-prompt").read_text()
    assert len(prompt) < 70_000 and "more lines" in prompt and "\n+small" in prompt


@pytest.mark.parametrize(
    ("contents", "settings", "cause"),
    [
        ({"broken": ""}, {}, "main fails the check “tests” before any work"),
        ({"broken": ""}, {"isolation": "shared"}, "The project fails the check “tests” before any work"),
        ({}, {"setup": "echo No network; exit 1"}, "No network"),
    ],
)
def test_what_is_no_coders_fault_stops_the_runner_and_blames_nobody(repo, contents, settings, cause):
    repo.start("a", "b", **contents).agents(**settings)
    ended = repo.cli("runners", "start", "--quiet")
    assert (ended.code, cause in ended.err) == (1, True), ended.err
    assert (repo.rig.calls(), repo.files.column("status"), repo.files.disputes()) == ([], ["pending"] * 2, [])
    assert repo.cli.failure("runners", "wakeup") == (1, "RUNNER_FAILED")


def test_a_task_that_is_asked_for_may_mend_a_red_target(repo):
    repo.start("a", "mend", broken="").agents(f"[ $STEROIDS_TASK_ID = a ] || rm broken; {WRITE}")
    assert repo.cli.failure("runners", "start") == (1, "RUNNER_FAILED")
    repo.run("--task", "mend")
    repo.run()
    assert repo.subjects() == ["Task mend", "Task a"]


@pytest.mark.parametrize("hooks_path", [".git/hooks", ".ignored-hooks"])
def test_a_commit_hooks_complaint_goes_back_to_the_coder(repo, hooks_path):
    repo.start("a", **{".gitignore": ".ignored-hooks\n"})
    (folder := repo.root / hooks_path).mkdir(exist_ok=True)
    for name, script in {
        "pre-commit": "test ! -e untidy || { echo Tidy up; exit 1; }",
        "post-checkout": "exit 1",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    if hooks_path != ".git/hooks":
        repo.git("config", "core.hooksPath", hooks_path)
    repo.agents(f"{WRITE}; if grep -q 'Tidy up'; then rm untidy; else touch untidy; fi")
    repo.run()
    assert (repo.rig.calls(), repo.files_of("main")) == (["coder a", "coder a", "reviewer a"], ["a.txt"])


@pytest.mark.parametrize("verdict", [APPROVE, "tui tasks approve a"])
def test_what_a_reviewer_changes_is_never_merged(repo, verdict):
    repo.start("a").agents(reviewer=f"echo 2 > shared; git commit -qam Mine; touch more; {verdict}")
    repo.run()
    assert (repo.files.column("status"), repo.files_of("main")) == (["completed"], ["a.txt"])
    assert repo.git("show", "refs/steroids/set-aside/a-task-a:shared") == "2"


def test_a_coder_that_changes_nothing_completes_nothing(repo):
    repo.start("a").agents("git commit -q --allow-empty -m Done")
    repo.run()
    assert (repo.subjects(), "changed nothing" in repo.files.disputes()[0]["reason"]) == ([], True)


@pytest.mark.parametrize("isolation", ["worktree", "shared"])
@pytest.mark.parametrize("reviewer", [APPROVE, "tui tasks approve a"])
def test_with_both_a_models_approval_waits_for_a_person(repo, isolation, reviewer):
    repo.start("a").agents(reviewer=reviewer, approval="both", isolation=isolation)
    repo.run()
    repo.run()
    assert (repo.rig.calls(), repo.files.column("status")) == (["coder a", "reviewer a"], ["review"])
    assert "waits for a person" in repo.cli.data("tasks", "show", "a")["waiting"]
    assert repo.cli.data("tasks", "approve", "a")["task"]["status"] == "completed"


def test_with_a_person_approving_no_reviewer_is_needed(repo):
    repo.start("a", "b").agents(approval="person")
    config = json.loads(repo.rig.config_path.read_text())
    del config["ai"]["reviewer"]
    repo.rig.config_path.write_text(json.dumps(config))
    assert repo.run()["reason"] == "2 tasks in review wait for a person."
    assert (repo.rig.calls(), repo.subjects()) == (["coder a", "coder b"], [])


def test_a_conflict_goes_back_to_the_coder_and_then_to_review_again(repo):
    repo.in_review("a", coder="echo mine > shared")
    repo.commit("shared", "theirs\n")
    assert repo.cli.failure("tasks", "approve", "a") == (1, "NOT_MERGED")
    assert repo.files.task("a")["status"] == "in_progress"
    # The first try leaves the markers in.
    repo.agents("if grep -q 'Conflict markers are left'; then echo both > shared; fi")
    repo.run()
    assert repo.rig.calls() == ["coder a"] * 3 + ["reviewer a"]
    assert (repo.subjects(), (repo.root / "shared").read_text()) == (["By the person", "Task a"], "both\n")


def test_merges_that_keep_failing_end_with_a_person(repo):
    person = f'cd "{repo.root}"; echo $$ > shared; git commit -qm Theirs shared; {APPROVE}'
    repo.start("a").agents("echo mine $$ > shared", person, maxRejections=2)
    repo.run()
    assert (repo.rig.calls().count("coder a"), repo.work("a")["state"]) == (2, "blocked")
    assert "failed to merge 2 times" in repo.cli.data("tasks", "show", "a")["waiting"]


def test_a_missing_target_is_made_and_the_checkout_stays_as_it_is(repo):
    repo.start("a", "b").agents(target="night/one")
    repo.run()
    assert (repo.subjects("night/one"), repo.subjects()) == (["Task a", "Task b"], [])
    assert not (repo.root / "a.txt").exists()


def test_a_detached_head_is_refused_before_any_work(repo):
    repo.start("a").agents()
    repo.git("switch", "--detach")
    assert "is on no branch" in repo.cli("runners", "start").err
    assert repo.files.column("status") == ["pending"]


def test_a_worktree_that_was_wiped_is_made_again_from_its_branch(repo):
    repo.in_review("a")
    shutil.rmtree(repo.worktrees()[0]["path"])
    repo.cli.data("tasks", "approve", "a")
    assert repo.files_of("main") == ["a.txt"]


def test_a_task_starts_from_the_local_target_and_shows_how_far_behind_it_is(repo):
    repo.start("a").agents(approval="person")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.commit("shared", "Not pushed\n")
    repo.run()
    assert repo.work("a")["base"] == repo.git("rev-parse", "main")
    repo.commit("later", "")
    assert [one["behind"] for one in repo.worktrees()] == [1]
    project = repo.rig.project()
    [patch] = project.work(project.load().tasks["a"]).patches
    assert [file.path for file in patch.files] == ["a.txt"]


def test_a_task_gets_its_worktree_once_what_it_depends_on_is_merged(repo):
    repo.start("a", "b").agents(f'ls > "$RIG/seen"; {WRITE}', approval="person", checks=[])
    repo.cli.data("tasks", "update", "b", "--depends-on", "a")
    (repo.root / "a.txt").write_text("In the way")
    repo.run()
    assert repo.cli.failure("tasks", "approve", "a") == (1, "NOT_MERGED")
    repo.run()
    assert [one["taskId"] for one in repo.worktrees()] == ["a"]
    (repo.root / "a.txt").unlink()
    repo.cli.data("tasks", "merge", "a")
    repo.run()
    assert "a.txt" in (repo.rig.folder / "seen").read_text()


def test_the_persons_stash_is_not_taken_for_a_coders(repo):
    repo.start("a", tracked=False).agents(f"{WRITE}; {HOLD}")
    runner = repo.rig.start()
    repo.rig.held_agent()
    (repo.root / "shared").write_text("2\n")
    repo.git("stash")
    repo.rig.let_go()
    assert (runner.wait(PATIENCE), repo.files.column("status")) == (0, ["completed"])


def test_a_projects_checks_and_set_up_need_trust(repo):
    repo.in_review("a")
    (repo.files.folder / "config.yaml").write_text(
        json.dumps({"runners": {"checks": [{"name": "c", "run": 'touch "$RIG/ran"'}]}})
    )
    assert repo.cli.failure("runners", "start") == (5, "PERMISSION_DENIED")
    assert "not trusted" in repo.cli("tasks", "approve", "a").err
    assert not (repo.rig.folder / "ran").exists()
    assert 'The check “c” runs: touch "$RIG/ran"' in repo.cli.data("trust")["granted"]
    repo.cli.data("tasks", "merge", "a")
    assert (repo.rig.folder / "ran").exists()


@pytest.mark.parametrize(
    "runners", ["checks: [{name: tests}]", "checks: make test", "check: []", "isolation: tree"]
)
def test_a_mistake_in_the_settings_turns_no_safeguard_off(repo, runners):
    repo.start("a").agents()
    (repo.files.folder / "config.yaml").write_text(f"runners:\n  {runners}\n")
    assert repo.cli.failure("runners", "start") == (3, "CONFIG_ERROR")


def test_a_title_stays_text(repo):
    repo.start().agents(checks=[NOT_BROKEN])
    repo.files.write([task("../Ä b", "--amend $(touch x) `y`\n\nTask: other ~^:?*")])
    repo.agents("echo 1 > code")
    repo.run()
    assert repo.work("../Ä b")["branch"] == "steroids/a-b-amend-touch-x-y-task-other"
    assert repo.git("log", "-1", "--format=%(trailers:key=Task,valueonly)") == "../Ä b"


def test_count_starts_several(repo):
    repo.start("a", "b", "c").agents(maxConcurrent=2)
    assert repo.cli.failure("runners", "start", "--count", "3") == (6, "NO_SLOT")
    assert len(repo.run("--count", "2")["runners"]) == 2
    assert sorted(repo.subjects()) == ["Task a", "Task b", "Task c"]


def test_in_the_shared_folder_the_runner_commits_for_a_provider_only_what_was_clean(repo):
    repo.start("a", edited="1\n")
    (repo.root / "edited").write_text("the person's\n")
    (repo.root / "staged").write_text("the person's\n")
    repo.git("add", "staged")
    (repo.rig.folder / "claude").write_text("#!/bin/sh\necho 2 >> edited; echo 2 > shared; echo 2 > new\n")
    repo.rig.config_path.write_text("ai: {coder: {provider: claude}}\nrunners: {approval: person}")
    repo.run()
    assert (repo.subjects(), repo.files_of("main")) == (["Task a"], ["new", "shared"])
    assert repo.git("diff", "--cached", "--name-only") == "staged"


@pytest.mark.parametrize(
    ("other", "status"),
    [("git add b.txt; git commit -qm 'Task: b' b.txt", "in_progress"), ("true", "review")],
)
def test_in_the_shared_folder_another_runners_work_is_not_this_coders(repo, other, status):
    coder = f"if [ $STEROIDS_TASK_ID = a ]; then {HOLD}; else {WRITE}; {other}; fi"
    repo.start("a", "b").agents(coder, isolation="shared", checks=[], maxConcurrent=2)
    idle = repo.rig.start("--once")
    repo.rig.held_agent()
    repo.run("--once")
    repo.rig.let_go()
    idle.wait(PATIENCE)
    assert repo.files.column("status") == [status, "review"]
    if status == "review":
        assert "runners.isolation" in repo.files.task("a")["audit"][-1]["notes"]


def test_a_dependent_task_starts_from_its_merged_dependency(repo):
    coder = f'{SAVE_PROMPT}; ls > "$RIG/$STEROIDS_TASK_ID-saw"; {WRITE}'
    repo.start("b", "a").agents(coder, approval="person")
    repo.files.update("b", dependsOn=["a"])
    assert "“Task a” waits for a review, and holds up 1 task" in repo.run()["reason"]
    repo.cli.data("tasks", "approve", "a")
    repo.run()
    assert "a.txt" in (repo.rig.folder / "b-saw").read_text()
    assert f"commit {repo.work('a')['mergedAs']}" in (repo.rig.folder / "coder-prompt").read_text()
