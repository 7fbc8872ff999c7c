"""spec-kit: `specs/<feature>/tasks.md`, with `spec.md` and `plan.md` beside it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from steroids_tui.model.fields import Priority
from steroids_tui.model.specs import headings_of
from steroids_tui.project.importers.boxes import Box, TaskFile, see_also
from steroids_tui.project.importers.outline import Parent, PlannedTask, paragraphs, scoped
from steroids_tui.project.importers.source import Source, priority_of

TASK_ID = re.compile(
    r"(?P<bold>\*\*)?\[?(?P<id>T\d+[A-Za-z]?(?:[-.][A-Z]*\d+[a-z]?)*)\]?:?(?:\*\*)?:?\s+(?:- )?"
)

_TAGS = re.compile(r"(?:\[(?:P|US\d+[a-z]?)\]\s*)*")
_PHASE = re.compile(r"(?i)\W*Phase\s+[\w.]*\w")
_STORY = re.compile(r"(?i)(?:User Story\s*|\bUS)(\d+)")
_PRIORITY = re.compile(r"\s*\((?:Priority:\s*)?(P\d+)\).*")
_AIM = re.compile(r"(?i)\*\*(?:Goal|Purpose|Independent Test)")
_DEPENDS = re.compile(r"(?i)\bdepends(?: on)?:?\s+([^)\n]*)")
_REFERENCE = re.compile(r"\b(T\d+[A-Za-z]?)\b(?:\s*(?:-|–|\.\.|to|through)\s*(T\d+[A-Za-z]?)\b)?")


def read(source: Source) -> list[PlannedTask]:
    file = TaskFile(source, TASK_ID)
    boxes, phases = file.boxes_with_ids(), _phases(file)
    spec = source.existing(file.folder / "spec.md")
    stories = reversed(headings_of(source.read(spec) if spec else ""))
    anchors = {found[1]: one.slug for one in stories if (found := _STORY.match(one.title))}
    design = see_also([source.link(source.existing(file.folder / "plan.md"))])
    ids = [box.id for box in boxes]
    positions = {key.upper(): index for index, key in reversed(list(enumerate(ids)))}
    tasks, parallel = [], set()
    for box in boxes:
        heading = file.heading_above(box)
        phase, priority = phases.get(heading.line if heading else -1, (None, None))
        tags = _tags(box)
        story = _STORY.search(f"{tags} {phase.title if phase else ''}")
        if "[P]" in tags:
            parallel.add(box.id)
        tasks.append(
            file.task(box._replace(title=box.title[len(tags) :] or box.title))._replace(
                description=paragraphs(box.details, design),
                section=scoped(file.scope, phase.title if phase else ""),
                priority=priority,
                depends_on=tuple(_named_dependencies(box, ids, positions)),
                spec=source.link(spec or source.path, anchors.get(story[1], "") if story else ""),
                parent=phase,
            )
        )
    return list(_in_order(tasks, parallel, positions))


def _tags(box: Box) -> str:
    return found[0] if (found := _TAGS.match(box.title)) else ""


def _phases(file: TaskFile) -> dict[int, tuple[Parent, Priority | None]]:
    """The phase that each heading is, or lies within, by the heading's line."""
    headings, lines = file.checklist.headings, file.checklist.lines
    members: dict[tuple[str, ...], list[range]] = defaultdict(list)
    for heading, end in zip(headings, [*(one.line for one in headings[1:]), len(lines)], strict=False):
        depth = next((index for index, name in enumerate(heading.path) if _PHASE.match(name)), None)
        if depth is not None or heading.level > 1:
            # With no phase above it, a heading belongs to its second-level one.
            depth = max(len(heading.path) - heading.level + 1, 0) if depth is None else depth
            members[heading.path[: depth + 1]].append(range(heading.line, end))
    phases: dict[int, tuple[Parent, Priority | None]] = {}
    for path, spans in members.items():
        name, aims = (
            path[-1],
            (lines[number] for span in spans for number in span if _AIM.match(lines[number])),
        )
        key, marked = _PHASE.match(name), _PRIORITY.search(name)
        parent = Parent(key[0] if key else name, _PRIORITY.sub("", name), paragraphs(*aims), file.scope)
        priority = (priority_of(marked[1]) or Priority.LOW) if marked else None
        phases |= dict.fromkeys((span.start for span in spans), (parent, priority))
    return phases


def _named_dependencies(box: Box, ids: Sequence[str], positions: dict[str, int]) -> Iterator[str]:
    for first, last in _REFERENCE.findall(" ".join(_DEPENDS.findall(f"{box.title}\n{box.details}"))):
        start, end = positions.get(first.upper()), positions.get((last or first).upper())
        if start is None or end is None or end < start:
            yield from filter(None, (first, last))
        else:
            yield from (key for key in ids[start : end + 1] if key != box.id or not last)


def _in_order(
    tasks: Sequence[PlannedTask], parallel: set[str], positions: dict[str, int]
) -> Iterable[PlannedTask]:
    """Makes each task follow the one before it, as spec-kit runs them.

    Neighbours with [P] go side by side, and so do the stories. Any other phase waits for all before it.
    """
    # These are needed by an earlier task, so waiting for their turn would make a cycle.
    needed_early = {
        key
        for index, task in enumerate(tasks)
        for key in task.depends_on or ()
        if positions.get(key.upper(), -1) > index
    }
    groundwork: tuple[str, ...] = ()
    story_ends: tuple[str, ...] = ()
    for phase, members in groupby(tasks, lambda task: task.parent):
        is_story = bool(phase and _STORY.search(phase.title))
        before = groundwork if is_story else story_ends or groundwork
        side_by_side: list[str] = []
        for task in members:
            if task.id in needed_early:
                yield task._replace(follows=groundwork if is_story else ())
            elif task.id in parallel:
                yield task._replace(follows=before)
                side_by_side.append(task.id)
            else:
                yield task._replace(follows=tuple(side_by_side) or before)
                before, side_by_side = (task.id,), []
        ends = tuple(side_by_side) or before
        groundwork, story_ends = (groundwork, (*story_ends, *ends)) if is_story else (ends, ())
