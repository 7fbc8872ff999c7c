from tests.builders import ago, entry, task
from tests.ui.driver import opened


async def test_the_report_is_read_widened_copied_and_saved(files):
    finished = [entry("review", "completed", at=ago(days=2))]
    files.write([task("a", "[b]Pay[/b] *now*", "review"), task("b", "Older", "completed", audit=finished)])
    (files.root / "REPORT.md").write_text("Yesterday's")
    async with opened(files, size=(80, 24)) as ui:
        await ui.choose("report")
        await ui.sees("[b]Pay[/b] *now*: needs review")
        assert "0 completed, 1 waiting" in ui.prose
        await ui.press("p", *"soon", "enter")
        assert "is not a duration" in ui.prose
        await ui.press("ctrl+u", *"3d", "enter")
        await ui.sees("1 completed, 1 waiting")
        await ui.press("s", "enter")
        assert "REPORT.md exists" in ui.prose
        await ui.press("y")
        await ui.sees("Saved the report")
        assert "- Older" in (files.root / "REPORT.md").read_text()
        await ui.choose("report")
        await ui.sees("needs review")
        await ui.press("enter")
        assert r"- \[b\]Pay\[/b\] \*now\*: needs review" in ui.app.clipboard
