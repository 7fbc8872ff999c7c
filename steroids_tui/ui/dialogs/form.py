"""A few fields to fill in, and the control for each kind. Enter sends them, from any field."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import Blur, DescendantFocus, Focus, Key
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, TextArea

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import fold
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, FittingPane, Prose
from steroids_tui.ui.dialogs.editor import edit_text
from steroids_tui.ui.dialogs.fields import Field, Form, KeptForms, Picks, Values, clean_keeping_tabs
from steroids_tui.ui.dialogs.picker import Option
from steroids_tui.ui.state.jobs import LatestJob
from steroids_tui.ui.widgets.drawing.lines import Span, fit, joined, paint, width_of
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.pane import ContentArrived, DrawnWidget
from steroids_tui.ui.widgets.text_pane import paragraphs

_LINES_UNDER_QUOTE = 9


class LineControl(Input):
    """A field of one line."""

    def __init__(self, spec: Field, value: str) -> None:
        super().__init__(value, placeholder=spec.placeholder, select_on_focus=spec.is_suggested, compact=True)
        self.cursor_blink = False

    def fill(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)


class Completions(DrawnWidget):
    """The line under a field that shows what its text may become."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: Sequence[str] = ()
        self.cursor = 0

    def show(self, texts: Sequence[str], cursor: int = 0) -> None:
        self.texts, self.cursor = texts, cursor % (len(texts) or 1)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        names = (re.split(r"/(?=.)|(?=#)", text)[-1] for text in self.texts[self.cursor :][:20])
        spans = [(f"{name}  ", "muted" if index else "primary bold") for index, name in enumerate(names)]
        place = [(f" {self.cursor + 1}/{len(self.texts)}", "muted")] if len(self.texts) > 1 else []
        return self.with_background(
            paint(fit(spans, place, self.size.width), self.theme_styles), self.size.width
        )


class CompletingControl(LineControl):
    """A field of one line that offers ways to go on."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "complete"),
        Binding("down", "turn(1)"),
        Binding("up", "turn(-1)"),
    ]

    def __init__(self, spec: Field, value: str, complete: Callable[[str], Sequence[str]]) -> None:
        super().__init__(spec, value)
        self.completions = Completions()
        self._complete = complete
        self._latest = LatestJob(self)

    @on(Input.Changed)
    @on(Focus)
    @on(Blur)
    def _look(self) -> None:
        self._latest.cancel()
        self.completions.show(())
        if self.screen.focused is self:
            self._latest.run(partial(self._complete, self.value), self.completions.show)

    def action_turn(self, step: int) -> None:
        self.completions.show(self.completions.texts, self.completions.cursor + step)

    def action_complete(self) -> None:
        if self.cursor_at_end and self.completions.texts:
            self.fill(self.completions.texts[self.completions.cursor])
        else:
            self.action_cursor_right()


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


class ChoiceControl(DrawnWidget, can_focus=True):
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
        return self.with_background(paint(spans, self.theme_styles), self.size.width)


class PicksControl(DrawnWidget, can_focus=True):
    """A field that lists things. Typing opens a picker, which adds one or removes it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("backspace", "drop_last")]

    def __init__(self, spec: Field, value: str, picks: Picks) -> None:
        super().__init__()
        self._picks, self._placeholder = picks, spec.placeholder
        self._keys: list[str] = json.loads(value)

    @property
    def value(self) -> str:
        return json.dumps(self._keys)

    def fill(self, text: str) -> None:
        self._keys = json.loads(text)
        self.refresh()

    def on_key(self, event: Key) -> None:
        if event.is_printable and event.character:
            self._pick(event.character.strip())

    def on_click(self) -> None:
        self._pick("")

    def action_drop_last(self) -> None:
        self._keys = self._keys[:-1]
        self.refresh()

    def _pick(self, typed: str) -> None:
        picker = self._picks.picker(self._keys)
        picker.typed = typed
        self.app.push_screen(picker, self._toggle)

    def _toggle(self, option: Option[str] | None) -> None:
        if option:
            others = [key for key in self._keys if key != option.value]
            self._keys = [*others, option.value] if others == self._keys else others
            self.refresh()

    def render_line(self, y: int) -> Strip:
        labels = joined((self._picks.label(key), "") for key in self._keys[: self.size.width])
        count = [(f" {len(self._keys):,} in all", "muted")] if width_of(labels) > self.size.width else []
        spans = fit(labels or [(self._placeholder, "muted")], count, self.size.width)
        return self.with_background(paint(spans, self.theme_styles), self.size.width)


Control = LineControl | NotesControl | ChoiceControl | PicksControl


def control_for(spec: Field, value: str) -> Control:
    if spec.picks:
        return PicksControl(spec, value, spec.picks)
    if spec.complete:
        return CompletingControl(spec, value, spec.complete)
    kind = ChoiceControl if spec.options else NotesControl if spec.multiline else LineControl
    return kind(spec, value)


class FormDialog(Dialog[Values]):
    """Shows a form, and answers with its values."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "send", priority=True),
        Binding("ctrl+o", "use_editor", priority=True),
        Binding("ctrl+r", "start_over", priority=True),
        Binding("pagedown", "scroll_quote(1)", priority=True),
        Binding("pageup", "scroll_quote(-1)", priority=True),
    ]

    def __init__(
        self, form: Form, kept: KeptForms, key: Hashable, objection: Callable[[Values], str], error: str = ""
    ) -> None:
        """Fill the form in.

        However it is closed, what was typed stays in `kept` under `key` for the next time, until whoever
        saves it takes it out. While `objection` has one, the form stays open.
        """
        super().__init__(form.heading, [])
        self._form = form
        self._objection = objection
        self._kept, self._key = kept, key
        self._earlier = kept.get(key, {})
        self.controls = {
            one.name: control_for(one, self._earlier.get(one.name, one.editable_value)) for one in form.fields
        }
        self._error = Prose(error, classes="error apart")
        self._labels: dict[Widget, Prose] = {}
        self._quote = FittingPane(paragraphs(lambda: [[(form.quote, "")]]), spared=_LINES_UNDER_QUOTE)
        self._quote.can_focus = False

    @property
    def values(self) -> Values:
        return {name: control.value for name, control in self.controls.items()}

    def body(self) -> Iterable[Widget]:
        if self._form.quote:
            yield self._quote
        yield Prose(self._form.intro, classes="muted intro")
        label_width = max(len(one.label) for one in self._form.fields)
        for one in self._form.fields:
            label = Prose(one.label and one.label.ljust(label_width + 2), classes="label")
            control = self.controls[one.name]
            self._labels[control] = label
            yield (row := Horizontal(label, control, classes="field"))
            if isinstance(control, CompletingControl):  # They take the place of the gap under it.
                row.styles.margin, control.completions.styles.margin = 0, (0, 0, 0, label_width + 2)
                yield control.completions
        yield self._error

    @on(DescendantFocus)
    @on(ContentArrived)
    def _show_hints(self) -> None:
        # Textual does not restyle a label when `:focus-within` moves between its parent's siblings.
        for control, label in self._labels.items():
            label.set_class(control is self.focused, "-current")
        own: dict[type, list[Hint]] = {
            NotesControl: [Hint("ctrl+j", "New line"), Hint("ctrl+o", "$EDITOR")],
            CompletingControl: [Hint("right", "Complete"), Hint("down", "Another")],
            PicksControl: [Hint("space", "Pick"), Hint("backspace", "Remove")],
        }
        self.hints.show(
            [
                Hint("enter", self._form.verb, pinned=True),
                *([Hint("ctrl+r", "Start over")] if self._earlier else []),
                *([Hint("tab", "Next")] if len(self.controls) > 1 else []),
                *own.get(type(self.focused), []),
                *([Hint("pagedown", "More")] if self._form.quote and self._quote.scrolls else []),
                CANCEL,
            ]
        )

    def answer(self, answer: Values | None) -> None:
        if self.is_active:
            self._kept[self._key] = self._form.changed(self.values)
        super().answer(answer)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "scroll_quote" or bool(self._form.quote)

    def action_scroll_quote(self, pages: int) -> None:
        self._quote.step(pages * max(self._quote.height - 1, 1))

    def action_start_over(self) -> None:
        """Drop what has come back from the last time."""
        for one in self._form.fields if self._earlier else ():
            control = self.controls[one.name]
            if isinstance(control, ChoiceControl):
                control.choose(one.value if one.value in one.options else next(iter(one.options)))
            else:
                control.fill(one.editable_value)

    def action_send(self) -> None:
        if objection := self._objection(self.values):
            self._error.say(objection)
        else:
            self.answer(self.values)

    def action_use_editor(self) -> None:
        if isinstance(control := self.focused, NotesControl):
            try:
                control.fill(clean_keeping_tabs(edit_text(self.app, control.value)))
            except SteroidsError as error:
                self._error.say(error.explanation)
