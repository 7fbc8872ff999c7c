"""What the three dialects of `tasks.md` share: lines with a box, an id and a title."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.tasks import Stage
from steroids_tui.project.checklist.blocks import details_of
from steroids_tui.project.checklist.parsing import Checklist, Heading, parse_checklist
from steroids_tui.project.importers.outline import PlannedTask, paragraphs, step
from steroids_tui.project.importers.source import Source

# 1.2, 3., 2.1a and 6.1+6.2, but not the 2 of "2 more tests".
NUMBERED = re.compile(
    r"(?P<bold>\*\*)?(?P<id>\d+[a-z]?(?:[.+]\d+[a-z]?)+|\d+[a-z]?(?=[.)]))[.):]?(?:\*\*)?\s+"
)

_BOX = re.compile(r"[^\[]*\[(?P<mark>[^\]]*)\](?P<star>\\?\*(?=\s))?\s*(?P<text>.*)")
_ANY_BOX = re.compile(r"\s*[-*+]\s*\[.?\]\*?\s+\S")
_MARKS = {"": "open", "~": "open", "-": "doing", "o": "review", "x": "done", "✓": "done", "✔": "done"}


class Box(NamedTuple):
    # From 1.
    line: int
    # Empty if it has none.
    id: str
    title: str
    details: str
    mark: str
    is_optional: bool
    # The line of the box that it is nested in.
    outer: int | None


class TaskFile:
    """A `tasks.md`, and the feature or change that its folder names."""

    def __init__(self, source: Source, id_pattern: re.Pattern[str]) -> None:
        self.source = source
        self.checklist = parse_checklist(source.text)
        self.folder = source.path.parent
        self.scope = "" if self.folder == source.root else self.folder.name
        self.boxes = find_boxes(self.checklist, id_pattern)
        self._heading_lines = [heading.line for heading in self.checklist.headings]
        self._check_fences()

    def heading_above(self, box: Box) -> Heading | None:
        index = bisect_right(self._heading_lines, box.line - 1)
        return self.checklist.headings[index - 1] if index else None

    def task(self, box: Box) -> PlannedTask:
        place = self.source.place(box.line)
        stage, hold = self.source.status(_MARKS.get(box.mark, f"[{box.mark}]"), place)
        return PlannedTask(
            box.id or box.title,
            box.title,
            place,
            box.details,
            stage=stage,
            hold=hold,
            is_optional=box.is_optional,
        )

    def boxes_with_ids(self) -> list[Box]:
        """The tasks of a dialect that gives each an id. If none has one, the outermost boxes are the tasks.

        Another box is a step in the details of the task that it is nested in, or else is reported.
        """
        has_ids = any(box.id for box in self.boxes)
        tasks: dict[int, Box] = {}
        owners: dict[int | None, int] = {}
        skipped = []
        for box in self.boxes:
            if box.id or not (has_ids or box.outer):
                tasks[box.line], owners[box.line] = box, box.line
            elif owner := owners.get(box.outer):
                owners[box.line] = owner
                line = step(box.title, box.details, Stage.DONE if box.mark == "x" else Stage.TODO)
                tasks[owner] = tasks[owner]._replace(details=f"{tasks[owner].details}\n{line}".strip())
            else:
                skipped.append(box.line)
        self.source.passed_over(skipped, "where the box has no task id")
        return list(tasks.values())

    def _check_fences(self) -> None:
        lines, openers = self.checklist.lines, self.checklist.openers
        hidden = [number for number in openers if _ANY_BOX.match(lines[number])]
        if hidden and openers[hidden[-1]] == (opener := openers.get(len(lines) - 1)):
            cause = "a code fence or a comment opens here and never closes, which hides the tasks after it"
            raise BrokenFile(self.source.path, cause, opener + 1)
        self.source.passed_over(
            [number + 1 for number in hidden], "where the box is in a code fence or comment"
        )


def find_boxes(checklist: Checklist, id_pattern: re.Pattern[str]) -> list[Box]:
    boxes = []
    for number, block in checklist.blocks.items():
        if not (parts := _BOX.match(checklist.lines[number])):
            continue
        text, mark = parts["text"].strip(), parts["mark"].strip().lower()
        found = id_pattern.match(text)
        # spec-kit's legend explains its [P] in a bullet.
        if mark == "p" and not found:
            continue
        title = text[found.end() :] if found else text
        if found and found["bold"] and found[0].count("**") == 1:
            title = title.replace("**", "", 1)
        title = re.sub(r"\A\*\*((?:(?!\*\*).)+)\*\*\Z", r"\1", title)
        details = details_of(block, checklist.lines) if block.details else ""
        outer = block.parent.line + 1 if block.parent else None
        key = found["id"] if found else ""
        boxes.append(Box(number + 1, key, title.strip() or text, details, mark, bool(parts["star"]), outer))
    return boxes


def see_also(links: Iterable[str]) -> str:
    names = ", ".join(f"`{link}`" for link in links if link)
    return paragraphs(names and f"See also {names}.")
