"""Sample projects with known results. STEROIDS_TUI_SAMPLES names the folder that has them."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from steroids_tui.formats.ralph_team.documents import parse_decisions
from steroids_tui.formats.ralph_team.journal import parse_journal
from steroids_tui.model.changes import Assign, SetBlockedReason, SetStatus
from tests.formats.ralph_project import JOURNAL, open_project, read

SAMPLES = os.environ.get("STEROIDS_TUI_SAMPLES")
EXPECTATIONS = sorted(Path(SAMPLES).glob("ralph-team/*/expected.json")) if SAMPLES else []

pytestmark = pytest.mark.skipif(not SAMPLES, reason="STEROIDS_TUI_SAMPLES is not set")


@pytest.fixture(params=EXPECTATIONS, ids=lambda path: path.parent.name)
def sample(request, tmp_path):
    root = shutil.copytree(request.param.parent, tmp_path / "sample")
    for path in (root, *root.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)
    return root, json.loads(request.param.read_text())


def test_the_samples_are_found():
    assert EXPECTATIONS


def test_tickets(sample):
    root, expected = sample
    snapshot = open_project(root).load()
    others = expected.get("other_state_files", {})
    runs = {"": expected} | {
        f"@{name[len('team-state-') : -len('.json')]}": run for name, run in others.items()
    }
    assert snapshot.problems == ()
    assert list(snapshot.tasks) == [
        f"{ticket['number']}{suffix}" for suffix, run in runs.items() for ticket in run["tickets"]
    ]
    for suffix, run in runs.items():
        tasks = [snapshot.tasks[f"{ticket['number']}{suffix}"] for ticket in run["tickets"]]
        assert Counter(task.status for task in tasks) == run["status_counts"]
        for task, ticket in zip(tasks, run["tickets"], strict=True):
            assert (task.status, task.assignee or None) == (ticket["status"], ticket["assignee"])
            if title := ticket["title"] or run.get("titles_from_current_tasks", {}).get(task.id):
                assert task.title == title
            else:
                assert task.title.split()[0] == f"#{ticket['number']}"


def test_journal(sample):
    root, expected = sample
    parsed = parse_journal(read(root, JOURNAL))
    entries = [
        entry for entry in parsed if not re.fullmatch(r"Guardrail|PR #\d+ [a-z ]+", entry.shown.heading)
    ]
    assert (len(entries), len(parsed) - len(entries)) == (
        expected["progress_entries"],
        expected["progress_events"],
    )
    assert [entry.tickets for entry in entries] == [
        () if number is None else (str(number),) for number in expected["progress_tickets"]
    ]
    project = open_project(root)
    snapshot = project.load()
    shown = [
        *snapshot.journal,
        *(entry for task in snapshot.tasks.values() for entry in project.history(task)),
    ]
    assert set(shown) == {entry.shown for entry in parsed}
    assert all(entry.time for entry in shown)


def test_decision_records(sample):
    root, expected = sample
    _, records = parse_decisions(read(root, "architecture-decisions.md"))
    assert len(records) == expected["adrs"]
    assert [record.id or None for record in records] == expected["adr_ids"]
    assert all(record.status and record.date for record in records)


def test_every_change_to_every_ticket_is_undone_to_the_byte(sample):
    root, _ = sample
    project = open_project(root)
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    for kind, value in ((SetStatus, "blocked"), (Assign, "docs"), (SetBlockedReason, "Waiting for keys")):
        changes = [kind(task.id, task.revision, value) for task in project.load().tasks.values()]
        plan = project.apply(lambda _, changes=changes: changes)
        stored = open_project(root).load().tasks.values()
        assert all(value in (task.status, task.assignee, task.blocked_reason) for task in stored)
        project.apply(lambda _, plan=plan: [step.undo for step in plan.steps if step.undo])
        assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
