"""Which section each heading of a checklist stands for.

Same-named headings of different parents get names such as "Timer / Tests". A heading that has a section
already keeps it, although its namesakes in the file come and go.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.project.checklist.parsing import Checklist, Key, key_of, section_key

SEPARATOR = " / "

_Path = tuple[str, ...]


def section_name_of(task: Task, snapshot: Snapshot) -> str:
    section = snapshot.section_of(task)
    return section.name if section else ""


def key_of_task(task: Task, snapshot: Snapshot) -> Key:
    return key_of(section_name_of(task, snapshot), task.title)


def with_sections(checklist: Checklist, snapshot: Snapshot, *, is_linked: bool) -> Checklist:
    """The checklist with each heading and item in the section that it has, or should get, in the project."""
    paths = list(dict.fromkeys(heading.path for heading in checklist.headings if heading.section))
    names = _distinct_names(paths)
    names |= _present_names(checklist, names, snapshot, is_linked)
    if all(name == path[-1] for path, name in names.items()):
        return checklist
    return replace(
        checklist,
        headings=[one._replace(section=names.get(one.path, "")) for one in checklist.headings],
        items=[one._replace(section=names.get(one.path, "")) for one in checklist.items],
    )


def _names(path: _Path) -> list[str]:
    """What a heading can be called, from its own name to that with all its parents."""
    return [SEPARATOR.join(path[-length:]) for length in range(1, len(path) + 1)]


def _distinct_names(paths: list[_Path]) -> dict[_Path, str]:
    """For each heading, the shortest name that no heading of other parents has."""
    owners: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        for name in (names := _names(path)):
            owners[section_key(name)].add(section_key(names[-1]))
    return {
        path: next((name for name in _names(path) if len(owners[section_key(name)]) == 1), _names(path)[-1])
        for path in paths
    }


def _present_names(
    checklist: Checklist, distinct: dict[_Path, str], snapshot: Snapshot, is_linked: bool
) -> dict[_Path, str]:
    """The sections that the project has for these headings, where that is in doubt."""
    present = {section_key(one.name): one.name for one in snapshot.sections.values()}
    written = {section_key(path[-1]) for path in distinct}
    found: dict[_Path, str] = {}
    for path, name in distinct.items():
        names = _names(path)
        keys = (section_key(one) for one in reversed(names[max(names.index(name), 1) :]))
        if key := next((key for key in keys if key in present and key not in written), None):
            found[path] = present[key]
    # The rest go by where their tasks are: under a shorter name, or, in the linked file, under that of a
    # parent that has been renamed since.
    taken = {section_key(name) for name in found.values()} | written
    renamed: dict[str, list[str]] = defaultdict(list)
    for key in present if is_linked else ():
        if SEPARATOR in key and key not in taken:
            renamed[key.rpartition(SEPARATOR)[2]].append(key)
    choices = {
        path: [key for key in (*map(section_key, _names(path)), *renamed[own]) if key in present]
        for path, name in distinct.items()
        if path not in found and (renamed[own := section_key(path[-1])] or name != path[-1])
    }
    tasks = Counter(key_of_task(task, snapshot) for task in snapshot.tasks.values() if choices)
    titles: dict[_Path, list[str]] = defaultdict(list)
    for item in checklist.items if choices else ():
        titles[item.path].append(item.key[1])
    for path, keys_of_path in choices.items():
        shared = {key: sum(tasks[key, title] > 0 for title in titles[path]) for key in keys_of_path}
        best = max(shared, key=shared.__getitem__, default=None)
        if best and (shared[best] or (not titles[path] and best in written)):
            found[path] = present[best]
            tasks.subtract((best, title) for title in titles[path])
    return found
