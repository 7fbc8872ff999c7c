"""A key that stands twice hides a value, so its record is reported and left alone."""

import json
from datetime import timedelta

import pytest

from steroids_tui.model import changes
from steroids_tui.model.disputes import Decision
from steroids_tui.model.errors import BrokenFile, WrongState
from steroids_tui.project.runner_registry import read_runners, runners_folder, update_record
from steroids_tui.services.backlog import RunOptions, open_tasks
from steroids_tui.services.purge import PurgeScope, preview_purge, purge
from steroids_tui.system.grants import Claim, add_grants, grants_path
from tests.builders import NOW, Files, dispute, lock, rejections, section, task
from tests.formats import ralph_project, rover_project
from tests.model.acting import do, refused, seen, seen_dispute, undo


def repeat(path, member, hidden):
    """Puts `hidden` on a line above the member, and returns the line that the member is then on."""
    text = path.read_text()
    path.write_text(text.replace(member, f"{hidden},\n{member}", 1))
    return text[: text.index(member)].count("\n") + 2


def purge_all(files):
    project = files.open()
    purge(project, preview_purge(project, PurgeScope(ids=True, older_than=timedelta())))


@pytest.mark.parametrize("has_neighbours", [False, True])
@pytest.mark.parametrize(
    ("member", "hidden"),
    [
        ('"id": "a"', '"id": "b"'),
        ('"id": "a"', '"id"\t: "b"'),
        ('"id": "a"', '"\\u0069d": "b"'),
        ('"previousStatus"', '"previousStatus": null'),
        ('"model": "coder-model"', '"model": "other"'),
        ('"notes"', '"notes": "\\": {"'),
        ('"runnerId"', '"runnerId": "other"'),
        ('"deep"', '"deep": 1'),
    ],
)
def test_a_task_is_reported_at_the_line_and_never_changed_or_purged(files, member, hidden, has_neighbours):
    extra = {"own": [{"deep": 2}]} if "deep" in member else {}
    expired = lock(expires="2020-01-01T00:00:00Z")
    record = task("a", status="completed", audit=rejections("No"), lock=expired, **extra)
    # The first and the last of a list are read in another way than those between.
    files.write([task("before"), record, task("after")] if has_neighbours else [record])
    line = repeat(files.tasks_path, member, hidden)
    (problem,) = files.open().load().problems
    assert problem.line == line and "repeats the key" in problem.cause
    for change in (changes.DeleteTask(*seen(files, "a")), changes.ReleaseLock("a", "runner-1")):
        assert "repeats the key" in refused(files, WrongState, change)
    before = files.tasks_path.read_bytes()
    purge_all(files)
    assert files.tasks_path.read_bytes() == before


def test_text_that_only_looks_like_a_key_is_no_repeat(files):
    files.write([task("a", '"id": "x", "id": {', description=": a", own={"id": 1, "in": [{"id": 2}]})])
    assert not files.open().load().problems


def test_no_runner_takes_it_and_deleting_or_restoring_its_section_leaves_it(files):
    files.write([task("a", section="s")], [section("s", "S")])
    deletion = do(files, changes.DeleteSection("s", "S"))
    repeat(files.tasks_path, '"id": "a"', '"id": "b"')
    assert "stays where it is" in undo(files, deletion).warnings[0]
    assert files.task("a")["sectionId"] is None
    repeat(files.write([task("a", section="s")], [section("s", "S")]).tasks_path, '"id": "a"', '"id": "b"')
    refused(files, WrongState, changes.DeleteSection("s", "S"))
    project = files.open()
    assert open_tasks(project, project.load(), RunOptions()) == []


def test_a_section_is_never_changed(files):
    files.write([task("a", section="s")], [section("s", "S", lock=lock()), section("o", "O")])
    repeat(files.tasks_path, '"id": "s"', '"id": "t"')
    for change in (
        changes.RenameSection("s", "S", "New"),
        changes.DeleteSection("s", "S"),
        changes.ReorderSection("s", "o", before=False),
        changes.ReleaseSectionLock("s", "runner-1"),
        changes.HoldSectionLock("s", "runner-1", timedelta(hours=1)),
        changes.SetStatus(*seen(files, "a"), "review"),
    ):
        assert "repeats the key “id”" in refused(files, WrongState, change, force=True)


def test_cleaning_up_locks_passes_over_it(tmp_path, command):
    files = Files(tmp_path / "shop")
    files.write([task(key, lock=lock(expires="2020-01-01T00:00:00Z")) for key in "ab"])
    repeat(files.tasks_path, '"id": "a"', '"id": "c"')
    command("locks", "cleanup")
    assert [bool(one) for one in files.column("lock")] == [True, False]


def test_a_dispute_and_every_task_that_it_names_are_left_alone(files):
    files.write([task("a"), task("b", status="completed")], disputes=[dispute("d", "a", status="resolved")])
    line = repeat(files.disputes_path, '"taskId"', '"taskId": "b"')
    assert files.open().load().problems[0].line == line
    refused(files, WrongState, changes.ResolveDispute(*seen_dispute(files, "d"), None, Decision.CODER))
    refused(files, WrongState, changes.SetStatus(*seen(files, "b"), "pending"))
    purge_all(files)
    assert files.column("id") == ["a", "b"]


def test_what_points_to_a_hidden_id_is_no_orphan(files):
    tasks = [task("a"), task("c", section="hidden-section")]
    disputes = [dispute("d1", "hidden"), dispute("d2", "in-hidden-list"), dispute("d3", "gone", reason="x")]
    files.write(tasks, [section("s", "S")], [*disputes, dispute("d4", "gone"), dispute("d4", "gone", n=1)])
    files.save({"tasks": {"hidden": {}}}, files.folder / "ids.json")
    repeat(files.tasks_path, '"id": "a"', '"id": "hidden"')
    repeat(files.tasks_path, '"id": "s"', '"id": "hidden-section"')
    repeat(files.tasks_path, '"tasks"', f'"tasks": {json.dumps([task("in-hidden-list")])}')
    repeat(files.disputes_path, '"reason": "x"', '"reason": "y"')
    repeat(files.disputes_path, '"n": 1', '"n": 2')
    purge_all(files)
    assert [(one["id"], one.get("n")) for one in files.disputes()] == [
        ("d1", None),
        ("d2", None),
        ("d3", None),
        ("d4", 1),
    ]
    assert files.task("c")["sectionId"] == "hidden-section"
    assert "hidden" in (files.folder / "ids.json").read_text()


@pytest.mark.parametrize("name", ["ids", "runners", "trust"])
def test_a_file_that_is_rewritten_whole_is_refused(files, name):
    files.write()
    path, write = {
        "ids": (files.folder / "ids.json", lambda: purge_all(files)),
        "runners": (runners_folder() / "state.json", lambda: update_record("new", {})),
        "trust": (grants_path(files.root), lambda: add_grants(files.root, [Claim("new", "1")])),
    }[name]
    text = '{"granted": {}, "tasks": {"a": {},\n"a": {}}}'
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    with pytest.raises(BrokenFile, match="line 2: it repeats the key “a”"):
        write()
    assert path.read_text() == text and read_runners() == []


@pytest.mark.parametrize("ticket", ['{"status": "done",\n"status": "ready"}', '{},\n"1": {}'])
def test_a_ralph_ticket_is_reported_and_never_changed(tmp_path, ticket):
    ralph_project.write(tmp_path, "team-state.json", f'{{"tickets": {{"1": {ticket}}}}}')
    project = ralph_project.open_project(tmp_path)
    for _ in range(2):
        assert project.load().problems[0].line == (2 if "status" in ticket else 1)
        with pytest.raises(WrongState):
            project.apply(lambda now: [changes.Assign("1", now.tasks["1"].revision, "tester")])
        ralph_project.write(tmp_path, "team-state.json", ralph_project.read(tmp_path) + " ")


def test_a_rover_task_is_reported_and_marked_until_it_is_mended(files):
    rover_project.build(files.root, NOW)
    path = rover_project.task_folder(files.root, "1") / "description.json"
    sound, line = path.read_text(), repeat(path, '"title"', '"title": "Hidden"')
    project = files.open()
    snapshot = project.load()
    assert [(one.path, one.line) for one in snapshot.problems] == [(path, line)] and snapshot.tasks[
        "1"
    ].defect
    path.write_text(sound)
    assert not project.load().tasks["1"].defect
