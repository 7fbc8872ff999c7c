import pytest
from textual import events

from steroids_tui.ui.views.tasks.lanes import FOLDED_WIDTH, share_width
from tests.builders import entry, rejections, task
from tests.ui.driver import opened


def a_morning(files):
    return files.write(
        [
            task("t1", "A title that is far too long for a single line of a card"),
            task("r1", status="review"),
            task("t2"),
            task("r2", status="review", audit=rejections("No test", "No test", "No test")),
            task("r3", status="review"),
            task("d1", status="completed"),
        ]
    )


async def test_a_morning_on_the_board(files):
    async with opened(a_morning(files), size=(80, 24)) as ui:
        await ui.press("j", "b")
        assert ui.cursor_id == "r1"
        assert ("A title that is" in ui.text, "card" in ui.text) == (True, True)

        await ui.press("J")
        assert files.column("id") == ["t1", "t2", "r2", "r1", "r3", "d1"]
        await ui.press("a")
        assert (files.task("r1")["status"], ui.cursor_id) == ("completed", "r3")
        await ui.press("u", "h", "j")
        assert (files.task("r1")["status"], ui.cursor_id) == ("review", "t2")

        await ui.press("space", "l", "v", "k", "v")
        assert [one.id for one in ui.app.main.tasks.marked_tasks] == ["t2", "r1", "r3"]
        await ui.press("b")
        assert (ui.cursor_id, "3 marked" in ui.text) == ("r1", True)
        await ui.press("b", "d", "enter")
        assert files.column("id") == ["t1", "r2", "d1"]

        await ui.press("n", *"Fresh", "enter")
        assert ui.app.main.tasks.current_task.title == "Fresh"
        await ui.press("/", *"d1", "enter")
        assert (ui.cursor_id, "Fresh" in ui.pane("board")) == ("d1", False)
        await ui.press("escape", "i")
        await ui.sees("same rejection")
        await ui.press("enter", "escape", "h")
        assert (ui.cursor_id, ui.app.focused.id) == ("r2", "sections")


async def test_a_key_meant_for_a_card_that_an_agent_has_just_moved_does_nothing(files):
    async with opened(a_morning(files)) as ui:
        await ui.press("b")
        files.update("t1", entry("pending", "review"))
        await ui.until(lambda: ui.app.main.tasks.current_task.status == "review")
        await ui.press("a")
        assert "has just become review" in ui.notice
        assert (ui.cursor_id, files.task("t1")["status"]) == ("t1", "review")
        await ui.press("a")
        assert files.task("t1")["status"] == "completed"


async def test_the_mouse_and_a_long_column_at_any_size(files):
    many = [task(f"t{number}", f"Card {number:03}") for number in range(200)]
    hostile = task("r", "[/] \x1b]0;x\x07 漢字" * 500, "review")
    async with opened(files.write([*many, hostile]), size=(80, 24)) as ui:
        await ui.press("b", "G", "l")
        assert "Card 199" in ui.text
        assert "\x1b" not in ui.text
        for _ in range(8):
            await ui.pilot._post_mouse_events([events.MouseScrollUp], offset=(5, 8))
        assert (ui.cursor_id, "Card 199" in ui.text) == ("r", False)
        await ui.click("Card 189")
        assert ui.cursor_id == "t189"

        await ui.resize(20, 5)
        await ui.press("l", "h", "k")
        await ui.resize(120, 30)
        assert (ui.cursor_id, "Card 188" in ui.pane("board")) == ("t188", True)
        await ui.click("Card 188", times=2)
        assert ui.app.main.view_name == "review"


@pytest.mark.parametrize(
    ("width", "filled", "current", "was_open", "is_open"),
    [
        (160, "10100", 0, "00000", "11111"),
        (78, "11111", 2, "00000", "01110"),
        (78, "11111", 3, "01110", "01110"),
        (78, "11111", 4, "01110", "00111"),
        (78, "11111", 3, "00000", "01110"),
        (78, "10001", 0, "00000", "10001"),
        (18, "11111", 1, "01110", "01000"),
    ],
)
def test_empty_columns_fold_first_and_then_distant_ones(width, filled, current, was_open, is_open):
    widths = share_width(width, [one == "1" for one in filled], current, [one == "1" for one in was_open])
    assert "".join(str(int(one > FOLDED_WIDTH)) for one in widths) == is_open
    assert sum(widths) == width
