from tests.builders import section, task
from tests.ui.driver import opened


async def test_it_opens_on_the_first_task_that_is_not_done(files):
    tasks = [task("a", status="completed", section="s"), task("b", status="review", section="s"), task("c")]
    async with opened(files.write(tasks, [section("s", "Checkout")])) as ui:
        assert (ui.cursor_id, ui.listed_ids) == ("b", ["a", "b", "c"])
        assert "Tasks · All" in ui.text
        assert "1/3 done" in ui.lines[0]
        assert ui.pane("sections").startswith("Needs me 1 Model-approved 0 All 3")
        assert "Checkout ━━╸── 1/2 No section ───── 0/1" in ui.pane("sections")
        assert "◆ review · Checkout" in ui.pane("detail")
        assert "no runner holds it" in ui.pane("detail")


async def test_a_task_is_created_edited_moved_reordered_and_deleted(files):
    async with opened(files.write([task("a", extra=1), task("b")], [section("s", "Checkout")])) as ui:
        await ui.press("n", "enter")
        assert "A task needs a title." in ui.text
        await ui.press(*"Pay", "tab", "c", "tab", *"S.md", "tab", *"Hi", "enter")
        new = files.read()["tasks"][-1]
        assert [new[key] for key in ("title", "sectionId", "sourceFile", "description")] == [
            "Pay",
            "s",
            "S.md",
            "Hi",
        ]
        assert ui.cursor_id == new["id"]

        await ui.press("K", "K", "K", "J")
        assert files.column("title") == ["Task a", "Pay", "Task b"]

        await ui.press("k", "e", *"!", "enter", "m", *"ch", "enter", "s", "r")
        edited = files.task("a")
        assert [edited[key] for key in ("title", "sectionId", "status", "extra")] == [
            "Task a!",
            "s",
            "review",
            1,
        ]
        assert "pending → review tester" in ui.pane("audit")

        await ui.press("d", "escape")
        assert len(files.column("id")) == 3
        await ui.press("d", "enter")
        assert files.column("title") == ["Pay", "Task b"]
        assert ui.cursor_id == new["id"]


async def test_a_section_is_created_renamed_reordered_and_deleted(files):
    def names():
        return [one["name"] for one in files.read()["sections"]]

    async with opened(files.write([task("a", section="s")], [section("s", "Shop")])) as ui:
        await ui.press("h", "d")
        assert ui.notice == "“All” is not a section."
        await ui.press("n", *"shop", "enter")
        assert "There is already a section" in ui.prose
        await ui.press("s", "enter", "e", "2", "enter", "K")
        assert names() == ["shops2", "Shop"]
        assert "No tasks yet. Press n" in ui.pane("tasks")

        await ui.press("j", "d")
        assert "Its 1 task will stay" in ui.prose
        await ui.press("enter")
        assert (names(), files.column("sectionId")) == (["shops2"], [None])
        await ui.press("u", "u", "u")
        assert (names(), files.column("sectionId")) == (["Shop", "shops"], ["s"])


async def test_every_empty_pane_says_what_fills_it_and_no_key_breaks_it(files):
    async with opened(files.write()) as ui:
        before = files.every_byte()
        keys = [*"axsmdeoyJKv*!jG", "space", "enter", "u", "ctrl+r"]
        for view, words in [
            ("1", "No tasks yet. Press n"),
            ("i", "Nothing needs you"),
            ("i", "Nothing is left to tick off"),
            ("2", "Press ! on a task"),
            ("3", "Nothing has happened yet"),
        ]:
            await ui.press(view, *keys)
            assert words in ui.prose
        assert files.every_byte() == before
