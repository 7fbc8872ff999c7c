"""Bars, and numbers short enough to stand beside them."""

from collections.abc import Iterable

from steroids_tui.ui.drawing.lines import Line, Span, column, width_of

_SHORTEST_BAR = 6
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


def widest(texts: Iterable[str]) -> int:
    return max((width_of([(text, "")]) for text in texts), default=0)


def share(width: int, label_width: int, figures_width: int, *, bar_part: int = 3) -> tuple[int, int]:
    """The cells for a row's label and for its bar. A long label leaves the bar one part in `bar_part`."""
    room = max(width - figures_width - 2, 0)
    label = min(label_width, max(room - max(_SHORTEST_BAR, room // bar_part), room // 2))
    return label, room - label


def labelled(label: Span, cells: int, *rest: Span) -> Line:
    return [(f" {column(label[0], cells)} ", label[1]), *rest]


def percent(part: int, whole: int) -> str:
    """A share in percent. It is neither 0% nor 100% unless it is so."""
    rounded = round(100 * part / whole) if whole else 0
    return f"{min(max(rounded, int(part > 0)), 100 - (part < whole))}%"


def duration(seconds: int) -> str:
    for unit, size in (("d", 86_400), ("h", 3600)):
        if seconds >= size:
            return f"{_short(seconds / size)}{unit}"
    return f"{seconds // 60}m" if seconds >= 60 else f"{seconds}s"


def amount(count: int) -> str:
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 1000)):
        if count >= size:
            return f"{_short(count / size)}{unit}"
    return str(count)


def money(cost: float, currency: str) -> str:
    figure = f"{cost:.3f}" if 0 < cost < 0.1 else f"{cost:,.2f}"
    return f"{_SIGNS[currency]}{figure}" if currency in _SIGNS else f"{figure} {currency[:8]}"


def _short(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:.0f}"
