"""What every form does with what is typed into it."""

import pytest

from tests.builders import dispute, task
from tests.effort import by_effort
from tests.ui.driver import opened

FORMS = {
    "reject": ["x"],
    "edit": ["e"],
    "new task": ["n"],
    "dispute": ["!"],
    "section": ["h", "n"],
    "view": ["F"],
    "resolve": ["2", "c"],
    "positions": ["2", "e"],
    "import": ["ctrl+p", *"import", "enter"],
    "export": ["ctrl+p", *"export", "enter"],
    "purge": ["ctrl+p", *"purge", "enter", "tab"],
}


@pytest.mark.sampled
@pytest.mark.parametrize("name", by_effort(["reject", "edit", "resolve", "purge"], FORMS))
async def test_what_was_typed_comes_back_after_escape_until_you_start_over(files, name):
    files.write([task(key, status="review") for key in "ab"], [], [dispute("d", "b")])
    async with opened(files) as ui:
        await ui.press(*FORMS[name], *"zebra", "escape")
        assert not ui.has_dialog
        await ui.press(*FORMS[name])
        assert "zebra" in ui.text and "Start over" in ui.text
        await ui.press("ctrl+r", "escape", *FORMS[name])
        assert "zebra" not in ui.text and "Start over" not in ui.text


async def test_a_note_stays_with_its_task_and_goes_once_it_is_saved(files):
    async with opened(files.write([task(key, status="review") for key in "ab"])) as ui:
        await ui.press("x", *"Too", "escape", "j", "x")
        assert ui.app.screen.values == {"notes": ""}
        await ui.press("escape", "k", "x", *" slow", "enter")
        assert "Too slow" in str(files.task("a")["audit"])
        await ui.press("x")
        assert ui.app.screen.values == {"notes": ""}


async def test_typing_replaces_a_suggested_file_name(files):
    async with opened(files.write([task("a", status="completed")])) as ui:
        await ui.choose("export")
        await ui.press(*"out.md", "enter")
        assert (files.root / "out.md").exists()
        await ui.choose("import")
        await ui.press(*"out.md", "enter")
        assert "1 was there already" in ui.notice
        await ui.choose("purge")
        await ui.press(*["tab"] * 6, *"old.md", "enter")
        assert (files.root / "old.md").exists()
