"""The pane that shows a diff under a cursor, and the list of its files."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from textual.message import Message
from textual.strip import Strip

from steroids_tui.model.comments import Comment, comment_on, nearest_line
from steroids_tui.model.diffs import Patch, Work
from steroids_tui.model.times import Clock
from steroids_tui.ui.views.review.drawing import (
    code_line,
    comment_rows,
    file_line,
    gap_line,
    patch_line,
    washed,
    wrapped,
)
from steroids_tui.ui.views.review.layout import (
    NO_LINE,
    Kind,
    Placed,
    Remark,
    Row,
    Search,
    Section,
    Sheet,
    with_comments,
)
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, Span, fit, paint
from steroids_tui.ui.widgets.line_list import LineList

# Each side then has 40 cells for its code.
_NARROWEST_FOR_SIDES = 97
_TALLEST_FILE_LIST = 8
_BLANK_ROW = Row(Kind.BLANK)
# This many lines tell a place in a file from others that start alike.
_TELLING_LINES = 4


class Selection(NamedTuple):
    section: Section
    # Places in the file's diff, in order. None of them means the file itself.
    lines: Sequence[int]

    @property
    def comment(self) -> Comment:
        file = self.section.file
        return comment_on(file, [file.lines[place] for place in self.lines], self.section.patch.commit)


class DiffPane(LineList[Row]):
    """Shows a diff with its comments. Whatever changes, the cursor stays on its code and at its height."""

    class Rebuilt(Message):
        """The rows have been put together anew."""

    def __init__(self, clock: Clock) -> None:
        super().__init__("Diff", id="diff")
        self._clock = clock
        self.sheet = Sheet(Work())
        self.placed: dict[Section | None, list[Placed]] = {}
        self.viewed: Collection[tuple[str, str]] = ()
        self.wants_sides = False
        self.sought: Search | None = None
        # The row at which a range of lines began.
        self.range_start: int | None = None
        self._preface: Span = ("", "")
        self._remarks: Sequence[Remark] = ()
        # By the version of a file: whether the person has folded or unfolded it.
        self._folds: dict[tuple[str, str], bool] = {}
        # The rows of each section, from its heading on.
        self._extents: list[range] = []
        self._shape = self.sheet.shape(0, has_sides=False)

    @property
    def has_room_for_sides(self) -> bool:
        return self.line_width >= _NARROWEST_FOR_SIDES

    @property
    def has_sides(self) -> bool:
        return self.wants_sides and self.has_room_for_sides

    @property
    def section(self) -> Section | None:
        """The cursor's file. On a commit's heading, that is the commit's first."""
        ahead = (row.section for row in self.rows[self.cursor : self.cursor + 2])
        return next(filter(None, ahead), None)

    @property
    def selection(self) -> Selection | None:
        """The lines of the range, which never leaves its file, or else the cursor's."""
        start = self.cursor if self.range_start is None else self.range_start
        if not self.rows or (section := self.rows[start].section) is None:
            return None
        rows = self.rows[min(start, self.cursor) : max(start, self.cursor) + 1]
        places = {
            place for row in rows if row.kind is Kind.CODE and row.section is section for place in row[2:4]
        }
        return Selection(section, sorted(places - {NO_LINE}))

    def lines_of(self, remark: Remark) -> Selection | None:
        """The lines under which a comment stands, if it stands under any."""
        for section, placed in self.placed.items():
            for one in placed:
                if section and one.remark == remark and one.lines:
                    return Selection(section, one.lines)
        return None

    def clear(self, remark: str) -> None:
        """Show a remark alone, and forget all that belonged to the last task."""
        self._folds, self.range_start, self.rows, self.cursor, self.top = {}, None, (), 0, 0
        self._remarks = ()
        self.show(Sheet(Work()), (remark, "muted"))

    def show(self, sheet: Sheet, preface: Span) -> None:
        self.sheet, self._preface = sheet, preface
        self.rebuild()

    def annotate(self, remarks: Sequence[Remark], viewed: Collection[tuple[str, str]]) -> None:
        if (remarks, viewed) != (self._remarks, self.viewed):
            self._remarks, self.viewed = remarks, viewed
            self.rebuild()

    def is_folded(self, section: Section) -> bool:
        return self._folds.get(section.version, section.is_noise or section.version in self.viewed)

    def fold(self, section: Section, folded: bool | None) -> None:
        """None leaves it to whether the file is viewed."""
        self._folds.pop(section.version, None)
        self._folds |= {} if folded is None else {section.version: folded}
        self.rebuild()

    def rebuild(self) -> None:
        old_rows, cursor, height = self.rows, self.cursor, self.cursor - self.top
        self._shape = self.sheet.shape(max(self.line_width, 20), has_sides=self.has_sides)
        self.placed, self._extents = self.sheet.place(self._remarks), []
        self.rows = self._rows()
        if self.range_start is not None:
            self.range_start = self._same_place(old_rows[self.range_start]) if self._extents else None
        # At the very top, what comes in above is to be seen.
        self.cursor = self._selectable_from(self._same_place(old_rows[cursor]) if cursor else 0, 1)
        self.top = 0
        self.scroll_top_to(self.cursor - height)
        self.refresh()
        self.post_message(self.Rebuilt())

    def _rows(self) -> list[Row]:
        sheet, shape, rows = self.sheet, self._shape, self._text_rows(*self._preface)
        sections, now = iter(sheet.sections), self._clock()
        for patch in sheet.work.shown_patches:
            rows += [_BLANK_ROW] if rows else []
            if sheet.names_patches:
                rows.append(Row(Kind.PATCH, spans=patch_line(patch, now, shape.width)))
            if not patch.files:
                rows += self._text_rows("It changes nothing but the task files.", "muted")
            for _, section in zip(patch.files, sections, strict=False):
                rows += [_BLANK_ROW] if rows and rows[-1].kind in (Kind.CODE, Kind.COMMENT) else []
                start = len(rows)
                rows.append(Row(Kind.FILE, section))
                if not self.is_folded(section):
                    rows += self._body(section)
                self._extents.append(range(start, len(rows)))
        if None in self.placed:
            rows += [_BLANK_ROW, *self._text_rows("Comments on files that are not in this diff", "muted")]
            rows += self._body(None)
        return rows

    def _body(self, section: Section | None) -> list[Row]:
        shape, styles = self._shape, self.theme_styles
        code = section.code_rows(shape) if section else []
        if section not in self.placed:
            return code
        return with_comments(
            code, self.placed[section], lambda one: comment_rows(section, one, shape, styles)
        )

    def _text_rows(self, text: str, role: str) -> list[Row]:
        lines = wrapped(text, self.theme_styles, self._shape.width - 1) if text else []
        return [Row(Kind.TEXT, spans=[(f" {line}", role)]) for line in lines]

    def _same_place(self, row: Row) -> int:
        """The row that now shows what this one did, in this diff or another of the same work."""
        if (old := row.section) is None:
            same = (index for index, one in enumerate(self.rows) if one == row and row.kind is not Kind.BLANK)
            return next(same, min(self.cursor, max(len(self.rows) - 1, 0)))
        alike = sorted(
            self.sheet.sections_of(old.file.path), key=lambda one: one.patch.name != old.patch.name
        )
        if not alike:
            later = (one for one in self.sheet.sections if one.file.path > old.file.path)
            return self._extents[next(later, self.sheet.sections[0]).index].start if self._extents else 0
        section, place = alike[0], row.left if row.line == NO_LINE else row.line
        if section is not old and place != NO_LINE:
            place = _same_line(old, place, section)
        extent = self._extents[section.index]
        if row.remark:
            wanted = (row.remark.comment.place, row.part)
            for index in extent:
                if (remark := self.rows[index].remark) and (
                    remark.comment.place,
                    self.rows[index].part,
                ) == wanted:
                    return index
        index = self._row_of(section, place)
        return (
            index + row.part
            if index + row.part in extent and self.rows[index + row.part][2:4] == row[2:4]
            else index
        )

    def _row_of(self, section: Section, place: int) -> int:
        """The first row of a line. Its file's heading, if it has none."""
        extent, rows = self._extents[section.index], self.rows
        own = (index for index in extent if rows[index][2] == place or rows[index][3] == place)
        return extent.start if place == NO_LINE else next(own, extent.start)

    def go_to(self, section: Section, place: int = NO_LINE, *, lines_above: int = 0) -> None:
        """Put the cursor on a line, which unfolds its file, or on the file's heading."""
        if place != NO_LINE and self.is_folded(section):
            self.fold(section, False)
        self.jump(self._row_of(section, place), lines_above)

    def jump(self, index: int, lines_above: int) -> None:
        """Move the cursor, and scroll so that what follows it can be read."""
        self.move_to(index)
        is_first = index and self.rows[index - 1].kind is Kind.PATCH
        self.scroll_top_to(index - max(min(lines_above, self.height // 3), int(is_first)))

    def indices_from_cursor(self, step: int) -> range:
        return range(self.cursor + step, len(self.rows) if step > 0 else -1, step)

    def starts_hunk(self, index: int) -> bool:
        """Whether a run of changes starts at the row. A folded file, or one without lines, counts as one."""
        row = self.rows[index]
        if row.kind is Kind.FILE and row.section:
            return len(self._extents[row.section.index]) == 1
        if row.kind is not Kind.CODE or row.part or not row.section:
            return False
        lines, place = row.section.file.lines, row.line if row.left == NO_LINE else row.left
        return lines[place].kind != " " and (place == 0 or lines[place - 1].kind in " @")

    def lines_from_cursor(self, step: int) -> Iterator[tuple[Section, range]]:
        """Every line of the diff, in folded files too, once round from the cursor."""
        sections, row = self.sheet.sections, self.current
        if not (sections and row):
            return
        here = row.section or self.section or sections[0]
        places, cut = range(len(here.file.lines)), max(row.line, row.left)
        after, before = places[cut + 1 :], places[: max(cut, 0)]
        yield here, after if step > 0 else before[::-1]
        for offset in range(1, len(sections)):
            other = sections[(here.index + step * offset) % len(sections)]
            yield other, range(len(other.file.lines))[::step]
        yield here, places[: cut + 1] if step > 0 else places[max(cut, 0) :][::-1]

    def key_of(self, row: Row) -> Hashable:
        return row[:5]

    def is_selectable(self, row: Row) -> bool:
        return row.kind is not Kind.BLANK

    def step(self, lines: int) -> None:
        if abs(lines) > 1:  # A page turns under the cursor.
            self.scroll_top_to(self.top + lines)
        super().step(lines)

    def place_cursor(self, index: int) -> None:
        if self.range_start is not None and (section := self.rows[self.range_start].section):
            extent = self._extents[section.index]
            index = max(min(index, extent[-1]), extent.start)
        super().place_cursor(index)
        if self.range_start is not None:
            self.refresh()

    def draw_line(self, index: int, width: int) -> Strip:
        if index >= len(self.rows):
            return BLANK
        return paint(self.draw_row(self.rows[index], index, width), self.theme_styles)

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        start = self.range_start
        in_range = start is not None and min(start, self.cursor) <= index <= max(start, self.cursor)
        is_chosen = index == self.cursor or in_range
        has_keys = self.has_focus or getattr(self.screen.focused, "id", "") in ("box", "search")
        wash, section = "cursor" if is_chosen and has_keys else "", row.section
        if row.kind is Kind.CODE and section:
            mark = ("▌", f"primary {wash}") if is_chosen else self._comment_mark(section, row)
            return code_line(row, self._shape, mark, wash, self.sought)
        if row.kind is Kind.FILE and section:
            is_viewed, comments = section.version in self.viewed, len(self.placed.get(section, ()))
            arrow = "▸" if self.is_folded(section) else "▾" if section.file.lines else " "
            lead = (
                f" {arrow} {'✓ ' * is_viewed}",
                "success" if is_viewed else "muted",
            )
            role = "muted" if is_viewed else "secondary bold"
            return washed(file_line(section, lead, role, comments, width), wash or "resting")
        if row.kind is Kind.GAP and section:
            return washed(gap_line(section, row.line, self._shape), wash)
        return washed(fit(row.spans, [], width), "" if row.kind is Kind.TEXT and not index else wash)

    def _comment_mark(self, section: Section, row: Row) -> Span:
        for one in self.placed.get(section, ()):
            if row.line in one.lines or (row.line == NO_LINE and row.left in one.lines):
                return "▎", "secondary" if one.remark.origin else "accent"
        return " ", ""

    def on_resize(self) -> None:
        if self.line_width and self.line_width != self._shape.width:
            self.rebuild()


def _same_line(old: Section, place: int, new: Section) -> int:
    """Where a line is in another diff of its file, or else what is nearest to it."""
    lines = old.file.lines
    place = min(place + (lines[place].kind == "@"), len(lines) - 1)
    following = [
        line
        for line in lines[place : place + _TELLING_LINES]
        if (line.kind == "-") == (lines[place].kind == "-")
    ]
    for count in (_TELLING_LINES, 1):
        if found := new.find(comment_on(old.file, following[:count], "")):
            return found.start
    near = nearest_line(lines[place].number, new.file)
    return NO_LINE if near is None else near


class FileList(LineList[Patch | Section]):
    """The diff's commits and files."""

    def __init__(self, diff: DiffPane) -> None:
        super().__init__("Files", id="files")
        self.empty_text = "The diff's files appear here."
        self._diff = diff
        self._places: dict[Section, int] = {}

    @property
    def section(self) -> Section | None:
        return self.current if isinstance(self.current, Section) else None

    def follow_sheet(self) -> None:
        sheet, rows = self._diff.sheet, list[Patch | Section]()
        sections = iter(sheet.sections)
        for patch in sheet.work.shown_patches:
            rows += [patch] if len(sheet.work.shown_patches) > 1 else []
            rows += (section for _, section in zip(patch.files, sections, strict=False))
        self._places = {row: index for index, row in enumerate(rows) if isinstance(row, Section)}
        self.rows, self.cursor = rows, 0
        self.styles.height = min(max(len(rows), 1), _TALLEST_FILE_LIST) + 2
        self.scroll_top_to(self.top)
        self.refresh()

    def follow_cursor(self) -> None:
        if (section := self._diff.section) in self._places and section is not self.current:
            self.place_cursor(self._places[section])

    def key_of(self, row: Patch | Section) -> Hashable:
        return id(row)

    def is_selectable(self, row: Patch | Section) -> bool:
        return isinstance(row, Section)

    def draw_row(self, row: Patch | Section, index: int, width: int) -> Line:
        if isinstance(row, Patch):
            return fit([(f" {row.name} ", "warning"), (row.subject, "")], [], width)
        is_viewed = row.version in self._diff.viewed
        lead = (" ✓ " if is_viewed else "   ", "success")
        return file_line(row, lead, "muted" if is_viewed else "", len(self._diff.placed.get(row, ())), width)
