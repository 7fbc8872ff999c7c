import threading
from datetime import timedelta

from steroids_tui.ui.views.activity import view
from tests.builders import NOW, ago, entry, section, task
from tests.ui.driver import opened, until


def night(files):
    verdict = entry("review", "in_progress", by="opus", at=ago(hours=2), approved=False, notes="Too slow")
    tasks = [
        task("a", audit=[entry("pending", "in_progress", at=ago(days=3))]),
        task("b", section="s", audit=[verdict]),
        task("c", audit=[entry("review", "completed", by="sonnet", approved=True)]),
    ]
    return files.write(tasks, [section("s", "Shop")])


async def test_the_night_is_summed_up_filtered_followed_and_jumped_from(files):
    async with opened(night(files), last_look=NOW - timedelta(hours=8)) as ui:
        await ui.press("/", *"k a", "enter", "3")
        assert "Since you last looked: 1 approved, 1 rejected" in ui.text
        shown = ui.pane("events")
        order = [shown.index(words) for words in ("Task c", "Task b", "since you last looked", "Task a")]
        assert order == sorted(order)

        await ui.press("j")
        files.update("a", entry("in_progress", "review", at=ago(minutes=1), notes="## Done\n- **A**\n- B"))
        await ui.sees("1 sent to review")
        assert "Done: A; B" in ui.pane("events")
        assert "Too slow" in ui.pane("entry")

        await ui.press("g", "/", *"by:opus", "enter", "enter")
        assert "Tasks · All" in ui.text
        assert ui.cursor_id == "b"
        await ui.press("3", "ctrl+p", *"seen", "enter")
        assert "nothing new" in ui.text
        assert "1 entry" in ui.text


async def test_the_summary_needs_only_the_entries_since_the_last_look(files, monkeypatch):
    monkeypatch.setattr(view, "_FIRST_TASKS", 2)
    released = threading.Event()
    monkeypatch.setattr(view.ActivityLog, "events", lambda *_: released.wait() and [])
    async with opened(night(files), last_look=NOW - timedelta(minutes=90)) as ui:
        try:
            ui.send("3")
            await until(lambda: "Since you last looked: 1 approved " in ui.text, lambda: ui.text)
        finally:
            released.set()


async def test_the_newest_entries_can_be_used_while_the_rest_are_read(files, monkeypatch):
    monkeypatch.setattr(view, "_FIRST_TASKS", 1)
    released = threading.Event()
    monkeypatch.setattr(view.ActivityLog, "events", lambda *_: released.wait() and [])
    async with opened(night(files)) as ui:
        try:
            ui.send("3", "/", *"by:sonnet", "enter", "enter")
            await until(lambda: ui.cursor_id == "c")
        finally:
            released.set()
