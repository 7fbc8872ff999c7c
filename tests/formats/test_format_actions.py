"""The keys and commands that only some formats have."""

import os
import subprocess
import threading
from contextlib import closing

import psutil
import pytest

from steroids_tui.formats.rover import delegation
from steroids_tui.model.changes import StopTask
from steroids_tui.model.errors import WriteFailed
from steroids_tui.system.logs import LogStream
from tests.formats import ralph_project
from tests.formats.conftest import Specimen
from tests.formats.rover_project import install_stand_in, stand_in_calls
from tests.formats.sqlite_project import IDS, add_entry
from tests.ui.driver import DEADLINE, opened, until


@pytest.fixture
def rover(tmp_path, monkeypatch, command):
    (folder := tmp_path / "bin").mkdir()
    install_stand_in(folder)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    made = Specimen("rover", tmp_path / "shop")
    made.calls = lambda: stand_in_calls(folder)
    command.data("trust", "--yes")
    return made


async def test_skip_reset_and_note_in_a_database(tmp_path):
    async with opened(Specimen("steroids-sqlite", tmp_path / "shop")) as ui:
        assert ui.app.main.tasks.current_task.rejections == 1
        await ui.press("0", "N", *"Use UTC", "enter")
        await ui.sees("Use UTC")
        await ui.press("z", *"By hand", "enter")
        assert "30 minutes" in ui.notice
        task = ui.app.main.tasks.current_task
        assert (task.status, task.rejections) == ("skipped", 0)


def test_the_same_from_the_command_line(tmp_path, command):
    Specimen("steroids-sqlite", tmp_path / "shop")
    assert command.data("tasks", "update", "Renew", "--reset-rejections")["task"]["rejections"] == 0
    command.data("tasks", "note", "Renew", "Use UTC")
    assert "Use UTC" in command("tasks", "show", "Renew").out
    assert command.data("tasks", "skip", "Renew", "--partial")["task"]["status"] == "partial"


async def test_a_database_is_planned_with_the_same_keys(tmp_path):
    async with opened(Specimen("steroids-sqlite", tmp_path / "shop")) as ui:
        session, key = ui.app.session, ui.app.main.tasks.current_task.id
        await ui.press("<", *"Extend", "enter")
        assert session.snapshot.tasks[key].depends_on == (IDS["next"],)
        await ui.press("ctrl+t")
        await ui.sees("calls are deleted")
        await ui.press("n", "d", "y")
        assert key not in session.snapshot.tasks
        await ui.press("u")
        assert session.snapshot.tasks[key].depends_on == (IDS["next"],)
        await ui.press("h", "G", "^", "l", "<", *"Members", "enter")
        section = session.snapshot.sections["s-reports"]
        assert (section.priority, section.depends_on) == (90, ("s-loans", "s-members"))


def test_a_database_is_planned_with_the_same_flags(tmp_path, command):
    shop = Specimen("steroids-sqlite", tmp_path / "shop")
    flags = ("--priority", "urgent", "--depends-on", "Members", "--no-depends-on", "Loans")
    section = command.data("sections", "update", "Reports", *flags)["section"]
    assert (section["priority"], section["dependsOn"]) == (0, ["s-members"])
    assert command.failure("sections", "update", "Reports", "--priority", "soon")[0] == 2

    command.data("tasks", "update", "Renew", "--depends-on", "Extend", "--depends-on", "Merge duplicate")
    assert command.data("tasks", "show", "Renew")["waiting"] == "Waiting for “Extend a loan” (pending)."
    command.data("tasks", "update", "Renew", "--no-depends-on", "Extend")
    assert IDS["review"] in command.listed("--filter", "is:ready")
    assert command("tasks", "reset", "Renew").code
    assert command.data("tasks", "reset", "Renew", "--yes")["task"]["status"] == "pending"

    # The reason in the task's row is from an earlier block.
    add_entry(shop.root, "blocked", "merge_pending", "blocked_error", notes="[merge_queue] No approved_sha")
    assert command.data("tasks", "show", "Reserve")["task"]["blockedReason"] == "No approved_sha"

    command.data("dispute", "resolve", "Merge duplicate", "--decision", "reviewer")
    command.data("dispute", "create", "Merge duplicate", "--reason", "scope")
    assert (
        command.data("dispute", "resolve", "Merge duplicate", "--decision", "coder")["dispute"]["reason"]
        == "scope"
    )

    ended = command("--json", "config", "set", "ai.coder.model", "other").envelope
    assert "--global" in ended["warnings"][0] and ended["data"]["value"] != "other"
    assert "--global" in command("config", "show", "ai").err
    assert (
        command("--json", "config", "set", "ai.coder.model", "other", "--global").envelope["warnings"] == []
    )


async def test_assign_block_and_read_in_a_ralph_team(tmp_path):
    async with opened(Specimen("ralph-team", tmp_path / "shop")) as ui:
        await ui.press("@", *"qa", "enter", "W", *"No dock", "enter")
        task = ui.app.main.tasks.current_task
        assert (task.assignee, task.blocked_reason) == ("qa-agent", "No dock")
        await ui.press("u")
        assert ui.notice.startswith("Undone") and ui.alerts == []
        await ui.press("D", *"decision", "enter")
        await ui.sees("ADR-")
        await ui.press("escape", "3")
        await ui.sees("Planner Complete")


def test_a_number_names_only_the_ticket_of_that_number(tmp_path, command):
    Specimen("ralph-team", tmp_path / "shop")
    assert command.data("tasks", "update", "#23", "--assignee", "qa")["task"]["assignee"] == "qa"
    assert {command.failure("tasks", "show", number) for number in ("2", "3")} == {(4, "NOT_FOUND")}


def test_a_ralph_teams_secrets_are_in_no_diff(tmp_path):
    team = Specimen("ralph-team", tmp_path / "shop")
    subprocess.run(["git", "init", "-q"], cwd=team.root, check=True)
    (team.root / ".ralph-team/secrets.env").write_text("TOKEN=hunter2\n")
    (team.root / "dock.py").write_text("capacity = 12\n")
    work = repr(team.open().working_tree())
    assert "dock.py" in work and "secrets.env" not in work


def test_a_command_asks_before_it_runs_rover(rover, command):
    assert command.failure("tasks", "stop", "5")[1] == "CONFIRMATION_REQUIRED"
    assert "rover stop 5" in command("tasks", "stop", "5", "--dry-run").err
    assert rover.calls() == []
    command.data("tasks", "restart", "4", "--yes")
    assert "restart" in rover.calls()[-1]["arguments"]


async def test_each_call_of_rover_is_shown_first_even_in_bulk(rover):
    async with opened(rover) as ui:
        assert "a Merge" in ui.footer
        await ui.press("space", "a")
        assert "rover merge 3" in ui.prose and rover.calls() == []
        await ui.press("escape", "escape", "R", "x")
        assert "rover stop 5" in ui.prose and "erases" in ui.prose
        await ui.press("enter")
        assert "stop" in rover.calls()[-1]["arguments"]


async def test_a_streamed_log_is_followed_and_its_program_ends_with_it(tmp_path):
    stream = LogStream(["sh", "-c", "echo $$; exec sleep 600"], tmp_path)
    lines = []
    await until(lambda: lines.extend(end.lines if (end := stream.read()) else ()) or lines)
    stream.close()
    assert not psutil.pid_exists(int(lines[0])) and not stream.path.exists()


async def test_nothing_is_shown_as_done_until_rover_answers(rover, monkeypatch):
    answer = threading.Event()

    def slow_failure(*_):
        answer.wait(DEADLINE)
        raise WriteFailed("`rover merge` failed: a conflict.")

    monkeypatch.setattr(delegation, "call_rover", slow_failure)
    async with opened(rover) as ui:
        await ui.press("space", "a")
        ui.send("enter")
        try:
            await until(lambda: "merging" in ui.text, lambda: ui.text)
            assert "2/9" in ui.lines[0] and "Asked Rover to merge 1 task" in ui.notice
            task = ui.app.session.snapshot.tasks["3"]
            assert (
                "wait for Rover"
                in ui.app.workspace.controller.objection([StopTask("3", task.revision)]).message
            )
            moved, before = rover.move_on(), ui.app.session.snapshot
            await until(lambda: ui.app.session.snapshot.tasks[moved].status != before.tasks[moved].status)
        finally:
            answer.set()
        await ui.until(lambda: ui.alerts)
        assert ui.alerts == ["Not done: `rover merge` failed: a conflict."]
        assert ui.app.session.snapshot.tasks["3"].status == "completed"


def test_a_dry_run_gives_the_status_that_rover_would_leave(rover, command):
    assert command.data("tasks", "approve", "3", "--dry-run")["task"]["status"] == "merged"


@pytest.mark.parametrize("name", ["rover", "ralph-team"])
def test_init_asks_before_it_hides_another_tools_project(name, tmp_path, command):
    root = Specimen(name, tmp_path / "shop").root
    assert command.failure("init")[1] == "CONFIRMATION_REQUIRED"
    assert not (root / ".steroids").exists()
    assert f"--format {name}" in command("init", "--yes").err
    assert command.data("init")["changed"] is False


def test_a_skipped_task_says_what_will_become_of_it(tmp_path, command):
    Specimen("steroids-sqlite", tmp_path / "shop")
    assert "after 30 minutes" in command("tasks", "show", "Print membership").out
    command.data("tasks", "skip", "Renew", "--partial")
    assert "No runner picks it up" in command("tasks", "show", "Renew").out


def test_a_ticket_does_not_repeat_what_its_wave_says(tmp_path, command):
    (team := tmp_path / "shop/.ralph-team").mkdir()
    (team / "team-state.json").write_text(
        '{"tickets": {"1": {"status": "ready", "wave": 1, "milestone": "Spring"}},'
        ' "sprint": {"waves": {"1": {"milestone": "Spring", "status": "active"}}}}'
    )
    shown = command("tasks", "show", "1").out
    assert shown.count("Spring") == 1 and "Section status: active" in shown


def test_agent_settings_need_no_trust_where_we_start_no_agent(tmp_path):
    database = Specimen("steroids-sqlite", tmp_path / "shop")
    (database.root / ".steroids/config.yaml").write_text("ai: {coder: {provider: claude}}\n")
    with closing(database.open()) as project:
        assert project.trust.waiting() == []


async def test_the_sections_of_a_run_with_a_long_scope_can_be_told_apart(tmp_path):
    team = Specimen("ralph-team", tmp_path / "shop")
    tickets = {"1": {"wave": 1}, "2": {"wave": 2}}
    for name in ("team-state-security-hardening-a.json", "team-state-security-hardening-b.json"):
        ralph_project.write(team.root, name, {"tickets": tickets})
    async with opened(team) as ui:
        for label in ("…a · Wave 1", "…a · Wave 2", "…b · Wave 1"):
            await ui.sees(label)
