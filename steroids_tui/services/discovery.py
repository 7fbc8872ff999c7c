"""Finding and counting the person's projects in the background. Looking changes nothing and runs nothing."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from steroids_tui.config.layers import Config
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.services.inbox import (
    Entry,
    State,
    Summary,
    summarise,
)
from steroids_tui.services.places import (
    Lead,
    Place,
    Source,
    base_path,
    recent_leads,
    registered_leads,
    search,
)
from steroids_tui.system.crashes import report_crash

# A step that takes longer, as on a disk that does not answer, goes on beside the next.
STEP_PATIENCE = 0.5
_SHORTEST_PAUSE = 5.0
# Counting again takes at most one part in this many of the time.
_REST_RATIO = 100


class Discovery:
    """Finds and counts projects in the background.

    `entries` and `warnings` may be read from any thread, at any time.
    """

    def __init__(
        self,
        config: Config,
        here: Place | None = None,
        *,
        settings: Sequence[str] = (),
        clock: Clock = utc_now,
        count_large: bool = False,
        counters: Mapping[Place, Callable[[], Summary]] | None = None,
        known: Iterable[Entry] = (),
    ) -> None:
        """`counters` are for projects that are loaded already. What is `known` shows until recounted."""
        self.here = here
        self.warnings: tuple[str, ...] = ()
        # Set once the recent and the registered projects are listed, and once all is found and counted.
        self.listed, self.finished = threading.Event(), threading.Event()
        self._config, self._clock = config, clock
        self._summarise = partial(summarise, settings=settings, clock=clock, count_large=count_large)
        self._counters = counters or {}
        self._entries = {here: Entry(here, frozenset([Source.HERE]))} if here else {}
        self._entries |= {entry.place: entry for entry in known}
        self._crashes: dict[tuple[type, str], str] = {}
        self._steps: dict[object, threading.Thread] = {}
        self._lock, self._stopped = threading.Lock(), threading.Event()

    @property
    def entries(self) -> list[Entry]:
        with self._lock:
            return sorted(self._entries.values(), key=lambda entry: entry.rank)

    def start(self, *, only_here: bool = False, also: Path | None = None) -> None:
        """Counts the projects again and again, until `stop`. `also` is one more folder to list."""
        threading.Thread(target=self._run, args=[only_here, also], name="discovery", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self, only_here: bool, also: Path | None) -> None:
        if not only_here:
            # The open project's folder may hold other formats.
            folder, format_name = self.here or (also, "")
            self._follow_all([Lead(folder, Source.HERE, format_name=format_name)] if folder else [])
            self._step("recent", lambda: self._follow_all(recent_leads()))
            self._step("registered", lambda: self._follow_all(registered_leads()))
            self._step("search", self._search, wait=False)
        self.listed.set()
        taken: set[Place] = set()
        while not self._stopped.is_set():
            # Asked first: a step that has ended has made all its entries.
            is_busy = any(step.is_alive() for step in self._steps.copy().values())
            unknown_first = sorted(self.entries, key=lambda entry: entry.summary.state is not State.COUNTING)
            new = [entry.place for entry in unknown_first if entry.place not in taken]
            taken.update(new)
            self._count_all(new)
            if not (new or is_busy):
                break
            self._stopped.wait(0 if new else 0.05)
        self.finished.set()
        pause = _SHORTEST_PAUSE
        while not self._stopped.wait(pause):
            before = time.process_time()
            self._count_all([entry.place for entry in self.entries])
            pause = max(_SHORTEST_PAUSE, (time.process_time() - before) * _REST_RATIO)

    def _step(self, key: object, work: Callable[[], None], *, wait: bool = True) -> None:
        def run() -> None:
            try:
                work()
            except SteroidsError as error:
                self.warnings += (error.explanation,)
            except Exception as error:  # noqa: BLE001 - shown with the list, which it must not end
                self.warnings += (f"Projects may be missing. {self._explain_crash(error)}",)

        earlier = self._steps.get(key)
        if not (self._stopped.is_set() or (earlier and earlier.is_alive())):
            step = threading.Thread(target=run, name="discovery step", daemon=True)
            step.start()
            self._steps[key] = step
            step.join(STEP_PATIENCE if wait else 0)

    def _follow_all(self, leads: Iterable[Lead]) -> None:
        for lead in leads:
            self._step(lead, partial(self._follow, lead))

    def _follow(self, lead: Lead) -> None:
        for place in lead.places(self._clock()):
            self._add(place, lead.source, lead.last_look)

    def _search(self) -> None:
        if base := base_path(self._config, self.here.root if self.here else None):
            for place in search(base, self._config.get("projects.ignored") or (), self._stopped.is_set):
                self._add(place, Source.BASE_PATH)

    def _add(self, place: Place, source: Source, last_look: datetime | None = None) -> None:
        with self._lock:
            # A recent project that has gone has no format, and is still the one that a tool has on record.
            entry = self._entries.get(place) or self._entries.pop(Place(place.root), None) or Entry(place)
            self._entries[place] = Entry(
                place, entry.sources | {source}, entry.last_look or last_look, entry.summary
            )

    def _count_all(self, places: Iterable[Place]) -> None:
        for place in places:
            self._step(place, partial(self._count, place))

    def _count(self, place: Place) -> None:
        count = self._counters.get(place) or partial(self._summarise, place)
        try:
            summary = count()
        except Exception as error:  # noqa: BLE001 - shown in its row, so that it hides no other project
            summary = Summary(State.BROKEN, self._explain_crash(error))
        with self._lock:
            if place in self._entries:
                self._entries[place] = self._entries[place]._replace(summary=summary)

    def _explain_crash(self, error: Exception) -> str:
        """Logs a crash once: each recount meets it again, and would push all other crash logs out."""
        key = (type(error), str(error))
        if key not in self._crashes:
            message, suggestion = report_crash(error, "the list of projects")
            self._crashes[key] = f"{message.rstrip('.')}. {suggestion}"
        return self._crashes[key]
