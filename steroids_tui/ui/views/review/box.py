"""The box under the diff, where a comment or a rejection is typed with the code still in view."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean_line
from steroids_tui.ui.dialogs.fields import Field, clean_keeping_tabs
from steroids_tui.ui.dialogs.form import NotesControl
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.views.review.writing import Prompt
from steroids_tui.ui.widgets.drawing.lines import caption
from steroids_tui.ui.widgets.pane import Pane


class NoteBox(NotesControl):
    """It is hidden until it is opened, and closes when it loses the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("pagedown", "turn(1)"), Binding("pageup", "turn(-1)")]

    def __init__(self, diff: Pane, notifier: Notifier) -> None:
        super().__init__(Field("notes", ""), "")
        self.id, self.compact, self.display = "box", False, False
        self._diff, self._notifier = diff, notifier
        self._prompt: Prompt | None = None

    def open(self, prompt: Prompt) -> None:
        self._prompt, self.placeholder, self.display = prompt, prompt.placeholder, True
        self.border_title = Content(clean_line(prompt.heading))
        self.border_subtitle = Content(
            caption(
                f"{key_of(act.SEND_TEXT)} {prompt.verb}",
                "ctrl+j New line",
                f"{key_of(act.TEXT_IN_EDITOR)} $EDITOR",
                f"{key_of(act.BACK)} Keep as draft",
            )
        )
        self.fill(clean_keeping_tabs(prompt.text))
        self.screen.set_focus(self)

    def action_turn(self, step: int) -> None:
        self._diff.scroll_top_to(self._diff.top + step * max(self._diff.height // 2, 1))

    def on_text_area_changed(self) -> None:
        if self._prompt:
            self._prompt.keep(self.text)

    def on_blur(self) -> None:
        if self.screen.focused is not self:
            self._close()

    @handles(act.SEND_TEXT)
    def do_send_text(self) -> None:
        if prompt := self._prompt:
            prompt.keep(self.text)
            if objection := prompt.objection():
                self._notifier.complain(objection)
            else:
                self.do_back()
                prompt.send()

    @handles(act.TEXT_IN_EDITOR)
    def do_text_in_editor(self) -> None:
        if prompt := self._prompt:
            prompt.keep(self.text)
            try:
                self.open(prompt.edited())
            except SteroidsError as error:
                self._notifier.complain(error)

    @handles(act.BACK)
    def do_back(self) -> None:
        self.screen.set_focus(self._diff)
        self._close()

    def _close(self) -> None:
        prompt, self._prompt, self.display = self._prompt, None, False
        if prompt:
            prompt.keep(self.text)
            prompt.closed()
