"""The keys that are worth showing, for whatever has the focus."""

from typing import Any

from textual.screen import Screen

from steroids_tui.ui.actions import ACTIONS
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dispatch import available_actions
from steroids_tui.ui.widgets.hints import Hint

_PINNED = ("back", "help")


def hints_for(screen: Screen[Any], desk: Desk) -> list[Hint]:
    offered = {
        found.action.name
        for found in available_actions(screen)
        if found.action.hint
        and found.is_offered
        and not (found.action.change and desk.forbids(found.action.change))
    }
    verbs = desk.project.verbs
    return [
        Hint(
            action.keys[0],
            verbs.get(action.change, action.hint) if action.change else action.hint,
            name in _PINNED,
        )
        for name, action in ACTIONS.items()
        if name in offered and action.keys
    ]
