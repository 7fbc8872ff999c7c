"""Finds what the actions mean for the widget that has the focus."""

from collections.abc import Awaitable, Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from textual.events import Key
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from steroids_tui.config.keymap import edits_text
from steroids_tui.ui.actions import ACTIONS, Action

Handler = Callable[[], Awaitable[None] | None]


class Available(NamedTuple):
    action: Action
    owner: object

    @property
    def handler(self) -> Handler:
        handler: Handler = getattr(self.owner, f"do_{self.action.name}")
        return handler

    @property
    def is_offered(self) -> bool:
        """Whether it is worth a place in the footer now. Its key works regardless, if only to say why not."""
        offers = getattr(self.owner, "offers", None)
        return offers is None or bool(offers(self.action.name))


def available_actions(screen: Screen[Any], *, even_while_typing: bool = False) -> list[Available]:
    """Nearest to the focus first. An action whose key a nearer one has taken is left out."""
    typing = _is_text_box(screen.focused) and not even_while_typing
    found: dict[str, Available] = {}
    taken: set[tuple[str, ...]] = set()
    for owner in _owners(screen):
        kind: Any = type(owner)
        for action in (ACTIONS[name] for name in _actions_of(kind)):
            hidden = action.name in found or (action.keys and action.keys[:1] in taken)
            if not hidden and (action.while_typing or not typing):
                found[action.name] = Available(action, owner)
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
    """By its CSS class, since Textual's TextArea is slow to import."""
    return widget is not None and widget.has_class("notes")


def _is_text_box(widget: Widget | None) -> bool:
    return isinstance(widget, Input) or is_notes_box(widget)


def _owners(screen: Screen[Any]) -> Iterator[object]:
    for node in (screen.focused or screen).ancestors_with_self:
        yield node
        yield from getattr(node, "helpers", ())
        if node is screen:
            return


@cache
def _actions_of(kind: type) -> tuple[str, ...]:
    return tuple(name for name in ACTIONS if hasattr(kind, f"do_{name}"))
