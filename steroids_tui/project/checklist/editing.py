"""Writing tasks as a checklist, and changing some lines of one without touching any other byte."""

from collections import defaultdict

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import NO_SECTION, Stage, Task, Workflow
from steroids_tui.model.text import clean_line
from steroids_tui.project.checklist.parsing import MARKS, Item, parse_checklist, section_key


def one_line(text: str) -> str:
    """Text for one line. A line break in a title must not be able to start a task or a section of its own."""
    return clean_line(text).strip()


def mark_of(task: Task, workflow: Workflow) -> str:
    """A task's box. It goes by the stored status, which a dispute does not move."""
    return MARKS.get(workflow.stage_of(task.status), MARKS[Stage.TODO])


def render_checklist(snapshot: Snapshot, workflow: Workflow) -> str:
    groups: dict[str | None, list[str]] = defaultdict(list)
    for task in snapshot.tasks.values():
        key = task.section_id if task.section_id in snapshot.sections else None
        groups[key].append(f"- [{mark_of(task, workflow)}] {one_line(task.title)}\n")
    blocks = ["".join(groups[None])]
    for section in snapshot.sections.values():
        blocks += [f"## {one_line(section.name)}\n", "".join(groups[section.id])]
    return "\n".join(filter(None, blocks))


class Editor:
    """Edits a checklist. Lines keep their numbers until `text`, so any number of edits takes one pass."""

    def __init__(self, text: str) -> None:
        checklist = parse_checklist(text)
        self.items = checklist.items
        self._lines, self._headings, self._openers = checklist.lines, checklist.headings, checklist.openers
        first = self._lines[0] if self._lines else ""
        self._line_end = first[len(first.rstrip("\r\n")) :] or "\n"
        self._removed: set[int] = set()
        # By section: its name, and the lines to add as they go on after the bullet.
        self._added: dict[str, tuple[str, list[str]]] = {}
        self._renamed: dict[str, str] = {}

    def rewrite(self, item: Item, mark: str | None, title: str | None) -> None:
        line = self._lines[item.line]
        for group, text in (("title", title and one_line(title)), ("mark", mark)):
            if text is not None:
                line = line[: item.match.start(group)] + text + line[item.match.end(group) :]
        self._lines[item.line] = line

    def remove(self, item: Item) -> None:
        self._removed.add(item.line)

    def add(self, section: str, mark: str, title: str) -> None:
        lines = self._added.setdefault(section_key(section), (section or NO_SECTION, []))[1]
        lines.append(f"[{mark}] {one_line(title)}")

    def rename_sections(self, names: dict[str, str]) -> None:
        """Renames headings, from each old name to the new one."""
        new_names = {section_key(old): new for old, new in names.items()}
        for heading in self._headings:
            if (name := new_names.get(section_key(heading.name))) is not None:
                line, (start, end) = self._lines[heading.line], heading.span
                self._lines[heading.line] = line[:start] + one_line(name) + line[end:]
        self._renamed = {old: section_key(new) for old, new in new_names.items()}

    def text(self) -> str:
        following, ending = self._additions()
        lines: list[str] = []
        end = self._outside_blocks(len(self._lines) - 1)
        for number, line in enumerate(["", *self._lines], -1):
            if line and number not in self._removed:
                lines.append(line)
            self._append(lines, following.get(number, []))
            for block in ending if number == end else ():
                self._append(lines, ["", *block] if lines and lines[-1].strip() else block)
        return "".join(lines)

    def _outside_blocks(self, number: int) -> int:
        """That line, or the one before the fence or comment that would hide whatever followed it."""
        return self._openers.get(number, number + 1) - 1

    def _append(self, lines: list[str], added: list[str]) -> None:
        """Adds lines. A file that ends without a line end goes on doing so."""
        is_open = bool(lines) and not lines[-1].endswith(("\n", "\r"))
        lines += [self._line_end + line if is_open else line + self._line_end for line in added]

    def _additions(self) -> tuple[dict[int, list[str]], list[list[str]]]:
        """The new lines by the line that they follow, and the new sections for the end of the file."""
        members: dict[str, list[Item]] = defaultdict(list)
        for item in self.items if self._added else ():
            members[self._key_now(item.section)].append(item)
        headings = {self._key_now(heading.name): heading for heading in self._headings}
        following: dict[int, list[str]] = defaultdict(list)
        ending: list[list[str]] = []
        for key, (name, texts) in self._added.items():
            lines = _bulleted(texts, members[key])
            if members[key]:
                following[self._outside_blocks(self._end_of(members[key][-1]))] += lines
            elif key in headings:
                last = headings[key].last_line
                is_spaced = last + 1 < len(self._lines) and not self._lines[last + 1].strip()
                following[last] += ["", *lines] if is_spaced else lines
            elif not key and not self._headings:
                ending.insert(0, lines)
            else:
                ending.append([f"## {one_line(name)}", "", *lines])
        return following, ending

    def _key_now(self, name: str) -> str:
        return self._renamed.get(key := section_key(name), key)

    def _end_of(self, item: Item) -> int:
        """Its last line, with whatever is indented under it."""
        depth, end = len(item.match["indent"]), item.line
        later_headings = (heading.line for heading in self._headings if heading.line > item.line)
        for number in range(item.line + 1, next(later_headings, len(self._lines))):
            line = self._lines[number]
            if line.strip():
                if len(line) - len(line.lstrip()) <= min(depth, 1):
                    break
                end = number
        return end


def _bulleted(texts: list[str], neighbours: list[Item]) -> list[str]:
    """Gives a line the bullet of the section's last outermost task."""
    model = min(reversed(neighbours), key=lambda item: len(item.match["indent"]), default=None)
    indent, bullet = (model.match["indent"], model.match["bullet"]) if model else ("", "-")
    if not bullet[0].isdigit():
        return [f"{indent}{bullet} {text}" for text in texts]
    return [f"{indent}{number}{bullet[-1]} {text}" for number, text in enumerate(texts, int(bullet[:-1]) + 1)]
