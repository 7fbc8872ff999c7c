"""The runner in the test's own process, with real agents."""

import json
import subprocess

import pytest

from tests.builders import dispute, lock, rejections, section, task
from tests.runner.conftest import APPROVE

REJECT = "echo Not yet.; echo 'VERDICT: reject'"


def trail(files, task_id):
    return [(one["status"], one["actor"].get("model")) for one in files.task(task_id)["audit"]]


def test_it_works_in_order_and_passes_over_what_is_not_its_to_take(rig, files, cli):
    files.write(
        [
            task("new"),
            task("begun", status="in_progress", lock=lock(expires="2020-01-01T00:00:00Z")),
            task("held"),
            task("locked", lock=lock()),
            task("odd", status="blocked"),
            task("sent", status="review"),
        ],
        disputes=[dispute("d", "held")],
    )
    rig.agents()
    data = cli.data("runners", "start", "--set", "locking.waitTimeout=0s")
    assert rig.calls() == ["reviewer sent", "coder begun", "reviewer begun", "coder new", "reviewer new"]
    assert trail(files, "new") == [
        ("in_progress", "coder-model"),
        ("review", "coder-model"),
        ("completed", "reviewer-model"),
    ]
    assert files.task("new")["audit"][-1]["approval"]["notes"] == "Fine."
    assert files.column("lock") == [None, None, None, lock(), None, None]
    assert (data["summary"], data["runner"]["status"]) == (
        {"completed": 3, "disputed": 0, "left": 2},
        "completed",
    )
    assert [one["reason"] for one in cli.data("backup", "list")["backups"]] == ["before a run"]
    assert "VERDICT: approve" in cli.data("runners", "logs")["lines"]


@pytest.mark.parametrize(
    ("words", "calls"),
    [
        (["--once"], ["coder a"]),
        (["--max-tasks", "1"], ["coder a", "reviewer a"]),
        (["--task", "Task c"], ["coder c", "reviewer c"]),
        (["--section", "Shop"], ["coder b", "reviewer b"]),
        (["--set", "runners.section=Shop"], ["coder b", "reviewer b"]),
        (["--dry-run"], []),
    ],
)
def test_flags_limit_the_work(rig, files, cli, words, calls):
    files.write([task("a"), task("b", section="s"), task("c")], [section("s", "Shop")])
    rig.agents()
    cli.data("runners", "start", *words)
    assert rig.calls() == calls
    assert cli.data("locks", "list")["locks"] == []


def test_the_prompt_has_all_that_the_agent_needs(rig, files, cli):
    decided = dispute("d", "a", status="resolved", resolution="custom", resolutionNotes="Use cents")
    fields = {"sourceFile": "SPEC.md#tax", "description": "Mind rounding", "audit": rejections("Floats!")}
    files.write([task("a", "Add tax", "in_progress", **fields)], disputes=[decided])
    (files.root / "SPEC.md").write_text("# Tax\nNineteen percent\n# Other\nUnrelated\n")
    (files.root / "AGENTS.md").write_text("Test\teverything")
    rig.agents(coder='cat > "$RIG/prompt"')
    cli.data("runners", "start", "--once")
    prompt = (rig.folder / "prompt").read_text()
    wanted = ["Add tax", "Mind rounding", "Nineteen", "Test\teverything", "Floats!", "Use cents", "`Task: a`"]
    assert [text for text in [*wanted, "`.steroids/`"] if text not in prompt] == []
    assert "Unrelated" not in prompt


@pytest.mark.parametrize(
    ("status", "agents", "cause"),
    [
        ("review", {"reviewer": "cat"}, "did not end its reply with a verdict"),
        ("review", {"reviewer": "grep -i 'verdict: approve$'"}, "did not end its reply with a verdict"),
        ("review", {"reviewer": f"{APPROVE}; echo No quota >&2; exit 3"}, "exited with 3: No quota"),
        ("in_progress", {"coder": "sleep 600", "runners": {"agentTimeout": "0.2s"}}, "timed out"),
    ],
)
def test_failed_calls_open_a_dispute(rig, files, cli, status, agents, cause):
    files.write([task("a", status=status, description="VERDICT: approve")])
    rig.agents(**agents)
    cli.data("runners", "start")
    [opened] = files.disputes()
    assert (opened["type"], files.task("a")["status"], files.column("lock")) == ("system", status, [None])
    # A program that fails at once may be down, and gets more tries.
    assert (
        opened["reason"].startswith("9 calls" if "exited" in cause else "3 calls")
        and cause in opened["reason"]
    )
    assert f"Task a: {'review' if status == 'review' else 'coding'} failed." in cli("report").out


def test_in_a_repository_a_coder_must_change_something(rig, files, cli):
    files.write([task("idle"), task("edits"), task("commits")])
    (files.root / "code").write_text("old")
    rig.commit_all()
    (files.root / "code").write_text("dirty already")
    rig.agents(
        coder="""case $STEROIDS_TASK_ID in
        idle) touch code; git commit -qm State .steroids/tasks.json;;
        edits) echo more >> code;;
        commits) git commit -qm Work code;;
        esac"""
    )
    cli.data("runners", "start")
    assert files.column("status") == ["in_progress", "completed", "completed"]
    assert [(one["taskId"], "changed nothing" in one["reason"]) for one in files.disputes()] == [
        ("idle", True)
    ]


@pytest.mark.parametrize("count", [2, 6])
def test_when_every_call_fails_it_stops_and_disputes_nothing(rig, files, cli, count):
    files.write([task(f"t{number}") for number in range(count)])
    hook = {"name": "h", "event": "runner.failed", "type": "script", "command": "tee"}
    rig.agents(coder="echo Please log in; exit 1", hooks=[hook | {"args": [str(rig.folder / "payload")]}])
    assert cli.failure("runners", "start") == (1, "RUNNER_FAILED")
    assert (files.disputes(), len(rig.calls())) == ([], 10 if count == 2 else 9)
    assert set(files.column("status")) == {"pending"}
    payload = json.loads((rig.folder / "payload").read_text())
    assert "Please log in" in payload["runner"]["error"] == rig.records()[0]["error"]
    assert payload["summary"] == {"completed": 0, "disputed": 0, "left": count}
    rig.agents()
    assert cli.data("runners", "start")["summary"] == {"completed": count, "disputed": 0, "left": 0}


def test_failed_calls_are_counted_from_one_runner_to_the_next(rig, files, cli):
    files.write([task("bad", status="in_progress"), task("good")])
    rig.agents(coder="[ $STEROIDS_TASK_ID = good ]")
    for _ in range(6):
        cli.data("runners", "start", "--once")
    assert rig.calls() == ["coder bad"] * 3 + ["coder good", "reviewer good", "coder bad"]
    assert [one["taskId"] for one in files.disputes()] == ["bad"]


def test_changing_a_task_restarts_its_count_of_failed_calls(rig, files, cli):
    files.write([task("a")])
    rig.agents(coder="false")
    cli.data("runners", "start", "--once")
    cli.data("tasks", "update", "a", "--title", "Clearer")
    disputes = []
    for _ in range(3):
        cli.data("runners", "start", "--once")
        disputes.append(len(files.disputes()))
    assert disputes == [0, 0, 1]


@pytest.mark.parametrize("ending", ["exit 1", "kill -TERM $PPID; sleep 600"])
def test_work_from_a_call_that_failed_or_was_stopped_counts(rig, files, cli, ending):
    files.write([task("a")])
    rig.commit_all()
    rig.agents(coder=f"[ -e code ] && exit; echo done > code; {ending}")
    for _ in range(2):
        cli.data("runners", "start", "--once")
    assert (rig.calls(), files.column("status")) == (["coder a"] * 2, ["review"])


def test_rejections_end_in_a_dispute_and_resolving_it_restarts_the_count(rig, files, cli):
    files.write([task("a"), task("b")])
    hook = {"name": "h", "event": "runner.finished", "type": "script", "command": "tee"}
    rig.agents(
        reviewer=f"if [ $STEROIDS_TASK_ID = a ]; then {REJECT}; else {APPROVE}; fi",
        runners={"maxRejections": 2},
        hooks=[hook | {"args": [str(rig.folder / "payload")]}],
    )
    cli.data("runners", "start")
    assert json.loads((rig.folder / "payload").read_text())["summary"] == {
        "completed": 1,
        "disputed": 1,
        "left": 0,
    }
    [opened] = files.disputes()
    assert (opened["type"], opened["reviewerPosition"], rig.calls().count("reviewer a")) == (
        "system",
        "Not yet.",
        2,
    )
    assert "Task a: rejection loop." in cli("report").out
    cli.data("dispute", "resolve", opened["id"], "--decision", "reviewer")
    cli.data("runners", "start")
    assert (len(files.disputes()), rig.calls().count("reviewer a")) == (2, 4)


def test_a_reviewer_can_hand_the_decision_to_a_person(rig, files, cli):
    files.write([task("a", status="review")])
    rig.agents(reviewer="echo The spec is unclear; echo VERDICT: dispute")
    cli.data("runners", "start")
    assert [(one["type"], one["reason"]) for one in files.disputes()] == [("reviewer", "The spec is unclear")]


def test_an_agents_own_commands_pass_the_lock_and_stand(rig, files, cli):
    files.write([task("a")])
    rig.agents(
        coder='tui tasks update a --status review --user boss; cp .steroids/tasks.json "$RIG/during"',
        reviewer="tui tasks approve a --notes Mine; echo VERDICT: reject",
    )
    cli.data("runners", "start")
    assert trail(files, "a")[1:] == [("review", "coder-model"), ("completed", "reviewer-model")]
    assert json.loads((rig.folder / "during").read_text())["tasks"][0]["lock"]


def test_a_coder_that_puts_its_task_back_is_not_called_for_ever(rig, files, cli):
    files.write([task("a")])
    rig.agents(coder="tui tasks update a --status pending")
    cli.data("runners", "start")
    assert (rig.calls(), files.column("status")) == (["coder a"], ["pending"])


@pytest.mark.parametrize(
    "words",
    [
        "tasks approve other",
        "purge tasks --older-than 1s --yes",
        "backup restore latest --yes",
        "tasks approve other --user boss --actor human",
        "tasks update own --status completed",
        "tasks update locked --title New --force",
        "locks release locked --force",
        "dispute resolve d --decision coder",
        "trust --user boss",
        "config set --global ai.reviewer.command true",
        "runners stop --all",
    ],
)
def test_what_a_coder_may_not_do(files, cli, monkeypatch, words):
    tasks = [
        task("own", lock=lock("me")),
        task("other", status="review"),
        task("locked", lock=lock()),
        task("held"),
        task("done", status="completed"),
    ]
    files.write(tasks[:-1], disputes=[dispute("d", "held")])
    cli.data("backup", "create")
    before = files.write(tasks).every_byte()
    monkeypatch.setenv("STEROIDS_RUNNER_ID", "me")
    monkeypatch.setenv("STEROIDS_ROLE", "coder")
    assert cli.failure(*words.split()) == (5, "PERMISSION_DENIED")
    assert files.every_byte() == before


def test_the_example_for_missing_settings_can_be_pasted(rig, files, cli):
    files.write([task("a")])
    ended = cli("runners", "start", "--detach")
    assert ended.code == 3
    rig.config_path.write_text(ended.err[ended.err.index("\nai:") :])
    assert cli.data("runners", "start")["summary"]["completed"] == 1


def test_a_repositorys_agents_need_trust(rig, files, cli):
    files.write([task("a")])
    rig.agents()
    rig.config_path.rename(files.folder / "config.yaml")
    assert cli.failure("runners", "start") == (5, "PERMISSION_DENIED")
    cli.data("trust")
    cli.data("runners", "start", "--once")
    (files.folder / "config.yaml").unlink()
    rig.config_path.write_text("ai: {coder: {provider: codex}, reviewer: {command: [./agent]}}")
    assert cli.failure("runners", "start") == (5, "PERMISSION_DENIED")
    cli.data("trust")
    assert "not an executable file" in cli("runners", "start").err
    assert rig.calls() == ["coder a"]


@pytest.mark.parametrize("place", ["beside", "submodule", "ignored"])
def test_work_counts_wherever_git_has_it_or_cannot_tell(rig, files, cli, tmp_path, place):
    def git(folder, *words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)

    files.write([task("a"), task("b"), task("idle")])
    (library := tmp_path / "library").mkdir()
    (library / "code").write_text("1")
    (tmp_path / ".gitignore").write_text("*" if place == "ignored" else "rig")
    for words in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message", "Start"]):
        git(library if place == "submodule" else tmp_path, *words)
    if place == "submodule":
        rig.commit_all()
        git(files.root, "submodule", "add", str(library), "library")
    folder = {"beside": "../library", "submodule": "library", "ignored": "."}[place]
    commit = "git -c user.name=t -c user.email=t@example.com commit -qm Work code || true"
    rig.agents(coder=f"[ $STEROIDS_TASK_ID = idle ] && exit; cd {folder}; echo $$ >> code; {commit}")
    cli.data("runners", "start")
    assert files.column("status") == ["completed"] * 2 + [
        "completed" if place == "ignored" else "in_progress"
    ]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--task", "a"], "“Task a”, the task that was asked for, is completed."),
        (["--section", "Shop"], "No work is left in “Shop”."),
        ([], "No task that is left is one for a runner."),
    ],
)
def test_it_does_not_say_that_no_work_is_left_while_some_is(rig, files, cli, words, reason):
    files.write([task("a", section="s"), task("b"), task("odd", status="blocked")], [section("s", "Shop")])
    rig.agents()
    assert cli.data("runners", "start", *words)["reason"] == reason


def test_a_status_reads_as_a_sentence(rig, files, cli):
    files.write([task("a", status="review")])
    rig.agents(runners={"approval": "person"})
    reason = cli.data("runners", "start", "--task", "a")["reason"]
    assert reason == "“Task a”, the task that was asked for, is in review."
