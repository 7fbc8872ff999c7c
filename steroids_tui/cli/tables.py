"""Lays out outside text for a terminal: tables, labelled fields and indented paragraphs."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.lookup import SHORTEST_PREFIX
from steroids_tui.model.text import clean, clean_line

_GAP = "  "
_NARROWEST = 8
# In a pipe nothing is cut, but one endless title should not pad every other row to its length.
_WIDEST_PADDING = 80


class Column(NamedTuple):
    heading: str
    # Whether it may be cut to fit the terminal. An id may not: it would be useless.
    shrinks: bool = False
    right: bool = False


class Cell(NamedTuple):
    text: str
    style: Style = Style.PLAIN


def table(screen: Screen, columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    """The lines of a table. An empty column is left out, so a table with no rows has no lines."""
    body = [[Cell(clean_line(text), style) for text, style in row] for row in rows]
    kept = [index for index in range(len(columns)) if any(row[index].text for row in body)]
    if not kept:
        return
    grid = [[Cell(column.heading, Style.DIM) for column in columns], *body]
    widths = {index: max(width_of(row[index].text) for row in grid) for index in kept}
    widths = _fitted(widths, columns, screen.width)
    for row in grid:
        cells = (_padded(screen, row[index], columns[index], width) for index, width in widths.items())
        yield _GAP.join(cells).rstrip()


def fields(screen: Screen, values: Mapping[str, str | Cell]) -> Iterator[str]:
    """One line for each label that has a value."""
    cells = {
        label: Cell(value) if isinstance(value, str) else value for label, value in values.items() if value
    }
    width = max(map(len, cells))
    for label, (text, style) in cells.items():
        yield screen.paint(label.ljust(width), Style.DIM) + _GAP + screen.paint(clean_line(text), style)


def heading(screen: Screen, text: str) -> str:
    return screen.paint(clean_line(text), Style.BOLD)


def paragraph(screen: Screen, text: str, indent: str = _GAP) -> Iterator[str]:
    room = max(screen.width - len(indent), _NARROWEST) if screen.width else None
    for line in clean(text).rstrip().split("\n"):
        for part in textwrap.wrap(line, room) if room and len(line) > room else [line]:
            yield (indent + part).rstrip()


def block(screen: Screen, title: str, lines: Iterable[str]) -> list[str]:
    """Lines under a heading, or nothing if they are all empty."""
    body = list(lines)
    return ["", heading(screen, title), *body] if any(body) else []


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # Slow to import, and most tables are plain ASCII.

    return cell_len(text)


def _fitted(widths: Mapping[int, int], columns: Sequence[Column], room: int | None) -> dict[int, int]:
    """Narrows the widest of the columns that shrink; if that is not enough, drops columns from the right."""
    limit = room or _WIDEST_PADDING
    fitted = {
        index: min(width, limit) if columns[index].shrinks else width for index, width in widths.items()
    }
    while room and len(fitted) > 1 and sum(fitted.values()) + len(_GAP) * (len(fitted) - 1) > room:
        if wide := [index for index in fitted if columns[index].shrinks and fitted[index] > _NARROWEST]:
            fitted[max(wide, key=fitted.__getitem__)] -= 1
        else:
            return _fitted(dict(list(widths.items())[:-1]), columns, room)
    return fitted


def _padded(screen: Screen, cell: Cell, column: Column, width: int) -> str:
    text = cell.text
    if screen.width and width_of(text) > width:
        text = _cut(text, width - 1).rstrip() + "…"
    padding = " " * (width - width_of(text))
    painted = screen.paint(text, cell.style)
    return padding + painted if column.right else painted + padding


def _cut(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    from rich.cells import set_cell_size

    return set_cell_size(text, width)


# An id this short was made by hand, and reads better whole.
_LONGEST_WHOLE_ID = 16


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """A prefix for each id that is short enough to type, and differs from the others in more than case."""
    lengths = dict.fromkeys(sorted(ids, key=str.lower), SHORTEST_PREFIX)
    for one, other in pairwise(list(lengths)):
        if one[:SHORTEST_PREFIX].lower() == other[:SHORTEST_PREFIX].lower():
            lengths[other] = len(commonprefix([one.lower(), other.lower()])) + 1  # noqa: RUF071
            lengths[one] = max(lengths[one], lengths[other])
    return {key: key if len(key) <= _LONGEST_WHOLE_ID else key[:length] for key, length in lengths.items()}
