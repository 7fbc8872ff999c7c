"""Keeping secrets off the screen."""

from collections.abc import Iterable
from typing import Any

from steroids_tui.config.schema import Setting
from steroids_tui.config.yaml_nodes import Node

MASK = "********"


def masked(setting: Setting, value: Any) -> Any:
    """The value with every secret in it replaced by the mask."""
    if isinstance(value, dict):
        return {name: masked(_inner(setting, name), entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [masked(_inner(setting, 0), item) for item in value]
    return MASK if setting.secret and value not in (None, "") else value


def masked_text(text: str, secrets: Iterable[Node]) -> str:
    """A file's text with these scalars masked, and every line where it was."""
    for start, end in sorted({(node.start, node.end) for node in secrets}, reverse=True):
        lines = text[start:end].splitlines(keepends=True)
        hidden = (line.replace(line.strip(), MASK) if line.strip() else line for line in lines)
        text = text[:start] + "".join(hidden) + text[end:]
    return text


def _inner(setting: Setting, step: str | int) -> Setting:
    return setting if setting.secret else setting.child(step)
