from tests import plan_files as plan
from tests.builders import task
from tests.plan_files import write_plan
from tests.project.hooks.helpers import configure
from tests.ui.driver import opened


async def test_a_found_plan_is_offered_previewed_trimmed_imported_and_undone(files):
    write_plan(files.write().root, plan.KIRO | plan.BEADS)
    async with opened(files) as ui:
        await ui.sees("To import .kiro/specs/cart/tasks.md")
        await ui.choose("plan")
        assert "beads, 5 open of 5 tasks" in ui.text
        await ui.press("enter", "p")
        assert "4 of 4 tasks ticked" in ui.text
        await ui.press("p", "*", "*", "j", "j", "space", "j", "j", "j")
        assert "5 of 6 tasks ticked · 3 sections · 5 dependencies" in ui.text
        assert "after 2.1" in ui.row("Round the tax") and "Waits for Sum the lines" in ui.text
        await ui.press("G", "k", "space", "enter")
        assert "Imported 4 tasks; left out 2" in ui.notice
        imported = files.read()
        assert files.column("status") == ["completed", "in_progress", "pending", "pending"]
        await ui.press("u")
        assert (files.read()["tasks"], files.read()["sections"]) == ([], [])
        await ui.press("ctrl+r")
        assert files.column("id") == [one["id"] for one in imported["tasks"]]
        assert [one.get("dependsOn") for one in files.read()["tasks"]] == [
            one.get("dependsOn") for one in imported["tasks"]
        ]


async def test_a_named_file_shows_its_faults_and_an_update_is_undone(files):
    source = files.write([task("a")]).root / "x.jsonl"
    source.write_text("{")
    async with opened(files) as ui:
        await ui.choose("plan")
        await ui.press(*"x.jsonl", "enter")
        assert "line 1" in ui.alerts[0]
        for title, status in (("One", "open"), ("Two", "closed")):
            source.write_text(plan.issue("a", title, ("blocks", "zz"), status=status))
            await ui.choose("plan")
            await ui.press(*("x.jsonl" if title == "Two" else ""), "enter", "w")
            assert "a depends on zz" in ui.prose
            await ui.press("escape", "enter")
        for key, title, status in (("u", "One", "pending"), ("ctrl+r", "Two", "completed")):
            await ui.press(key)
            assert (files.column("title")[1], files.column("status")[1]) == (title, status)


async def test_undo_never_takes_the_lines_out_of_a_linked_checklist_that_was_imported(files):
    write_plan(files.write().root, {"TODO.md": "- [ ] Mine\n"})
    configure(files.root, tasks={"file": "TODO.md"})
    async with opened(files) as ui:
        await ui.choose("plan")
        await ui.press("enter")
        await ui.press("enter")
        await ui.press("u")
        assert "Cannot be undone" in ui.notice and files.column("title") == ["Mine"]
    assert (files.root / "TODO.md").read_text() == "- [ ] Mine\n"


async def test_a_specs_headings_are_named_once_in_the_preview_and_its_text_once_in_the_detail(files):
    spec = "# Shop\n\n## Feature 1: Join\n\nAsk for an address.\n\n## Feature 2: Pay\n\nDepends on: Join\n"
    write_plan(files.write().root, {"SPEC.md": spec})
    async with opened(files, size=(120, 50)) as ui:
        await ui.choose("plan")
        await ui.press("enter")
        assert "after Feature 1: Join" in ui.row("Feature 2") and "feature-" not in ui.text
        await ui.press("enter", "g")
        await ui.sees("SPEC.md#feature-1-join")
        assert ui.pane("detail").count("Ask for an address.") == 1
        files.update(ui.cursor_id, description="Ask for an address. And a name.")
        await ui.sees("And a name.")
