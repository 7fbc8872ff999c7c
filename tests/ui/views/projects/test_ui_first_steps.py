"""What a newcomer meets on a small screen."""

from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state.opener import ProjectOpener
from tests.builders import NOW, Files, dispute, task
from tests.repository import Repository
from tests.ui.driver import opened, running
from tests.ui.views.config.config_form import config_form


async def test_a_new_project_offers_its_checklist_and_the_list_takes_your_keys(tmp_path):
    folder = tmp_path / "fresh"
    folder.mkdir()
    (folder / "todo.md").write_text("- [ ] Pay\n- [x] Ship\n")
    opener = ProjectOpener(folder, settings=["tui.keys.create_project=C"], clock=lambda: NOW)
    async with running(SteroidsApp(None, opener), (80, 24)) as ui:
        await ui.sees("C Create a project here")
        assert "projects.basePath ~/code" in ui.text
        await ui.press("n")
        assert not (folder / ".steroids").exists()
        await ui.press("C")
        await ui.sees("Import the 2 tasks of todo.md?")
        await ui.press("enter")
        await ui.sees("Imported 2 tasks")
    assert Files(folder).column("title") == ["Pay", "Ship"]


async def test_the_runners_leave_room_for_every_view_and_help_starts_where_you_are(files):
    disputes = [dispute(f"d{index}", f"t{index}") for index in range(3)]
    files.write([task(f"t{index}", f"Task {index}") for index in range(3)], [], disputes)
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("r", "2")
        assert all(f"Task {index}" in ui.pane("disputes") for index in range(3))
        await ui.press("enter")
        assert "╭─ Task " in ui.text and "╭─ Diff" in ui.text
        await ui.press("4", "/", *"backup", "enter")
        assert "retentionDays" in ui.pane("settings")
        await ui.press("tab")
        assert "In effect" in ui.pane("about")
        await ui.press("escape", "?")
        assert "Show the diff, then save" in ui.text
        assert "Approve" not in ui.text

        await ui.press("escape")
        await ui.resize(66, 24)
        assert "1 Tasks  2 Disputes ▲3  3 Activity  4 Config  5 " in ui.lines[0]
        assert "Overview" not in ui.lines[0]
        await ui.resize(200, 50)
        assert "Backups older than" in ui.row(" retentionDays ")


async def test_the_form_tells_of_a_clash_before_it_is_saved(files):
    async with config_form(files) as form:
        await form.press("s")
        await form.go_to("tui.keys")
        await form.press("n", *"approve", "enter", "x", "enter")
        assert "clashes with reject over x" in form.line_below("approve")
        await form.press("enter", "A", "enter")
        assert "clashes" not in form.text


def browsing(folder, **options):
    return running(SteroidsApp(None, ProjectOpener(folder, **options), first_view="config"), (80, 24))


async def test_outside_a_project_the_form_edits_the_global_file(tmp_path, home):
    folder = tmp_path / "empty"
    folder.mkdir()
    async with browsing(folder) as ui:
        assert "Global · ~/.steroids/config.yaml" in ui.text
        await ui.press("/", *"retentionDays", "enter", "enter", *"12", "enter", "q")
        assert "Unsaved edits" in ui.text
        await ui.press("e", "ctrl+s", "enter")
        assert "retentionDays: 12" in (home / ".steroids/config.yaml").read_text()
        assert ui.notice == "Saved the global file."
        await ui.sees("In effect: 12, from the global file")

        await ui.press("?", "escape", "escape", "escape")
        await ui.sees("Create a project here")
    assert not list(folder.iterdir())


async def test_outside_a_project_the_form_heeds_read_only(tmp_path):
    async with browsing(tmp_path, read_only=True) as ui:
        await ui.press("/", *"retentionDays", "enter", "enter")
        assert "--read-only" in ui.notice


async def test_creating_a_project_that_would_hide_another_takes_a_second_yes(files):
    folder = files.root / "docs"
    folder.mkdir(parents=True)
    async with running(SteroidsApp(None, ProjectOpener(folder)), (80, 24)) as ui:
        await ui.sees("Create a project here")
        files.write()
        await ui.press("n")
        await ui.sees("belongs to the project")
        assert not (folder / ".steroids").exists()
        await ui.press("n")
        await ui.until((folder / ".steroids/tasks.json").exists)


async def test_a_worktrees_copy_opens_with_a_warning(files, tmp_path_factory):
    files.write([task("a")])
    linked, repository = tmp_path_factory.mktemp("linked"), Repository(files.root)
    repository.commit("Start")
    repository.git("worktree", "add", "-q", "-b", "side", str(linked))
    async with opened(Files(linked)) as ui:
        await ui.sees("has its own copy")
