"""The tasks of a night, and the way in which each one's agents misbehave."""

import random
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

# In dollars. A usual call costs a few cents.
TASK_BUDGET = 2


class Kind(StrEnum):
    """`agent.sh` acts by these, and so does the person."""

    COMMITS_EVERYTHING = "commits-everything"
    COMMITS_NOTHING = "commits-nothing"
    CONFLICTS = "conflicts"
    FAILS_TOGETHER = "fails-together"
    BREAKS_THE_TESTS = "breaks-the-tests"
    NEVER_PASSES = "never-passes"
    IS_DISCARDED = "is-discarded"
    CLASHES = "clashes-with-the-person"
    CLASHES_FOR_A_WHILE = "clashes-for-a-while"
    HITS_A_LIMIT = "hits-a-limit"
    STARTS_AN_OUTAGE = "starts-an-outage"
    CANNOT_LOG_IN = "cannot-log-in"
    CRASHES = "crashes"
    ALWAYS_FAILS = "always-fails"
    DOES_NOTHING = "does-nothing"
    OVERSPENDS = "overspends"
    ASKS = "asks"
    GETS_A_NOTE = "gets-a-note"
    HANGS = "hangs"
    STASHES = "stashes"
    RESETS_ITS_WORKTREE = "resets-its-worktree"
    RESETS_THE_STATE = "resets-the-state"
    SWITCHES_BRANCH = "switches-branch"
    APPROVES_ITSELF = "approves-itself"
    IS_HELD = "is-held"
    MEDDLING_REVIEWER = "meddling-reviewer"
    LIMITED_REVIEWER = "limited-reviewer"
    REJECTED_ONCE = "rejected-once"
    UNCLEAR_ONCE = "unclear-once"
    NEVER_CLEAR = "never-clear"
    DISPUTED = "disputed"


FAILING = (Kind.ALWAYS_FAILS, Kind.DOES_NOTHING, Kind.NEVER_CLEAR)
# The person leaves these for the morning.
UNFINISHED = (*FAILING, Kind.NEVER_PASSES, Kind.CLASHES, Kind.IS_HELD)
_IN_PAIRS = (Kind.CONFLICTS, Kind.FAILS_TOGETHER)
_WEIGHTS = (
    dict.fromkeys(Kind, 2)
    | dict.fromkeys((*UNFINISHED, Kind.CANNOT_LOG_IN, Kind.HITS_A_LIMIT, Kind.LIMITED_REVIEWER), 1)
    | {Kind.COMMITS_EVERYTHING: 15, Kind.COMMITS_NOTHING: 15, Kind.RESETS_THE_STATE: 0}
)
_SHARE_WITH_DEPENDENCIES = 0.6


class Planned(NamedTuple):
    id: str
    kind: Kind
    # The same for the two tasks of a pair.
    number: int
    partner: str = "-"
    # What each of its calls costs.
    cents: int = 1
    depends_on: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def files(self) -> list[str]:
        """What its commit must change."""
        more = {
            Kind.CONFLICTS: [f"lists/{self.number}"],
            Kind.FAILS_TOGETHER: [f"ports/{self.id}"],
            Kind.CLASHES_FOR_A_WHILE: [f"drafts/{self.id}"],
        }
        return [*more.get(self.kind, ()), f"work/{self.id}"]


def seeded_kinds(count: int, seed: int) -> list[Kind]:
    """The kinds of about `count` tasks. Every kind is among them if there is room."""
    chance, kinds = random.Random(seed), list(Kind)
    while len(kinds) + sum(kind in _IN_PAIRS for kind in kinds) < count:
        kinds += chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    chance.shuffle(kinds)
    return kinds


def plan_tasks(kinds: Sequence[Kind], seed: int) -> list[Planned]:
    """One task of each kind, or a pair. Only plain tasks depend on others, so that each kind has its turn."""
    chance, tasks = random.Random(seed), list[Planned]()
    for number, kind in enumerate(kinds, 1):
        own, following = (f"t{len(tasks) + step:04d}" for step in (1, 2))
        cents = TASK_BUDGET * 100 + 1 if kind is Kind.OVERSPENDS else chance.randint(1, 9)
        task = Planned(own, kind, number, cents=cents)
        if kind in _IN_PAIRS:
            tasks += [task._replace(partner=following), task._replace(id=following, partner=own)]
            continue
        earlier = [one.id for one in tasks[-10:]]
        is_plain = kind in (Kind.COMMITS_EVERYTHING, Kind.COMMITS_NOTHING)
        if is_plain and earlier and chance.random() < _SHARE_WITH_DEPENDENCIES:
            task = task._replace(depends_on=tuple(sorted(set(chance.choices(earlier, k=2)))))
        tasks.append(task)
    return tasks
