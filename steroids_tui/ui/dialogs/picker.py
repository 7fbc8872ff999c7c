"""Choosing one of several things: from a short menu by its key, or from a long list by typing."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from steroids_tui.config import action_table as act
from steroids_tui.model.text import fold, matcher
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, Prose
from steroids_tui.ui.input.dispatch import pressed
from steroids_tui.ui.input.keys import keys_of
from steroids_tui.ui.widgets.drawing.lines import Line, fit
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.line_list import LineList

T = TypeVar("T")

_TALLEST = 14


class Option(NamedTuple, Generic[T]):
    """One thing to choose."""

    value: T
    label: str
    # Shown at the right. In a menu, pressing it chooses the option.
    key: str = ""
    role: str = ""
    # Searched as well as the label.
    aliases: str = ""


class _Options(LineList[Option[T]], can_focus=False):
    @property
    def is_active(self) -> bool:
        return True

    def key_of(self, row: Option[T]) -> Hashable:
        return id(row)

    def draw_row(self, row: Option[T], index: int, width: int) -> Line:
        return fit([(" ", ""), (row.label, row.role)], [(f" {row.key} ", "primary bold")], width)


class _Chooser(Dialog[Option[T]]):
    _MOVES: ClassVar[tuple[Hint, ...]] = ()
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,ctrl+n,tab", "step(1)", priority=True),
        Binding("up,ctrl+p,shift+tab", "step(-1)", priority=True),
        Binding("pagedown", "step(10)", priority=True),
        Binding("pageup", "step(-10)", priority=True),
        Binding("enter", "choose", priority=True),
    ]

    def __init__(
        self, heading: str, options: Sequence[Option[T]], current: T | None = None, *, intro: str = ""
    ) -> None:
        super().__init__(heading, [Hint("enter", "Choose", pinned=True), CANCEL, *self._MOVES])
        self._options = options
        self._intro = intro
        self._list: _Options[T] = _Options()
        self._list.empty_text = "Nothing matches."
        self._list.styles.height = max(min(len(options), _TALLEST), 1)
        self._list.reset_rows(options, next((i for i, one in enumerate(options) if one.value == current), 0))

    def action_step(self, lines: int) -> None:
        self._list.step(lines)

    def action_choose(self) -> None:
        if self._list.current:
            self.answer(self._list.current)

    def on_click(self, event: events.Click) -> None:
        rows = self._list.content_region
        on_a_row = rows.contains_point(event.screen_offset) and event.screen_x < rows.right - 1
        if on_a_row and self._list.top + event.screen_y - rows.y == self._list.cursor:
            self.action_choose()


class Menu(_Chooser[T]):
    """A short list whose options each have a key."""

    def body(self) -> Iterable[Widget]:
        yield Prose(self._intro, classes="intro")
        yield self._list

    def on_key(self, event: events.Key) -> None:
        if chosen := next((option for option in self._options if option.key == event.key), None):
            self.answer(chosen)
        elif pressed(event) in keys_of(act.DOWN):
            self.action_step(1)
        elif pressed(event) in keys_of(act.UP):
            self.action_step(-1)


class Picker(_Chooser[T]):
    """A long list that typing narrows."""

    # Letters go to the search, so j and k do not move here.
    _MOVES = (Hint("down", "Down"), Hint("up", "Up"))
    # What its search starts with.
    typed = ""

    def body(self) -> Iterable[Widget]:
        search = Input(
            self.typed, placeholder="Type to search", select_on_focus=False, compact=True, id="search"
        )
        search.cursor_blink = False
        yield search
        yield self._list

    def on_input_changed(self, event: Input.Changed) -> None:
        query, matching = fold(event.value).strip(), self._matching(event.value)
        if query or matching != self._list.rows:
            self._list.reset_rows(sorted(matching, key=lambda option: _rank(option, query)))

    def _matching(self, text: str) -> Sequence[Option[T]]:
        words = [matcher(word) for word in text.split()]
        return [
            option
            for option in self._options
            if all(holds(f"{option.label} {option.aliases}") for holds in words)
        ]


class SearchingPicker(Picker[T]):
    """A picker among too many things to list, which asks `search` for the options that fit the text."""

    def __init__(self, heading: str, search: Callable[[str], Sequence[Option[T]]]) -> None:
        super().__init__(heading, search(""))
        self._search = search

    def _matching(self, text: str) -> Sequence[Option[T]]:
        return self._search(text)


class PreviewingPicker(Picker[T]):
    """A picker that gives `preview` each value that the cursor comes to."""

    def __init__(
        self, heading: str, options: Sequence[Option[T]], current: T, preview: Callable[[T], None]
    ) -> None:
        super().__init__(heading, options, current)
        self._preview = preview

    def on_cursor_moved(self) -> None:
        if self.is_active and self._list.current:
            self._preview(self._list.current.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        # Later, because Textual calls the base class's handler, which filters, after this one.
        self.call_next(self.on_cursor_moved)


def _rank(option: Option[T], query: str) -> tuple[bool, bool]:
    names = (fold(option.label), fold(option.aliases))
    return (bool(query) and query not in names, not any(name.startswith(query) for name in names))
