"""The line where a list's filter is typed."""

from collections.abc import Callable

from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import clean_line
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.widgets.pane import Pane


class FilterBox(Input):
    """The line where a filter is typed. It is hidden until opened, and once it is empty and left."""

    class Filtered(Message):
        """`filter_text` has changed."""

    def __init__(self, example: str, target: Pane, check: Callable[[str], object]) -> None:
        """Filter `target`. `check` raises BadArguments for a text that is not a filter."""
        super().__init__(placeholder=example, select_on_focus=False)
        self.cursor_blink = False
        self.border_title = "Filter"
        self.display = False
        # While what is typed is not a filter yet, the last text that was one stays in force.
        self.filter_text = ""
        self.target = target
        self._check = check

    @property
    def content_width(self) -> int:
        """The text's width, but never less than the box's: each change lays the screen out again."""
        return max(super().content_width, self.size.width)

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def reset(self) -> None:
        self.value = ""
        self.display = False
        self.on_input_changed()

    @handles(act.APPLY_FILTER)
    def do_apply_filter(self) -> None:
        self.screen.set_focus(self.target)

    @handles(act.BACK)
    def do_back(self) -> None:
        self.screen.set_focus(self.target)
        self.reset()

    def on_blur(self) -> None:
        self.display = bool(self.value) or self.screen.focused is self

    def on_input_changed(self) -> None:
        complaint = ""
        try:
            self._check(self.value)
        except BadArguments as error:
            complaint = clean_line(error.explanation)
        self.set_class(bool(complaint), "-wrong")
        self.border_subtitle = Content(complaint) if complaint else None
        if not complaint and self.value != self.filter_text:
            self.filter_text = self.value
            self.post_message(self.Filtered())
