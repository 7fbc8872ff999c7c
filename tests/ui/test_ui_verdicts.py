from tests.builders import task
from tests.ui.driver import opened


async def test_keys_typed_in_one_burst_act_in_order(files):
    files.write([task("a", status="review"), task("b", status="review"), task("c", status="review")])
    async with opened(files) as ui:
        await ui.press("a", "j", "x", *"adds", "backspace", "ctrl+j", *"none", "enter", "j", "a")

        assert files.column("status") == ["completed", "in_progress", "completed"]
        assert files.task("b")["audit"][-1]["approval"]["notes"] == "add\nnone"
        assert not ui.has_dialog
        assert "Approved “Task c”" in ui.text
