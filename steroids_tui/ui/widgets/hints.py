"""A line of keys and what they do. Clicking one presses it."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.strip import Strip

from steroids_tui.ui.input.keys import key_label
from steroids_tui.ui.widgets.drawing.lines import Span, paint, width_of
from steroids_tui.ui.widgets.pane import DrawnWidget


class Hint(NamedTuple):
    """A key and the word for what it does."""

    key: str
    label: str
    # Never dropped for lack of room.
    pinned: bool = False

    @property
    def spans(self) -> list[Span]:
        return [(key_label(self.key), "primary bold"), (f" {self.label}  ", "muted")]


class Hints(DrawnWidget):
    """A line of hints. Clicking one presses its key."""

    def __init__(self, hints: Sequence[Hint] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.hints = hints

    def show(self, hints: Sequence[Hint]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.refresh()

    def render_line(self, y: int) -> Strip:
        spans = [span for hint in self._fitting() for span in hint.spans]
        return self.with_background(paint(spans, self.theme_styles), self.size.width)

    def on_click(self, event: events.Click) -> None:
        place, edge = event.get_content_offset(self), 0
        for hint in self._fitting():
            edge += width_of(hint.spans)
            if place and place.x < edge:
                self.app.post_message(events.Key(hint.key, hint.key if len(hint.key) == 1 else None))
                return

    def _fitting(self) -> list[Hint]:
        room = self.size.width + 2 - sum(width_of(hint.spans) for hint in self.hints if hint.pinned)
        fitting = []
        for hint in self.hints:
            room -= 0 if hint.pinned else width_of(hint.spans)
            if hint.pinned or room >= 0:
                fitting.append(hint)
        return fitting
