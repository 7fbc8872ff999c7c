"""Reading a checklist, and finding its headings and tasks.

This goes by lines and not by CommonMark, which has no `-[ ]` and takes a deeply indented list for code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.tasks import NO_SECTION, Stage
from steroids_tui.model.text import caseless, clean_line, normalized
from steroids_tui.project.checklist.blocks import Block, details_of, find_blocks
from steroids_tui.system.reading import TextFile, read_text

LARGEST_CHECKLIST = 64 << 20
LONGEST_CHECKLIST_LINE = 1_000_000
MARKS = {Stage.TODO: " ", Stage.DOING: "-", Stage.REVIEW: "o", Stage.DONE: "x"}

_STAGES = {mark: stage for stage, mark in MARKS.items()} | dict.fromkeys("✓✔", Stage.DONE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_ITEM = re.compile(
    r"(?P<indent>[\s>\ufeff]*)(?P<bullet>[-*+•–—]|\d{1,9}[.)])\s*"
    r"\[(?P<mark>\s*[-xXoO✓✔]\s*|\s*)\](?![(\[])(?P<star>\\?\*(?=\s+\S))?\s*(?P<title>\S(?:.*\S)?)"
)
_STRAY = re.compile(r"(?P<indent>[\s>]*)(?P<bullet>[-*+]|\d{1,9}[.)])\s*\[[^\]\d]\](?:\\?\*)?\s+\S")
_STAR = re.compile(r"\A\\?\*\s+")
_HEADING = re.compile(r"[\s\ufeff]*(?P<level>#{1,6}(?=\s)|#{2,6}(?!#))\s*(?P<name>\S(?:.*\S)?)")
_UNDERLINE = re.compile(r" {0,3}(?:={2,}|-{3,})\s*")
_BULLET = re.compile(r"\s|[-*+>]\s|\d+[.)]\s|[-=*_]{3}")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_FRONT_MATTER_KEY = re.compile(r"[\w-]+:")

# A section's name and a title, in the form in which they are compared. No section is "".
Key = tuple[str, str]


class Heading(NamedTuple):
    line: int
    name: str
    span: tuple[int, int]
    # Its underline, if it has one.
    last_line: int
    level: int
    # The names of the headings that it stands under, then its own.
    path: tuple[str, ...] = ()
    # Empty for none.
    section: str = ""


class Item(NamedTuple):
    line: int
    # Empty for none.
    section: str
    match: re.Match[str]
    # That of its heading.
    path: tuple[str, ...]

    @property
    def title(self) -> str:
        return self.match["title"]

    @property
    def stage(self) -> Stage:
        return _STAGES[self.match["mark"].strip().lower() or " "]

    @property
    def key(self) -> Key:
        return key_of(self.section, self.title)


@dataclass(frozen=True)
class Checklist:
    # With their line ends.
    lines: list[str]
    headings: list[Heading]
    items: list[Item]
    # Lines that look like tasks, but whose mark has no meaning here, such as [~].
    strays: list[int]
    # For each line after which a code fence or a comment is still open, the line that opened it.
    openers: dict[int, int]
    # The items and the strays, by their line.
    boxes: dict[int, re.Match[str]]

    @cached_property
    def blocks(self) -> dict[int, Block]:
        """By their first line. Found on demand, since the usual change, a new mark, needs none."""
        return find_blocks(self.lines, self.boxes, {heading.line for heading in self.headings}, self.openers)

    def description(self, item: Item) -> str:
        """The item's wrapped lines and details, without the boxes that are nested in it."""
        block = self.blocks[item.line]
        return details_of(block, self.lines) if block.details else ""


def read_checklist_text(path: Path, *, lossy: bool = False) -> TextFile | None:
    """A checklist's text, within its limits. None if there is no such file."""
    file = read_text(path, limit=LARGEST_CHECKLIST, lossy=lossy)
    text, start = file.text if file else "", 0
    while len(text) - start > LONGEST_CHECKLIST_LINE:
        line_end = max(text.rfind(mark, start, start + LONGEST_CHECKLIST_LINE + 1) for mark in "\r\n")
        if line_end < 0:
            cause = f"the line is longer than the limit of {LONGEST_CHECKLIST_LINE:,} characters"
            raise BrokenFile(path, cause, text.count("\n", 0, start) + 1)
        start = line_end + 1
    return file


def key_of(section: str, title: str) -> Key:
    return section_key(section), without_star(_spaced(normalized("NFC", title)))


def without_star(title: str) -> str:
    """Older imports took the star of `[ ]* text`, which marks a task as optional, for a part of the title."""
    return _STAR.sub("", title)


def split_lines(text: str) -> list[str]:
    """The lines with their ends. Unlike `str.splitlines`, it does not break at a form feed and the like."""
    return _LINE.findall(text)


def section_key(name: str) -> str:
    key = caseless(_spaced(_without_closing_marks(name.strip())))
    return "" if key == NO_SECTION.lower() else key


def parse_checklist(text: str) -> Checklist:
    lines = split_lines(text)
    headings: list[Heading] = []
    items: list[Item] = []
    strays: list[int] = []
    openers: dict[int, int] = {}
    boxes: dict[int, re.Match[str]] = {}
    above: list[Heading] = []
    path: tuple[str, ...] = ()
    section, paragraph = "", None
    for number, line in _prose(lines, openers):
        heading = None
        if item := _ITEM.match(line):
            items.append(Item(number, section, item, path))
            boxes[number] = item
        elif stray := _STRAY.match(line):
            strays.append(number)
            boxes[number] = stray
        elif marked := _HEADING.match(line):
            name, start = _without_closing_marks(marked["name"]), marked.start("name")
            heading = Heading(number, name, (start, start + len(name)), number, len(marked["level"]))
        elif paragraph == number - 1 and _UNDERLINE.fullmatch(line):
            name = lines[number - 1].strip()
            heading = Heading(number - 1, name, (0, len(name)), number, 1 if "=" in line else 2)
        elif line.strip() and not _BULLET.match(line):
            paragraph = number
        if heading:
            above = [*(one for one in above if one.level < heading.level), heading]
            path = tuple(one.name for one in above)
            section = heading.name if section_key(heading.name) else ""
            headings.append(heading._replace(path=path, section=section))
    return Checklist(lines, headings, items, strays, openers, boxes)


def _prose(lines: list[str], openers: dict[int, int]) -> Iterator[tuple[int, str]]:
    """The lines outside code fences, comments and front matter. Fills `openers` in."""
    closing: re.Pattern[str] | None = None
    for number, line in enumerate(lines):
        if closing:
            closing = None if closing.match(line) else closing
        elif fence := _FENCE.match(line):
            closing = re.compile(rf"[\s>]*{fence[1]}{fence[1][0]}*\s*$")
        elif line.lstrip().startswith("<!--"):
            closing = None if "-->" in line else re.compile(".*-->")
        elif number == 0 and _opens_front_matter(lines):
            closing = re.compile(r"---\s*$")
        else:
            yield number, line
        if closing:
            openers[number] = openers.get(number - 1, number)


def _opens_front_matter(lines: list[str]) -> bool:
    rules = (line.rstrip() == "---" for line in lines)
    return next(rules) and any(rules) and bool(_FRONT_MATTER_KEY.match(lines[1]))


def _without_closing_marks(name: str) -> str:
    bare = name.rstrip("#")
    return bare.rstrip() if bare[-1:].isspace() else name


def _spaced(text: str) -> str:
    return " ".join(clean_line(" ".join(text.split())).split())
