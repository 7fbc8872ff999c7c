"""The top line: which project, which view, and how far along it is."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message
from textual.strip import Strip

from steroids_tui.ui.drawing.lines import Line, Span, column, fit, paint, width_of
from steroids_tui.ui.widgets.drawn import Drawn


class Tab(NamedTuple):
    name: str
    key: str
    label: str
    badge: int
    is_current: bool

    @property
    def spans(self) -> list[Span]:
        label = (self.label, "primary bold underline" if self.is_current else "")
        return [
            ("  ", ""),
            (f"{self.key} ", "muted"),
            label,
            (f" {self.badge}" if self.badge else "", "error bold"),
        ]


class Header(Drawn):
    class TabChosen(Message):
        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[str, str, Sequence[Tab], Line] = ("", "", (), ())

    def show(self, project: str, format_title: str, tabs: Sequence[Tab], status: Line) -> None:
        if self._shown != (shown := (project, format_title, tabs, status)):
            self._shown = shown
            self.refresh()

    def render_line(self, y: int) -> Strip:
        _, _, tabs, status = self._shown
        left = [*self._identity(), *(span for tab in tabs for span in tab.spans)]
        return self.on_paper(paint(fit(left, status, self.size.width), self.ink), self.size.width)

    def on_click(self, event: events.Click) -> None:
        start = width_of(self._identity())
        for tab in self._shown[2]:
            end = start + width_of(tab.spans)
            if start <= event.x < end:
                self.post_message(self.TabChosen(tab.name))
            start = end

    def _identity(self) -> list[Span]:
        """The format's name goes first, and then the end of the project's, when the line is short."""
        project, format_title, tabs, status = self._shown
        room = self.size.width - width_of(status) - sum(width_of(tab.spans) for tab in tabs) - 2
        full = [(f" {project}", "bold"), (f" · {format_title}  ", "muted")]
        if width_of(full) <= room:
            return full
        return [(column(f" {project}", max(min(width_of(full[:1]), room), 6)), "bold")]
