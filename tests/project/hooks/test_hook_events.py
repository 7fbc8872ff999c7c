import pytest

from steroids_tui.model.changes import Approve, DeleteTask, EditTask, ReorderTask, SetStatus
from tests.builders import dispute, section, task
from tests.project.hooks.helpers import configure, events, heard, recorder

EVENTS = (
    "task.created task.updated task.completed section.completed "
    "project.completed dispute.created dispute.resolved"
)


@pytest.fixture(autouse=True)
def listening(home):
    configure(home, hooks=[recorder(event) for event in EVENTS.split()])


@pytest.fixture
def nearly_done(files):
    tasks = [task("1", status="review", section="a"), task("2", status="review", section="a")]
    return files.write(
        [*tasks, task("3", status="review", section="b")], [section("a", "A"), section("b", "B")]
    )


def approvals(snapshot, *ids):
    return [Approve(key, snapshot.tasks[key].revision) for key in ids]


def test_a_bulk_change_completes_each_section_and_the_project_once(nearly_done):
    plan = nearly_done.open().apply(lambda snapshot: approvals(snapshot, "1", "2", "3"))
    assert events(nearly_done) == [
        *["task.updated", "task.completed"] * 3,
        *["section.completed"] * 2,
        "project.completed",
    ]
    first_section, _, project = heard(nearly_done)[-3:]
    assert first_section["section"] == {"id": "a", "name": "A", "taskCount": 2}
    assert first_section["tasks"] == [{"id": "1", "title": "Task 1"}, {"id": "2", "title": "Task 2"}]
    assert project["summary"] == {"totalTasks": 3}
    assert plan.hooks == ("task.updated", "task.completed", "section.completed", "project.completed")


def test_a_plan_asks_only_before_a_completion(nearly_done):
    project = nearly_done.open()
    snapshot = project.load()
    single = project.plan(snapshot, approvals(snapshot, "1"))
    assert (single.hooks, single.steps[0].confirmation) == (("task.updated", "task.completed"), "")
    both = project.plan(snapshot, approvals(snapshot, "1", "2"))
    assert (
        both.steps[-1].confirmation == both.hook_question == "Proceed, and fire the hook “section.completed”?"
    )
    assert both.warnings == ("This completes “A”, which fires the hook “section.completed”.",)
    assert heard(nearly_done) == []


def test_what_completes_nothing_announces_no_completion(files):
    files.write([task("1", status="completed", section="a"), task("2", section="a")], [section("a", "A")])
    project = files.open()
    project.apply(lambda _: [ReorderTask("2", "1", before=True)])
    deletion = project.apply(lambda snapshot: [DeleteTask("2", snapshot.tasks["2"].revision)])
    project.apply(lambda snapshot: [SetStatus("1", snapshot.tasks["1"].revision, "completed", "A note")])
    project.apply(lambda snapshot: [EditTask("1", snapshot.tasks["1"].revision, {"title": "Renamed"})])
    project.apply(lambda _: [deletion.steps[0].undo])
    assert events(files) == ["task.updated"]


def test_a_dispute_holds_its_section_until_it_is_resolved(cli, files):
    tasks = [task("1", status="review", section="a"), task("2", status="review", section="a"), task("3")]
    files.write(tasks, [section("a", "A")], [dispute("d", "1")])
    cli("tasks", "approve", "2")
    cli("dispute", "resolve", "d", "--decision", "coder")
    cli("dispute", "log", "3", "--notes", "Naming")
    assert events(files)[2:] == [
        "task.updated",
        "task.completed",
        "dispute.resolved",
        "section.completed",
        "dispute.created",
    ]
    assert heard(files)[4]["dispute"]["resolution"] == "coder"


def test_importing_finished_work_deploys_nothing(cli, files):
    files.write()
    (files.root / "TODO.md").write_text("## A\n- [x] Done long ago\n")
    cli("tasks", "import", "TODO.md")
    assert events(files) == ["task.created"]


def test_a_project_replaces_or_switches_off_an_inherited_hook(cli, nearly_done):
    own = recorder("task.completed") | {"args": ["-c", "touch own"]}
    configure(nearly_done.root, hooks=[own, {"name": "task.updated", "enabled": False}])
    cli("trust")
    cli("tasks", "approve", "1")
    assert (events(nearly_done), (nearly_done.root / "own").exists()) == ([], True)
    listed = {hook["name"]: (hook["origin"], hook["enabled"]) for hook in cli.data("hooks")["hooks"]}
    assert [listed[name] for name in EVENTS.split()[:3]] == [
        ("global", True),
        ("project", False),
        ("project", True),
    ]
