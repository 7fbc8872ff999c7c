"""How a project stands, in a few numbers. Looking changes nothing and runs nothing."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.catalogue.places import Place, places_in
from steroids_tui.model.attention import Need, needs_of
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.sightings import Sighting, sight
from steroids_tui.model.snapshot import Progress, Snapshot
from steroids_tui.model.text import counted
from steroids_tui.model.times import Clock
from steroids_tui.project import Project

# Loading more takes seconds, and as much memory as having the project open.
LARGEST_COUNTED = 32 << 20


class State(StrEnum):
    COUNTING = "counting"
    OK = "ok"
    LARGE = "large"
    BROKEN = "broken"
    MISSING = "missing"


class Summary(NamedTuple):
    state: State = State.COUNTING
    # Why there are no numbers, or why they may be short.
    remark: str = ""
    progress: Progress = Progress()
    # How many tasks need a person for each reason, the most urgent first.
    needs: Mapping[Need, int] = {}
    working_runners: int = 0
    lost_runners: int = 0

    @property
    def need_count(self) -> int:
        return sum(self.needs.values())


def require_present(place: Place) -> None:
    """Opening a folder that is no project any more would find the one above it."""
    if place not in places_in(place.root):
        lack = "holds no project any more" if os.path.isdir(place.root) else "is not there any more"
        raise NoProject(f"{place.root} {lack}.")


def summarise(place: Place, settings: Sequence[str], clock: Clock, *, count_large: bool = False) -> Summary:
    try:
        require_present(place)
        project = Project.open(
            place.root,
            format_name=place.format_name,
            read_only=True,
            no_hooks=True,
            settings=settings,
            clock=clock,
        )
        with closing(project):
            if not count_large and (size := _size_of(project)) > LARGEST_COUNTED:
                return Summary(State.LARGE, f"At {size >> 20:,} MiB it is too large to count in passing.")
            return summary_of(project, project.load())
    except NoProject as error:
        return Summary(State.MISSING, error.message)
    except SteroidsError as error:
        return Summary(State.BROKEN, error.message.replace(f"{place.root}{os.sep}", ""))


def summary_of(project: Project, snapshot: Snapshot) -> Summary:
    now = project.clock()
    remarks = [f"Its files have {counted(len(snapshot.problems), 'problem')}."] if snapshot.problems else []
    sightings: Sequence[Sighting] = ()
    try:
        sightings = sight(project.runners(), project.root, now, project.stale_after)
    except SteroidsError as error:
        remarks.append(f"Its runners are not known. {error.message}")
    states = [seen.state for seen in sightings if seen.is_here]
    return Summary(
        State.OK,
        " ".join(remarks),
        snapshot.progress,
        Counter(needs_of(snapshot, now, project.dispute_timeout, sightings).values()),
        sum(state.is_working for state in states),
        sum(state.is_lost for state in states),
    )


def _size_of(project: Project) -> int:
    size = 0
    for name in project.state_files:
        with suppress(OSError):
            size += (project.root / name).stat().st_size
    return size
