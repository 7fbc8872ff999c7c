"""The text box that opens over a row's value."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from steroids_tui.config import action_table as act
from steroids_tui.config.schema import Setting
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import clean_line
from steroids_tui.ui.dialogs.fields import Field, Form, KeptForms, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.input.dispatch import handles


@dataclass(frozen=True)
class Question:
    """A value to ask for, and what to do with it."""

    setting: Setting
    text: str
    placeholder: str
    # Turns the text into a value, or raises BadArguments.
    parse: Callable[[str], Any]
    accept: Callable[[Any], None]
    is_secret: bool = False


def ask_for_lines(app: App[Any], question: Question, kept: KeptForms, key: Hashable) -> None:
    """Ask in a dialog, for a text of several lines, which the one-line box would join."""
    form = Form(question.setting.name, "Accept", [Field("text", "", question.text, multiline=True)])

    def objection(values: Values) -> str:
        try:
            question.parse(values["text"])
        except BadArguments as error:
            return error.explanation
        return ""

    def answered(values: Values | None) -> None:
        if values and kept.pop(key):
            question.accept(question.parse(values["text"]))

    app.push_screen(FormDialog(form, kept, key, objection), answered)


class InlineEditor(Input):
    """The text box that opens over a row's value."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "nudge(1)"), Binding("down", "nudge(-1)")]

    class Updated(Message):
        """It has opened or closed, or its complaint has changed."""

    def __init__(self) -> None:
        super().__init__(compact=True)
        self.cursor_blink = False
        self.display = False
        self.question: Question | None = None
        self.complaint = ""

    def open(self, question: Question) -> None:
        self.question, self.complaint = question, ""
        self.value, self.placeholder = clean_line(question.text), question.placeholder
        self.password, self.display = question.is_secret, True
        self.select_all()
        self.screen.set_focus(self, scroll_visible=False)
        self.post_message(self.Updated())

    def close(self) -> None:
        self.question, self.complaint, self.display = None, "", False
        self.post_message(self.Updated())

    def commit(self) -> bool:
        """Accept the text and close. False while the text is wrong, and the box then stays open."""
        question = self.question
        if question is None:
            return True
        if self.complaint:
            return False
        text = self.value
        self.close()
        # What is shown has been cleaned, and must not be written back for being looked at.
        if text != clean_line(question.text):
            question.accept(question.parse(text))
        return True

    @handles(act.ACCEPT_VALUE)
    def do_accept_value(self) -> None:
        self.commit()

    @handles(act.BACK)
    def do_back(self) -> None:
        self.close()

    def action_nudge(self, step: int) -> None:
        """A number goes up and down with the arrows, within its bounds."""
        setting = self.question.setting if self.question else None
        if setting and setting.type in ("integer", "number") and self.value.lstrip("-").isdecimal():
            number = int(self.value[:18]) + step
            number = number if setting.minimum is None else max(number, setting.minimum)
            self.value = str(number if setting.maximum is None else min(number, setting.maximum))
            self.cursor_position = len(self.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        complaint = ""
        if self.question and self.value != clean_line(self.question.text):
            try:
                self.question.parse(self.value)
            except BadArguments as error:
                problem = getattr(error, "problem", None)
                complaint = f"{problem.cause}. {problem.advice}".strip() if problem else error.explanation
        if complaint != self.complaint:
            self.complaint = complaint
            self.post_message(self.Updated())

    def on_blur(self) -> None:
        """Close, keeping a value that is right. A dialog opening over the box leaves it as it is."""
        if self.screen.focused is not self and self.question and not self.commit():
            self.close()
