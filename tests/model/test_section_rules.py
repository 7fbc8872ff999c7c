import pytest

from steroids_tui.model.changes import AddSection, AddTask, DeleteSection, RenameSection, ReorderSection
from steroids_tui.model.errors import BadArguments, Conflict, Locked, NotFound, WrongState
from tests.builders import lock, section, task
from tests.model.acting import do, refused, undo


@pytest.fixture(autouse=True)
def shop(files):
    tasks = [task("a", section="1"), task("b", status="completed", section="1"), task("c", section="gone")]
    files.write(
        tasks, [section("1", "Café", colour="red", lock=None), section("2", "Pay"), section("3", "Ship")]
    )


def names(files):
    return [one["name"] for one in files.read()["sections"]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (AddSection(" Mail "), ["Café", "Pay", "Ship", "Mail"]),
        (RenameSection("1", "Café", "CAFE"), ["CAFE", "Pay", "Ship"]),
        (ReorderSection("1", "3", False), ["Pay", "Ship", "Café"]),
        (ReorderSection("3", "2", True), ["Café", "Ship", "Pay"]),
        (DeleteSection("1", "Café"), ["Pay", "Ship"]),
        (DeleteSection("2", "Pay"), ["Café", "Ship"]),
    ],
)
def test_each_change_and_its_undo(files, change, expected):
    before = files.every_byte()
    plan = do(files, change)
    assert names(files) == expected
    undo(files, plan)
    assert files.every_byte() == before


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (AddSection(""), BadArguments, "needs a name"),
        (AddSection("CAFE\u0301"), WrongState, "already a section “Café”"),
        (AddSection("Mail", "1"), Conflict, "added already"),
        (RenameSection("2", "Pay", "ship"), WrongState, "already a section"),
        (RenameSection("2", "Old", "New"), Conflict, "renamed to “Pay”"),
        (DeleteSection("2", "Old"), Conflict, "renamed to “Pay”"),
        (DeleteSection("9", "Old"), NotFound, "deleted meanwhile"),
        (ReorderSection("1", "9", True), NotFound, "deleted meanwhile"),
    ],
)
def test_refusals(files, change, error, words):
    assert words in refused(files, error, change)


@pytest.mark.parametrize(
    "change",
    [ReorderSection("1", "1", True), ReorderSection("1", "2", True), RenameSection("1", "Twin", "Twin")],
)
def test_what_is_so_already_changes_nothing(files, change):
    files.write(sections=[section("1", "Twin"), section("2", "Twin")])
    assert not do(files, change).changes_anything


def test_deleting_a_section_keeps_its_tasks_and_their_locks(files):
    files.update("a", lock=lock())
    [step] = do(files, DeleteSection("1", "Café")).steps
    assert "2 tasks will stay" in step.confirmation
    assert "Runners hold 1" in step.confirmation
    assert (files.column("sectionId"), files.task("a")["lock"]) == ([None, None, "gone"], lock())


def test_restoring_a_section_spares_a_task_that_has_moved(files):
    plan = do(files, DeleteSection("1", "Café"))
    files.update("b", sectionId="2")
    assert "Task b" in undo(files, plan).warnings[0]
    assert files.column("sectionId") == ["1", "2", "gone"]


def test_undoing_an_addition_spares_a_section_that_has_been_filled(files):
    plan = do(files, AddSection("Mail", "4"))
    do(files, AddTask("Send", "4"))
    assert "given 1 task" in refused(files, Conflict, plan.steps[0].undo)


def test_a_section_renamed_and_deleted_in_one_batch_is_undone_whole(files):
    before = files.every_byte()
    undo(files, do(files, RenameSection("1", "Café", "Bar"), DeleteSection("1", "Bar")))
    assert files.every_byte() == before


@pytest.mark.parametrize("change", [RenameSection("1", "Cart", "New"), DeleteSection("1", "Cart")])
def test_a_locked_section(files, change):
    files.write(sections=[section("1", "Cart", lock=lock("runner-9"))])
    assert "runner-9" in refused(files, Locked, change)
    undo(files, do(files, change, force=True))
    assert files.read()["sections"] == [section("1", "Cart")]


def test_progress_counts_a_task_with_an_unknown_section_under_none(files):
    snapshot = files.open().load()
    assert snapshot.section_progress == {"1": (1, 2), "2": (0, 0), "3": (0, 0), None: (0, 1)}
    assert (snapshot.progress, snapshot.section_name(snapshot.tasks["c"])) == ((1, 3), "No section")
