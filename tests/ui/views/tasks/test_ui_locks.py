from datetime import timedelta

from steroids_tui.ui import app
from tests.builders import NOW, ago, lock, section, task
from tests.ui.driver import opened


async def test_task_and_section_locks_are_shown_respected_and_overridden(files):
    tasks = [task("a", status="review", lock=lock("runner-a")), task("b", status="review", section="s")]
    async with opened(files.write(tasks, [section("s", "Shop", lock=lock("runner-s"))])) as ui:
        before = files.every_byte()
        assert ui.pane("tasks").count("⊘") == 2
        assert "Shop ⊘" in ui.pane("sections")
        assert "Locked by runner runner-a until" in ui.pane("detail")
        await ui.press("x", *"kept", "enter")
        assert "locked by runner runner-a until" in ui.prose
        await ui.press("escape", "j", "a")
        assert "is in “Shop”, which is locked by runner runner-s" in ui.prose
        assert files.every_byte() == before

        await ui.press("enter", "k", "x", "enter", "enter")
        assert files.column("status") == ["in_progress", "completed"]
        assert files.task("a")["audit"][-1]["approval"]["notes"] == "kept"
        assert b"runner-" not in files.tasks_path.read_bytes()
        assert "⊘" not in ui.text


async def test_a_lock_expires_with_no_file_changing(files, monkeypatch):
    monkeypatch.setattr(app, "_TICK_SECONDS", 0.2)
    now = [NOW]
    files.write([task("a", status="in_progress", lock=lock(expires=ago(seconds=-5)))])
    async with opened(files, clock=lambda: now[0]) as ui:
        assert "⊘" in ui.pane("tasks")
        now[0] += timedelta(seconds=6)
        await ui.sees("has just expired")

        assert "⊘" not in ui.pane("tasks")
        assert "Needs me 1" in ui.pane("sections")
