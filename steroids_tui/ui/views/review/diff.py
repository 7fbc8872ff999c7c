"""A diff laid out as lines, the pane that shows it, and the list of its commits and files."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, overload

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.strip import Strip

from steroids_tui.model.diffs import DiffLine, FileDiff, Patch, Work
from steroids_tui.model.text import clean
from steroids_tui.model.times import format_ago
from steroids_tui.ui.widgets.drawing.code import highlight, language_of
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, Span, fit, joined, paint, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.line_list import LineList
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import TextPane

_LONGEST_LINE = 2000
_SIGN_ROLES = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("faint", "")}

_TALLEST_FILE_LIST = 8


class Landmark(NamedTuple):
    """A commit or a file, and the line where it starts."""

    line: int
    subject: Patch | FileDiff


class _Piece(NamedTuple):
    """The cells of a diff line from `start` to `end`: all of it, unless it wraps."""

    line: DiffLine
    language: str
    start: int
    end: int


def line_counts(added: int, removed: int) -> list[Span]:
    return [(f" +{added:,}" if added else "", "success"), (f" −{removed:,}" if removed else "", "error")]


class DiffLines(Sequence[Strip]):
    """A diff as lines. Only those that are looked at are highlighted."""

    def __init__(self, work: Work, advice: str, now: datetime, styles: ThemeStyles, width: int) -> None:
        self.landmarks: list[Landmark] = []
        self._styles, self._width = styles, width
        self._rows: list[Strip | _Piece] = []
        self._draw = lru_cache(maxsize=512)(self._draw_piece)
        last_numbers = (file.lines[-1].number for patch in work.patches for file in patch.files if file.lines)
        self._number_width = max(len(str(max(last_numbers, default=0))), 3)
        self._room = max(width - self._number_width - 3, 4)
        if remark := f"{work.remark} {advice}".strip():
            self._rows += wrap([(remark, "warning")], styles, width)
        for patch in work.patches:
            self._add_patch(patch, now)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Strip: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Strip]: ...
    def __getitem__(self, index: int | slice) -> Strip | Sequence[Strip]:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        row = self._rows[index]
        return row if isinstance(row, Strip) else self._draw(row)

    def _add_patch(self, patch: Patch, now: datetime) -> None:
        if self._rows:
            self._rows.append(BLANK)
        self.landmarks.append(Landmark(len(self._rows), patch))
        origin = joined(
            [(patch.author, "muted"), (format_ago(patch.time, now) if patch.time else "", "muted")]
        )
        title = [(f"{patch.name} ", "warning"), (patch.subject, "bold")]
        self._rows.append(paint(fit(title, [(" ", ""), *origin], self._width), self._styles))
        if not patch.files:
            self._rows += wrap(
                [("It changes nothing but the task files.", "muted")], self._styles, self._width
            )
        for index, file in enumerate(patch.files):
            if index:
                self._rows.append(BLANK)
            self._add_file(file)

    def _add_file(self, file: FileDiff) -> None:
        self.landmarks.append(Landmark(len(self._rows), file))
        name = [(file.path, "secondary bold"), (f"  {', '.join(file.remarks)}", "muted")]
        header = paint(fit(name, line_counts(file.added, file.removed), self._width), self._styles)
        self._rows.append(header.apply_style(self._styles["resting"]))
        language = language_of(file.path)
        for index, line in enumerate(file.lines):
            if line.kind != "@":
                self._add_line(line, language)
            elif index or line.number > 1:
                gap = [(f"{'⋯':>{self._number_width}}   ", "muted"), (line.text, "muted")]
                self._rows.append(paint(fit(gap, [], self._width), self._styles))

    def _add_line(self, line: DiffLine, language: str) -> None:
        text = clean(line.text[:_LONGEST_LINE]).replace("\n", "�")
        if len(line.text) > _LONGEST_LINE:
            text += f"… ({len(line.text) - _LONGEST_LINE:,} more characters)"
        line = line if text is line.text else line._replace(text=text)
        if len(text) <= self._room and text.isascii():
            self._rows.append(_Piece(line, language, 0, self._room))
            return
        start = 0
        for part in chop_cells(text, self._room) or [""]:
            self._rows.append(_Piece(line, language, start, start + cell_len(part)))
            start += cell_len(part)

    def _draw_piece(self, piece: _Piece) -> Strip:
        line, styles = piece.line, self._styles
        sign_role, wash = _SIGN_ROLES[line.kind]
        number = "" if piece.start else line.number
        gutter = paint([(f"{number:>{self._number_width}} ", "muted"), (f"{line.kind} ", sign_role)], styles)
        code = paint(highlight(line.text, piece.language)[0], styles).crop(piece.start, piece.end)
        strip = Strip.join([gutter, code]).adjust_cell_length(self._width)
        return Strip(Segment.apply_style(strip, post_style=styles[wash])) if wash else strip


class FileList(LineList[Landmark]):
    """The diff's commits and files."""

    def __init__(self) -> None:
        super().__init__("Files", id="files")
        self.empty_text = "The diff's commits and files appear here."

    def key_of(self, row: Landmark) -> Hashable:
        return id(row.subject)

    def draw_row(self, row: Landmark, index: int, width: int) -> Line:
        subject = row.subject
        if isinstance(subject, Patch):
            return fit([(f" {subject.name} ", "warning"), (subject.subject, "")], [], width)
        name = [(f"   {subject.path}", ""), (f"  {', '.join(subject.remarks)}", "muted")]
        return fit(name, line_counts(subject.added, subject.removed), width)


class DiffPane(TextPane):
    """Shows the diff. The file list's cursor follows what is at its top."""

    def __init__(self, files: FileList) -> None:
        super().__init__("Diff", id="diff")
        self._files = files

    def take_lines(self, lines: Sequence[Strip], subject: Hashable) -> None:
        landmarks = lines.landmarks if isinstance(lines, DiffLines) else []
        self._files.reset_rows(landmarks)
        self._files.styles.height = min(max(len(landmarks), 1), _TALLEST_FILE_LIST) + 2
        super().take_lines(lines, subject)
        self._follow()
        self.post_message(ContentArrived())

    def show_landmark(self) -> None:
        if self._files.current:
            super().scroll_top_to(self._files.current.line)

    def step_file(self, step: int) -> None:
        rows, cursor = self._files.rows, self._files.cursor
        # A commit's heading sits right above its first file, so the two are one stop.
        stops = [
            index
            for index in range(len(rows))
            if index == 0 or not isinstance(rows[index - 1].subject, Patch)
        ]
        if stops:
            place = bisect_right(stops, cursor) - 1 + step
            self._files.move_to(stops[max(min(place, len(stops) - 1), 0)])
            self.show_landmark()

    def scroll_top_to(self, top: int) -> None:
        super().scroll_top_to(top)
        self._follow()

    def _follow(self) -> None:
        index = bisect_right(self._files.rows, self.top, key=lambda landmark: landmark.line) - 1
        self._files.place_cursor(max(index, 0))
