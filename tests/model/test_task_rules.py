import uuid

import pytest

from steroids_tui.model.changes import (
    AddTask,
    Approve,
    DeleteTask,
    EditTask,
    MoveTask,
    Reject,
    ReorderTask,
    RestoreTask,
    SetStatus,
)
from steroids_tui.model.errors import BadArguments, Conflict, Locked, NotFound, NotPermitted, WrongState
from steroids_tui.model.tasks import Actor, ActorKind
from tests.builders import ago, entry, lock, rejections, section, task
from tests.model.acting import do, refused, seen, undo

TIME = "2026-03-10T12:00:00.000Z"
CHANGES = {
    "edit": lambda *target: EditTask(*target, {"title": "New"}),
    "status": lambda *target: SetStatus(*target, "pending"),
    "note": lambda *target: SetStatus(*target, "review", "A note"),
    "approve": Approve,
    "reject": lambda *target: Reject(*target, "No"),
    "move": lambda *target: MoveTask(*target, None),
    "delete": DeleteTask,
}
each_change = pytest.mark.parametrize("make", CHANGES.values(), ids=CHANGES)


@pytest.fixture(autouse=True)
def shop(files):
    tasks = [task("a"), task("b", status="review", section="s", audit=rejections()), task("c"), task("d")]
    files.write(tasks, [section("s", "Cart")])


def test_a_new_task_is_pending_with_an_empty_audit(files):
    plan = do(files, AddTask(" Pay ", "s", {"source_file": "docs/a.md#pay"}, after_id="a"))
    added = files.read()["tasks"][1]
    assert uuid.UUID(added.pop("id")).version == 4
    assert added == {
        "title": "Pay",
        "status": "pending",
        "sectionId": "s",
        "sourceFile": "docs/a.md#pay",
        "createdAt": TIME,
        "audit": [],
    }
    undo(files, plan)
    assert files.column("id") == list("abcd")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (AddTask(" \n"), BadArguments),
        (AddTask("Pay", "gone"), NotFound),
        (AddTask("Pay", task_id="a"), Conflict),
    ],
)
def test_a_task_that_cannot_be_added(files, change, error):
    assert refused(files, error, change)


def test_an_edit_sets_and_clears_only_what_it_names(files):
    files.update("a", sourceFile="a.md", description="Old")
    do(files, EditTask(*seen(files, "a"), {"title": "New ", "source_file": ""}))
    assert files.task("a") == task("a", "New", description="Old")
    assert "needs a title" in refused(files, BadArguments, EditTask(*seen(files, "a"), {"title": " "}))


def test_space_around_a_text_survives_a_form_and_an_undo(files):
    files.update("a", description="    indented code\n")
    before = files.every_byte()
    assert not do(files, EditTask(*seen(files, "a"), {"description": "    indented code\n"})).changes_anything
    undo(files, do(files, EditTask(*seen(files, "a"), {"description": "Other"})))
    assert files.every_byte() == before


@pytest.mark.parametrize("spelling", ["in_progress", "In Progress", "InProgress", "INPROGRESS"])
def test_setting_a_status_is_audited(files, spelling):
    do(files, SetStatus(*seen(files, "a"), spelling, "Mine"))
    assert files.task("a")["status"] == "in_progress"
    assert files.task("a")["audit"] == [
        entry("pending", "in_progress", by="human:tester", at=TIME, notes="Mine")
    ]


def test_only_the_four_statuses_can_be_set(files):
    assert "pending, in_progress, review, completed" in refused(
        files, BadArguments, SetStatus(*seen(files, "a"), "blocked")
    )


def test_approving_records_who_and_when(files):
    change = Approve(*seen(files, "b"), "Good")
    files.open(actor=Actor(ActorKind.MODEL, "judge")).apply(lambda _: [change])
    assert files.task("b")["status"] == "completed"
    assert files.task("b")["audit"] == [
        *rejections(),
        entry("review", "completed", by="judge", at=TIME, approved=True, notes="Good"),
    ]


@pytest.mark.parametrize("status", ["review", "completed"])
def test_rejecting_needs_notes_and_sends_the_task_back(files, status):
    files.update("b", status=status)
    assert "needs notes" in refused(files, BadArguments, Reject(*seen(files, "b"), " "))
    rejected = do(files, Reject(*seen(files, "b"), "One\nTwo")).snapshot.tasks["b"]
    assert (rejected.status, rejected.rejections) == ("in_progress", 1)
    assert files.task("b")["audit"][-1]["approval"] == {
        "approved": False,
        "approvedBy": "tester",
        "approvedAt": TIME,
        "notes": "One\nTwo",
    }


@pytest.mark.parametrize("status", ["pending", "in_progress", "blocked"])
def test_no_verdict_on_work_that_was_not_submitted(files, status):
    files.update("b", status=status)
    assert status in refused(files, WrongState, Approve(*seen(files, "b")))
    assert status in refused(files, WrongState, Reject(*seen(files, "b"), "No"))


@pytest.mark.parametrize(
    ("name", "status"), [("approve", "review"), ("reject", "review"), ("status", "blocked")]
)
def test_undoing_a_status_adds_to_the_history(files, name, status):
    files.update("b", status=status)
    plan = do(files, CHANGES[name](*seen(files, "b")))
    history = files.task("b")["audit"]
    undo(files, plan)
    *kept, last = files.task("b")["audit"]
    assert (kept, last["status"], files.task("b")["status"]) == (history, status, status)
    assert last["notes"].startswith("Undo")


@pytest.mark.parametrize("name", ["edit", "move", "delete"])
@pytest.mark.usefixtures("no_backups")
def test_other_undos_give_back_the_same_bytes(files, name):
    before = files.every_byte()
    plan = do(files, CHANGES[name](*seen(files, "b")))
    assert files.every_byte() != before
    undo(files, plan)
    assert files.every_byte() == before


def test_an_undo_spares_a_task_that_has_moved_on(files):
    plan = do(files, Reject(*seen(files, "b"), "No"))
    files.update("b", entry("in_progress", "review"))
    assert "moved to review by coder-model" in refused(files, Conflict, plan.steps[0].undo)


@pytest.mark.parametrize(
    ("change", "order"),
    [
        (ReorderTask("a", "c", False), "bcad"),
        (ReorderTask("d", "a", True), "dabc"),
        (ReorderTask("c", "b", True), "acbd"),
    ],
)
def test_reordering(files, change, order):
    plan = do(files, change)
    assert files.column("id") == list(order)
    undo(files, plan)
    assert files.column("id") == list("abcd")


def test_changes_that_ask_for_what_is_so_write_nothing(files):
    stamp = files.open().stamp()
    target = seen(files, "a")
    idle = [SetStatus(*target, "pending"), MoveTask(*target, None), EditTask(*target, {"title": "Task a"})]
    plan = do(files, *idle, ReorderTask("a", "b", True), ReorderTask("a", "a", False))
    assert [(step.edits, step.undo) for step in plan.steps] == [((), None)] * 5
    assert files.open().stamp() == stamp


@each_change
def test_a_task_that_went_round_review_again_is_not_what_was_seen(files, make):
    change = make(*seen(files, "b"))
    files.update("b", *rejections("Again")[2:])
    assert "new history" in refused(files, Conflict, change, force=True)


@pytest.mark.parametrize("fields", [{"title": "Other"}, {"sourceFile": "b.md"}, {"sectionId": None}])
def test_an_edited_task_is_not_what_was_seen(files, fields):
    change = Approve(*seen(files, "b"))
    files.update("b", **fields)
    assert "meanwhile" in refused(files, Conflict, change)


def test_a_refreshed_lock_or_an_unknown_field_is_no_conflict(files):
    change = Approve(*seen(files, "b"))
    files.update("b", lock=lock(expires=ago(seconds=1)), cost=3)
    do(files, change)
    assert (files.task("b")["status"], files.task("b")["cost"]) == ("completed", 3)


@each_change
def test_a_deleted_task_is_named(files, make):
    change = make(*seen(files, "b"))
    files.write([task("a")])
    assert "“Task b” has been deleted" in refused(files, NotFound, change)


@each_change
@pytest.mark.parametrize("holder", ["tasks", "sections"])
def test_a_lock_refuses_until_it_is_overridden(files, make, holder):
    document = files.read()
    document[holder][holder == "tasks"]["lock"] = lock("runner-9")
    files.save(document)
    change = make(*seen(files, "b"))
    assert "runner-9 until 2999-01-01 00:00" in refused(files, Locked, change)
    assert do(files, change, force=True).warnings == ("Released the lock held by runner runner-9.",)
    assert b"runner-9" not in files.tasks_path.read_bytes()


@pytest.mark.parametrize("unclear", [lock(expires="soon"), {"runnerId": "r"}, "runner-1", True])
def test_a_lock_that_cannot_be_read_still_holds(files, unclear):
    files.update("b", lock=unclear)
    assert "no expiry" in refused(files, Locked, Approve(*seen(files, "b")))


def test_a_batch_is_all_or_nothing_unless_asked(files):
    changes = [Approve(*seen(files, "a")), Approve(*seen(files, "b"))]
    assert "Task a" in refused(files, WrongState, *changes)
    plan = do(files, *changes, partly=True)
    assert [refusal.change for refusal in plan.refusals] == changes[:1]
    assert files.column("status")[:2] == ["pending", "completed"]


def test_read_only_refuses_even_a_plan(files):
    project = files.open(read_only=True)
    with pytest.raises(NotPermitted, match="read-only"):
        project.plan(project.load(), [AddTask("Pay")])


@pytest.mark.parametrize("doomed", ["a", "d", "ab", "ba", "bd", "cab", "abcd", "dcba"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.usefixtures("no_backups")
def test_a_bulk_deletion_is_restored_to_the_byte(files, doomed, step):
    files.update("a", lock=None, extra={"kept": [1.5]})
    files.update("d", lock=lock(expires=ago(days=1)))
    before = files.every_byte()
    plan = do(files, *(DeleteTask(*seen(files, key)) for key in doomed))
    assert files.column("id") == [key for key in "abcd" if key not in doomed]
    do(files, *(one.undo for one in plan.steps[::step]))
    assert files.every_byte() == before


def test_a_lock_overridden_to_delete_does_not_come_back(files):
    files.update("a", lock=lock())
    undo(files, do(files, DeleteTask(*seen(files, "a")), force=True))
    assert files.task("a") == task("a")


def test_restored_tasks_keep_their_order_when_their_neighbour_has_gone(files):
    plan = do(files, DeleteTask(*seen(files, "b")), DeleteTask(*seen(files, "c")))
    do(files, DeleteTask(*seen(files, "a")))
    undo(files, plan)
    assert files.column("id") == list("dbc")
    assert "back already" in refused(files, Conflict, plan.steps[0].undo)


def test_a_task_changed_and_deleted_in_one_batch_comes_back_with_that_change(files):
    project, approval = files.open(), Approve(*seen(files, "b"))
    approved = project.plan(project.load(), [approval]).snapshot.tasks["b"]
    plan = do(files, approval, DeleteTask("b", approved.revision))
    do(files, plan.steps[1].undo)
    assert (files.task("b")["status"], len(files.task("b")["audit"])) == ("completed", 3)


def test_a_restored_task_is_in_place_for_the_rest_of_its_batch(files):
    restore = do(files, DeleteTask(*seen(files, "b"))).steps[0].undo
    assert isinstance(restore, RestoreTask)
    do(files, restore, DeleteTask("b", restore.task.revision))
    assert files.column("id") == list("acd")
    do(files, restore, ReorderTask("d", "b", True))
    assert files.column("id") == list("adbc")
