"""Finding the person's projects, and how each stands. Looking changes nothing and runs nothing."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.layers import Config
from steroids_tui.formats.detection import FORMATS, formats_in
from steroids_tui.model.attention import Need, needs_of
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.runners import RunAlert, RunnerStatus, run_alerts
from steroids_tui.model.snapshot import Progress, Snapshot
from steroids_tui.model.text import counted
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.project import Project
from steroids_tui.project.last_look import last_looks
from steroids_tui.services.inbox import Item, Trouble, alert_item, task_items
from steroids_tui.system.crashes import report_crash

MOST_RECENT = 50
DEEPEST = 5
MOST_FOLDERS = 20_000
_MOST_NAMES_IN_A_FOLDER = 10_000
_MISSING_IS_FORGOTTEN_AFTER = timedelta(days=14)


class Source(StrEnum):
    HERE = "here"
    RECENT = "recent"
    REGISTERED = "registered"
    BASE_PATH = "basePath"


class Place(NamedTuple):
    """One format in one folder. A recent project that has gone has no format."""

    root: Path
    format_name: str = ""

    @property
    def name(self) -> str:
        return self.root.name or str(self.root)

    @property
    def format_title(self) -> str:
        return next((kind.title for kind in FORMATS if kind.name == self.format_name), "")

    @property
    def short_path(self) -> str:
        home = Path.home()
        return str("~" / self.root.relative_to(home) if self.root.is_relative_to(home) else self.root)


class Lead(NamedTuple):
    """A folder that may hold a project. Nothing in it has been looked at yet."""

    folder: Path
    source: Source
    last_look: datetime | None = None
    # What it should be, for when it is nothing any more.
    format_name: str = ""

    def places(self, now: datetime) -> list[Place]:
        root = Path(os.path.realpath(self.folder))
        if found := places_in(root):
            return found
        is_forgotten = self.last_look and now - self.last_look > _MISSING_IS_FORGOTTEN_AFTER
        return [] if is_forgotten else [Place(root, self.format_name)]


def places_in(root: Path) -> list[Place]:
    return [Place(root, kind.name) for kind in formats_in(root)]


def recent_leads() -> list[Lead]:
    leads = [Lead(root, Source.RECENT, time) for root, time in last_looks().items() if _is_usable(root)]
    return leads[:MOST_RECENT]


def registered_leads() -> list[Lead]:
    return [
        Lead(folder, Source.REGISTERED, format_name=kind.name)
        for kind in FORMATS
        for folder in kind.registered_projects()
        if _is_usable(folder)
    ]


def base_path(config: Config, root: Path | None) -> Path | None:
    """The folder to search. A relative one starts from the project or the home, whichever's file gives it."""
    text: str | None = config.get("projects.basePath")
    if not (text and text.strip()):
        return None
    starts = {"project": root, "global": Path.home()}
    base = ((starts.get(config.origin("projects.basePath")) or Path()) / os.path.expanduser(text)).absolute()
    if not (_is_usable(base) and os.path.isdir(base) and os.access(base, os.R_OK | os.X_OK)):
        raise SteroidsError(f"projects.basePath is not a folder that can be read: {base}.")
    return base


def search(base: Path, ignored: Sequence[str], is_stopped: Callable[[], bool]) -> Iterator[Place]:
    """Finds projects, the nearest first. A link may be one, but is not searched. Raises if it gives up."""
    waiting = deque([(Path(os.path.realpath(base)), 0)])
    room = MOST_FOLDERS
    while waiting and not is_stopped():
        folder, depth = waiting.popleft()
        yield from places_in(folder)
        if depth < DEEPEST and room >= 0:
            for entry in _subfolders(folder, ignored):
                if (room := room - 1) < 0:
                    break
                is_link = os.path.islink(entry)  # noqa: PTH114 - this one never raises
                waiting.append((Path(os.path.realpath(entry)), DEEPEST) if is_link else (entry, depth + 1))
    if room < 0:
        raise SteroidsError(
            f"The search of {base} ended after {MOST_FOLDERS:,} folders.",
            "Narrow projects.basePath, or add to projects.ignored.",
        )


def _subfolders(folder: Path, ignored: Sequence[str]) -> list[Path]:
    """The folders to search. Hidden ones hold backups and worktrees, which are copies of a project."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry, _ in zip(entries, range(_MOST_NAMES_IN_A_FOLDER), strict=False)]
    except OSError:
        return []
    patterns = [".*", *(str(pattern).rstrip("/") for pattern in ignored)]
    return [
        folder / name
        for name in sorted(names)
        if os.path.isdir(folder / name) and not any(fnmatchcase(name, one) for one in patterns)
    ]


def _is_usable(path: Path) -> bool:
    try:
        return path.is_absolute() and b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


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
    alerts: Sequence[RunAlert] = ()
    # An item for each of the alerts and the needs, the most urgent first.
    items: Sequence[Item] = ()

    @property
    def need_count(self) -> int:
        return sum(self.needs.values()) + len(self.alerts)


def require_present(place: Place) -> None:
    """Refuses a folder that is no project any more, since opening it would find the one above."""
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
    statuses: Sequence[RunnerStatus] = ()
    try:
        statuses = project.runner_statuses()
    except SteroidsError as error:
        remarks.append(f"Its runners are not known. {error.message}")
    states = [seen.state for seen in statuses if seen.is_here]
    needs, alerts = needs_of(snapshot, now, project.dispute_timeout, statuses), run_alerts(statuses, now)
    items = [*map(alert_item, alerts), *task_items(project, snapshot, statuses, needs)]
    return Summary(
        State.OK,
        " ".join(remarks),
        snapshot.progress,
        Counter(needs.values()),
        sum(state.is_working for state in states),
        sum(state.is_lost for state in states),
        alerts,
        sorted(items, key=lambda item: item.rank),
    )


def _size_of(project: Project) -> int:
    size = 0
    for name in project.state_files:
        with suppress(OSError):
            size += (project.root / name).stat().st_size
    return size


# A step that takes longer, as on a disk that does not answer, goes on beside the next.
STEP_PATIENCE = 0.5
_SHORTEST_PAUSE = 5.0
# Counting again takes at most one part in this many of the time.
_REST_RATIO = 100


class Entry(NamedTuple):
    place: Place
    sources: frozenset[Source] = frozenset()
    last_look: datetime | None = None
    summary: Summary = Summary()

    @property
    def rank(self) -> tuple[object, ...]:
        """The most needy first; then the broken, the latest looked at, and last the missing."""
        summary = self.summary
        return (
            -summary.need_count,
            -summary.lost_runners,
            {State.BROKEN: 0, State.MISSING: 2}.get(summary.state, 1),
            -self.last_look.timestamp() if self.last_look else 0,
            self.place.name.lower(),
            str(self.place.root),
            self.place.format_name,
        )


class InboxRow(NamedTuple):
    place: Place
    item: Item

    @property
    def key(self) -> tuple[Place, object]:
        return self.place, self.item.key


_UNCOUNTED = {
    State.COUNTING: (Trouble.NOT_COUNTED, "not counted yet"),
    State.LARGE: (Trouble.NOT_COUNTED, "large, not counted"),
    State.BROKEN: (Trouble.BROKEN, "cannot be read"),
    State.OK: (Trouble.NOT_COUNTED, "partly counted"),
}


def inbox_of(entries: Iterable[Entry]) -> list[InboxRow]:
    """What needs a person, the most urgent first. A project that may hide some has a row that says so."""
    rows: list[InboxRow] = []
    for place, _, _, summary in sorted(entries, key=lambda entry: entry.place):
        rows += (InboxRow(place, item) for item in summary.items)
        if summary.state in _UNCOUNTED and (summary.remark or summary.state is State.COUNTING):
            kind, label = _UNCOUNTED[summary.state]
            rows.append(InboxRow(place, Item(kind, label, summary.remark, summary.remark)))
    return sorted(rows, key=lambda row: row.item.rank)


def inbox_count(rows: Sequence[InboxRow]) -> str:
    unknown = sum(not row.item.is_known_need for row in rows)
    known = counted(len(rows) - unknown, "item")
    return f"{known}, and {counted(unknown, 'project')} not fully counted" if unknown else known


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
