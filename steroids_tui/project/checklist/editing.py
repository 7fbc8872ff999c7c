"""Writing tasks as a checklist, and changing some lines of one without touching any other byte."""

import re
from collections import defaultdict
from typing import NamedTuple

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import NO_SECTION, Stage, Task, Workflow
from steroids_tui.model.text import clean_line
from steroids_tui.project.checklist.blocks import Block, indented, is_wrapped, margin_of, unindented, width_of
from steroids_tui.project.checklist.parsing import (
    MARKS,
    Checklist,
    Heading,
    Item,
    parse_checklist,
    section_key,
    split_lines,
    without_star,
)
from steroids_tui.project.checklist.sections import SEPARATOR


def one_line(text: str) -> str:
    """Text for one line. A line break in a title must not be able to start a task or a section of its own."""
    return clean_line(text).strip()


def mark_of(task: Task, workflow: Workflow) -> str:
    """A task's box. It goes by the stored status, which a dispute does not move."""
    return MARKS.get(workflow.stage_of(task.status), MARKS[Stage.TODO])


def render_checklist(snapshot: Snapshot, workflow: Workflow, *, with_details: bool = True) -> str:
    groups: dict[str | None, list[str]] = defaultdict(list)
    for task in snapshot.tasks.values():
        key = task.section_id if task.section_id in snapshot.sections else None
        details = _details(task.description) if with_details else []
        entry = _Entry(f"[{mark_of(task, workflow)}] {one_line(task.title)}", details)
        groups[key] += [f"{line}\n" for line in entry.lines("", "-")]
    blocks = ["".join(groups[None])]
    for section in snapshot.sections.values():
        blocks += [f"## {one_line(section.name)}\n", "".join(groups[section.id])]
    return "\n".join(filter(None, blocks))


def _details(description: str) -> list[str]:
    """A description as the lines under a box. It is fenced if any of it would read as a task or a heading."""
    if not description.strip():
        return []
    lines = [line.rstrip("\r\n") for line in split_lines(description.strip().replace("\0", ""))]
    trial = _on_its_own(lines)
    if len(trial.blocks) == 1 and len(trial.blocks[0].details) == len(lines):
        return [indented(line, "  ") for line in lines]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", description))])
    return [indented(line, "  ") for line in (fence, *lines, fence)]


def _on_its_own(details: list[str]) -> Checklist:
    return parse_checklist("\n".join(["- [ ] Title", *(indented(line, "  ") for line in details)]))


class _Entry(NamedTuple):
    """A box to write: what follows its bullet, and its details as they stand under an unindented box."""

    text: str
    details: list[str]

    def lines(self, indent: str, bullet: str) -> list[str]:
        margin = width_of(margin_of(self.details))
        inner = indent + " " * (len(bullet) + 1 - margin if margin else 0)
        return [f"{indent}{bullet} {self.text}", *(indented(line, inner) for line in self.details)]


class Editor:
    """Edits a checklist. Lines keep their numbers until `text`, so any number of edits takes one pass."""

    def __init__(self, checklist: Checklist) -> None:
        self.items = checklist.items
        self._checklist = checklist
        self._lines, self._headings, self._openers = [*checklist.lines], checklist.headings, checklist.openers
        first = self._lines[0] if self._lines else ""
        self._line_end = first[len(first.rstrip("\r\n")) :] or "\n"
        # The blocks that leave their place, each with the section that it goes to, if any.
        self._leaving: dict[Block, str | None] = {}
        # By section: its name, and what is added or moved to it.
        self._added: dict[str, tuple[str, list[_Entry | Block]]] = {}
        self._renamed: dict[str, str] = {}

    @property
    def _blocks(self) -> dict[int, Block]:
        return self._checklist.blocks

    def rewrite(self, item: Item, mark: str | None, title: str | None) -> None:
        line = self._lines[item.line]
        if title is not None:
            title = without_star(one_line(title)) if item.match["star"] else one_line(title)
            # Right after the box, a bracket would make a link of it.
            title = title if line[item.match.start("title") - 1].isspace() else f" {title}"
        for group, text in (("title", title), ("mark", mark)):
            if text is not None:
                line = line[: item.match.start(group)] + text + line[item.match.end(group) :]
        self._lines[item.line] = line

    def describe(self, item: Item, old: str, new: str) -> None:
        """Replaces the details, after any `rewrite`. Those that say something other than `old` stay."""
        written = _on_its_own([unindented(line, "  ") for line in _details(old)])
        if self._checklist.description(item).split() != written.description(written.items[0]).split():
            return
        block, lines = self._blocks[item.line], [self._lines[item.line]]
        for number in block.details:
            self._lines[number] = ""
        self._append(lines, _Entry("", _details(new)).lines(block.indent, block.bullet)[1:])
        self._lines[item.line] = "".join(lines)

    def remove(self, item: Item) -> None:
        """Removes it with its details. Boxes nested in it are tasks of their own, and take its place."""
        self._leaving[self._blocks[item.line]] = None

    def move(self, item: Item, section: str) -> None:
        """As `remove`, to the end of a section. Nested boxes that move there too stay nested."""
        block = self._blocks[item.line]
        self._leaving[block] = section_key(section)
        self._arrivals(section).append(block)

    def add(self, section: str, mark: str, title: str, description: str = "") -> None:
        self._arrivals(section).append(_Entry(f"[{mark}] {one_line(title)}", _details(description)))

    def rename_sections(self, names: dict[str, str]) -> None:
        """Renames headings, from each old name to the new one."""
        new_names = {section_key(old): new for old, new in names.items()}
        for heading in self._headings:
            if (name := new_names.get(section_key(heading.section))) is not None:
                parents = heading.section.removesuffix(heading.name)
                name = name.removeprefix(parents) if parents.endswith(SEPARATOR) else name
                line, (start, end) = self._lines[heading.line], heading.span
                self._lines[heading.line] = line[:start] + one_line(name) + line[end:]
        self._renamed = {old: section_key(new) for old, new in new_names.items()}

    def text(self) -> str:
        following, ending = self._additions(self._moved())
        staying = self._staying()
        lines: list[str] = []
        end = self._outside_blocks(len(staying) - 1)
        for number, line in enumerate(["", *staying], -1):
            if line:
                lines.append(line)
            if added := following.get(number):
                # Without a blank line, the text that follows would become a part of the new task.
                is_touching = (
                    number + 1 < len(staying)
                    and number + 1 not in self._blocks
                    and is_wrapped(staying[number + 1])
                )
                self._append(lines, [*added, ""] if is_touching else added)
            for block in ending if number == end else ():
                self._append(lines, ["", *block] if lines and lines[-1].strip() else block)
        return "".join(lines)

    def _arrivals(self, section: str) -> list[_Entry | Block]:
        return self._added.setdefault(section_key(section), (section or NO_SECTION, []))[1]

    def _staying(self) -> list[str]:
        """The lines in their places: empty if they leave, and further out if a box above them does."""
        lines = [*self._lines]
        # For each block within one that leaves: the indent that it loses, and the one that it gets.
        shifts: dict[Block, tuple[str, str]] = {}
        for block in self._blocks.values() if self._leaving else ():
            if (parent := block.parent) and parent in self._leaving:
                old, new = shifts.get(parent, ("", ""))
                shifts[block] = (block.indent, new + unindented(parent.indent, old))
            elif parent and parent in shifts:
                shifts[block] = shifts[parent]
            for number in _own_lines(block) if block in self._leaving or block in shifts else ():
                kept = [] if block in self._leaving else self._movable(block, number)
                lines[number] = "".join(
                    indented(unindented(line, shifts[block][0]), shifts[block][1]) for line in kept
                )
        return lines

    def _moved(self) -> dict[Block, _Entry]:
        """The blocks that move, each with those nested in it that go the same way."""
        outermost: dict[Block, Block] = {}
        texts: dict[Block, list[tuple[int, Block]]] = defaultdict(list)
        for block in sorted(self._leaving, key=lambda block: block.line):
            if (section := self._leaving[block]) is not None:
                parent = block.parent
                outermost[block] = (
                    outermost[parent] if parent and self._leaving.get(parent) == section else block
                )
                texts[outermost[block]] += [(number, block) for number in _own_lines(block)]
        moved = {}
        for block, own in texts.items():
            first, *rest = (
                line.rstrip("\r\n") for number, owner in sorted(own) for line in self._movable(owner, number)
            )
            moved[block] = _Entry(
                first[first.index("[") :], [unindented(line, block.indent) for line in rest]
            )
        return moved

    def _movable(self, block: Block, number: int) -> list[str]:
        """What stands for one of the block's lines by now, indented so that it stays the block's anywhere."""
        line = self._lines[number]
        if line and number in block.wrapped:
            return [block.indent + " " * (len(block.bullet) + 1) + line.lstrip()]
        return split_lines(line)

    def _outside_blocks(self, number: int) -> int:
        """That line, or the one before the fence or comment that would hide whatever followed it."""
        return self._openers.get(number, number + 1) - 1

    def _append(self, lines: list[str], added: list[str]) -> None:
        """Adds lines. A file that ends without a line end goes on doing so."""
        is_open = bool(lines) and not lines[-1].endswith(("\n", "\r"))
        lines += [self._line_end + line if is_open else line + self._line_end for line in added]

    def _additions(self, moved: dict[Block, _Entry]) -> tuple[dict[int, list[str]], list[list[str]]]:
        """The new lines by the line that they follow, and the new sections for the end of the file."""
        members: dict[str, list[Block]] = defaultdict(list)
        for item in self.items if self._added else ():
            block = self._blocks[item.line]
            while block.parent:
                block = block.parent
            members[self._key_now(item.section)].append(block)
        headings = {self._key_now(heading.section): heading for heading in self._headings}
        following: dict[int, list[str]] = defaultdict(list)
        ending: list[list[str]] = []
        for key, (name, arrivals) in self._added.items():
            entries = (moved.get(one) if isinstance(one, Block) else one for one in arrivals)
            lines = _bulleted([entry for entry in entries if entry], members[key])
            if members[key]:
                following[members[key][-1].end] += lines
            elif key in headings:
                last = self._start_of_list(headings[key])
                is_spaced = last + 1 < len(self._lines) and not self._lines[last + 1].strip()
                following[last] += ["", *lines] if is_spaced else lines
            elif not key and not self._headings:
                ending.insert(0, lines)
            else:
                ending.append([f"## {one_line(name)}", "", *lines])
        return following, ending

    def _key_now(self, name: str) -> str:
        return self._renamed.get(key := section_key(name), key)

    def _start_of_list(self, heading: Heading) -> int:
        """The line that a first task follows: past indented text, which would become its details."""
        last = heading.last_line
        later = (one.line for one in self._headings if one.line > last)
        for number in range(last + 1, next(later, len(self._lines))):
            if self._lines[number].strip():
                if not (self._lines[number][0].isspace() or number - 1 in self._openers):
                    break
                last = number
        return self._outside_blocks(last)


def _own_lines(block: Block) -> list[int]:
    return [block.line, *block.details, *block.gaps]


def _bulleted(entries: list[_Entry], neighbours: list[Block]) -> list[str]:
    """Gives each the bullet of the section's last outermost task."""
    model = min(reversed(neighbours), key=lambda block: width_of(block.indent), default=None)
    indent, bullet = (model.indent, model.bullet) if model else ("", "-")
    lines = []
    for entry in entries:
        bullet = f"{int(bullet[:-1]) + 1}{bullet[-1]}" if bullet[0].isdigit() else bullet
        lines += entry.lines(indent, bullet)
    return lines
