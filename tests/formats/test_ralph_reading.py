import os
import subprocess
from datetime import timedelta

import pytest

from steroids_tui.formats.ralph_team.repository import web_address
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.tasks import Stage
from steroids_tui.services.trust import grant
from tests.builders import NOW
from tests.formats.ralph_project import JOURNAL, STATE, build, move_on, open_project, read, spoil_one, write

SCOPED = "team-state-night.json"


@pytest.fixture
def team(tmp_path):
    build(tmp_path, NOW)
    return open_project(tmp_path)


def details(project, task_id):
    snapshot = project.load()
    return {one.label: one.value for one in project.details(snapshot.tasks[task_id], snapshot)}


def states(project, now=NOW):
    return {one.id: one.state(now, timedelta(minutes=5)) for one in project.runners()}


def test_tickets_with_their_titles_roles_and_history(team):
    snapshot = team.load()
    tasks = snapshot.tasks
    assert {task.stage for task in tasks.values()} == set(Stage)
    assert (tasks["22"].title, tasks["24"].title) == (
        "#22 Hiring: split into #23 and #24",
        "End a hire at any dock",
    )
    assert snapshot.section_name(tasks["27"]) == tasks["27"].actors[0].name == "backend-engineer"
    assert [entry.heading for entry in team.history(tasks["25"])] == [
        "Frontend Agent Iteration 3 | Issue #25",
        "PR #52 changes requested",
    ]
    assert (tasks["25"].rejections, tasks["25"].changed_at) == (1, NOW - timedelta(hours=3))
    assert [entry.heading for entry in snapshot.journal] == ["Planner Complete", "Architect Iteration 3"]
    assert snapshot.headline == "Sprint: First hires"
    assert details(team, "23")["PR"] == "https://example.com/town/cycles/pull/53"
    assert team.why_waiting(tasks["27"], snapshot) == "Waiting for #23 (pr_open), #24 (in_progress)."
    assert "architect" in team.why_waiting(tasks["28"], snapshot)
    assert "licence key" in team.why_waiting(tasks["26"], snapshot)


def test_a_reload_keeps_the_tasks_that_did_not_change(team):
    before, stamp = team.load(), team.stamp()
    moved = move_on(team.root)
    write(team.root, JOURNAL, "--- QA Agent | Issue #28 ---\nPut in at the top\n" + read(team.root, JOURNAL))
    assert team.stamp() != stamp
    assert [key for key, task in team.load().tasks.items() if task is not before.tasks[key]] == [moved, "28"]


def test_waves_come_in_their_order_and_before_the_roles(tmp_path):
    tickets = {"1": {"agent": "qa"}, "2": {"wave": 10, "agent": "qa"}, "3": {"wave": "2"}}
    write(tmp_path, STATE, {"tickets": tickets, "sprint": {"waves": {"2": {"milestone": "Beta"}, "3": None}}})
    sections = list(open_project(tmp_path).load().sections.values())
    assert [section.name for section in sections] == ["Wave 2", "Wave 3", "Wave 10", "qa"]
    assert sections[0].details[0][:2] == ("Milestone", "Beta")


def test_odd_values_are_shown_and_hide_nothing(tmp_path):
    tickets = [
        {"issue_number": "#7", "status": " In-Review ", "pr_number": "8", "depends_on": "1, #2"},
        {"issue_number": 7.0, "status": "On Hold", "title": 12, "notes": ["a", "b"], "started_at": "soon"},
        {"status": {"is": "done"}, "assigned_to": {"a": 1}, "wave": [], "depends_on": {}},
        None,
    ]
    write(tmp_path, STATE, {"tickets": tickets, "agents": {"qa": "working", "": None}, "sprint": "one"})
    project = open_project(tmp_path)
    snapshot = project.load()
    assert [(task.id, task.stage) for task in snapshot.tasks.values()] == [
        ("7", Stage.REVIEW),
        ("7~2", Stage.STUCK),
        ("item-3", Stage.STUCK),
    ]
    assert [problem.cause for problem in snapshot.problems] == [
        "ticket 4 of the list is not a JSON object",
        '"sprint" must be an object',
    ]
    assert details(project, "7")["Depends on"] == "#1 (not in this state file)\n#2 (not in this state file)"
    assert details(project, "7~2").items() >= {"Started": "soon", "Status as written": "On Hold"}.items()
    assert "3 tickets" in project.documents(None)[0].read()
    assert len(project.runners()) == 2


def test_each_run_has_its_own_ids_and_a_lone_one_has_plain_numbers(tmp_path):
    write(tmp_path, SCOPED, {"tickets": {"5": {"status": "done"}}})
    assert list(open_project(tmp_path).load().tasks) == ["5"]
    write(tmp_path, STATE, {"tickets": {"5": {"status": "ready"}}})
    project = open_project(tmp_path)
    assert {key: task.status for key, task in project.load().tasks.items()} == {
        "5": "todo",
        "5@night": "done",
    }
    (tmp_path / ".ralph-team" / SCOPED).unlink()
    snapshot = project.load()
    assert (list(snapshot.tasks), snapshot.problems) == (["5"], ())


def test_what_is_unreadable_is_reported_and_keeps_its_last_good_value(team):
    write(team.root, SCOPED, {"tickets": {"5": {"status": "done"}}, "agents": {"qa": {"status": "working"}}})
    team.load()
    spoil_one(team.root)
    write(team.root, SCOPED, '{"tickets": {\n"5": ')
    write(team.root, "current-tasks/backend.json", "[]")
    (team.root / ".ralph-team" / JOURNAL).unlink()
    os.mkfifo(team.root / ".ralph-team" / JOURNAL)
    snapshot = team.load()
    line = read(team.root).split('"29"')[0].count("\n") + 1
    assert {(problem.path.name, problem.line) for problem in snapshot.problems} == {
        (STATE, line),
        (SCOPED, 2),
        (JOURNAL, None),
        ("backend.json", 1),
    }
    assert list(snapshot.tasks) == [*map(str, range(21, 29)), "5@night"]
    assert (snapshot.tasks["24"].title, snapshot.tasks["24"].version) == ("End a hire at any dock", 1)
    assert "qa@night" not in states(team)


def test_the_only_state_file_broken_or_gone_is_an_error(team):
    team.load()
    path = write(team.root, STATE, "{\n<<<<<<< HEAD\n")
    with pytest.raises(BrokenFile, match="line 2: it has git conflict markers"):
        team.load()
    path.unlink()
    with pytest.raises(BrokenFile, match="gone"):
        team.load()
    assert not open_project(team.root).load().tasks


def test_agents_are_runners_with_their_newest_log(team):
    write(team.root, "logs/backend-issue-24-iter-1.log", "old", NOW - timedelta(hours=1))
    write(team.root, "logs/backend-2-issue-24-iter-9.log", "another agent's", NOW)
    write(team.root, "logs/run-team-20260310-110000.log", "the loop's", NOW)
    runners = {one.name: one for one in team.runners()}
    busy = runners["backend-engineer"]
    assert (busy.task_id, busy.step) == ("24", "iteration 2, next #27")
    assert busy.log_path.name == "backend-issue-24-iter-2.log"
    assert runners["architect"].log_path.read_text() == "the loop's"
    assert list(states(team).values()) == ["running", "idle", "idle", "blocked"]
    assert states(team, NOW + timedelta(hours=1))["backend-engineer"] is RunnerState.SILENT


@pytest.mark.parametrize(
    ("role", "status", "state"),
    [
        ("backend", "done", "idle"),
        ("reviewer", "decomposed", "idle"),
        ("backend-2", "pr-open", "idle"),
        ("reviewer", "pr-open", "running"),
        ("backend", "blocked", "blocked"),
    ],
)
def test_the_ticket_is_better_evidence_than_the_agent(tmp_path, role, status, state):
    agents = {role: {"status": "active", "current_ticket": 1}}
    write(tmp_path, STATE, {"tickets": {"1": {"status": status, "agent": "backend"}}, "agents": agents}, NOW)
    assert states(open_project(tmp_path)) == {role: state}


def test_documents(team):
    pages = {one.title: one.read() for one in team.documents(None)}
    assert list(pages) == [
        "Sprint",
        "Decision records",
        "Notes of backend",
        "Journal",
        "Design system",
        "Config",
    ]
    assert "9 tickets: 3 todo" in pages["Sprint"]
    assert "- ADR-002: Charge by the started quarter hour (proposed, 2026-03-09)" in pages["Decision records"]
    brief, notes = team.documents(team.load().tasks["24"])
    assert brief.is_inline
    assert "- A second report changes nothing" in brief.read()
    assert notes.read() == pages["Notes of backend"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_secrets_are_not_reached_through_a_link(team, link):
    secrets = write(team.root, "secrets.env", '{"tickets": {"1": {"title": "hunter2"}}}')
    team.runners()
    for name in (SCOPED, JOURNAL, "agents/backend.md", "logs/backend-issue-24-iter-2.log"):
        (secrets.parent / name).unlink(missing_ok=True)
        link(secrets, secrets.parent / name)
    snapshot = team.load()
    assert "hunter2" not in repr(snapshot)
    assert {problem.path.name for problem in snapshot.problems} == {SCOPED, JOURNAL}
    assert not any(one.log_path for one in team.runners())
    with pytest.raises(BrokenFile, match="never opened"):
        team.documents(snapshot.tasks["24"])[1].read()


def test_a_link_out_of_the_project_waits_for_trust(team, home):
    (home / "night.json").write_text('{"tickets": {"1": {"status": "done"}}}')
    (team.root / ".ralph-team" / SCOPED).symlink_to(home / "night.json")
    assert "without trust" in team.load().problems[0].cause
    grant(team, team.trust.waiting())
    assert "1@night" in team.load().tasks


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://me:p@ss@example.com/a/b.git", "https://example.com/a/b"),
        ("http://example.com:8080/a/b/?token=x", "http://example.com:8080/a/b"),
        ("ssh://git@example.com:2222/a/b.git", "https://example.com/a/b"),
        ("git@example.com:a/b.git\n", "https://example.com/a/b"),
        *[(nothing, "") for nothing in ("", "unknown", "/srv/git/b.git", "../a/b", "file://host/a/b")],
    ],
)
def test_web_address(remote, address):
    assert web_address(remote) == address


def test_links_come_from_the_config_and_else_from_git_as_the_branch_does(team):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@t", *arguments], cwd=team.root, check=True
        )

    repos = {"backend": "town/api", "frontend": "town/web"}
    write(
        team.root, "config.json", {"project_url": "https://me:hunter2@example.com/orgs/town", "repos": repos}
    )
    assert details(team, "25")["Issue"] == "https://example.com/town/web/issues/25"
    assert details(team, "26")["Issue"] == "#26"
    assert "hunter2" not in team.documents(None)[-1].read()
    git("init", "-q", "-b", "main")
    git("remote", "add", "origin", "https://hunter2@example.com/town/all.git")
    assert details(team, "26")["Issue"] == "https://example.com/town/all/issues/26"
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("switch", "-qc", "agent/qa/issue-26")
    (team.root / "hire_test.py").write_text("assert hire\n")
    git("add", "hire_test.py")
    git("commit", "-qm", "Test a hire")
    git("switch", "-q", "main")
    (patch,) = team.work(team.load().tasks["26"]).patches
    assert [file.path for file in patch.files] == ["hire_test.py"]
