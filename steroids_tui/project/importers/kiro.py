"""Kiro: `.kiro/specs/<feature>/tasks.md`, with `requirements.md` beside it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.fields import Priority
from steroids_tui.model.specs import headings_of
from steroids_tui.project.importers.boxes import NUMBERED, Box, TaskFile, see_also
from steroids_tui.project.importers.outline import Parent, PlannedTask, bullet, labelled, paragraphs, scoped
from steroids_tui.project.importers.records import Record, parse_json
from steroids_tui.project.importers.source import Source

CITATION = re.compile(r"(?im)(?:_|Validates:\W*)Requirements?:?\W*(\d[^_*\n]*)")

_GRAPH = re.compile(
    r"(?im)^#+ +Task Dependency Graph.*\n(?:(?!#|\s*```).*\n)*\s*```(?:json)?[ \t]*\n(?=\s*[{\[])"
)
_REQUIREMENT = re.compile(r"(?i)Requirement\s+(\d+)")
_CRITERION = re.compile(r"(?m)^ {0,2}(\d+)\.[ \t]+(.*(?:\n[ \t]+\S.*)*)")


def read(source: Source) -> list[PlannedTask]:
    file = TaskFile(source, NUMBERED)
    boxes, requirements = file.boxes_with_ids(), _Requirements(source)
    design = see_also([source.link(source.existing(file.folder / "design.md"))])
    # Children may be unindented, so the id says whose they are.
    parent_ids = {box.id.partition(".")[0] for box in boxes if "." in box.id}
    parents: dict[str, tuple[Parent, Box]] = {}
    tasks = []
    for box in boxes:
        if box.id in parent_ids:
            if box.id in parents:
                source.warn(
                    source.place(box.line), f"the id {box.id} is repeated, as a parent of what follows."
                )
            parents[box.id] = Parent(box.id, box.title, box.details, file.scope), box
            continue
        parent, outer = parents.get(box.id.partition(".")[0], (None, box)) if "." in box.id else (None, box)
        if not box.id and (heading := file.heading_above(box)) and heading.level > 1:
            parent = Parent(heading.name, heading.name, section=file.scope)
        is_optional = box.is_optional or outer.is_optional
        criteria, spec = requirements.cited_in(box.details)
        tasks.append(
            file.task(box)._replace(
                description=paragraphs(box.details, labelled("Acceptance criteria", criteria), design),
                section=scoped(file.scope, parent.title if parent else ""),
                priority=Priority.LOW if is_optional else None,
                spec=spec,
                parent=parent,
                is_optional=is_optional,
            )
        )
    waves = _waves(source)
    return _in_waves(source, tasks, waves, parent_ids) if waves else tasks


class _Requirements:
    """The criteria of `requirements.md`, by numbers such as 1.2."""

    def __init__(self, source: Source) -> None:
        folder = source.path.parent
        self._source = source
        self._path = source.existing(folder / "requirements.md", folder / "bugfix.md")
        self._criteria: dict[str, str] = {}
        self._anchors: dict[str, str] = {}
        text = source.read(self._path) if self._path else ""
        lines = text.split("\n")
        starts = [(one, found[1]) for one in headings_of(text) if (found := _REQUIREMENT.match(one.title))]
        for (heading, number), end in zip_longest(starts, (one.line for one, _ in starts[1:])):
            self._anchors[number] = heading.slug
            for index, criterion in _CRITERION.findall("\n".join(lines[heading.line : end])):
                self._criteria.setdefault(f"{number}.{index}", criterion)

    def cited_in(self, details: str) -> tuple[str, str]:
        """The criteria that a task cites, and its link: to the requirement, if it has just one."""
        cited = dict.fromkeys(re.findall(r"\d+\.\d+", " ".join(CITATION.findall(details))))
        criteria = [bullet(f"{key}: {self._criteria[key]}") for key in cited if key in self._criteria]
        anchors = {self._anchors.get(key.partition(".")[0], "") for key in cited}
        anchor = anchors.pop() if len(anchors) == 1 else ""
        return "\n".join(criteria), self._source.link(self._path or self._source.path, anchor)


def _waves(source: Source) -> list[Sequence[str]]:
    if not (graph := _GRAPH.search(source.text)):
        if "task dependency graph" in source.text.lower():
            source.warn(source.name, "its dependency graph is not JSON, so the tasks go by the file's order.")
        return []
    line = source.text.count("\n", 0, graph.end()) + 1
    value = parse_json(source, source.text[graph.end() :].partition("```")[0], line)
    if isinstance(value, Record) and "waves" not in value:
        source.warn(source.place(line), "the graph has no waves, so the tasks go by the file's order.")
        return []
    listed = value["waves"] if isinstance(value, Record) else value
    listed = listed if isinstance(listed, list) else [None]
    waves: list[Any] = [one.get("tasks") if isinstance(one, Record) else one for one in listed]
    if not all(isinstance(wave, list) and all(isinstance(key, str) for key in wave) for wave in waves):
        raise BrokenFile(source.path, "each wave must be a list of task ids", line)
    return [[key.strip().rstrip(".*") for key in wave] for wave in waves]


def _in_waves(
    source: Source, tasks: list[PlannedTask], waves: Sequence[Sequence[str]], parent_ids: set[str]
) -> list[PlannedTask]:
    """Makes each wave wait for the one before. Nothing waits for an optional task."""
    wave_of = {key: index for index, wave in reversed(list(enumerate(waves))) for key in wave}
    for key in sorted(wave_of.keys() - parent_ids - {task.id for task in tasks}):
        source.warn(source.name, f"the dependency graph names {key}, which is no task of the plan.")
    rounds: dict[tuple[int, int], list[int]] = defaultdict(list)
    latest = -1
    for index, task in enumerate(tasks):
        wave = wave_of.get(task.id, wave_of.get(task.parent.id) if task.parent else None)
        # One that the graph leaves out, as a checkpoint, comes on its own after all that stand above it.
        rounds[(latest, index) if wave is None else (wave, -1)].append(index)
        latest = latest if wave is None else max(latest, wave)
    before: tuple[str, ...] = ()
    for key_of_round in sorted(rounds):
        members = rounds[key_of_round]
        for index in members:
            tasks[index] = tasks[index]._replace(depends_on=(), follows=before)
        before = tuple(tasks[index].id for index in members if not tasks[index].is_optional) or before
    return tasks
