from datetime import timedelta

from steroids_tui.project.last_look import read_last_look
from tests.builders import NOW, ago, entry, task
from tests.ui.driver import opened


def approved(task_id, hours):
    verdict = entry("review", "completed", by="reviewer-model", approved=True, at=ago(hours=hours))
    return task(task_id, status="completed", audit=[verdict])


async def test_approvals_stay_listed_until_they_are_ticked_off(files):
    files.write([approved("old", 30), *(approved(key, 2) for key in "abcde"), task("mine", status="review")])
    async with opened(files, last_look=NOW - timedelta(hours=8)) as ui:
        await ui.press("a", "i", "i", "a", "a", "u")
        assert ui.listed_ids == ["c", "d", "e"] and "a Tick off  A Tick all" in ui.footer
        assert files.task("mine")["status"] == "completed" and "Cannot be undone" in ui.notice
        await ui.press("enter", "a")
        assert "Task d" in ui.lines[1]
    ui.app.session.note_last_look()

    before = files.every_byte()
    async with opened(files, last_look=read_last_look(files.root), read_only=True) as ui:
        await ui.press("i", "i")
        assert ui.listed_ids == ["d", "e"]
        await ui.press("A")
        assert (ui.listed_ids, files.every_byte()) == ([], before)

        files.write([approved("a", 1), approved("b", 2)])
        await ui.until(lambda: ui.listed_ids == ["a"])
