"""A large project's first tasks are on screen while the rest is read."""

import json
import threading
from contextlib import asynccontextmanager

import pytest

from steroids_tui.formats.steroids_json import storage
from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state import disk_worker
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.state.store import Store
from tests.builders import dispute, section, task
from tests.ui.driver import DEADLINE, Driver, until

DONE, COUNT = 60, 400


@pytest.fixture
def large(files, monkeypatch):
    monkeypatch.setattr(storage, "_SLOW_TO_LOAD", 10_000)
    statuses = ["completed"] * DONE + ["review"] * (COUNT - DONE - 1) + ["completed"]
    tasks = [task(f"t{place}", f"Task {place}.", status, "s") for place, status in enumerate(statuses)]
    tasks[DONE - 1]["lock"] = "a flaw"
    tasks[DONE + 1]["dependsOn"] = [f"t{COUNT - 1}"]
    return files.write(tasks, [section("s", "Basket")], [dispute("d", f"t{DONE + 2}")])


@asynccontextmanager
async def half_loaded(files, monkeypatch):
    """Yields the driver, and a function that lets the load go on."""
    monkeypatch.setattr(disk_worker, "_LONGEST_FIRST_FRAME", DEADLINE)
    project = files.open()
    store = Store(project, shows_start=True)
    store.wait_for_first_report(DEADLINE)
    go_on, store.start_shown = store.start_shown.set, threading.Event()
    app = SteroidsApp(store, ProjectOpener(files.root))
    try:
        async with app.run_test(size=(160, 40)) as pilot:
            await until(store.start_shown.is_set)
            yield Driver(pilot), go_on
    finally:
        go_on()
        app.finish()


async def test_the_rows_are_those_that_stay_and_keys_wait_for_the_rest(large, monkeypatch):
    async with half_loaded(large, monkeypatch) as (ui, go_on):
        early = ui.pane("tasks")
        assert f"Task {DONE}." in early and "disputed" in early
        assert "loading the rest; keys wait" in ui.text and " done" not in ui.lines[0]
        ui.send("a")
        go_on()
        await ui.sees(f"of {COUNT}")
        assert large.column("status").count("completed") == DONE + 2
        assert large.task(f"t{DONE}")["status"] == "completed"
    large.update(f"t{DONE}", status="review", audit=[])
    large.update(f"t{DONE - 1}", lock=None)  # Its banner would move the rows.
    async with half_loaded(large, monkeypatch) as (ui, go_on):
        early = ui.pane("tasks")
        go_on()
        await ui.sees(f"of {COUNT}")
        assert ui.pane("tasks") == early


async def test_they_go_again_if_the_end_of_the_file_is_broken(large, monkeypatch):
    large.tasks_path.write_text(large.tasks_path.read_text()[:-40])
    async with half_loaded(large, monkeypatch) as (ui, go_on):
        assert f"Task {DONE}." in ui.text
        go_on()
        await ui.sees("The tasks will appear once the file is mended.")
        assert "loading" not in ui.text and not ui.app.store.snapshot.tasks


def test_a_small_project_and_one_with_nothing_open_come_whole(large, monkeypatch):
    starts = []
    assert len(large.open().first_load(starts.append).tasks) == COUNT > len(starts.pop().tasks) > DONE
    large.tasks_path.write_text((text := large.tasks_path.read_text()).replace('"review"', '"completed"'))
    large.open().first_load(starts.append)
    large.tasks_path.write_text(text)
    monkeypatch.setattr(storage, "_SLOW_TO_LOAD", len(text) + 1)
    large.open().first_load(starts.append)
    assert starts == []


def test_what_was_shown_stays_as_it_is_while_later_sections_are_read(large):
    stored = json.loads(large.tasks_path.read_text())
    stored["sections"] = stored.pop("sections")
    large.tasks_path.write_text(json.dumps(stored, indent=2))
    starts = []
    assert list(large.open().first_load(starts.append).sections) == ["s"]
    assert not starts.pop().sections


async def test_quitting_does_not_wait_for_the_rest_unless_other_keys_do(large, monkeypatch):
    async with half_loaded(large, monkeypatch) as (ui, _):
        ui.send("q")
        await until(lambda: ui.app.return_code is not None)
        assert not ui.app.store.has_loaded
    async with half_loaded(large, monkeypatch) as (ui, go_on):
        ui.send("a", "q")
        await until(lambda: ui.app.typeahead.has_waiting)
        go_on()
        await until(lambda: ui.app.return_code is not None)
    assert large.task(f"t{DONE}")["status"] == "completed"
