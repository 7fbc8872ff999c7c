import json
import os

import pytest

from steroids_tui.model.changes import (
    AddTask,
    Approve,
    DeleteTask,
    EditTask,
    MoveTask,
    OpenDispute,
    ReorderSection,
    ReorderTask,
    SetStatus,
)
from steroids_tui.model.errors import BrokenFile, NotPermitted, WrongState
from steroids_tui.model.tasks import Stage, Verdict
from tests.builders import NOW, dispute, entry, lock, rejections, section, task
from tests.model.acting import do, put, refused, seen, undo

BROKEN = {
    "empty": ("", None, "is empty"),
    "zeroes": (bytes(64), None, "is empty"),
    "cut short": ('{\n"tasks": [\n{"id": "a', 3, "ends too early"),
    "cut after a record": ('{\n"tasks": [{},', 2, "ends too early"),
    "conflict": ('{\r\n"tasks": [\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> x\r\n]}', 3, "conflict markers"),
    "trailing comma": ('{"tasks": [{},\n]}', 2, "comma stands before"),
    "trailing comma at the top": ('{"tasks": [],\n}', 2, "comma stands before"),
    "missing comma": ('{"tasks": [{}\n{}]}', 2, "comma or a closing bracket"),
    "missing colon": ('{\n"tasks" []}', 2, "colon is missing"),
    "bare key": ("{\ntasks: []}", 2, "key in double quotes"),
    "single quotes": ("{'tasks': []}", 1, "straight double quotes"),
    "comment": ('{\n// mine\n"tasks": []}', 2, "no comments"),
    "fenced": ('```json\n{"tasks": []}\n```', 1, "code fence"),
    "raw line break": ('{"tasks": [{"id": "a\nb"}]}', 1, "raw line break"),
    "two documents": ('{"tasks": []}\n{}', 2, "more text follows"),
    "NaN": ('{"a": "NaN",\n"tasks": [NaN]}', 2, "NaN is not"),
    "a list": ("[]", 1, "must be a JSON object"),
    "tasks by id": ('{\n"tasks": {}}', 2, '"tasks" must be a list'),
    "Latin-1": (b'{\n"a": "caf\xe9"}', 2, "0xE9 is not valid UTF-8"),
    "half a UTF-16 character": ('{\n"a'.encode("utf-16") + b"x", 2, "not valid UTF-16"),
    "nested": ('{"tasks": [' + "[" * 100_000, None, "nested too deeply"),
    "long number": ('{\n"a": ' + "9" * 5000 + "}", 2, "too many digits"),
}


def views(files):
    project = files.open()
    snapshot = project.load()
    assert snapshot.problems == ()
    return [(one._replace(stored=None), project.history(one)) for one in snapshot.tasks.values()]


@pytest.mark.parametrize(("content", "line", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_is_explained_and_never_overwritten(files, content, line, cause):
    put(files, content)
    message = refused(files, BrokenFile, AddTask("New"))
    assert message.startswith(f"{files.tasks_path}{f', line {line}' if line else ''}: ")
    assert cause in message


@pytest.mark.parametrize(
    "make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("gone"), lambda path: path.symlink_to(path)]
)
def test_something_else_in_the_files_place(files, make):
    files.folder.mkdir()
    make(files.tasks_path)
    assert "tasks.json" in refused(files, BrokenFile, AddTask("New"))


def test_a_file_that_vanishes_is_not_started_afresh(files):
    project = files.write([task("a")]).open()
    project.load()
    files.tasks_path.unlink()
    with pytest.raises(BrokenFile, match="gone"):
        project.apply(lambda _: [AddTask("New")])
    assert files.every_byte() == {}
    files.write([task("b")])
    assert list(project.load().tasks) == ["b"]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_other_encodings_read_the_same_and_are_kept(files, codec):
    files.write([task("a", "Café 🎉", "review", audit=rejections("No"))])
    clean, text = views(files), files.tasks_path.read_text()
    do(files, Approve(*seen(files, "a"), "Très bien"))
    expected = files.tasks_path.read_text().replace("\n", "\r\n").encode(codec)
    put(files, text.replace("\n", "\r\n").encode(codec))
    assert views(files) == clean
    do(files, Approve(*seen(files, "a"), "Très bien"))
    assert files.tasks_path.read_bytes() == expected


@pytest.mark.parametrize(
    ("status", "time"),
    [
        ("IN-PROGRESS", "2026-03-10 13:00:00+01:00"),
        (" In Progress ", 1773144000),
        ("InProgress", "10 Mar 2026 12:00 GMT"),
        ("in_proGress", "1773144000000"),
    ],
)
def test_other_spellings_read_the_same_and_are_kept(files, status, time):
    def write(status, time):
        files.write(
            [
                task(
                    "a",
                    status=status,
                    createdAt=time,
                    audit=[entry(status, status, at=time)],
                    lock=lock(expires=time),
                )
            ]
        )

    write("in_progress", "2026-03-10T12:00:00Z")
    clean = views(files)
    write(status, time)
    assert views(files) == clean
    do(files, EditTask(*seen(files, "a"), {"title": "New"}))
    assert (files.task("a")["status"], files.task("a")["createdAt"]) == (status, time)


def test_the_least_that_a_file_can_hold(files):
    put(files, '{"tasks": [{"id": 7, "title": 2026, "status": "Needs QA"}]}')
    [(only, history)] = views(files)
    assert (only.id, only.title, only.status, only.stage, history) == (
        "7",
        "2026",
        "needs_qa",
        Stage.STUCK,
        [],
    )
    do(files, SetStatus(*seen(files, "7"), "review"))
    assert list(files.task(7)) == ["id", "title", "status", "audit"]


def test_a_list_row_and_the_history_agree_about_a_sparse_entry(files):
    approval = {"approved": "False", "approvedBy": "human:tester", "approvedAt": "2026-03-10T12:00:00Z"}
    files.write([task("a", audit=[{"status": "pending", "approval": approval}])])
    [(row, [only])] = views(files)
    assert (row.last_entry_by, row.changed_at, row.last_verdict) == (only.actor, only.time, only.verdict)
    assert (only.actor.signature, only.time, only.verdict) == ("human:tester", NOW, Verdict.REJECTED)


def test_numeric_ids_are_referred_to_as_numbers(files):
    files.write([task(0)], [section(2, "Cart")])
    do(files, MoveTask(*seen(files, "0"), "2"))
    do(files, OpenDispute(*seen(files, "0"), "Why"))
    assert (files.task(0)["sectionId"], files.disputes()[0]["taskId"]) == (2, 0)


@pytest.mark.parametrize("name", ["tasks", "disputes"])
def test_a_newer_version_opens_read_only(files, name):
    files.write([task("a")], disputes=[])
    path = files.folder / f"{name}.json"
    files.save(json.loads(path.read_text()) | {"version": 2}, path)
    assert list(files.open().load().tasks) == ["a"]
    assert "version 2" in refused(files, NotPermitted, AddTask("New"), force=True)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (None, "not an object"),
        ({"title": "x"}, "no id"),
        ({"id": "x", "title": ["x"]}, "no title"),
        (task("x", status=None), "no status"),
        (task("x", audit={}), "audit is not a list"),
        (task("x", audit=[1]), "not an object"),
        (task("x", createdAt="01/02/2026"), "“01/02/2026” is not a clear date"),
        (task("x", description=["one"]), "description is not text"),
        (task("x", lock="me"), "lock is not an object"),
    ],
)
def test_a_malformed_task_is_reported_kept_and_hides_no_other(files, record, cause):
    records = [task("a"), record, task("b")]
    put(files, '{"tasks": [\n' + ",\n".join(map(json.dumps, records)) + "\n]}")
    [problem] = files.open().load().problems
    assert (problem.path, problem.line) == (files.tasks_path, 3)
    assert cause in problem.cause
    do(files, DeleteTask(*seen(files, "a")))
    assert files.read()["tasks"] == records[1:]


def test_a_malformed_task_stays_between_its_neighbours(files):
    files.write([task("a"), task("b"), {"id": "x"}, task("c"), {"id": "y"}, {"id": "z"}])
    do(files, AddTask("New", after_id="a", task_id="n"), AddTask("Last", task_id="l"))
    assert "".join(files.column("id")) == "anbxcyzl"
    do(files, ReorderTask("b", "l", False))
    assert "".join(files.column("id")) == "anxcyzlb"


def test_tasks_with_one_id_are_all_shown_and_kept_but_cannot_be_changed(files):
    records = [task("b"), task("a~2"), task("a"), task("a", "Other"), task("a")]
    files.write(records)
    assert list(files.open().load().tasks) == ["b", "a~2", "a", "a~3", "a~4"]
    for key in ("a", "a~3"):
        assert "same id" in refused(files, WrongState, DeleteTask(*seen(files, key)))
    do(files, DeleteTask(*seen(files, "b")))
    assert files.read()["tasks"] == records[1:]


def test_a_duplicate_section_never_takes_its_twins_place(files):
    files.write(sections=[section("1", "Shown"), section("2", "Other"), section("1", "Hidden")])
    assert do(files, ReorderSection("1", "2", False)).snapshot.sections["1"].name == "Shown"
    assert [one["name"] for one in files.read()["sections"]] == ["Other", "Shown", "Hidden"]


def test_a_dispute_with_an_unknown_status_counts_as_open_and_says_so(files):
    snapshot = files.write([task("a")], disputes=[dispute("d", "a", status="closed")]).open().load()
    assert snapshot.tasks["a"].disputed
    assert "“closed” is neither open nor resolved" in snapshot.problems[0].cause


def test_an_edit_changes_its_own_characters_and_no_others(files):
    text = (
        '\n{ "tasks":[], "z" : [1.50, 1E+2, -0, 1e400, 123456789012345678901234567890],\n'
        '\t"tasks" : [ {"status":"pending", "t\\u0069tle" : "Old", '
        '"x":"\\u00e9\\/\\ud800", "y":2, "id":"a"} ] }  '
    )
    put(files, text)
    assert "more than once" in files.open().load().problems[0].cause
    do(files, EditTask(*seen(files, "a"), {"title": 'é "\\ \udc80'}))
    assert files.tasks_path.read_text() == text.replace("Old", 'é \\"\\\\ \\udc80')


def test_blank_lines_between_groups_stay_with_their_tasks(files):
    a, b, c, d = (json.dumps(task(key)) for key in "abcd")
    text = f'{{"tasks": [\n  {a},\n  {b},\n  {c},\n\n  {d}\n]}}'
    put(files, text)
    plan = do(files, DeleteTask(*seen(files, "b")))
    assert files.tasks_path.read_text() == text.replace(f"  {b},\n", "")
    undo(files, plan)
    assert files.tasks_path.read_text() == text


def test_looking_and_planning_touch_nothing(files, home):
    files.write(
        [task("a", status="Review", lock=lock(expires="2001-01-01"))], disputes=[dispute("d", "gone")]
    )

    def times():
        return {
            path: path.stat().st_ctime_ns for top in (files.root, home) for path in (top, *top.rglob("*"))
        }

    before, project = times(), files.open()
    snapshot = project.load()
    project.history(snapshot.tasks["a"])
    assert project.plan(snapshot, [Approve(*seen(files, "a"))]).changes_anything
    assert snapshot.tasks["a"].status == "review"
    assert times() == before
