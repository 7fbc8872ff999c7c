import pytest

from steroids_tui.ui.state.store import Cause
from tests.builders import task
from tests.ui.driver import opened


async def test_a_subscriber_hears_only_of_its_causes(files):
    heard = []
    async with opened(files.write([task("a", status="review")])) as ui:
        for cause in (Cause.LOADED, Cause.OWN_CHANGE, Cause.LAST_LOOK, Cause.CONFIG):
            ui.app.store.subscribe(ui.app.main, cause, lambda cause=cause: heard.append(cause))
        await ui.choose("count everything")
        assert heard == [Cause.LAST_LOOK]
        files.write([task("a", "Renamed", status="review")])
        await ui.sees("Renamed")
        assert set(heard[1:]) == {Cause.LOADED}
        await ui.press("a")
        assert Cause.OWN_CHANGE in heard and Cause.CONFIG not in heard


async def test_a_view_skips_other_causes_and_rests_while_hidden(files, monkeypatch):
    refreshes = []
    async with opened(files.write([task("a")])) as ui:
        monkeypatch.setattr(ui.app.main.tasks, "refresh_view", lambda: refreshes.append(True))
        ui.app.store.publish(Cause.HEARTBEAT)
        assert not refreshes
        ui.app.store.publish(Cause.CLOCK)
        assert len(refreshes) == 1
        await ui.press("2")
        ui.app.store.publish(Cause.CLOCK)
        assert len(refreshes) == 1


async def test_a_subscribers_error_is_not_swallowed(files):
    async with opened(files.write([task("a")])) as ui:
        ui.app.store.subscribe(ui.app.main, Cause.DOCUMENT, lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ui.app.store.publish(Cause.DOCUMENT)
