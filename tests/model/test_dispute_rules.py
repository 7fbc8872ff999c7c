from datetime import timedelta

import pytest

from steroids_tui.model.changes import (
    Approve,
    DeleteTask,
    OpenDispute,
    Reject,
    ResolveDispute,
    SetPosition,
    SetStatus,
)
from steroids_tui.model.disputes import Decision, Side
from steroids_tui.model.errors import BadArguments, BrokenFile, Conflict, Locked, WrongState
from steroids_tui.model.tasks import Stage
from tests.builders import NOW, ago, dispute, entry, lock, task
from tests.model.acting import do, put, refused, seen, seen_dispute, undo


@pytest.fixture(autouse=True)
def shop(files):
    tasks = [task("free", status="review"), task("held", status="review")]
    files.write(tasks, disputes=[dispute("d", "held"), dispute("m", "free", type="minor")])


def resolution(files, dispute_id, decision, notes=""):
    snapshot = files.open().load()
    subject = snapshot.tasks.get(snapshot.disputes[dispute_id].task_id)
    return ResolveDispute(*seen_dispute(files, dispute_id), subject and subject.revision, decision, notes)


def test_the_first_dispute_makes_the_file_and_leaves_the_task_as_stored(files):
    files.disputes_path.unlink()
    before = files.tasks_path.read_bytes()
    plan = do(files, OpenDispute(*seen(files, "free"), "Why", coder_position="Mine", dispute_id="new"))
    empty = dict.fromkeys(["reviewerPosition", "resolution", "resolutionNotes", "resolvedBy", "resolvedAt"])
    made = {"createdBy": "human:tester", "createdAt": "2026-03-10T12:00:00.000Z"}
    assert files.disputes() == [dispute("new", "free", reason="Why", coderPosition="Mine", **made, **empty)]
    held = plan.snapshot.tasks["free"]
    assert (held.status, held.shown_status, held.stage) == ("review", "disputed", Stage.STUCK)
    assert files.tasks_path.read_bytes() == before


def test_a_held_task_points_to_its_dispute(files):
    target = seen(files, "held")
    for change in (Approve(*target), Reject(*target, "No"), OpenDispute(*target, "Again")):
        assert "held by dispute d" in refused(files, WrongState, change, force=True)
    assert "still holds" in do(files, SetStatus(*target, "pending")).warnings[0]


def test_a_minor_dispute_never_holds_unlocks_or_moves_its_task(files):
    files.update("free", lock=lock())
    before = files.tasks_path.read_bytes()
    plan = do(
        files, OpenDispute(*seen(files, "free"), "Style", "minor"), resolution(files, "m", Decision.CODER)
    )
    assert plan.snapshot.tasks["free"].stage is Stage.REVIEW
    assert [one["status"] for one in files.disputes()] == ["open", "resolved", "open"]
    assert files.tasks_path.read_bytes() == before


def test_what_a_dispute_needs(files):
    assert "reason" in refused(files, BadArguments, OpenDispute(*seen(files, "free"), " "))
    assert "major, minor" in refused(files, BadArguments, OpenDispute(*seen(files, "free"), "Why", "huge"))
    assert "notes" in refused(files, BadArguments, resolution(files, "d", Decision.CUSTOM))


def test_locks_cover_opening_and_resolving(files):
    files.update("free", lock=lock())
    files.update("held", lock=lock())
    for change in (OpenDispute(*seen(files, "free"), "Why"), resolution(files, "d", Decision.CODER)):
        assert "runner-1" in refused(files, Locked, change)
        do(files, change, force=True)
    assert files.column("lock") == [None, None]


@pytest.mark.parametrize(
    ("decision", "status"),
    [(Decision.CODER, "completed"), (Decision.REVIEWER, "in_progress"), (Decision.CUSTOM, "in_progress")],
)
def test_resolving_moves_the_task_and_an_undo_moves_it_back(files, decision, status):
    plan = do(files, resolution(files, "d", decision, "Because"))
    stored = files.disputes()[0]
    assert (stored["status"], stored["resolution"], stored["resolvedBy"]) == (
        "resolved",
        decision,
        "human:tester",
    )
    assert (files.task("held")["status"], plan.snapshot.tasks["held"].disputed) == (status, False)
    assert "resolved already" in refused(files, WrongState, resolution(files, "d", decision, "Again"))
    assert undo(files, plan).snapshot.tasks["held"].disputed
    audit = files.task("held")["audit"]
    assert [one["status"] for one in audit] == [status, "review"]
    assert "Because" in audit[0]["notes"]
    assert (files.disputes()[0]["status"], files.disputes()[0]["resolution"]) == ("open", None)


def test_reopening_a_minor_dispute_keeps_its_resolution_in_the_history(files):
    undo(files, do(files, resolution(files, "m", Decision.CUSTOM, "Rename it")))
    assert "Rename it" in files.task("free")["audit"][0]["notes"]
    assert (files.task("free")["status"], files.disputes()[1]["status"]) == ("review", "open")


def test_reopening_is_refused_once_another_dispute_holds_the_task(files):
    plan = do(files, resolution(files, "d", Decision.REVIEWER))
    do(files, OpenDispute(*seen(files, "held"), "New", dispute_id="e"))
    assert "dispute e" in refused(files, WrongState, plan.steps[0].undo)


def test_undoing_withdraws_a_dispute_and_redoing_opens_the_same_one(files):
    change = OpenDispute(*seen(files, "free"), "Why")
    assert not undo(files, do(files, change)).snapshot.tasks["free"].disputed
    assert files.disputes()[2]["status"] == "resolved"
    do(files, change)
    assert [one["status"] for one in files.disputes()] == ["open"] * 3


@pytest.mark.parametrize("side", Side)
def test_a_position_and_its_undo(files, side):
    plan = do(files, SetPosition(*seen_dispute(files, "d"), side, "Mine"))
    assert files.disputes()[0] == dispute("d", "held") | {f"{side}Position": "Mine"}
    assert undo(files, plan).snapshot.disputes["d"].position(side) == ""


def test_a_decision_is_about_the_positions_and_the_task_that_were_seen(files):
    change = resolution(files, "d", Decision.CODER)
    do(files, SetPosition(*seen_dispute(files, "d"), Side.REVIEWER, "New argument"))
    assert "changed meanwhile" in refused(files, Conflict, change)
    change = resolution(files, "d", Decision.CODER)
    files.update("held", entry("review", "in_progress"))
    assert "moved to in_progress" in refused(files, Conflict, change)


def test_a_dispute_outlives_its_task(files):
    plan = do(files, DeleteTask(*seen(files, "held")))
    assert "stays open" in plan.warnings[0]
    assert "a deleted task" in do(files, resolution(files, "d", Decision.CODER)).steps[0].summary
    assert not undo(files, plan).snapshot.tasks["held"].disputed


def test_only_an_open_dispute_goes_stale(files):
    old = {"createdAt": ago(days=7, seconds=1)}
    disputes = [
        dispute("a", "x", **old),
        dispute("b", "x", createdAt=ago(days=7)),
        dispute("c", "x", status="Resolved", **old),
    ]
    loaded = files.write(disputes=disputes).open().load().disputes.values()
    assert [one.is_stale(NOW, timedelta(days=7)) for one in loaded] == [True, False, False]


def test_a_bare_list_stays_one(files):
    files.save([dispute("d", "held")], files.disputes_path)
    do(files, OpenDispute(*seen(files, "free"), "Why"))
    assert files.disputes_path.read_text().startswith("[\n  {\n")
    assert len(files.open().load().disputes) == 2


def test_broken_disputes_keep_the_last_good_view_and_stop_verdicts_only(files):
    project = files.open()
    project.load()
    put(files, '{"disputes": [\n{', files.disputes_path)
    snapshot = project.load()
    assert snapshot.tasks["held"].disputed
    assert snapshot.problems[0][:2] == (files.disputes_path, 2)
    for change in (Approve(*seen(files, "free")), OpenDispute(*seen(files, "free"), "Why")):
        assert "disputes.json" in refused(files, BrokenFile, change)
    do(files, SetStatus(*seen(files, "free"), "pending"))
    assert files.task("free")["status"] == "pending"


def test_the_log_lists_open_disputes_and_then_resolved_ones(files):
    do(files, SetPosition(*seen_dispute(files, "d"), Side.CODER, "One\nTwo"))
    do(files, resolution(files, "d", Decision.CODER, "Agreed"))
    open_part, resolved_part = (files.root / "dispute.md").read_text().split("## Resolved (1)")
    assert "### Task free" in open_part
    assert all(text in resolved_part for text in ("### Task held", "One\n  Two", "for the coder", "Agreed"))


@pytest.mark.parametrize(("codec", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_log_keeps_what_a_person_wrote_around_it(files, codec, line_end):
    log = files.root / "dispute.md"
    log.write_bytes(f"Mine, café{line_end}".encode(codec))
    forged = "<!-- steroids-tui:disputes:end -->"
    do(files, SetPosition(*seen_dispute(files, "d"), Side.CODER, forged))
    log.write_bytes((log.read_bytes().decode(codec) + "Below").encode(codec))
    assert do(files, resolution(files, "d", Decision.CODER)).notices == ()
    text = log.read_bytes().decode(codec)
    assert text.startswith(f"Mine, café{line_end}") and text.endswith(f"{forged}{line_end}Below")
    assert (text.count("Resolved (1)"), text.count(forged), text.count("\n")) == (1, 1, text.count(line_end))


def test_a_log_with_a_marker_missing_is_left_alone_and_the_dispute_is_saved(files):
    text = "<!-- steroids-tui:disputes:start -->\nMine"
    put(files, text, files.root / "dispute.md")
    assert "not dispute.md" in do(files, resolution(files, "d", Decision.CODER)).warnings[0]
    assert ((files.root / "dispute.md").read_text(), files.disputes()[0]["status"]) == (text, "resolved")


@pytest.mark.parametrize(("notes", "gap"), [("Fine.", " "), ("## Review", "\n"), ("One\nTwo", "\n")])
def test_notes_with_lines_of_their_own_do_not_run_on_from_ours(files, notes, gap):
    unmerged = task("a", status="review", work={"branch": "steroids/a", "state": "open"})
    files.write([unmerged, task("b", status="review")], [], [dispute("d", "b")])
    resolve = ResolveDispute(*seen_dispute(files, "d"), seen(files, "b")[1], Decision.REVIEWER, notes)
    do(files, Approve(*seen(files, "a"), notes), resolve)
    assert [files.task(key)["audit"][-1]["notes"] for key in "ab"] == [
        f"Approved, not merged.{gap}{notes}",
        f"Dispute resolved for the reviewer.{gap}{notes}",
    ]
