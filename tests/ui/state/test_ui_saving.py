import errno
import os

from steroids_tui.ui.views.shell import commands
from tests.builders import entry, task
from tests.ui.driver import opened, until
from tests.ui.other_process import folder_held

RESUBMITTED = (entry("review", "in_progress"), entry("in_progress", "review"))


def reviews(files):
    return files.write([task(key, status="review") for key in "abc"])


def fill_the_disk(patch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    patch.setattr(os, "fsync", fail)


async def test_a_task_that_moves_under_a_dialog_is_refused_and_the_notes_are_kept(files):
    async with opened(reviews(files)) as ui:
        await ui.press("x", *"mine")
        files.update("a", *RESUBMITTED)
        await ui.until(lambda: ui.app.store.snapshot.tasks["a"].version)
        await ui.press("enter")
        assert "has changed meanwhile" in ui.prose
        assert len(files.task("a")["audit"]) == 2

        await ui.press("escape", "x", "enter")
        assert files.task("a")["audit"][-1]["approval"]["notes"] == "mine"


async def test_keys_stay_live_behind_the_folder_lock_and_a_conflict_found_there_is_told(files, monkeypatch):
    monkeypatch.setattr(commands, "UNDO_PATIENCE", 0)
    async with opened(reviews(files)) as ui:
        with folder_held(files):
            ui.send("a", "j", "x", *"mine", "enter", "u")
            await until(lambda: "still being saved" in ui.notice)
            ui.send("j")
            await until(lambda: ui.cursor_id == "c")
            assert "Task a completed" in ui.pane("tasks")
            assert files.column("status") == ["review"] * 3
            files.update("b", *RESUBMITTED)
        await ui.settle()

        assert files.column("status") == ["completed", "review", "review"]
        (alert,) = ui.alerts
        assert "Not saved: “Task b” has changed meanwhile" in alert
        await ui.press("k", "x", "enter")
        assert files.task("b")["audit"][-1]["approval"]["notes"] == "mine"


async def test_a_failed_write_is_taken_back_and_its_undo_spares_the_change_before(files, monkeypatch):
    async with opened(reviews(files)) as ui:
        await ui.press("a", "j")
        before = files.every_byte()
        fill_the_disk(monkeypatch)
        with folder_held(files):
            ui.send("a", "u")
            await until(lambda: ui.app.store.snapshot.tasks["b"].version and not ui.notice)
        await ui.settle()

        (alert,) = ui.alerts
        assert alert.startswith("Not saved") and "tasks.json" in alert
        assert "Task b review" in ui.pane("tasks")
        assert "the one before it stands" in ui.notice
        assert files.every_byte() == before
        await ui.press("escape")
        assert ui.alerts == []


async def test_quitting_saves_what_is_pending_and_hands_back_what_it_cannot(files):
    async with opened(reviews(files)) as ui:
        with folder_held(files):
            ui.send("a", "j", "x", *"mine", "enter", "q")
            await until(lambda: ui.app.return_code is not None)
            files.update("b", *RESUBMITTED)

    assert files.column("status") == ["completed", "review", "review"]
    (words,) = ui.app.notifier.last_words
    assert "has changed meanwhile" in words and "notes: mine" in words
