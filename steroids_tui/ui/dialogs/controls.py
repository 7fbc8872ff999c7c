"""The control for each kind of field."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Key
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Input, TextArea

from steroids_tui.model.text import fold
from steroids_tui.ui.dialogs.fields import Field
from steroids_tui.ui.drawing.lines import Span, fit, paint, width_of
from steroids_tui.ui.widgets.drawn import Drawn


class LineControl(Input):
    """A field of one line."""

    def __init__(self, spec: Field, value: str) -> None:
        super().__init__(value, placeholder=spec.placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False


class NotesControl(TextArea):
    """A field of several lines."""

    DEFAULT_CLASSES = "notes"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+j,shift+enter,alt+enter", "new_line")]

    def __init__(self, spec: Field, value: str) -> None:
        super().__init__(placeholder=spec.placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self._initial = value

    @property
    def value(self) -> str:
        return self.text

    def fill(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)

    def on_mount(self) -> None:
        self.fill(self._initial)

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)


class ChoiceControl(Drawn, can_focus=True):
    """A field that is one of a few options."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("right,space", "turn(1)"), Binding("left", "turn(-1)")]

    def __init__(self, spec: Field, value: str) -> None:
        super().__init__()
        self._options = spec.options
        self.value = value if value in spec.options else next(iter(spec.options))

    class Changed(Message):
        """Another option has been chosen."""

    def action_turn(self, step: int) -> None:
        values = list(self._options)
        self.choose(values[(values.index(self.value) + step) % len(values)])

    def on_key(self, event: Key) -> None:
        """Go to the next option that starts with the letter."""
        if event.character and event.character.isalnum():
            values, letter = list(self._options), fold(event.character)
            start = values.index(self.value) + 1
            turn = values[start:] + values[:start]
            self.choose(
                next((one for one in turn if fold(self._options[one]).startswith(letter)), self.value)
            )

    def choose(self, value: str) -> None:
        self.value = value
        self.refresh()
        self.post_message(self.Changed())

    def on_click(self) -> None:
        self.action_turn(1)

    def render_line(self, y: int) -> Strip:
        spans: list[Span] = [
            (f"● {label}  ", "primary bold") if value == self.value else (f"○ {label}  ", "muted")
            for value, label in self._options.items()
        ]
        if width_of(spans) > self.size.width + 2:
            place = f"← → {list(self._options).index(self.value) + 1}/{len(self._options)}"
            spans = fit([(self._options[self.value], "")], [(place, "muted")], self.size.width)
        return self.on_paper(paint(spans, self.ink), self.size.width)


Control = LineControl | NotesControl | ChoiceControl


def control_for(spec: Field, value: str) -> Control:
    kind = ChoiceControl if spec.options else NotesControl if spec.multiline else LineControl
    return kind(spec, value)
