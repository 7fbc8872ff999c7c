"""How the list, the board, the detail and a purge show a task's branch, checks and merge."""

from tests.builders import task
from tests.ui.driver import opened

IN_THE_WAY = "Uncommitted edits are in the way: shop/cart.py, README.md. Commit or move them."


def with_work(key, status, state, passed=True, **work):
    work = {"branch": f"steroids/{key}", "target": "main", "state": state} | work
    return task(key, status=status, work=work, checks=[{"name": "tests", "passed": passed, "seconds": 3}])


async def test_the_branch_the_checks_and_the_merge_are_shown_everywhere(files):
    files.write(
        [
            with_work("red", "in_progress", "open", passed=False),
            with_work("green", "review", "open"),
            with_work("queued", "review", "approved"),
            with_work("held", "review", "blocked", reason=IN_THE_WAY),
            with_work("done", "completed", "merged", mergedAs="abc1234def"),
        ]
    )
    async with opened(files, size=(200, 40)) as ui:
        rows = ui.pane("tasks")
        assert "Task red ⌥ ✗ checks in_progress" in rows
        assert "Task green ⌥ ✓ review" in rows
        assert "Task queued ⌥ ✓ approved, not merged" in rows
        assert "Task held ⌥ ✓ merge blocked" in rows
        assert "Task done merged as abc1234 completed" in rows
        assert "Branch steroids/red → main Checks tests failed (3 s)" in ui.pane("detail")
        await ui.press("G")
        assert "Work merged as abc1234" in ui.pane("detail")
        await ui.press("b")
        for words in ("in_progress ⌥ ✗", "review ⌥ ✓", "not merged", "merge blocked", "merged as abc1234"):
            assert words in ui.pane("board")
        await ui.press("b", "i")
        assert "blocked by shop/cart.py, README.md" in ui.pane("tasks")


async def test_a_purge_keeps_a_task_with_unmerged_work_and_names_its_branch(files):
    files.write([with_work("early", "completed", "open"), with_work("done", "completed", "merged")])
    async with opened(files) as ui:
        await ui.choose("purge")
        await ui.sees("stays Task early: has unmerged work on steroids/early")
        await ui.press("enter")
    assert files.column("id") == ["early"]


async def test_a_blocked_merge_says_what_comes_first_and_reverted_work_is_not_called_unchecked(files, home):
    reverted = with_work("back", "pending", "reverted", mergedAs="abc1234def") | {"checks": []}
    reason = "Uncommitted files in /shop are in the way: README.md. Commit or move them."
    files.write([with_work("held", "review", "blocked", reason=reason), reverted, task("new")])
    (home / ".steroids").mkdir(exist_ok=True)
    (home / ".steroids/config.yaml").write_text("runners: {checks: [{name: tests, run: 'true'}]}")
    async with opened(files) as ui:
        assert "Commit or move them. Then press a to merge it." in ui.pane("detail")
        await ui.press("j", "enter")
        assert "reverted" in ui.pane("brief") and "Not run" not in ui.pane("brief")
        await ui.press("escape", "j", "enter")
        assert "Not run on this work." in ui.pane("brief")
