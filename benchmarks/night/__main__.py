"""Runs a seeded night, and judges it from git and the files."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.night.judge import Judge
from benchmarks.night.person import Person
from benchmarks.night.plan import plan_tasks, seeded_kinds
from benchmarks.night.shop import Shop

_TASKS_TO_A_KILL = 8


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.night", description=__doc__)
    for name, default in (("--tasks", 40), ("--seed", 1), ("--runners", 4)):
        parser.add_argument(name, type=_positive, default=default, help=f"{default} unless given")
    parser.add_argument("--keep", action="store_true", help="leave the night's folder even if all went well")
    given = parser.parse_args()
    folder, started = Path(tempfile.mkdtemp(prefix="night-")).resolve(), time.monotonic()
    print(f"Seed {given.seed}, in {folder}", flush=True)
    tasks = plan_tasks(seeded_kinds(given.tasks, given.seed), given.seed)[: given.tasks]
    shop = Shop(folder, tasks, runners=given.runners, tracks_state=given.seed % 2 == 1)
    person = Person(shop, seed=given.seed, kills=given.tasks // _TASKS_TO_A_KILL)
    person.stay_up()
    print(_summary(shop, person, time.monotonic() - started))
    if faults := Judge(shop, person).faults():
        sys.exit("\n".join([*faults, f"The night's folder stays: {folder}"]))
    print("No promise was broken.")
    if not given.keep:
        shutil.rmtree(folder)


def _summary(shop: Shop, person: Person, seconds: float) -> str:
    stored = shop.stored_tasks().values()
    calls = [call for task in stored for call in task.get("calls", ())]
    counts = {
        f"Tasks, after {seconds:.0f} s": Counter(task["status"] for task in stored),
        f"Calls, for ${sum(call['costUsd'] or 0 for call in calls):.2f}": Counter(
            call["outcome"] or "cut off" for call in calls
        ),
        "Coders met": Counter(line[2] for key in shop.tasks for line in shop.ledger(key) if line[1] == "met"),
        "The person": person.done,
    }
    return "\n".join(
        f"{heading}: {', '.join(f'{count} {what}' for what, count in sorted(counted.items()))}"
        for heading, counted in counts.items()
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("write a number from 1 up")
    return int(text)


if __name__ == "__main__":
    main()
