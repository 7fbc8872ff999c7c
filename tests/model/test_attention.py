from datetime import timedelta

import pytest

from steroids_tui.model.attention import approved_by_models, need_label, needs_of, why_waiting
from tests.builders import NOW, ago, dispute, entry, lock, rejections, section, task

WEEK = timedelta(days=7)
EXPIRED = lock(expires=ago(minutes=10))


@pytest.fixture
def project(files):
    same = rejections(
        "Too slow", "Add tests for the cart", "add TESTS for cart!", "Add the tests for the cart"
    )
    tasks = [
        task("minor"),
        task("next"),
        task("expired", status="in_progress", lock=EXPIRED),
        task("section expired", status="in_progress", section="left"),
        task("not begun", section="left"),
        task("working", status="in_progress", lock=lock()),
        task("review", status="review"),
        task("reviewing", status="review", section="held"),
        task("loop", status="review", audit=rejections("Too slow", "Wrong colour", "No tests")),
        task("same", status="review", audit=same),
        task("loop ended", status="completed", audit=same),
        task("stuck", status="failed"),
        task("open", status="review"),
        task("stale", status="review"),
    ]
    disputes = [
        dispute("d1", "open"),
        dispute("d2", "stale", createdAt=ago(days=8)),
        dispute("d3", "minor", type="minor"),
        dispute("d4", "next", status="resolved"),
        dispute("d5", "deleted"),
    ]
    sections = [section("held", "Held", lock=lock()), section("left", "Left", lock=EXPIRED)]
    return files.write(tasks, sections, disputes).open()


def test_each_reason_is_found_and_the_most_urgent_come_first(project):
    snapshot = project.load()
    labels = [
        (key, need_label(need, snapshot.tasks[key], snapshot, project.history(snapshot.tasks[key])))
        for key, need in needs_of(snapshot, NOW, WEEK).items()
    ]

    assert labels == [
        ("stale", "stale dispute"),
        ("open", "open dispute"),
        ("stuck", "stuck: failed"),
        ("loop", "rejection loop"),
        ("same", "same rejection"),
        ("review", "needs review"),
        ("expired", "lock expired"),
        ("section expired", "lock expired"),
        ("minor", "minor dispute"),
    ]


def test_a_waiting_task_says_why(project):
    snapshot = project.load()
    reasons = {
        "stale": "Held by a stale dispute",
        "open": "Held by a dispute, opened 3h ago: approach",
        "working": "Locked by runner runner-1 until",
        "reviewing": "Its section is locked",
        "stuck": "No runner picks up a task that is failed",
        "expired": "expired 10m ago",
        "section expired": "expired 10m ago",
        "review": "no runner holds it",
        "not begun": "Waiting for a runner, behind",
    }

    for key, reason in reasons.items():
        assert reason in why_waiting(snapshot.tasks[key], snapshot, NOW, WEEK)
    assert why_waiting(snapshot.tasks["loop ended"], snapshot, NOW, WEEK) == ""


def test_only_a_models_standing_approval_since_the_last_look_is_listed(files):
    def approved(task_id, *later, **details):
        audit = [entry("review", "completed", approved=True, **details), *later]
        return task(task_id, status=audit[-1]["status"], audit=audit)

    reopening = entry("completed", "in_progress", by="human:tester", approved=False)
    tasks = [approved("new"), approved("old", at=ago(days=2)), approved("mine", by="human:tester")]
    snapshot = files.write([*tasks, approved("reopened", reopening)]).open().load()

    assert [one.id for one in approved_by_models(snapshot, NOW - timedelta(days=1))] == ["new"]
    assert [one.id for one in approved_by_models(snapshot, None)] == ["new", "old"]
