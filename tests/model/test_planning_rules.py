"""A task's priority, dependencies, hold and origin: setting them, storing them and undoing that."""

from itertools import pairwise

import pytest

from steroids_tui.model.changes import AddTask, DeleteTask, SetDependencies, SetHold, SetOrigin, SetPriority
from steroids_tui.model.errors import Conflict, NotFound, WrongState
from steroids_tui.model.fields import Hold, Origin, Priority
from tests.builders import lock, task
from tests.model.acting import do, refused, seen, undo


def test_each_field_is_stored_once_used_and_needs_no_lock(files):
    files.write([task(1), task("b", lock=lock())])
    before, revision = files.every_byte(), seen(files, "b")
    plan = do(
        files,
        SetPriority("b", Priority.NORMAL, Priority.HIGH),
        SetDependencies("b", (), ("1", "1")),
        SetHold("b", None, Hold(" Needs keys ")),
        SetOrigin("b", None, Origin("plan.md", "2")),
    )
    assert files.task("b") == task(
        "b",
        lock=lock(),
        priority="high",
        dependsOn=[1],
        hold={"reason": "Needs keys"},
        origin={"file": "plan.md", "id": "2"},
    )
    assert seen(files, "b") == revision
    assert "changed meanwhile" in refused(files, Conflict, SetPriority("b", Priority.NORMAL, Priority.LOW))
    undo(files, plan)
    assert files.tasks_path.read_bytes() == before[files.tasks_path]


@pytest.mark.parametrize("step", [1, -1])
def test_a_batch_adds_a_long_chain_from_either_end(files, step):
    files.write()
    ids = [f"t{number}" for number in range(1200)]
    chain = [AddTask(key, task_id=key, depends_on=(last,)) for last, key in pairwise(ids)]
    plan = do(files, *[AddTask("t0", task_id="t0"), *chain][::step])
    assert files.task("t7")["dependsOn"] == ["t6"]
    message = refused(files, WrongState, SetDependencies("t0", (), ("t1199",)))
    assert "“t0” → “t1199” → “t1198” → “t1197” → 1,194 more → “t2” → “t1” → “t0”" in message
    undo(files, plan)
    assert files.read()["tasks"] == []


def test_cycles_and_unknown_ids_are_refused(files):
    files.write([task("a", "A"), task("b", "B", dependsOn=["a"]), task("c", "C", dependsOn=["b", "new"])])
    assert "“A” → “C” → “B” → “A”" in refused(files, WrongState, SetDependencies("a", (), ("c",)))
    assert "“A” → “A”" in refused(files, WrongState, SetDependencies("a", (), ("a",)))
    assert "“N” → “C” → “N”" in refused(files, WrongState, AddTask("N", task_id="new", depends_on=("c",)))
    assert "“nobody”" in refused(files, NotFound, AddTask("N", depends_on=("nobody",)))


def test_deleting_an_open_dependency_asks_and_undo_brings_the_link_back(files):
    files.write([task("a", "A"), task("d", status="completed"), task("b", "B", dependsOn=["a", "d"])])
    before = files.read()
    plan = do(files, DeleteTask(*seen(files, "a")), DeleteTask(*seen(files, "d")))
    assert ["“B” will no longer wait" in step.confirmation for step in plan.steps] == [True, False]
    assert "dependsOn" not in files.task("b")
    undo(files, plan)
    assert files.read() == before


@pytest.mark.parametrize(
    ("written", "name", "read", "flaw"),
    [
        ({"priority": " HIGH "}, "priority", Priority.HIGH, ""),
        ({"priority": "medium"}, "priority", Priority.NORMAL, ""),
        ({"priority": 1}, "priority", Priority.NORMAL, "its priority “1”"),
        ({"dependsOn": 1}, "depends_on", ("1",), ""),
        ({"dependsOn": None}, "depends_on", (), ""),
        ({"dependsOn": [{"id": 1}]}, "defect", "its dependsOn is not a list of ids", "dependsOn"),
        ({"hold": True}, "hold", Hold(""), ""),
        ({"hold": {}}, "hold", Hold(""), ""),
        ({"hold": "Later"}, "hold", Hold("Later"), ""),
        ({"hold": False}, "hold", None, ""),
    ],
)
def test_the_fields_are_read_as_people_write_them(files, written, name, read, flaw):
    snapshot = files.write([task(1), task("a", **written)]).open().load()
    assert getattr(snapshot.tasks["a"], name) == read
    assert [flaw in problem.cause for problem in snapshot.problems] == [True] * bool(flaw)
