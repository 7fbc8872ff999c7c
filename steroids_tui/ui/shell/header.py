"""The top line: which project, which view, and how far along it is."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message
from textual.strip import Strip

from steroids_tui.ui.drawing.lines import Line, Span, column, fit, paint, width_of
from steroids_tui.ui.shell.view import ViewName
from steroids_tui.ui.widgets.drawn import Drawn

_SHORTEST_NAME = 10


class Tab(NamedTuple):
    """A view's place in the header."""

    name: ViewName
    key: str
    label: str
    badge: int
    is_current: bool

    def spans(self, *, brief: bool) -> list[Span]:
        """The tab as drawn. If `brief`, it has its label only while it is the current one."""
        if brief and not self.is_current:
            return [(f"  {self.key}", "error bold" if self.badge else "muted")]
        return [
            (f"  {self.key} ", "muted"),
            (self.label, "primary bold underline" if self.is_current else ""),
            (f" ▲{self.badge}" if self.badge else "", "error bold"),
        ]


class Header(Drawn):
    """The top line: which project, which view, and how far along it is."""

    class TabChosen(Message):
        def __init__(self, name: ViewName) -> None:
            super().__init__()
            self.name: ViewName = name

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[str, Sequence[str], Sequence[Tab], Line] = ("", ("",), (), ())

    def show(self, project: str, formats: Sequence[str], tabs: Sequence[Tab], status: Line) -> None:
        """Show these. `formats` are those that the folder holds, the open one first."""
        if self._shown != (shown := (project, formats, tabs, status)):
            self._shown = shown
            self.refresh()

    def render_line(self, y: int) -> Strip:
        identity, tabs = self._arranged()
        left = [*identity, *(span for tab in tabs for span in tab)]
        return self.on_paper(paint(fit(left, self._shown[3], self.size.width), self.ink), self.size.width)

    def on_click(self, event: events.Click) -> None:
        identity, drawn = self._arranged()
        start = width_of(identity)
        for tab, spans in zip(self._shown[2], drawn, strict=True):
            end = start + width_of(spans)
            if start <= event.x < end:
                self.post_message(self.TabChosen(tab.name))
            start = end

    def _arranged(self) -> tuple[Line, list[Line]]:
        """The project's name and the tabs, fitted to the width.

        The format gives way first, unless the folder has several; then the labels, from the right.
        """
        project, (open_format, *others), tabs, status = self._shown
        name = (f" {project}", "bold")
        also = f" (also {', '.join(others)})" if others else ""
        full = [name, (f" · {open_format}{also}  ", "muted")]
        least = width_of(full) if others else min(width_of([name]), _SHORTEST_NAME)
        for labelled in range(len(tabs), -1, -1):
            drawn: list[Line] = [tab.spans(brief=index >= labelled) for index, tab in enumerate(tabs)]
            room = self.size.width - width_of(status) - sum(map(width_of, drawn)) - 1
            if room >= least:
                break
        if width_of(full) <= room:
            return full, drawn
        return [(column(name[0], max(min(width_of([name]), room), _SHORTEST_NAME // 2)), "bold")], drawn
