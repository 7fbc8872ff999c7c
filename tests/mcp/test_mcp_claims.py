"""What an agent may claim, and what it may not do, through the tools in this process."""

from datetime import timedelta

import pytest

from steroids_tui.mcp.tools import Tools
from steroids_tui.model.errors import Locked, NotPermitted, WrongState
from steroids_tui.model.tasks import Stage
from steroids_tui.services.backlog import next_task
from steroids_tui.services.changes import Operation
from steroids_tui.services.claims import OutsideCoder
from steroids_tui.services.disputes import resolve_dispute
from tests.builders import NOW, ago, dispute, entry, lock, rejections, task
from tests.formats.conftest import specimen  # noqa: F401

# ruff: noqa: F811


def tools_for(project):
    return Tools(OutsideCoder(project), "model")


def test_claims_follow_the_runners_order_and_pass_over_what_is_not_a_coders(files):
    files.write(
        [
            task("plain"),
            task("urgent", priority="urgent"),
            task("expired", lock=lock(expires=ago(hours=1))),
            task("sent-back", status="in_progress", audit=rejections("No")[:-1]),
            task("begun", status="in_progress", audit=[entry("pending", "in_progress")]),
            task("locked", lock=lock()),
            task("held", hold={"reason": "No keys"}),
            task("waiting", dependsOn=["plain"]),
            task("disputed"),
            task("review", status="review"),
            task("branch", status="in_progress", work={"branch": "steroids/branch", "state": "open"}),
        ],
        disputes=[dispute("d", "disputed")],
    )
    tools = tools_for(files.open())
    assert [tools.claim_task()["task"]["id"] for _ in range(4)] == ["sent-back", "urgent", "plain", "expired"]
    before, none = files.every_byte(), tools.claim_task()
    assert none["task"] is None and "begun “Task begun”" in none["reason"] and "No keys" in none["reason"]
    for key in ("locked", "held", "waiting", "disputed", "review", "branch"):
        with pytest.raises((Locked, WrongState)):
            tools.claim_task(key)
    with pytest.raises(WrongState, match="have not claimed"):
        tools.update_task("begun", "in progress")
    assert files.every_byte() == before
    assert tools.claim_task("begun")["task"]["history"][-1]["by"] == "model"


def test_a_claim_keeps_runners_away_until_its_session_ends(files):
    now = NOW
    project = files.write([task("a")]).open(clock=lambda: now)
    coder = OutsideCoder(project)
    coder.claim("model")
    for _ in range(5):
        now += timedelta(seconds=coder.renewal_seconds)
        coder.tend_claims("model", renew=True)
    assert next_task(project, project.load()).task is None
    coder.end()
    assert next_task(project, project.load()).task.id == "a"
    assert tools_for(project).claim_task()["task"] is None


def test_a_question_comes_back_with_its_answer(files):
    project = files.write([task("a")]).open()
    tools = tools_for(project)
    tools.claim_task()
    tools.ask_question("a", "Which bank?")
    resolve_dispute(Operation(project), "Task a", None, "The old one")
    assert tools.claim_task()["task"]["disputes"][0]["resolutionNotes"] == "The old one"


def test_under_a_runner_it_has_that_task_and_never_a_reviewers_rights(files, monkeypatch):
    for name, value in {"RUNNER_ID": "runner-1", "ROLE": "reviewer", "TASK_ID": "a"}.items():
        monkeypatch.setenv(f"STEROIDS_{name}", value)
    tools = tools_for(files.write([task("a", status="in_progress", lock=lock()), task("b")]).open())
    tools.update_task("a", "review")
    for refused in (tools.claim_task, lambda: tools.update_task("a", "completed")):
        with pytest.raises(NotPermitted):
            refused()
    assert (files.task("a")["status"], files.task("a")["lock"]) == ("review", lock())


def test_in_every_format_it_reads_and_finishes_nothing(specimen):
    project = specimen.open()
    tools = tools_for(project)
    listed = tools.list_tasks("all")["tasks"]
    assert [tools.show_task(one["id"])["task"]["title"] for one in listed] == [one["title"] for one in listed]
    key = next(one.id for one in project.load().tasks.values() if one.stage is Stage.REVIEW)
    for status in (one for one, stage in project.workflow.stages.items() if stage is Stage.DONE):
        with pytest.raises(NotPermitted):
            tools.update_task(key, status)
    if project.delegates:
        with pytest.raises(NotPermitted):
            tools.add_task("Runs another program")
    assert tools.list_tasks("all")["tasks"] == listed
