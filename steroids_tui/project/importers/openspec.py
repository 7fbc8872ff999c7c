"""OpenSpec: `openspec/changes/<change>/tasks.md`, with `proposal.md` beside it."""

import re

from steroids_tui.project.importers.boxes import NUMBERED, TaskFile, see_also
from steroids_tui.project.importers.outline import Parent, PlannedTask, paragraphs, scoped
from steroids_tui.project.importers.source import Source

_NUMBER = re.compile(r"\A(\d+(?:\.\d+)*)\.?\s+")


def read(source: Source) -> list[PlannedTask]:
    """Every box is a task, at any depth and with or without an id, as OpenSpec counts them."""
    file = TaskFile(source, NUMBERED)
    spec = source.link(source.existing(file.folder / "proposal.md") or source.path)
    others = [file.folder / "design.md", *sorted(file.folder.glob("specs/*/spec.md"))]
    documents = see_also(source.link(source.existing(path)) for path in others)
    titles = {box.line: box.title for box in file.boxes}
    tasks = []
    for box in file.boxes:
        heading, parent = file.heading_above(box), None
        if heading and heading.level > 1:
            name = heading.path[max(len(heading.path) - heading.level + 1, 0)]
            number = _NUMBER.match(name)
            parent = Parent(number[1] if number else name, _NUMBER.sub("", name), section=file.scope)
        outer = f"A step of: {titles[box.outer]}" if box.outer in titles else ""
        tasks.append(
            file.task(box)._replace(
                description=paragraphs(box.details, outer, documents),
                section=scoped(file.scope, parent.title if parent else ""),
                spec=spec,
                parent=parent,
            )
        )
    return tasks
