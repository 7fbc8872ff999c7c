"""Finds what the actions mean for the widget that has the focus."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from textual.events import Key
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from steroids_tui.config.action_table import Action
from steroids_tui.config.keymap import edits_text
from steroids_tui.ui.input.keys import ACTIONS

Outcome = Awaitable[None] | None
Method = TypeVar("Method", bound=Callable[..., Outcome])


class Handler(NamedTuple):
    """A method that is registered for an action."""

    action: Action
    method: Callable[[Any], Outcome]
    offered: Callable[[Any], bool] | None


HANDLERS: dict[Callable[..., Outcome], Handler] = {}


def handles(action: Action, *, offered: Callable[[Any], bool] | None = None) -> Callable[[Method], Method]:
    """Register a method of a widget, or of a `Commands`, as its handler of the action.

    `offered` is a method of the same class that says whether the footer shows the action now. The key works
    regardless, if only to say why not. A subclass that overrides a handler must register its own.
    """

    def register(method: Method) -> Method:
        HANDLERS[method] = Handler(action, method, offered)
        return method

    return register


class Commands:
    """A set of handlers that is no widget itself."""


class HasCommands:
    """Mixed into a widget whose `commands` are in reach while the focus is on it or inside it."""

    commands: Sequence[Commands] = ()


class Available(NamedTuple):
    """An action that is in reach, with its present keys and the object that handles it."""

    action: Action
    owner: object
    handler: Handler

    def run(self) -> Outcome:
        return self.handler.method(self.owner)

    @property
    def is_offered(self) -> bool:
        return self.handler.offered is None or self.handler.offered(self.owner)


def available_actions(screen: Screen[Any], *, even_while_typing: bool = False) -> list[Available]:
    """The actions in reach.

    Nearest to the focus first. An action whose key a nearer one has taken is left out.
    """
    typing = _is_text_box(screen.focused) and not even_while_typing
    found: dict[str, Available] = {}
    taken: set[tuple[str, ...]] = set()
    for owner in _owners(screen):
        for handler in handlers_of(owner):
            action = ACTIONS[handler.action.name]
            hidden = action.name in found or (action.keys and action.keys[:1] in taken)
            if not hidden and (not typing or action.while_typing):
                found[action.name] = Available(action, owner, handler)
                taken.add(action.keys[:1])
    return list(found.values())


def pressed(event: Key) -> str:
    """The key as the table spells it. With alt held, a letter is not that letter's key."""
    is_plain = event.is_printable and event.key != "space" and "alt+" not in event.key
    return event.character if is_plain and event.character else event.key


def action_for(screen: Screen[Any], event: Key) -> Available | None:
    key = pressed(event)
    if edits_text(key) and _is_text_box(screen.focused):
        return None
    return next((one for one in available_actions(screen) if key in one.action.keys), None)


def is_notes_box(widget: Widget | None) -> bool:
    """Whether it is a box of several lines. Its CSS class tells, since TextArea is slow to import."""
    return widget is not None and widget.has_class("notes")


def _is_text_box(widget: Widget | None) -> bool:
    return isinstance(widget, Input) or is_notes_box(widget)


def _owners(screen: Screen[Any]) -> Iterator[object]:
    for node in (screen.focused or screen).ancestors_with_self:
        yield node
        if isinstance(node, HasCommands):
            yield from node.commands
        if node is screen:
            return


def handlers_of(owner: object) -> tuple[Handler, ...]:
    """Its own handlers and those that it inherits, in the table's order."""
    kind: Any = type(owner)
    return _handlers_of_class(kind)


@cache
def _handlers_of_class(kind: type) -> tuple[Handler, ...]:
    members = (member for base in reversed(kind.__mro__) for member in vars(base).values())
    methods = (member for member in members if isinstance(member, FunctionType) and member in HANDLERS)
    by_name = {HANDLERS[method].action.name: HANDLERS[method] for method in methods}
    return tuple(by_name[name] for name in ACTIONS if name in by_name)
