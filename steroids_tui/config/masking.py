"""Keeping secrets off the screen."""

import re
from collections.abc import Iterable
from typing import Any

from steroids_tui.config.schema import Setting
from steroids_tui.config.yaml.nodes import Node

MASK = "********"

# One that is a ${VARIABLE} is no secret, and is worth seeing.
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)(?!\$\{)[^/@\s]+@")


def masked(setting: Setting, value: Any) -> Any:
    """The value with every secret in it replaced by the mask."""
    if isinstance(value, dict):
        return {name: masked(_inner(setting, name), entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [masked(_inner(setting, 0), item) for item in value]
    if setting.secret and value not in (None, ""):
        return MASK
    return without_passwords(value) if isinstance(value, str) else value


def without_passwords(text: str) -> str:
    """Masks the password in an address such as https://user:password@host, whichever setting it is in."""
    return _URL_PASSWORD.sub(rf"\1{MASK}@", text)


def masked_text(text: str, secrets: Iterable[Node]) -> str:
    """A file's text with these scalars masked, and every line where it was."""
    for start, end in sorted({(node.start, node.end) for node in secrets}, reverse=True):
        lines = text[start:end].splitlines(keepends=True)
        hidden = (line.replace(line.strip(), MASK) if line.strip() else line for line in lines)
        text = text[:start] + "".join(hidden) + text[end:]
    return without_passwords(text)


def _inner(setting: Setting, step: str | int) -> Setting:
    return setting if setting.secret else setting.child(step)
