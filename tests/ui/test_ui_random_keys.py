"""Seeded random use of the app. HYPOTHESIS_PROFILE=long runs many more seeds, each for longer."""

import asyncio
import os
from contextlib import closing, suppress
from random import Random

import pytest

from steroids_tui.ui.actions import use_keys
from tests.formats.conftest import MODULES, Specimen
from tests.ui.driver import opened
from tests.ui.monkey import Monkey, fence

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
SEEDS, STEPS = (range(1, 26), 40) if IS_LONG else ([0], 3)
# Each walk starts from every one of these in turn.
PLACES = [["1"], ["1", "enter"], ["2"], ["3"], ["4"], ["5"], ["1", "b"], ["R"], ["p"]]

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")


def every_byte(*folders):
    """But for when the person last looked, and the side files that SQLite makes for any reader."""
    return {
        path: path.read_bytes()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != "seen" and not path.name.endswith("-shm")
        if path.stat().st_size or not path.name.endswith("-wal")
    }


def problems_of(specimen):
    with closing(specimen.open(read_only=True)) as project:
        found = [*project.load().problems, *(one for one in project.config.problems if one.kind == "broken")]
    return {getattr(problem, "cause", problem.message) for problem in found}


@pytest.mark.parametrize("read_only", [False, True], ids=["writing", "reading"])
@pytest.mark.parametrize("name", MODULES)
@pytest.mark.parametrize("seed", SEEDS)
async def test_random_use_harms_nothing(seed, name, read_only, tmp_path, home, monkeypatch, request):
    random, specimen = Random(f"{seed} {name} {read_only}"), Specimen(name, tmp_path / "shop")
    request.addfinalizer(specimen.close)
    request.addfinalizer(lambda: use_keys({}))
    fence(monkeypatch, tmp_path / "tools")
    unheard = []
    asyncio.get_running_loop().set_exception_handler(lambda loop, context: unheard.append(context))
    known, before = problems_of(specimen), every_byte(specimen.root, home)
    # Flags outrank whatever the monkey does to the settings that hold a path.
    settings = ["backup.path=.steroids/backup", f"projects.basePath={tmp_path}"]
    places = random.sample(PLACES, len(PLACES) if IS_LONG else 4)
    outside = {random.choice(places)[-1]: specimen.move_on, random.choice(places)[-1]: specimen.spoil_one}

    async with opened(specimen, size=(100, 30), read_only=read_only, settings=settings) as ui:
        monkeypatch.setattr(ui.app, "exit", lambda: None)
        monkey = Monkey(ui, random)
        request.addfinalizer(lambda: print(*monkey.trail, sep="\n"))
        for place in places:
            monkey.trail.append(place)
            await ui.press(*["escape"] * (len(ui.app.screen_stack) - 1), "escape", *place)
            for _ in range(STEPS):
                await monkey.step()
                assert ui.app.return_code is None
                assert "\x1b" not in ui.text
                assert "Unexpected" not in f"{ui.notice} {ui.alerts}"
            if write := outside.pop(place[-1], None):
                assert problems_of(specimen) <= known
                assert not read_only or every_byte(specimen.root, home) == before
                monkey.trail.append(write.__name__)
                with suppress(LookupError, StopIteration, FileNotFoundError):  # The monkey has deleted it.
                    write()
                known, before = problems_of(specimen), every_byte(specimen.root, home)

    assert problems_of(specimen) <= known
    assert not read_only or every_byte(specimen.root, home) == before
    assert not [*specimen.root.rglob("*.steroids-tmp"), *unheard]
