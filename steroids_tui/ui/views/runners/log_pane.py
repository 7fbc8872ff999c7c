"""A runner's log, followed live."""

from collections.abc import Sequence
from functools import lru_cache

from rich.console import Console
from rich.text import Text
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.text import counted, without_colours
from steroids_tui.system.logs import LogEnd
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.widgets.drawing.lines import caption, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.wrapping_pane import Place, WrappingPane

_CONSOLE = Console(color_system=None)


class LogPane(WrappingPane):
    """Shows a log, and follows its end.

    While it is paused it keeps the lines that it has, so that a busy log cannot push them away.
    """

    def __init__(self) -> None:
        super().__init__("Log", id="log")
        self.wraps = True
        self.search_text = ""
        self._shown = self._latest = LogEnd([])
        # The top row while paused; None while following.
        self._first: Place | None = None
        self._match: int | None = None
        self._kind, self._hint = "Log", ""

    @property
    def line_count(self) -> int:
        return len(self._shown.lines)

    def reset(self, remark: str, kind: str = "Log", hint: str = "") -> None:
        self._kind, self._hint = kind, hint
        self._first = self._match = None
        self.take(LogEnd([], 0, remark))

    def take(self, end: LogEnd) -> None:
        self._latest = end
        if self._first is None:
            self._shown = end
            self.lay_out()
        self._show_state()

    def search(self, text: str) -> None:
        """Go to the newest match."""
        self.search_text, self._match = text.lower(), None
        if text:
            self._find(-1)
        self.lay_out()

    def _is_paused(self) -> bool:
        return self._first is not None

    @handles(act.FOLLOW, offered=_is_paused)
    def do_follow(self) -> None:
        self._first = self._match = None
        self.take(self._latest)

    def _is_searching(self) -> bool:
        return bool(self.search_text)

    @handles(act.OLDER_MATCH, offered=_is_searching)
    def do_older_match(self) -> None:
        self._find(-1)

    @handles(act.NEWER_MATCH, offered=_is_searching)
    def do_newer_match(self) -> None:
        self._find(1)

    @handles(act.TOP)
    def do_top(self) -> None:
        self._pause_at((0, 0))

    def toggle_wrap(self) -> None:
        self.wraps = not self.wraps
        self._first = self._first and (self._first[0], 0)
        self.lay_out()

    def step(self, lines: int) -> None:
        if self.line_count:
            place = self.moved(self._first or self._end(), lines)
            if lines > 0 and place >= self._end():
                self.do_follow()
            else:
                self._pause_at(place)

    def _pause_at(self, place: Place) -> None:
        self._first = min(place, self._end()) if self.line_count else None
        self.lay_out()
        self._show_state()

    def _find(self, direction: int) -> None:
        lines = self._shown.lines
        start = len(lines) if self._match is None else self._match
        order = range(start + direction, len(lines) if direction > 0 else -1, direction)
        found = next((i for i in order if self.search_text in without_colours(lines[i]).lower()), None)
        if self.search_text and found is not None:
            self._match = found
            start = without_colours(lines[found]).lower().find(self.search_text)
            row = start // self.room if self.wraps else 0
            self._pause_at(self.moved((found, row), -(self.height // 2)))
        self._show_state(no_more=found is None)

    def _show_state(self, *, no_more: bool = False) -> None:
        new = self._latest.total - self._shown.total
        paused = f"paused, {counted(new, 'new line')}" if new else "paused"
        title = caption(
            self._kind, "" if not self.line_count else "following" if self._first is None else paused
        )
        if title.partition(",")[0] != self._title.partition(",")[0]:
            self.post_message(ContentArrived())
        self.set_title(title)
        missed = self.search_text and (no_more or (self._match is None and self._subtitle.endswith("match")))
        self.set_subtitle(f"no {'' if self._match is None else 'other '}match" if missed else self._hint)

    def rows_of(self, index: int) -> Sequence[Strip]:
        role = "warning bold underline" if index == self._match else "warning underline"
        return _drawn(
            self._shown.lines[index], self.room, self.wraps, self.search_text, role, self.theme_styles
        )

    def _end(self) -> Place:
        """The top row when the last one is at the bottom."""
        return self.moved(self.last_place, 1 - self._log_height)

    @property
    def _log_height(self) -> int:
        return max(self.height - bool(self._shown.problem), 1)

    def lay_out(self) -> None:
        first = (self._first or self._end()) if self.line_count else (0, 0)
        rows = [self.rows_of(line)[row] for line, row in self.places_from(first, self._log_height)]
        if self._shown.problem:
            rows += wrap([(self._shown.problem, "muted")], self.theme_styles, self.room)
        self.show_rows(first, rows)


@lru_cache(maxsize=512)
def _drawn(
    line: str, width: int, wraps: bool, search: str, search_role: str, styles: ThemeStyles
) -> Sequence[Strip]:
    text = (
        Text.from_ansi(line, style=styles["text"], end="")
        if "\x1b" in line
        else Text(line, styles["text"], end="")
    )
    if search:
        text.highlight_words([search], styles[search_role], case_sensitive=False)
    whole = Strip(text.render(_CONSOLE))
    if not wraps or whole.cell_length <= width:
        return [whole]
    return [Strip(row.render(_CONSOLE)) for row in text.wrap(_CONSOLE, width, overflow="fold")]
