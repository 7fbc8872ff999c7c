"""Lays a diff out as lines. Only the lines that are looked at are highlighted."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, overload

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.strip import Strip

from steroids_tui.model.diffs import DiffLine, FileDiff, Patch, Work
from steroids_tui.model.text import clean
from steroids_tui.model.times import format_ago
from steroids_tui.ui.drawing.code import highlight, language_of
from steroids_tui.ui.drawing.ink import Ink
from steroids_tui.ui.drawing.lines import BLANK, Span, fit, joined, paint, wrap

_LONGEST_LINE = 2000
_LOOKS = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("faint", "")}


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


def tally(added: int, removed: int) -> list[Span]:
    return [(f" +{added:,}" if added else "", "success"), (f" −{removed:,}" if removed else "", "error")]


class DiffLines(Sequence[Strip]):
    """A diff as lines. Only those that are looked at are highlighted."""

    def __init__(self, work: Work, advice: str, now: datetime, ink: Ink, width: int) -> None:
        self.landmarks: list[Landmark] = []
        self._ink, self._width = ink, width
        self._rows: list[Strip | _Piece] = []
        self._draw = lru_cache(maxsize=512)(self._draw_piece)
        last_numbers = (file.lines[-1].number for patch in work.patches for file in patch.files if file.lines)
        self._number_width = max(len(str(max(last_numbers, default=0))), 3)
        self._room = max(width - self._number_width - 3, 4)
        if remark := f"{work.remark} {advice}".strip():
            self._rows += wrap([(remark, "warning")], ink, width)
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
        self._rows.append(paint(fit(title, [(" ", ""), *origin], self._width), self._ink))
        if not patch.files:
            self._rows += wrap([("It changes nothing but the task files.", "muted")], self._ink, self._width)
        for index, file in enumerate(patch.files):
            if index:
                self._rows.append(BLANK)
            self._add_file(file)

    def _add_file(self, file: FileDiff) -> None:
        self.landmarks.append(Landmark(len(self._rows), file))
        name = [(file.path, "secondary bold"), (f"  {', '.join(file.remarks)}", "muted")]
        header = paint(fit(name, tally(file.added, file.removed), self._width), self._ink)
        self._rows.append(header.apply_style(self._ink["resting"]))
        language = language_of(file.path)
        for index, line in enumerate(file.lines):
            if line.kind != "@":
                self._add_line(line, language)
            elif index or line.number > 1:
                gap = [(f"{'⋯':>{self._number_width}}   ", "muted"), (line.text, "muted")]
                self._rows.append(paint(fit(gap, [], self._width), self._ink))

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
        line, ink = piece.line, self._ink
        sign_role, wash = _LOOKS[line.kind]
        number = "" if piece.start else line.number
        gutter = paint([(f"{number:>{self._number_width}} ", "muted"), (f"{line.kind} ", sign_role)], ink)
        code = paint(highlight(line.text, piece.language)[0], ink).crop(piece.start, piece.end)
        strip = Strip.join([gutter, code]).adjust_cell_length(self._width)
        return Strip(Segment.apply_style(strip, post_style=ink[wash])) if wash else strip
