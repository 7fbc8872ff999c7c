"""The keys that an action can be given, and how people spell them."""

import re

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
    """As the table of actions spells it. Raises ValueError with words that follow the setting's name."""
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
