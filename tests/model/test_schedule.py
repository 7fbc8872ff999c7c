"""Which tasks are ready and in what order, against a slow and plain working of the same rules."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.model.changes import ReorderSection
from steroids_tui.model.fields import Hold, Priority
from steroids_tui.model.schedule import Schedule
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.work import TaskWork
from tests.builders import section, task
from tests.model.acting import do, undo

IDS = "abcdef"
PLANS = st.tuples(
    *(
        st.tuples(
            st.sampled_from([Stage.TODO, Stage.TODO, *Stage]),
            st.sampled_from(Priority),
            st.lists(st.sampled_from(IDS + "?"), max_size=2, unique=True),
            st.sampled_from([None, None, None, Hold()]),
        )
        for _ in IDS
    )
)


@given(PLANS)
def test_it_agrees_with_the_rules_as_they_are_written(plan):
    tasks = {
        key: Task(key, key, stage, stage, priority=priority, depends_on=tuple(depends_on), hold=hold)
        for key, (stage, priority, depends_on, hold) in zip(IDS, plan, strict=True)
    }
    left = {key: one for key, one in tasks.items() if one.stage is not Stage.DONE}
    done = tasks.keys() - left.keys()

    def behind(key):
        found = {key for other in [key] for key, one in left.items() if other in one.depends_on}
        for _ in IDS:
            found |= {other for other, one in left.items() if found & set(one.depends_on)}
        return found

    def place(one):
        priority = min(list(Priority).index(left[key].priority) for key in {one.id, *behind(one.id)})
        return [Stage.REVIEW, Stage.DOING, Stage.TODO].index(one.stage), priority, one.id

    ready = [one for one in left.values() if one.stage is not Stage.STUCK and not one.hold]
    schedule = Schedule(tasks)
    assert schedule.queue == sorted((one for one in ready if done >= set(one.depends_on)), key=place)
    assert [schedule.holding_up(one) for one in left.values()] == [len(behind(key) - {key}) for key in left]
    circling = {key for key in left if key in behind(key)}
    firsts = {min(other for other in behind(key) if key in behind(other)) for key in circling}
    assert schedule.flaws.keys() == firsts | {key for key, one in left.items() if "?" in one.depends_on}


def test_a_chain_of_ten_thousand_has_one_ready_task_and_lends_it_the_last_ones_priority():
    ids = [str(number) for number in range(10_000)]
    tasks = {key: Task(key, key, "pending", Stage.TODO, depends_on=(last,)) for last, key in pairwise(ids)}
    tasks["9999"] = tasks["9999"]._replace(priority=Priority.URGENT)
    first = tasks["0"] = Task("0", "0", "pending", Stage.TODO)
    schedule = Schedule(tasks)
    assert (schedule.queue, schedule.holding_up(first), schedule.flaws) == ([first], 9999, {})
    assert schedule.priority(first) is Priority.URGENT
    ring = Schedule(tasks | {"0": first._replace(depends_on=("9999",))})
    assert not ring.queue and ["9,994 more" in flaw for flaw in ring.flaws.values()] == [True]


def test_a_dependency_that_is_completed_but_not_merged_is_not_met():
    work = TaskWork("steroids/a", "main", "base")
    after = Task("b", "B", "pending", Stage.TODO, depends_on=("a",))
    assert Schedule({"a": Task("a", "A", "completed", Stage.DONE, work=work), "b": after}).queue == []


def test_cycles_and_unknown_ids_are_reported_on_their_lines_and_stop_only_their_tasks(files):
    tasks = [task("a", dependsOn=["b"]), task("b", dependsOn=["a"]), task("c", dependsOn=["x"]), task("d")]
    snapshot = files.write(tasks).open().load()
    lines = files.tasks_path.read_text().splitlines()
    assert [(lines[one.line].strip(), one.cause) for one in snapshot.problems] == [
        ('"id": "a",', "“Task a” is in a cycle of dependencies: “Task a” → “Task b” → “Task a”"),
        ('"id": "c",', "“Task c” depends on “x”, which no task has as its id"),
    ]
    assert [one.id for one in snapshot.schedule.queue] == ["d"]


@pytest.mark.parametrize(
    ("change", "order"),
    [
        (ReorderSection("b", "a", True), "b1 b2 a1 x1 a2 c1"),
        (ReorderSection("a", "b", False), "b1 x1 b2 a1 a2 c1"),
        (ReorderSection("a", "c", False), "b1 x1 b2 c1 a1 a2"),
        (ReorderSection("c", "b", True), "a1 c1 b1 x1 a2 b2"),
        (ReorderSection("c", "e", False), "a1 b1 x1 a2 b2 c1"),
    ],
)
def test_a_section_takes_its_tasks_along(files, change, order):
    tasks = [task(key, section=key[0]) for key in ("a1", "b1", "x1", "a2", "b2", "c1")]
    before = files.write(tasks, [section(key, key) for key in "abce"]).tasks_path.read_bytes()
    plan = do(files, change)
    assert files.column("id") == order.split()
    undo(files, plan)
    assert files.tasks_path.read_bytes() == before
