"""A diff as rows for a cursor to move over: files that fold, lines that wrap, and comments among them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import repeat, zip_longest
from typing import NamedTuple

from rich.cells import chop_cells

from steroids_tui.model.comments import Comment, find_lines, nearest_line
from steroids_tui.model.diffs import FileDiff, Patch, Work, change_runs, changed_words, likeness
from steroids_tui.model.evidence import Concern, is_generated, is_lock_file
from steroids_tui.model.text import clean
from steroids_tui.ui.widgets.drawing.code import kind_of_file, language_of
from steroids_tui.ui.widgets.drawing.lines import Line

NO_LINE = -1
_LONGEST_LINE = 2000
# In a longer run of changes, a line is compared with the one at its own place, and not the most alike.
_LONGEST_MATCHED_RUN = 30
_LANGUAGES: dict[str, str] = {}


class Kind(Enum):
    BLANK = auto()
    TEXT = auto()
    PATCH = auto()
    FILE = auto()
    GAP = auto()
    CODE = auto()
    COMMENT = auto()


class Remark(NamedTuple):
    """A comment as it is shown: one of the draft, or one that was sent."""

    comment: Comment
    # Who sent it and when. Empty for one of the draft.
    origin: str = ""


class Placed(NamedTuple):
    """Where a comment stands in a file."""

    remark: Remark
    # The places of its lines. Empty for the top of the file.
    lines: range
    # Whether the code that it quotes is no longer there.
    is_outdated: bool = False


class Row(NamedTuple):
    kind: Kind
    section: "Section | None" = None
    # The place of its line in the file's diff, and with both sides shown, of the one on the left.
    line: int = NO_LINE
    left: int = NO_LINE
    # Which row it is of something that takes several.
    part: int = 0
    spans: Line = ()
    remark: Remark | None = None


class Shape(NamedTuple):
    """The room that code has."""

    width: int
    number_width: int
    has_sides: bool

    @property
    def side_width(self) -> int:
        return (self.width - 1) // 2 if self.has_sides else self.width

    @property
    def room(self) -> int:
        """For the code itself, beside a mark, the line's number and its sign."""
        return max(self.side_width - self.number_width - 4, 4)


class Search(NamedTuple):
    """Text to find. Case counts only if it has a capital."""

    text: str

    @property
    def ignores_case(self) -> bool:
        return self.text == self.text.lower()

    def stretches(self, line: str) -> list[range]:
        found = re.finditer(re.escape(self.text), line, re.IGNORECASE if self.ignores_case else 0)
        return [range(*one.span()) for one in found]


def shown_text(text: str) -> str:
    shown = clean(text[:_LONGEST_LINE]).replace("\n", "�")
    extra = len(text) - _LONGEST_LINE
    return f"{shown}… ({extra:,} more characters)" if extra > 0 else shown


def pieces(text: str, room: int) -> list[str]:
    """A line that `shown_text` gave, cut into rows."""
    if text.isascii():
        return [text[start : start + room] for start in range(0, len(text) or 1, room)]
    return chop_cells(text, room) or [""]


class Section:
    """One file of one patch."""

    def __init__(self, index: int, patch: Patch, file: FileDiff, flags: Sequence[str]) -> None:
        self.index, self.patch, self.file, self.flags = index, patch, file, flags
        self.is_noise = is_lock_file(file) or is_generated(file)
        # What is marked as viewed, until the file changes.
        self.version = (file.path, file.version or " ".join(file.remarks))
        self._code: tuple[Shape, list[Row]] | None = None
        self._matches: tuple[Search | None, list[int]] = None, []
        self._found: dict[tuple[Comment, bool], range | None] = {}

    @property
    def language(self) -> str:
        """Empty until `Sheet.load_languages` has come to its kind of file."""
        return _LANGUAGES.get(kind_of_file(self.file.path), "")

    @cached_property
    def runs(self) -> list[tuple[range, range]]:
        return list(change_runs(self.file.lines))

    def own_shape(self, shape: Shape) -> Shape:
        """A file that is all new, or all gone, has only one side."""
        return shape._replace(has_sides=False) if self.file.is_new or self.file.is_deleted else shape

    def code_rows(self, shape: Shape) -> list[Row]:
        shape = self.own_shape(shape)
        if self._code is None or self._code[0] != shape:
            self._code = shape, self._code_rows(shape)
        return self._code[1]

    def find(self, comment: Comment, *, among_removed: bool = False) -> range | None:
        if (key := (comment.place, among_removed)) not in self._found:
            self._found[key] = find_lines(comment, self.file, among_removed=among_removed)
        return self._found[key]

    def matches(self, search: Search) -> list[int]:
        """The places of the lines that hold the text. As more is typed, only the last matches are tested."""
        known, places = self._matches
        if search != known:
            texts = self._lower_texts if search.ignores_case else self._texts
            is_narrower = known is not None and known.text in search.text
            places = [
                place
                for place in (places if is_narrower else range(len(texts)))
                if search.text in texts[place]
            ]
            self._matches = search, places
        return places

    @cached_property
    def _texts(self) -> list[str]:
        return ["" if kind == "@" else text for kind, _, text, _ in self.file.lines]

    @cached_property
    def _lower_texts(self) -> list[str]:
        return list(map(str.lower, self._texts))

    def changed_words(self, place: int) -> Sequence[range]:
        """Where a changed line differs from its other version, in its shown text."""
        lines = self.file.lines
        removed, added = self.runs[bisect_right(self.runs, place, key=lambda run: run[0].start) - 1]
        own, others = (removed, added) if place in removed else (added, removed)
        candidates = others[place - own.start :][:1]
        if len(own) != len(others) and len(others) <= _LONGEST_MATCHED_RUN:
            candidates = others
        if not candidates:
            return ()
        other = max(candidates, key=lambda one: likeness(lines[place].text, lines[one].text))
        if (
            candidates is others
            and max(own[:_LONGEST_MATCHED_RUN], key=lambda one: likeness(lines[one].text, lines[other].text))
            != place
        ):
            return ()  # That line has become another of these.
        old, new = (shown_text(lines[one].text) for one in sorted((place, other)))
        return changed_words(old, new)[place in added]

    def _code_rows(self, shape: Shape) -> list[Row]:
        lines, room = self.file.lines, shape.room
        # Nearly every line takes one row, and this loop is most of what a large diff costs.
        heights = {
            place: 0 if kind == "@" else len(pieces(shown_text(text), room))
            for place, (kind, _, text, _) in enumerate(lines)
            if kind == "@" or len(text) > room or not text.isascii() or "\t" in text
        }
        rows: list[Row] = []
        make, code = tuple.__new__, Kind.CODE
        for left, place in self._pairs() if shape.has_sides else zip(repeat(NO_LINE), range(len(lines))):
            if place not in heights and left not in heights:
                rows.append(make(Row, (code, self, place, left, 0, (), None)))
            elif heights.get(place) == 0:
                rows += [Row(Kind.GAP, self, place)] if place or lines[place].number > 1 else []
            else:
                parts = range(max(heights.get(left, 1), heights.get(place, 1)))
                rows += (Row(code, self, place, left, part) for part in parts)
        return rows

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """The places of the lines that stand beside each other."""
        done, end = 0, range(len(self.file.lines), len(self.file.lines))
        for removed, added in (*self.runs, (end, end)):
            yield from zip(range(done, removed.start), range(done, removed.start), strict=True)
            yield from zip_longest(removed, added, fillvalue=NO_LINE)
            done = added.stop


class Sheet:
    """The files of a diff. It is made in a thread, and its rows are put together whenever something folds."""

    def __init__(self, work: Work, concerns: Sequence[Concern] = ()) -> None:
        self.work = work
        flags: dict[str, list[str]] = {}
        for path, what in concerns:
            flags.setdefault(path, []).append(what)
        files = ((patch, file) for patch in work.shown_patches for file in patch.files)
        self.sections = [
            Section(index, patch, file, flags.get(file.path, ())) for index, (patch, file) in enumerate(files)
        ]
        last_lines = (section.file.lines[-1] for section in self.sections if section.file.lines)
        self._number_width = max(len(str(max((max(one[1], one[3]) for one in last_lines), default=0))), 3)
        self._by_path: dict[str, list[Section]] = {}
        for section in self.sections:
            for path in filter(None, (section.file.path, section.file.old_path)):
                self._by_path.setdefault(path, []).append(section)

    @property
    def names_patches(self) -> bool:
        """Whether each patch has a heading. The pane's title says what a lone one of several commits is."""
        patches = self.work.shown_patches
        return len(patches) > 1 or any(patch.subject or patch is self.work.uncommitted for patch in patches)

    def load_languages(self) -> None:
        """For a thread. A language takes longer to load than a diff, so the diff does not wait for it."""
        for kind in {kind_of_file(section.file.path) for section in self.sections} - _LANGUAGES.keys():
            _LANGUAGES[kind] = language_of(kind)

    def shape(self, width: int, *, has_sides: bool) -> Shape:
        return Shape(width, self._number_width, has_sides)

    def sections_of(self, path: str) -> Sequence[Section]:
        return self._by_path.get(path, ())

    def place(self, remarks: Sequence[Remark]) -> dict[Section | None, list[Placed]]:
        """The comments by their file. Under None are those whose file is not in this diff."""
        placed: dict[Section | None, list[Placed]] = {}
        for remark in remarks:
            section, one = self._place(remark)
            placed.setdefault(section, []).append(one)
        return placed

    def _place(self, remark: Remark) -> tuple[Section | None, Placed]:
        comment = remark.comment
        own = self.sections_of(comment.path)
        sections = sorted(
            own, key=lambda one: not (comment.commit and one.patch.commit.startswith(comment.commit))
        )
        if not sections or not comment.first:
            return next(iter(sections), None), Placed(remark, range(0))
        for among_removed in (False, True):
            for section in sections:
                if lines := section.find(comment, among_removed=among_removed):
                    return section, Placed(
                        remark, _with_replacement(section, lines) if among_removed else lines, among_removed
                    )
        # A diff of one round leaves out code that has stayed as it was, so the whole change is asked.
        whole = (file for file in self.work.net if comment.path in (file.path, file.old_path))
        is_gone = not any(find_lines(comment, file) for file in whole)
        near = nearest_line(comment.last, sections[0].file) if is_gone else None
        return sections[0], Placed(remark, range(0) if near is None else range(near, near + 1), is_gone)


def _with_replacement(section: Section, lines: range) -> range:
    """Removed lines and, if that is short, what has taken their place."""
    added = next((added for removed, added in section.runs if lines[-1] in removed), None)
    return range(lines.start, added.stop) if added and len(added) <= _LONGEST_MATCHED_RUN else lines


def with_comments(
    code: list[Row], placed: Sequence[Placed], rows_of: Callable[[Placed], list[Row]]
) -> list[Row]:
    """A file's rows, with each comment under the last of its lines."""
    under: dict[int, list[Placed]] = {}
    for one in placed:
        under.setdefault(one.lines[-1] if one.lines else NO_LINE, []).append(one)
    rows = [row for one in under.pop(NO_LINE, ()) for row in rows_of(one)]
    # For a line that wraps, the later rows replace the first.
    ends = {
        place: index + 1
        for index, row in enumerate(code if under else ())
        if row[2] in under or row[3] in under
        for place in row[2:4]
        if place in under
    }
    done = 0
    for place, end in sorted(ends.items(), key=lambda item: item[1]):
        rows += code[done:end]
        rows += (row for one in under[place] for row in rows_of(one))
        done = end
    return rows + code[done:]
