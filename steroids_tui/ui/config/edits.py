"""What editing a row does to the draft."""

from typing import Any

from steroids_tui.config import named_items
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import name_of
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted
from steroids_tui.ui.config.rows import Kind, Row


def first_field(item: Setting) -> Setting:
    """The field that is asked for when an item is added."""
    return next(iter(item.children.values()))


def is_switched_on(item: Row) -> bool:
    switch = item.holder.setting.enabled_by if item.holder else ""
    return not (isinstance(item.value, dict) and item.value.get(switch) is False)


def take_over(draft: ConfigDraft, item: Row) -> KeyPath:
    """Copy an inherited item into this file, where it can be edited. Returns its path there."""
    holder = _holder(item)
    if not holder.setting.merge_by:
        draft.set(holder.path, holder.value)
        return item.path
    draft.insert(holder.path, item.value)
    return (*holder.path, len(draft.get(holder.path)) - 1)


def set_value(draft: ConfigDraft, row: Row, value: Any) -> None:
    if row.kind is Kind.ENTRY and isinstance(index := row.path[-1], int):
        items = _holder(row).value
        draft.set(row.path[:-1], [*items[:index], value, *items[index + 1 :]])
    else:
        draft.set(row.path, value)


def add(draft: ConfigDraft, holder: Row, value: Any, name: str = "") -> KeyPath:
    """Add to a list or a map.

    `value` is a text, or an item's first field. `name` is for an entry of a map. Returns the new path.
    """
    setting, own = holder.setting, draft.get(holder.path)
    if setting.type == "map":
        draft.set((*holder.path, name), value)
        return (*holder.path, name)
    member = {first_field(setting.child(0)).name: value} if setting.child(0).type == "group" else value
    # A list replaces the one beneath it, so what is inherited is written too. Named items add up instead.
    inherited = [] if setting.merge_by else holder.value
    items = own if isinstance(own, list) else inherited
    if setting.merge_by and name_of(setting, member) in [name_of(setting, one) for one in items]:
        raise BadArguments(f"This file has {quoted(value)} already.")
    draft.set(holder.path, [*items, member])
    return (*holder.path, len(items))


def remove(draft: ConfigDraft, row: Row) -> None:
    """Remove the row from this file.

    A setting or a field goes back to what it inherits; an entry or an item leaves its list.
    """
    if isinstance(index := row.path[-1], int) and not _holder(row).is_own:
        items = _holder(row).value
        draft.set(row.path[:-1], [*items[:index], *items[index + 1 :]])
    elif row.is_own and row.holder and row.holder.setting.merge_by:
        named_items.remove(draft, row.path)
    elif row.is_own:
        draft.unset(row.path)
    else:
        source = "the default" if row.origin == "default" else f"from the {row.origin} file"
        raise BadArguments(f"This file does not set {quoted(row.label)}; it is {source}.")


def move(draft: ConfigDraft, row: Row, step: int) -> KeyPath:
    """Move an item within its list, and return its new path."""
    index = row.path[-1]
    if not isinstance(index, int):
        raise BadArguments("Only the items of a list in this file can be reordered.")
    holder = _holder(row)
    if not 0 <= index + step < len(holder.value):
        return row.path
    if not holder.is_own:
        draft.set(holder.path, holder.value)
    draft.move(holder.path, index, index + step)
    return (*holder.path, index + step)


def _holder(row: Row) -> Row:
    assert row.holder is not None
    return row.holder
