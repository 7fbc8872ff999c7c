import json

import pytest

from benchmarks.night.judge import Judge
from benchmarks.night.person import Person
from benchmarks.night.plan import Kind, plan_tasks
from benchmarks.night.shop import Shop, write_files

pytestmark = pytest.mark.slow


def test_the_judge_of_a_night_finds_each_kind_of_fault(tmp_path):
    tasks = plan_tasks([Kind.ASKS, Kind.IS_HELD], seed=1)
    shop = Shop(tmp_path / "night", tasks, runners=1, tracks_state=False)
    person = Person(shop, seed=1, kills=0)
    person.stay_up()
    assert Judge(shop, person).faults() == []

    asks, held = shop.stored_tasks().values()
    asks["calls"][0]["costUsd"] = 5
    asks["calls"][1]["outcome"] = None
    del held["hold"]
    person.accepted.append((held["id"], "A note"))
    files = {".steroids/tasks.json": json.dumps({"tasks": [asks, held]}), "work/t0001": "BROKEN\n"}
    write_files(shop.root, files)
    write_files(shop.folder, {"ledger/t0002": "1 began coder\n1 early\n1 wrote\n"})
    shop.git("commit", "--message", "Again\n\nTask: t0001", "work/t0001")
    shop.git("stash")
    found = "\n".join(Judge(shop, person).faults())
    for words in (
        *("with 2 commits", "fails the check", "edited.txt is not as", "had staged", "been moved"),
        *("was charged", "no end on record", "not on record", "does not say why", "lost an accepted change"),
        *("lost the work", "without what it depends on"),
    ):
        assert words in found
