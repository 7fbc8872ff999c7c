"""How each row of a diff looks."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from steroids_tui.model.diffs import GENERATED, Patch
from steroids_tui.model.text import counted
from steroids_tui.model.times import format_ago
from steroids_tui.ui.views.review.layout import (
    NO_LINE,
    Kind,
    Placed,
    Row,
    Search,
    Section,
    Shape,
    pieces,
    shown_text,
)
from steroids_tui.ui.widgets.drawing.code import highlight
from steroids_tui.ui.widgets.drawing.lines import Line, Span, fit, joined, width_of, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

_SIGN_ROLES = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("faint", "")}
_MOST_QUOTED = 4
_WIDEST_COMMENT = 100


def line_counts(added: int, removed: int) -> list[Span]:
    return [(f" +{added:,}" if added else "", "success"), (f" −{removed:,}" if removed else "", "error")]


def washed(line: Line, wash: str) -> list[Span]:
    return [(text, f"{role} {wash}") for text, role in line]


def wrapped(text: str, styles: ThemeStyles, width: int) -> list[str]:
    return [strip.text for strip in wrap([(text, "")], styles, width)]


def patch_line(patch: Patch, now: datetime, width: int) -> list[Span]:
    origin = joined([(patch.author, "muted"), (format_ago(patch.time, now) if patch.time else "", "muted")])
    remark = f"{patch.remark}  " if patch.remark else ""
    title = [(f" {patch.name} ", "warning"), (remark, "warning italic"), (patch.subject, "bold")]
    return fit(title, [(" ", ""), *origin] if width_of(origin) < width // 2 else [], width)


def file_line(section: Section, lead: Span, role: str, comments: int, width: int) -> list[Span]:
    """A file's name with all that is known of it. The start of a long path gives way to the rest."""
    file = section.file
    is_unexplained = section.is_noise and GENERATED not in file.remarks and "lock file" not in section.flags
    remarks = [one for one in (*file.remarks, *[GENERATED] * is_unexplained) if one not in section.flags]
    facts = [
        (f"  ▲ {', '.join(section.flags)}" if section.flags else "", "warning"),
        (f"  {', '.join(remarks)}" if remarks else "", "muted"),
    ]
    right = [(f" ● {comments} " if comments else "", "accent"), *line_counts(file.added, file.removed)]
    room = max(width - width_of([lead, *facts, *right]), width // 2)
    path = file.path if len(file.path) <= room else f"…{file.path[1 - room :]}"
    return fit([lead, (path, role), *facts], right, width)


def gap_line(section: Section, place: int, shape: Shape) -> list[Span]:
    """Stands for the unchanged lines above a hunk, and names the function that it is in."""
    lines = section.file.lines
    shown_to = lines[place - 1].old_number - (lines[place - 1].kind == "+") if place else 0
    count = counted(max(lines[place].old_number - shown_to - 1, 1), "line")
    label = [(f"{'⋯':>{shape.number_width + 1}}   {count}  ", "primary"), (lines[place].text, "muted italic")]
    return fit(label, [], shape.width)


def code_line(row: Row, shape: Shape, mark: Span, wash: str, sought: Search | None) -> list[Span]:
    """`mark` takes the first cell, and `wash` replaces the line's own background."""
    assert row.section
    if not (shape := row.section.own_shape(shape)).has_sides:
        return [mark, *_side(row.section, row.line, row.part, shape, wash, sought)]
    left = _side(row.section, row.left, row.part, shape, wash, sought, is_old=True)
    right = _side(row.section, row.line, row.part, shape, wash, sought)
    return fit([mark, *left, ("│ ", f"faint {wash}"), *right], [], shape.width)


def _side(
    section: Section,
    place: int,
    part: int,
    shape: Shape,
    wash: str,
    sought: Search | None,
    *,
    is_old: bool = False,
) -> list[Span]:
    width = shape.side_width - 1
    if place == NO_LINE:
        return [(" " * width, wash)]
    line = section.file.lines[place]
    sign_role, own_wash = _SIGN_ROLES[line.kind]
    text = shown_text(line.text)
    parts = pieces(text, shape.room)
    start = sum(map(len, parts[:part]))
    shown = range(start, start + len(parts[part])) if part < len(parts) else range(0)
    roles = [role for token, role in highlight(text, section.language)[0] for _ in token]
    roles += ["text"] * (len(text) - len(roles))
    washes = [wash or own_wash] * len(text)
    _overlay(washes, section.changed_words(place) if own_wash else (), f"{own_wash}_word")
    _overlay(washes, sought.stretches(text) if sought else (), "match")
    code = [
        ("".join(text[index] for index in run), role)
        for role, run in groupby(shown, key=lambda index: f"{roles[index]} {washes[index]}")
    ]
    number = "" if part else line.old_number if is_old else line.number
    gutter = [(f"{number:>{shape.number_width}} ", "muted"), (f"{line.kind} ", sign_role)]
    padding = " " * (width - width_of([*gutter, *code]))
    return [*washed(gutter, wash or own_wash), *code, (padding, wash or own_wash)]


def _overlay(washes: list[str], stretches: Sequence[range], wash: str) -> None:
    for stretch in stretches:
        washes[stretch.start : stretch.stop] = [wash] * len(stretch)


def comment_rows(section: Section | None, placed: Placed, shape: Shape, styles: ThemeStyles) -> list[Row]:
    """A comment under its lines. Where those are not in view, it quotes them."""
    remark, comment = placed.remark, placed.remark.comment
    hue = "secondary" if remark.origin else "accent"
    indent = " " * (shape.number_width + 2)
    width = max(min(shape.width - len(indent) - 3, _WIDEST_COMMENT), 4)
    where = f"line{'s' * (comment.first != comment.last)} {comment.lines}" if comment.first else "the file"
    state = ("", "")
    if placed.is_outdated:
        state = ("changed since", "success" if remark.origin else "warning")
    elif remark.origin and comment.first and section:
        state = ("not changed since", "warning")
    heading = [
        (remark.origin or "Not sent", f"{hue} bold"),
        (where if section else comment.where, "muted"),
        state,
    ]
    quoted = comment.code if placed.is_outdated or not placed.lines else ()
    if placed.is_outdated and section and section.find(comment, among_removed=True):
        quoted = ()
    lines: list[Line] = [
        joined(heading),
        *([(f"> {shown_text(line[1:])}", "muted italic")] for line in quoted[:_MOST_QUOTED]),
        *([[("> …", "muted italic")]] if len(quoted) > _MOST_QUOTED else []),
        *([(text, "")] for text in wrapped(comment.text, styles, width)),
    ]
    place = placed.lines[-1] if placed.lines else NO_LINE
    return [
        Row(Kind.COMMENT, section, place, NO_LINE, part, [(indent, ""), ("┃ ", hue), *line], remark)
        for part, line in enumerate(lines)
    ]
