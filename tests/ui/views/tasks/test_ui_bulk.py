import os
import stat

from tests.builders import entry, lock, section, task
from tests.ui.driver import opened


async def test_a_bulk_approval_counts_explains_its_skips_and_writes_once(files, monkeypatch):
    reviews = [task(key, status="review") for key in "abc"]
    files.write([task("early"), *reviews, task("held", status="review", lock=lock())])
    async with opened(files) as ui:
        await ui.press("*")
        files.update("b", entry("review", "in_progress"), entry("in_progress", "review"))
        await ui.until(lambda: ui.app.store.snapshot.tasks["b"].version)
        await ui.press("a")
        for words in (
            "Approve 2 tasks?",
            "3 will be skipped",
            "is pending",
            "changed meanwhile",
            "is locked",
        ):
            assert words in ui.prose
        syncs, real_sync = [], os.fsync
        monkeypatch.setattr(
            os, "fsync", lambda file: (syncs.append(stat.S_ISREG(os.fstat(file).st_mode)), real_sync(file))
        )
        await ui.press("enter")

        assert files.column("status") == ["pending", "completed", "review", "completed", "review"]
        assert sum(syncs) == 1
        assert "marked" not in ui.text


async def test_marks_and_ranges_are_rejected_set_moved_and_deleted(files):
    files.write([task("a"), *(task(key, status="review") for key in "bcde")], [section("s", "Shop")])
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("space", "space", "x", *"no", "enter")
        assert "Reject 1 task?" in ui.prose
        await ui.press("enter", "g", "v", "j", "j", "j", "k", "v", "s", "p")
        assert "Set 2 tasks to pending?" in ui.prose
        assert "“Task a” is already pending." in ui.prose
        await ui.press("enter", "*", "m", *"sh", "enter", "enter")
        assert files.column("status") == ["pending"] * 3 + ["review"] * 2
        assert files.column("sectionId") == ["s"] * 5

        await ui.press("g", "space", "space", "/", "b", "enter", "d")
        assert "Not in the list on screen: 1 marked task." in ui.prose
        await ui.press("enter")
        assert files.column("id") == ["c", "d", "e"]


async def test_a_deleted_task_does_not_come_back_into_a_range(files):
    async with opened(files.write([task(key) for key in "abc"])) as ui:
        await ui.press("space", "v")
        files.write([task("b"), task("c")])
        await ui.sees("1 marked")
        await ui.press("j")

        assert "2 marked" in ui.text
