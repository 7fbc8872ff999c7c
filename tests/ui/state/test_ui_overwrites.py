"""A program that takes no lock, and writes from the copy that it read before our change."""

import pytest

from tests.builders import entry, section, task
from tests.ui.driver import opened


@pytest.fixture
def shop(files):
    return files.write([task("a", "Pay", "review", "s"), task("b", "Ship")], [section("s", "Shop")])


async def overwrite(ui, files, stale):
    stale["tasks"][1]["title"] += "!"
    files.save(stale)
    await ui.until(lambda: ui.app.session.snapshot.tasks["b"].title == stale["tasks"][1]["title"])


@pytest.mark.usefixtures("no_backups")
async def test_each_kind_of_change_is_missed_once(shop):
    cases = {
        "Approved “Pay”": ["a"],
        "Edited “Pay up”": ["e", "end", *" up", "enter"],
        "Added “Wrap”": ["n", *"Wrap", "enter"],
        "Deleted “Pay”": ["g", "d", "enter"],
    }
    async with opened(shop) as ui:
        for count, (summary, keys) in enumerate(cases.items(), 1):
            stale = shop.read()
            await ui.press(*keys)
            await overwrite(ui, shop, stale)
            assert len(ui.alerts) == count and ui.alerts[-1].startswith(f"Your change is gone: {summary}")


async def test_it_is_missed_under_the_other_programs_own_entries_and_the_notes_are_kept(shop):
    async with opened(shop) as ui:
        stale = shop.read()
        await ui.press("x", *"No tests", "enter")
        stale["tasks"][0]["audit"] = [entry("review", "in_progress"), entry("in_progress", "review")]
        await overwrite(ui, shop, stale)
        assert "Rejected “Pay”" in ui.alerts[0]
        await ui.press("x")
        assert "No tests" in ui.prose


async def test_an_undo_and_an_agent_that_builds_on_the_change_raise_no_alarm(shop):
    async with opened(shop) as ui:
        await ui.press("a", "u", "x", *"No tests", "enter")
        shop.update("a", entry("in_progress", "review"))
        await ui.until(lambda: ui.app.session.snapshot.tasks["a"].status == "review")
        assert ui.alerts == []
