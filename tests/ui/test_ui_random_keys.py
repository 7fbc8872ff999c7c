"""Seeded random use of the app. HYPOTHESIS_PROFILE=long runs three seeds from FIRST_SEED at length."""

import asyncio
import os
import re
from collections import Counter
from contextlib import closing, suppress
from random import Random

import pytest

from steroids_tui.services.trust import grant
from steroids_tui.ui.input.keys import use_keys
from tests.effort import by_effort
from tests.formats.conftest import MODULES, Specimen
from tests.formats.sqlite_project import run as run_sql
from tests.ui.driver import opened
from tests.ui.monkey import Monkey, fence

# The keys that lead to each screen. A walk starts afresh from several of them.
PLACES = [["1"], ["1", "enter"], ["2"], ["3"], ["4"], ["5"], ["1", "b"], ["R"], ["p"], ["1", "h"]]
STEPS = by_effort(4, 4, 40)
FIRST_SEED = int(os.environ.get("FIRST_SEED", "1"))
LONG_WALKS = [
    (seed, name, mode, PLACES)
    for seed in range(FIRST_SEED, FIRST_SEED + 3)
    for name in MODULES
    for mode in ("writing", "reading")
]
# Between them they cover each format and each place.
QUICK_WALKS = [
    *((0, name, "writing", PLACES[number:8:4]) for number, name in enumerate(MODULES)),
    (0, "steroids-json", "reading", PLACES[8:]),
]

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
    # Without numbers: a spoilt record moves up when one before it is deleted.
    return Counter(re.sub(r"\d+", "", getattr(problem, "cause", problem.message)) for problem in found)


def write_from_outside(write, *folders):
    with suppress(LookupError, StopIteration, FileNotFoundError):  # The monkey has deleted it.
        write()
    # Otherwise whoever closes a database last folds this write into its file.
    for folder in folders:
        if (folder / ".steroids/steroids.db").exists():
            run_sql(folder, "PRAGMA wal_checkpoint(TRUNCATE)")


@pytest.mark.sampled
@pytest.mark.parametrize(("seed", "name", "mode", "places"), by_effort(QUICK_WALKS, QUICK_WALKS, LONG_WALKS))
async def test_random_use_harms_nothing(seed, name, mode, places, tmp_path, home, monkeypatch, request):
    read_only = mode == "reading"
    random, specimen = Random(f"{seed} {name} {mode}"), Specimen(name, tmp_path / "shop")
    request.addfinalizer(specimen.close)
    request.addfinalizer(lambda: use_keys({}))
    fence(monkeypatch, tmp_path / "tools")
    with closing(specimen.open()) as project:
        grant(project, project.trust.waiting())  # So that changes reach the stand-in for Rover.
    unheard = []
    asyncio.get_running_loop().set_exception_handler(lambda loop, context: unheard.append(context))
    known, before = problems_of(specimen), every_byte(specimen.root, home)
    # Flags outrank whatever the monkey does to the settings that hold a path.
    settings = ["backup.path=.steroids/backup", f"projects.basePath={tmp_path}"]
    places = random.sample(places, len(places))
    outside = dict(
        zip(random.sample(range(len(places)), 2), [specimen.move_on, specimen.spoil_one], strict=True)
    )

    async with opened(specimen, size=(80, 24), read_only=read_only, settings=settings) as ui:
        monkeypatch.setattr(ui.app, "exit", lambda: None)
        monkey = Monkey(ui, random)
        request.addfinalizer(lambda: print(*monkey.trail, sep="\n"))
        for number, place in enumerate(places):
            monkey.trail.append(place)
            await ui.press(*["escape"] * (len(ui.app.screen_stack) - 1), "escape", *place)
            for _ in range(STEPS):
                await monkey.step()
                assert ui.app.return_code is None
                assert "\x1b" not in ui.text
                assert "Unexpected" not in f"{ui.notice} {ui.alerts}"
            if write := outside.get(number):
                assert problems_of(specimen) <= known
                assert not read_only or every_byte(specimen.root, home) == before
                monkey.trail.append(write.__name__)
                write_from_outside(write, specimen.root, home)
                known, before = problems_of(specimen), every_byte(specimen.root, home)

    assert problems_of(specimen) <= known
    assert not read_only or every_byte(specimen.root, home) == before
    assert not [*specimen.root.rglob("*.steroids-tmp"), *unheard]
