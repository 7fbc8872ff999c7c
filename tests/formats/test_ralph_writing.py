import json
import os
from contextlib import nullcontext

import pytest

from steroids_tui.formats.ralph_team import storage
from steroids_tui.model.changes import AddNote, Approve, Assign, SetBlockedReason, SetStatus
from steroids_tui.model.errors import BadArguments, BrokenFile, Conflict, NotPermitted, WriteFailed
from tests.builders import NOW, TESTER
from tests.formats.ralph_project import JOURNAL, STATE, build, move_on, open_project, read, write

SCOPED = "team-state-night.json"
LIVE = (
    '\ufeff{ "x":1.50,\r\n\t"tickets": {\r\n'
    '\t\t"9": {"status" : "In\\u002dProgress", "agent" : "qa", "agent_type" : "backend", "é" : [ ]},\r\n'
    '\t\t"3": {\r\n\t\t\t"status": "ready"\r\n\t\t},\r\n\t\t"4": {}, "5": {"agent_type":"qa"}\r\n} }'
)
DOCUMENTED = '{"tickets": [{"issue_number": 3, "status": "blocked", "blocked_reason": "Keys"}]}\n'


@pytest.fixture
def team(tmp_path):
    build(tmp_path, NOW)
    return open_project(tmp_path)


def change(project, kind, task_id, *values):
    return project.apply(lambda snapshot: [kind(task_id, snapshot.tasks[task_id].revision, *values)])


@pytest.mark.parametrize(
    ("text", "kind", "task_id", "value", "old", "new"),
    [
        (LIVE, SetStatus, "9", "todo", '"In\\u002dProgress"', '"ready"'),
        (LIVE, SetStatus, "3", "review", '"ready"', '"pr-open"'),
        (LIVE, SetStatus, "4", "done", "{}", '{"status": "done"}'),
        (LIVE, Assign, "9", "docs", ' : "qa"', ' : "docs"'),
        (LIVE, Assign, "9", "", '"qa", "agent_type" : "backend"', 'null, "agent_type" : null'),
        (LIVE, Assign, "5", "docs", '"agent_type":"qa"', '"agent_type":"docs"'),
        (LIVE, Assign, "3", "qa", '"ready"', '"ready",\r\n\t\t\t"agent": "qa"'),
        (LIVE, SetBlockedReason, "9", 'A "b"\nç', "[ ]", '[ ], "blocked_reason" : "A \\"b\\"\\nç"'),
        (DOCUMENTED, SetStatus, "3", "in-progress", '"blocked"', '"in_progress"'),
        (DOCUMENTED, SetStatus, "3", "ready", '"blocked"', '"todo"'),
        (DOCUMENTED, Assign, "3", "qa", '"Keys"', '"Keys", "assigned_to": "qa"'),
        (DOCUMENTED, SetBlockedReason, "3", "", '"Keys"', "null"),
    ],
    ids=lambda value: {LIVE: "live", DOCUMENTED: "documented"}.get(value),
)
def test_only_the_value_changes_and_an_undo_restores_every_byte(
    tmp_path, text, kind, task_id, value, old, new
):
    write(tmp_path, STATE, text)
    project = open_project(tmp_path)
    plan = change(project, kind, task_id, value)
    assert read(tmp_path) == text.replace(old, new) != text
    assert plan.steps[0].edits[-1].after == open_project(tmp_path).load().tasks[task_id]
    project.apply(lambda _: [plan.steps[0].undo])
    assert read(tmp_path) == text
    assert [path.name for path in (tmp_path / ".ralph-team").iterdir()] == [STATE]


def test_a_status_is_spelled_as_that_file_spells_it(team):
    write(team.root, SCOPED, {"tickets": {"27": {"status": "ready"}, "2": {"status": "in_progress"}}})
    team.apply(
        lambda seen: [SetStatus(key, seen.tasks[key].revision, "working") for key in ("27", "27@night")]
    )
    statuses = [json.loads(read(team.root, name))["tickets"]["27"]["status"] for name in (STATE, SCOPED)]
    assert statuses == ["in-progress", "in_progress"]


def test_notes_on_a_status_go_to_the_journal_and_an_undo_takes_them_back_there(team):
    state, journal = read(team.root), read(team.root, JOURNAL)
    plan = change(team, SetStatus, "26", "todo", "The key has come")
    assert read(team.root, JOURNAL) == journal + (
        "\n--- Human Note | Issue #26 ---\nTimestamp: 2026-03-10T12:00:00Z\nAuthor: tester\n"
        "Note:\n  > The key has come\n"
    )
    undone = team.apply(lambda _: [plan.steps[0].undo])
    *_, note, retraction = team.history(undone.snapshot.tasks["26"])
    assert (note.actor, note.notes) == (TESTER, "The key has come")
    assert retraction.notes.endswith("blocked again.")
    assert read(team.root) == state


def test_a_note_goes_to_its_own_run_or_to_no_ticket_in_one_write(team, monkeypatch):
    write(team.root, SCOPED, {"tickets": {"28": {"status": "ready"}}})
    writes, real_write = [], os.write
    monkeypatch.setattr(os, "write", lambda *arguments: writes.append(1) or real_write(*arguments))
    forged = "Slow down\n--- Sprint Complete ---\nPR #53 (x): APPROVED at 2026-03-10T12:00:00Z"
    before = team.load()
    after = team.apply(
        lambda _: [AddNote("28", "Day"), AddNote("28@night", "Night"), AddNote(None, forged)]
    ).snapshot
    assert [[one.notes for one in team.history(after.tasks[key])] for key in ("28", "28@night")] == [
        ["Day"],
        ["Night"],
    ]
    assert [entry.notes for entry in after.journal[len(before.journal) :]] == [forged]
    assert after.tasks["23"] is before.tasks["23"]
    assert writes == [1]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_note_takes_the_journals_encoding_and_line_ends(team, codec):
    path = team.root / ".ralph-team" / JOURNAL
    path.write_bytes("--- Sprint Blocked ---\r\nNo line end".encode(codec))
    plan = team.apply(lambda _: [AddNote(None, "Café")])
    assert [entry.notes for entry in plan.snapshot.journal] == ["No line end", "Café"]
    assert path.read_bytes().decode(codec).endswith("Note:\r\n  > Café\r\n")


@pytest.mark.parametrize(
    ("kind", "task_id", "value", "warnings"),
    [
        (SetStatus, "28", "pr_open", ["review loop fails", "only advice"]),
        (SetStatus, "25", "pr_open", ["only advice"]),
        (SetStatus, "28", "assigned", ["do not use assigned", "only advice"]),
        (Assign, "28", "qa-agent", ["only advice", "replaced whole"]),
        (SetBlockedReason, "28", "Later", ["does not block", "replaced whole"]),
    ],
)
def test_surprises_are_told(team, kind, task_id, value, warnings):
    told = change(team, kind, task_id, value).warnings
    assert all(part in warning for part, warning in zip(warnings, told, strict=True))


def test_refusals_change_nothing(team):
    seen = team.load().tasks["24"].revision
    move_on(team.root)
    before = read(team.root), read(team.root, JOURNAL)
    with pytest.raises(Conflict, match="moved to pr_open"):
        team.apply(lambda _: [SetStatus("24", seen, "blocked", "Stop")])
    for kind, value in ((SetStatus, "finished"), (Assign, "../qa; ls")):
        with pytest.raises(BadArguments):
            change(team, kind, "24", value)
    with pytest.raises(BadArguments):
        team.apply(lambda _: [AddNote(None, " \x1b[0m ")])
    with pytest.raises(NotPermitted) as refusal:
        change(team, Approve, "24")
    assert "pull request" in refusal.value.suggestion
    (team.root / ".ralph-team" / JOURNAL).chmod(0o444)
    with pytest.raises(NotPermitted, match="Nothing was changed"):
        change(team, SetStatus, "24", "blocked", "Stop")
    assert (read(team.root), read(team.root, JOURNAL)) == before


def test_a_file_that_does_not_parse_is_never_written_over(team):
    write(team.root, SCOPED, {"tickets": {"1": {"status": "ready"}}})
    team.load()
    write(team.root, SCOPED, '{"tickets": {"1"')
    with pytest.raises(BrokenFile):
        change(team, SetStatus, "1@night", "done")
    assert read(team.root, SCOPED) == '{"tickets": {"1"'
    assert change(team, SetStatus, "28", "done").snapshot.tasks["28"].status == "done"


def test_a_script_that_writes_meanwhile_loses_nothing_and_the_note_is_added_once(team):
    rounds = []

    def choose(snapshot):
        rounds.append(None if rounds else move_on(team.root))
        return [SetStatus("28", snapshot.tasks["28"].revision, "blocked", "Not this week")]

    tasks = team.apply(choose).snapshot.tasks
    assert (len(rounds), tasks["24"].status, tasks["28"].status) == (2, "pr_open", "blocked")
    assert read(team.root, JOURNAL).count("Not this week") == 1


def test_a_note_that_fails_after_the_status_is_saved_says_so(team, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "write", full)
    with pytest.raises(WriteFailed, match=r"Saved team-state\.json, but not progress\.txt: .*No space"):
        change(team, SetStatus, "28", "blocked", "Not this week")


@pytest.mark.parametrize("notes", ["", "Not this week"])
def test_a_change_that_a_script_overwrites_at_once_is_made_again_or_told(team, monkeypatch, notes):
    older, save = [read(team.root)], storage.save

    def overwritten_once(*arguments):
        save(*arguments)
        if older:
            (team.root / ".ralph-team" / STATE).write_text(older.pop())

    monkeypatch.setattr(storage, "save", overwritten_once)
    with pytest.raises(WriteFailed, match="without the change to #28") if notes else nullcontext():
        change(team, SetStatus, "28", "blocked", notes)
    assert team.load().tasks["28"].status == ("todo" if notes else "blocked")
    assert read(team.root, JOURNAL).count("Not this week") == bool(notes)
