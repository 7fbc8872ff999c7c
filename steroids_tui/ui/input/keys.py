"""The table of actions with the person's own keys in it. Look an action up when it is needed: keys change."""

from collections.abc import Mapping

from steroids_tui.config.action_table import (
    DEFAULT_ACTIONS,
    DEFAULT_GROUPS,
    FOCUS_RUNNERS,
    PALETTE,
    START_RUNNER,
    Action,
)

ACTIONS = dict(DEFAULT_ACTIONS)
GROUPS = dict(DEFAULT_GROUPS)

_SHORT_NAMES = {
    "escape": "esc",
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "pgdn",
    "pageup": "pgup",
}


def use_keys(chosen: Mapping[str, tuple[str, ...]]) -> None:
    """Give these actions these keys. Every other action goes back to its default keys."""
    for name, action in DEFAULT_ACTIONS.items():
        ACTIONS[name] = action._replace(keys=chosen[name]) if name in chosen else action
    for group, actions in DEFAULT_GROUPS.items():
        GROUPS[group] = tuple(ACTIONS[action.name] for action in actions)


def key_label(key: str) -> str:
    return _SHORT_NAMES.get(key, key)


def keys_of(action: Action) -> tuple[str, ...]:
    """The keys that the action has now."""
    return ACTIONS[action.name].keys


def way_to(action: Action, words: str = "") -> str:
    """What to press for an action that may have no key: the key, or the palette's and a word to type."""
    return key_of(action) if keys_of(action) else f"{key_of(PALETTE)} and type {words or action.name}"


def key_of(action: Action) -> str:
    """The key to name in a message: the action's first, or else the palette's."""
    keys = keys_of(action)
    return key_label(keys[0]) if keys else key_of(PALETTE)


def how_to_start() -> str:
    return f"{key_of(FOCUS_RUNNERS)}, then {key_of(START_RUNNER)}, starts one."
