"""Finding the task, section or dispute that a person names."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import Ambiguous, BadArguments, NotFound
from steroids_tui.model.runners import Runner
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Task
from steroids_tui.model.text import clean_line, fold, quoted

T = TypeVar("T")

# A shorter text is taken for the name of a new section, rather than for the start of an id.
SHORTEST_PREFIX = 8
_LISTED_MATCHES = 10
# A number, perhaps with what tells it from another of that number.
_NUMBERED = re.compile(r"\d+(?:[@~].*)?")


def find_task(snapshot: Snapshot, name: str) -> Task:
    return _find(snapshot.tasks, lambda task: task.title, name, "task", "tasks list --status all")


def find_section(snapshot: Snapshot, name: str) -> Section:
    # A name wins over an id prefix here: sections are called "2" or "DB" too often to leave it to chance.
    return section_named(snapshot, name) or _find(
        snapshot.sections, lambda section: section.name, name, "section", "sections list"
    )


def section_named(snapshot: Snapshot, name: str) -> Section | None:
    """The section with just this id or name, ignoring case and accents."""
    if name in snapshot.sections:
        return snapshot.sections[name]
    names = {key: section.name for key, section in snapshot.sections.items()}
    matches = _exact_matches(names, name.strip())
    return snapshot.sections[_only(matches, names, name, "section", "sections list")] if matches else None


def find_dispute(snapshot: Snapshot, name: str) -> Dispute:
    """Finds a dispute by its id, or by its task's title."""

    def title(dispute: Dispute) -> str:
        task = snapshot.tasks.get(dispute.task_id)
        return task.title if task else ""

    if snapshot.disputes_error:
        raise snapshot.disputes_error
    return _find(snapshot.disputes, title, name, "dispute", "dispute list --status all")


def find_runner(runners: Iterable[Runner], name: str) -> Runner:
    return _find({runner.id: runner for runner in runners}, lambda runner: "", name, "runner", "runners list")


def _find(items: Mapping[str, T], title_of: Callable[[T], str], name: str, noun: str, listing: str) -> T:
    """Finds by id, then unique id prefix, then exact title, then a unique part of the title."""
    wanted = name if name in items else name.strip()
    if wanted in items:
        return items[wanted]
    if not wanted:
        raise BadArguments(f"Name a {noun}: an empty text would match them all.")
    titles = {key: title_of(item) for key, item in items.items()}
    if wanted.lstrip("#").isdecimal() and all(map(_NUMBERED.fullmatch, items)):
        # Where ids are numbers, 1 is neither the start of 12 nor a part of a title.
        matches = [key for key in items if re.split("[@~]", key)[0] == wanted.lstrip("#")]
        return items[_only(matches, titles, name, noun, listing)]
    by_prefix = [key for key in items if key.lower().startswith(wanted.lower())]
    if len(by_prefix) == 1:
        return items[by_prefix[0]]
    part = fold(wanted)
    matches = (
        _exact_matches(titles, wanted)
        or by_prefix
        or [key for key, title in titles.items() if part in fold(title)]
    )
    return items[_only(matches, titles, name, noun, listing)]


def _exact_matches(titles: Mapping[str, str], wanted: str) -> list[str]:
    folded = fold(wanted)
    return [key for key, title in titles.items() if title == wanted] or [
        key for key, title in titles.items() if fold(title) == folded
    ]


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
