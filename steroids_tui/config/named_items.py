"""Changing, in one file, a named item that may come from a layer beneath it. Hooks are such items."""

from typing import Any

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import locate
from steroids_tui.config.layers import Config
from steroids_tui.config.masking import masked
from steroids_tui.config.schema import KeyPath

# Each function takes the item's path, such as ("hooks", "deploy"), and the layers beneath the draft's.


def is_mere_switch(draft: ConfigDraft, beneath: Config, path: KeyPath) -> bool:
    """Whether all that this file says of the item is that it is off."""
    holder, own = locate(beneath.schema, path[:-1])[1], draft.get(path)
    return isinstance(own, dict) and own.keys() == {holder.merge_by, holder.enabled_by}


def holds_secrets(beneath: Config, path: KeyPath) -> bool:
    item = beneath.written(path)
    return bool(masked(locate(beneath.schema, path)[1], item) != item)


def needs_copy(draft: ConfigDraft, beneath: Config, path: KeyPath, field: str, value: Any) -> bool:
    """Whether the inherited item must be copied into this file first.

    An item replaces the whole of its namesake, so changing one field takes a copy of all the others.
    """
    switch, inherited = locate(beneath.schema, path[:-1])[1].enabled_by, beneath.written(path)
    if inherited is None or not (draft.get(path) is None or is_mere_switch(draft, beneath, path)):
        return False
    return field != switch or (value is True and inherited.get(switch) is False)


def set_field(draft: ConfigDraft, beneath: Config, path: KeyPath, rest: KeyPath, value: Any) -> None:
    """Sets one field of the item. `rest` leads from the item to the value."""
    switch = locate(beneath.schema, path[:-1])[1].enabled_by
    if needs_copy(draft, beneath, path, str(rest[0]), value):
        draft.set(path, beneath.written(path) | (draft.get(path) or {}))
    elif rest == (switch,) and value is True and beneath.written(path) is not None:
        if is_mere_switch(draft, beneath, path):
            remove(draft, path)
        if draft.get(path) is None:
            return
    draft.set((*path, *rest), value)


def remove(draft: ConfigDraft, path: KeyPath) -> None:
    """Removes the item from this file. Such lists add up, so an empty one says nothing and goes too."""
    draft.unset(path)
    if draft.get(path[:-1]) == []:
        draft.unset(path[:-1])
