"""Finding the task, section or dispute that a person names."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import Ambiguous, BadArguments, NotFound
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Task
from steroids_tui.model.text import caseless, clean_line, matcher, quoted

T = TypeVar("T")

# A shorter text is taken for the name of a new section, rather than for the start of an id.
SHORTEST_PREFIX = 8
# A shorter text, such as "2" or "DB", would start some section's random id by chance.
_SHORTEST_DELIBERATE_PREFIX = 4
_LISTED_MATCHES = 10
# A number, perhaps with what tells it from another of that number.
_NUMBERED = re.compile(r"\d+(?:[@~].*)?")


def find_task(snapshot: Snapshot, name: str) -> Task:
    return _find(snapshot.tasks, lambda task: task.title, name, "task", "tasks list --status all")


def find_section(snapshot: Snapshot, name: str) -> Section:
    # A whole name wins over a short start of an id: sections are called "2" or "DB" too often.
    names = {key: section.name for key, section in snapshot.sections.items()}
    is_whole = bool(whole_matches(names, name.strip()))
    return _find_section(snapshot, name, _SHORTEST_DELIBERATE_PREFIX if is_whole else 1)


def section_or_none(snapshot: Snapshot, name: str, *, by_part: bool) -> Section | None:
    """The section that a name finds, or None if it is the name of a new one.

    Without `by_part`, "API" is a new section even beside "API docs".
    """
    try:
        if by_part:
            return _find_section(snapshot, name, _SHORTEST_DELIBERATE_PREFIX)
        return _find_section(snapshot, name, SHORTEST_PREFIX, by_part=False)
    except NotFound:
        return None


def _find_section(snapshot: Snapshot, name: str, shortest_prefix: int, *, by_part: bool = True) -> Section:
    return _find(
        snapshot.sections,
        lambda section: section.name,
        name,
        "section",
        "sections list",
        shortest_prefix=shortest_prefix,
        by_part=by_part,
    )


def find_dispute(snapshot: Snapshot, name: str) -> Dispute:
    """Finds a dispute by its id, or by its task's title. Of several, it takes the one that is open."""

    def title(dispute: Dispute) -> str:
        task = snapshot.tasks.get(dispute.task_id)
        return task.title if task else ""

    if snapshot.disputes_error:
        raise snapshot.disputes_error
    try:
        return _find(snapshot.disputes, title, name, "dispute", "dispute list --status all")
    except Ambiguous:
        with suppress(NotFound):
            still_open = {key: one for key, one in snapshot.disputes.items() if one.is_open}
            return _find(still_open, title, name, "open dispute", "dispute list")
        raise


def find_runner(runners: Iterable[Runner], name: str) -> Runner:
    """Finds a runner by its id, or else by its pid."""
    by_id = {runner.id: runner for runner in runners}
    try:
        return _find(by_id, lambda runner: "", name, "runner", "runners list")
    except NotFound:
        if found := next((one for one in by_id.values() if one.pid and str(one.pid) == name), None):
            return found
        raise


def _find(
    items: Mapping[str, T],
    title_of: Callable[[T], str],
    name: str,
    noun: str,
    listing: str,
    *,
    shortest_prefix: int = 1,
    by_part: bool = True,
) -> T:
    """Finds by whole id, or else by the start of an id and by title, which must agree on one.

    A whole title wins over a part of another.
    """
    wanted = name if name in items else name.strip()
    if wanted in items:
        return items[wanted]
    if not wanted:
        raise BadArguments(f"Name a {noun}: an empty text would match them all.")
    titles = {key: title_of(item) for key, item in items.items()}
    by_title = whole_matches(titles, wanted)
    if wanted.lstrip("#").isdecimal() and all(map(_NUMBERED.fullmatch, items)):
        # Where ids are numbers, 1 is neither the start of 12 nor a part of a title.
        by_id = [key for key in items if re.split("[@~]", key)[0] == wanted.lstrip("#")]
    else:
        by_id = _id_matches(items, wanted.lower(), shortest_prefix)
        if by_part and not by_title:
            by_title = partial_matches(titles, wanted)
    return items[_only(list(dict.fromkeys([*by_id, *by_title])), titles, name, noun, listing)]


def _id_matches(ids: Iterable[str], start: str, shortest_prefix: int) -> list[str]:
    started = [key for key in ids if key.lower().startswith(start)]
    whole = [key for key in started if key.lower() == start]
    return whole or (started if len(start) >= shortest_prefix else [])


def whole_matches(titles: Mapping[str, str], wanted: str) -> list[str]:
    """The keys of the titles that are this text: as typed, or else in any case, or else with more accents."""
    fits, name = matcher(wanted, whole=True), caseless(wanted)
    found = [key for key, title in titles.items() if fits(title)]
    return (
        [key for key in found if titles[key] == wanted]
        or [key for key in found if caseless(titles[key]) == name]
        or found
    )


def partial_matches(titles: Mapping[str, str], wanted: str) -> list[str]:
    holds = matcher(wanted)
    return [key for key, title in titles.items() if holds(title)]


def _only(matches: list[str], titles: Mapping[str, str], name: str, noun: str, listing: str) -> str:
    if not matches:
        raise NotFound(f"No {noun} matches {quoted(name)}.", f"`steroids-tui {listing}` shows them all.")
    if len(matches) == 1:
        return matches[0]
    lines = [f"  {clean_line(key)}  {clean_line(titles[key])}" for key in matches[:_LISTED_MATCHES]]
    if len(matches) > _LISTED_MATCHES:
        lines.append(f"  and {len(matches) - _LISTED_MATCHES:,} more")
    found = "\n".join(lines)
    raise Ambiguous(f"{quoted(name)} matches {len(matches):,} {noun}s:\n{found}", "Name one by its id.")


def section_id_named(snapshot: Snapshot, name: str) -> str | None:
    """The id of the section that a name finds. An empty name stands for no section."""
    return find_section(snapshot, name).id if name.strip() else None
