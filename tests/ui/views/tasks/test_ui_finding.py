from dataclasses import replace

from steroids_tui.ui.state.store import Cause
from tests.builders import ago, entry, rejections, task
from tests.ui.driver import opened


async def test_the_list_is_filtered_with_each_key_and_a_bad_filter_is_explained(files):
    files.write([task("a", "Café", "review"), task("b", "Cart"), task("c", "Login", "review")])
    async with opened(files) as ui:
        await ui.press("/", *"ca")
        assert ui.listed_ids == ["a", "b"]
        await ui.type("fe is:x")
        assert "“x” is not a value of is:" in ui.text
        assert ui.listed_ids == ["a"]

        await ui.press("escape", "/", *"status:rev -cafe", "enter", "a")
        assert files.column("status") == ["review", "pending", "completed"]
        assert "No task here matches the filter" in ui.pane("tasks")
        await ui.press("escape")
        assert ui.listed_ids == ["a", "b", "c"]


async def test_what_only_some_projects_have_is_shown_and_no_missing_key_is_named(files):
    loaded = files.write([task("a")]).open().load()
    async with opened(files.write(), read_only=True) as ui:
        assert ui.pane("tasks") == "No tasks yet. They appear here as soon as they are added."

        assigned = {"a": loaded.tasks["a"]._replace(assignee="backend")}
        ui.app.store.snapshot = replace(loaded, tasks=assigned, headline="Sprint 3")
        ui.app.store.publish(Cause.LOADED)
        await ui.sees("Sprint 3")
        assert "@backend" in ui.pane("tasks")
        await ui.press("b")
        assert "@backend" in ui.pane("board")


async def test_sorting_keeps_the_cursor_and_leaves_the_file_alone(files):
    old = [entry("review", "completed", at=ago(days=9))]
    rejected = task("c", status="review", audit=rejections("no"))
    async with opened(files.write([task("a"), task("b", status="completed", audit=old), rejected])) as ui:
        for key, order in {"o": "abc", "s": "cab", "a": "bac", "r": "cab"}.items():
            await ui.press("S", key)
            assert (ui.listed_ids, ui.cursor_id) == (list(order), "a")
        await ui.press("J")

        assert "The list is sorted" in ui.notice
        assert files.column("id") == ["a", "b", "c"]
