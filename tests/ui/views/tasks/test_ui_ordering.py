"""Priorities, dependencies and holds in the app."""

from steroids_tui.project.documents import link_completions
from steroids_tui.system.confinement import Boundary
from tests.builders import lock, task
from tests.ui.driver import opened


async def test_keys_set_them_on_marked_tasks_and_undo_takes_them_back(files):
    files.write([task("a", "Cart"), task("b", "Checkout"), task("c", "Schema", "review", lock=None)])
    before = files.tasks_path.read_bytes()
    async with opened(files, size=(200, 40)) as ui:
        await ui.press("space", "space", "<", *"sch", "enter")
        assert "Make 2 tasks depend on “Schema”?" in ui.prose
        await ui.press("enter", "g", "^", "u", "j", "H", *"Ask legal", "enter")
        assert files.column("dependsOn") == [["c"], ["c"], None]
        assert (files.task("a")["priority"], files.task("b")["hold"]) == ("urgent", {"reason": "Ask legal"})
        assert "Cart ⇈ urgent ↳ waiting" in ui.pane("tasks") and "Checkout ‖ on hold" in ui.pane("tasks")
        assert "On hold: Ask legal Waits for ◆ Schema" in ui.pane("detail")

        await ui.press(">")
        assert ui.cursor_id == "c"
        assert "urgent, from a task that it blocks" in ui.pane("detail")
        await ui.press("<", *"cart", "enter")
        assert "“Schema” → “Cart” → “Schema”" in ui.notice
        await ui.press("i")
        assert "Schema holds up 2" in ui.pane("tasks")
        await ui.click("○ Checkout")
        assert ui.cursor_id == "b"
        await ui.press("H", ".")
        assert ui.cursor_id == "c" and "hold" not in files.task("b")
        await ui.press("S", "p")
        assert ui.listed_ids == ["a", "c", "b"]

        await ui.press("u", "u", "u", "u")
        assert files.tasks_path.read_bytes() == before


async def test_the_form_sets_them_and_saves_all_or_nothing(files):
    (files.root / "docs").mkdir()
    (files.root / "docs/pay.md").write_text("# Cards\n\n# Refunds\n")
    async with opened(files.write([task("a", "Cart", lock=lock())]), size=(80, 24)) as ui:
        await ui.press("n", *"Pay", "tab", "d")
        for key in ("right", "right", "down", "right"):
            await ui.press(key)
        await ui.press("tab", "tab", "h", "tab", *"car", "enter", "tab", *"Later", "enter")
        new = files.read()["tasks"][-1]
        assert [new[key] for key in ("sourceFile", "priority", "dependsOn", "hold")] == [
            "docs/pay.md#refunds",
            "high",
            ["a"],
            {"reason": "Later"},
        ]

        await ui.press("k", "e", "s", "tab", "tab", "tab", "l", "tab", "space", "enter", "enter")
        assert "That would make a cycle" in ui.prose
        await ui.press("backspace", "enter")
        assert "Overriding releases the lock" in ui.prose and "priority" not in files.task("a")
        await ui.press("enter")
        assert [files.task("a").get(key) for key in ("title", "priority", "dependsOn")] == [
            "Carts",
            "low",
            None,
        ]


def test_a_link_is_completed_only_from_inside_the_project(files):
    (files.root / ".kiro").mkdir()
    (files.root / "out").symlink_to(files.root.parent)
    (files.root / "Spec.md").write_text("# Log in\r\n## Sign out\r\n```\r\n# not one\r\n```\r\n", "utf-16")
    cases = {
        "": ["Spec.md", "out/"],
        ".k": [".kiro/"],
        "spe": ["Spec.md"],
        "Spec.md": ["Spec.md#log-in", "Spec.md#sign-out"],
        "Spec.md#out": ["Spec.md#sign-out"],
        "Spec.md#log-in": [],
        **{typed: [] for typed in ("out/", "../", "/", "gone/", "a\0", "x" * 5000)},
    }
    assert {typed: link_completions(Boundary(files.root), typed) for typed in cases} == cases
