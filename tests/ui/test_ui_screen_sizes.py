from tests.builders import dispute, rejections, section, task
from tests.repository import Repository
from tests.ui.driver import opened


async def test_every_pane_can_be_reached_at_80_by_24_and_nothing_breaks_when_smaller(files):
    spec = "# Rules\n\n> > - deep\n> >   1. list\n\n| a | b |\n|-|-|\n| 長い | x |\n\n```py\nx = 1\n```\n"
    tasks = [task("t-1", status="review", section="s", sourceFile="S.md", audit=rejections("Too slow"))]
    files.write(
        [*tasks, task("t-2")], [section("s", "Checkout")], [dispute("d", "t-2", coderPosition="Mine")]
    )
    Repository(files.root).commit("Do t-1", {"S.md": spec})
    async with opened(files, size=(80, 24)) as ui:
        assert "h Sections" in ui.text
        assert "? Help" in ui.footer
        await ui.press("h")
        assert "Checkout" in ui.pane("sections")
        await ui.press("l", "l", "tab")
        assert "Too slow" in ui.pane("audit")
        await ui.press("escape", "enter")
        assert "# Rules" in ui.pane("diff")

        await ui.resize(20, 5)
        for keys in ("h+]", "+1", "h", "ll+", "+/a", "x", "m", "?", "2", "3"):
            await ui.press(*keys)
            assert len(ui.lines) == 5
            await ui.press("escape")
        await ui.press("2")
        await ui.resize(80, 24)
        assert ui.pane("coder") == "Mine"


async def test_views_and_dialogs_come_back_from_20_by_5_as_they_were(files):
    files.write([task("a", status="review"), task("b")], disputes=[dispute("d", "b")])
    async with opened(files, size=(80, 24)) as ui:
        for keys in ("4", "5", "1b", "bR", "n", "B", "p"):
            await ui.press(*keys)
            before = ui.lines
            await ui.resize(20, 5)
            assert [len(line) for line in ui.lines] == [20] * 5, keys
            await ui.resize(80, 24)
            assert ui.lines == before, keys
            await ui.press("escape")


async def test_the_mouse_chooses_scrolls_opens_and_presses(files):
    tasks = [task(f"t{number}", status="review", section="s" if number else None) for number in range(99)]
    async with opened(files.write(tasks, [section("s", "Shop")])) as ui:
        await ui.click("Shop")
        await ui.click("Task t7")
        await ui.click("a Approve")
        assert (len(ui.listed_ids), files.task("t7")["status"]) == (98, "completed")

        bar = ui.app.main.tasks.task_list.content_region
        await ui.pilot.click(offset=(bar.right - 1, bar.bottom - 1))
        await ui.click("Task t98", times=2)
        assert "not a git repository" in ui.pane("diff")
        await ui.click("Activity")
        assert "approved Task t7" in ui.pane("events")
