"""A few fields to fill in. Enter sends them, from whichever field has the focus."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from steroids_tui.model.errors import SteroidsError
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, Prose
from steroids_tui.ui.dialogs.controls import NotesControl, control_for
from steroids_tui.ui.dialogs.fields import Form, Values, clean_keeping_tabs
from steroids_tui.ui.editor import edit_text
from steroids_tui.ui.widgets.hints import Hint


class FormDialog(Dialog[Values]):
    """Shows a form, and answers with its values."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "send", priority=True),
        Binding("ctrl+o", "use_editor", priority=True),
    ]

    def __init__(self, form: Form, kept: Values, objection: Callable[[Values], str], error: str = "") -> None:
        """Fill the form in.

        `kept` was typed last time and not saved. While `objection` has one, the form stays open.
        """
        super().__init__(form.heading, [])
        self._form = form
        self._objection = objection
        self.controls = {
            one.name: control_for(one, kept.get(one.name, one.editable_value)) for one in form.fields
        }
        self._error = Prose(error, classes="error apart")
        self._labels: dict[Widget, Prose] = {}
        self.was_refused = False

    @property
    def values(self) -> Values:
        return {name: control.value for name, control in self.controls.items()}

    def body(self) -> Iterable[Widget]:
        yield Prose(self._form.intro, classes="muted intro")
        label_width = max(len(one.label) for one in self._form.fields)
        for one in self._form.fields:
            label = Prose(one.label and one.label.ljust(label_width + 2), classes="label")
            self._labels[self.controls[one.name]] = label
            yield Horizontal(label, self.controls[one.name], classes="field")
        yield self._error

    def on_descendant_focus(self) -> None:
        # Textual does not restyle a label when `:focus-within` moves between its parent's siblings.
        for control, label in self._labels.items():
            label.set_class(control is self.focused, "-current")
        notes = [Hint("ctrl+j", "New line"), Hint("ctrl+o", "$EDITOR")]
        self.hints.show(
            [
                Hint("enter", self._form.verb, pinned=True),
                *([Hint("tab", "Next")] if len(self.controls) > 1 else []),
                *(notes if isinstance(self.focused, NotesControl) else []),
                CANCEL,
            ]
        )

    def action_send(self) -> None:
        if objection := self._objection(self.values):
            self.was_refused = True
            self._error.say(objection)
        else:
            self.answer(self.values)

    def action_use_editor(self) -> None:
        if isinstance(control := self.focused, NotesControl):
            try:
                control.fill(clean_keeping_tabs(edit_text(self.app, control.value)))
            except SteroidsError as error:
                self._error.say(error.explanation)
