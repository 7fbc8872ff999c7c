"""What every format must do, whatever it keeps on disk."""

from contextlib import closing

import pytest

from steroids_tui.formats.detection import formats_in
from steroids_tui.model import changes
from steroids_tui.model.errors import Conflict, NotPermitted
from steroids_tui.model.fields import TASK_FIELDS, Priority
from steroids_tui.model.tasks import Stage, normal_status
from steroids_tui.model.undo import UndoStack
from steroids_tui.project import Project
from steroids_tui.ui.input.keys import ACTIONS
from tests.formats.conftest import Specimen
from tests.ui.driver import opened

# A format may look at its quiet tasks in turns, and so take a few polls to notice one.
POLLS = 100


def every_byte(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def look_at_everything(project):
    snapshot = project.load()
    for task in snapshot.tasks.values():
        project.history(task), project.details(task, snapshot), project.why_waiting(task, snapshot)
    for task in (None, *snapshot.tasks.values()):
        assert all(isinstance(document.read(), str) for document in project.documents(task))
    project.usage(), project.runners(), project.stamp()


def test_it_is_found_from_a_folder_inside(specimen):
    (inner := specimen.root / "src" / "deep").mkdir(parents=True)
    with closing(Project.open(inner)) as project:
        assert (project.format_name, project.root) == (specimen.name, specimen.root)
    assert [kind.name for kind in formats_in(specimen.root)] == [specimen.name]


def test_tasks_have_their_own_status_and_a_common_stage(specimen):
    project = specimen.open()
    snapshot = project.load()
    assert snapshot.problems == ()
    assert {task.stage for task in snapshot.tasks.values()} == set(Stage)
    for key, task in snapshot.tasks.items():
        assert key == task.id and isinstance(key, str) and task.title
        assert task.status == normal_status(task.status)
        assert task.disputed or task.stage is project.workflow.stage_of(task.status)
    assert any(project.history(task) for task in snapshot.tasks.values())


def test_a_runner_leads_to_its_task_and_its_log(specimen):
    project = specimen.open()
    tasks = project.load().tasks
    own = [one for one in project.runners() if one.project_path == project.root and one.task_id in tasks]
    assert any(one.log_path and one.log_path.read_text() for one in own)


def test_looking_changes_nothing(specimen, home):
    before = every_byte(specimen.root, home)
    look_at_everything(specimen.open())
    specimen.close()
    assert every_byte(specimen.root, home) == before


def test_an_outside_change_moves_the_stamp_and_replaces_only_its_task(specimen):
    project = specimen.open()
    before = project.load()
    stamp = project.stamp()
    assert {project.stamp() for _ in range(POLLS)} == {stamp}

    moved = specimen.move_on()
    assert any(project.stamp() != stamp for _ in range(POLLS))
    after = project.load()
    assert [key for key, task in after.tasks.items() if task is not before.tasks[key]] == [moved]
    assert after.tasks[moved].status != before.tasks[moved].status


def test_one_unreadable_record_is_reported_and_hides_nothing_else(specimen):
    whole = specimen.open().load()
    specimen.spoil_one()
    project = specimen.open()
    spoilt = project.load()
    assert spoilt.problems and len(whole.tasks.keys() - spoilt.tasks.keys()) <= 1


def test_a_decision_on_a_task_that_has_moved_is_refused(specimen):
    project = specimen.open()
    before = project.load()
    task = before.tasks[specimen.move_on()]
    kind = changes.SetStatus if project.can(changes.SetStatus) else changes.StopTask
    change = kind(task.id, task.revision, *([project.workflow.done] if kind is changes.SetStatus else []))
    with pytest.raises(Conflict if project.can(changes.SetStatus) else (Conflict, NotPermitted)):
        project.apply(lambda _: [change])
    assert specimen.open().load().tasks[task.id].status != project.workflow.done


def test_a_change_is_saved_as_planned_and_undone_or_else_refused_with_a_reason(specimen):
    project = specimen.open()
    snapshot = project.load()
    task = next(one for one in snapshot.tasks.values() if one.stage is Stage.TODO)
    change = changes.SetStatus(task.id, task.revision, project.workflow.working)
    if not project.can(changes.SetStatus):
        with pytest.raises(NotPermitted, match=project.format_title):
            project.apply(lambda _: [change])
        return
    planned = project.plan(snapshot, [change]).whole().snapshot.tasks[task.id]
    stack = UndoStack()
    stack.record(project.apply(lambda _: [change]), "set")
    assert specimen.open().load().tasks[task.id].revision == planned.revision
    project.apply(lambda _: stack.next_replay(undo=True).changes)
    assert specimen.open().load().tasks[task.id].status == task.status


@pytest.mark.parametrize("field", TASK_FIELDS, ids=lambda field: field.name)
def test_a_field_is_saved_shown_and_part_of_the_revision_or_else_refused(specimen, command, field):
    before = specimen.open().load().tasks
    stage = Stage.STUCK if field.name == "blocked_reason" else Stage.TODO
    task = next(one for one in before.values() if one.stage is stage)
    text = "dev-agent-2" if field.name == "assignee" else "Something new"
    ended = command("--json", "tasks", "update", task.id, field.flag, text)
    takes = {"steroids-json": field.is_editable, "steroids-sqlite": field.is_editable, "rover": False}
    if not takes.get(specimen.name, not field.is_editable):
        assert ended.code == 5
        return
    assert command.data("tasks", "show", task.id)["task"][field.key] == text
    assert task._replace(**{field.name: text}).revision != task.revision


def test_a_new_task_keeps_its_priority_or_is_refused(specimen):
    project, change = specimen.open(), changes.AddTask("Soon", priority=Priority.HIGH)
    if project.can(changes.SetPriority):
        project.apply(lambda _: [change])
        assert specimen.open().load().tasks[change.task_id].priority is Priority.HIGH
    else:
        with pytest.raises(NotPermitted, match=f"(?i){project.format_title}"):
            project.apply(lambda _: [change])


def test_read_only_forbids_every_change(specimen):
    project = specimen.open(read_only=True)
    snapshot = project.load()
    assert all(project.forbids(action.change, snapshot) for action in ACTIONS.values() if action.change)


def test_the_same_commands_serve_it(specimen, command):
    tasks = command.data("tasks", "list", "--status", "all")["tasks"]
    promised = {"id", "title", "status", "stage", "section", "sectionId", "sourceFile"}
    assert len(tasks) == len(specimen.open().load().tasks) and all(promised <= task.keys() for task in tasks)
    assert command.data("tasks", "list")["tasks"]
    for task in tasks[:4]:
        assert command.data("tasks", "show", task["id"])["task"]["title"] == task["title"]
        assert task["title"] in command("tasks", "show", task["id"]).out
    assert command.data("runners", "list")["runners"]
    assert command("runners", "logs").out.strip()
    assert {command(*words).code for words in (["sections"], ["dispute", "list"], ["locks", "list"])} == {0}


def test_upkeep_and_our_runner_are_for_our_own_format_alone(specimen, command):
    lines = ("purge all", "backup create", "runners start", "runners wakeup")
    codes = {command(*line.split(), "--yes", "--dry-run").code for line in lines}
    assert (codes == {5}) == (specimen.name != "steroids-json")


async def test_the_same_views_serve_it_live(specimen):
    async with opened(specimen, size=(200, 50)) as ui:
        project = ui.app.session.project
        assert project.format_title in ui.lines[0]
        lacking = [one for one in ACTIONS.values() if one.change and one.hint and not project.can(one.change)]
        assert lacking and not [one for one in lacking if f"{one.keys[0]} {one.hint}" in ui.footer]
        await ui.press("@" if specimen.name != "ralph-team" else "d")
        assert project.format_title in ui.notice and not ui.has_dialog

        await ui.press("r")
        await ui.sees("following")
        before = ui.app.session.snapshot
        moved = specimen.move_on()
        await ui.until(lambda: ui.app.session.snapshot.tasks[moved].status != before.tasks[moved].status)
        for keys, word in (("3", "entries"), ("5", "Health"), ("1b", "Review")):
            await ui.press(*keys)
            await ui.sees(word)


async def test_of_several_formats_the_first_opens_and_the_header_names_the_others(tmp_path, command):
    specimens = [Specimen(name, tmp_path / "shop") for name in ("ralph-team", "steroids-sqlite")]
    async with opened(specimens[0], size=(80, 24)) as ui:
        assert "steroids-cli (also Ralph team)" in ui.lines[0]
    assert command.data("tasks", "show", "23", "--format", "ralph-team")["task"]["status"] == "pr_open"
    assert command.failure("tasks", "--format", "rover") == (3, "NOT_INITIALIZED")
    assert command.failure("init") == (5, "PERMISSION_DENIED")
    assert not (tmp_path / "shop/.steroids/tasks.json").exists()


def test_a_task_in_review_says_why_it_waits(specimen):
    project = specimen.open()
    snapshot = project.load()
    reviews = [task for task in snapshot.tasks.values() if task.stage is Stage.REVIEW]
    assert reviews and all(project.why_waiting(task, snapshot) for task in reviews)
