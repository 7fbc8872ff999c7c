"""A pane of text that is read and laid out off the event loop."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

from textual.strip import Strip

from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.pane import Pane

# Makes the lines for a width. It runs in a thread, so it may read files but must not touch widgets.
Page = Callable[[ThemeStyles, int], Sequence[Strip]]


def remark(text: str) -> Page:
    return lambda styles, width: wrap([(text, "muted")], styles, width)


def paragraphs(lines: Callable[[], Iterable[Line]]) -> Page:
    return lambda styles, width: [strip for line in lines() for strip in wrap(line, styles, width)]


class TextPane(Pane):
    """Shows a page that is laid out in the background."""

    INDENT = 1

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.lines: Sequence[Strip] = ()
        self._page: Page = remark("")
        self._subject: Hashable = None
        self._shown_subject: Hashable = None
        self._latest = LatestJob(self)

    @property
    def line_count(self) -> int:
        return len(self.lines)

    def show(self, page: Page, subject: Hashable = None) -> None:
        """Show a page. The scroll position stays as long as the subject does."""
        self._page, self._subject = page, subject
        self.redraw()

    def show_laid_out(self, page: Page, subject: Hashable, lines: Sequence[Strip]) -> None:
        """As `show`, with the lines that `layout_job` has made of the page."""
        self._page, self._subject = page, subject
        self._latest.cancel()  # A slow, older page of the same subject would replace them.
        self.take_lines(lines, subject)

    def layout_job(self, page: Page) -> Callable[[], Sequence[Strip]]:
        """A job for a thread, which lays the page out for this pane."""
        styles, width = self.theme_styles, self.line_width - 1
        return partial(page, styles, width) if width > 0 else tuple

    def redraw(self) -> None:
        if self.line_width > 1:
            self._latest.run(self.layout_job(self._page), partial(self._take_if_wanted, self._subject))

    def _take_if_wanted(self, subject: Hashable, lines: Sequence[Strip]) -> None:
        if subject == self._subject:
            self.take_lines(lines, subject)

    def take_lines(self, lines: Sequence[Strip], subject: Hashable) -> None:
        if subject != self._shown_subject:
            self._shown_subject, self.top = subject, 0
        elif lines == self.lines:
            return
        self.lines = lines
        self.scroll_top_to(self.top)
        self.refresh()

    def draw_line(self, index: int, width: int) -> Strip:
        return self.lines[index] if index < len(self.lines) else BLANK

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def on_resize(self) -> None:
        self.scroll_top_to(self.top)
        self.redraw()
