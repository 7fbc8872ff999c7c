import shutil

from tests.builders import entry, task
from tests.repository import Repository
from tests.ui.driver import opened


async def test_cursor_marks_scroll_filter_and_dialog_outlive_every_kind_of_reload(files):
    tasks = [task(f"t{number}", status="review") for number in range(99)]
    repository = Repository(files.write([task("git", "Task from git"), *tasks]).root)
    repository.commit("Save")
    async with opened(files.write(tasks), size=(160, 24)) as ui:
        await ui.press("/", *"task", "enter", "G", "ctrl+u", "ctrl+u", "ctrl+u", "space", "x", *"half")
        cursor, shown = ui.cursor_id, ui.app.main.tasks.task_list
        height = shown.cursor - shown.top

        files.write([task("renamed"), task("hidden", "Other"), *tasks])
        await ui.until(lambda: ui.listed_ids[0] == "renamed")
        files.tasks_path.write_text(files.tasks_path.read_text().replace('"renamed"', '"inplace"'))
        await ui.until(lambda: ui.listed_ids[0] == "inplace")
        shutil.rmtree(files.folder)
        await ui.until(lambda: ui.app.store.error)
        repository.git("checkout", "--", ".steroids")
        await ui.until(lambda: ui.listed_ids[0] == "git")

        assert "half" in ui.text
        await ui.press("escape")
        assert (ui.cursor_id, shown.cursor - shown.top) == (cursor, height)
        assert "1 marked" in ui.text
        assert "last good view" not in ui.text
        files.write([task("hidden", "Other"), *tasks])
        await ui.until(lambda: ui.listed_ids[0] == "t0")


async def test_a_broken_file_keeps_the_last_good_view_until_it_is_mended(files):
    async with opened(files.write([task("a", status="review")])) as ui:
        good = files.tasks_path.read_bytes()
        for broken, cause in [(good[:60], "line 6"), (b"", "empty"), (b"<<<<<<< HEAD\n" + good, "conflict")]:
            files.tasks_path.write_bytes(broken)
            await ui.sees(cause)
            assert ".steroids/tasks.json" in ui.lines[1]
            assert "This is the last good view." in ui.prose
            await ui.press("a")
            assert (ui.listed_ids, files.tasks_path.read_bytes()) == (["a"], broken)
            await ui.press("j")

        files.tasks_path.write_bytes(good)
        await ui.until(lambda: "tasks.json" not in ui.text)
        await ui.press("a")
        assert files.column("status") == ["completed"]


async def test_a_file_that_is_broken_from_the_start_appears_once_mended(files):
    files.write().tasks_path.write_text("{")
    async with opened(files) as ui:
        assert "once the file is mended" in ui.pane("tasks")
        await ui.press("i", "2", "3", "1", "escape")
        files.write([task("a", status="completed"), task("b")])
        await ui.until(lambda: ui.cursor_id == "b")


async def test_a_key_meant_for_a_task_that_has_just_left_does_not_hit_the_next(files):
    async with opened(files.write([task(key, status="review") for key in "abcd"])) as ui:
        await ui.press("i")
        files.update("a", entry("review", "completed"))
        await ui.until(lambda: ui.cursor_id == "b")
        await ui.press("a")
        assert "has just left this list" in ui.notice
        assert files.task("b")["status"] == "review"
        await ui.press("a")
        assert files.task("b")["status"] == "completed"

        files.update("c", entry("review", "completed"))
        await ui.until(lambda: ui.cursor_id == "d")
        await ui.press("x", *"add", "enter")
        assert "If you go on: Rejected “Task d”." in ui.prose
        assert files.task("d")["status"] == "review"


async def test_looking_changes_no_byte_of_the_project(files):
    repository = Repository(files.write([task("t-1", status="review", sourceFile="S.md")]).root)
    repository.commit("Do t-1", {"S.md": "Spec", "same.py": "1"})
    repository.write({"S.md": "Newer spec", "same.py": "1"})
    before = files.every_byte()
    async with opened(files) as ui:
        await ui.press("enter", "w")
        assert "+ Newer spec" in ui.pane("diff")
        await ui.press("I", "escape", "2", "3", "i", "y", "space", "S", "a")
    assert files.every_byte() == before
