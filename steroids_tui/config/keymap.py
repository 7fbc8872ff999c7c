"""`tui.keys`: the keys of the actions, and how people spell them.

An entry that is wrong or that clashes is passed over, so its action keeps its default keys.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from steroids_tui.config.action_table import DEFAULT_ACTIONS, PLACES
from steroids_tui.config.problems import Problem
from steroids_tui.config.sources import Layer
from steroids_tui.model.text import quoted

_SPELLINGS = {"esc": "escape", "return": "enter", "pgdn": "pagedown", "pgup": "pageup", "del": "delete"}
_EDITING = ("space", "backspace", "delete", "left", "right", "home", "end")
_NAMED = re.compile(
    r"enter|escape|space|backspace|(shift\+)?tab|ctrl\+[a-z]"
    r"|((ctrl|shift)\+)?(up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2])"
)
# Most terminals send the same byte for both.
_TWINS = {"ctrl+h": "backspace", "ctrl+i": "tab", "ctrl+m": "enter"}


def read_key(word: str) -> str:
    """Spells a key as the table of actions does.

    Raises ValueError with words that follow the setting's name.
    """
    if len(word) == 1 and word.isprintable():
        return word
    key = _SPELLINGS.get(word.lower(), word.lower())
    if re.fullmatch(r"shift\+[a-z]", key):
        return key[-1].upper()
    if key in _TWINS:
        raise ValueError(f"cannot be {key}, which a terminal sends as {_TWINS[key]}")
    if not _NAMED.fullmatch(key):
        raise ValueError(f"must be keys such as A, ctrl+a, f2 or enter, or none, not {quoted(word)}")
    return key


def edits_text(key: str) -> bool:
    """Whether a text box needs the key for itself."""
    return len(key) == 1 or key in _EDITING


Keys = tuple[str, ...]

_SETTING = ("tui", "keys")
_ALWAYS_QUIT = ("ctrl+c", "ctrl+q")
# The only ways out of a text box.
_LEAVE_TEXT = ("back", "accept_value", "apply_filter")
_MOST_SUGGESTIONS = 50
_SOURCES = {"env": "STEROIDS_TUI_KEYS", "flag": "--set"}


class Keymap(NamedTuple):
    # Only for the actions that have been given other keys.
    keys: Mapping[str, Keys]
    problems: tuple[Problem, ...]


def read_keymap(layers: Sequence[Layer]) -> Keymap:
    problems: list[Problem] = []
    entries: dict[str, tuple[str, Layer]] = {}
    for layer in layers:
        given = layer.get(_SETTING) or {}
        if given and layer.origin == "project":
            # A repository could otherwise put approve on the key that moves down.
            advice = "Keys are personal: set them in the global file."
            problems.append(Problem("invalid", "is ignored in a project", _SETTING, None, advice, layer.file))
        else:
            entries |= {name: (text, layer) for name, text in given.items()}

    def refuse(
        name: str, cause: str, advice: str = "", kind: Literal["invalid", "clash"] = "invalid"
    ) -> None:
        layer = entries[name][1]
        source = _SOURCES.get(layer.origin, "")
        problems.append(Problem(kind, cause, (*_SETTING, name), None, advice, layer.file, source))

    keys: dict[str, Keys] = {}
    for name, (text, _) in entries.items():
        if name not in DEFAULT_ACTIONS:
            refuse(name, "is not an action", _guess(name) if len(problems) < _MOST_SUGGESTIONS else "")
            continue
        try:
            keys[name] = _read_keys(name, text)
        except ValueError as error:
            refuse(name, str(error))
    # An action that goes back to its default key may find that taken in turn.
    while clashes := {name: clash for name in keys if (clash := _first_clash(name, _given_way(keys) | keys))}:
        for name, (key, other, place) in clashes.items():
            del keys[name]
            advice = f"It keeps its default until {other} has another key, or none."
            refuse(name, f"clashes with {other} over {key} in {place}", advice, "clash")
    return Keymap(_given_way(keys) | keys, tuple(problems))


def _given_way(chosen: Mapping[str, Keys]) -> dict[str, Keys]:
    """The keys that are left to the actions which yield one to a person's choice."""
    left: dict[str, Keys] = {}
    for name, keys in chosen.items():
        rival = DEFAULT_ACTIONS[name]
        taken = set(keys) - set(rival.keys)
        for action in DEFAULT_ACTIONS.values():
            if action.gives_way and action.scope & rival.scope and taken & set(action.keys):
                left[action.name] = tuple(
                    key for key in left.get(action.name, action.keys) if key not in taken
                )
    return left


def _guess(name: str) -> str:
    close = get_close_matches(name[:80], DEFAULT_ACTIONS, n=1)
    return f"Did you mean {close[0]}?" if close else ""


def _read_keys(name: str, text: str) -> Keys:
    keys = [] if text.strip().lower() == "none" else [read_key(word) for word in text.split()]
    if name == "quit":
        keys.append(_ALWAYS_QUIT[0])
    elif taken := next((key for key in keys if key in _ALWAYS_QUIT), None):
        raise ValueError(f"cannot be {taken}, which always quits")
    if name == "palette" and not keys:
        raise ValueError("needs a key, because it leads to the actions that have none")
    if name in _LEAVE_TEXT:
        if all(map(edits_text, keys)):
            raise ValueError(f"needs a key that works in a text box, such as {DEFAULT_ACTIONS[name].keys[0]}")
        keys.sort(key=edits_text)
    return tuple(dict.fromkeys(keys))


def _first_clash(name: str, chosen: Mapping[str, Keys]) -> tuple[str, str, str] | None:
    """A key that the action has newly taken, its other holder, and where the two meet."""
    defaults = set(DEFAULT_ACTIONS[name].keys)
    clashes = (
        (key, other.name, place)
        for other in DEFAULT_ACTIONS.values()
        # Between two that share a key by default, the focus decides.
        if other.name != name and defaults.isdisjoint(other.keys)
        for key in chosen.get(other.name, other.keys)
        if key in chosen[name] and key not in defaults
        for place, names in PLACES.items()
        if {name, other.name} <= names
    )
    return next(clashes, None)
